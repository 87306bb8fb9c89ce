//! The scripts in `package.json`.

use serde_json::Value;

use crate::pattern::is_one_of;
use crate::stack::common::format::{Format, entries, scalar};
use crate::stack::common::scripts::{Fallback, Invocation, Script, ScriptRunner};

pub const PACKAGE_MANAGERS: ScriptRunner = ScriptRunner {
    programs: "npm pnpm yarn bun nr run-s run-p npm-run-all turbo",
    files: "package.json",
    read,
    invocation,
    stops_at_failure: false,
};

fn read(_path: &str, text: &str) -> Vec<Script> {
    let script = |(name, body): (&String, &Value)| Script {
        name: name.clone(),
        body: scalar(body),
        keys: format!(r"^scripts\.(pre|post)?{}$", regex::escape(name)),
    };
    entries(&Format::Json.parse(text).unwrap_or_default()["scripts"]).map(script).collect()
}

fn invocation<'a>(program: &str, arguments: &[&'a str]) -> Option<Invocation<'a>> {
    let plain = Invocation::of(arguments, Fallback::Nothing);
    if plain.names.first().is_some_and(|it| is_one_of(it, "ci install i add exec dlx x")) {
        return None;
    }
    let passed_on = arguments.iter().skip_while(|it| **it != "--").skip(1);
    Some(Invocation {
        passed_on: passed_on.map(|it| format!(" {it}")).collect(),
        is_for_all_packages: program == "turbo"
            || arguments.iter().any(|it| is_one_of(it, "-r --recursive --workspaces")),
        hook_prefix: Some("pre"),
        built_in: (program == "bun").then_some("test"),
        ..plain
    })
}
