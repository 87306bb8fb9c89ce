//! A report names its tests, and seldom says where they are written. This finds them in the tree.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use globset::GlobSet;

use super::Registry;
use super::formats::{Case, Fault, Outcome};
use crate::domain::{Failure, Status, TestId, TestResult};
use crate::paths;
use crate::syntax::TestCase;

const DEEPEST_INHERITANCE: usize = 4;

pub struct Sources<'a> {
    root: &'a Path,
    pub registry: Registry,
    /// The test files, by the key of their stem.
    by_stem: HashMap<String, Vec<String>>,
    parsed: HashMap<String, Rc<Parsed>>,
}

#[derive(Default)]
struct Parsed {
    text: String,
    tests: Vec<Written>,
}

/// A test in a file, with the keys of its names.
struct Written {
    names: Vec<String>,
    line: u32,
    groups: Vec<String>,
    /// Up to its first placeholder, if it `is_template`.
    title: String,
    is_template: bool,
}

impl From<TestCase> for Written {
    fn from(test: TestCase) -> Self {
        let (title, groups) = test.names.split_last().map_or(("", &[][..]), |it| (it.0, it.1));
        let fixed = title.split(['%', '$', '{']).next().unwrap_or_default();
        let (title, is_template) = (key(fixed), fixed != title);
        let groups = groups.iter().map(|group| key(group)).collect();
        Self { line: *test.lines.start(), names: test.names, groups, title, is_template }
    }
}

/// Where a test is written, and its names there.
struct Definition {
    file: String,
    line: u32,
    names: Vec<String>,
}

impl<'a> Sources<'a> {
    /// `declared` marks the tests that no convention does.
    pub fn new(root: &'a Path, files: &[String], declared: &GlobSet, registry: Registry) -> Self {
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        let is_test = |path: &&String| (registry.is_test_path)(path) || declared.is_match(path);
        for path in files.iter().filter(is_test).filter(|path| (registry.is_code)(path)) {
            by_stem.entry(key(paths::stem(path))).or_default().push(path.clone());
        }
        Self { root, registry, by_stem, parsed: HashMap::new() }
    }

    /// `family` is the id without parameters, and `name` the test's own name without them.
    pub fn result(&mut self, case: &Case, id: String, family: String, name: &str) -> TestResult {
        let home = self.file_of(case);
        let (file, line, names) = match self.definition(case, name, home.as_deref()) {
            Some(found) => (Some(found.file), Some(found.line), found.names),
            None => {
                let names = segments(&case.class).last().into_iter().chain(name.split("::"));
                let line = case.line.filter(|_| home.is_some() && case.file.is_some());
                (home, line, names.map(String::from).collect())
            }
        };
        let status = match &case.outcome {
            Outcome::Passed => Status::Passed,
            Outcome::Skipped => Status::Skipped,
            Outcome::Failed(fault) => {
                let failure = self.failure(fault, &id, file.as_deref(), line);
                Status::Failed(fault.cause(), Box::new(failure))
            }
        };
        let (id, ran_project_code, read_project_source) = (TestId(id), None, false);
        TestResult { id, family, file, line, names, status, ran_project_code, read_project_source }
    }

    /// Places a failure at the line of `file` that its trace names, else at `line`.
    pub fn failure(
        &mut self,
        fault: &Fault,
        test: &str,
        file: Option<&str>,
        line: Option<u32>,
    ) -> Failure {
        let Some(file) = file else { return fault.failure(test) };
        let name = paths::file_name(file);
        let number = |after: &str| {
            let digits = after.trim_start_matches([':', '"', ',', ' ']).trim_start_matches("line ");
            digits.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok()
        };
        let traced = fault.trace.split(name).skip(1).find_map(number);
        let parsed = self.parse(file);
        let statement = traced.and_then(|it| parsed.text.lines().nth(it.checked_sub(1)? as usize));
        let assertion = statement.unwrap_or_default().to_owned();
        Failure { file: file.to_owned(), line: traced.or(line), assertion, ..fault.failure(test) }
            .bounded()
    }

