//! Questions about a project's files that are not source code.

use std::collections::BTreeSet;

use serde_json::Value;

use super::common::conventions::{Manifests, PackageList};
use super::list;
use crate::paths::{extension, folder, is_within};
use crate::pattern::{Words, groups};

const DOCS: Words = Words("adoc markdown md rst");
const ILLUSTRATIONS: Words = Words("bench benches benchmark benchmarks docs example examples");
const PLAIN_TEXT: Words = Words("html txt");
const STRUCTURED_DATA: Words =
    Words("bin csv dat expected golden in json jsonl out png tsv xml yaml yml");

pub fn is_docs(path: &str) -> bool {
    DOCS.has(extension(path))
}

/// Whether the file shows how the product is used, or how fast it is.
pub fn is_illustration(path: &str) -> bool {
    let mut above_sources = folder(path).split('/').take_while(|it| *it != "src");
    ILLUSTRATIONS.iter().any(|top| is_within(path, top)) || above_sources.any(|it| it == "examples")
}

pub fn is_data(path: &str) -> bool {
    PLAIN_TEXT.has(extension(path)) || is_structured_data(path)
}

/// Whether it could hold a table of inputs and answers.
pub fn is_structured_data(path: &str) -> bool {
    STRUCTURED_DATA.has(extension(path))
}

fn manifests() -> impl Iterator<Item = &'static Manifests> {
    list::conventions().map(|it| &it.manifests)
}

pub fn is_manifest(path: &str) -> bool {
    manifests().any(|it| it.files.has_file(path))
}

pub fn is_manifest_even_among_tests(path: &str) -> bool {
    manifests().any(|it| it.even_among_tests.has_file(path))
}

/// Whether a file of this name makes its folder the root of a project.
pub fn marks_a_root(name: &str) -> bool {
    manifests().any(|it| it.root_markers.has_file(name))
}

pub fn is_in_a_library(path: &str) -> bool {
    let mut folders = manifests().flat_map(|it| it.library_folders.iter());
    folders.any(|folder| path.contains(&format!("{folder}/")))
}

/// The commands that a coding agent may run without asking, sorted.
pub fn usual_commands() -> BTreeSet<&'static str> {
    list::conventions().flat_map(|it| it.usual_commands).copied().collect()
}

/// The packages that a manifest depends on. Empty for any other file, or one that does not parse.
pub fn packages_in(path: &str, text: &str) -> BTreeSet<String> {
    let mut lists = manifests().flat_map(|it| it.package_lists);
    match lists.find(|(files, _)| files.has_file(path)).map(|(_, list)| list) {
        Some(PackageList::JsonTables) => in_tables(&serde_json::from_str(text).unwrap_or_default()),
        Some(PackageList::TomlTables) => in_tables(&toml::from_str(text).unwrap_or_default()),
        Some(PackageList::Pattern(pattern)) => {
            groups::<1>(pattern, text).into_iter().flatten().collect()
        }
        None => BTreeSet::new(),
    }
}

fn in_tables(table: &Value) -> BTreeSet<String> {
    let entries = table.as_object().into_iter().flatten();
    let names = entries.flat_map(|(key, value)| match key.as_str() {
        "optional-dependencies" | "dependency-groups" => value
            .as_object()
            .into_iter()
            .flat_map(|groups| groups.values())
            .flat_map(listed)
            .collect(),
        _ if key.to_lowercase().ends_with("dependencies") => listed(value),
        _ => in_tables(value),
    });
    names.collect()
}

/// The keys of a table, or the names in a list of requirements such as `pytest>=8`.
fn listed(value: &Value) -> BTreeSet<String> {
    let keys = value.as_object().into_iter().flat_map(|table| table.keys()).map(String::as_str);
    let requirements = value.as_array().into_iter().flatten().filter_map(Value::as_str);
    let names = requirements.filter_map(|it| it.split(|c| " <>=!~[;@".contains(c)).next());
    keys.chain(names).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_manifest_gives_its_packages() {
        for (path, text, names) in [
            ("a/package.json", r#"{"name": "a", "devDependencies": {"@x/y": "1"}}"#, "@x/y"),
            ("Cargo.toml", "[package]\nname = 'a'\n[dev-dependencies]\nb = '1'", "b"),
            (
                "pyproject.toml",
                "[project]\ndependencies = ['a>=1']\n[dependency-groups]\nt = ['b[c]']",
                "a b",
            ),
            ("requirements-dev.txt", "# why\n-r more.txt\nfreezegun==1.5", "freezegun"),
            ("T.csproj", r#"<PackageReference Version="1" Include="Moq" />"#, "Moq"),
            ("pom.xml", "<artifactId>a</artifactId><dependency>\n<artifactId>b</artifactId>", "b"),
            ("build.gradle.kts", r#"testImplementation("org.a:b:1.0")"#, "org.a:b"),
            ("go.mod", "module a.io/m\nrequire (\n\ta.io/b v1.0.0\n)", "a.io/b"),
            ("notes.txt", "words", ""),
        ] {
            assert_eq!(Vec::from_iter(packages_in(path, text)).join(" "), names, "{path}");
        }
    }
}
