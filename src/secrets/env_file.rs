//! Reading `.env` files.

use std::path::Path;

use super::values::Variable;
use crate::disk;

const LARGEST_FILE: u64 = 1 << 20;

/// `.env`, `.env.local`, `.envrc`, `prod.env` and their like.
pub fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let rest = name.strip_prefix(".env");
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
        || name.ends_with(".env")
        || [".envrc", ".flaskenv", ".dev.vars"].contains(&name)
}

/// Nothing for what is no plain file: a password manager may serve one through a pipe.
pub(super) fn read(top: &Path, file: &str) -> Vec<Variable> {
    let path = top.join(file);
    let bytes = path.is_file().then(|| disk::read_start(&path, LARGEST_FILE).ok()).flatten();
    let bytes = bytes.unwrap_or_default();
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    parse(&text, file)
}

/// Loaders disagree about `$`, `#`, spaces and quotes, so each value also counts as it is written.
pub(super) fn parse(text: &str, file: &str) -> Vec<Variable> {
    let parsed = dotenvy::from_read_iter(text.as_bytes()).flatten();
    let mut pairs = Vec::new();
    for pair in parsed.chain(text.lines().filter_map(as_written)) {
        if !pairs.contains(&pair) {
            pairs.push(pair);
        }
    }
    let variable = |(name, value)| Variable { name, value, file: Some(file.to_owned()) };
    pairs.into_iter().map(variable).collect()
}

/// A line that is commented out counts too: its value mostly still works.
fn as_written(line: &str) -> Option<(String, String)> {
    let (name, rest) = line.trim_start_matches(['#', ' ', '\t']).split_once('=')?;
    let (name, rest) = (name.trim_start_matches("export ").trim(), rest.trim());
    let value = match rest.chars().next()? {
        quote @ ('"' | '\'' | '`') => rest.get(1..)?.split_once(quote)?.0,
        _ => rest.split(" #").next()?,
    };
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let is_literal = !value.contains("${") && !value.contains("$(");
    (is_name && is_literal).then(|| (name.to_owned(), value.to_owned()))
}
