//! A syntax tree that looks alike in every language: no comments, no redundant parentheses, and a
//! bounded depth, so that code above this module may recurse.

mod builder;
mod constructs;
mod hash;
mod hashing;
mod import;
mod literal;
mod node;
mod shape;
mod value;
mod vocabulary;

pub use hash::SyntaxHash;
pub use import::Import;
pub use literal::{Literal, Quoted, split_number};
pub use node::{Grammar, Node, Spelling, Tree};
pub use shape::Shape;
pub use vocabulary::{NodeKinds, Vocabulary};
