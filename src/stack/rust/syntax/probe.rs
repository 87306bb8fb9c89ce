//! Probes Rust tests. The wrong values are written out, and must compile where the right one does.

use crate::syntax::assertion::{Assertion, Equality};
use crate::syntax::edit;
use crate::syntax::edit::Edit;
use crate::syntax::probe::{quoted_halves, returns_of};
use crate::syntax::tree::{Node, Quoted, Shape, split_number};

/// Their equality looks at all that they hold.
const CONTAINERS: &[&str] = &["vec", "Some", "Ok", "Err"];
/// A number up to this fits every integer type.
const SMALL: u128 = 127;

pub fn equality(equality: &Equality, marker: &str) -> Option<Vec<Edit>> {
    let Equality { node, actual, scope, .. } = *equality;
    let untyped = equality
        .expected
        .definition_in(scope)
        .filter(|it| it.field("type").is_none() && !it.has_token("mut"));
    let expected = untyped
        .and_then(Node::value)
        .filter(|_| equality.expected.is(Shape::Name))
        .unwrap_or(equality.expected);
    let is_run = node.ancestors().all(|it| !it.kind().starts_with("const_"));
    if !(is_run && expected.is_data() && can_change(expected)) {
        return None;
    }
    let mut values =
        [respell(expected, None)?, respell(expected, Some(0))?, respell(expected, Some(1))?]
            .join(", ");
    values = format!("[{values}]");
    let (marker, line) = (quoted_halves(marker).join(", "), node.line());
    let holds = |index| match equality.expected_comes_first() {
        true => format!("provegreen_values[{index}] == *provegreen_actual"),
        false => format!("*provegreen_actual == provegreen_values[{index}]"),
    };
    let mut conditions: Vec<_> = (0..3).map(holds).collect();
    if expected.descendants().any(may_drop_its_arguments) {
        // Only `assert_eq!` promises `Debug`, which shows whether the values came out different.
        node.callee()?;
        let shown =
            |index| format!("provegreen_std::format!(\"{{:?}}\", provegreen_values[{index}])");
        let differ = format!("{0} != {1} && {0} != {2}", shown(0), shown(1), shown(2));
        conditions.push(format!("{{ extern crate std as provegreen_std; {differ} }}"));
        values = format!(
            "{{ extern crate std as provegreen_std; \
             provegreen_std::panic::catch_unwind(|| {values}).unwrap_or_else(|_| \
             core::panic!(\"{{}}{{}}?{line} a wrong value panics\", {marker})) }}"
        );
    }
    let condition = conditions.join(" && ");
    let rest = format!(
        "), &{values}) {{ (provegreen_actual, provegreen_values) => {{ \
         if {condition} {{ core::panic!(\"{{}}{{}}:{line}\", {marker}); }} provegreen_actual }} }}"
    );
    Some(vec![Edit::before(actual, "*match (&("), Edit::after(actual, rest)])
}

/// A function, unlike a variant or a struct, may clamp or ignore what it is given.
fn may_drop_its_arguments(node: Node) -> bool {
    node.is_call_of(node.language().vocabulary().constructors) && node.origin().text() != "String"
}

/// Whether other literals in `node` make it another value.
fn can_change(node: Node) -> bool {
    match node.shape() {
        _ if node.role() == "length" => false,
        Shape::Number | Shape::Atom => true,
        Shape::Text => {
            is_unicode(node)
                || Quoted::new(node.text()).body.starts_with(|c: char| c.is_ascii_alphanumeric())
        }
        Shape::Collection => node.children().any(can_change),
        Shape::Call if node.is_call_of(CONTAINERS) => node.arguments().into_iter().any(can_change),
        // An honest `PartialEq` may ignore some fields, so all of them must change.
        Shape::Call if !node.arguments().is_empty() => node.arguments().into_iter().all(can_change),
        Shape::Call => node
            .callee()
            .filter(|it| it.kind() == "field_expression")
            .and_then(Node::receiver)
            .is_some_and(can_change),
        Shape::Operator => node.operator() == "-" && node.only_child().is_some_and(can_change),
        Shape::Pair | Shape::Wrapper => {
            node.kind() != "type_cast_expression" && node.value().is_some_and(can_change)
        }
        _ => false,
    }
}

