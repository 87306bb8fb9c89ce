//! What `pyproject.toml`, `Pipfile`, setuptools' files and lists of requirements declare.

use serde_json::Value;

use super::requirement;
use crate::domain::{Package, Requirement};
use crate::paths;
use crate::pattern::Words;
use crate::stack::common::ecosystem::Declaration;

pub const PROJECT_FILES: Words = Words("pyproject.toml setup.cfg setup.py");

pub fn is_manifest(path: &str) -> bool {
    PROJECT_FILES.has_file(path)
        || paths::file_name(path) == "Pipfile"
        || matches!(paths::extension(path), "txt" | "in") && path.contains("requirements")
}

pub fn declarations(path: &str, text: &str) -> Vec<Declaration> {
    let tables = |is_list| in_tables(&toml::from_str(text).unwrap_or_default(), is_list, false);
    match paths::file_name(path) {
        "pyproject.toml" => {
            tables(|key| key.ends_with("dependencies") || key == "dependency-groups")
        }
        "Pipfile" => tables(|key| key.ends_with("packages")),
        "setup.py" => text.split(['"', '\'']).skip(1).step_by(2).filter_map(declaration).collect(),
        _ => text.lines().filter_map(|line| declaration(line.split(" #").next()?)).collect(),
    }
}

fn declaration(words: &str) -> Option<Declaration> {
    Some((requirement::parse(words)?, words.trim().to_owned()))
}

/// `is_list` knows the keys under which dependencies stand, and `in_list` says that `value` does.
fn in_tables(value: &Value, is_list: fn(&str) -> bool, in_list: bool) -> Vec<Declaration> {
    let from_entry = |(key, value): (&String, &Value)| {
        if !in_list || value.is_array() {
            return in_tables(value, is_list, in_list || is_list(key));
        }
        let extras = value["extras"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let extras = extras.map(Package::normal_name).collect();
        vec![(Requirement { extras, ..Requirement::named(key) }, value.to_string())]
    };
    match value {
        Value::Object(table) => table.iter().flat_map(from_entry).collect(),
        Value::Array(list) if in_list => {
            list.iter().filter_map(Value::as_str).filter_map(declaration).collect()
        }
        _ => Vec::new(),
    }
}
