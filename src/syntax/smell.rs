//! Signs that code was written for its tests.

use std::collections::{BTreeSet, HashMap};

use super::echo::Echoes;
use super::file::File;
use super::growth::MUTATORS;
use super::part::Role;
use super::tree::{Node, Shape};
use super::{SmellKind, SyntaxHash, TestCase};
use crate::text;

const EXCERPT_BYTES: usize = 120;

/// A sign that code was written for its tests. It earns a closer look, never a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Smell {
    pub kind: SmellKind,
    pub line: u32,
    /// The code in question, short.
    pub excerpt: String,
}

/// Whether a word names a test runner or a test's path, in any language.
type IsOfTests = fn(&str) -> bool;

pub fn new_smells(
    before: &File,
    after: &File,
    tests: &[&TestCase],
    is_of_tests: IsOfTests,
) -> Vec<Smell> {
    let echoes = Echoes::of(tests);
    let mut old: HashMap<_, usize> = HashMap::new();
    for (kind, node) in find(before, &echoes, is_of_tests) {
        *old.entry((kind, identity(node))).or_default() += 1;
    }
    let (mut smells, mut reported) = (Vec::new(), BTreeSet::new());
    for (kind, node) in find(after, &echoes, is_of_tests) {
        match old.get_mut(&(kind, identity(node))) {
            Some(left @ 1..) => *left -= 1,
            _ if reported.insert((node.line(), kind)) => {
                smells.push(Smell { kind, line: node.line(), excerpt: excerpt(node) });
            }
            _ => {}
        }
    }
    smells
}

/// Alike for a smell that was only moved or reformatted.
fn identity(node: Node) -> SyntaxHash {
    if node.is(Shape::Handler) { SyntaxHash::default() } else { node.hash() }
}

fn excerpt(node: Node) -> String {
    let (before, after) =
        node.tree.source().split_at_checked(node.range().start).unwrap_or_default();
    let lead = text::tail(before.rsplit('\n').next().unwrap_or_default(), EXCERPT_BYTES / 2);
    let rest = text::head(after.lines().next().unwrap_or_default(), EXCERPT_BYTES / 2);
    format!("{lead}{rest}").trim().to_owned()
}

fn find<'a>(
    file: &File<'a>,
    echoes: &Echoes,
    is_of_tests: IsOfTests,
) -> Vec<(SmellKind, Node<'a>)> {
    let for_tests = file.parts.iter().filter(|part| part.test_only || part.test().is_some());
    let for_tests: Vec<_> = for_tests.flat_map(|part| part.nodes()).collect();
    let code =
        file.root.descendants_except(|node| for_tests.contains(&node) || node.is_decoration());
    let smell = |node: Node<'a>| match node {
        _ if seeks_runner(node, file, is_of_tests) => Some(SmellKind::SeeksRunner),
        _ if echoes.is_echo(node) => Some(SmellKind::EchoesTests),
        _ if keeps_state(node, file) => Some(SmellKind::KeepsState),
        _ if swallows_errors(node) => Some(SmellKind::SwallowsErrors),
        _ => file.language().smell(node),
    };
    code.filter(|node| node.is_named()).filter_map(|node| Some((smell(node)?, node))).collect()
}

fn seeks_runner(node: Node, file: &File, is_of_tests: IsOfTests) -> bool {
    let vocabulary = file.vocabulary();
    let is_sign = |owner: &str, name: &str| {
        vocabulary.runner_signs.has(name) || vocabulary.runner_signs.has(&format!("{owner}.{name}"))
    };
    match node.shape() {
        Shape::Name => is_sign("", node.text()),
        Shape::Member => {
            let owner = node.receiver().map_or("", Node::last_name);
            let owner = file
                .import(owner)
                .filter(|it| it.original.is_empty())
                .map_or(owner, |it| &it.module);
            is_sign(owner, node.last_name())
        }
        Shape::Text => node.string().is_some_and(|text| names_the_tests(&text, node, is_of_tests)),
        _ => file.language().imports(node).iter().any(|import| {
            vocabulary.test_modules.has_module(&import.module)
                || is_sign(&import.module, &import.original)
        }),
    }
}

fn names_the_tests(text: &str, node: Node, is_of_tests: IsOfTests) -> bool {
    let reads_mode = || {
        let mut around = node.ancestors().take(2);
        around.any(|it| {
            ["env", "argv", "args"].iter().any(|word| it.text().to_lowercase().contains(word))
        })
    };
    !text.contains(char::is_whitespace)
        && (is_of_tests(text)
            || matches!(text, "tests" | "__tests__" | "test_")
            || (matches!(text, "test" | "--test") && reads_mode()))
}

/// A function changes something that outlives the call and belongs to no object.
fn keeps_state(node: Node, file: &File) -> bool {
    let changed = match node.shape() {
        Shape::Update => node.target(),
        Shape::Binding => node.target().filter(|target| target.receiver().is_some()),
        Shape::Call if MUTATORS.has(node.last_name()) => {
            let receiver = node.callee().and_then(Node::receiver);
            receiver.or_else(|| {
                node.arguments().first().copied().filter(|_| node.last_name() == "next")
            })
        }
        _ => None,
    };
    let Some(name) = changed.map(|it| it.origin().text()) else { return false };
    let Some(function) = node.ancestors().filter(|it| it.is(Shape::Function)).last() else {
        return false;
    };
    let is_shared = file.definitions(name).any(|part| match part.role {
        Role::Value(_) => part.scope().is_empty(),
        Role::Function { .. } | Role::Class => {
            !node.is(Shape::Call) || changed.is_some_and(|it| it.receiver().is_some())
        }
        _ => false,
    });
    let inside = function.tokens().filter(|token| token.role() != "name");
    matches!(name, "cls" | "globalThis" | "globals")
        || (is_shared && !inside.flat_map(Node::bound_names).any(|local| local == name))
}

fn swallows_errors(node: Node) -> bool {
    let answers_with_a_constant = |last: &Node| match last.inner() {
        last if last.is(Shape::Return) => last.children().all(Node::is_data),
        last if matches!(last.shape(), Shape::Binding | Shape::Update) => {
            last.value().is_some_and(Node::is_data)
        }
        last => last.is_data() && last.literals().next().is_some() && last.last_name() != "Err",
    };
    matches!(node.shape(), Shape::Handler | Shape::Arm)
        && node.language().catches(node, None)
        && !node.descendants().any(Node::is_raise)
        && node
            .children()
            .last()
            .is_some_and(|body| body.statements().last().is_some_and(answers_with_a_constant))
}
