//! How a language spells its mutants.

/// How a language spells the mistakes that are more than one token.
#[derive(Clone, Copy)]
pub struct MutantSpelling {
    pub not: &'static str,
    /// A statement that does nothing.
    pub no_op: &'static str,
    pub result: WrongResult,
    /// A block's last expression is its value.
    pub has_tail_values: bool,
    /// Parts of the names of types for which no wrong result can be spelled.
    pub opaque_types: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub enum WrongResult {
    /// A function that turns any value into another of its type, so that a check of the type alone
    /// does not notice.
    Through(&'static str),
    /// Numbers, texts and truths are changed as their declared type allows. The rest become this,
    /// in which `$type` and `$value` stand for the declared type and the right result.
    Typed { otherwise: &'static str },
}

impl MutantSpelling {
    pub const fn typed(otherwise: &'static str) -> Self {
        let result = WrongResult::Typed { otherwise };
        Self { not: "!", no_op: "{}", result, has_tail_values: false, opaque_types: &[] }
    }
}
