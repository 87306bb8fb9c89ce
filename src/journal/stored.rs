//! Reading a plan or settings that another version stored.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::{Path, Segment};

/// Passes over the keys that this version does not know, which in `provegreen.toml` are mistakes.
pub(super) fn read<T: DeserializeOwned>(stored: &Value) -> Result<T, String> {
    let mut value = stored.clone();
    loop {
        let fault = match serde_path_to_error::deserialize(&value) {
            Ok(read) => return Ok(read),
            Err(fault) => fault,
        };
        let is_unknown = fault.inner().to_string().starts_with("unknown field");
        if !is_unknown || remove(&mut value, fault.path()).is_none() {
            return Err(fault.to_string());
        }
    }
}

fn remove(mut value: &mut Value, path: &Path) -> Option<Value> {
    let mut segments = path.iter();
    let Segment::Map { key } = segments.next_back()? else { return None };
    for segment in segments {
        value = match segment {
            Segment::Seq { index } => value.get_mut(index)?,
            Segment::Map { key } | Segment::Enum { variant: key } => value.get_mut(key)?,
            Segment::Unknown => return None,
        };
    }
    value.as_object_mut()?.shift_remove(key)
}
