//! Each test here drives the real go.

mod causes;
mod probes;
mod results;
mod settings;

use std::fs;

use super::Go;
use crate::domain::SuiteRun;
use crate::harness::Selection;
use crate::harness::bench::Bench;
use crate::testing::tool;

/// A module `shop`, which can import testify and go-cmp.
fn project(files: &[(&str, &str)]) -> Bench {
    let manifest = fs::read_to_string(tool("go/sample/go.mod")).unwrap();
    let bench = Bench::with(&[("go.mod", &manifest.replace("module sample", "module shop"))]);
    bench.write(files);
    bench
}

/// A file of `package` that imports `testing` and `imports`. `body` starts on line 3.
fn tests(package: &str, imports: &str, body: &str) -> String {
    let imports: String = imports.split_whitespace().map(|it| format!("; {it:?}")).collect();
    format!("package {package}\nimport (\"testing\"{imports})\n{body}\n")
}

fn open(bench: &Bench) -> Go {
    let path = format!("{}:/usr/bin:/bin", tool("bin").display());
    let mut go = Go::open(&bench.site(), path.into()).unwrap();
    go.variables.extend([("GOCACHE", tool("go/cache").into()), ("GOPROXY", "off".into())]);
    go
}

fn run_all(bench: &Bench) -> SuiteRun {
    bench.run(&open(bench), Selection::All)
}
