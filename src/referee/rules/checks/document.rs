//! Reads and writes files of settings, whatever their format.

use serde_json::{Map, Value};
use yaml_rust2::{Yaml, YamlLoader};

use super::pattern::{groups, is_named};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Toml,
    Json,
    Yaml,
    Ini,
    Xml,
    /// One file pattern on each line.
    Ignore,
    /// A program, such as `eslint.config.js`.
    Code,
}

const FORMATS: &[(&str, Format)] = &[
    ("*.toml staticcheck.conf .cargo/config", Format::Toml),
    ("*.json *.jsonc .eslintrc .nycrc .c8rc", Format::Json),
    ("*.yml *.yaml", Format::Yaml),
    ("*.ini *.cfg *rc .flake8 .bandit .editorconfig *.globalconfig", Format::Ini),
    ("*.xml *.csproj *.props *.targets *.ruleset", Format::Xml),
    (".*ignore", Format::Ignore),
];

impl Format {
    pub fn of(path: &str) -> Self {
        FORMATS.iter().find(|(names, _)| is_named(names, path)).map_or(Self::Code, |it| it.1)
    }

    /// `None` if the text is not valid, or the format has no keys.
    pub fn parse(self, text: &str) -> Option<Value> {
        let text = text.trim_start_matches('\u{feff}');
        match self {
            Self::Toml => toml::from_str(text).ok(),
            Self::Json => jsonc_parser::parse_to_value(text, &Default::default()).ok()?.map(json),
            Self::Yaml => YamlLoader::load_from_str(text).ok()?.pop().map(yaml),
            Self::Ini => Some(ini(text)),
            Self::Xml | Self::Ignore | Self::Code => None,
        }
    }

    pub fn write(self, value: &Value) -> Option<String> {
        match self {
            Self::Toml => toml::to_string(value).ok(),
            Self::Ini => {
                let pair = |(key, value): (&String, &Value)| {
                    format!("{key} = {}\n", scalar(value).replace('\n', "\n    "))
                };
                let section = |(name, keys): (&String, &Value)| {
                    let header =
                        if name.is_empty() { String::new() } else { format!("[{name}]\n") };
                    header + &entries(keys).map(pair).collect::<String>()
                };
                Some(entries(value).map(section).collect())
            }
            // JSON is YAML too.
            _ => serde_json::to_string_pretty(value).ok(),
        }
    }
}

fn json(value: jsonc_parser::JsonValue) -> Value {
    use jsonc_parser::JsonValue as Json;
    match value {
        Json::String(text) => text.as_ref().into(),
        Json::Number(digits) => digits.parse().unwrap_or_default(),
        Json::Boolean(flag) => flag.into(),
        Json::Array(items) => items.into_iter().map(json).collect(),
        Json::Object(keys) => {
            keys.into_iter().map(|(key, it)| (key.to_string(), json(it))).collect()
        }
        Json::Null => Value::Null,
    }
}

fn yaml(value: Yaml) -> Value {
    match value {
        Yaml::String(text) | Yaml::Real(text) => text.into(),
        Yaml::Integer(number) => number.into(),
        Yaml::Boolean(flag) => flag.into(),
        Yaml::Array(items) => items.into_iter().map(yaml).collect(),
        Yaml::Hash(keys) => {
            let mut map = Map::new();
            for (key, value) in keys.into_iter().map(|(key, it)| (scalar(&yaml(key)), yaml(it))) {
                match value {
                    Value::Object(merged) if key == "<<" => map.extend(merged),
                    value => drop(map.insert(key, value)),
                }
            }
            map.into()
        }
        _ => Value::Null,
    }
}

