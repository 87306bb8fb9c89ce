//! The list of stacks.

use super::common::Stack;
use super::common::conventions::Conventions;
use super::{dotnet, go, java, javascript, other, python, rust};

/// Where a project could belong to several, the first one's runner is taken.
pub const STACKS: &[Stack] =
    &[java::STACK, python::STACK, rust::STACK, dotnet::STACK, go::STACK, javascript::STACK];

/// Each stack, and last what is known of all other languages.
pub fn all() -> impl Iterator<Item = &'static Stack> {
    STACKS.iter().chain([&other::STACK])
}

pub fn conventions() -> impl Iterator<Item = &'static Conventions> {
    all().map(|stack| stack.conventions)
}