    /// The file that a case gives, or that its class or suite is named like.
    pub fn file_of(&self, case: &Case) -> Option<String> {
        let hints = || case.file.iter().chain([&case.class]).chain(case.suites.iter().rev());
        let as_path = |hint: &String| {
            let path = self.root.join(hint.replace('\\', "/"));
            let path: std::path::PathBuf = path.components().collect();
            let relative = path.strip_prefix(self.root).ok()?.to_str()?.to_owned();
            ((self.registry.is_code)(&relative) && path.is_file()).then_some(relative)
        };
        let context: Vec<_> = hints().flat_map(|hint| segments(hint)).map(key).collect();
        let shared = |path: &&String| {
            let folders = path.rsplit('/').skip(1).map(key);
            let (shared, all) =
                (folders.clone().filter(|it| context.contains(it)), folders.count());
            (shared.count(), Reverse(all))
        };
        let as_name = |hint: &String| {
            let outermost = hint.split('$').next()?;
            let named = segments(outermost).filter_map(|part| self.by_stem.get(&key(part)));
            named.flatten().max_by_key(shared).cloned()
        };
        hints().chain([&case.name]).find_map(as_path).or_else(|| hints().find_map(as_name))
    }

    /// A test that `home` lacks is inherited from a class that it names.
    fn definition(&mut self, case: &Case, name: &str, home: Option<&str>) -> Option<Definition> {
        let Some(home) = home else {
            let all: Vec<_> = self.by_stem.values().flatten().cloned().collect();
            return self.best_in(&all, case, name);
        };
        let mut files = vec![(self.registry.is_parsed)(home).then(|| home.to_owned())?];
        for _ in 0..DEEPEST_INHERITANCE {
            if let found @ Some(_) = self.best_in(&files, case, name) {
                return found;
            }
            let texts: Vec<_> = files.iter().map(|file| self.parse(file)).collect();
            let heirs = texts.iter().flat_map(|it| it.text.lines()).filter(|line| {
                ["extends ", "implements ", "class "].iter().any(|word| line.contains(word))
            });
            let named = heirs.flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
            files = named.filter_map(|it| self.by_stem.get(&key(it))).flatten().cloned().collect();
            files.sort();
            files.dedup();
        }
        None
    }

    /// The test that accounts for most of what the case is called. Of equals in two files, none.
    fn best_in(&mut self, files: &[String], case: &Case, name: &str) -> Option<Definition> {
        let parsed: Vec<_> = files.iter().map(|file| (file, self.parse(file))).collect();
        let (own, class) = (key(name), key(&case.class));
        let whole = [key(&case.suites.concat()), class.clone(), own.clone()].concat();
        let fit = |test: &Written| {
            let Written { title, groups, is_template, .. } = test;
            // Some tools put the names of the groups before the test's own.
            let is_qualified =
                own.strip_suffix(title).is_some_and(|start| groups.concat().ends_with(start));
            (is_qualified || *is_template && own.contains(title) || class == *title).then(|| {
                let known = groups.iter().filter(|group| whole.contains(*group));
                let missing = Reverse(groups.len() - known.clone().count());
                let length = known.map(String::len).sum::<usize>() + title.len();
                (!is_template, missing, length, test.names.last().is_some_and(|it| it == name))
            })
        };
        let all = parsed.iter().flat_map(|(file, it)| it.tests.iter().map(move |it| (file, it)));
        let fitting: Vec<_> =
            all.filter_map(|(file, test)| Some((fit(test)?, file, test))).collect();
        let (best, file, test) = fitting.iter().max_by_key(|(fit, ..)| *fit)?;
        fitting.iter().all(|(fit, other, _)| fit < best || other == file).then(|| Definition {
            file: (**file).clone(),
            line: test.line,
            names: test.names.clone(),
        })
    }

    fn parse(&mut self, file: &str) -> Rc<Parsed> {
        let parsed = self.parsed.entry(file.to_owned()).or_insert_with(|| {
            let Ok(bytes) = fs::read(self.root.join(file)) else { return Rc::default() };
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let tests =
                (self.registry.outline)(&format!("tests/{file}"), &text).unwrap_or_default().tests;
            Rc::new(Parsed { text, tests: tests.into_iter().map(Written::from).collect() })
        });
        Rc::clone(parsed)
    }
}

/// A name as every convention spells it: `SlugTest` and `slug_test` are both `slugtest`.
pub fn key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn segments(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', '/', '\\', ':', '$', '+']).filter(|part| !part.is_empty())
}
