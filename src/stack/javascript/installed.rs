//! `node_modules`, as npm, pnpm, Yarn and Bun lay it out.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use walkdir::WalkDir;

use crate::domain::{Install, Novelty, Package, Requirement};
use crate::harness::files;
use crate::paths;
use crate::pattern::Words;
use crate::stack::common::changes::IgnoredChanges;

const FOLDER: &str = "node_modules";
const LOADED: Words = Words("cjs js json mjs ts");
const INSTALLERS: &[(&str, &str)] = &[
    ("pnpm-lock.yaml", "pnpm install"),
    ("yarn.lock", "yarn install"),
    ("bun.lock", "bun install"),
    ("bun.lockb", "bun install"),
    ("package-lock.json", "npm install"),
];
/// By lock file. Bun's cache shares its files with `node_modules`, and so would share an edit.
const FRESH_INSTALLS: &[(Words, [&str; 2])] = &[
    (
        Words("pnpm-lock.yaml"),
        [
            "pnpm install --frozen-lockfile --prefer-offline",
            "pnpm install --no-frozen-lockfile --prefer-offline --ignore-scripts",
        ],
    ),
    (
        Words("yarn.lock"),
        [
            "yarn install --frozen-lockfile",
            // Yarn 1 and its successors have no flags for this in common.
            "YARN_ENABLE_IMMUTABLE_INSTALLS=0 YARN_ENABLE_SCRIPTS=0 npm_config_ignore_scripts=true \
             yarn install",
        ],
    ),
    (
        Words("bun.lock bun.lockb"),
        [
            "bun install --frozen-lockfile --cache-dir .fresh-cache",
            "bun install --ignore-scripts --cache-dir .fresh-cache",
        ],
    ),
    (
        Words("package-lock.json npm-shrinkwrap.json"),
        [
            "npm ci --prefer-offline --no-audit",
            "npm install --prefer-offline --no-audit --ignore-scripts",
        ],
    ),
];
/// Only the cache knows which versions were installed.
const WITHOUT_LOCK_FILE: [&str; 2] =
    ["npm install --offline --no-audit", "npm install --offline --no-audit --ignore-scripts"];
/// What an installer writes once it is done. Bun writes none.
const RECORDS: &[&str] = &[
    "node_modules/.package-lock.json",
    "node_modules/.modules.yaml",
    "node_modules/.pnpm-workspace-state.json",
    "node_modules/.pnpm-workspace-state-v1.json",
    "node_modules/.yarn-integrity",
    "node_modules/.yarn-state.yml",
    ".yarn/install-state.gz",
];

pub fn holds_own_path(path: &str) -> bool {
    let name = paths::file_name(path);
    paths::folder(path).ends_with("/.bin")
        || name == ".modules.yaml"
        || name.starts_with(".pnpm-workspace-state")
}

pub fn package_of(path: &str) -> Option<Option<String>> {
    let (above, inside) = path.rsplit_once("node_modules/")?;
    let parts = 1 + usize::from(inside.starts_with('@') || inside.starts_with(".bin/"));
    let name = inside.split('/').take(parts).collect::<Vec<_>>().join("/");
    let is_record = name == ".pnpm" || name.starts_with('.') && !inside.contains('/');
    Some((!is_record).then(|| format!("{above}{FOLDER}/{name}")))
}

pub fn packages(changes: &dyn IgnoredChanges) -> Vec<Package> {
    // pnpm and workspaces install a package as a link.
    let places = changes.changed_names().map(|it| it.strip_suffix("/package.json").unwrap_or(it));
    let places: BTreeSet<_> = places.filter(|place| name_at(place).is_some()).collect();
    places.into_iter().filter_map(|place| read(changes, place)).collect()
}

/// The `node_modules` that holds `place`, and the name by which it is imported from there.
fn name_at(place: &str) -> Option<(&str, &str)> {
    let (folder, name) = place.split_at(place.rfind("node_modules/")? + FOLDER.len());
    let name = name.strip_prefix('/')?;
    let is_whole = name.matches('/').count() == usize::from(name.starts_with('@'));
    (is_whole && !name.starts_with('.')).then_some((folder, name))
}

