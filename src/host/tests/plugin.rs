//! The repository is a plugin marketplace. `scripts/generate` has this test write its files anew.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Map, json};

use crate::agent::fixture::model_server::{ModelServer, says, sealed_cli};
use crate::disk;
use crate::host::Sources;
use crate::host::kit::{self, Subagents};
use crate::host::settings::Hooks;
use crate::testing::{folder_with, tool};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const NAME: &str = "provegreen";
const FOLDERS: [&str; 2] = [".claude-plugin", "plugin"];
/// Claude Code puts the plugin's name before each subagent's, and ignores their permission modes.
const SUBAGENTS: Subagents = Subagents { named: "", called: "provegreen:", editing_mode: None };

fn wanted() -> BTreeMap<String, String> {
    let (description, owner) = (env!("CARGO_PKG_DESCRIPTION"), json!({"name": NAME}));
    let listed = json!({"name": NAME, "source": "./plugin", "description": description});
    let entries = Hooks::of_skills().entries.into_iter();
    let hooks: Map<_, _> = entries.map(|(event, it)| (event.to_owned(), json!([it]))).collect();
    let manifests = [
        (
            ".claude-plugin/marketplace.json",
            json!({"name": NAME, "description": description, "owner": owner, "plugins": [listed]}),
        ),
        (
            "plugin/.claude-plugin/plugin.json",
            json!({
                "name": NAME,
                "version": env!("CARGO_PKG_VERSION"),
                "description": description,
                "author": owner,
                "license": env!("CARGO_PKG_LICENSE"),
            }),
        ),
        ("plugin/hooks/hooks.json", json!({"hooks": hooks})),
    ];
    let files = kit::files(&Sources::built_in().unwrap(), Some(SUBAGENTS)).unwrap().into_iter();
    let files = files.map(|file| (format!("plugin/{}", file.path), file.text));
    files.chain(manifests.map(|(path, value)| (path.to_owned(), format!("{value:#}\n")))).collect()
}

fn committed() -> BTreeMap<String, String> {
    let entries = FOLDERS.iter().flat_map(|it| walkdir::WalkDir::new(Path::new(ROOT).join(it)));
    let files = entries.flatten().map(walkdir::DirEntry::into_path).filter(|path| path.is_file());
    let name = |path: &Path| path.strip_prefix(ROOT).unwrap().display().to_string();
    files.map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn the_plugin_is_current_and_the_real_claude_code_finds_it_valid() {
    let (root, wanted) = (Path::new(ROOT), wanted());
    if env::var_os("UPDATE_EXPECT").is_some() {
        FOLDERS.iter().for_each(|folder| disk::remove_folder(&root.join(folder)).unwrap());
        wanted.iter().for_each(|(path, text)| disk::rewrite(&root.join(path), text).unwrap());
    }
    let committed = committed();
    let stale =
        wanted.keys().chain(committed.keys()).find(|it| wanted.get(*it) != committed.get(*it));
    assert_eq!(stale, None, "the plugin is out of date: run scripts/generate");

    let (server, folder) = (ModelServer::start([says("")]), folder_with(&[]));
    sealed_cli::install(&tool("agents/claude"), &server, folder.path());
    for target in [root.to_owned(), root.join("plugin")] {
        let mut claude = Command::new(folder.path().join("claude"));
        claude.args(["plugin", "validate", "--strict"]).arg(target).current_dir(folder.path());
        let output = claude.env_clear().output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}
