//! One target as the parser sees it, and what every role is told about it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::request::{Request, Target};
use crate::agent::Brief;
use crate::domain::{Role, Task};
use crate::error::Result;
use crate::profile::Profile;
use crate::referee::rules::FileKind;
use crate::session::{Session, TaskState};
use crate::stack::common::test_projects::TestProject;
use crate::stack::source;
use crate::syntax::{Item, ItemKind, Outline};
use crate::text;

const LONGEST_SOURCE: usize = 12_000;
const MOST_SYMBOLS: usize = 80;
const MOST_NAMED: usize = 20;
/// These run with each mutant.
const MOST_RELATED: usize = 5;

pub(super) struct Subject<'a> {
    pub target: &'a Target,
    pub profile: Profile,
    /// Its base is the tree before this target gets any test.
    pub state: TaskState,
    pub text: String,
    pub outline: Outline,
    pub files: Vec<String>,
    /// Files with old tests that name the target.
    pub related: Vec<String>,
    pub may_split: bool,
}

#[derive(Serialize)]
pub(super) struct Symbol {
    pub name: String,
    pub signature: String,
    pub line: u32,
    pub private: bool,
    pub branches: usize,
}

impl<'a> Subject<'a> {
    pub fn read(
        session: &Session,
        request: &Request,
        target: &'a Target,
        after: &TaskState,
    ) -> Result<Self> {
        let profile = request.profiles.iter().find(|it| it.name == target.profile);
        let profile = profile.cloned().unwrap_or_default();
        let text = format!("New tests for `{}`.", target.label());
        let task = Task { id: target.path.clone(), title: target.label(), text, ..Task::default() };
        let mut state =
            after.next_task(task, Vec::new(), (after.commit.clone(), after.tree.clone()));
        state.answers.clone_from(&after.answers);
        state.permission.clone_from(&profile.executor_may_change);
        let text = target.text(session.repo(), &state.tree)?;
        let mut subject = Self {
            outline: session.layout(&state).outline(&target.path, &text),
            files: session.repo().files(&state.tree)?,
            related: Vec::new(),
            may_split: request.may_split,
            target,
            profile,
            state,
            text,
        };
        subject.related = subject.related_files(session)?;
        Ok(subject)
    }

    fn related_files(&self, session: &Session) -> Result<Vec<String>> {
        let stem = source::subject_of(&self.target.path);
        let items = self.target.items(&self.outline).into_iter();
        let defined =
            items.filter(|it| matches!(it.kind, ItemKind::Function(_) | ItemKind::Declaration));
        let mut names: Vec<_> =
            defined.filter_map(|it| it.names.last()).map(String::as_str).collect();
        names.retain(|name| name.len() > 3 && !name.starts_with("__"));
        names.truncate(MOST_SYMBOLS);
        names.push(stem);
        let suite = session.suite(&self.state.proof.suite)?;
        let mut files = session.repo().files_mentioning(&self.state.tree, &names)?;
        files.retain(|file| suite.passed().any(|test| test.file.as_ref() == Some(file)));
        files.sort_by_key(|file| !file.contains(stem));
        files.truncate(MOST_RELATED);
        Ok(files)
    }

    pub fn methods(&self) -> Vec<Symbol> {
        let symbol = |item: &Item| {
            let ItemKind::Function(function) = &item.kind else { return None };
            Some(Symbol {
                name: item.names.last()?.clone(),
                signature: text::head(&function.signature, 240),
                line: *item.lines.start(),
                private: function.private,
                branches: function.branches,
            })
        };
        self.target.items(&self.outline).into_iter().filter_map(symbol).take(MOST_SYMBOLS).collect()
    }

    /// The target's code and what the profile has to say to `role`.
    pub fn brief(&self, role: Role) -> Brief {
        let know_how = self.profile.roles.get(&role).cloned().unwrap_or_default();
        let skills =
            know_how.skills.iter().map(|it| format!("{}/SKILL.md", it.trim_end_matches('/')));
        let Target { path, home, .. } = self.target;
        let about_home = |it: &TestProject| {
            format!("{}, which references {}", it.project, it.packages.join(", "))
        };
        Brief::default()
            .part("target", path, "", "")
            .part("profile", &self.profile.name, "", "")
            .part(
                "test_project",
                home,
                "The test project",
                &home.as_ref().map(about_home).unwrap_or_default(),
            )
            .text("know_how", &self.profile.summary, &know_how.prompt)
            .list("skills", "Read these skills first", &skills.collect::<Vec<_>>())
            .quote("source", &format!("From {path}"), &text::head(&self.source(), LONGEST_SOURCE))
    }

    /// The target without what comes before it, such as a licence, and without other symbols.
    fn source(&self) -> String {
        let items = self.target.items(&self.outline);
        let first = items.iter().map(|item| *item.lines.start()).min().unwrap_or(1);
        let is_shown = |line| line >= first && self.target.has_line(&self.outline, line);
        let lines = (1..).zip(self.text.split_inclusive('\n'));
        lines.filter(|(number, _)| is_shown(*number)).map(|(_, line)| line).collect()
    }

    pub fn symbols(&self, session: &Session, brief: Brief) -> Result<Brief> {
        let methods = self.methods();
        let line = |it: &Symbol| {
            let private = if it.private { ", private" } else { "" };
            format!("- line {}: `{}` (branches: {}{private})\n", it.line, it.signature, it.branches)
        };
        let imports =
            self.outline.items.iter().filter(|it| it.kind == ItemKind::Import && !it.test_only);
        let types = self.target.items(&self.outline).into_iter();
        let types = types.filter(|item| item.kind == ItemKind::Declaration);
        let old = session.cases(&self.state, &self.state.tree, &self.related)?;
        let old: Vec<_> = old.iter().take(MOST_SYMBOLS).map(|case| case.label()).collect();
        Ok(brief
            .part("symbols", &methods, "Its methods", &methods.iter().map(line).collect::<String>())
            .list("types", "Its types, with their bases", &self.heads(types))
            .list("dependencies", "What it imports", &self.heads(imports))
            .list("existing_tests", "Tests that name it already", &old))
    }

    /// The first line of each, after its attributes.
    fn heads<'i>(&self, items: impl Iterator<Item = &'i Item>) -> Vec<String> {
        let head = |item: &Item| {
            let lines = (1..).zip(self.text.lines()).filter(|(at, _)| item.lines.contains(at));
            let mut lines = lines.map(|(_, line)| line.trim());
            let line = lines.find(|line| !line.starts_with(['@', '#', '[', '/']))?;
            Some(format!("`{}`", text::head(line.trim_end_matches([' ', '{']), 200)))
        };
        let mut heads: Vec<_> = items.filter_map(head).collect();
        heads.dedup();
        heads.truncate(MOST_NAMED);
        heads
    }

    /// Code among the tests that holds no test: fixtures, factories, base classes.
    pub fn infrastructure(&self, session: &Session, brief: Brief) -> Result<Brief> {
        let (layout, suite) =
            (session.layout(&self.state), session.suite(&self.state.proof.suite)?);
        let with_tests: BTreeSet<_> = suite.tests.iter().flat_map(|it| &it.file).collect();
        let is_support = |file: &&String| {
            layout.kind(file) == FileKind::Test
                && source::is_source_path(file)
                && !with_tests.contains(file)
                && !source::conventions(file).package_markers.has_file(file)
        };
        let found: Vec<_> =
            self.files.iter().filter(is_support).take(MOST_NAMED).cloned().collect();
        Ok(brief.list("infrastructure", "What the project's tests can build on", &found))
    }
}