fn read(changes: &dyn IgnoredChanges, place: &str) -> Option<Package> {
    let (folder, name) = name_at(place)?;
    let parse = |text: String| serde_json::from_str::<Value>(&text).ok();
    let file = format!("{place}/package.json");
    let manifest = changes.read(&file).and_then(parse)?;
    let novelty = match changes.read_earlier(&file).and_then(parse) {
        None => Novelty::Added,
        Some(earlier) if earlier.get("version") == manifest.get("version") => return None,
        Some(_) => Novelty::Replaced,
    };
    let home = place.split(FOLDER).next().unwrap_or_default().trim_end_matches('/');
    let (root, command) =
        changes.nearest(home, INSTALLERS).unwrap_or((home.to_owned(), "npm install"));
    let mut places = vec![place.to_owned()];
    if !command.starts_with("bun") && changes.is_edited(&places, LOADED, recorded(changes, home)) {
        return None;
    }
    let programs: Vec<_> = match manifest.get("bin") {
        Some(Value::String(_)) => vec![paths::file_name(name)],
        other => keys(other).collect(),
    };
    let programs = programs.into_iter().map(|program| format!("{folder}/.bin/{program}"));
    places.extend(programs.filter(|path| changes.changed().contains(OsStr::new(path))));
    Some(Package {
        name: Package::normal_name(name),
        version: manifest.get("version").and_then(Value::as_str).unwrap_or_default().to_owned(),
        novelty,
        requires: requirements(&manifest),
        follows: None,
        replaces: vec![place.to_owned()],
        places,
        folder: paths::joined(home, FOLDER),
        install: Install::from_manifest(&root, command),
    })
}

/// The commands that install all that the clone's `folder` declares.
pub fn fresh_installs(folder: &Path) -> [&'static str; 2] {
    let locked =
        FRESH_INSTALLS.iter().find(|it| it.0.iter().any(|lock| folder.join(lock).exists()));
    locked.map_or(WITHOUT_LOCK_FILE, |it| it.1)
}

/// Whether the package at `ours` is as at `fresh`. `None` if that holds no such version.
pub fn is_as_fresh(ours: &Path, fresh: &Path) -> Option<bool> {
    // What a link leads to is the project's own, or a package that is compared by itself.
    if ours.is_symlink() && fresh.is_symlink() {
        return Some(true);
    }
    let [own, manifest] = [ours, fresh]
        .map(|it| serde_json::from_str::<Value>(&files::text(it.join("package.json"))).ok());
    let manifest = manifest.filter(|it| own.is_some_and(|own| own["version"] == it["version"]))?;
    // Two builds seldom give the same bytes.
    let builds_itself = keys(manifest.get("scripts")).any(|name| name.ends_with("install"))
        || fresh.join("binding.gyp").exists();
    let own_files = |folder: &Path| {
        let walk = WalkDir::new(folder).min_depth(1).into_iter();
        let found = walk.filter_entry(|it| it.file_name() != FOLDER).flatten();
        let found = found.filter(|it| it.file_type().is_file());
        found.filter_map(|it| Some(it.path().strip_prefix(folder).ok()?.to_owned())).collect()
    };
    let mut paths: BTreeSet<_> = own_files(ours);
    paths.extend::<BTreeSet<_>>(own_files(fresh));
    paths.retain(|path| !builds_itself || LOADED.has(paths::extension(&path.to_string_lossy())));
    let read = |path: PathBuf| path.is_file().then(|| fs::read(path).ok());
    Some(paths.iter().all(|path| read(ours.join(path)) == read(fresh.join(path))))
}

fn recorded(changes: &dyn IgnoredChanges, home: &str) -> Option<SystemTime> {
    let folders = Path::new(home).ancestors();
    let records = folders.flat_map(|folder| RECORDS.iter().map(|name| folder.join(name)));
    records.filter_map(|record| changes.time_of(record)).max()
}

fn keys(table: Option<&Value>) -> impl Iterator<Item = &str> {
    table.and_then(Value::as_object).into_iter().flat_map(|it| it.keys()).map(String::as_str)
}

fn requirements(manifest: &Value) -> Vec<Requirement> {
    let is_needed = |name: &&str| manifest["peerDependenciesMeta"][name]["optional"] != true;
    let own = ["dependencies", "optionalDependencies"].map(|key| keys(manifest.get(key)));
    let peers = keys(manifest.get("peerDependencies")).filter(is_needed);
    own.into_iter().flatten().chain(peers).map(Requirement::named).collect()
}
