//! The skills that a project has installed for its agents, and which of them fit a target.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::libraries::{self, Libraries};
use super::sign::matches;
use crate::domain::Role;
use crate::error::Result;
use crate::pattern::Words;
use crate::{disk, document, text};

const FOLDERS: [&str; 3] = [".claude/skills", ".github/skills", ".agents/skills"];
/// Of a skill, only this much is read.
const LONGEST_HEAD: u64 = 8000;
const LONGEST_DESCRIPTION: usize = 200;
/// A role reads each of them whole.
const MOST_CHOSEN: usize = 8;
/// The parts of packages' names that tell nothing about them.
const COMMON_PARTS: Words = Words(
    "test tests testing microsoft extensions abstractions system core net sdk api js node python \
     plugin types runner framework com org github",
);
/// A skill with one of these in its name is for other work than writing tests.
const CHORES: Words = Words("upgrade migrate migration setup install");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    /// Of its `SKILL.md`, from the project root.
    pub path: String,
    pub description: String,
}

/// Whether `path`, from the project root, is the file of an installed skill.
pub fn is_installed_at(path: &str) -> bool {
    let folder = path.strip_suffix("/SKILL.md").and_then(|it| it.rsplit_once('/'));
    folder.is_some_and(|(folder, _)| FOLDERS.contains(&folder))
}

/// Those about tests, in `root` and the `depth` folders above it. Git need not track them.
pub fn installed(root: &Path, depth: usize) -> Vec<Skill> {
    let mut skills = Vec::<Skill>::new();
    for folder in (0..=depth).flat_map(|up| FOLDERS.map(|it| format!("{}{it}", "../".repeat(up)))) {
        let entries = std::fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
        let names: BTreeSet<_> =
            entries.filter_map(|it| it.file_name().into_string().ok()).collect();
        for name in names {
            // One skill is often linked into the folders of several agents.
            if skills.iter().all(|known| known.name != name) {
                skills.extend(read(root, format!("{folder}/{name}/SKILL.md"), &name));
            }
        }
    }
    skills
}

/// provegreen's own skills start a run, and so are no use within one.
fn read(root: &Path, path: String, name: &str) -> Option<Skill> {
    let file = Some(root.join(&path)).filter(|it| it.is_file())?;
    let head = String::from_utf8_lossy(&disk::read_start(&file, LONGEST_HEAD).ok()?).into_owned();
    let description = text::line(&document::description(&head).unwrap_or_default());
    let is_about_tests = format!("{name} {description}").to_lowercase().contains("test");
    let description = text::head(&description, LONGEST_DESCRIPTION);
    (is_about_tests && !head.contains("provegreen")).then(|| Skill {
        name: name.to_owned(),
        path,
        description,
    })
}

/// Whether `path` belongs to a skill, whose templates are no part of the project.
pub fn holds(path: &str) -> bool {
    FOLDERS.iter().any(|folder| format!("/{path}").contains(&format!("/{folder}/")))
}

pub struct Target<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub profile: &'a str,
    /// What only tests use, and what the code does.
    pub test_packages: &'a [String],
    pub code_packages: &'a [String],
}

/// Why a skill fits, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It is about this kind of target.
    Subject,
    /// It is about a library that the tests are written with.
    Library,
    /// The analyzer named it.
    Named,
    /// Nothing speaks for it, or against it.
    Open,
}

/// The skills that are not ruled out for one target.
#[derive(Default)]
pub struct Choice(Vec<(Fit, Skill)>);

impl Choice {
    pub fn new(installed: &[Skill], target: &Target) -> Result<Self> {
        let known = libraries::built_in()?;
        let fitting =
            installed.iter().filter_map(|it| Some((fit(it, target, &known)?, it.clone())));
        let mut choice = Self(fitting.collect());
        choice.0.sort_by_key(|(fit, _)| *fit);
        Ok(choice)
    }

    /// Those that the analyzer may add.
    pub fn open(&self) -> impl Iterator<Item = &Skill> {
        self.0.iter().filter(|(fit, _)| *fit == Fit::Open).map(|(_, skill)| skill)
    }

    pub fn add(&mut self, names: &[String]) {
        for (fit, _) in self.0.iter_mut().filter(|(_, skill)| names.contains(&skill.name)) {
            *fit = Fit::Named.min(*fit);
        }
        self.0.sort_by_key(|(fit, _)| *fit);
    }

    /// The writer gets all that any role does.
    pub fn for_role(&self, role: Role) -> impl Iterator<Item = &Skill> {
        let concerns = move |fit: Fit| match role {
            Role::Analyzer => fit == Fit::Subject,
            Role::Executor => fit == Fit::Library,
            Role::Reviewer => matches!(fit, Fit::Subject | Fit::Named),
            _ => fit != Fit::Open,
        };
        self.0.iter().take(MOST_CHOSEN).filter(move |(fit, _)| concerns(*fit)).map(|(_, it)| it)
    }
}

/// `None` if it is for another language, or only for libraries that the project lacks.
fn fit(skill: &Skill, target: &Target, known: &Libraries) -> Option<Fit> {
    let name = terms(&skill.name);
    let parts = |packages: &[String]| -> BTreeSet<_> {
        packages.iter().flat_map(|it| terms(it)).filter(|it| !COMMON_PARTS.has(it)).collect()
    };
    let (of_tests, of_code) = (parts(target.test_packages), parts(target.code_packages));
    let is_there = |it: &String| of_tests.contains(it) || of_code.contains(it);
    let is_library = |it: &&String| known.names.contains(it);
    let is_named = |words: &[String]| words.iter().any(|it| name.contains(it));
    let languages: Vec<_> = known.languages.iter().filter(|(_, words)| is_named(words)).collect();
    let libraries: Vec<_> = name.iter().filter(is_library).collect();
    if !languages.is_empty() && !languages.iter().any(|(files, _)| matches(files, target.path))
        || !libraries.is_empty() && !libraries.iter().any(|it| is_there(it))
    {
        return None;
    }
    let first_sentence = skill.description.split(". ").flat_map(|it| it.split('。')).next();
    let described = terms(first_sentence.unwrap_or_default());
    let lacks_one = !libraries.into_iter().chain(described.iter().find(is_library)).all(is_there);
    let used: BTreeSet<_> = text::identifiers(target.text).map(str::to_lowercase).collect();
    let has = |is_so: &dyn Fn(&String) -> bool| name.iter().any(is_so);
    Some(if lacks_one || has(&|it| CHORES.has(it)) {
        Fit::Open
    } else if has(&|it| of_code.contains(it) && used.contains(it)) {
        Fit::Subject
    } else if has(&|it| of_tests.contains(it)) {
        Fit::Library
    } else if has(&|it| it == target.profile) {
        Fit::Subject
    } else {
        Fit::Open
    })
}

/// Its words in lower case, then each joined with the next: `awesome-assertions` names a package.
fn terms(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let words: Vec<_> = words.map(str::to_lowercase).collect();
    let pairs = words.windows(2).map(<[String]>::concat);
    words.iter().cloned().chain(pairs).collect()
}
