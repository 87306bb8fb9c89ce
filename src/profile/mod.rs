//! Profiles: what `cover` knows about one kind of test. They are data, and a project may add its own.

pub mod libraries;
mod permission;
mod sign;
pub mod skills;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use permission::Permission;
pub use sign::{Project, Sign};

use crate::domain::Role;
use crate::error::{Error, Result};
use crate::{config, disk, document, text};

/// In the order in which they are tried. The last fits anything.
const BUILT_IN: &[(&str, &str)] = &[
    ("aspire", include_str!("../../profiles/aspire.toml")),
    ("integration", include_str!("../../profiles/integration.toml")),
    ("tunit", include_str!("../../profiles/tunit.toml")),
    ("unit", include_str!("../../profiles/unit.toml")),
    (GENERAL, include_str!("../../profiles/general.toml")),
];
pub const GENERAL: &str = "general";
pub const ROLES: &[Role] = &[Role::Analyzer, Role::Writer, Role::Executor, Role::Reviewer];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// Its file's stem.
    pub name: String,
    pub summary: String,
    /// Where the analysis starts.
    pub entry: String,
    /// What the tests stand on.
    pub scaffolding: String,
    /// A regular expression for a file with the fixture that all tests share. While there is none,
    /// one writer goes first and adds it.
    pub fixture: Option<String>,
    /// Names of files that the roles are shown: of each, the nearest beside or above the target.
    pub show: Vec<String>,
    /// In .NET, the tests go into a test project that references this, if there is one.
    pub test_package: Option<String>,
    /// Stand in for `test.runner` and `test.timeout`, where the project leaves those out.
    pub runner: Option<String>,
    #[serde(with = "humantime_serde")]
    pub timeout: Option<Duration>,
    /// Any one of these selects it.
    pub detect: Vec<Sign>,
    pub checks: Vec<Check>,
    pub executor_may_change: Option<Permission>,
    pub roles: BTreeMap<Role, KnowHow>,
}

/// Something that the machine must have, before any agent is called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub needs: String,
    pub command: String,
    #[serde(default)]
    pub remedy: String,
    #[serde(default)]
    pub when: Vec<Sign>,
    #[serde(default)]
    pub unless: Vec<Sign>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnowHow {
    pub prompt: String,
    /// Folders with a `SKILL.md`, from the project root.
    pub skills: Vec<String>,
}

impl Check {
    pub fn applies(&self, target: &str, project: &Project) -> bool {
        let shows = |signs: &[Sign]| signs.iter().any(|sign| sign.shows(target, project));
        (self.when.is_empty() || shows(&self.when)) && !shows(&self.unless)
    }
}

pub fn built_in() -> Result<Vec<Profile>> {
    BUILT_IN.iter().map(|(name, text)| parse(name, text, None)).collect()
}

/// The project's own profiles, then the others. One with a built-in name is laid over that one.
pub fn of_project(root: &Path) -> Result<Vec<Profile>> {
    let folder = format!("{}/profiles", config::FOLDER);
    let entries = std::fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.sort();
    let (mut own, mut others) = (Vec::new(), built_in()?);
    for name in names.iter().filter_map(|file| file.strip_suffix(".toml")) {
        let path = format!("{folder}/{name}.toml");
        let text = document::decode(&disk::read(&root.join(&path))?.unwrap_or_default(), &path)?;
        let base = BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| *text);
        let profile = parse(name, &text, base).and_then(|it| it.with_skills_in(root));
        let profile = profile.map_err(|error| error.clone().at(&path, error.line))?;
        match others.iter_mut().find(|other| other.name == name) {
            Some(other) => *other = profile,
            None => own.push(profile),
        }
    }
    Ok([own, others].concat())
}

/// The profile called `name` or, without one, the first that `target` shows a sign of.
pub fn choose<'p>(
    profiles: &'p [Profile],
    name: Option<&str>,
    target: &str,
    project: &Project,
) -> Result<&'p Profile> {
    let fits = |profile: &&Profile| match name {
        Some(name) => profile.name == name,
        None => profile.detect.iter().any(|sign| sign.shows(target, project)),
    };
    profiles.iter().find(fits).ok_or_else(|| {
        let names: Vec<_> = profiles.iter().map(|profile| profile.name.as_str()).collect();
        let hint = match name.and_then(|name| text::nearest(name, names.iter().copied())) {
            Some(near) => format!("did you mean `--profile {near}`?"),
            None => format!("give `--profile` one of: {}", names.join(", ")),
        };
        let message = name.map_or(format!("no profile fits {target}"), |name| {
            format!("there is no profile `{name}`")
        });
        Error::bad_input(message, hint)
    })
}

fn parse(name: &str, text: &str, base: Option<&str>) -> Result<Profile> {
    let complaint = |fault: toml::de::Error| {
        let mut error = Error::bad_input(fault.message().trim(), HINT);
        error.line = config::line_at(text, fault.span());
        error
    };
    let mut profile: Profile = toml::from_str(text).map_err(complaint)?;
    if let Some(base) = base {
        let mut table: toml::Table = toml::from_str(base).map_err(complaint)?;
        lay_over(&mut table, toml::from_str(text).map_err(complaint)?);
        profile = table.try_into().map_err(complaint)?;
    }
    profile.name = name.to_owned();
    profile.fault().map_or(Ok(profile), |fault| Err(Error::bad_input(fault, HINT)))
}

const HINT: &str = "docs/profiles.md lists every key and its form";

fn lay_over(base: &mut toml::Table, own: toml::Table) {
    for (key, value) in own {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Table(base)), toml::Value::Table(own)) => lay_over(base, own),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

impl Profile {
    /// Rejects values that have the right type and are still invalid.
    fn fault(&self) -> Option<String> {
        if let Some(role) = self.roles.keys().find(|role| !ROLES.contains(role)) {
            return Some(format!("the {role} has no part in `cover`"));
        }
        if self.timeout.is_some_and(|timeout| timeout.is_zero()) {
            return Some("`timeout` must be above zero".into());
        }
        if let Some(fault) = self.fixture.as_deref().and_then(|it| regex::Regex::new(it).err()) {
            return Some(fault.to_string());
        }
        let conditions = self.checks.iter().flat_map(|it| it.when.iter().chain(&it.unless));
        let mut signs = self.detect.iter().chain(conditions);
        signs.find_map(Sign::fault).or_else(|| self.executor_may_change.as_ref()?.fault())
    }

    fn with_skills_in(self, root: &Path) -> Result<Self> {
        let mut skills = self.roles.values().flat_map(|role| &role.skills);
        match skills.find(|skill| !root.join(skill).join("SKILL.md").is_file()) {
            Some(skill) => Err(Error::bad_input(
                format!("there is no {}/SKILL.md", skill.trim_end_matches('/')),
                "install the skill there, or take it out of `skills`",
            )),
            None => Ok(self),
        }
    }
}