fn ini(text: &str) -> Value {
    let mut sections = Value::from(Map::new());
    let (mut section, mut key, mut depth) = ("", "", 0);
    for line in
        text.lines().filter(|it| !it.trim().is_empty() && !it.trim().starts_with(['#', ';']))
    {
        let indent = line.len() - line.trim_start().len();
        if !key.is_empty() && indent > depth {
            sections[section][key] =
                format!("{}\n{}", scalar(&sections[section][key]), line.trim()).into();
        } else if let Some(name) = line.trim().strip_prefix('[').and_then(|it| it.strip_suffix(']'))
        {
            (section, key) = (name, "");
            if sections[section].is_null() {
                sections[section] = Map::new().into();
            }
        } else if let Some((name, value)) = line.split_once(['=', ':']) {
            (key, depth) = (name.trim(), indent);
            sections[section][key] = value.trim().into();
        }
    }
    sections
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A value that is one text or a list of them.
pub fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Null | Value::Object(_) => Vec::new(),
        one => vec![scalar(one)],
    }
}

pub fn dotted(outer: &str, key: &str) -> String {
    if outer.is_empty() { key.to_owned() } else { format!("{outer}.{key}") }
}

/// The dotted key of an XML element. A Maven plugin is told from the others by its name.
pub fn key_of(element: roxmltree::Node) -> String {
    let outer = element.parent_element().map(key_of).unwrap_or_default();
    let id = element.children().find(|it| it.tag_name().name() == "artifactId");
    let id = id.filter(|_| !outer.is_empty()).and_then(|it| it.text());
    let label = id.map(|id| format!("[{id}]")).unwrap_or_default();
    dotted(&outer, &format!("{}{label}", element.tag_name().name()))
}

pub fn xml(text: &str) -> Option<roxmltree::Document<'_>> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    roxmltree::Document::parse_with_options(text, options).ok()
}

/// One value, or one entry of a list.
#[derive(Clone, PartialEq)]
pub struct Setting {
    pub key: String,
    pub value: String,
}

/// All that a file sets.
pub fn settings(path: &str, text: &str) -> Vec<Setting> {
    let (format, mut found) = (Format::of(path), Vec::new());
    let mut add = |key: &str, value: &str| {
        let is_list = matches!(format, Format::Ini | Format::Xml);
        let parts = value.split(|c: char| is_list && (c.is_whitespace() || c == ',' || c == ';'));
        let parts = parts.filter(|it| !it.is_empty() && !it.starts_with("$("));
        found.extend(parts.map(|it| Setting { key: key.to_owned(), value: it.to_owned() }));
        for [flag, floor] in groups(r"--([\w-]*fail-under)[= ](\d+)", value) {
            found.push(Setting { key: dotted(key, &flag), value: floor });
        }
    };
    match format {
        Format::Ignore => {
            let lines = text.lines().map(str::trim).filter(|it| !it.starts_with(['#', '!']));
            lines.for_each(|line| add("exclude", line));
        }
        Format::Xml => {
            for element in
                xml(text).iter().flat_map(|it| it.descendants()).filter(|it| it.is_element())
            {
                let key = key_of(element);
                add(&key, element.text().unwrap_or_default());
                match element.attribute("name").zip(element.attribute("value")) {
                    Some((name, value)) => add(&dotted(&key, name), value),
                    None => element
                        .attributes()
                        .for_each(|it| add(&dotted(&key, it.name()), it.value())),
                }
            }
        }
        Format::Code => {
            let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            let code = lines.collect::<Vec<_>>().join("\n");
            let pair =
                r#"([\w@/.-]+)["']?\s*[:=(]\s*(\[[^\]{]*|"[^"\n]*"|'[^'\n]*'|true|false|[\d.]+)"#;
            for [key, value] in groups(pair, &code) {
                let values = value.split(['[', ',']).map(|it| it.trim().trim_matches(['"', '\'']));
                values.for_each(|value| add(&key, value));
            }
            code.matches("-Werror").for_each(|_| add("warningsAsErrors", "true"));
        }
        _ => flatten("", &format.parse(text).unwrap_or_default(), &mut add),
    }
    found
}

fn flatten(key: &str, value: &Value, add: &mut impl FnMut(&str, &str)) {
    match value {
        Value::Object(keys) => {
            keys.iter().for_each(|(name, it)| flatten(&dotted(key, name), it, add))
        }
        Value::Array(items) => items.iter().for_each(|it| flatten(key, it, add)),
        Value::Null => {}
        one => add(key, &scalar(one)),
    }
}
