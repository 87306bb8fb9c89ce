//! Each test here drives the real cargo.

mod causes;
mod nextest;
mod results;
mod settings;

use std::env;

use super::Cargo;
use crate::domain::SuiteRun;
use crate::harness::Selection;
use crate::harness::bench::Bench;
use crate::testing::tool;

const MANIFEST: &str = "[package]\nname = 'my-shop'\nedition = '2024'\n";

fn project(files: &[(&str, &str)]) -> Bench {
    let bench = Bench::with(&[("Cargo.toml", MANIFEST), ("src/lib.rs", "")]);
    bench.write(files);
    bench
}

fn open(bench: &Bench) -> Cargo {
    let inherited = env::var_os("PATH").unwrap();
    let path = env::join_paths([tool("bin")].into_iter().chain(env::split_paths(&inherited)));
    Cargo::open(&bench.site(), path.unwrap()).unwrap()
}

fn run_all(bench: &Bench) -> SuiteRun {
    bench.run(&open(bench), Selection::All)
}
