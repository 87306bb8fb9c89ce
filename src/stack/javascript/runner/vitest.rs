//! The command line of Vitest. Its reporter sets what no flag can set in every version.

use super::job::{Job, LONGEST_SELECTION, Purpose};
use super::package::Package;
use super::plan::Call;
use crate::domain::Coverage;
use crate::harness::shell::{Unwanted, Word};
use crate::pattern::is_one_of;

const UNWANTED: Unwanted = Unwanted {
    switches: "--run -w --watch --no-watch -u --update --coverage --no-coverage --ui --open \
               --standalone --cache --no-cache --passWithNoTests --allowOnly",
    with_value: "--reporter --outputFile --bail --retry --changed",
    with_values: "",
};
const WITH_VALUE: &str = "-c --config -r --root --dir --project --workspace --environment --mode \
                          --pool -t --testNamePattern --exclude --maxWorkers --testTimeout --shard";

pub fn own_args(args: &[Word]) -> Vec<Word> {
    with_run(UNWANTED.remove_from(args))
}

/// With `run` as the subcommand.
pub fn with_run(mut kept: Vec<Word>) -> Vec<Word> {
    if let Some(at) = kept.iter().position(|word| is_one_of(&word.0, "run watch dev"))
        && is_positional(&kept, at)
    {
        kept.remove(at);
    }
    [vec![Word("run".into())], kept].concat()
}

fn is_positional(args: &[Word], at: usize) -> bool {
    let before = at.checked_sub(1).and_then(|before| args.get(before));
    args.get(at).is_some_and(|word| !word.0.starts_with('-'))
        && before.is_none_or(|flag| !is_one_of(&flag.0, WITH_VALUE))
}

pub fn command(call: &Call, job: &Job) -> String {
    let call = narrowed(call, job).unwrap_or_else(|| call.clone());
    let fixed = "--run --no-cache --passWithNoTests";
    let mut flags: Vec<_> = fixed.split(' ').map(str::to_owned).collect();
    flags.extend((job.purpose != Purpose::Standby).then(|| "--reporter=default".to_owned()));
    flags.push(format!("--reporter={}", loader_of(&job.reporter("vitest", "mjs"))));
    let pattern = job.wanted.name_pattern(r"\s+(>\s+)?");
    let pattern = pattern.filter(|_| !call.is_opaque && !call.has_flag("-t --testNamePattern"));
    flags.extend(pattern.map(|pattern| format!("--testNamePattern={pattern}")));
    match job.purpose {
        Purpose::Results | Purpose::Standby => flags.push("--coverage.enabled=false".to_owned()),
        Purpose::Coverage(provider) => {
            let fixed =
                "--coverage.enabled --coverage.reporter=lcovonly --coverage.reportOnFailure";
            flags.extend(fixed.split(' ').map(str::to_owned));
            flags.push(format!("--coverage.provider={provider}"));
            flags.push(format!("--coverage.reportsDirectory={}", job.path("coverage")));
        }
    }
    call.with_flags(&flags)
}

/// A module that has Node.js import `path`. Given the path itself, Vitest 3 asks Vite for the
/// file, which serves none from outside the project.
fn loader_of(path: &str) -> String {
    let encoded = |text: &str| -> String {
        let byte = |it: u8| match it.is_ascii_alphanumeric() || it == b'/' {
            true => char::from(it).to_string(),
            false => format!("%{it:02X}"),
        };
        text.bytes().map(byte).collect()
    };
    let code = format!("export {{ default }} from \"file://{}\"", encoded(path));
    format!("data:text/javascript,{}", encoded(&code).replace('/', "%2F"))
}

/// Vitest runs a file that matches any filter, so the selected files replace the project's own
/// filters, and must pass them. `None` when those cannot be told for sure.
fn narrowed(call: &Call, job: &Job) -> Option<Call> {
    let files = job.wanted.files.as_ref().filter(|_| !call.is_opaque)?;
    let (mut args, mut filters) = (Vec::<Word>::new(), Vec::new());
    for (at, word) in call.args.iter().enumerate() {
        let could_be_value =
            args.last().is_some_and(|flag| flag.0.starts_with('-') && !flag.0.contains('='));
        if at == 0 || !is_positional(&call.args, at) {
            args.push(word.clone());
        } else if could_be_value || word.0.contains(['*', '?', '[', '{', '$', '`', ':']) {
            return None;
        } else {
            filters.push(word.value().trim_start_matches("./").to_lowercase());
        }
    }
    let passes = |file: &&String| {
        let inside = file.strip_prefix(job.wanted.root.as_str()).unwrap_or(file).to_lowercase();
        filters.is_empty() || filters.iter().any(|filter| inside.contains(filter))
    };
    let matches_nothing = job.path("nothing");
    let chosen =
        files.iter().filter(passes).chain([&matches_nothing]).map(|file| Word::quoting(file));
    let args: Vec<_> =
        args.iter().take(1).cloned().chain(chosen).chain(args.iter().skip(1).cloned()).collect();
    let length: usize = args.iter().map(|word| word.0.len()).sum();
    (length < LONGEST_SELECTION).then(|| Call { args, ..call.clone() })
}

pub fn coverage_provider(package: &Package) -> Result<&'static str, Coverage> {
    let is_there = |provider: &&str| package.has_package(&format!("@vitest/coverage-{provider}"));
    ["v8", "istanbul"].into_iter().find(is_there).ok_or_else(|| {
        let vitest = package.installed("vitest").map(|folder| Package::at(&folder));
        let version = vitest.as_ref().and_then(|vitest| vitest.field("version"));
        Coverage::Unavailable {
            why: "Vitest's coverage provider is not installed".to_owned(),
            remedy: package.install_command("@vitest/coverage-v8", version),
        }
    })
}
