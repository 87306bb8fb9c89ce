//! Analysis of source code that knows no language. It touches no file and starts no process.

pub mod assertion;
mod case;
mod describe;
mod echo;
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
pub mod smell;
mod structure;
mod substance;
pub mod transplant;
pub mod tree;

pub use describe::outline_of;
pub use file::Source;
pub use logic::{Plumbing, Step};
pub use mutant::Mutant;
pub use outline::Snapshot;
pub use outline::{ByName, DocTest, Flaw, Function, Item, ItemKind, Outline, SmellKind, TestCase};
pub use probe::Probe;
pub use smell::Smell;
pub use tree::{Literal, SyntaxHash};
