//! Installed packages, as `.dist-info` folders describe them.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use super::declared::PROJECT_FILES;
use super::requirement;
use crate::domain::{Install, Novelty, Package};
use crate::paths;
use crate::pattern::Words;
use crate::stack::common::changes::IgnoredChanges;

pub const FOLDER: &str = "site-packages";
const INSTALLERS: &[(&str, &str)] = &[
    ("uv.lock", "uv sync"),
    ("poetry.lock", "poetry install"),
    ("pdm.lock", "pdm install"),
    ("Pipfile.lock", "pipenv install --dev"),
];

/// Scripts name their interpreter, and the loose files of `site-packages` an editable install.
pub fn holds_own_path(path: &str) -> bool {
    matches!(paths::file_name(paths::folder(path)), "bin" | FOLDER)
        || matches!(paths::file_name(path), "pyvenv.cfg" | "direct_url.json")
}

pub fn package_of(path: &str) -> Option<Option<String>> {
    let (above, inside) = path.rsplit_once("site-packages/")?;
    let name = inside.split('/').next().filter(|name| !name.ends_with(".dist-info"));
    Some(name.map(|name| format!("{above}{FOLDER}/{name}")))
}

pub fn packages(changes: &dyn IgnoredChanges) -> Vec<Package> {
    if !changes.changed_names().any(|path| path.ends_with(".dist-info/RECORD")) {
        return Vec::new();
    }
    let present = changes.present().into_iter();
    present.filter(|path| name_of(path).is_some()).filter_map(|info| read(changes, info)).collect()
}

/// The name and version in a path such as `…/site-packages/left_pad-1.0.dist-info`.
fn name_of(info: &str) -> Option<(String, &str)> {
    let (name, version) = paths::file_name(info).strip_suffix(".dist-info")?.split_once('-')?;
    paths::folder(info).ends_with(FOLDER).then(|| (Package::normal_name(name), version))
}

/// The paths from the top that a `RECORD` lists.
fn recorded(site: &str, record: &str) -> Vec<String> {
    let paths = record.lines().filter_map(|line| line.rsplitn(3, ',').nth(2));
    paths.map(|path| paths::joined(site, path.trim_matches('"'))).collect()
}

fn read(changes: &dyn IgnoredChanges, info: &str) -> Option<Package> {
    let ((name, version), site) = (name_of(info)?, paths::folder(info));
    let metadata = changes.read(&format!("{info}/METADATA"))?;
    let headers = metadata.lines().take_while(|line| !line.is_empty());
    let requires =
        headers.filter_map(|line| requirement::parse(line.strip_prefix("Requires-Dist:")?));
    let mut package = Package {
        name,
        version: version.to_owned(),
        requires: requires.collect(),
        folder: changes.original_of(site),
        ..Package::default()
    };
    let record = format!("{info}/RECORD");
    if !changes.changed().contains(OsStr::new(&record)) {
        return Some(package);
    }
    let own_folder = own_folder(changes, info);
    let is_there_already = changes.read_earlier(&record).is_some();
    let mut places = recorded(site, &changes.read(&record)?);
    places.push(info.to_owned());
    if is_there_already && own_folder.is_none()
        || changes.is_edited(&places, Words("py pth"), changes.time_of(&record))
    {
        return Some(package);
    }
    let is_older = |path: &&str| {
        paths::folder(path) == site && name_of(path).is_some_and(|(it, _)| it == package.name)
    };
    let older = changes.removed().iter().filter_map(|path| path.to_str()).find(is_older);
    package.replaces = older.map(|info| uninstalled(changes, info)).unwrap_or_default();
    package.novelty = if older.is_some() { Novelty::Replaced } else { Novelty::Added };
    package.install = install_command(changes, info, &package, own_folder.as_deref());
    package.follows = own_folder.map(|folder| {
        let mut names = PROJECT_FILES.iter().map(|it| paths::joined(&folder, it));
        names.find(|file| changes.top().join(file).exists()).unwrap_or_default()
    });
    Some(Package { places, ..package })
}

/// What went with the version that `info` described.
fn uninstalled(changes: &dyn IgnoredChanges, info: &str) -> Vec<String> {
    let record = changes.read_earlier(&format!("{info}/RECORD")).unwrap_or_default();
    let files = recorded(paths::folder(info), &record);
    let places = files.iter().flat_map(|file| Path::new(file).ancestors());
    let gone = places.filter(|place| changes.removed().contains(place.as_os_str()));
    let gone: BTreeSet<_> = gone.filter_map(Path::to_str).chain([info]).collect();
    gone.into_iter().map(str::to_owned).collect()
}

/// The folder of the project that an editable install leads to.
fn own_folder(changes: &dyn IgnoredChanges, info: &str) -> Option<String> {
    let text = changes.read(&format!("{info}/direct_url.json"))?;
    let origin: serde_json::Value = serde_json::from_str(&text).ok()?;
    let folder = origin["url"].as_str()?.strip_prefix("file://")?.replace("%20", " ");
    let inside = Path::new(&folder).strip_prefix(changes.top()).ok()?.to_str()?;
    (origin["dir_info"]["editable"] == true).then(|| inside.to_owned())
}

fn install_command(
    changes: &dyn IgnoredChanges,
    info: &str,
    package: &Package,
    own_folder: Option<&str>,
) -> Install {
    let environment = paths::joined(info, "../../../..");
    let home = paths::folder(&environment);
    if let Some((folder, command)) = changes.nearest(home, INSTALLERS) {
        return Install::from_manifest(&folder, command);
    }
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let python = quoted(&changes.original_of(&format!("{environment}/bin/python")));
    let arguments = match own_folder {
        Some(folder) => format!("-e {}", quoted(&format!("./{folder}"))),
        None => quoted(&format!("{}=={}", package.name, package.version)),
    };
    let is_uvs = changes.read(&format!("{info}/INSTALLER")).is_some_and(|it| it.trim() == "uv");
    let command = match is_uvs {
        true => format!("uv pip install --python {python}"),
        false => format!("{python} -m pip install"),
    };
    Install { folder: String::new(), command, arguments }
}
