//! The files, and parts of files, that steer the runners.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::path::Path;

use serde_json::{Map, Value};
use tree_sitter::Node;

use super::package::{self, Package, parse_json};
use super::plan::{Call, scripts_called};
use super::syntax::{Source, walk};
use crate::harness::manifest;
use crate::harness::shell::{self, Step, Word};
use crate::paths;
use crate::pattern::is_one_of;
use crate::stack::common::command_files::files_named_by;
use crate::stack::common::format::Format;

const MANIFEST_KEYS: [&str; 5] = ["jest", "vitest", "mocha", "babel", "ts-node"];
const CONFIG_NAMES: &str = "jest.config. jest-preset. vitest.config. vitest.workspace. \
                            vitest.projects. babel.config. .babelrc .swcrc craco.config. node.config. \
                            .mocharc. mocha.opts";
/// The flags and keys whose values are files that the runner loads.
const LOADING_FLAGS: &str =
    "--import --require --preload -r --loader --experimental-loader -c --config --workspace --file";
/// As in `--node-option import=./setup.js`.
const NODE_OPTIONS_OF_MOCHA: &str = "import require loader";
const LOADING_KEYS: &str = "setupFiles setupFilesAfterEnv globalSetup globalTeardown test-global-setup \
                            environment testEnvironment runner testRunner preset resolver transform \
                            snapshotSerializers snapshotResolver testResultsProcessor testSequencer filter";
/// These count only among Mocha's settings: elsewhere, `require` and `import` name the product.
const MOCHA_KEYS: &str = "require file import loader node-option";
const BUN_KEYS: &[&str] = &["test", "preload", "define"];
const EXTENSIONS: &str = "js mjs cjs jsx ts mts cts tsx json";

pub struct Settings {
    /// The scripts that start the tests.
    scripts: Vec<String>,
    /// The files that the settings name, each without its extension, as an import may be.
    named: BTreeSet<String>,
}

impl Settings {
    pub fn of(package: &Package, calls: &[Call], command: Option<&str>) -> Self {
        let mut scripts = scripts_in(&package.manifest, command.unwrap_or_default());
        scripts.push("test".to_owned());
        let mut named: BTreeSet<_> =
            calls.iter().flat_map(|call| named_by_call(call, &package.root)).collect();
        if calls.iter().any(|call| call.program.ends_with(&[Word("test".into())])) {
            named.insert("src/setupTests".to_owned());
        }
        named.extend(preloads_of_bun(package));
        let folders: BTreeSet<_> = calls.iter().map(Call::folder).chain([String::new()]).collect();
        let configs = folders.iter().flat_map(|folder| {
            let home = Package::at(&package.root.join(folder));
            let names = home
                .entries()
                .filter(|it| is_config(it) || is_vite_config(it) || it == "package.json");
            names.map(|name| paths::joined(folder, &name)).collect::<Vec<_>>()
        });
        let mut unread: Vec<_> = configs.chain(named.clone()).collect();
        while let Some(config) = unread.pop() {
            let found = named_by_config(package, &config).into_iter();
            unread.extend(found.filter(|path| named.insert(path.clone())));
        }
        let named = named.iter().map(|path| without_extension(path).to_owned()).collect();
        Self { scripts, named }
    }

    pub fn part_of(&self, path: &str, text: &str) -> Option<String> {
        let name = paths::file_name(path);
        match name {
            "package.json" => self.manifest_part(text, path == name),
            "bunfig.toml" => manifest::parts(text, |it| manifest::pick(it, BUN_KEYS)),
            ".npmrc" => {
                let entries: BTreeMap<_, _> = npmrc_entries(text).collect();
                (!entries.is_empty()).then(|| format!("{entries:?}"))
            }
            _ if is_vite_config(name) => vite_part(&Source::parse(path, text.to_owned())?),
            _ if is_config(name) || self.named.contains(without_extension(path)) => {
                Some(without_layout(path, text))
            }
            _ => None,
        }
    }

