//! One target as the parser sees it, and what every role is told about it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::request::{Request, Target};
use super::skills::SkillFiles;
use crate::agent::Brief;
use crate::domain::{Oid, Role, Task};
use crate::error::Result;
use crate::profile::{Profile, Project, libraries, skills};
use crate::referee::rules::FileKind;
use crate::session::{Session, TaskState};
use crate::stack::source;
use crate::syntax::{Item, ItemKind, Outline};
use crate::{briefing, paths, pattern, text};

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
    pub skills: skills::Choice,
    skill_files: SkillFiles,
    /// The files that the profile shows beside it.
    context: String,
    /// About the libraries that are there.
    know_how: BTreeMap<Role, Vec<String>>,
    /// The definitions of the types that it uses.
    types: String,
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
        let mut files = session.repo().files(&state.tree)?;
        files.retain(|path| !skills::holds(path));
        let mut subject = Self {
            outline: session.layout(&state).outline(&target.path, &text),
            skills: choose_skills(session, request, target, &text)?,
            skill_files: SkillFiles::of(session),
            context: String::new(),
            know_how: know_how(target, &text)?,
            types: String::new(),
            files,
            related: Vec::new(),
            may_split: request.may_split,
            target,
            profile,
            state,
            text,
        };
        subject.related = subject.related_files(session)?;
        subject.context = subject.shown_files(session)?;
        subject.types =
            briefing::types_used(session, &subject.state, &target.path, &subject.source())?;
        Ok(subject)
    }

    fn related_files(&self, session: &Session) -> Result<Vec<String>> {
        let stem = source::subject_of(&self.target.path);
        let items = self.target.items(&self.outline).into_iter();
        let defined =
            items.filter(|it| matches!(it.kind, ItemKind::Function(_) | ItemKind::Declaration));
        // A method's name alone says little: any class may have a `get`.
        let mut names: Vec<_> =
            defined.filter_map(|it| it.names.first()).map(String::as_str).collect();
        names.retain(|name| name.len() > 3 && !name.starts_with("__"));
        names.dedup();
        names.truncate(MOST_SYMBOLS);
        names.push(stem);
        let suite = session.suite(&self.state.proof.suite)?;
        let mentioning = session.repo().files_mentioning(&self.state.tree, &names)?;
        let is_named_so = |file: &str| stem.len() > 3 && paths::file_name(file).contains(stem);
        let files: BTreeSet<_> = suite.passed().filter_map(|test| test.file.clone()).collect();
        let mut files = Vec::from_iter(files);
        files.retain(|file| mentioning.contains(file) || is_named_so(file));
        files.sort_by_key(|file| !file.contains(stem));
        files.truncate(MOST_RELATED);
        Ok(files)
    }

    /// Of each name that the profile gives, the nearest file beside or above the target.
    fn shown_files(&self, session: &Session) -> Result<String> {
        let own = &self.target.path;
        let is_above = |path: &&String| {
            paths::folder(path).is_empty() || paths::is_below(own, paths::folder(path))
        };
        let nearest = |name: &String| {
            let named = self.files.iter().filter(|path| paths::file_name(path) == name);
            named.filter(is_above).max_by_key(|path| path.len()).filter(|path| *path != own)
        };
        let files: Vec<_> = self.profile.show.iter().filter_map(nearest).collect();
        let files = session.repo().read(&self.state.tree, &files)?.into_iter();
        let shown = |(path, text): (String, String)| {
            format!("{path}:\n{}\n", text::head(&text, LONGEST_SOURCE / 2))
        };
        Ok(files.map(shown).collect())
    }

    pub fn style_example(&self, session: &Session, brief: Brief) -> Result<Brief> {
        let names = self.methods().into_iter().map(|method| method.name).collect();
        briefing::style_example(session, &self.state, &names, brief)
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

    /// The target's code, its project, and what `role` should know about such tests.
    pub fn brief(&self, role: Role) -> Brief {
        let prompt = self.profile.roles.get(&role).map_or("", |it| &it.prompt);
        let Target { path, home, facts, .. } = self.target;
        let libraries = self.know_how.get(&role).map_or(&[][..], Vec::as_slice);
        let skills: Vec<_> = self.skills_for(role).into_iter().map(|(_, path)| path).collect();
        Brief::default()
            .part("target", path, "", "")
            .part("profile", &self.profile.name, "", "")
            .part("test_project", home, "", "")
            .list("facts", "The project", &facts.told)
            .text("know_how", &self.profile.summary, prompt)
            .list("libraries", "About what it uses", libraries)
            .and(&self.skill_files.brief(role, &skills))
            .quote("source", &format!("From {path}"), &text::head(&self.source(), LONGEST_SOURCE))
            .quote("types_used", "The types that it uses", &self.types)
            .quote("shown_files", "Around it", &self.context)
    }

    /// Each with its name and its file. Those that the profile names come first.
    pub fn skills_for(&self, role: Role) -> Vec<(String, String)> {
        let named = self.profile.roles.get(&role).into_iter().flat_map(|it| &it.skills);
        let named = named.map(|folder| folder.trim_end_matches('/'));
        let mut all: Vec<_> =
            named.map(|it| (paths::file_name(it).to_owned(), format!("{it}/SKILL.md"))).collect();
        for skill in self.skills.for_role(role) {
            if all.iter().all(|(name, _)| *name != skill.name) {
                all.push((skill.name.clone(), skill.path.clone()));
            }
        }
        all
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
        let types = types.filter(|it| it.kind == ItemKind::Declaration && it.names.len() == 1);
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

    /// Adds the code among the tests of `tree` that holds no test: fixtures, factories, base classes.
    pub fn infrastructure(&self, session: &Session, tree: &Oid, brief: Brief) -> Result<Brief> {
        let mut found = self.support_files(session, tree)?;
        found.truncate(MOST_NAMED);
        Ok(brief.list("infrastructure", "What the project's tests can build on", &found))
    }

    /// Whether the profile's tests share a fixture, and the project has none yet.
    pub fn lacks_fixture(&self, session: &Session) -> Result<bool> {
        let Some(fixture) = &self.profile.fixture else { return Ok(false) };
        let files = self.support_files(session, &self.state.tree)?;
        let texts = session.repo().read(&self.state.tree, &files)?;
        Ok(!texts.iter().any(|(_, text)| pattern::matches(fixture, text)))
    }

    /// Those that this run has added come first, and then those in the tests' own project.
    fn support_files(&self, session: &Session, tree: &Oid) -> Result<Vec<String>> {
        let (layout, suite) =
            (session.layout(&self.state), session.suite(&self.state.proof.suite)?);
        let with_tests: BTreeSet<_> = suite.tests.iter().flat_map(|it| &it.file).collect();
        let mut files = session.repo().files(tree)?;
        files.retain(|file| {
            layout.kind(file) == FileKind::Test
                && source::is_source_path(file)
                && !with_tests.contains(file)
                && !skills::holds(file)
                && !source::conventions(file).package_markers.has_file(file)
        });
        let known: BTreeSet<_> = self.files.iter().collect();
        let added: Vec<_> = files.iter().filter(|file| !known.contains(file)).cloned().collect();
        let new_tests = session.cases(&self.state, tree, &added)?;
        files.retain(|file| new_tests.iter().all(|case| case.file != *file));
        let home = self.target.home.as_ref().map_or(String::new(), |home| home.take_in(""));
        files.sort_by_key(|file| (known.contains(file), !file.starts_with(&home)));
        Ok(files)
    }
}

fn choose_skills(
    session: &Session,
    request: &Request,
    target: &Target,
    text: &str,
) -> Result<skills::Choice> {
    let Target { path, profile, facts, .. } = target;
    // A project need not declare the tool that runs its tests.
    let runner = target.home.is_none().then(|| session.runner()).transpose()?;
    let runner = runner.map(|it| it.name().to_owned());
    let test_packages = &Vec::from_iter(facts.test_packages.iter().cloned().chain(runner));
    let code_packages = &facts.code_packages;
    let target = skills::Target { path, text, profile, test_packages, code_packages };
    skills::Choice::new(&request.skills, &target)
}

fn know_how(target: &Target, text: &str) -> Result<BTreeMap<Role, Vec<String>>> {
    let (read, packages) = (&|_: &str| text.to_owned(), &target.facts.packages());
    let project = Project { files: &[], read, packages };
    let of_role = |role: &Role| Ok((*role, libraries::know_how(&target.path, &project, *role)?));
    crate::profile::ROLES.iter().map(of_role).collect()
}
