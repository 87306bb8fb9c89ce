mod model;
mod reports;
mod sdk;
#[path = "../../../../../tests/support/solutions.rs"]
mod solutions;

use crate::harness::bench::Bench;
use solutions::Files;

fn bench(files: &Files) -> Bench {
    Bench::with(
        &files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>(),
    )
}
