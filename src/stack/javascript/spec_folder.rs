//! `spec/` holds the tests where Jasmine's habits rule, and elsewhere code about a specification.

use serde_json::Value;

use super::syntax::JavaScript;
use crate::paths::{folder, joined, stem};
use crate::stack::common::conventions::SharedFolder;
use crate::syntax::Source;
use crate::syntax::file::File;
use crate::syntax::tree::Node;

pub const FOLDER: SharedFolder = SharedFolder { name: "spec", paths_used_by, is_for_a_tool };

const ENTRY_POINTS: [&str; 7] = ["main", "module", "browser", "types", "bin", "exports", "imports"];

fn paths_used_by(path: &str, text: &str) -> Vec<String> {
    if path == "package.json" {
        let manifest: Value = serde_json::from_str(text).unwrap_or_default();
        let entries = ENTRY_POINTS.iter().filter_map(|key| manifest.get(key)).flat_map(strings);
        return entries.map(|entry| joined("", entry)).collect();
    }
    let code =
        Source { language: &JavaScript, path, text, is_test: false, is_in_test_folder: false };
    code.read(modules).iter().flatten().map(|module| resolved(path, module)).collect()
}

/// Further down, such a name may be the product's, as `src/app/app.config.ts` is.
fn is_for_a_tool(path: &str) -> bool {
    let is_marked = [".config.", ".setup."].iter().any(|mark| path.contains(mark));
    is_marked && !path.contains('/') || stem(path) == "setupTests"
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(entries) => entries.values().flat_map(strings).collect(),
        Value::Array(entries) => entries.iter().flat_map(strings).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

fn modules(file: &File) -> Vec<String> {
    let passed_on =
        file.root.children().filter_map(|it| it.field("source")).filter_map(Node::string);
    file.imports.iter().map(|import| import.module.clone()).chain(passed_on).collect()
}

/// An alias for the root is a sign such as `@/`, `~/` or `#`.
fn resolved(user: &str, module: &str) -> String {
    // Of a computed name, only the start is known.
    let module = module.trim_start_matches(['`', '"', '\'']);
    let start = module.split(['$', '"', '\'']).next().unwrap_or_default();
    let module = if start == module { module.to_owned() } else { format!("{start}*") };
    match module.starts_with('.') {
        true => joined(folder(user), &module),
        false => module.trim_start_matches(['@', '~', '#', '/']).to_owned(),
    }
}
