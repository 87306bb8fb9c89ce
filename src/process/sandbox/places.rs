//! The places outside a project that its tools cannot do without.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{Access, Sandbox};

/// Each child gets empty ones of its own.
pub const TEMPORARY: &[&str] = &["/tmp", "/var/tmp"];

/// A folder by its variable, else by its place in the home folder, and the parts of it that are meant.
type Place = (&'static str, &'static str, &'static [&'static str]);
const WHOLE: &[&str] = &[""];

const USER_CACHE: Place = ("XDG_CACHE_HOME", ".cache", WHOLE);
const TOOL_CACHES: &[&str] =
    &["go-build", "pip", "uv", "node", "pnpm", "yarn", "deno", "ccache", "sccache", "zig"];
/// Only parts, where a tool keeps programs or settings beside its downloads.
const BUILD_CACHES: &[Place] = &[
    ("XDG_CACHE_HOME", ".cache", TOOL_CACHES),
    ("", "Library/Caches", TOOL_CACHES),
    ("UV_CACHE_DIR", ".cache/uv", WHOLE),
    ("CARGO_HOME", ".cargo", &["registry", "git", ".package-cache", ".global-cache"]),
    ("GOCACHE", ".cache/go-build", WHOLE),
    ("GOMODCACHE", "go/pkg/mod", WHOLE),
    ("GOPATH", "go", &["pkg"]),
    ("GRADLE_USER_HOME", ".gradle", &["caches", "daemon", "native", "wrapper", "workers", ".tmp"]),
    ("MAVEN_USER_HOME", ".m2", &["repository", "wrapper"]),
    ("NUGET_PACKAGES", ".nuget/packages", WHOLE),
    ("XDG_DATA_HOME", ".local/share", &["NuGet", "pnpm/store"]),
    ("BUN_INSTALL", ".bun", &["install/cache"]),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry", WHOLE),
    ("npm_config_cache", ".npm", WHOLE),
];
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

pub fn open_caches(sandbox: &mut Sandbox) {
    for cache in paths(&USER_CACHE) {
        // Nothing inside the sandbox could make it. It holds the worktrees of other runs.
        let own = cache.join("provegreen");
        let _ = fs::create_dir_all(&own);
        sandbox.set(Access::Read, [own]);
    }
    sandbox.set(Access::Write, paths(&USER_CACHE));
    open_build_caches(sandbox);
}

pub fn open_build_caches(sandbox: &mut Sandbox) {
    sandbox.set(Access::Write, BUILD_CACHES.iter().flat_map(paths));
}

/// .NET keeps its named locks in these, whatever TMPDIR says.
pub fn dotnet_locks() -> impl Iterator<Item = PathBuf> {
    let own = format!("/tmp/.dotnet-uid{}", rustix::process::geteuid().as_raw());
    ["/tmp/.dotnet".into(), PathBuf::from(own)].into_iter().filter(|it| !it.is_symlink())
}

pub fn redirect_temporary_files(command: &mut Command, folder: &Path) {
    // Java reads no variable of its own for this.
    let mut java = variable_of(command, "JAVA_TOOL_OPTIONS").unwrap_or_default();
    java.push(format!(" \"-Djava.io.tmpdir={}\"", folder.display()));
    command
        .envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, folder)))
        .env("JAVA_TOOL_OPTIONS", java);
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
