//! What `cover` is asked to work on, and with which profiles.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde::{Deserialize, Serialize};

use super::facts;
use crate::config::Config;
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::harness::Site;
use crate::process::Sandbox;
use crate::profile::skills::{self, Skill};
use crate::profile::{self, Check, Profile, Project};
use crate::referee::rules::{FileKind, Layout};
use crate::stack::common::test_projects::{Facts, TestProject, TestProjects};
use crate::stack::{ecosystems, source};
use crate::syntax::{Item, ItemKind, Outline};
use crate::workspace::Repo;
use crate::{disk, paths, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// As they were given, from the project root.
    pub names: Vec<String>,
    pub(super) targets: Vec<Target>,
    /// Whole, so that a resumed run has them as they were.
    pub(super) profiles: Vec<Profile>,
    pub(super) checks: Vec<Check>,
    pub(super) may_split: bool,
    #[serde(default)]
    pub(super) skills: Vec<Skill>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Target {
    pub path: String,
    /// A class or function in the file. `None` for all of it.
    pub symbol: Option<String>,
    pub profile: String,
    pub home: Option<TestProject>,
    #[serde(default)]
    pub facts: Facts,
}

impl Target {
    pub fn label(&self) -> String {
        self.symbol.iter().fold(self.path.clone(), |path, symbol| format!("{path}::{symbol}"))
    }

    pub fn text(&self, repo: &Repo, tree: &Oid) -> Result<String> {
        Ok(repo.read(tree, &[&self.path])?.pop().unwrap_or_default().1)
    }

    pub fn items<'o>(&self, outline: &'o Outline) -> Vec<&'o Item> {
        let is_wanted = |item: &&Item| self.symbol.as_ref().is_none_or(|it| is_part_of(item, it));
        outline.items.iter().filter(|item| !item.test_only).filter(is_wanted).collect()
    }

    pub fn has_line(&self, outline: &Outline, line: u32) -> bool {
        match self.symbol {
            Some(_) => self.items(outline).iter().any(|item| item.lines.contains(&line)),
            None => !crate::referee::rules::is_test_line(outline, line),
        }
    }
}

/// Rust's `impl Trait for Type` belongs to its type.
fn is_part_of(item: &Item, symbol: &str) -> bool {
    let is_named = |name: &String| {
        name.rsplit(' ').next().and_then(|name| name.split('<').next()) == Some(symbol)
    };
    item.kind != ItemKind::Import && item.names.iter().any(is_named)
}

/// Asking a build tool runs the project's own steps, which must not write the checkout.
fn test_projects(path: &str, site: &Site) -> Result<Option<Box<dyn TestProjects>>> {
    disk::make_folder(site.cache)?;
    let sandbox = Sandbox::protecting(&[site.top], site.cache, &ecosystems::sandbox_needs())?;
    let _confinement = sandbox.map(Sandbox::enter);
    Ok(source::test_projects(path, site))
}

