//! Text cut into words, for rules that go by names.

use crate::text::is_name_character;

/// Whether `word` stands in `text`, and not as a part of a longer name.
pub fn has_word(text: &str, word: &str) -> bool {
    let mut places = text.match_indices(word).filter(|_| !word.is_empty());
    places.any(|(start, _)| {
        !text[..start].ends_with(is_name_character)
            && !text[start + word.len()..].starts_with(is_name_character)
    })
}

/// Lower-case words and numbers without leading zeros: `testAC01_b` is `test ac 1 b`.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    let mut last = ' ';
    for c in text.chars() {
        let continues = last.is_alphanumeric()
            && last.is_numeric() == c.is_numeric()
            && !(last.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if continues && word == "0" => *word = c.to_string(),
            Some(word) if continues => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        last = c;
    }
    words
}
