//! What a file is to the referee.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// The run's own inputs and the project's checks. No role may change them.
    Protected,
    /// A test file, or its support.
    Test,
    /// The product's code. In a language that provegreen reads, it may hold inline tests.
    Source,
    /// Names the project's dependencies. It may hold the runner's settings too.
    Manifest,
    Docs,
    /// Could be a fixture or the product's own: JSON, CSV and their like.
    Data,
    Other,
}
