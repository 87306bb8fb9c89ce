//! Brings a host's folder to the wanted state: first a plan, and only then any change.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Host, Sources, kit, settings, stamp};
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

#[derive(Serialize)]
pub struct Step {
    /// From the host's folder.
    pub path: String,
    pub action: Action,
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
        let mut files = steps.collect::<Result<Vec<_>>>()?;
        if host == Host::Claude {
            files.extend(settings_step(folder, hooks)?);
        }
        Ok(Self { folder: folder.to_owned(), files })
    }

    pub fn carry_out(&self) -> Result<()> {
        for step in self.files.iter().filter(|step| step.changes()) {
            let path = self.folder.join(&step.path);
            match &step.text {
                // Settings are often a link into a repository of dotfiles.
                Some(text) => disk::rewrite(&path.canonicalize().unwrap_or(path), text)?,
                None => {
                    disk::remove(&path)?;
                    let folders =
                        path.ancestors().skip(1).filter(|it| it.starts_with(&self.folder));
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

    fn between(path: String, old: Option<&str>, text: Option<String>) -> Self {
        let action = match (old, text.as_deref()) {
            (old, new) if old == new => Action::Unchanged,
            (None, _) => Action::Create,
            (_, None) => Action::Remove,
            _ => Action::Update,
        };
        Self { path, action, text }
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
    let Ok(found) = place.symlink_metadata() else { return Ok(Step::between(path, None, text)) };
    let bytes = if found.is_file() { disk::read(&place)? } else { None };
    Ok(match bytes.and_then(|bytes| stamp::if_intact(&path, &bytes)) {
        Some(old) => Step::between(path, Some(&old), text),
        None => Step { path, action: Action::Keep, text: None },
    })
}

fn settings_step(folder: &Path, hooks: bool) -> Result<Option<Step>> {
    let place = folder.join(settings::FILE);
    let complaint = |message: String| {
        let or = if hooks { ", or do without hooks by `--no-hooks`" } else { "" };
        let hint = format!("nothing was changed; fix the file{or}");
        Error::bad_input(message, hint).at(place.display().to_string(), None)
    };
    let bytes = disk::read(&place)?;
    let old = bytes.as_deref().map(str::from_utf8).transpose();
    let (old, new) = match (old, hooks) {
        (Ok(old), true) => (old, Some(settings::with_hooks(old).map_err(complaint)?)),
        (Ok(Some(old)), false) => (Some(old), settings::without_hooks(old).map_err(complaint)?),
        (Err(cause), true) => return Err(complaint(cause.to_string())),
        (_, false) => return Ok(None),
    };
    Ok(Some(Step::between(settings::FILE.to_owned(), old, new)).filter(|it| hooks || it.changes()))
}
