//! The named scripts in package.json, a Makefile or justfile, tox's settings and a noxfile.

use serde_json::Value;

use super::document::{Format, entries, scalar, texts};
use super::pattern::groups;
use crate::paths::extension;

pub struct Script {
    /// Empty for the one that runs when no other is named.
    pub name: String,
    /// Shell text.
    pub body: String,
    /// A pattern for the keys that hold it. Empty for the whole file.
    pub keys: String,
}

pub fn read(path: &str, text: &str) -> Vec<Script> {
    let document = Format::of(path).parse(text).unwrap_or_default();
    match extension(path) {
        "json" => entries(&document["scripts"])
            .map(|(name, body)| Script {
                name: name.clone(),
                body: scalar(body),
                keys: format!(r"^scripts\.(pre|post)?{}$", regex::escape(name)),
            })
            .collect(),
        "ini" => entries(&document)
            .filter_map(|(name, it)| {
                Some(tox(name.strip_prefix("testenv")?.trim_start_matches(':'), it, "^testenv"))
            })
            .collect(),
        "toml" => {
            let root = document.pointer("/tool/tox").unwrap_or(&document);
            let named = entries(&root["env"]).map(|(name, it)| (name.as_str(), it));
            let all = named.chain(root.get("env_run_base").map(|it| ("", it)));
            all.map(|(name, it)| tox(name, it, r"^(tool\.tox\.)?env")).collect()
        }
        "py" => text.split("\ndef ").skip(1).map(nox).collect(),
        _ => make(text),
    }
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

fn make(text: &str) -> Vec<Script> {
    let mut text = text.replace("\\\n", " ").replace("$(MAKE)", "make");
    for [name, value] in groups(r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*([^$\n]*)$", &text) {
        text = text.replace(&format!("$({name})"), &value).replace(&format!("${{{name}}}"), &value);
    }
    let target = |[name, needs, recipe]: [String; 3]| {
        let recipe: String = recipe.lines().map(|line| shell_line(line, false)).collect();
        Script { name, body: format!("make -- {needs}\n{recipe}"), keys: String::new() }
    };
    let rule = r"(?m)^@?(\w[\w./-]*)[^:=\n]*:([^=\n][^\n]*)?$((?:\n+[\t #].*)*)";
    groups(rule, &text).into_iter().map(target).collect()
}

/// In make and tox, a `-` before a command lets it fail.
fn shell_line(line: &str, may_fail: bool) -> String {
    let line = line.trim().trim_start_matches('@');
    let ending = if may_fail || line.starts_with('-') { " || true" } else { "" };
    format!("{}{ending}\n", line.trim_start_matches(['-', '@', ' ']))
}
