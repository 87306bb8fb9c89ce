//! The file's JSON Schema, for editors.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::{Config, FILE, role_keys};

impl Config {
    pub fn schema() -> Value {
        let settings = SchemaSettings::draft07()
            .with(|it| it.inline_subschemas = true)
            .with_transform(RecursiveTransform(without_null));
        let mut schema = settings.into_generator().into_root_schema_for::<Self>().to_value();
        schema["title"] = FILE.into();
        schema["properties"]["roles"]["propertyNames"] = json!({"enum": role_keys()});
        schema
    }
}

/// TOML has no null: an optional key is left out. A table's defaults are given by its keys.
fn without_null(schema: &mut Schema) {
    if schema.get("default").is_some_and(|it| it.is_null() || it.is_object()) {
        schema.remove("default");
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let [kept, null] = types.as_slice()
        && null == "null"
    {
        schema.insert("type".into(), kept.clone());
    }
}