    fn manifest_part(&self, text: &str, is_root: bool) -> Option<String> {
        let Ok(manifest) = parse_json(text) else { return is_root.then(|| text.to_owned()) };
        let scripts = self.scripts.iter().filter(|_| is_root).cloned();
        let mut part = steering_part(&manifest, scripts, &MANIFEST_KEYS);
        let imports = manifest.get("imports").and_then(Value::as_object).into_iter().flatten();
        let remaps = imports.filter(|(name, target)| is_test_remap(name, target));
        part.extend(remaps.map(|(name, target)| (format!("imports.{name}"), target.clone())));
        part.sort_keys();
        (!part.is_empty()).then(|| Value::from(part).to_string())
    }
}

/// The names of the scripts that `command` runs itself.
pub fn scripts_in(manifest: &Value, command: &str) -> Vec<String> {
    let steps = shell::steps(command);
    let called = steps.iter().flat_map(|step| scripts_called(manifest, &step.words));
    let inner = steps.iter().filter_map(Step::subshell).flat_map(|it| scripts_in(manifest, it));
    called.map(|(name, _)| name).chain(inner).collect()
}

/// `keys`, and `scripts` with their hooks and all that they call.
pub fn steering_part(
    manifest: &Value,
    scripts: impl Iterator<Item = String>,
    keys: &[&str],
) -> Map<String, Value> {
    let keyed = keys.iter().filter_map(|key| Some(((*key).into(), manifest.get(key)?.clone())));
    let (mut part, mut unread): (Map<_, _>, Vec<_>) = (keyed.collect(), scripts.collect());
    while let Some(name) = unread.pop() {
        let Some(script) = package::script(manifest, &name) else { continue };
        let words = script.split_whitespace().collect::<Vec<_>>().join(" ");
        if part.insert(format!("scripts.{name}"), words.into()).is_none() {
            unread.extend(scripts_in(manifest, script));
            unread.extend([format!("pre{name}"), format!("post{name}")]);
        }
    }
    part
}

pub fn npmrc_entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = text.lines().filter_map(|line| line.split_once('='));
    let entries = entries.map(|(key, value)| (key.trim(), value.trim().trim_matches(['"', '\''])));
    entries.filter(|(key, _)| is_one_of(key, "script-shell node-options ignore-scripts"))
}

/// An entry of `imports` that leads to test support, or to an assertion library. The code is
/// free to give its own modules a name.
fn is_test_remap(name: &str, target: &Value) -> bool {
    let entry = format!("{name} {target}");
    let words = "test tests spec mock mocks fixture fixtures assert expect chai jest vitest";
    entry.split(|c: char| !c.is_alphanumeric()).any(|word| is_one_of(word, words))
}

fn is_config(name: &str) -> bool {
    let is_variant =
        (name.starts_with("jest.") || name.starts_with("vitest.")) && name.contains(".config.");
    is_variant || CONFIG_NAMES.split_whitespace().any(|start| name.starts_with(start))
}

fn is_vite_config(name: &str) -> bool {
    name.starts_with("vite.config.")
}

fn without_extension(path: &str) -> &str {
    let split = path.rsplit_once('.').filter(|(_, extension)| is_one_of(extension, EXTENSIONS));
    split.map_or(path, |(stem, _)| stem)
}

fn without_layout(path: &str, text: &str) -> String {
    match (Source::parse(path, text.to_owned()), parse_json(text)) {
        (Some(source), _) if !source.top().has_error() => source.without_layout(source.top()),
        (_, Ok(json)) => json.to_string(),
        _ => text.replace("\r\n", "\n"),
    }
}

fn key_of<'a>(source: &'a Source, pair: Node) -> Option<&'a str> {
    Some(source.unquoted(pair.child_by_field_name("key")?))
}

/// The `test` property, or the whole file when that property draws on the rest of it.
fn vite_part(source: &Source) -> Option<String> {
    let nodes = || walk(source.top());
    let parts: Vec<_> = nodes().filter(|node| key_of(source, *node) == Some("test")).collect();
    let is_variable =
        |node: Node| is_one_of(node.kind(), "identifier shorthand_property_identifier");
    let could_add_one = |node: Node| match node.kind() {
        "spread_element" => node.parent().is_some_and(|parent| parent.kind() == "object"),
        "computed_property_name" | "ERROR" => true,
        "property_identifier" if node.parent().is_some_and(|parent| parent.kind() == "pair") => {
            false
        }
        kind => kind.contains("identifier") && is_one_of(source.text_of(node), "test mergeConfig"),
    };
    if parts.iter().copied().flat_map(walk).any(is_variable) || nodes().any(could_add_one) {
        return Some(source.without_layout(source.top()));
    }
    (!parts.is_empty()).then(|| parts.iter().map(|part| source.without_layout(*part)).collect())
}

