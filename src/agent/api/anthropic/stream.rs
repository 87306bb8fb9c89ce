//! Puts a streamed message together again.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

type Fields = Map<String, Value>;

/// The body that a request without streaming would have got. Nothing if `body` is no stream.
pub fn assemble(body: &str) -> Option<Value> {
    let data = body.lines().filter_map(|line| line.strip_prefix("data:"));
    let mut events = data.map(serde_json::from_str::<Value>).peekable();
    events.peek()?;
    let (mut blocks, mut usage) = (BTreeMap::<_, Fields>::new(), Fields::new());
    let mut stop_reason = Value::Null;
    // To pass over an event that cannot be read would leave a hole in a file.
    for event in events.map_while(Result::ok) {
        let index = event["index"].as_u64();
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => usage.extend(fields(&event["message"]["usage"])),
            "content_block_start" => {
                blocks.entry(index).or_default().extend(fields(&event["content_block"]));
            }
            "content_block_delta" => append(blocks.entry(index).or_default(), &event["delta"]),
            "message_delta" => {
                stop_reason = event["delta"]["stop_reason"].clone();
                usage.extend(fields(&event["usage"]));
            }
            "message_stop" => {
                let content: Value = blocks.into_values().filter_map(finished).collect();
                let message =
                    json!({"content": content, "stop_reason": stop_reason, "usage": usage});
                return Some(message);
            }
            "error" => return Some(event),
            _ => {}
        }
    }
    Some(json!({"error": "the stream broke off"}))
}

fn fields(object: &Value) -> impl Iterator<Item = (String, Value)> {
    let given = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| (name.clone(), value.clone()))
}

fn append(block: &mut Fields, delta: &Value) {
    for name in ["text", "thinking", "signature", "partial_json"] {
        if let Some(more) = delta[name].as_str()
            && let Value::String(text) = block.entry(name).or_insert_with(|| "".into())
        {
            text.push_str(more);
        }
    }
}

/// Nothing for a block of no text, which the API sends and does not take back.
fn finished(mut block: Fields) -> Option<Value> {
    if let Some(Value::String(json)) = block.shift_remove("partial_json")
        && !json.is_empty()
    {
        block.insert("input".into(), serde_json::from_str(&json).unwrap_or_default());
    }
    block.get("text").is_none_or(|text| text != "").then(|| block.into())
}
