//! What a file of settings sets, whatever its format.

use serde_json::Value;

use crate::pattern::groups;
use crate::stack::common::format::{Format, scalar};
use crate::stack::tools;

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
    let (format, mut found) = (tools::format_of(path), Vec::new());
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
