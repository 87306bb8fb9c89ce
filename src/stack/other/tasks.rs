//! The targets of a Makefile or a justfile.

use crate::pattern::groups;
use crate::stack::common::scripts::{Fallback, Invocation, Script, ScriptRunner, shell_line};

pub const MAKE: ScriptRunner = ScriptRunner {
    programs: "make just",
    files: "Makefile makefile GNUmakefile justfile Justfile",
    read: |_, text| targets(text),
    invocation: |program, arguments| {
        let is_bare = program == "make" && arguments.is_empty();
        Some(Invocation::of(arguments, if is_bare { Fallback::First } else { Fallback::Nothing }))
    },
    stops_at_failure: true,
};

fn targets(text: &str) -> Vec<Script> {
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
