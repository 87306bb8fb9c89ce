//! Whether the files of writers who worked side by side read like the work of one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::super::Edit;
use super::super::edit::excerpt;
use crate::domain::{Code, Finding};
use crate::syntax::{Item, ItemKind};
use crate::text;

type Traits = BTreeSet<String>;
type Aspect = fn(&Edit) -> Traits;

pub fn drift(one: &Edit, other: &Edit) -> Vec<Finding> {
    let aspects: [(&str, Aspect); 4] = [
        ("naming", naming),
        ("fixture set-up", set_up),
        ("the fake clock's name", clocks),
        ("the fake clock's start", start_times),
    ];
    let differences = aspects.into_iter().filter_map(|(aspect, of)| {
        let (ours, theirs) = (of(one), of(other));
        let differ = !ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(&theirs);
        differ.then(|| format!("{aspect} ({} against {})", text::list(ours), text::list(theirs)))
    });
    let order = (shared_imports(one, other) != shared_imports(other, one))
        .then(|| "the order of their imports".to_owned());
    let note = |what| {
        let message = format!("{} and {} differ in {what}", one.path(), other.path());
        Finding::new(Code::StyleDrift, message).at(other.path(), None)
    };
    differences.chain(order).map(note).collect()
}

fn naming(edit: &Edit) -> Traits {
    let convention = |name: &String| match (name.contains('_'), name.contains(char::is_uppercase)) {
        _ if name.contains(' ') => "sentences",
        (true, true) => "Words_And_Capitals",
        (true, false) => "snake_case",
        (false, _) => "camelCase",
    };
    let names = edit.after.tests.iter().filter_map(|test| test.names.last());
    names.map(convention).map(str::to_owned).collect()
}

fn set_up(edit: &Edit) -> Traits {
    let way = |item: &&Item| match &item.kind {
        ItemKind::Function(function) if function.automatic => Some("a hook"),
        ItemKind::Function(_)
            if excerpt(edit.change.new_text(), &item.lines).contains("fixture") =>
        {
            Some("fixtures")
        }
        ItemKind::Function(_) => Some("helper functions"),
        _ => None,
    };
    edit.support(&edit.after).iter().filter_map(way).map(str::to_owned).collect()
}

fn clocks(edit: &Edit) -> Traits {
    static NAME: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i)\b(\w*(?:clock|time_?provider)\w*)\s*:?=[^=>]").ok());
    captured(&NAME, edit.change.new_text())
}

/// The dates on the lines that make a clock.
fn start_times(edit: &Edit) -> Traits {
    static DATE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r"(?i)(?:clock|time_?provider|freeze|SystemTime).*?\b(\d{4}\D{1,2}\d\d?\D{1,2}\d\d?)",
        )
        .ok()
    });
    let numbers = |date: String| {
        let parts = date.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
        parts.map(|part| format!("{part:0>2}")).collect::<Vec<_>>().join("-")
    };
    captured(&DATE, edit.change.new_text()).into_iter().map(numbers).collect()
}

fn captured(pattern: &Option<Regex>, text: &str) -> Traits {
    let found = pattern.iter().flat_map(|pattern| pattern.captures_iter(text));
    found.filter_map(|it| Some(it.get(1)?.as_str().to_owned())).collect()
}

/// The import lines of `edit` that `other` has too, in their order.
fn shared_imports(edit: &Edit, other: &Edit) -> Vec<String> {
    let imports = |edit: &Edit| {
        let items = edit.after.items.iter().filter(|item| item.kind == ItemKind::Import);
        let mut lines: Vec<_> =
            items.map(|it| excerpt(edit.change.new_text(), &it.lines)).collect();
        lines.dedup();
        lines
    };
    let theirs = imports(other);
    imports(edit).into_iter().filter(|line| theirs.contains(line)).collect()
}
