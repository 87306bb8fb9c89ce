//! Finds the places where a test may grow without harm to what it checks.

use super::SyntaxHash;
use super::assertion::{Assertion, Check, sounds_like_a_check};
use super::case::Case;
use super::structure::{Fits, Step, TestStructure};
use super::tree::{Node, Shape};
use crate::pattern::Words;

/// Calls that change what other code sees.
const PATCHES: Words = Words(
    "patch setattr delattr setitem setenv delenv spyOn stub stubGlobal stubEnv assign exec eval \
     defineProperty method useFakeTimers set_var chdir globals reload Setenv Chdir",
);
/// Methods that change their receiver.
pub const MUTATORS: Words = Words(
    "append appendleft add push push_str push_back pop popleft popitem shift unshift splice \
     insert extend remove delete discard clear update setdefault set sort reverse truncate \
     retain drain write write_text reset next fetch_add fetch_sub store swap borrow_mut lock \
     mockReturnValue mockImplementation mockResolvedValue \
     Add AddRange Clear Dequeue Enqueue Insert Pop Push Remove TryAdd",
);

impl TestStructure {
    pub fn of(case: &Case) -> Self {
        let loops = case.scope.descendants().filter_map(looped_over);
        let mut tables: Vec<_> = loops.map(|table| table.resolved_in(case.scope)).collect();
        tables.extend(case.test.tables.iter().chain(&case.test.row_names));
        let reader = Reader { case, tables: tables.into_iter().map(Node::inner).collect() };
        let head_step = |&node| match case.test.rows.contains(&node) {
            true => row(node),
            false if reader.is_table(node) => {
                Step { lists: vec![reader.list(node)], ..Step::default() }
            }
            false => reader.outline(node),
        };
        Self {
            head: case.part.head.iter().map(head_step).collect(),
            test: Step { runs_once: true, ..reader.outline(case.part.node) },
            mentions: case.part.node.names().map(|name| name.text().to_owned()).collect(),
            variables: local_names(case.scope)
                .chain(case.scope.parameters())
                .map(str::to_owned)
                .collect(),
        }
    }
}

struct Reader<'c, 'f, 'a> {
    case: &'c Case<'f, 'a>,
    tables: Vec<Node<'a>>,
}

impl<'a> Reader<'_, '_, 'a> {
    /// The frame and lists of `node`.
    fn outline(&self, node: Node<'a>) -> Step {
        let is_list =
            |it: Node| self.is_table(it) || it.is(Shape::Block) || Some(it) == self.case.body;
        // A statement added where a failure is expected could be the one that fails.
        let is_sealed = self.case.test.inverted
            || node.is(Shape::Try)
            || (!node.contains(self.case.scope) && self.asserts(node));
        let holes: Vec<_> = (node
            .descendants_except(|it| it.parent().is_some_and(|it| it != node && is_list(it))))
        .filter(|&it| it != node && is_list(it) && (self.is_table(it) || !is_sealed))
        .collect();
        Step {
            frame: node.hash_without(&holes),
            lists: holes.iter().map(|&hole| self.list(hole)).collect(),
            runs_once: !node
                .descendants()
                .any(|it| matches!(it.shape(), Shape::Loop | Shape::Function)),
            ..Step::default()
        }
    }

    fn is_table(&self, node: Node<'a>) -> bool {
        self.tables.contains(&node) && node.elements().is_some()
    }

    fn list(&self, node: Node<'a>) -> Vec<Step> {
        match node.elements().filter(|_| self.is_table(node)) {
            Some(rows) => rows.into_iter().map(row).collect(),
            None => self.steps(node),
        }
    }

    fn steps(&self, block: Node<'a>) -> Vec<Step> {
        let mut statements = block.statements();
        statements.pop_if(|last| last.text() == "Ok(())");
        let mut steps: Vec<_> = statements.into_iter().map(|it| self.step(it)).collect();
        // In braces, a function's value would be dropped, and a promise no longer awaited.
        let is_equality = |it: &Assertion| it.node == block && matches!(it.check, Check::Equal(..));
        if !block.is(Shape::Block) && !self.case.assertions.iter().any(is_equality) {
            steps.iter_mut().for_each(|step| step.frame = SyntaxHash::of(step.frame));
        }
        steps
    }