impl Request {
    /// Each of `names` is a file, a folder, `FILE::SYMBOL`, or a symbol that one file defines.
    pub fn new(
        repo: &Repo,
        config: &Config,
        names: Vec<String>,
        profile: Option<&str>,
        may_split: bool,
    ) -> Result<Self> {
        let (mut files, known) = (repo.files_on_disk()?, profile::of_project(&repo.root)?);
        files.retain(|path| !skills::holds(path));
        let read = |path: &str| {
            let bytes = disk::read(&repo.root.join(path)).ok().flatten().unwrap_or_default();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        let project = Project { files: &files, read: &read, packages: &[] };
        let finder = Finder { project: &project, layout: Layout::new(&config.test, Vec::new()) };
        let (root, top, cache) = (&repo.root, &repo.top, &repo.cache());
        let site = Site { root, top, origin: None, cache, config: &config.test };
        let mut by_extension = BTreeMap::new();
        let (targets, profiles, checks) = Default::default();
        let skills = skills::installed(&repo.root, repo.prefix.matches('/').count());
        let mut request =
            Self { names: names.clone(), targets, profiles, checks, may_split, skills };
        for name in &names {
            for (path, symbol) in finder.find(name)? {
                let homes = by_extension.entry(paths::extension(&path).to_owned());
                let homes = match homes {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(test_projects(&path, &site)?),
                };
                let homes = homes.as_ref();
                let near = homes.map(|homes| homes.files_about(&path, &files));
                let near = near.as_ref().unwrap_or(&files);
                let facts_with = |home: Option<&TestProject>| match homes {
                    Some(homes) => Ok(homes.facts(&path, home)),
                    None => facts::from_manifests(&path, &project),
                };
                let packages = &facts_with(None)?.packages();
                let around = Project { files: near, packages, ..project };
                let profile = profile::choose(&known, profile, &path, &around)?;
                let home =
                    homes.and_then(|homes| homes.home_for(&path, profile.test_package.as_deref()));
                let facts = facts_with(home.as_ref())?;
                let around = Project { packages: &facts.packages(), ..around };
                for check in profile.checks.iter().filter(|it| it.applies(&path, &around)) {
                    add(&mut request.checks, check.clone());
                }
                let target = Target { path, symbol, profile: profile.name.clone(), home, facts };
                add(&mut request.targets, target);
                add(&mut request.profiles, profile.clone());
            }
        }
        request.require_committed(repo)?;
        Ok(request)
    }

    /// The targets were found on disk, and a run starts from HEAD.
    fn require_committed(&self, repo: &Repo) -> Result<()> {
        let Some(head) = repo.resolve("HEAD")? else { return Ok(()) };
        let committed = repo.files(&repo.tree_of(&head)?)?;
        match self.targets.iter().find(|target| !committed.contains(&target.path)) {
            Some(Target { path, .. }) => {
                Err(Error::bad_input(format!("{path} is not committed"), "commit it first"))
            }
            None => Ok(()),
        }
    }

    /// Fills in what the profiles say and the project does not.
    pub fn adjust(&self, config: &mut Config) {
        let test = &mut config.test;
        if test.runner.is_none() && test.command.is_none() {
            test.runner = self.profiles.iter().find_map(|profile| profile.runner.clone());
        }
        if let Some(longest) = self.profiles.iter().filter_map(|profile| profile.timeout).max() {
            config.default_timeout_to(longest);
        }
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

struct Finder<'a> {
    project: &'a Project<'a>,
    layout: Layout,
}

impl Finder<'_> {
    fn find(&self, name: &str) -> Result<Vec<(String, Option<String>)>> {
        let (place, symbol) = name.split_once("::").map_or((name, None), |(a, b)| (a, Some(b)));
        let files = self.project.files;
        if files.iter().any(|file| file == place) {
            return Ok(vec![(self.check_file(place, symbol)?, symbol.map(str::to_owned))]);
        }
        let is_inside = |file: &&String| {
            place == "." || file.strip_prefix(place).is_some_and(|rest| rest.starts_with('/'))
        };
        if symbol.is_none() && files.iter().any(|file| is_inside(&file)) {
            let inside = self.sources().filter(is_inside).filter(|file| self.has_behaviour(file));
            let found: Vec<_> = inside.map(|file| (file.clone(), None)).collect();
            let hint = "name a file, or a folder with code that provegreen can read";
            let none = || Error::bad_input(format!("{place} holds no code to test"), hint);
            return Some(found).filter(|found| !found.is_empty()).ok_or_else(none);
        }
        let definers: Vec<_> = self.sources().filter(|file| self.defines(file, name)).collect();
        match definers.as_slice() {
            [only] => Ok(vec![((*only).clone(), Some(name.to_owned()))]),
            [first, ..] => Err(Error::bad_input(
                format!("`{name}` is defined in {}", text::list(&definers)),
                format!("choose one: `{first}::{name}`"),
            )),
            [] => Err(Error::bad_input(
                format!("the project has no file, folder or class `{name}`"),
                match text::nearest(place, self.sources().map(String::as_str)) {
                    Some(near) => format!("did you mean {near}?"),
                    None => "give the path of a file that git does not ignore".into(),
                },
            )),
        }
    }

    fn check_file(&self, path: &str, symbol: Option<&str>) -> Result<String> {
        if !matches!(self.layout.kind(path), FileKind::Source | FileKind::Other) {
            let hint = "name the code to test; `test.not_paths` marks code that looks like a test";
            return Err(Error::bad_input(format!("{path} is not the project's code"), hint));
        }
        match symbol.filter(|symbol| !self.defines(path, symbol)) {
            Some(symbol) => Err(Error::bad_input(
                format!("{path} does not define `{symbol}`"),
                "name one of its classes or functions, or the file alone",
            )),
            None => Ok(path.to_owned()),
        }
    }

    fn sources(&self) -> impl Iterator<Item = &String> {
        self.project.files.iter().filter(|file| self.layout.kind(file) == FileKind::Source)
    }

    fn has_behaviour(&self, path: &str) -> bool {
        let text = (self.project.read)(path);
        let is_function = |item: &Item| matches!(item.kind, ItemKind::Function(_));
        let mutants = source::mutants(&self.layout.as_classified(path), &text);
        // Constants alone, as in a file of settings, are not worth a test each.
        !mutants.is_empty()
            && (self.layout.outline(path, &text).items.iter().any(is_function)
                || mutants.iter().any(|mutant| mutant.fault.symbol.is_empty()))
    }

    fn defines(&self, path: &str, symbol: &str) -> bool {
        let text = (self.project.read)(path);
        text.contains(symbol)
            && self.layout.outline(path, &text).items.iter().any(|item| is_part_of(item, symbol))
    }
}
