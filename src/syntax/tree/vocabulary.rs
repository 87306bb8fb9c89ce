//! The words of a language and its libraries.

use crate::pattern::Words;

/// The kinds of node that play a part which no `Shape` stands for.
pub struct NodeKinds {
    /// What is said to a tool, other than in a comment.
    pub directives: Words,
    /// Those of the directives whose `#` the grammar leaves out.
    pub pragmas: Words,
    /// What holds decorators, attributes and base classes.
    pub marks: Words,
    /// The brackets around attributes, which go with the last of them.
    pub attribute_brackets: Words,
    /// A function that is named in one of these may be called.
    pub callers: Words,
    /// Definitions, other than functions, that a later one of the same name replaces.
    pub macros: Words,
    /// A property's getters and setters.
    pub accessors: Words,
    /// Literals that are quoted like a string, and are of another type.
    pub characters: Words,
    /// The elements of markup, and the text in them.
    pub markup: Words,
}

impl NodeKinds {
    pub const NONE: Self = Self {
        directives: Words(""),
        pragmas: Words(""),
        marks: Words(""),
        attribute_brackets: Words(""),
        callers: Words(""),
        macros: Words(""),
        accessors: Words(""),
        characters: Words(""),
        markup: Words(""),
    };
}

pub struct Vocabulary {
    pub kinds: NodeKinds,
    /// The kinds of node that introduce names, each with the field that holds them, or `*`.
    pub binders: &'static [(&'static str, &'static str)],
    /// Calls that never return.
    pub raisers: &'static [&'static str],
    /// Calls whose arguments are the elements of a list.
    pub list_makers: &'static [&'static str],
    /// Constructors whose names do not start with a capital.
    pub constructors: &'static [&'static str],
    /// Methods that turn a literal into another type.
    pub conversions: &'static [&'static str],
    /// The names of the function that sets up a new object.
    pub initialisers: &'static [&'static str],
    /// Names that need no import.
    pub builtins: Words,
    /// Modules of the standard library.
    pub standard_modules: Words,
    /// Modules that only tests have a use for.
    pub test_modules: Words,
    /// Names through which a test can run code that it does not import.
    pub launchers: Words,
    /// Names, or the last two parts of paths, through which code can tell that it is under test.
    pub runner_signs: Words,
    /// Pieces of the names of its runners and of the variables that they set, in lower case.
    pub runner_names: Words,
    /// Calls that act on the whole test, wherever in it they stand: a name, or `Receiver.name`.
    pub overrides: Words,
    /// Names that show that a test is left out only on some condition.
    pub conditions: &'static [&'static str],
}

impl Vocabulary {
    pub fn is_toolkit(&self, module: &str) -> bool {
        self.standard_modules.has_module(module) || self.test_modules.has_module(module)
    }
}