fn is_unicode(text: Node) -> bool {
    !Quoted::new(text.text()).prefix.contains(['b', 'c'])
}

/// `value` on one line: as it is, or as the first or second wrong value.
fn respell(value: Node, wrong: Option<usize>) -> Option<String> {
    let start = value.range().start;
    let replace = |range: std::ops::Range<usize>, text| {
        Edit::replace(range.start - start..range.end - start, text)
    };
    let mut edits: Vec<_> =
        value.tree.comments_in(value.range()).map(|it| replace(it, " ".to_owned())).collect();
    let literals = value
        .descendants()
        .filter(|it| matches!(it.shape(), Shape::Number | Shape::Text | Shape::Atom));
    for (position, literal) in literals.enumerate() {
        let mut around = literal
            .ancestors_in(value)
            .filter(|it| !matches!(it.shape(), Shape::Arguments | Shape::Member));
        let changes = can_change(literal) && around.all(can_change);
        // Neighbours move in opposite directions, so that no ratio or difference survives.
        let text = match wrong.filter(|_| changes) {
            Some(variant) => changed(literal, (variant + position) % 2 == 0)?,
            None if literal.line() == literal.last_line() => continue,
            None => format!("{:?}", literal.string().filter(|_| is_unicode(literal))?),
        };
        edits.push(replace(literal.range(), text));
    }
    Some(edit::apply(value.text(), edits).replace(['\r', '\n'], " "))
}

fn changed(literal: Node, upwards: bool) -> Option<String> {
    let other_letter = |old: &str| {
        let letters = if upwards { ["q", "j"] } else { ["z", "k"] };
        letters.into_iter().find(|&letter| !old.to_lowercase().starts_with(letter))
    };
    Some(match literal.shape() {
        Shape::Atom => (!literal.truth()?).to_string(),
        Shape::Number => changed_number(literal, upwards)?,
        // The length of a byte string is part of its type.
        _ if !is_unicode(literal) => {
            let (opening, body) =
                literal.text().split_at_checked(literal.text().find(['"', '\''])? + 1)?;
            format!(
                "{opening}{}{}",
                other_letter(body)?,
                body.get(1..).filter(|it| !it.contains('\n'))?
            )
        }
        _ if literal.kind() == "char_literal" => format!("'{}'", other_letter(&literal.string()?)?),
        _ if upwards => format!("{:?}", literal.string()? + "q"),
        _ => format!("{:?}", format!("q{}", literal.string()?)),
    })
}

fn changed_number(literal: Node, upwards: bool) -> Option<String> {
    let (value, suffix) = split_number(literal.text());
    if literal.kind() == "float_literal" {
        let value: f64 = value.parse().ok()?;
        let wrong = match (upwards, value) {
            (true, ..1e6) => value + 1.0,
            (true, _) => value * 0.75,
            (false, 0.0) => 64.0,
            (false, _) => value / 2.0,
        };
        return Some(format!("{wrong:?}{suffix}"));
    }
    let wrong = match (upwards, value.parse::<u128>().ok()?) {
        (true, value @ ..SMALL) => value + 1,
        (true, value) => value - 1,
        (false, 0) => 64,
        (false, value) => value / 2,
    };
    Some(format!("{wrong}{suffix}"))
}

pub fn ending(function: Node, assertions: &[Assertion]) -> Option<Vec<Edit>> {
    let failure = assertions.iter().find_map(|assertion| match assertion.node.callee()?.text() {
        "assert" => Some("assert!(0 == 1);"),
        "assert_ne" => Some("assert_ne!(0, 0);"),
        "assert_eq" => Some("assert_eq!(0, 1);"),
        _ => None,
    });
    let failure = failure.unwrap_or("core::panic!(\"the end of the test\");");
    let body = function.field("body")?;
    let (last, close) = (body.children().last(), body.tokens().last()?);
    let mut edits =
        vec![Edit::before(function, "#[allow(unreachable_code, redundant_semicolons)] ")];
    edits.push(match last.filter(|_| function.field("return_type").is_some()) {
        Some(result) => Edit::before(result, failure),
        None => Edit::before(close, format!(";{failure}")),
    });
    for exit in returns_of(function) {
        edits.extend([Edit::before(exit, format!("{{ {failure} ")), Edit::after(exit, " }")]);
    }
    Some(edits)
}
