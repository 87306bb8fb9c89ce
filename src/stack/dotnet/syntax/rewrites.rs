//! The mistakes that only C# can make, and those in what its frameworks act on.

use super::attributes;
use crate::pattern::Words;
use crate::syntax::mutant::{Mistake, Rewrite};
use crate::syntax::tree::{Node, Shape};

/// Attributes that refuse a value or a caller.
const CONSTRAINTS: Words = Words(
    "Required MaxLength MinLength StringLength Length Range RegularExpression EmailAddress Url \
     Phone CreditCard Compare EnumDataType AllowedValues DeniedValues Authorize",
);
/// FluentValidation's checks.
const RULES: Words = Words(
    "NotNull NotEmpty Null Empty Equal NotEqual Length MinimumLength MaximumLength Matches \
     EmailAddress CreditCard GreaterThan GreaterThanOrEqualTo LessThan LessThanOrEqualTo \
     InclusiveBetween ExclusiveBetween IsInEnum IsEnumName PrecisionScale Must MustAsync \
     SetValidator",
);
/// How an Aspire application ties one resource to another.
const WIRING: Words = Words("WithReference WaitFor WaitForCompletion WithEnvironment");

pub fn in_code(node: Node) -> Vec<Rewrite> {
    let rewrite = match node.kind() {
        "throw_expression" => without_throw(node),
        "binary_expression" => without_default(node),
        "conditional_access_expression" => without_null_check(node),
        "relational_pattern" | "and_pattern" | "order_by_clause" => keyword(node),
        "or_pattern" => without_alternative(node),
        "negated_pattern" => node.only_child().map(|pattern| {
            Rewrite::new(Mistake::Operator, node, pattern.text().into(), "`not` is left out")
        }),
        "switch_expression_arm" => never_matching(node),
        "where_clause" | "when_clause" => node.only_child().map(|condition| {
            let always = format!("({}) || true", condition.text());
            let change = "the condition is always true".into();
            Rewrite { change, ..Rewrite::swapped(Mistake::Condition, node, condition, &always) }
        }),
        "invocation_expression" if is_rule(node) => return fixed_rules(node),
        "invocation_expression" => other_query(node),
        _ => None,
    };
    Vec::from_iter(rewrite)
}

pub fn in_declarations(node: Node) -> Vec<Rewrite> {
    if node.kind() != "attribute_list" {
        return Vec::from_iter(without_wiring(node));
    }
    let own = || node.children().filter(|it| it.kind() == "attribute");
    let target = node.children().find(|it| it.kind() != "attribute").map_or("", Node::text);
    let rewrites = |constraint| {
        let others: Vec<_> = own().filter(|it| *it != constraint).map(Node::text).collect();
        let without = format!("[{target}{}]", others.join(", "));
        let without = if others.is_empty() { String::new() } else { without };
        Rewrite::of_constraint(node, constraint, without)
    };
    own().filter(|it| CONSTRAINTS.has(attributes::name(*it))).flat_map(rewrites).collect()
}

/// A member that only throws is a stub.
fn without_throw(node: Node) -> Option<Rewrite> {
    let is_whole_body =
        matches!(node.parent_kind(), "arrow_expression_clause" | "lambda_expression");
    let rewrite = Rewrite::new(Mistake::Removal, node, "default!".into(), "nothing is thrown");
    (!is_whole_body).then_some(rewrite)
}

/// `default` keeps the type of `count ?? 1`, which `count` alone would not.
fn without_default(node: Node) -> Option<Rewrite> {
    let (_, default) = node.sides(&["??"])?;
    let is_same = default.truth() == Some(false) && !default.is(Shape::Text);
    let change = "what stands after `??` is ignored".into();
    let rewrite = Rewrite { change, ..Rewrite::swapped(Mistake::Call, node, default, "default!") };
    (!is_same && !default.is_raise()).then_some(rewrite)
}

