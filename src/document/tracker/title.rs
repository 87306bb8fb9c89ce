//! What a title says: about the things under it, or about the one bug that it names.

use std::sync::LazyLock;

use regex::Regex;

use super::record::Section;
use super::vocabulary::Vocabulary;
use crate::document::markup::{self, Span, pattern, visible, words};
use crate::domain::{Priority, State};

/// The section that `title` opens inside `above`, and whether the title is only a label.
///
/// "Open bugs" is a label, and gives its bugs that state. "Closed captions" gives them none.
pub(super) fn section(title: &str, above: Section, vocabulary: &Vocabulary) -> (Section, bool) {
    static FILLER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?-u:\b)(?:(?:bug|issue|defect|problem|item)s?|all|still|recently|previously|currently|priority|severity|[a-z]?[0-9]+)(?-u:\b)|技术问题追踪台|问题|缺陷|全部|列表|清单|汇总|的",
        )
    });
    let shown = words(&visible(&crate::text::head(title, 300)));
    let spaced = FILLER.replace_all(&shown, " ");
    let rest = spaced.split_whitespace().filter(|it| vocabulary.priority(it).is_none());
    let rest = rest.collect::<Vec<_>>().join(" ");
    let named = match rest.as_str() {
        "known" | "outstanding" | "remaining" | "已知" => Some(State::Open),
        // "Verified bugs" are as often confirmed as fixed.
        "verified" => None,
        _ => vocabulary.leading_state(&rest).filter(|(_, more)| more.is_empty()).map(|it| it.0),
    };
    let mentioned = vocabulary.states_in(&shown);
    let section = Section {
        priority: vocabulary.priority(title).or(above.priority),
        state: named.or(above.state.filter(|_| mentioned.is_empty())),
        may_be_closed: named.map_or_else(
            || above.may_be_closed || mentioned.iter().any(|it| it.is_settled()),
            State::is_settled,
        ),
    };
    (section, rest.is_empty() || named.is_some())
}

/// A pair of brackets, or the mark before the last part of a title.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let inside = r"(?:[^\[\]()（）【】]|[(（][^()（）]*[)）])*";
    pattern(&format!(r"[\[(（【](?<inside>{inside})[\])）】]|[—–|→]|\s-+\s|(?<tick>[✅✔])"))
});

/// Where a bug's own title has a state, as in `[FIXED]`, `(reopened)` or `— 🔴 Open`.
pub(super) fn tags(text: &str, title: Span, vocabulary: &Vocabulary) -> Vec<Span> {
    const MOST_PARTS: usize = 20;
    let (content, mut tags) = (&text[title.clone()], Vec::<Span>::new());
    for part in PART.captures_iter(content).take(MOST_PARTS) {
        let start = part.name("tick").map_or(part.get_match().end(), |tick| tick.start());
        let end = content[start..].find(['[', '|']).map_or(content.len(), |end| start + end);
        let span = part.name("inside").map_or(start..end, |inside| inside.range());
        let span = markup::trimmed(text, title.start + span.start..title.start + span.end);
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
    const UNCLEAR: [&str; 7] = ["", "new", "active", "pending", "assigned", "confirmed", "blocked"];
    let head = value.split(['(', '（', ',', '，']).next().unwrap_or_default();
    let is_date = |word: &str| ["in", "on"].contains(&word) || word.contains(char::is_numeric);
    let is_state = |(_, more): (State, String)| more.split_whitespace().all(is_date);
    !UNCLEAR.contains(&words(head).as_str()) && vocabulary.leading_state(head).is_some_and(is_state)
}

/// The priority in `[P0]` or `(High)`.
pub(super) fn priority(title: &str, vocabulary: &Vocabulary) -> Option<Priority> {
    let values = PART.captures_iter(title).filter_map(|it| Some(it.name("inside")?.as_str()));
    values.filter(|it| !it.contains(' ')).find_map(|it| vocabulary.priority(it))
}
