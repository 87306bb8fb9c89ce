//! How a language spells its mutants.

use super::Rewrite;
use super::switch::SwitchSpelling;
use crate::pattern::Words;
use crate::syntax::tree::Node;

/// How a language spells the mistakes that are more than one token.
#[derive(Clone, Copy)]
pub struct MutantSpelling {
    /// What follows a condition to make it always true, and always false.
    pub fixed_truths: [&'static str; 2],
    /// A statement that does nothing.
    pub no_op: &'static str,
    /// A block's last expression is its value.
    pub has_tail_values: bool,
    /// Single quotes hold a character, and no text.
    pub has_characters: bool,
    /// An error type that the code is unlikely to mean. `None` where errors are values.
    pub other_error: Option<&'static str>,
    /// Methods and functions that return their subject, adjusted: a call of one can be left out.
    pub adjusters: Words,
    /// Pairs of methods or functions, each of which can stand where the other does.
    pub opposites: &'static [(&'static str, &'static str)],
    /// Wrong values for a result, from its text and the type that its function declares.
    pub wrong_results: fn(&str, Option<&str>) -> Vec<WrongResult>,
    /// The types that an `async` function declares around that of its result.
    pub futures: Words,
    /// The language's own mistakes in a node of code.
    pub rewrites: for<'a> fn(Node<'a>) -> Vec<Rewrite<'a>>,
    /// The same for any node, also in annotations and in set-up at the top level.
    pub declarations: for<'a> fn(Node<'a>) -> Vec<Rewrite<'a>>,
    pub switch: SwitchSpelling,
}

impl MutantSpelling {
    /// What the languages with braces share.
    pub const fn with_braces(
        wrong_results: fn(&str, Option<&str>) -> Vec<WrongResult>,
        switch: SwitchSpelling,
    ) -> Self {
        Self {
            fixed_truths: ["|| true", "&& false"],
            no_op: "{}",
            has_tail_values: false,
            has_characters: true,
            other_error: None,
            adjusters: Words(""),
            opposites: &[],
            wrong_results,
            futures: Words(""),
            rewrites: |_| Vec::new(),
            declarations: |_| Vec::new(),
            switch,
        }
    }
}

pub struct WrongResult {
    pub code: String,
    /// How a result is wrong only in a detail: "is reversed". `None` for the main wrong result,
    /// which keeps the shape where it can, so that a check of type or length does not notice.
    pub detail: Option<&'static str>,
}

impl WrongResult {
    pub fn other(code: String) -> Self {
        Self { code, detail: None }
    }

    pub fn detail(how: &'static str, code: String) -> Self {
        Self { code, detail: Some(how) }
    }
}