/// The `?.` stays, since it makes the result's type one that can be null.
fn without_null_check(node: Node) -> Option<Rewrite> {
    let subject = node.children().next()?;
    let strict = format!("({} ?? throw new System.NullReferenceException())", subject.text());
    let rewrite = Rewrite::swapped(Mistake::Call, node, subject, &strict);
    Some(Rewrite { change: "`?.` becomes `.`".into(), part: node.children().last()?, ..rewrite })
}

fn keyword(node: Node) -> Option<Rewrite> {
    node.tokens().filter(|token| !token.is_named()).find_map(|token| {
        let other = match token.text() {
            "<" => "<=",
            "<=" => "<",
            ">" => ">=",
            ">=" => ">",
            "and" => "or",
            "descending" => "ascending",
            "ascending" => "descending",
            _ => return None,
        };
        Some(Rewrite::swapped(Mistake::Operator, node, token, other))
    })
}

/// With `and` it would not build: no value is both `1 and 2`.
fn without_alternative(node: Node) -> Option<Rewrite> {
    let (first, last) = (node.children().next()?, node.children().last()?);
    let change = format!("{} never matches", Rewrite::quote(last.text()));
    Some(Rewrite::new(Mistake::Operator, last, first.text().into(), &change))
}

fn never_matching(arm: Node) -> Option<Rewrite> {
    let pattern = arm.children().next().filter(|it| it.text() != "_")?;
    let guarded = format!("{} when false", pattern.text());
    let change = format!("{} never matches", Rewrite::quote(pattern.text()));
    let rewrite =
        Rewrite { change, ..Rewrite::swapped(Mistake::Condition, arm, pattern, &guarded) };
    arm.children().all(|it| it.kind() != "when_clause").then_some(rewrite)
}

/// LINQ's methods whose stand-in has another opposite, or fits only some of their calls.
fn other_query(call: Node) -> Option<Rewrite> {
    let other = match (call.last_name(), call.arguments().len()) {
        ("Any", 1) => "All",
        ("All", 1) => "Any",
        ("Sum" | "Average", _) => "Max",
        _ => return None,
    };
    let (_, name) = link(call)?;
    let is_on_a_type = call.callee()?.is_path() && call.origin().is_capitalised();
    (!is_on_a_type).then(|| Rewrite::swapped(Mistake::Call, call, name, other))
}

/// What a method is called on, and its name.
fn link(call: Node) -> Option<(Node, Node)> {
    let callee = call.callee().filter(|it| it.kind() == "member_access_expression")?;
    Some((callee.children().next()?, callee.children().last()?))
}

fn is_rule(call: Node) -> bool {
    RULES.has(call.last_name()) && call.chain().iter().any(|name| name.starts_with("RuleFor"))
}

/// Another check stands in its place, so that its message and its condition still have one.
fn fixed_rules(call: Node) -> Vec<Rewrite> {
    let Some((earlier, name)) = link(call) else { return Vec::new() };
    let fixed = |(truth, how)| {
        let code = format!("{}.Must(provegreenValue => {truth})", earlier.text());
        Rewrite::new(Mistake::Condition, name, code, &format!("`{}` {how}", name.text()))
    };
    [(true, "accepts everything"), (false, "accepts nothing")].map(fixed).into()
}

fn without_wiring(node: Node) -> Option<Rewrite> {
    let call = if node.kind() == "expression_statement" { node.only_child()? } else { node };
    let (earlier, name) = link(call).filter(|(_, name)| WIRING.has(name.text()))?;
    let source = node.tree.source();
    if !source.contains("DistributedApplication") && !source.contains("IResourceBuilder") {
        return None;
    }
    // A name alone is no statement.
    let takes_statement = call.parent_kind() == "expression_statement" && !earlier.is(Shape::Call);
    let code = if takes_statement { "{}" } else { earlier.text() };
    let left_out = Rewrite::quote(node.tree.text(name.range().start..call.range().end));
    let change = format!("{left_out} is left out");
    (takes_statement == (node != call))
        .then(|| Rewrite::new(Mistake::Declaration, name, code.into(), &change))
}
