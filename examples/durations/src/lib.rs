//! Durations as people write them: `1h30m`.

const UNITS: [(char, u64); 3] = [('h', 3600), ('m', 60), ('s', 1)];

/// Writes a number of seconds in the largest units that fit.
pub fn format(mut seconds: u64) -> String {
    let mut text = String::new();
    for (letter, size) in UNITS {
        if seconds >= size || (size == 1 && text.is_empty()) {
            text += &format!("{}{letter}", seconds / size);
            seconds %= size;
        }
    }
    text
}
