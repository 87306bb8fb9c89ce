//! Analysis of source code that knows no language. It touches no file and starts no process.

pub mod assertion;
mod case;
mod describe;
pub mod edit;
pub mod file;
mod flaw;
pub mod growth;
mod item;
pub mod logic;
mod makeup;
pub mod mutant;
mod outline;
pub mod part;
pub mod probe;
mod reach;
pub mod remarks;
pub mod removal;
pub mod rows;
pub mod runner_signs;
pub mod snapshots;
mod structure;
mod stub;
mod substance;
pub mod tokens;
pub mod transplant;
pub mod tree;

pub use describe::outline_of;
pub use file::Source;
pub use logic::{Plumbing, Step};
pub use mutant::{Mistake, Mutant};
pub use outline::{ByName, DocTest, Flaw, Function, Item, ItemKind, Outline, TestCase};
pub use part::Snapshot;
pub use probe::{Fallbacks, Probe};
pub use rows::Row;
pub use tokens::Token;
pub use tree::{Literal, SyntaxHash};
