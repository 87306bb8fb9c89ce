//! Follows CI files, hooks and scripts to the checks that they run in the end.

use super::Project;
use super::context::{Context, triggers};
use super::shell::{self, Shell};
use crate::paths::{extension, file_name, folder, is_within, joined};
use crate::pattern::{compiled, is_named, is_one_of, matches};
use crate::stack::common::format::Format;
use crate::stack::common::scripts::{Fallback, Invocation, Script, ScriptRunner};
use crate::stack::common::vocabulary::{
    CHECKING, CI, CONFIG_FLAGS, HOOKS, NOT_CHECKING, NOT_JUDGING, NOT_RUNNING, PRE_COMMIT,
    STARTS_A_FILE, STRICT_SCRIPTS,
};
use crate::stack::tools::{self, StackTool};

/// Limits for scripts that call each other without end.
pub const DEEPEST: usize = 24;
const MOST_COMMANDS: usize = 50_000;

pub const STRICT_SHELL: Shell = Shell { stops_at_failure: true, sees_into_pipes: false };

/// One run of a check.
#[derive(Clone, PartialEq)]
pub struct Step {
    pub tool: StackTool,
    /// From the tool's name on.
    pub words: Vec<String>,
    pub context: Context,
}

impl Step {
    /// Whether `flag` chooses among the tests for this step's program, though not for others.
    pub fn narrows_by(&self, flag: &str) -> bool {
        is_one_of(flag, (self.tool.stack.narrowing_flags)(&self.words[0]))
    }
}

#[derive(Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// The scripts and settings that were named, each with a pattern for the keys that matter.
    pub files: Vec<(String, String)>,
    commands: usize,
}

impl Trace {
    pub fn of_command(line: &str, project: &Project) -> Self {
        let mut trace = Self::default();
        Reader { project, trace: &mut trace }.shell("", line, STRICT_SHELL, &Context::default());
        trace
    }

    pub fn of_project(project: &Project) -> Self {
        let mut trace = Self::default();
        let mut reader = Reader { project, trace: &mut trace };
        project.texts.iter().for_each(|(path, text)| reader.start(path, text));
        trace
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files.iter().any(|it| it.0 == path)
    }
}

pub struct Reader<'a> {
    pub project: &'a Project,
    pub trace: &'a mut Trace,
}

