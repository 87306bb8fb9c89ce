//! Splits shell text into commands, and says of each whether its failure counts.

use crate::pattern::{groups, matches};

pub struct ShellCommand {
    pub words: Vec<String>,
    /// As it is written.
    pub text: String,
    pub may_fail: bool,
    /// The `if`s around it.
    pub conditions: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Shell {
    /// `set -e`
    pub stops_at_failure: bool,
    /// `set -o pipefail`
    pub sees_into_pipes: bool,
}

/// A command, and the operator after it.
const PIECE: &str =
    r#"((?:"[^"]*"|'[^']*'|\$\{\{.*?\}\}|[<>]&|&>|\S#|[^;&|#])+)(&&|\|\||[;|&]|#.*|$)"#;
/// What passes a failure on.
const FAILS: &str = r"\b(exit|return)\b\s*($|[^0\s])|\b(false|die|fail)\b|\w=";

pub fn commands(text: &str, mut shell: Shell) -> Vec<ShellCommand> {
    let text = text.replace("\\\n", " ");
    let lines: Vec<_> =
        text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    let reads_status = text.contains("$?");
    let (mut found, mut conditions) = (Vec::new(), Vec::new());
    for (number, line) in lines.iter().enumerate() {
        let pieces = groups::<2>(PIECE, line);
        for (at, [piece, operator]) in pieces.iter().enumerate() {
            let piece = piece.trim().trim_start_matches("then ").trim_start_matches("do ");
            let piece = piece.trim_matches(['(', ')', ' ']);
            let words = shlex::split(piece)
                .unwrap_or_else(|| piece.split_whitespace().map(str::to_owned).collect());
            match words.first().map_or("", String::as_str) {
                "fi" => drop(conditions.pop()),
                "exit" if at == 0 && conditions.is_empty() => return found,
                "set" if matches(r" \+\w*e", piece) => shell.stops_at_failure = false,
                "set" if matches(r" -\w*e|errexit", piece) => shell.stops_at_failure = true,
                _ => {}
            }
            let rest = &pieces[at..];
            let fallback = rest.iter().take_while(|it| it[1] != ";").position(|it| it[1] == "||");
            let passes_on = |at: usize| {
                rest[at + 1..].iter().any(|it| matches(FAILS, &it[0]) || it[0].trim() == "{")
            };
            let is_last =
                number + 1 == lines.len() && rest.iter().rev().skip(1).all(|it| it[1] != ";");
            let may_fail = match fallback {
                Some(at) => !passes_on(at),
                None if operator == "|" => !shell.sees_into_pipes,
                None => {
                    !shell.stops_at_failure
                        && !is_last
                        && !reads_status
                        && !piece.starts_with("if ")
                }
            };
            let is_if = piece.starts_with("if ");
            found.push(ShellCommand {
                words,
                text: piece.to_owned(),
                may_fail,
                conditions: conditions.clone(),
            });
            conditions.extend(is_if.then(|| piece.to_owned()));
        }
    }
    found
}
