//! The formats of files of settings, all read as JSON values.

use serde_json::{Map, Value};
use yaml_rust2::{Yaml, YamlLoader};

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

impl Format {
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
