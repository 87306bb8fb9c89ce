//! What a project's test script does: which runner it starts, how, and what it builds first.

use std::path::Path;

use serde_json::Value;

use super::members::FanOut;
use super::package::{self, Package};
use super::{OTHER_RUNNERS, Tool};
use crate::error::{Error, Result};
use crate::harness::shell::{self, Step, Word};
use crate::paths;
use crate::pattern::is_one_of;

const DEEPEST_SCRIPT: usize = 10;
const MOST_STEPS: usize = 200;
const MANAGERS: &str = "npm pnpm yarn bun";
const FOLDER_FLAGS: &str = "--prefix --cwd --dir -C";
const FILLERS: &str = "run run-script --run -s --silent --if-present";
/// These are left out: one could download the runner, and the others take the coverage data.
const LAUNCHERS: &str = "npx pnpx bunx npm pnpm yarn bun c8 nyc";
const WRAPPERS: &str = "node dotenv dotenvx env-cmd env time timeout nice xvfb-run";
const INTERPRETERS: &str = "node tsx ts-node sh bash exec";
const SHELL_STATE: &str = "cd export unset set source ulimit umask";
const CHECKERS: &str = "eslint oxlint biome prettier standard semistandard xo jshint tslint \
                        stylelint tsd knip publint echo";

/// One start of a runner.
#[derive(Clone, Debug)]
pub struct Call {
    /// Commands that go first in the same shell.
    pub before: Vec<String>,
    /// Up to the runner itself, as in `dotenv -- jest` or `react-scripts test`.
    pub program: Vec<Word>,
    pub args: Vec<Word>,
    /// A command of the project's own, which hands its arguments on to the runner.
    pub is_opaque: bool,
}

#[derive(Default)]
pub struct Plan {
    pub calls: Vec<(Tool, Call)>,
    /// The commands that must have run before the runner starts.
    pub build: Vec<String>,
    /// The commands that start the tests of a workspace's packages.
    pub fan_outs: Vec<FanOut>,
    /// Whether the command can succeed although a step of it fails.
    pub hides_status: bool,
    /// Whether it has steps beside the runners and their build, such as a linter.
    pub has_other_steps: bool,
    /// The steps after a runner that start tests whose results cannot be read one by one.
    other_tests: Vec<String>,
    /// Why some tests may be missing from this plan.
    gap: Option<String>,
    /// The steps since the last start of a runner.
    later_steps: Vec<String>,
    shell_state: Vec<String>,
    steps_seen: usize,
}

impl Plan {
    /// Reads the configured command, or else the `test` script.
    pub fn of(package: &Package, command: Option<&str>) -> Self {
        let mut plan = Self::default();
        plan.add_all(package, command.unwrap_or("npm test"), 0);
        if plan.starts() == 0 {
            // Any step could be the one that starts the tests, so only the hook is a build.
            let hook = package::script(&package.manifest, "pretest").filter(|_| command.is_none());
            plan.build = hook.map(|_| package.run_command("pretest")).into_iter().collect();
        }
        plan
    }

    /// Refuses a plan that would leave some of the script's tests out.
    pub fn require_whole(&self) -> Result<()> {
        let hint = "give each package a table under [test.suites], \
                    or let `command` under [test] start the runner itself";
        self.gap.as_ref().map_or(Ok(()), |gap| Err(Error::bad_input(gap, hint)))
    }

    /// Each of the other tests' steps, after the build that it may need.
    pub fn other_test_commands(&self, package: &Package) -> Vec<String> {
        let built = |step| package.build_step(&[&self.build, std::slice::from_ref(step)].concat());
        self.other_tests.iter().filter_map(built).collect()
    }

    fn starts(&self) -> usize {
        self.calls.len() + self.fan_outs.len()
    }

    fn add_all(&mut self, package: &Package, script: &str, depth: usize) {
        let starts = self.starts();
        shell::steps(script).iter().for_each(|step| self.add(package, step, depth));
        self.hides_status |= self.starts() > starts && shell::hides_status(script);
    }

