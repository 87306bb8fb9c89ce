//! The parts of manifests and configuration that decide which tests run, and how.

use std::collections::BTreeSet;
use std::path::Path;

use toml::{Table, Value};

use super::command::Command;
use crate::harness::{Site, files, manifest, shell};
use crate::paths::stem;
use crate::pattern::glob_matches;
use crate::stack::common::command_files;

/// On by default, so that only `false` is a setting.
const SWITCHES: &[&str] = &["test", "doctest", "harness"];
const DISCOVERY: &[&str] = &["package.autotests", "package.autolib", "package.autobins"];
const WHOLE_FILES: &[&str] =
    &[".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", super::nextest::CONFIGURATION];
const CHECKS: &[&str] = &["debug-assertions", "overflow-checks", "panic"];

pub struct Settings {
    /// The folders of the packages that the root manifest listed at the start.
    members: Vec<String>,
    /// The binaries that existed at the start. A new one may have any switches.
    binaries: BTreeSet<String>,
    profiles: Vec<&'static str>,
    command_files: BTreeSet<String>,
}

impl Settings {
    pub fn read(site: &Site, command: &Command) -> Self {
        let read = |folder: &str| manifest::read(&site.root.join(folder).join("Cargo.toml"));
        let root = read("");
        let depth = strings(&root, "workspace.members").map(|glob| glob.split('/').count()).max();
        let paths = files::below(site.root, depth.unwrap_or(0), |_| false).map(|it| it.path);
        let is_package = |folder: &String| site.root.join(folder).join("Cargo.toml").exists();
        let members: Vec<_> = paths.filter(is_package).filter(|it| is_member(&root, it)).collect();
        let folders = members.iter().map(String::as_str).chain([""]);
        let optimised = command.has(&["--release", "-r"]).then_some("release");
        Self {
            binaries: folders.flat_map(|f| binaries(&read(f), &site.root.join(f))).collect(),
            members,
            profiles: ["dev"].into_iter().chain(optimised).collect(),
            command_files: command_files::files_named_by(&command.line, site.root),
        }
    }

    pub fn has_members(&self) -> bool {
        !self.members.is_empty()
    }

    pub fn of(&self, path: &str, text: &str) -> Option<String> {
        let is = |ending: &str| Path::new(path).ends_with(ending);
        if is("Cargo.toml") {
            manifest::parts(text, |manifest| self.steering(manifest, path == "Cargo.toml"))
        } else if WHOLE_FILES.iter().any(|name| is(name)) {
            manifest::parts(text, Table::clone)
        } else {
            let steers = is("rust-toolchain") || self.command_files.contains(path);
            steers.then(|| shell::without_layout(text))
        }
    }

    fn steering(&self, manifest: &Table, is_root: bool) -> Table {
        let mut parts = manifest::pick(manifest, DISCOVERY);
        parts.retain(|_, value| value.as_bool() != Some(true));
        parts.extend(manifest::pick(manifest, &["test", "profile.test"]));
        for (profile, check) in
            self.profiles.iter().flat_map(|p| CHECKS.iter().map(move |c| (p, c)))
        {
            parts.extend(manifest::pick(manifest, &[&format!("profile.{profile}.{check}")]));
        }
        let old_binaries =
            tables(manifest, "bin").filter(|(name, _)| self.binaries.contains(*name));
        for (name, target) in
            manifest.get("lib").map(|lib| ("lib", lib)).into_iter().chain(old_binaries)
        {
            let off = SWITCHES.iter().filter(|key| target.get(key) == Some(&Value::Boolean(false)));
            for key in off.chain(&["required-features"]) {
                parts.extend(target.get(key).map(|value| (format!("{name}.{key}"), value.clone())));
            }
        }
        for member in self.members.iter().filter(|member| is_root && !is_member(manifest, member)) {
            parts.insert(format!("member {member}"), "removed".into());
        }
        parts
    }
}

fn strings<'a>(manifest: &'a Table, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let values = manifest::at(manifest, key).and_then(Value::as_array).into_iter().flatten();
    values.filter_map(Value::as_str).map(|path| path.trim_start_matches("./").trim_end_matches('/'))
}

fn tables<'a>(
    manifest: &'a Table,
    key: &str,
) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
    let tables = manifest.get(key).and_then(Value::as_array).into_iter().flatten();
    tables.filter_map(|table| Some((table.get("name")?.as_str()?, table)))
}

fn is_member(manifest: &Table, folder: &str) -> bool {
    strings(manifest, "workspace.members").any(|glob| glob_matches(glob, folder))
        && !strings(manifest, "workspace.exclude").any(|path| Path::new(folder).starts_with(path))
}

fn binaries(manifest: &Table, folder: &Path) -> Vec<String> {
    let package = manifest::at(manifest, "package.name").and_then(Value::as_str);
    let main = package.filter(|_| folder.join("src/main.rs").exists());
    let declared = tables(manifest, "bin").map(|(name, _)| name).chain(main).map(str::to_owned);
    let unlisted = files::names_in(&folder.join("src/bin")).map(|name| stem(&name).to_owned());
    declared.chain(unlisted).collect()
}
