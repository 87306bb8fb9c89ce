//! The scripts of tox and nox.

use serde_json::Value;

use crate::paths::extension;
use crate::pattern::groups;
use crate::stack::common::format::{Format, entries, scalar, texts};
use crate::stack::common::scripts::{Fallback, Invocation, Script, ScriptRunner, shell_line};

pub const TOX: ScriptRunner = ScriptRunner {
    programs: "tox",
    files: "tox.ini tox.toml pyproject.toml",
    read: |path, text| if extension(path) == "ini" { tox_ini(text) } else { tox_toml(text) },
    invocation: |_, arguments| Some(Invocation::of(arguments, Fallback::Unnamed)),
    stops_at_failure: true,
};

pub const NOX: ScriptRunner = ScriptRunner {
    programs: "nox",
    files: "noxfile.py",
    read: |_, text| text.split("\ndef ").skip(1).map(nox).collect(),
    invocation: |_, arguments| Some(Invocation::of(arguments, Fallback::All)),
    stops_at_failure: true,
};

fn tox_ini(text: &str) -> Vec<Script> {
    let script = |(name, settings): (&String, &Value)| {
        Some(tox(name.strip_prefix("testenv")?.trim_start_matches(':'), settings, "^testenv"))
    };
    entries(&Format::Ini.parse(text).unwrap_or_default()).filter_map(script).collect()
}

fn tox_toml(text: &str) -> Vec<Script> {
    let document = Format::Toml.parse(text).unwrap_or_default();
    let root = document.pointer("/tool/tox").unwrap_or(&document);
    let named = entries(&root["env"]).map(|(name, it)| (name.as_str(), it));
    let all = named.chain(root.get("env_run_base").map(|it| ("", it)));
    all.map(|(name, it)| tox(name, it, r"^(tool\.tox\.)?env")).collect()
}

fn tox(name: &str, settings: &Value, keys: &str) -> Script {
    let lines: Vec<_> = match &settings["commands"] {
        Value::Array(commands) => commands.iter().map(|it| texts(it).join(" ")).collect(),
        text => scalar(text).replace("\\\n", " ").lines().map(str::to_owned).collect(),
    };
    let may_fail = scalar(&settings["ignore_outcome"]).eq_ignore_ascii_case("true");
    let body = lines.iter().map(|line| shell_line(line, may_fail)).collect();
    Script { name: name.to_owned(), body, keys: keys.to_owned() }
}

fn nox(function: &str) -> Script {
    let call = |[arguments]: [String; 1]| {
        let words = groups(r#"["']([^"']*)["']"#, &arguments).into_iter().map(|[word]| word);
        shell_line(&words.collect::<Vec<_>>().join(" "), arguments.contains("success_codes"))
    };
    Script {
        name: function.split('(').next().unwrap_or_default().to_owned(),
        body: groups(r"(?m)^\s*\w+\.run\(([^)]*)\)", function).into_iter().map(call).collect(),
        keys: String::new(),
    }
}
