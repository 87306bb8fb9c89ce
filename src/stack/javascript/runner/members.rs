//! The packages of an npm, pnpm, Yarn or Bun workspace, and the commands that reach all of them.

use std::iter;
use std::path::Path;

use globset::Glob;
use serde_json::Value;
use yaml_rust2::YamlLoader;

use super::package::{Package, parse_json};
use crate::harness::files::{self, Entry};
use crate::harness::shell::Word;
use crate::pattern::{glob_matches, is_one_of};

pub const PNPM_FILE: &str = "pnpm-workspace.yaml";
const DEEPEST: usize = 5;
const TO_ALL: &str = "--workspaces -ws --ws -r --recursive recursive workspaces";
const CHOOSING: &str = "--workspace workspace --filter -F --scope --include -p --projects";
const WITH_VALUE: &str =
    "-j --jobs --concurrency --workspace-concurrency --reporter --configuration";
const VERBS: &str = "run run-script foreach run-many";

/// A command that runs scripts in several packages.
#[derive(Clone, Debug, PartialEq)]
pub struct FanOut {
    scripts: Vec<String>,
    /// Names or folders, perhaps with `*`, or with `!` to leave some out.
    selectors: Vec<String>,
}

impl FanOut {
    pub fn to_all() -> Self {
        Self { scripts: vec!["test".into()], selectors: Vec::new() }
    }

    pub fn of(words: &[Word]) -> Option<Self> {
        let words: Vec<_> = words.iter().map(Word::value).collect();
        let is_tool = |word: &String| is_one_of(word, "turbo lerna nx");
        let tool = words.iter().take(3).position(is_tool);
        let (program, rest) = words.get(tool.unwrap_or(0)..)?.split_first()?;
        let (mut fans_out, mut selectors, mut scripts) = (tool.is_some(), Vec::new(), Vec::new());
        let mut rest = rest.iter().take_while(|word| *word != "--").peekable();
        while let Some(word) = rest.next() {
            let (flag, value) =
                word.split_once('=').map_or((&**word, None), |it| (it.0, Some(it.1)));
            let is_choice = match flag {
                "-w" => program == "npm",
                "-p" => program == "nx",
                flag => is_one_of(flag, CHOOSING),
            };
            if is_choice || is_one_of(flag, "--exclude --ignore") {
                let mut values = vec![value.or_else(|| rest.next().map(String::as_str))?];
                // Nx takes lists, with spaces or commas.
                if program == "nx" {
                    values.extend(iter::from_fn(|| {
                        rest.next_if(|it| !it.starts_with('-')).map(String::as_str)
                    }));
                    values = values.into_iter().flat_map(|it| it.split(',')).collect();
                }
                let sign = if is_choice { "" } else { "!" };
                selectors.extend(values.into_iter().map(|value| format!("{sign}{value}")));
                fans_out |= is_choice;
            } else if is_one_of(flag, TO_ALL) {
                fans_out = true;
            } else if is_one_of(flag, WITH_VALUE) && value.is_none() {
                rest.next();
            } else if program == "nx" && is_one_of(flag, "-t --target --targets") {
                scripts.extend(value.into_iter().flat_map(|it| it.split(',')));
            } else if !flag.starts_with('-') && !is_one_of(flag, VERBS) {
                scripts.extend(if flag == "t" { "test" } else { flag }.split(','));
            }
        }
        let is_buns_runner = program == "bun" && words.get(1)? == "test";
        let is_manager =
            tool.is_some() || is_one_of(program, "npm pnpm yarn bun") && !is_buns_runner;
        // For all others, what follows the script is its arguments.
        if !is_one_of(program, "turbo nx") {
            scripts.truncate(1);
        }
        let scripts: Vec<_> = scripts.into_iter().map(str::to_owned).collect();
        (fans_out && is_manager && !scripts.is_empty()).then_some(Self { scripts, selectors })
    }

    pub fn test_scripts(&self) -> impl Iterator<Item = &str> {
        self.scripts.iter().map(String::as_str).filter(|name| name.starts_with("test"))
    }

    pub fn runs_tests(&self) -> bool {
        self.test_scripts().next().is_some()
    }