fn named_by_call(call: &Call, root: &Path) -> Vec<String> {
    let words: Vec<_> = call.program.iter().chain(&call.args).map(Word::value).collect();
    let (line, folder) = (call.after_its_commands(&words.join(" ")), call.folder());
    let words: Vec<_> = line.split([' ', '=', '"', '\'']).filter(|word| !word.is_empty()).collect();
    let loads = |flag: &str| {
        is_one_of(flag, LOADING_FLAGS)
            || is_one_of(flag, NODE_OPTIONS_OF_MOCHA)
            || is_one_of(flag.trim_start_matches('-'), LOADING_KEYS)
    };
    let values = words
        .iter()
        .zip(words.iter().skip(1))
        .filter(|(flag, _)| loads(flag))
        .flat_map(|(_, value)| value.split(','));
    let scripts = call.is_opaque.then(|| files_named_by(&line, root)).into_iter().flatten();
    values.filter_map(|path| within(&folder, path)).chain(scripts).collect()
}

fn preloads_of_bun(package: &Package) -> Vec<String> {
    let table = package.read("bunfig.toml").unwrap_or_default().parse().unwrap_or_default();
    let values =
        ["preload", "test.preload"].into_iter().filter_map(|key| manifest::at(&table, key));
    let paths = values.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    paths.filter_map(|path| within("", path.as_str()?)).collect()
}

/// The files that a configuration loads, and the other configurations that it builds on.
fn named_by_config(package: &Package, config: &str) -> Vec<String> {
    let endings =
        [String::new()].into_iter().chain(EXTENSIONS.split(' ').map(|end| format!(".{end}")));
    let mut files = endings.map(|end| format!("{config}{end}"));
    let Some((path, text)) = files.find_map(|path| package.read(&path).map(|text| (path, text)))
    else {
        return Vec::new();
    };
    let data = match paths::extension(&path) {
        "json" | "jsonc" => Some(text.clone()),
        "yml" | "yaml" => Format::Yaml.parse(&text).map(|value| value.to_string()),
        _ => None,
    };
    let source = match data {
        Some(json) => Source::parse(".js", format!("({json}\n)")),
        None => Source::parse(&path, text),
    };
    let Some(source) = source else { return Vec::new() };
    let is_for_mocha = |node: Node| {
        let mut around = successors(node.parent(), Node::parent);
        paths::file_name(&path).contains("mocha")
            || around.any(|it| key_of(&source, it) == Some("mocha"))
    };
    let loading = walk(source.top()).filter(|node| {
        let key = key_of(&source, *node).unwrap_or_default();
        is_one_of(key, LOADING_KEYS) || is_one_of(key, MOCHA_KEYS) && is_for_mocha(*node)
    });
    let strings = loading.flat_map(walk).filter(|node| node.kind() == "string_fragment");
    let imports = source.imports().into_iter().map(|import| import.specifier);
    let is_base = |path: &&str| {
        path.starts_with('.')
            && ["jest", "vitest", "vite.", "mocha"].iter().any(|word| path.contains(word))
    };
    let folder = paths::folder(&path);
    let paths = strings.map(|node| source.text_of(node)).chain(imports.filter(is_base));
    let with_root = |path: &str| {
        // Mocha spells node's options as `import=./setup.js`.
        let path = path
            .rsplit('=')
            .next()
            .unwrap_or(path)
            .trim_start_matches("<rootDir>")
            .trim_start_matches('/');
        [within(folder, path), within("", path)]
    };
    // Only Mocha takes a bare name for a file of the project's, if there is one.
    let is_own = |name: &str| package.read(&format!("{name}.js")).is_some();
    paths
        .filter(|path| path.contains(['.', '/']) || is_own(path))
        .flat_map(with_root)
        .flatten()
        .collect()
}

/// `path` as seen from `folder`, if it stays in the project.
fn within(folder: &str, path: &str) -> Option<String> {
    let joined = paths::joined(folder, path);
    (!path.starts_with('/') && !paths::is_within(&joined, "..")).then_some(joined)
}
