//! The line above a block, which may name a file.

const BARE_NAMES: &[&str] = &["Dockerfile", "Gemfile", "Justfile", "LICENSE", "Makefile"];
const INTRODUCTIONS: &[&str] = &["file", "file name", "filename", "new file", "path"];

/// Takes off what models put around a name: `### 2. **File: `a.py`**:` is `a.py`.
pub fn clean(line: &str) -> &str {
    let is_decoration = |c: char| c.is_whitespace() || "#*`'\":：".contains(c);
    let mut name = line.trim_matches(is_decoration);
    if let Some((_, rest)) = name.split_once(' ').filter(|(word, _)| is_list_marker(word)) {
        name = rest.trim_matches(is_decoration);
    }
    let introduces =
        |words: &str| INTRODUCTIONS.contains(&&*words.trim_matches('*').to_lowercase());
    if let Some((_, rest)) = name.split_once(':').filter(|(words, _)| introduces(words)) {
        name = rest.trim_matches(is_decoration);
    }
    name
}

fn is_list_marker(word: &str) -> bool {
    let number = word.strip_suffix(['.', ')']);
    word == "-" || number.is_some_and(|number| number.parse::<u8>().is_ok())
}

pub fn looks_like_path(name: &str) -> bool {
    let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|c: char| c.is_ascii_alphabetic())
            && extension.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    });
    if name.contains(['`', '"', '<', '>', '|', ',', ';', '=', '，', '。', '：']) {
        return false;
    }
    match name.split_once(char::is_whitespace) {
        Some((first_word, _)) => first_word.contains('/') && has_extension,
        None => has_extension || name.contains('/') || BARE_NAMES.contains(&name),
    }
}
