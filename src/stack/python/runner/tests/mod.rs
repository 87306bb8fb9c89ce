//! Each test here drives the real pytest.

mod causes;
mod environment;
mod results;
mod settings;

use std::env;

use super::{Pytest, Variables};
use crate::domain::SuiteRun;
use crate::harness::Selection;
use crate::harness::bench::Bench;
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

fn open(bench: &Bench) -> Pytest {
    let pytest = Pytest::open(&bench.site(), &surroundings()).unwrap();
    if bench.root.join(".venv").exists() {
        return pytest;
    }
    // Shared, so that pytest is compiled once.
    Pytest { bytecode: tool("python").join("pycache"), ..pytest }
}

fn run_all(bench: &Bench) -> SuiteRun {
    bench.run(&open(bench), Selection::All)
}
