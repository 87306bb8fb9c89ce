//! Identifies a piece of syntax.

use std::hash::{DefaultHasher, Hash, Hasher};

/// A hash of syntax. It ignores what a formatter changes: layout, comments, quote style,
/// trailing commas, optional semicolons and redundant parentheses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SyntaxHash(pub u64);

impl SyntaxHash {
    pub fn of(value: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self(hasher.finish())
    }
}
