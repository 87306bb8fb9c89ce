//! Bytes to text and back, with no byte lost on the way.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EncoderResult, Encoding, GB18030, GBK, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Charset {
    Utf8,
    Utf16Le,
    Utf16Be,
    Legacy(&'static Encoding),
}

impl Charset {
    /// The text, BOM included, in the first charset that gives the same bytes back.
    pub fn decode(bytes: &[u8]) -> Option<(Self, String)> {
        Self::candidates(bytes).into_iter().find_map(|charset| {
            let text =
                charset.encoding().decode_without_bom_handling_and_without_replacement(bytes)?;
            (!text.contains('\0') && charset.encode(&text) == bytes)
                .then(|| (charset, text.into_owned()))
        })
    }

    fn candidates(bytes: &[u8]) -> Vec<Self> {
        let zeros_from = |start| bytes.iter().skip(start).step_by(2).filter(|it| **it == 0).count();
        match bytes {
            [0xff, 0xfe, ..] => vec![Self::Utf16Le],
            [0xfe, 0xff, ..] => vec![Self::Utf16Be],
            // One stray zero does not make UTF-16.
            _ if zeros_from(1) > zeros_from(0).max(1) => vec![Self::Utf16Le],
            _ if zeros_from(0) > 1 => vec![Self::Utf16Be],
            _ if str::from_utf8(bytes).is_ok() => vec![Self::Utf8],
            _ => {
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(bytes, true);
                match detector.guess(None, Utf8Detection::Deny) {
                    // The detector has one name for GBK and for its superset.
                    guess if guess == GBK => vec![Self::Legacy(GBK), Self::Legacy(GB18030)],
                    guess => vec![Self::Legacy(guess)],
                }
            }
        }
    }

    fn encoding(self) -> &'static Encoding {
        match self {
            Self::Utf8 => encoding_rs::UTF_8,
            Self::Utf16Le => UTF_16LE,
            Self::Utf16Be => UTF_16BE,
            Self::Legacy(encoding) => encoding,
        }
    }

    /// Its name, and the first letter of `text` that it lacks.
    pub fn missing_letter(self, text: &str) -> Option<(&'static str, char)> {
        let Self::Legacy(encoding) = self else { return None };
        let is_missing = |c: &char| encoding.encode(c.encode_utf8(&mut [0; 4])).2;
        let mut letters = text.chars().filter(|c| !c.is_ascii() && c.is_alphabetic());
        Some((encoding.name(), letters.find(is_missing)?))
    }

    /// A character that the charset lacks becomes an escape, such as `\u{2192}`.
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Legacy(encoding) => encode_legacy(encoding, text),
        }
    }
}

fn encode_legacy(encoding: &'static Encoding, mut rest: &str) -> Vec<u8> {
    const WIDEST: usize = 4;
    let mut encoder = encoding.new_encoder();
    let mut bytes = Vec::new();
    while !rest.is_empty() {
        bytes.reserve(WIDEST * (rest.len() + 1));
        let (result, read) =
            encoder.encode_from_utf8_to_vec_without_replacement(rest, &mut bytes, false);
        if let EncoderResult::Unmappable(missing) = result {
            bytes.extend(missing.escape_unicode().to_string().bytes());
        }
        rest = &rest[read..];
    }
    bytes
}
