//! Brings a host's folder to the wanted state: first a plan, and only then any change.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::settings::{self, Hooks};
use super::{GuardSettings, Host, Sources, kit, stamp};
use crate::disk;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Remove,
    /// The user wrote or edited it.
    Keep,
    Unchanged,
}

#[derive(Clone, Serialize)]
pub struct Step {
    /// From the plan's folder, or whole if it lies elsewhere.
    pub path: String,
    pub action: Action,
    #[serde(skip)]
    pub place: PathBuf,
    /// The folders up to this one go once they are empty.
    #[serde(skip)]
    top: PathBuf,
    #[serde(skip)]
    text: Option<String>,
}

pub struct Plan {
    pub folder: PathBuf,
    pub files: Vec<Step>,
}

impl Plan {
    pub fn to_install(host: Host, folder: &Path, sources: &Sources, hooks: bool) -> Result<Self> {
        Self::new(host, folder, &kit::files(sources, host.subagents())?, hooks)
    }

    pub fn to_uninstall(host: Host, folder: &Path) -> Result<Self> {
        Self::new(host, folder, &[], false)
    }

    /// Files of an earlier install that are not wanted any more are removed.
    fn new(host: Host, folder: &Path, wanted: &[kit::File], hooks: bool) -> Result<Self> {
        let mut texts: BTreeMap<_, _> = installed(folder).map(|path| (path, None)).collect();
        texts.extend(wanted.iter().map(|it| (it.path.clone(), Some(stamp::add_to(it)))));
        let steps = texts.into_iter().map(|(path, text)| file_step(folder, path, text));
        let files = steps.collect::<Result<Vec<_>>>()?;
        let plan = Self { folder: folder.to_owned(), files };
        match host {
            Host::Claude => plan.with_hooks(folder, settings::FILE, &Hooks::of_skills(), hooks),
            _ => Ok(plan),
        }
    }

    /// One that changes nothing yet.
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), files: Vec::new() }
    }

    pub fn with_guard(self, settings: &GuardSettings, is_wanted: bool) -> Result<Self> {
        self.with_hooks(&settings.folder, settings.file, &settings.hooks, is_wanted)
    }

    /// Adds `hooks` to a settings file or takes them out, after whatever else is planned for it.
    fn with_hooks(
        mut self,
        top: &Path,
        file: &str,
        hooks: &Hooks,
        are_wanted: bool,
    ) -> Result<Self> {
        let place = top.join(file);
        let complaint = |message: String| {
            let error = Error::bad_input(message, "nothing was changed; fix the file");
            error.at(place.display().to_string(), None)
        };
        let old = match disk::read(&place)?.map(String::from_utf8).transpose() {
            Ok(old) => old,
            Err(cause) if are_wanted => return Err(complaint(cause.to_string())),
            Err(_) => return Ok(self),
        };
        let planned = self.files.extract_if(.., |step| step.place == place).last();
        let text = planned.map_or(old.clone(), |step| step.text);
        let text = match (text.as_deref(), are_wanted) {
            (text, true) => Some(hooks.added_to(text).map_err(complaint)?),
            (Some(text), false) => {
                // The user made the link, and its target would keep the hooks.
                let emptied = place.is_symlink().then(|| hooks.seed.to_owned());
                hooks.removed_from(text).map_err(complaint)?.or(emptied)
            }
            (None, false) => None,
        };
        let is_adapted = !are_wanted && text.as_ref().is_some_and(|it| it.contains(hooks.command));
        let mut step = Step::between(top, file.to_owned(), old.as_deref(), text);
        if top != self.folder {
            step.path = place.to_string_lossy().into_owned();
        }
        let kept = Step { action: Action::Keep, ..step.clone() };
        self.files.extend(is_adapted.then_some(kept));
        self.files.extend(Some(step).filter(|step| are_wanted || step.changes()));
        Ok(self)
    }

    pub fn carry_out(&self) -> Result<()> {
        for step in self.files.iter().filter(|step| step.changes()) {
            let path = step.place.clone();
            match &step.text {
                // Settings are often a link into a repository of dotfiles.
                Some(text) => disk::rewrite(&path.canonicalize().unwrap_or(path), text)?,
                None => {
                    disk::remove(&path)?;
                    let folders = path.ancestors().skip(1).filter(|it| it.starts_with(&step.top));
                    // This ends at the first that is not empty.
                    let _ = folders.map(fs::remove_dir).find(Result::is_err);
                }
            }
        }
        Ok(())
    }
}

impl Step {
    pub fn changes(&self) -> bool {
        !matches!(self.action, Action::Keep | Action::Unchanged)
    }

    fn between(top: &Path, path: String, old: Option<&str>, text: Option<String>) -> Self {
        let action = match (old, text.as_deref()) {
            (old, new) if old == new => Action::Unchanged,
            (None, _) => Action::Create,
            (_, None) => Action::Remove,
            _ => Action::Update,
        };
        Self { place: top.join(&path), top: top.to_owned(), path, action, text }
    }
}

/// The files that an install has written, edited since or not.
fn installed(folder: &Path) -> impl Iterator<Item = String> {
    let names = |kind: &'static str| {
        let entries = fs::read_dir(folder.join(kind)).into_iter().flatten().flatten();
        entries.filter_map(move |it| Some(format!("{kind}/{}", it.file_name().to_str()?)))
    };
    let paths = names(kit::SKILLS).map(|skill| skill + "/SKILL.md").chain(names(kit::AGENTS));
    paths.filter(|path| {
        let file = Some(folder.join(path)).filter(|file| file.is_file());
        file.and_then(|file| fs::read(file).ok()).is_some_and(|bytes| stamp::is_on(&bytes))
    })
}

fn file_step(folder: &Path, path: String, text: Option<String>) -> Result<Step> {
    let place = folder.join(&path);
    let Ok(found) = place.symlink_metadata() else {
        return Ok(Step::between(folder, path, None, text));
    };
    let bytes = if found.is_file() { disk::read(&place)? } else { None };
    Ok(match bytes.and_then(|bytes| stamp::if_intact(&path, &bytes)) {
        Some(old) => Step::between(folder, path, Some(&old), text),
        None => Step { action: Action::Keep, ..Step::between(folder, path, None, None) },
    })
}
