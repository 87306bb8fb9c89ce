//! Bytes to text, without guessing between encodings that cannot be told apart.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};

const RESAVE: &str = "save it as UTF-8, for example with `iconv -f ITS_ENCODING -t UTF-8`";

/// Text as editors save it: UTF-8 or UTF-16, with or without a BOM, with any line ending.
pub fn decode(bytes: &[u8], shown_path: &str) -> Result<String> {
    let refuse = |message, line| Error::bad_input(message, RESAVE).at(shown_path, line);
    let text = if let Some(text) = utf16(bytes) {
        text
    } else if bytes.contains(&0) {
        return Err(refuse("this is a binary file, or text in neither UTF-8 nor UTF-16", None));
    } else {
        let text = str::from_utf8(bytes).map_err(|_| {
            let good = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            let line = with_line_feeds(good).split('\n').count();
            refuse(
                "this line is not UTF-8, and legacy encodings are not guessed",
                line.try_into().ok(),
            )
        })?;
        text.to_owned()
    };
    Ok(with_line_feeds(text.trim_start_matches('\u{feff}').trim_end_matches('\x1a')))
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// Without a BOM, the right byte order is the one that shows more ASCII: spaces and line ends.
fn utf16(bytes: &[u8]) -> Option<String> {
    let read = |encoding: &'static Encoding| {
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        let is_binary =
            |c: char| c.is_control() && !c.is_whitespace() && !matches!(c, '\x1a' | '\x1b');
        (!text.contains(is_binary)).then(|| text.into_owned())
    };
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding == UTF_16LE || encoding == UTF_16BE => read(encoding),
        None if bytes.contains(&0) => {
            let ascii = |text: &String| text.chars().filter(char::is_ascii).count();
            // A stray NUL in 8-bit text also makes one ASCII character, among many that are not.
            let is_plausible = |text: &String| ascii(text) > 1 && ascii(text) * 400 > bytes.len();
            [UTF_16BE, UTF_16LE].into_iter().filter_map(read).filter(is_plausible).max_by_key(ascii)
        }
        _ => None,
    }
}