    fn step(&self, statement: Node<'a>) -> Step {
        let node =
            statement.only_child().filter(|_| statement.is(Shape::Statement)).unwrap_or(statement);
        let mut step = self.outline(node);
        step.binds = local_names(node).map(str::to_owned).collect();
        step.binds.extend(node.language().imports(node).into_iter().map(|import| import.name));
        step.changes = node.descendants().filter_map(changed_by).map(str::to_owned).collect();
        let origin = node.origin().text();
        let drives_a_local = node.inner().is(Shape::Call)
            && !self.asserts(node)
            && local_names(self.case.scope).any(|local| local == origin);
        if drives_a_local {
            step.binds.insert(origin.to_owned());
            step.changes.extend(node.names().map(|name| name.text().to_owned()));
        }
        let mut inner = step.lists.iter().flatten().peekable();
        let is_harmless = match inner.peek() {
            Some(_) => inner.all(|it| it.fits == Fits::Anywhere),
            None => self.asserts(node) || drives_a_local || !step.binds.is_empty(),
        };
        step.fits = if is_harmless { reach_of(node) } else { reach_of(node).min(Fits::AtTheEnd) };
        step
    }

    /// Whether `node` asserts outside its blocks.
    fn asserts(&self, node: Node<'a>) -> bool {
        let is_assertion =
            |it| self.case.assertions.iter().any(|a| a.node == it && a.is_explicit());
        sounds_like_a_check(node.inner())
            || node.descendants_except(|it| it.is(Shape::Block)).any(is_assertion)
    }
}

fn row(node: Node) -> Step {
    Step { frame: node.hash(), fits: reach_of(node), ..Step::default() }
}

/// Where `node` can stand without keeping other statements from running as they did.
fn reach_of(node: Node) -> Fits {
    let calls = |words: Words| {
        let mut calls = node.descendants().filter(|it| it.is(Shape::Call));
        calls.any(|call| {
            let chain = call.chain();
            words.has(call.last_name())
                || chain.last_chunk::<2>().is_some_and(|end| words.has(&end.join(".")))
                || chain.contains(&"patch") && words.has("patch")
        })
    };
    let leaves = node.own_descendants().any(|it| matches!(it.shape(), Shape::Return | Shape::Jump));
    let assigns = node.descendants().any(|it| {
        it.is(Shape::Update)
            || (it.is(Shape::Binding) && it.target().and_then(Node::receiver).is_some())
    });
    let is_hoisted = node.is(Shape::Function) || node.is_among(|it| it.macros);
    let is_glob = node.language().imports(node).iter().any(|import| import.name.is_empty());
    let redefines = is_hoisted
        && node.parent().is_some_and(|block| {
            block.bound_names().filter(|&name| name == node.field_text("name")).count() > 1
        });
    let overrides = node.language().vocabulary().overrides;
    match node {
        _ if calls(overrides) || node.mentions(&["SkipTest"]) || is_glob || redefines => {
            Fits::Nowhere
        }
        _ if calls(PATCHES) || leaves || assigns => Fits::AtTheEnd,
        _ => Fits::Anywhere,
    }
}

/// The variable that `node` may change, or make changeable under another name.
fn changed_by(node: Node<'_>) -> Option<&str> {
    let changed = match node.shape() {
        Shape::Call if MUTATORS.has(node.last_name()) => {
            node.callee()?.receiver().or_else(|| node.arguments().first().copied())?
        }
        Shape::Wrapper if node.has_token("mut") => node,
        Shape::Binding => node.value().filter(|value| value.inner().is(Shape::Name))?,
        _ => return None,
    };
    Some(changed.origin().text())
}

/// The names that `node` binds for the statements after it.
fn local_names<'a>(node: Node<'a>) -> impl Iterator<Item = &'a str> {
    let has_own_scope = |it: Node| {
        let is_in_function = it.parent().is_some_and(|parent| parent.is(Shape::Function));
        (is_in_function && it.role().starts_with("parameter"))
            || (it.is(Shape::Loop) && it.field("body").is_none())
    };
    node.descendants_except(has_own_scope).filter(|name| name.binds()).map(Node::text)
}

/// The list that a loop or `forEach` runs over.
pub fn looped_over(node: Node) -> Option<Node> {
    match node.shape() {
        Shape::Loop => node.value().filter(|_| node.field("body").is_some()),
        _ if node.is_call_of(&["forEach"]) => node.callee()?.receiver(),
        _ => None,
    }
}
