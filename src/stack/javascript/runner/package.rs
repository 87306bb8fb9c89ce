//! A project's `package.json`, and what is installed for it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::error::{Error, Result};
use crate::harness::files;

pub struct Package {
    pub root: PathBuf,
    /// Null if the file is missing or is not JSON.
    pub manifest: Value,
}

pub fn parse_json(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
}

pub fn script<'a>(manifest: &'a Value, name: &str) -> Option<&'a str> {
    manifest.get("scripts")?.get(name)?.as_str()
}

impl Package {
    pub fn at(root: &Path) -> Self {
        let text = files::text(root.join("package.json"));
        Self { root: root.to_owned(), manifest: parse_json(&text).unwrap_or_default() }
    }

    /// Fails if there is a `package.json` that node could not read.
    pub fn check(&self) -> Result<()> {
        let Some(Err(cause)) = self.read("package.json").as_deref().map(parse_json) else {
            return Ok(());
        };
        let error = Error::bad_input(format!("this is not valid JSON: {cause}"), "fix that line");
        Err(error.at("package.json", cause.line().try_into().ok()))
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.manifest.get(name)?.as_str()
    }

    pub fn depends_on(&self, name: &str) -> bool {
        let has = |list| self.manifest.get(list).is_some_and(|list| list.get(name).is_some());
        has("dependencies") || has("devDependencies")
    }

    /// The names of the files and folders in the root.
    pub fn entries(&self) -> impl Iterator<Item = String> {
        files::names_in(&self.root)
    }

    /// The folder of an installed package, with links resolved.
    pub fn installed(&self, name: &str) -> Option<PathBuf> {
        let mut folders = self.root.ancestors().map(|folder| folder.join("node_modules"));
        folders.find_map(|folder| folder.join(name).canonicalize().ok())
    }

    /// Whether `name` is installed, in `node_modules` or through Plug'n'Play.
    pub fn has_package(&self, name: &str) -> bool {
        self.installed(name).is_some() || self.needs_yarn() && self.depends_on(name)
    }

    /// The folders of programs that npm gives a script, relative to the root.
    pub fn program_folders(&self) -> impl Iterator<Item = String> {
        let ups =
            (0..self.root.ancestors().count()).map(|up| "../".repeat(up) + "node_modules/.bin");
        ups.filter(|folder| self.root.join(folder).is_dir())
    }

    pub fn search_path(&self) -> OsString {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let own =
            self.program_folders().filter_map(|path| self.root.join(path).canonicalize().ok());
        env::join_paths(own.chain(env::split_paths(&inherited))).unwrap_or(inherited)
    }

    pub fn has_program(&self, name: &str) -> bool {
        which::which_in(name, Some(self.search_path()), &self.root).is_ok()
    }

    /// Yarn's Plug'n'Play installs no `node_modules`, so that only Yarn can start a package.
    pub fn needs_yarn(&self) -> bool {
        let above =
            |name| self.root.ancestors().find_map(|it| fs::read_to_string(it.join(name)).ok());
        let links = |settings: String| {
            settings.lines().any(|line| {
                line.starts_with("nodeLinker")
                    && (line.contains("node-modules") || line.contains("pnpm"))
            })
        };
        // A worktree lacks the ignored `.pnp.cjs`, but has what makes Yarn write one.
        self.has_above(".pnp.cjs")
            || above("yarn.lock").is_some_and(|lock| lock.contains("\n__metadata:"))
                && !above(".yarnrc.yml").is_some_and(links)
                && self.program_folders().next().is_none()
    }

    /// Plug'n'Play's map of packages holds the paths of one tree, so a worktree needs its own.
    pub fn yarn_install(&self) -> Option<String> {
        let top = self.root.ancestors().position(|folder| folder.join("yarn.lock").exists())?;
        let (up, install) = ("../".repeat(top), "YARN_ENABLE_NETWORK=0 yarn install --immutable");
        self.needs_yarn().then(|| format!("(test -e {up}.pnp.cjs || {install})"))
    }

    /// The package manager whose lock file the project has.
    pub fn manager(&self) -> &'static str {
        let signs = [
            ("pnpm-lock.yaml", "pnpm"),
            ("yarn.lock", "yarn"),
            ("bun.lock", "bun"),
            ("bun.lockb", "bun"),
            ("bunfig.toml", "bun"),
        ];
        signs.iter().find(|(file, _)| self.has_above(file)).map_or("npm", |(_, name)| name)
    }

    /// The command that runs a script. npm serves wherever the packages are in `node_modules`.
    pub fn run_command(&self, script: &str) -> String {
        let is_own = self.needs_yarn() || self.manager() == "bun";
        format!("{} run {script}", if is_own { self.manager() } else { "npm" })
    }

    /// `commands` as one, with the programs that a script would find.
    pub fn build_step(&self, commands: &[String]) -> Option<String> {
        let is_npm = commands.iter().all(|command| command.starts_with("npm "));
        let folders = self.program_folders().filter(|_| !is_npm);
        let path: String = folders.map(|folder| format!("$PWD/{folder}:")).collect();
        let export = (!path.is_empty()).then(|| format!("export PATH=\"{path}$PATH\""));
        let commands: Vec<_> = export.iter().chain(commands).map(String::as_str).collect();
        (!commands.is_empty()).then(|| commands.join(" && "))
    }

    fn has_above(&self, file: &str) -> bool {
        self.root.ancestors().any(|folder| folder.join(file).exists())
    }

    /// The command that installs `name`, at `version` unless the project already asks for it.
    pub fn install_command(&self, name: &str, version: Option<&str>) -> String {
        let manager = self.manager();
        let version = version.map(|version| format!("@{version}")).unwrap_or_default();
        match manager {
            _ if self.depends_on(name) => format!("{manager} install"),
            "npm" => format!("npm install -D {name}{version}"),
            _ => format!("{manager} add -D {name}{version}"),
        }
    }
}
