//! How Rust spells its mutants.

use crate::pattern::Words;
use crate::syntax::mutant::{MutantSpelling, WrongResult};

pub const SPELLING: MutantSpelling = MutantSpelling {
    has_tail_values: true,
    adjusters: Words("trim trim_start trim_end abs round"),
    opposites: &[("min", "max"), ("any", "all"), ("starts_with", "ends_with"), ("floor", "ceil")],
    ..MutantSpelling::with_braces(wrong_results, super::switch::SPELLING)
};

const INTEGERS: Words = Words("i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize");

/// A result is bound to its declared type, and then changed in place.
fn wrong_results(value: &str, declared: Option<&str>) -> Vec<WrongResult> {
    let is_empty = matches!(value, "None" | "vec![]" | "Vec::new()") || value.starts_with("Err(");
    let Some(declared) = declared.filter(|it| !is_empty && !it.contains("impl ")) else {
        return Vec::new();
    };
    let changed = |change: String| {
        format!("({{ let mut it: {declared} = {value}; {{ let it = &mut it; {change} }} it }})")
    };
    let details = [
        ("is reversed", "Vec", "it.reverse();"),
        ("lacks its end", "Vec", "it.pop();"),
        ("lacks its end", "String", "it.pop();"),
        ("has a space at its end", "String", "it.push(' ');"),
        ("is in capitals", "String", "it.make_ascii_uppercase();"),
        ("is slightly off", "f64", "*it *= 1.0001;"),
    ];
    let details = details.into_iter().filter_map(|(how, name, change)| {
        let of_type = |declared: &str| (split(declared).0 == name).then(|| change.to_owned());
        Some(WrongResult::detail(how, changed(within(declared, &of_type)?)))
    });
    let other = within(declared, &another)
        .or_else(|| (split(declared).0 == "Option").then(|| "*it = None;".to_owned()));
    other.map(changed).map(WrongResult::other).into_iter().chain(details).collect()
}

/// Makes `change` to the value that an `Option` or a `Result` holds, or else to the value itself.
fn within(declared: &str, change: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    match split(declared) {
        ("Option", inner) => Some(format!("if let Some(it) = it {{ {} }}", within(inner, change)?)),
        ("Result", inner) => Some(format!("if let Ok(it) = it {{ {} }}", within(inner, change)?)),
        _ => change(declared),
    }
}

/// A statement that turns `*it` into another value of the same shape.
fn another(declared: &str) -> Option<String> {
    Some(match split(declared) {
        ("bool", _) => "*it = !*it;".to_owned(),
        ("f32" | "f64", _) => "*it += 1.0;".to_owned(),
        ("char", _) => "*it = if *it == 'X' { 'Y' } else { 'X' };".to_owned(),
        ("String", _) => {
            "let end = it.pop(); it.push(if end == Some('X') { 'Y' } else { 'X' });".into()
        }
        ("Vec", inner) => match within(inner, &another) {
            Some(change) => format!("for it in it.iter_mut() {{ {change} }}"),
            None => "it.pop();".to_owned(),
        },
        (name, _) if INTEGERS.has(name) => "*it ^= 1;".to_owned(),
        (name, _) if name.starts_with('&') && name.rsplit([' ', '&']).next() == Some("str") => {
            r#"*it = if *it == "X" { "Y" } else { "X" };"#.to_owned()
        }
        _ => return None,
    })
}

/// A type's name without its path, and its first argument.
fn split(declared: &str) -> (&str, &str) {
    let (path, arguments) = declared.split_once('<').unwrap_or((declared, ""));
    let mut depth = 0;
    let first = arguments.split(|letter| {
        depth += i32::from("<([".contains(letter)) - i32::from(">)]".contains(letter));
        depth < 0 || depth == 0 && letter == ','
    });
    let name =
        if path.starts_with(['&', '(']) { path } else { path.rsplit("::").next().unwrap_or(path) };
    (name.trim(), { first }.next().unwrap_or_default().trim())
}
