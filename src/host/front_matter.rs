//! Markdown that opens with YAML fields.

use serde_json::Value;

/// Writes the fields that are not null. A JSON string is a YAML one too, whatever it holds.
pub fn document(fields: &Value, body: &str) -> String {
    let field = |(key, value): (&String, &Value)| match value {
        Value::Null => String::new(),
        Value::Array(items) => {
            format!("{key}:\n") + &items.iter().map(|it| format!("  - {it}\n")).collect::<String>()
        }
        // Tools that only skim the fields would take quotes for a part of the name.
        Value::String(name) if key == "name" => format!("{key}: {name}\n"),
        _ => format!("{key}: {value}\n"),
    };
    let fields: String = fields.as_object().into_iter().flatten().map(field).collect();
    format!("---\n{fields}---\n\n{}\n", body.trim().replace("\r\n", "\n"))
}
