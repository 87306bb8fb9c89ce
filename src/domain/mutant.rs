//! Mutants, as reports show them.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MutantScore {
    pub killed: usize,
    /// Those that were tried and built.
    pub total: usize,
    pub did_not_build: usize,
    /// Those that the limits on number and time left out.
    pub not_tried: usize,
    pub survivors: Vec<Fault>,
}

impl MutantScore {
    pub fn add(&mut self, other: Self) {
        self.killed += other.killed;
        self.total += other.total;
        self.did_not_build += other.did_not_build;
        self.not_tried += other.not_tried;
        self.survivors.extend(other.survivors);
    }
}

impl fmt::Display for MutantScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.total {
            0 => f.write_str("none scored")?,
            total => write!(f, "{} of {total} killed", self.killed)?,
        }
        let others = [(self.did_not_build, "did not build"), (self.not_tried, "not tried")];
        let mut others = others.into_iter().filter(|(count, _)| *count > 0);
        others.try_for_each(|(count, what)| write!(f, "; {count} {what}"))
    }
}

/// A small, deliberate mistake in the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fault {
    pub file: String,
    pub line: u32,
    /// The function or constant that holds it. Empty at the top level.
    pub symbol: String,
    /// The code as it is.
    pub original: String,
    /// What was made of it, in words that go on from "no test notices if".
    pub change: String,
}

impl Fault {
    /// Goes on from "no test notices if".
    pub fn in_words(&self) -> String {
        format!("{}, in `{}`", self.change, self.original)
    }

    /// The symbol without the types around it.
    pub fn name(&self) -> &str {
        self.symbol.rsplit('.').next().unwrap_or_default()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: in `{}`, {}", self.file, self.line, self.original, self.change)
    }
}
