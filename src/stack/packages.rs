//! The packages that a manifest depends on, by name.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use crate::paths;

/// Empty for a file that is no manifest, or does not parse.
pub fn named_in(path: &str, text: &str) -> BTreeSet<String> {
    let name = paths::file_name(path);
    let pattern = match name.rsplit('.').next().unwrap_or_default() {
        _ if name == "package.json" => {
            return in_tables(&serde_json::from_str(text).unwrap_or_default());
        }
        "toml" => return in_tables(&toml::from_str(text).unwrap_or_default()),
        "txt" if name.starts_with("requirements") => r"(?m)^([A-Za-z0-9][\w.-]*)",
        "csproj" | "props" => r#"<PackageReference\s[^>]*?Include="([^"]+)""#,
        "gradle" | "kts" => r#"["']([\w.-]+:[\w.-]+)[:"']"#,
        _ if name == "pom.xml" => r"(?s)<dependency>.*?<artifactId>([^<]+)",
        _ if name == "go.mod" => r"(?m)^\s*(?:require\s+)?(\S+/\S+) v\d",
        _ => return BTreeSet::new(),
    };
    let Ok(pattern) = Regex::new(pattern) else { return BTreeSet::new() };
    pattern.captures_iter(text).filter_map(|it| Some(it.get(1)?.as_str().to_owned())).collect()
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
            assert_eq!(Vec::from_iter(named_in(path, text)).join(" "), names, "{path}");
        }
    }
}
