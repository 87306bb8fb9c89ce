//! What is known about test libraries. The data is in `profiles/libraries.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Project, Sign};
use crate::domain::Role;
use crate::error::{Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Libraries {
    /// Each as one word in lower case.
    pub names: Vec<String>,
    /// By a glob for a language's files, the words that stand for it.
    pub languages: BTreeMap<String, Vec<String>>,
    know_how: Vec<Advice>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Advice {
    when: Vec<Sign>,
    #[serde(default)]
    unless: Vec<Sign>,
    /// Besides the writer.
    #[serde(default)]
    also_for: Vec<Role>,
    text: String,
}

pub(super) fn built_in() -> Result<Libraries> {
    toml::from_str(include_str!("../../profiles/libraries.toml"))
        .map_err(|fault| Error::broken(format!("the built-in know-how is not valid: {fault}"), ""))
}

/// Tells whether only tests have a use for a package, as far as its name shows.
pub fn is_for_tests() -> Result<impl Fn(&String) -> bool> {
    let known = built_in()?.names;
    Ok(move |package: &String| {
        let package = package.to_lowercase();
        let mut words = package.split(|c: char| !c.is_alphanumeric());
        words.any(|word| word.contains("test") || known.iter().any(|name| name == word))
    })
}

/// What `role` should know about the packages that are there, and what `target` uses.
pub fn know_how(target: &str, project: &Project, role: Role) -> Result<Vec<String>> {
    let shows = |signs: &[Sign]| signs.iter().any(|sign| sign.shows(target, project));
    let mut all = built_in()?.know_how;
    all.retain(|it| role == Role::Writer || it.also_for.contains(&role));
    all.retain(|it| shows(&it.when) && !shows(&it.unless));
    Ok(all.iter().map(|it| it.text.trim().replace('\n', " ")).collect())
}