    fn add(&mut self, package: &Package, step: &Step, depth: usize) {
        self.steps_seen += 1;
        let (variables, words) = split_variables(&step.words);
        let outer_state = self.shell_state.len();
        self.shell_state.extend(variables.iter().map(|variable| format!("export {}", variable.0)));
        let foreign = foreign_script(package, words, folder_after(&self.shell_state));
        let scripts =
            if foreign.is_some() { Vec::new() } else { scripts_called(&package.manifest, words) };
        if words.is_empty() {
            return;
        } else if depth > DEEPEST_SCRIPT || self.steps_seen > MOST_STEPS {
            self.gap.get_or_insert(format!("`{}` is too deep in the scripts to follow", step.text));
        } else if let Some(inner) = step.subshell() {
            self.add_all(package, inner, depth + 1);
        } else if let Some(fan_out) = FanOut::of(words).filter(FanOut::runs_tests) {
            self.fan_outs.push(fan_out);
        } else if foreign.is_some_and(|script| script == "t" || script.starts_with("test")) {
            self.gap.get_or_insert(format!("`{}` starts another package's tests", step.text));
        } else if !scripts.is_empty() {
            for (name, args) in scripts {
                self.add_script(package, &name, &args, depth);
            }
        } else if let Some((tool, call)) = recognise(package, words) {
            // What lies between two kinds of runner builds for the second. Between two calls of
            // one, it is more often about the reports of the first.
            let between = std::mem::take(&mut self.later_steps);
            if self.calls.last().is_some_and(|(last, _)| *last != tool) {
                self.other_tests.retain(|step| !between.contains(step));
                self.build.extend(between);
            }
            self.calls.push((tool, Call { before: self.shell_state.clone(), ..call }));
        } else if words.first().is_some_and(|w| w.0 == "." || is_one_of(&w.0, SHELL_STATE))
            || depth == 0 && !(self.starts() > 0 && starts_tests(words))
        {
            self.has_other_steps |= is_check(words);
            self.shell_state.truncate(outer_state);
            return self.shell_state.push(step.text.clone());
        } else if is_check(words) {
            self.has_other_steps = true;
        } else if self.starts() == 0 {
            self.build.push(self.in_shell_state(outer_state, &step.text));
        } else {
            let command = self.in_shell_state(outer_state, &step.text);
            self.has_other_steps = true;
            self.other_tests.extend(starts_tests(words).then(|| command.clone()));
            self.later_steps.push(command);
        }
        self.shell_state.truncate(outer_state);
    }

    fn add_script(&mut self, package: &Package, name: &str, args: &[Word], depth: usize) {
        let script = package::script(&package.manifest, name).unwrap_or_default();
        let (outer_state, builds, calls) =
            (self.shell_state.len(), self.build.len(), self.starts());
        let hook = format!("pre{name}");
        if package::script(&package.manifest, &hook).is_some() {
            self.build.push(package.run_command(&hook));
        }
        self.add_all(package, &format!("{script} {}", shell::join(args)), depth + 1);
        self.shell_state.truncate(outer_state);
        if let Some(hook) = package::script(&package.manifest, &format!("post{name}"))
            && self.starts() > calls
        {
            self.add_all(package, hook, depth + 1);
            self.shell_state.truncate(outer_state);
        }
        let is_build = self.starts() == calls && self.build.len() > builds;
        // A script that only builds is left to npm.
        if is_build {
            self.build.truncate(builds);
            let args =
                if args.is_empty() { String::new() } else { format!(" -- {}", shell::join(args)) };
            let command = self.in_shell_state(outer_state, &(package.run_command(name) + &args));
            self.build.extend((calls == 0).then_some(command));
        }
    }

    fn in_shell_state(&self, length: usize, command: &str) -> String {
        let state: Vec<_> = self.shell_state.iter().take(length).map(String::as_str).collect();
        if state.is_empty() {
            command.to_owned()
        } else {
            format!("({} && {command})", state.join(" && "))
        }
    }
}

impl Call {
    pub fn plain(program: &str) -> Self {
        let program = program.split(' ').map(|word| Word(word.to_owned())).collect();
        Self { before: Vec::new(), program, args: Vec::new(), is_opaque: false }
    }

