//! Which of the packages that a turn installed would a fresh install bring too?

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::{InstallReason, Novelty, Oid, Package, Requirement};
use crate::stack::ecosystems;

/// What one tree says about its dependencies.
pub struct Manifests {
    texts: BTreeMap<String, String>,
    /// For each name, the words that declare it and the extras that they ask for.
    declared: BTreeMap<String, (BTreeSet<String>, BTreeSet<String>)>,
    /// The lock files, spelled as names are.
    locks: Vec<String>,
}

impl Manifests {
    /// `files` are paths from the top, with their text.
    pub fn new(files: Vec<(String, String)>) -> Self {
        let (locks, texts): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|it| ecosystems::is_lock_file(&it.0));
        let mut declared = BTreeMap::<_, (BTreeSet<_>, BTreeSet<_>)>::new();
        for (path, text) in &texts {
            for (requirement, words) in ecosystems::declarations(path, text) {
                let (all_words, extras) = declared.entry(requirement.name).or_default();
                all_words.insert(format!("{path}: {words}"));
                extras.extend(requirement.extras);
            }
        }
        let locks = locks.iter().map(|(_, text)| Package::normal_name(text)).collect();
        Self { texts: texts.into_iter().collect(), declared, locks }
    }

    fn words_for(&self, name: &str) -> Option<&BTreeSet<String>> {
        self.declared.get(name).map(|(words, _)| words)
    }

    fn digest_of(&self, manifest: &str) -> Option<Oid> {
        self.texts.get(manifest).map(|text| Oid::of(text.as_bytes()))
    }

    /// Every lock file has a package's version on the line of its name, or on the next.
    fn pins(&self, name: &str, version: &str) -> bool {
        let version = Package::normal_name(version);
        self.locks.iter().any(|lock| {
            let lines_from = |at: usize| lock[at..].split_inclusive('\n').take(2);
            let mut lines = whole_words(lock, name).flat_map(lines_from);
            lines.any(|line| whole_words(line, &version).next().is_some())
        })
    }
}

fn whole_words<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '-';
    text.match_indices(word).map(|(at, _)| at).filter(move |at| {
        !text[..*at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word)
    })
}

/// For each of `packages`, why it belongs to the tree that has the manifests `now`. A package
/// without a reason is undeclared, or was not installed anew.
pub fn reasons(
    packages: &[Package],
    start: &Manifests,
    now: &Manifests,
) -> Vec<Vec<InstallReason>> {
    let mut reasons = vec![Vec::new(); packages.len()];
    let names: BTreeSet<_> = packages.iter().map(|it| &it.name).collect();
    for name in names {
        let Some(reason) = own_reason(name, packages, start, now) else { continue };
        let extras = now.declared.get(name).map(|it| it.1.clone()).unwrap_or_default();
        let needed = match reason {
            InstallReason::Follows { .. } => BTreeSet::from([name.clone()]),
            _ => needed_by(Requirement { extras, ..Requirement::named(name) }, packages),
        };
        for (package, reasons) in packages.iter().zip(&mut reasons) {
            if package.novelty != Novelty::Unchanged && needed.contains(&package.name) {
                reasons.push(reason.clone());
            }
        }
    }
    reasons
}

fn own_reason(
    name: &str,
    all: &[Package],
    start: &Manifests,
    now: &Manifests,
) -> Option<InstallReason> {
    let mut namesakes = all.iter().filter(|it| it.name == name);
    if let Some(manifest) = namesakes.clone().find_map(|it| it.follows.clone()) {
        let text = now.digest_of(&manifest)?;
        let is_changed = start.digest_of(&manifest).as_ref() != Some(&text);
        return is_changed.then_some(InstallReason::Follows { manifest, text });
    }
    let was_missing = namesakes.clone().all(|it| it.novelty == Novelty::Added);
    if let Some(words) = now.words_for(name)
        && (was_missing || start.words_for(name) != Some(words))
    {
        return Some(InstallReason::Declared { name: name.to_owned(), words: words.clone() });
    }
    let upgraded =
        namesakes.find(|it| it.novelty == Novelty::Replaced && now.pins(name, &it.version))?;
    Some(InstallReason::Locked { name: name.to_owned(), version: upgraded.version.clone() })
}

