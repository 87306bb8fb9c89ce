//! What a title says: about the things under it, or about the one bug that it names.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::id;
use super::record::Section;
use super::vocabulary::Vocabulary;
use crate::document::markup::{Span, pattern, visible, words};
use crate::domain::{Priority, State};
use crate::pattern::Words;

/// The section that `title` opens inside `above`, and whether the title is only a label.
///
/// "Open bugs" is a label, and gives its bugs that state. "Closed captions" gives them none.
pub(super) fn section(title: &str, above: Section, vocabulary: &Vocabulary) -> (Section, bool) {
    static FILLER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?-u:\b)(?:(?:bug|issue|defect|problem|item)s?|all|still|recently|previously|currently|priority|severity|[a-z]?[0-9]+)(?-u:\b)|技术问题追踪台|问题|缺陷|全部|列表|清单|汇总|[的项个条]",
        )
    });
    let title = &visible(&crate::text::head(title, 300));
    // `Some` for a label, with the state that it names.
    let as_label = |part: &str| {
        let spaced = FILLER.replace_all(&words(part), " ").into_owned();
        let rest = spaced.split_whitespace().filter(|it| vocabulary.priority(it).is_none());
        match rest.collect::<Vec<_>>().join(" ").as_str() {
            "" => Some(None),
            "known" | "outstanding" | "remaining" | "已知" => Some(Some(State::Open)),
            // "Verified bugs" are as often confirmed as fixed.
            "verified" => None,
            rest => {
                vocabulary.leading_state(rest).filter(|it| it.1.is_empty()).map(|it| Some(it.0))
            }
        }
    };
    let (whole, head) = (as_label(title), as_label(PART.split(title).next().unwrap_or_default()));
    let named = whole.flatten().or(head.flatten().filter(|it| !it.is_settled()));
    // "Low-level storage" must let no bug off.
    let is_meant = |it: &Priority| {
        *it <= Priority::P1 || head.is_some() || title.to_uppercase().contains(&it.to_string())
    };
    let mentioned = vocabulary.states_in(&words(title));
    let section = Section {
        priority: vocabulary.priority(title).filter(is_meant).or(above.priority),
        state: named.or(above.state.filter(|_| mentioned.is_empty())),
        may_be_closed: named.map_or_else(
            || above.may_be_closed || mentioned.iter().any(|it| it.is_settled()),
            State::is_settled,
        ),
    };
    (section, whole.is_some() && !id::is_in(title))
}

/// A pair of brackets, a word that stands out, or the mark before the last part of a title.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let inside = r"(?:[^\[\]()（）【】]|[(（][^()（）]*[)）])*";
    let word = r"\*\*(?<bold>\w+)\*\*$|(?<word>\bREOPENED\b|\bFIXED(?:$| \(.*)|[✅✔][^\[|]*)";
    pattern(&format!(r"[\[(（【](?<inside>{inside})[\])）】]|{word}|[—–|]|\s-+\s"))
});

/// A call's arguments are no part.
fn parts(title: &str) -> impl Iterator<Item = Captures<'_>> {
    const MOST_PARTS: usize = 20;
    let is_call = |it: &Captures| {
        it.name("inside").is_some()
            && title[..it.get_match().start()].ends_with(|c: char| c.is_ascii_alphanumeric())
    };
    PART.captures_iter(title).take(MOST_PARTS).filter(move |it| !is_call(it))
}

/// Whether it says more than what the bug is, in brackets or after a dash.
pub(super) fn has_aside(title: &str) -> bool {
    parts(title).next().is_some()
}

/// Where a bug's own title has a state, as in `[FIXED]`, `(reopened)` or `— 🔴 Open`.
pub(super) fn tags(text: &str, title: Span, vocabulary: &Vocabulary) -> Vec<Span> {
    let (content, mut tags) = (&text[title.clone()], Vec::<Span>::new());
    for part in parts(content) {
        let all = part.get_match();
        let after = &content[all.end()..];
        let span = match ["inside", "bold", "word"].iter().find_map(|it| part.name(it)) {
            // A link.
            Some(_) if after.starts_with('(') => continue,
            Some(own) => own.range(),
            None if after.split(['(', '（']).next().is_some_and(|it| it.contains(',')) => continue,
            None => all.end()..all.end() + after.find(['[', '|']).unwrap_or(after.len()),
        };
        let span = vocabulary.name_of_state(text, title.start + span.start..title.start + span.end);
        let is_apart = tags.last().is_none_or(|last| last.end <= span.start);
        if is_apart && is_tag(&visible(&text[span.clone()]), vocabulary) {
            tags.push(span);
        }
    }
    tags
}

/// "Fixed in 1.2" is one. "Open file fails" only begins like one, "pending" may mean an order, and
/// an icon alone may mean anything.
fn is_tag(value: &str, vocabulary: &Vocabulary) -> bool {
    const UNCLEAR: Words = Words("active assigned blocked confirmed new pending reported");
    let head = value.split(['(', '（', ',', '，']).next().unwrap_or_default();
    let is_date = |word: &str| ["in", "on"].contains(&word) || word.contains(char::is_numeric);
    let is_state = |(_, more): (State, String)| more.split_whitespace().all(is_date);
    words(head).split_whitespace().next().is_some_and(|it| !UNCLEAR.has(it))
        && vocabulary.leading_state(head).is_some_and(is_state)
}

/// The priority in `[P0]` or `(High)`.
pub(super) fn priority(title: &str, vocabulary: &Vocabulary) -> Option<Priority> {
    let values = parts(title).filter_map(|it| Some(words(it.name("inside")?.as_str())));
    values.filter(|it| !it.contains(' ')).find_map(|it| vocabulary.priority(&it))
}