    /// A configured command in which no runner can be seen. Its last step is taken to start one.
    pub fn opaque(command: &str) -> Option<Self> {
        let mut steps = shell::steps(command);
        let last = steps.pop()?;
        let (variables, words) = split_variables(&last.words);
        let exports = variables.iter().map(|variable| format!("export {}", variable.0));
        let before = steps.into_iter().map(|step| step.text).chain(exports).collect();
        let mut program = words.to_vec();
        if program.first()?.0 == "npm" && program.iter().all(|word| word.0 != "--") {
            program.push(Word("--".into()));
        }
        Some(Self { before, program, args: Vec::new(), is_opaque: true })
    }

    /// The program with the project's arguments and then `flags`.
    pub fn with_flags(&self, flags: &[String]) -> String {
        let flags: Vec<_> = flags.iter().map(|flag| Word::quoting(flag)).collect();
        shell::join(&[&self.program[..], &self.args, &flags].concat())
    }

    pub fn after_its_commands(&self, command: &str) -> String {
        let before = self.before.iter().map(|first| format!("{first} && "));
        before.collect::<String>() + command
    }

    /// Where the runner starts, from the package's root.
    pub fn folder(&self) -> String {
        folder_after(&self.before)
    }

    pub fn has_flag(&self, names: &str) -> bool {
        self.args
            .iter()
            .any(|arg| arg.0.split('=').next().is_some_and(|name| is_one_of(name, names)))
    }
}

fn folder_after(commands: &[String]) -> String {
    let moves = commands.iter().filter_map(|command| command.strip_prefix("cd "));
    moves.fold(String::new(), |from, to| paths::joined(&from, &Word(to.to_owned()).value()))
}

/// The script of some other `package.json` that `words` start, if run in `folder`.
fn foreign_script(package: &Package, words: &[Word], mut folder: String) -> Option<String> {
    let mut words = words.iter().map(Word::value).take_while(|word| word != "--").peekable();
    let manager = words.next_if(|first| is_one_of(first, MANAGERS))?;
    let is_buns_runner = manager == "bun" && words.peek().is_some_and(|it| it == "test");
    let mut script = None;
    while let Some(word) = words.next() {
        let (flag, value) = word.split_once('=').map_or((&*word, None), |it| (it.0, Some(it.1)));
        if is_one_of(flag, FOLDER_FLAGS) {
            let to = value.map(str::to_owned).or_else(|| words.next());
            folder = paths::joined(&folder, &to.unwrap_or_default());
        } else if !word.starts_with('-') && !is_one_of(&word, FILLERS) {
            script.get_or_insert(word);
        }
    }
    let mut above = Path::new(&folder).ancestors().filter(|it| *it != Path::new(""));
    let is_another = above.any(|it| package.root.join(it).join("package.json").is_file());
    script.filter(|_| is_another && !is_buns_runner)
}

/// Splits off `A=b`, also after `cross-env` or `env`.
fn split_variables(mut words: &[Word]) -> (Vec<Word>, &[Word]) {
    let mut variables = Vec::new();
    loop {
        words = match words {
            [first, rest @ ..] if first.is_assignment() => {
                variables.push(first.clone());
                rest
            }
            [first, next, ..] if first.0 == "env" && next.0.starts_with('-') => break,
            [first, rest @ ..] if is_one_of(&first.0, "cross-env env exec") => rest,
            _ => break,
        };
    }
    (variables, words)
}

/// The scripts that a command runs, each with the arguments that it hands on.
pub fn scripts_called(manifest: &Value, words: &[Word]) -> Vec<(String, Vec<Word>)> {
    let words = split_variables(words).1;
    let Some((first, rest)) = words.split_first() else { return Vec::new() };
    let is_measured = is_one_of(&first.0, "c8 nyc");
    if is_measured && let Some(at) = rest.iter().position(|word| is_one_of(&word.0, MANAGERS)) {
        return script_called(manifest, rest.split_at(at).1).into_iter().collect();
    }
    if !is_one_of(&first.0, "run-s run-p npm-run-all npm-run-all2") {
        return script_called(manifest, words).into_iter().collect();
    }
    let names =
        || manifest.get("scripts").and_then(Value::as_object).into_iter().flat_map(|s| s.keys());
    let matching = rest.iter().map(Word::value).flat_map(|pattern| {
        names().filter(move |name| match pattern.split_once('*') {
            Some((start, _)) => name.starts_with(start),
            None => **name == pattern,
        })
    });
    matching.map(|name| (name.clone(), Vec::new())).collect()
}

