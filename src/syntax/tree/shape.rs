//! The constructs that all languages share.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A variable, function or type, looked up in scope.
    Name,
    /// The name of a member, key or keyword argument.
    Label,
    /// A string, perhaps with interpolations.
    Text,
    Interpolation,
    Number,
    /// `true`, `None` and their like.
    Atom,
    Collection,
    Pair,
    Member,
    Index,
    Call,
    Arguments,
    Operator,
    /// Stands for the expression in it: `await`, a reference, a cast.
    Wrapper,
    Function,
    Block,
    /// Stands for the expression or binding in it.
    Statement,
    /// Introduces a variable.
    Binding,
    /// Changes a variable or member.
    Update,
    Branch,
    Loop,
    Arm,
    Try,
    Handler,
    Return,
    /// `break`, `continue` or `yield`.
    Jump,
    Raise,
    Other,
}
