//! The places outside a project that its tools cannot do without.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{Access, Sandbox};
use crate::pattern::Words;

/// Each child gets empty ones of its own.
pub const TEMPORARY: &[&str] = &["/tmp", "/var/tmp"];

/// A folder by its variable, else by its place in the home folder, and the parts of it that are meant.
/// An empty part is the whole folder.
type Place = (&'static str, &'static str, &'static [&'static str]);
const WHOLE: &[&str] = &[""];

const USER_CACHE: Place = ("XDG_CACHE_HOME", ".cache", WHOLE);
const USER_SETTINGS: Place = ("XDG_CONFIG_HOME", ".config", WHOLE);
const MACOS_USER_CACHE: Place = ("", "Library/Caches", WHOLE);

/// What the tools of one language cannot build without.
pub struct ToolNeeds {
    /// Their folders among the user's caches.
    pub user_caches: Words,
    /// Only parts, where a tool keeps programs or settings beside its downloads.
    pub downloads: &'static [Place],
    /// Where they keep locks, whatever TMPDIR says.
    pub lock_folders: fn() -> Vec<PathBuf>,
    /// If they do not read TMPDIR: a variable of options, and the option that precedes a folder.
    pub temporary_option: Option<(&'static str, &'static str)>,
}

/// Where coding agents keep their log-ins and sessions.
const AGENT_STATE: &[Place] = &[
    ("CLAUDE_CONFIG_DIR", ".claude", WHOLE),
    ("CLAUDE_CONFIG_DIR", "", &[".claude.json"]),
    ("CODEX_HOME", ".codex", WHOLE),
    ("GEMINI_CLI_HOME", "", &[".gemini"]),
    ("XDG_DATA_HOME", ".local/share", &["opencode"]),
    ("XDG_STATE_HOME", ".local/state", &["opencode"]),
];
/// These can name commands, which the user's next session would run outside any sandbox.
const AGENT_SETTINGS: &[Place] = &[
    ("CLAUDE_CONFIG_DIR", ".claude", &["settings.json", "hooks", "plugins"]),
    ("CLAUDE_CONFIG_DIR", ".claude", &["skills", "agents", "commands"]),
    ("CODEX_HOME", ".codex", &["config.toml", "hooks.json"]),
    ("GEMINI_CLI_HOME", "", &[".gemini/settings.json", ".gemini/extensions"]),
];

fn paths((variable, in_home, parts): &Place) -> impl Iterator<Item = PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = named.or_else(|| Some(env::home_dir()?.join(in_home)));
    parts.iter().filter_map(move |part| Some(folder.as_ref()?.join(part)))
}

/// What tools and agents make when they first run.
pub fn of_tools(needs: &[&ToolNeeds]) -> Vec<PathBuf> {
    let downloads = needs.iter().flat_map(|it| it.downloads);
    downloads.chain(AGENT_STATE).chain([&USER_CACHE, &USER_SETTINGS]).flat_map(paths).collect()
}

/// Makes the first missing folder on the way to each of `places`, where a child could not.
pub fn make_ahead(places: Vec<PathBuf>, is_barred: impl Fn(&Path) -> bool) {
    for place in places {
        let missing = place.ancestors().take_while(|it| !it.exists()).last();
        // An empty file would be a broken one.
        let Some(folder) = missing.filter(|it| it.extension().is_none()) else { continue };
        if folder.parent().and_then(|it| it.canonicalize().ok()).is_some_and(|it| is_barred(&it)) {
            let _ = fs::DirBuilder::new().mode(0o700).create(folder);
        }
    }
}

pub fn open_caches(sandbox: &mut Sandbox) {
    for cache in paths(&USER_CACHE) {
        // Nothing inside the sandbox could make it. It holds the worktrees of other runs.
        let own = cache.join("provegreen");
        let _ = fs::create_dir_all(&own);
        sandbox.set(Access::Read, [own]);
    }
    sandbox.set(Access::Write, paths(&USER_CACHE));
}

pub fn open_build_caches(sandbox: &mut Sandbox, needs: &[&ToolNeeds]) {
    let user_caches: Vec<_> = paths(&USER_CACHE).chain(paths(&MACOS_USER_CACHE)).collect();
    for tools in needs {
        for name in tools.user_caches.iter() {
            sandbox.set(Access::Write, user_caches.iter().map(|folder| folder.join(name)));
        }
        sandbox.set(Access::Write, tools.downloads.iter().flat_map(paths));
    }
}

/// `options` are as in [`ToolNeeds::temporary_option`].
pub fn redirect_temporary_files(command: &mut Command, folder: &Path, options: &[(&str, &str)]) {
    command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, folder)));
    for (variable, option) in options {
        let mut value = variable_of(command, variable).unwrap_or_default();
        value.push(format!(" \"{option}{}\"", folder.display()));
        command.env(variable, value);
    }
}

/// The value that `command` will see.
pub fn variable_of(command: &Command, name: &str) -> Option<OsString> {
    let own = command.get_envs().find(|(own, _)| *own == name);
    own.map_or_else(|| env::var_os(name), |(_, value)| value.map(ToOwned::to_owned))
}

pub fn open_agent_state(sandbox: &mut Sandbox) {
    sandbox.set(Access::Write, AGENT_STATE.iter().flat_map(paths));
    sandbox.set(Access::Read, AGENT_SETTINGS.iter().flat_map(paths));
}

/// The entries of the temporary folders that `paths`, the command or a variable lead into.
/// A project or a tool may lie there, and has to stay in sight.
pub fn named_in_temporary<'a>(
    command: &Command,
    paths: impl Iterator<Item = &'a PathBuf>,
) -> BTreeSet<PathBuf> {
    let values = command.get_envs().filter_map(|(_, value)| value);
    let own = command.get_args().chain([command.get_program()]).chain(values).map(OsString::from);
    let texts: Vec<_> = own.chain(env::vars_os().map(|(_, value)| value)).collect();
    let texts = texts.iter().filter_map(|text| text.to_str());
    let words = texts.flat_map(|it| it.split([' ', '\n', '\'', '"', ':', ';', '=']).chain([it]));
    let entry = |path: &Path| {
        let is_temporary = |folder: &Path| TEMPORARY.iter().any(|it| folder == Path::new(it));
        let entry = path.ancestors().find(|it| it.parent().is_some_and(is_temporary))?;
        (entry.file_name().is_some() && entry.exists()).then(|| entry.to_owned())
    };
    paths.filter_map(|path| entry(path)).chain(words.map(Path::new).filter_map(entry)).collect()
}