    /// A selector that follows dependencies, changes or tags may reach any package.
    pub fn reaches(&self, folder: &str, package: &Package) -> bool {
        let name = package.field("name").unwrap_or_default();
        let picks = |selector: &str| {
            let selector = selector.trim_start_matches("./").trim_end_matches('/');
            let unscoped = name.rsplit('/').next().unwrap_or(name);
            Path::new(folder).starts_with(selector)
                || [name, unscoped, folder].iter().any(|it| {
                    Glob::new(selector).is_ok_and(|glob| glob.compile_matcher().is_match(it))
                })
        };
        let (unwanted, wanted): (Vec<_>, Vec<_>) =
            self.selectors.iter().partition(|it| it.starts_with('!'));
        let is_open = |it: &str| it.contains("...") || it.contains('[') || it.starts_with("tag:");
        (wanted.is_empty() || wanted.iter().any(|it| is_open(it) || picks(it)))
            && !unwanted.iter().any(|it| picks(&it[1..]))
    }
}

/// The globs for members in a `package.json` or a `pnpm-workspace.yaml`.
pub fn globs_in(name: &str, text: &str) -> Vec<String> {
    if name == PNPM_FILE {
        let documents = YamlLoader::load_from_str(text).unwrap_or_default();
        let lists = documents.iter().filter_map(|document| document["packages"].as_vec());
        return lists.flatten().filter_map(|glob| Some(glob.as_str()?.to_owned())).collect();
    }
    let manifest = parse_json(text).unwrap_or_default();
    let list = manifest.pointer("/workspaces/packages").or(manifest.get("workspaces"));
    let list = list.and_then(Value::as_array).into_iter().flatten();
    list.filter_map(|glob| Some(glob.as_str()?.to_owned())).collect()
}

pub fn is_listed(folder: &str, globs: &[String]) -> bool {
    let plain = |glob: &str| glob.trim_start_matches("./").trim_end_matches('/').to_owned();
    let deciding =
        globs.iter().rfind(|it| glob_matches(&plain(it.trim_start_matches('!')), folder));
    deciding.is_some_and(|glob| !glob.starts_with('!'))
}

/// The file that lists the members.
pub fn list_of(root: &Package) -> &'static str {
    if root.root.join(PNPM_FILE).is_file() { PNPM_FILE } else { "package.json" }
}

/// The members' folders, from the root.
pub fn folders(root: &Package) -> Vec<String> {
    let globs = globs_in(list_of(root), &root.read(list_of(root)).unwrap_or_default());
    let depth = |glob: &String| if glob.contains("**") { DEEPEST } else { glob.split('/').count() };
    let is_skipped = |it: &Entry| !it.is_folder || it.is_hidden_or("node_modules");
    files::below(&root.root, globs.iter().map(depth).max().unwrap_or(0), is_skipped)
        .map(|it| it.path)
        .filter(|folder| root.root.join(folder).join("package.json").is_file())
        .filter(|folder| is_listed(folder, &globs))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::shell::steps;

    fn reached(command: &str) -> Option<String> {
        let fan_out = FanOut::of(&steps(command)[0].words)?;
        let is_reached = |name: &&str| {
            let manifest = serde_json::json!({"name": format!("@blog/{name}")});
            fan_out.reaches(&format!("packages/{name}"), &Package { root: "".into(), manifest })
        };
        let names: String = ["a", "b"].into_iter().filter(is_reached).collect();
        Some(format!("{} in {names}", fan_out.scripts.join("+")))
    }

    #[test]
    fn each_managers_command_reaches_the_packages_that_it_names() {
        for (command, expected) in [
            ("npm t -ws --if-present", "test in ab"),
            ("npm run test:unit -w packages/b", "test:unit in b"),
            ("pnpm -r --workspace-concurrency 1 test", "test in ab"),
            ("pnpm --filter './packages/*' --filter '!a' run test", "test in b"),
            ("yarn workspaces foreach -A -p --exclude @blog/b run test", "test in a"),
            ("yarn workspace @blog/a test", "test in a"),
            ("bun run --filter='*' build", "build in ab"),
            ("npx turbo run test --filter=a...", "test in ab"),
            ("nx run-many -t test -p b", "test in b"),
            ("nx run-many -t test -p a b", "test in ab"),
            ("nx run-many --projects=a,b --targets=lint,test", "lint+test in ab"),
            ("nx run-many -p b -t test:unit test:e2e", "test:unit+test:e2e in b"),
            ("turbo run lint test:unit test:e2e", "lint+test:unit+test:e2e in ab"),
            ("pnpm -r test tests/unit", "test in ab"),
        ] {
            assert_eq!(reached(command).as_deref(), Some(expected), "{command}");
        }
        for command in ["npm test", "pnpm -w test", "vitest --workspace a.ts", "bun test -r ./a.ts"]
        {
            assert_eq!(reached(command), None, "{command}");
        }
    }
}