fn script_called(manifest: &Value, words: &[Word]) -> Option<(String, Vec<Word>)> {
    let (manager, rest) = words.split_first()?;
    let is_node_run = manager.0 == "node" && rest.first()?.0 == "--run";
    if FanOut::of(words).is_some() || manager.0 == "bun" && rest.first()?.0 == "test" {
        return None;
    }
    let is_filler = |word: &Word| is_one_of(&word.0, FILLERS);
    let mut rest = rest.iter().skip_while(|word| is_filler(word));
    let name = rest.next()?.value();
    let name = if name == "t" { "test".to_owned() } else { name };
    package::script(manifest, &name).filter(|_| is_node_run || is_one_of(&manager.0, MANAGERS))?;
    let args =
        rest.skip_while(|word| manager.0 == "npm" && word.0.starts_with('-') && word.0 != "--");
    Some((name, args.filter(|word| word.0 != "--").cloned().collect()))
}

fn is_check(words: &[Word]) -> bool {
    let program = words.iter().map(Word::program).find(|name| !is_one_of(name, LAUNCHERS));
    program.is_some_and(|name| is_one_of(&name, CHECKERS))
        || words.iter().any(|w| w.0 == "--noEmit")
}

/// Whether a step is another runner or a test script. Any other step may upload or deploy.
fn starts_tests(words: &[Word]) -> bool {
    let is_start = |word: &&Word| {
        let name = word.program();
        !word.0.starts_with('-') && !is_one_of(&name, LAUNCHERS) && !is_one_of(&name, INTERPRETERS)
    };
    words.iter().find(is_start).is_some_and(|word| {
        let path = word.value().to_lowercase();
        let mut parts = path.split(|letter: char| !letter.is_alphanumeric());
        is_one_of(&word.program(), OTHER_RUNNERS)
            || parts.any(|part| is_one_of(part, "test tests spec specs e2e"))
    })
}

fn recognise(package: &Package, words: &[Word]) -> Option<(Tool, Call)> {
    let first = words.first()?.program();
    let (is_launched, is_wrapped) = (is_one_of(&first, LAUNCHERS), is_one_of(&first, WRAPPERS));
    let reach = if is_launched || is_wrapped { words.len() } else { 1 };
    let (at, tool, length) = (0..reach).find_map(|at| {
        let (tool, length) = runner_at(package, words.get(at..)?)?;
        Some((at, tool, length))
    })?;
    let is_node = |word: &Word| word.program() == "node";
    let start = if is_launched { words.iter().take(at).position(is_node).unwrap_or(at) } else { 0 };
    let mut program = words.get(start..at + length)?.to_vec();
    if let Some(name) = program.first_mut().filter(|_| is_launched) {
        name.0.truncate(name.0.find('@').filter(|at| *at > 0).unwrap_or(name.0.len()));
    }
    let args = words.get(at + length..)?.to_vec();
    Some((tool, Call { before: Vec::new(), program, args, is_opaque: false }))
}

/// The runner that `words` start with, and how many words name it.
fn runner_at(package: &Package, words: &[Word]) -> Option<(Tool, usize)> {
    let (first, rest) = words.split_first()?;
    let is_test_file = |word: &Word| {
        let text = package.read(&word.value()).unwrap_or_default();
        let starts_a_run = text.contains("run(");
        !starts_a_run && text.split(['"', '\'']).any(|quoted| quoted == "node:test")
    };
    match first.program().as_str() {
        _ if first.0.starts_with('-') => None,
        "jest" => Some((Tool::Jest, 1)),
        "vitest" => Some((Tool::Vitest, 1)),
        "mocha" | "_mocha" | "ts-mocha" => Some((Tool::Mocha, 1)),
        "react-scripts" | "craco" | "react-app-rewired" if rest.first()?.0 == "test" => {
            Some((Tool::Jest, 2))
        }
        "bun" if rest.first()?.0 == "test" => Some((Tool::Bun, 2)),
        "node" | "tsx" if rest.iter().any(|word| word.0 == "--test" || is_test_file(word)) => {
            Some((Tool::Node, 1))
        }
        _ => None,
    }
}