impl Reader<'_> {
    fn start(&mut self, path: &str, text: &str) {
        let context = Context { job: path.to_owned(), ..Context::default() };
        let ci = Context { event: "push".into(), ..context.clone() };
        if is_named(CI, path) && extension(path).is_empty() {
            self.jenkins(path, text, &ci);
        } else if is_named(CI, path) {
            let root = Format::Yaml.parse(text).unwrap_or_default();
            let starts = root.get("on").map_or(vec![ci], |on| triggers(on, &context));
            starts.iter().for_each(|start| self.node(path, &root, &root, start));
        } else if is_named(HOOKS, path) {
            self.file(path, &context);
        } else if let Some(runner) = tools::script_runners().find(|it| is_named(it.files, path)) {
            for script in (runner.read)(path, text) {
                let context = Context {
                    job: format!("{path} {}", script.name),
                    is_aside: matches(NOT_CHECKING, &script.name),
                    folder: folder(path).to_owned(),
                    ..Context::default()
                };
                self.script(runner, path, &script.body, &context);
            }
        }
    }

    pub fn file(&mut self, path: &str, context: &Context) {
        let text = self.project.text(path);
        self.trace.files.push((path.to_owned(), String::new()));
        if tools::format_of(path) == Format::Yaml {
            let root = Format::Yaml.parse(text).unwrap_or_default();
            self.node(path, &root, &root, context);
        } else {
            let stops_at_failure = matches(r"^#!.* -\w*e", text) || is_named(STRICT_SCRIPTS, path);
            self.shell(
                path,
                text,
                Shell { stops_at_failure, sees_into_pipes: text.contains("pipefail") },
                context,
            );
        }
    }

    fn script(&mut self, runner: &ScriptRunner, path: &str, body: &str, context: &Context) {
        self.shell(
            path,
            body,
            Shell { stops_at_failure: runner.stops_at_failure, ..STRICT_SHELL },
            context,
        );
    }

    pub fn shell(&mut self, path: &str, text: &str, shell: Shell, outer: &Context) {
        let mut here = outer.folder.clone();
        for command in shell::commands(text, shell) {
            if let [cd, place] = command.words.as_slice()
                && cd == "cd"
            {
                here =
                    Some(joined(&here, place)).filter(|it| self.is_folder(it)).unwrap_or_default();
            }
            let mut context = outer.through(path, &command.text);
            context.may_fail |= command.may_fail;
            context.conditions.extend(command.conditions);
            context.folder.clone_from(&here);
            self.command(&command.words, &context);
        }
    }

    fn is_folder(&self, place: &str) -> bool {
        self.project.paths.iter().any(|it| is_within(it, place))
    }

    pub fn command(&mut self, words: &[String], context: &Context) {
        self.trace.commands += 1;
        if context.route.len() > DEEPEST || self.trace.commands > MOST_COMMANDS {
            return;
        }
        let words: Vec<_> = words
            .iter()
            .flat_map(|it| {
                if it.starts_with("--") { it.splitn(2, '=').collect() } else { vec![it.as_str()] }
            })
            .collect();
        for pair in words.windows(2).filter(|pair| is_one_of(pair[0], CONFIG_FLAGS)) {
            self.trace.files.push((joined(&context.folder, pair[1]), String::new()));
        }
        let names: Vec<_> = words.iter().map(|word| program_name(word)).collect();
        for (at, name) in names.iter().enumerate() {
            let (rest, line) = (&words[at + 1..], names[at..].join(" "));
            let starts = |tool: &StackTool| {
                compiled(&format!("^(?:{})( |$)", tool.tool.command))
                    .is_some_and(|it| it.is_match(&line))
            };
            let found: Vec<_> = tools::all().filter(starts).collect();
            if !found.is_empty() {
                let is_hook = context.route.iter().any(|(path, _)| is_named(HOOKS, path));
                let is_idle = |word: &&str| is_one_of(word, NOT_JUDGING) || *word == "--fix";
                if is_hook || !rest.iter().any(is_idle) {
                    let words: Vec<_> = words[at..].iter().map(|it| (*it).to_owned()).collect();
                    self.trace.steps.extend(found.into_iter().map(|tool| Step {
                        tool,
                        words: words.clone(),
                        context: context.clone(),
                    }));
                }
                return;
            }
            if is_one_of(words[at], NOT_RUNNING) || self.runner(name, rest, context) {
                return;
            }
            let path = joined(&context.folder, words[at]);
            if is_one_of(name, "pre-commit prek") && rest.first() == Some(&"run") {
                return self.file(PRE_COMMIT, context);
            } else if at < 3 && !name.starts_with('-') && self.project.has(&path) {
                // Only a program is followed, and not the files that one is given.
                if at == 0 || matches(STARTS_A_FILE, &names[at - 1]) {
                    self.own_program(&path, context);
                }
                return;
            }
        }
    }

    /// A program of the project's that runs no known tool is a check itself, if it is named as one.
    fn own_program(&mut self, path: &str, context: &Context) {
        let known = self.trace.steps.len();
        self.file(path, context);
        if self.trace.steps.len() == known && matches(CHECKING, file_name(path)) {
            let words = vec![path.to_owned()];
            self.trace.steps.push(Step { tool: tools::UNKNOWN, words, context: context.clone() });
        }
    }

    /// Follows `make lint` and its like. False if the words name no script.
    fn runner(&mut self, program: &str, arguments: &[&str], context: &Context) -> bool {
        let Some(runner) = tools::script_runners().find(|it| is_one_of(program, it.programs))
        else {
            return false;
        };
        let Some(asked) = (runner.invocation)(program, arguments) else { return false };
        let (mut context, project) = (context.clone(), self.project);
        if let Some(pair) =
            arguments.windows(2).find(|it| is_one_of(it[0], "-C --prefix --dir --cwd"))
        {
            context.folder = joined(&context.folder, pair[1]);
        }
        let files = project.texts.iter().filter(|(path, _)| {
            is_named(runner.files, path)
                && (asked.is_for_all_packages || folder(path) == context.folder)
        });
        let all: Vec<_> = files
            .flat_map(|(path, text)| {
                (runner.read)(path, text).into_iter().map(move |it| (path, it))
            })
            .collect();
        let chosen = chosen(&asked, &all);
        for (path, script) in &chosen {
            let body = script.body.clone() + &asked.passed_on;
            // A script that is already being followed adds nothing.
            let mark = ((*path).clone(), script.name.clone());
            if !context.route.contains(&mark) {
                self.trace.files.push(((*path).clone(), script.keys.clone()));
                let mut context = Context { folder: folder(path).to_owned(), ..context.clone() };
                context.route.push(mark);
                self.script(runner, path, &body, &context);
            }
        }
        let name =
            asked.names.iter().find(|it| matches(CHECKING, it) && asked.built_in != Some(it));
        if let Some(name) = name.filter(|_| all.is_empty() && asked.fallback == Fallback::Nothing) {
            self.trace.steps.push(Step {
                tool: tools::UNKNOWN,
                words: vec![(*name).to_owned()],
                context,
            });
        }
        !chosen.is_empty()
    }
}

/// Those of `all` that are asked for, each with the path of its file.
fn chosen<'s, 'p>(
    asked: &Invocation,
    all: &'s [(&'p String, Script)],
) -> Vec<&'s (&'p String, Script)> {
    let is_asked_for = |script: &str| {
        let hooked = asked.hook_prefix.and_then(|prefix| script.strip_prefix(prefix));
        asked.names.iter().any(|name| is_named(name, script) || hooked == Some(name))
    };
    let has_named = all.iter().any(|it| is_asked_for(&it.1.name));
    let runs = |script: &str| match asked.fallback {
        _ if has_named => is_asked_for(script),
        Fallback::Nothing => false,
        Fallback::Unnamed => script.is_empty(),
        Fallback::First => all.first().is_some_and(|it| it.1.name == script),
        Fallback::All => true,
    };
    all.iter().filter(|it| runs(&it.1.name)).collect()
}

/// `.venv/bin/ruff`, `$(RUFF)` and `ruff@1.0` are all `ruff`.
fn program_name(word: &str) -> String {
    let name = file_name(word).trim_matches(['$', '(', ')', '{', '}']);
    name.split('@').next().unwrap_or(name).trim_end_matches(".exe").to_lowercase()
}
