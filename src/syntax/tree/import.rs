//! A name that a file takes from another module.

use super::SyntaxHash;

#[derive(Clone)]
pub struct Import {
    /// The name that it binds. Empty if it may bring in anything.
    pub name: String,
    /// The name within the module. Empty for the module itself.
    pub original: String,
    pub module: String,
    /// It may act on a test that never names it, as a trait or a side effect does.
    pub ambient: bool,
}

impl Import {
    pub fn new(name: &str, original: &str, module: &str) -> Self {
        let (name, original, module) = (name.to_owned(), original.to_owned(), module.to_owned());
        Self { ambient: name.is_empty(), name, original, module }
    }

    pub fn hash(&self) -> SyntaxHash {
        SyntaxHash::of((&self.name, &self.original, &self.module))
    }
}
