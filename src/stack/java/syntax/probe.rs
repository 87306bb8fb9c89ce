//! Probes Java tests. An assertion is repeated with wrong values of the type that it has.

use super::checks;
use crate::syntax::assertion::{Assertion, Equality};
use crate::syntax::edit::{Edit, respelled};
use crate::syntax::probe::{quoted_halves, returns_of};
use crate::syntax::tree::{Node, Shape, split_number};

/// Their equality looks at all that they hold.
const CONTAINERS: &[&str] = &["List", "Set", "Map", "Optional", "Arrays"];

/// The value is kept in a `var`, so that it is computed once and picks the same overload.
pub fn equality(equality: &Equality, marker: &str) -> Option<Vec<Edit>> {
    let Equality { node, actual, expected, .. } = *equality;
    let statement = node.parent().filter(|it| it.is(Shape::Statement) && is_in_block(*it))?;
    let is_one_line_already = node.line() == node.last_line();
    let can_be_one_line =
        node.tree.comments_in(node.range()).next().is_none() && !node.text().contains("\"\"\"");
    if !(is_standard(node) && can_change(expected) && (is_one_line_already || can_be_one_line)) {
        return None;
    }
    let name = format!("provegreen{}", node.range().start);
    let attempt = |variant| {
        let literals = expected.descendants().filter(|it| is_changeable(*it, expected));
        let wrong = literals.map(|literal| Some((literal.range(), changed(literal, variant)?)));
        let changes = wrong.chain([Some((actual.range(), name.clone()))]);
        Some(respelled(node, changes.collect::<Option<Vec<_>>>()?))
    };
    // A constructor that refuses a wrong value says nothing about the assertion.
    let counted = |variant| {
        Some(format!(
            "try {{ {}; {name}held++; }} catch (AssertionError {name}error) {{ {name}bound = true; }} \
             catch (Throwable {name}error) {{ }}",
            attempt(variant)?
        ))
    };
    let attempts = (0..3).map(counted).collect::<Option<Vec<_>>>()?.join(" ");
    let (marker, line, value) =
        (quoted_halves(marker).join(" + "), node.line(), respelled(actual, []));
    let opening = format!(
        "{{ var {name} = {value}; int {name}held = 0; boolean {name}bound = false; {attempts} \
         if (!{name}bound) throw new AssertionError({marker} + \
         ({name}held > 1 ? \":{line}\" : \"?{line} the wrong values throw\")); "
    );
    Some(vec![
        Edit::before(statement, opening),
        Edit::replace(actual.range(), name),
        Edit::after(statement, " }"),
    ])
}

fn is_in_block(statement: Node) -> bool {
    statement.parent().is_some_and(|parent| parent.is(Shape::Block))
}

/// Whether the assertion is a test library's, which throws at once and takes any two numbers.
fn is_standard(assertion: Node) -> bool {
    let (root, language) = (assertion.tree.root(), assertion.language());
    let origin = assertion.origin().text();
    let imports: Vec<_> = root.children().flat_map(|node| language.imports(node)).collect();
    let has_own = imports.iter().any(|import| import.name == origin);
    let source = if has_own { origin } else { "" };
    let mut sources = imports.iter().filter(|import| import.name == source);
    assertion.is(Shape::Call)
        && root.bound_names().all(|name| name != origin)
        && (origin.starts_with("assert") || origin.contains("Assert"))
        && sources.any(|import| language.vocabulary().test_modules.has_module(&import.module))
}

/// Whether other literals in `node` make it another value.
fn can_change(node: Node) -> bool {
    match node.shape() {
        Shape::Number | Shape::Atom | Shape::Text => changed(node, 0).is_some(),
        Shape::Operator => node.operator() == "-" && node.only_child().is_some_and(can_change),
        Shape::Call if !node.is_data() => false,
        Shape::Call if CONTAINERS.contains(&node.origin().text()) => {
            node.arguments().into_iter().any(can_change)
        }
        // An honest `equals` may ignore some fields, so all of them must change.
        Shape::Call => !node.arguments().is_empty() && node.arguments().into_iter().all(can_change),
        _ => false,
    }
}

fn is_changeable(literal: Node, value: Node) -> bool {
    let mut around = literal.ancestors_in(value).filter(|it| !it.is(Shape::Arguments));
    matches!(literal.shape(), Shape::Number | Shape::Atom | Shape::Text)
        && can_change(literal)
        && around.all(can_change)
}

/// The first wrong value is near and the others far, so that no rounding or clamping equals all.
fn changed(literal: Node, variant: usize) -> Option<String> {
    let text = literal.text();
    match (literal.kind(), variant) {
        ("true" | "false", _) => Some((text == "false").to_string()),
        ("string_literal", _) if text.starts_with("\"\"\"") => None,
        ("string_literal", 0) => Some(format!("{}q\"", text.strip_suffix('"')?)),
        ("string_literal", 2) => Some(format!("{}zk\"", text.strip_suffix('"')?)),
        ("string_literal", _) => Some(format!("\"z{}", text.strip_prefix('"')?)),
        ("decimal_integer_literal", _) => {
            let (value, suffix) = split_number(text);
            let wrong = match (variant, value.parse::<u64>().ok()?) {
                (0, value @ ..127) => value + 1,
                (0, value) => value - 1,
                (2, value @ ..4) => value + 37,
                (2, value) => value / 2,
                (_, 0) => 127,
                _ => 0,
            };
            Some(format!("{wrong}{}", suffix.to_uppercase()))
        }
        _ => None,
    }
}

/// The body goes under `if (true)`, as the compiler refuses a statement that cannot be reached.
pub fn ending(function: Node, assertions: &[Assertion]) -> Option<Vec<Edit>> {
    let standard = assertions.iter().map(|it| it.node).filter(|node| is_standard(*node));
    let failure = standard.filter_map(failing_like).next();
    let failure = failure.unwrap_or("if (true) throw new AssertionError(\"the end\");".into());
    let body = function.field("body")?;
    let mut edits = Vec::new();
    if function.field_text("type") == "void" {
        let (open, close) = (body.tokens().next()?, body.tokens().last()?);
        edits.push(Edit::after(open, " if (true) {"));
        edits.push(Edit::before(close, format!("}} {failure} ")));
    }
    for exit in returns_of(function) {
        edits.extend([Edit::before(exit, format!("{{ {failure} ")), Edit::after(exit, " }")]);
    }
    Some(edits)
}

/// A statement that fails by the same assertion, which shows if that has been disarmed.
fn failing_like(assertion: Node) -> Option<String> {
    let call = checks::opening(assertion).unwrap_or(assertion);
    let rest = match call.last_name() {
        "assertEquals" => "(0, 1)",
        "assertNotEquals" => "(0, 0)",
        "assertTrue" => "(false)",
        "assertFalse" => "(true)",
        // A project's own `assertThat` may take nothing but its own types.
        "assertThat" if call != assertion && call.tree.source().contains("assertj.core.api") => {
            "(0).isEqualTo(1)"
        }
        _ => return None,
    };
    Some(format!("{}{rest};", respelled(call.callee()?, Vec::new())))
}
