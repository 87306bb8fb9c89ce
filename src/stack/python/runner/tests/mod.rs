//! Each test here drives the real pytest, unittest or Django.

mod causes;
mod detect;
mod django;
mod environment;
mod results;
mod settings;
mod unittest;

use std::env;

use super::{Framework, PythonRunner, Variables};
use crate::domain::{Status, SuiteRun};
use crate::harness::Selection;
use crate::harness::bench::{Bench, ids, test};
use crate::testing::tool;

const PYPROJECT: &str = "[project]\nname = 'shop-kit'\n\n[tool.pytest.ini_options]\n\
                         pythonpath = ['src']\ntestpaths = ['tests']\n";
const CALC: &str = "\
RATE = 3

class Cart:
    def total(self):
        return 0

def add(a, b):
    return a + b

def later():
    raise NotImplementedError
";

fn project(files: &[(&str, &str)]) -> Bench {
    let base = [("pyproject.toml", PYPROJECT), ("src/shop/__init__.py", "")];
    let bench = Bench::with(&base);
    bench.write(&[("src/shop/calc.py", CALC)]);
    bench.write(files);
    bench
}

fn surroundings() -> Variables {
    let folders = [tool("python/bin"), "/usr/bin".into(), "/bin".into()];
    Variables { path: env::join_paths(folders).unwrap(), ..Variables::default() }
}

fn open(bench: &Bench) -> PythonRunner {
    let pytest = PythonRunner::open(Framework::Pytest, &bench.site(), &surroundings()).unwrap();
    if bench.root.join(".venv").exists() {
        return pytest;
    }
    // Shared, so that pytest is compiled once.
    PythonRunner { bytecode: tool("python").join("pycache"), ..pytest }
}

fn run_all(bench: &Bench) -> SuiteRun {
    bench.run(&open(bench), Selection::All)
}

/// Django and coverage.py, and no pytest.
fn without_pytest() -> Variables {
    Variables { path: tool("django/bin").into(), ..Variables::default() }
}

fn open_as(framework: Framework, bench: &Bench) -> PythonRunner {
    let runner = PythonRunner::open(framework, &bench.site(), &without_pytest()).unwrap();
    PythonRunner { bytecode: tool("django").join("pycache"), ..runner }
}

/// The last part of each test's id, and what became of the test.
fn outcomes(run: &SuiteRun) -> Vec<String> {
    let outcome = |id: &str| {
        let name = id.split_once("::").map_or(id, |(_, name)| name);
        match &test(run, id).status {
            Status::Failed(cause, _) => format!("{name} {cause:?}"),
            status => format!("{name} {status:?}"),
        }
    };
    ids(run).into_iter().map(outcome).collect()
}
