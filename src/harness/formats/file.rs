//! A report's bytes as text.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::Unreadable;

pub const LARGEST_MIB: u64 = 128;

/// UTF-8 or UTF-16, with or without a BOM. Other bytes, which tests do print, are replaced.
pub fn read(path: &Path) -> Result<String, Unreadable> {
    let unreadable = |cause: io::Error| match cause.kind() {
        ErrorKind::NotFound => "was not written".to_owned(),
        _ => format!("cannot be read: {cause}"),
    };
    let about = path.metadata().map_err(unreadable)?;
    if !about.is_file() {
        return Err("is not a regular file".into());
    }
    if about.len() > LARGEST_MIB << 20 {
        return Err(format!("is larger than the limit of {LARGEST_MIB} MiB"));
    }
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(unreadable)?;
    file.take(about.len()).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(decode(&bytes))
}

/// Every format starts with an ASCII character, whose zero byte shows the order.
pub(super) fn decode(bytes: &[u8]) -> String {
    let without_bom = match bytes {
        [0, 1..=127, ..] => UTF_16BE,
        [1..=127, 0, ..] => UTF_16LE,
        _ => UTF_8,
    };
    without_bom.decode(bytes).0.into_owned()
}
