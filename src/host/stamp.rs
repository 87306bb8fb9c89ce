//! A file's own proof that nobody has edited it. It travels with the file, to any clone.

use super::kit::File;

const END_OF_FIELDS: &str = "\n---\n";
const REMARK: &str =
    "\n# Written by `provegreen install`, which leaves it alone once you edit it: ";

/// Ends the file's front matter with a comment that holds its checksum.
pub fn add_to(File { path, text }: &File) -> String {
    text.replacen(END_OF_FIELDS, &format!("{REMARK}{}{END_OF_FIELDS}", checksum(path, text)), 1)
}

/// The file as it was written, unless it was edited or renamed. Git may change its line endings.
pub fn if_intact(path: &str, bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok()?.replace("\r\n", "\n");
    let (fields, rest) = text.split_once(REMARK)?;
    let (sum, body) = rest.split_once(END_OF_FIELDS)?;
    (sum == checksum(path, &[fields, body].join(END_OF_FIELDS))).then_some(text)
}

pub fn is_on(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).contains(REMARK)
}

/// FNV-1a. The standard library's hash may change between releases.
fn checksum(path: &str, text: &str) -> String {
    let step = |sum: u64, byte| (sum ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", path.bytes().chain(text.bytes()).fold(0xcbf2_9ce4_8422_2325, step))
}
