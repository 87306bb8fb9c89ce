//! The calls that declare tests, groups and hooks.

use crate::pattern::Words;
use crate::syntax::Snapshot;
use crate::syntax::growth::looped_over;
use crate::syntax::part::Test;
use crate::syntax::tree::{Import, Node, Shape};

const TESTS: Words = Words("test it xtest xit fit specify xspecify");
const GROUPS: Words = Words("describe suite context xdescribe fdescribe xcontext");
const HOOKS: Words =
    Words("before after beforeEach afterEach beforeAll afterAll suiteSetup suiteTeardown");
const MODIFIERS: Words = Words("only each for concurrent sequential serial shuffle");
const EXCUSES: &[&str] =
    &["skip", "todo", "skipIf", "runIf", "xtest", "xit", "xspecify", "xdescribe", "xcontext"];
const FOCUSES: Words = Words("only fit fdescribe");
const INVERSIONS: &[&str] = &["fails", "failing", "expectFailure"];
pub const INLINE_SNAPSHOTS: &[&str] =
    &["toMatchInlineSnapshot", "toThrowErrorMatchingInlineSnapshot"];

#[derive(Clone, Copy, PartialEq)]
pub enum Declares {
    Test,
    Group,
    Hook,
}

pub fn declared_by(call: Node, imports: &[Import]) -> Option<Declares> {
    declared_by_name(call, imports)
        .or_else(|| is_own_group(call, imports).then_some(Declares::Group))
}

/// A helper of the project's that stands for `describe`: `whenLoggedIn('admin', () => { it(…) })`.
fn is_own_group(call: Node, imports: &[Import]) -> bool {
    let is_plain = call.callee().is_some_and(|it| it.is(Shape::Name)) && call.arguments().len() > 1;
    // Without a title, a callback that takes something is more likely a loop's.
    let has_title = call.arguments().first().is_some_and(|it| it.string().is_some());
    let body = callback(call).filter(|it| is_plain && (has_title || it.parameters().is_empty()));
    let statements = body.and_then(|it| it.field("body")).map(Node::statements).unwrap_or_default();
    statements.into_iter().any(|it| declared_by(it.inner(), imports).is_some())
}

fn declared_by_name(call: Node, imports: &[Import]) -> Option<Declares> {
    let mut words = call.callee().filter(|it| it.origin().is(Shape::Name))?.chain();
    let first = words.first_mut()?;
    let import = imports.iter().find(|import| import.name == *first);
    match import.filter(|it| call.language().vocabulary().test_modules.has_module(&it.module)) {
        Some(import) if !import.original.is_empty() => *first = &import.original,
        Some(import) if import.module == "node:test" => *first = "test",
        // One made by `test.extend`.
        _ if first.ends_with("Test") && callback(call).is_some() => *first = "test",
        _ => {}
    }
    words.retain(|word| !MODIFIERS.has(word) && !INVERSIONS.contains(word));
    let meaning = |word: &&str| match *word {
        word if TESTS.has(word) => Some(Declares::Test),
        word if GROUPS.has(word) => Some(Declares::Group),
        word => HOOKS.has(word).then_some(Declares::Hook),
    };
    meaning(words.first()?)?;
    words.iter().rfind(|word| meaning(word).is_some() || !EXCUSES.contains(word)).and_then(meaning)
}

pub fn callback(call: Node) -> Option<Node> {
    call.arguments().into_iter().rfind(|argument| argument.is(Shape::Function))
}

/// As it is written, with any placeholders.
pub fn title(call: Node) -> String {
    match call.arguments().first() {
        Some(function) if function.is(Shape::Function) => function.field_text("name").to_owned(),
        Some(title) => title.string().unwrap_or_else(|| title.text().trim_matches('`').to_owned()),
        None => String::new(),
    }
}

pub fn is_excused(call: Node) -> bool {
    has_option(call, EXCUSES)
}

/// Whether an option such as `{ skip: !hasData }` decides that.
pub fn is_excused_on_a_condition(call: Node) -> bool {
    let options = call.arguments().into_iter().filter(|argument| argument.kind() == "object");
    let mut excuses = options.flat_map(Node::children).filter(|it| it.mentions(EXCUSES));
    excuses.any(|option| !option.field("value").is_some_and(Node::is_constant))
}

pub fn is_focused(call: Node) -> bool {
    call.chain().iter().any(|word| FOCUSES.has(word))
}

/// Whether one of `words` is a modifier of `call`, or a key in its options.
fn has_option(call: Node, words: &[&str]) -> bool {
    let mut options = call.arguments().into_iter().filter(|argument| argument.kind() == "object");
    call.chain().iter().any(|word| words.contains(word)) || options.any(|it| it.mentions(words))
}

pub fn test(call: Node) -> Test {
    let function = callback(call);
    let context = function.and_then(|it| it.parameters().first().copied()).unwrap_or("this");
    let excuses_itself = |node: Node| node.is_call_of(EXCUSES) && node.origin().text() == context;
    let is_conditional = |skip: Node| {
        skip.parent().and_then(Node::parent) != function.and_then(|it| it.field("body"))
            || !skip.arguments().into_iter().all(Node::is_constant)
    };
    let tables = call.links().skip(1).filter(|link| link.is_call_of(&["each", "for"]));
    Test {
        function,
        tables: tables.flat_map(Node::arguments).collect(),
        inverted: has_option(call, INVERSIONS),
        excused: is_excused(call) || call.descendants().any(excuses_itself),
        on_a_condition: is_excused_on_a_condition(call)
            || call.descendants().any(|it| excuses_itself(it) && is_conditional(it)),
        snapshot: snapshot(call),
        ..Test::default()
    }
}

/// Nothing for a filed one whose name is computed, since that cannot be looked up.
fn snapshot(test: Node) -> Option<Snapshot> {
    let calls = || test.descendants().filter(|node| node.is(Shape::Call));
    let is_blank = |call: Node| {
        call.is_call_of(INLINE_SNAPSHOTS)
            && call.arguments().iter().all(|it| it.is(Shape::Collection))
    };
    if calls().any(is_blank) {
        return Some(Snapshot::Blank);
    }
    calls().find(|it| it.is_call_of(&["toMatchSnapshot", "toThrowErrorMatchingSnapshot"]))?;
    let title = test.arguments().first()?.string()?;
    let filed = Snapshot::Filed { title: title.trim().to_owned(), library: None };
    (!title.contains(['%', '$', '`', '\\', '\n'])).then_some(filed)
}

/// A loop or condition around tests.
pub struct Frame<'a> {
    pub head: Vec<Node<'a>>,
    pub table: Option<Node<'a>>,
    pub body: Node<'a>,
}

impl<'a> Frame<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        let table = looped_over(node);
        let holder = match node.shape() {
            Shape::Call if table.is_some() => callback(node)?,
            Shape::Loop | Shape::Branch if node.field("alternative").is_none() => node,
            _ => return None,
        };
        let body = holder.field("body").or_else(|| holder.field("consequence"))?;
        let outside = table.filter(|_| holder != node);
        Some(Self {
            head: holder.children().filter(|&it| it != body).chain(outside).collect(),
            table,
            body,
        })
    }
}
