//! Reads the jobs and steps of CI files and hooks, with their triggers and conditions.

use serde_json::Value;

use super::context::Context;
use super::shell::Shell;
use super::steps::{DEEPEST, Reader, STRICT_SHELL, Step};
use crate::paths::{file_name, joined};
use crate::pattern::{groups, is_named, is_one_of, matches};
use crate::stack::common::format::{entries, scalar, texts};
use crate::stack::common::vocabulary::{
    CHECKING, COMMAND_KEYS, CONDITION_KEYS, FOLDER_KEYS, HARMLESS_CONDITION, MAY_FAIL_KEYS,
    NOT_CHECKING, PRE_COMMIT,
};
use crate::stack::tools;

impl Reader<'_> {
    pub fn jenkins(&mut self, path: &str, text: &str, context: &Context) {
        let step = r#"(?s)(catchError[^{]*\{\s*)?\b(?:sh|bat)\b[ (]*(?:script: *)?(?:'''(.*?)'''|"""(.*?)"""|'(.*?)'|"(.*?)")([^\n]*)"#;
        let lines: Vec<_> =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for [catch, one, two, three, four, rest] in groups(step, &lines.join("\n")) {
            let may_fail = !catch.is_empty() || rest.contains("returnStatus");
            self.shell(
                path,
                &[one, two, three, four].concat(),
                STRICT_SHELL,
                &Context { may_fail, ..context.clone() },
            );
        }
    }

    /// A part of a YAML file. The CI services nest their keys differently, and name them much alike.
    pub fn node(&mut self, path: &str, root: &Value, node: &Value, outer: &Context) {
        if let Some(items) = node.as_array() {
            return items.iter().for_each(|item| self.node(path, root, item, outer));
        }
        if !node.is_object() || outer.route.len() > DEEPEST {
            return;
        }
        let context = inherit(path, root, node, outer);
        let text = self.project.text(path);
        let sees_into_pipes =
            path.contains("gitlab") || text.contains("pipefail") || text.contains("shell: bash");
        for (key, value) in entries(node) {
            let is_job =
                node == root || root.get("jobs").is_some_and(|jobs| std::ptr::eq(jobs, node));
            let is_unused = || {
                // GitLab does not run a job that begins with a dot, nor CircleCI one in no workflow.
                let is_listed = |all: &Value| all.to_string().contains(&format!("\"{key}\""));
                key.starts_with('.')
                    || node != root && root.get("workflows").is_some_and(|all| !is_listed(all))
            };
            let commands = texts(value);
            match key.as_str() {
                "on" | "strategy" | "env" | "with" | "inputs" => {}
                "uses" => self.action(path, &scalar(value), &node["with"], &context),
                "id" if is_named(PRE_COMMIT, path) && node.get("entry").is_none() => {
                    let words = [commands, texts(&node["args"])].concat();
                    self.command(&words, &context.through(path, &scalar(value)));
                }
                "extends" if node.get("script").is_none() => {
                    for name in commands {
                        self.node(path, root, &root[&name], &context.through(path, &name));
                    }
                }
                _ if is_one_of(key, COMMAND_KEYS) && !commands.is_empty() => {
                    self.shell(
                        path,
                        &commands.join("\n"),
                        Shell { sees_into_pipes, ..STRICT_SHELL },
                        &context,
                    );
                }
                _ if is_job && is_unused() => {}
                _ if is_job && outer.route.is_empty() => {
                    let is_aside =
                        context.is_aside || matches(NOT_CHECKING, key) && !matches(CHECKING, key);
                    self.node(
                        path,
                        root,
                        value,
                        &Context { job: format!("{path} {key}"), is_aside, ..context.clone() },
                    );
                }
                _ => self.node(path, root, value, &context),
            }
        }
    }

    /// `uses:`, which names a file of the project or somebody's action.
    fn action(&mut self, path: &str, name: &str, with: &Value, context: &Context) {
        let (name, _version) = name.split_once('@').unwrap_or((name, ""));
        let context = context.through(path, name);
        if let Some(own) = name.strip_prefix("./") {
            let files = [own.to_owned(), joined(own, "action.yml"), joined(own, "action.yaml")];
            return files
                .iter()
                .filter(|it| self.project.has(it))
                .for_each(|it| self.file(it, &context));
        }
        let program = match name {
            "pre-commit/action" | "j178/prek-action" => "pre-commit run",
            "github/codeql-action/analyze" => "analyze-action",

            _ if name.contains("/.github/workflows/") && matches(CHECKING, file_name(name)) => {
                return self.trace.steps.push(Step {
                    tool: tools::UNKNOWN,
                    words: vec![name.to_owned()],
                    context,
                });
            }
            _ if name.contains("install") || name.contains("setup") => return,
            _ => file_name(name),
        };
        let line = [vec![program.to_owned()], texts(&with["command"]), texts(&with["args"])]
            .concat()
            .join(" ");
        self.command(&line.split_whitespace().map(str::to_owned).collect::<Vec<_>>(), &context);
    }
}

/// `outer`, with what a job or step adds to it.
fn inherit(path: &str, root: &Value, node: &Value, outer: &Context) -> Context {
    let mut context = outer.clone();
    if let Some(place) = node.pointer("/defaults/run/working-directory") {
        context.folder = joined("", &scalar(place));
    }
    for (key, value) in entries(node) {
        let text = scalar(value).replace("${{", "").replace("}}", "").trim().to_owned();
        let is_hook = is_named(PRE_COMMIT, path);
        match key.as_str() {
            // An experimental entry of a matrix may fail, while the others may not.
            _ if is_one_of(key, MAY_FAIL_KEYS) => {
                context.may_fail |= text != "false" && !text.contains("matrix.")
            }
            _ if is_one_of(key, FOLDER_KEYS) && !text.contains("matrix.") => {
                context.folder = joined("", &text)
            }
            "exclude" if is_hook => context.except.push(text),
            "files" if is_hook => context.only.push(text),
            "stages" if is_hook && texts(value) == ["manual"] => {
                context.conditions.push("by hand".into())
            }
            "trigger" | "pr" if text == "none" => context.conditions.push(format!("{key}: none")),
            "enabled" if text == "true" => {}
            "skip" if text == "false" || value.is_array() => {}
            "if" if text == "true" => {}
            _ if is_one_of(key, CONDITION_KEYS) => {
                let parts: Vec<_> = if text.contains("||") {
                    vec![&*text]
                } else {
                    text.split("&&").map(str::trim).collect()
                };
                let parts = parts.into_iter().filter(|it| !is_harmless(it, root));
                context.conditions.extend(parts.map(|it| format!("{key}: {it}")));
            }
            _ => {}
        }
    }
    context
}

/// Whether a condition holds on every run, or for some entry of the matrix.
fn is_harmless(condition: &str, root: &Value) -> bool {
    let matrices: String =
        entries(&root["jobs"]).map(|(_, job)| job["strategy"].to_string()).collect();
    let is_of_matrix = matches(r"matrix\.|runner\.os", condition)
        && !matches(r"(github|env|needs|steps|vars)\.", condition);
    let wanted = groups(r"matrix\.\S+ *== *'([^']*)'", condition);
    matches(HARMLESS_CONDITION, condition)
        || is_of_matrix && wanted.iter().all(|[it]| matrices.contains(it))
}
