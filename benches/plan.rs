//! `fix --plan` on trackers of 10,000 bugs, timed from outside: `cargo bench --bench plan`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const BUGS: usize = 10_000;
const RUNS: usize = 5;
const LIMIT: Duration = Duration::from_secs(1);

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A file's name, its header, and a bug with `{0}` to `{4}` for the values.
const FORMS: [(&str, &str, &str); 3] = [
    (
        "table.md",
        "| ID | Summary | Priority | Layer | Status |\n|---|---|---|---|---|\n",
        "| {0} | {1} | {2} | {3} | {4} |\n",
    ),
    (
        "headings.md",
        "# Bugs\n",
        "\n## {0}: {1}\n- **Priority**: {2}\n- **Layer**: {3}\n- **Status**: {4}\n",
    ),
    ("sheet.csv", "ID,Summary,Priority,Layer,Status\n", "{0},\"{1}\",{2},{3},{4}\n"),
];

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    Command::new("git").args(["init", "--quiet"]).current_dir(&folder).status()?;
    let mut slowest = Duration::ZERO;
    for (name, header, layout) in FORMS {
        let bugs: String = (0..BUGS).map(|number| bug(layout, number)).collect();
        fs::write(folder.path().join(name), header.to_owned() + &bugs)?;
        let mut times = (0..RUNS).map(|_| plan(folder.path(), name)).collect::<Result<Vec<_>>>()?;
        times.sort();
        println!("{name:<12} {BUGS} bugs, median of {RUNS}: {:.0?}", times[RUNS / 2]);
        slowest = slowest.max(times[RUNS / 2]);
    }
    // The limit is for the program as it ships.
    if slowest > LIMIT && !cfg!(debug_assertions) {
        return Err(format!("planning took over {LIMIT:?}").into());
    }
    Ok(())
}

/// Half of the bugs are P0 or P1, and four in five are open.
fn bug(layout: &str, number: usize) -> String {
    let values = [
        format!("BUG-{number}"),
        format!("saving order {number} twice loses its last line, and shows no error"),
        format!("P{}", number % 4),
        format!("L{}", number % 7),
        if number.is_multiple_of(5) { "Fixed (round 1, 2030-01-02)" } else { "Open" }.to_owned(),
    ];
    let fill =
        |text: String, (at, value): (usize, &String)| text.replace(&format!("{{{at}}}"), value);
    values.iter().enumerate().fold(layout.to_owned(), fill)
}

fn plan(folder: &Path, tracker: &str) -> Result<Duration> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_provegreen"));
    command.args(["fix", "--plan", "--json", "--tracker", tracker]).current_dir(folder);
    let began = Instant::now();
    let output = command.output()?;
    let time = began.elapsed();
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    match answer["queue"].as_array().map(Vec::len) {
        Some(queued) if queued == BUGS * 2 / 5 => Ok(time),
        _ => Err(format!("{tracker} was misread: {}", answer["findings"]).into()),
    }
}
