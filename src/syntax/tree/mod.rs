//! A syntax tree that looks alike in every language: no comments, no redundant parentheses, and a
//! bounded depth, so that code above this module may recurse.

mod literal;
mod node;
mod print;
mod shape;
mod value;

pub use literal::{Quoted, split_number};
pub use node::{Node, Tree};
pub use print::Spelling;
pub use shape::Shape;
