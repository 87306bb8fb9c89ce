//! The files of the project that a test command reads, whichever tools it goes through.

use std::collections::BTreeSet;
use std::path::Path;

use crate::paths;

/// Task runners, and the files that say what they do.
const TASK_FILES: &[(&str, &[&str])] = &[
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
    ("tox", &["tox.ini", "tox.toml"]),
    ("nox", &["noxfile.py"]),
];

const STEP_ENDS: [&str; 2] = ["&&", ";"];

const INTERPRETERS: &[&str] =
    &["bash", "bun", "dash", "lua", "node", "perl", "php", "python", "ruby", "sh", "tsx", "zsh"];

fn words_of(command: &str) -> Vec<String> {
    let spaced = |text: String, mark: &str| text.replace(mark, &format!(" {mark} "));
    let command = ["(", ")"].into_iter().chain(STEP_ENDS).fold(command.to_owned(), spaced);
    shlex::split(&command).unwrap_or_default()
}

/// Whether a step of `command` runs a file of this name, as its program or through an interpreter.
pub fn starts(command: &str, file_name: &str) -> bool {
    let mut words = words_of(command);
    words.retain(|word| !word.starts_with('-') && !word.contains('='));
    let is_followed_by_a_program = |word: &str| {
        let name = paths::file_name(word).trim_end_matches(|c: char| c == '.' || c.is_numeric());
        word == "(" || STEP_ENDS.contains(&word) || INTERPRETERS.contains(&name)
    };
    let before = ["("].into_iter().chain(words.iter().map(String::as_str));
    let mut pairs = before.zip(&words);
    pairs
        .any(|(first, word)| is_followed_by_a_program(first) && paths::file_name(word) == file_name)
}

/// The scripts, task files and configuration files that `command` reads, from `root`.
pub fn files_named_by(command: &str, root: &Path) -> BTreeSet<String> {
    let words = words_of(command);
    let entered = |from: &str, to: &str| {
        let folder = paths::joined(from, to);
        if root.join(&folder).is_dir() { folder } else { from.to_owned() }
    };
    let (mut files, mut previous, mut in_arguments) = (BTreeSet::new(), "", false);
    let (mut folder, mut last_folder, mut outer) = (String::new(), String::new(), Vec::new());
    for (place, word) in words.iter().map(String::as_str).enumerate() {
        match (previous, word) {
            (_, "(" | "pushd") => outer.push(folder.clone()),
            (_, ")" | "popd") => folder = outer.pop().unwrap_or(folder),
            ("cd", "-") => (folder, last_folder) = (last_folder, folder),
            ("cd" | "pushd", to) => (folder, last_folder) = (entered(&folder, to), folder),
            _ => {}
        }
        if let Some((_, names)) = TASK_FILES.iter().find(|(program, _)| *program == word) {
            let home = entered(&folder, folder_option(&words[place..]).unwrap_or_default());
            // `just` and `task` look upwards for their file.
            let reach = if matches!(word, "just" | "task") { usize::MAX } else { 1 };
            for home in Path::new(&home).ancestors().take(reach).filter_map(Path::to_str) {
                files.extend(names.iter().map(|name| paths::joined(home, name)));
            }
        }
        let path = paths::joined(&folder, word.rsplit('=').next().unwrap_or_default());
        let configures = [previous, word].iter().any(|w| *w == "-c" || w.starts_with("--config"));
        // The runner's other arguments are tests, which are judged as tests.
        if (configures || !in_arguments) && root.join(&path).is_file() {
            files.insert(path);
        }
        in_arguments = !STEP_ENDS.contains(&word)
            && (in_arguments || word.ends_with("pytest") || matches!(word, "unittest" | "cargo"));
        previous = word;
    }
    files
}

/// The folder that the task runner at the start of `words` is told to work in.
fn folder_option(words: &[String]) -> Option<&str> {
    let mut step = words.iter().map(String::as_str).take_while(|word| !STEP_ENDS.contains(word));
    let is_flag = |flag: &str| ["-C", "--directory", "-d", "--dir"].contains(&flag);
    loop {
        let word = step.next()?;
        match word.split_once('=') {
            Some((flag, folder)) if is_flag(flag) => return Some(folder),
            _ if is_flag(word) => return step.next(),
            _ if word.starts_with("-C") => return word.strip_prefix("-C"),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder_with;

    #[test]
    fn a_command_names_its_scripts_and_configuration_but_not_its_tests() {
        let folder = folder_with(&[("env.sh", ""), ("ci.ini", ""), ("test_a.py", "")]);
        let named = files_named_by(". ./env.sh && pytest -c ci.ini test_a.py", folder.path());
        assert_eq!(Vec::from_iter(named), ["ci.ini", "env.sh"]);
    }

    #[test]
    fn what_a_command_names_is_found_in_the_folder_that_it_has_entered() {
        let folder = folder_with(&[("a.sh", ""), ("api/a.sh", ""), ("api/b.sh", "")]);
        let makefiles = "api/GNUmakefile api/Makefile api/makefile";
        for (command, expected) in [
            ("cd api && make test", makefiles),
            ("make -j2 -C api test", makefiles),
            ("make --directory=api test", makefiles),
            ("cd api; ./a.sh;./b.sh", "api/a.sh api/b.sh"),
            ("(cd api && ./b.sh) && ./a.sh", "a.sh api/b.sh"),
            ("cd api && ../a.sh", "a.sh"),
            ("pushd api && ./b.sh && popd && ./a.sh", "a.sh api/b.sh"),
            ("cd api && ./b.sh && cd - && ./a.sh", "a.sh api/b.sh"),
            ("cd api && task", "Taskfile.yaml Taskfile.yml api/Taskfile.yaml api/Taskfile.yml"),
            ("cd $ROOT && ./a.sh", "a.sh"),
        ] {
            let named = Vec::from_iter(files_named_by(command, folder.path()));
            assert_eq!(named.join(" "), expected, "{command}");
        }
    }
}