/// The names of all that `root` pulls in, and its own.
fn needed_by(root: Requirement, packages: &[Package]) -> BTreeSet<String> {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![root]);
    while let Some(wanted) = waiting.pop() {
        if !seen.insert(wanted.clone()) {
            continue;
        }
        let own = packages.iter().filter(|it| it.name == wanted.name).flat_map(|it| &it.requires);
        let applies =
            |it: &&Requirement| it.only_for.is_empty() || !it.only_for.is_disjoint(&wanted.extras);
        waiting.extend(own.filter(applies).cloned());
    }
    seen.into_iter().map(|it| it.name).collect()
}

/// Whether a reason that was found for one tree holds for the tree with the manifests `now`.
/// With `start`, it also holds if the run has since put the declaration in other words.
pub fn holds(reason: &InstallReason, start: Option<&Manifests>, now: &Manifests) -> bool {
    match reason {
        InstallReason::Declared { name, words } => now.words_for(name).is_some_and(|current| {
            current == words || start.is_some_and(|it| it.words_for(name) != Some(current))
        }),
        InstallReason::Locked { name, version } => now.pins(name, version),
        InstallReason::Follows { manifest, text } => {
            now.digest_of(manifest).is_some_and(|current| {
                current == *text || start.is_some_and(|it| it.digest_of(manifest) != Some(current))
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifests(files: &[(&str, &str)]) -> Manifests {
        Manifests::new(files.iter().map(|(path, text)| ((*path).into(), (*text).into())).collect())
    }

    fn package(name: &str, novelty: Novelty, requires: &[&str]) -> Package {
        let declared = ecosystems::declarations("requirements.txt", &requires.join("\n"));
        let requires = declared.into_iter().map(|(requirement, _)| requirement).collect();
        Package {
            name: name.into(),
            version: "2.0".into(),
            novelty,
            requires,
            ..Default::default()
        }
    }

    fn kept(packages: &[Package], start: &[(&str, &str)], now: &[(&str, &str)]) -> String {
        let reasons = reasons(packages, &manifests(start), &manifests(now));
        let kept = packages.iter().zip(reasons).filter(|(_, reasons)| !reasons.is_empty());
        kept.map(|(package, _)| package.name.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_declared_package_brings_what_it_needs_and_only_the_extras_that_are_asked_for() {
        let packages = [
            package(
                "web-kit",
                Novelty::Unchanged,
                &["a", "b; extra == 'fast'", "c; extra == 'dev'"],
            ),
            package("b", Novelty::Added, &["D_d>=1"]),
            package("c", Novelty::Added, &[]),
            package("d-d", Novelty::Replaced, &["b"]),
        ];
        let start = [("pyproject.toml", "[project]\ndependencies = ['Web_Kit']")];
        assert_eq!(kept(&packages, &start, &start), "");
        for now in [
            ("pyproject.toml", "[project]\ndependencies = ['Web_Kit[fast]']"),
            ("pyproject.toml", "[dependency-groups]\ndev = ['b']"),
            ("pyproject.toml", "[tool.poetry.dependencies]\nweb-kit = {extras = ['fast']}"),
            ("requirements/dev.txt", "# c\nb==2.0  # why"),
            ("setup.py", "setup(install_requires=['b>=2'])"),
            ("web/package.json", r#"{"name": "c", "devDependencies": {"b": "2"}}"#),
        ] {
            assert_eq!(kept(&packages, &start, &[now]), "b d-d", "{now:?}");
        }
    }

    #[test]
    fn an_upgrade_needs_a_new_declaration_or_a_lock() {
        let (old, new) = (("requirements.txt", "a>=1"), ("requirements.txt", "a>=2"));
        let upgraded = [package("a", Novelty::Replaced, &[])];
        assert_eq!(kept(&upgraded, &[old], &[old]), "");
        assert_eq!(kept(&upgraded, &[old], &[new]), "a");
        for (lock, expected) in [
            ("a\"\nversion = \"2.0", "a"),
            ("ba\"\nversion = \"2.0", ""),
            ("a\"\nversion = \"2.0.1", ""),
        ] {
            let lock = format!("name = \"{lock}\"\n");
            assert_eq!(kept(&upgraded, &[old], &[old, ("uv.lock", &lock)]), expected, "{lock}");
        }
        assert_eq!(kept(&[package("a", Novelty::Added, &[])], &[old], &[old]), "a");
    }
}
