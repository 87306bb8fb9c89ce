//! What a title says: about the things under it, or about the one bug that it names.

use std::sync::LazyLock;

use regex::Regex;

use super::record::Section;
use super::vocabulary::{Vocabulary, casts_doubt};
use crate::document::markup::{self, Span, pattern, visible, words};
use crate::domain::{Priority, State};

const BUGS: &str = "bugs issues defects problems regressions blockers findings";
/// These change nothing in what a title says.
const FILLERS: &str = "bug issue defect problem item items ticket tickets entry entries tracker \
    all the a an and or of by for other more misc recent recently previously current currently now \
    last latest older old past earlier archive archived priority severity level total known \
    sprint session week release version round phase fixes log";
/// In a title, these say that bugs are open. As a status they would be unclear.
const OPEN_IN_TITLES: &[&str] = &[
    "known bug",
    "known bugs",
    "known issues",
    "outstanding",
    "remaining",
    "to fix",
    "to be fixed",
    "still open",
    "still broken",
    "still failing",
    "regressed",
];
/// States that are everyday words too, as in "Closed captions" and "Wrong total (pending)".
const AMBIGUOUS: &str = "closed complete completed done merged released shipped verified duplicate \
    invalid rejected obsolete cancelled canceled new active pending assigned reported confirmed \
    blocked opened triage 完成 关闭 重复 已完成 已关闭 已发布 已验证 打开 新建 激活 阻塞";
const PREPOSITIONS: &str = "in on during this since by for as with after via";

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

fn is_filler(word: &str) -> bool {
    is_in(FILLERS, word) || is_in(BUGS, word) || word.contains(|c: char| c.is_ascii_digit())
}

/// A heading or a caption, as the name of a section.
pub(super) struct Title {
    /// It has only states, priorities and fillers.
    pub is_label: bool,
    states: Vec<State>,
    is_doubted: bool,
    priority: Option<Priority>,
}

impl Title {
    pub fn read(title: &str, vocabulary: &Vocabulary) -> Self {
        let shown = visible(&crate::text::head(title, 300));
        let parts = parts(&shown);
        let is_label = parts.iter().all(|part| is_label(part, vocabulary));
        let states: Vec<_> =
            parts.iter().flat_map(|it| states_in(it, is_label, vocabulary)).collect();
        Self {
            is_label,
            is_doubted: states.contains(&State::Fixed) && casts_doubt(&shown, &words(&shown)),
            states,
            priority: vocabulary.priority(title),
        }
    }

    /// The section that this title opens inside `above`.
    pub fn under(&self, above: Section) -> Section {
        let state = self.states.first().map_or(above.state, |state| {
            let agree = self.states.iter().all(|it| it.is_settled() == state.is_settled());
            (agree && !self.is_doubted).then_some(*state)
        });
        Section { state, priority: self.priority.or(above.priority), ..above }
    }
}

/// The words between each two punctuation marks. Chinese gets spaces around the words that matter.
fn parts(title: &str) -> Vec<Vec<String>> {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"[()\[\]（）【】:：—–|,，/·、]| - "));
    static CHINESE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?<word>不是问题|产品问题|非缺陷)|(?<bugs>技术问题追踪台|问题|缺陷)|(?<known>已知)\
            |全部|所有|最近|历史|当前|其他|列表|清单|汇总|记录|日志|优先级|^[一二三四五六七八九十]+$|[的项个]",
        )
    });
    let spaced = |found: &regex::Captures| match (found.name("word"), found.name("bugs")) {
        (Some(word), _) => format!(" {} ", word.as_str()),
        (_, Some(_)) => " bugs ".to_owned(),
        _ if found.name("known").is_some() => " known ".to_owned(),
        _ => " ".to_owned(),
    };
    let title = title.to_lowercase().replace("fixed-", "fixed").replace("bug", " bug");
    let split = |part| {
        words(&CHINESE.replace_all(part, spaced)).split_whitespace().map(str::to_owned).collect()
    };
    BREAK.split(&title).map(split).filter(|part: &Vec<_>| !part.is_empty()).collect()
}

/// The state that `words` begin with, and the words after its name.
fn leading_state<'a>(
    words: &'a [String],
    vocabulary: &Vocabulary,
) -> Option<(State, &'a [String])> {
    let phrase = words.join(" ");
    let starts = |name: &&&str| format!("{phrase} ").starts_with(&format!("{name} "));
    if let Some(name) = OPEN_IN_TITLES.iter().find(starts) {
        return Some((State::Open, &words[name.split(' ').count()..]));
    }
    let (state, rest) = vocabulary.leading_state(&phrase)?;
    Some((state, &words[words.len() - rest.split_whitespace().count()..]))
}

/// "Open bugs" is a label, and "Invalid file format" is none.
fn is_label(words: &[String], vocabulary: &Vocabulary) -> bool {
    let is_neutral =
        |word: &str| is_filler(word) || word == "summary" || vocabulary.priority(word).is_some();
    let mut rest = words;
    while let [word, after @ ..] = rest {
        rest = match leading_state(rest, vocabulary) {
            Some((_, after)) => after,
            None if is_neutral(word) => after,
            None => return false,
        };
    }
    true
}

/// The states in "Recently fixed" and "Security bugs fixed in May", and none in "Menu is fixed".
fn states_in(words: &[String], is_label: bool, vocabulary: &Vocabulary) -> Vec<State> {
    let is_idle = |word: &String| {
        is_filler(word)
            || vocabulary.priority(word).is_some()
            || vocabulary.leading_state(word).is_some()
    };
    let (mut states, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let Some((state, after)) = leading_state(&words[at..], vocabulary) else {
            at += 1;
            continue;
        };
        let (before, name) = (&words[..at], &words[at..words.len() - after.len()]);
        let is_plain = !is_in(AMBIGUOUS, &name.join(" "));
        let opens = before.iter().all(is_idle) || before.last().is_some_and(|it| is_in(BUGS, it));
        let goes_on = after.last().is_some_and(|it| is_in(BUGS, it))
            || state == State::Fixed && after.first().is_some_and(|it| is_in(PREPOSITIONS, it));
        let closes = after.iter().all(is_idle) || is_plain && goes_on;
        // "Verified bugs" are as often confirmed as fixed.
        let is_clear = is_plain || !state.is_settled() || is_label && state != State::Verified;
        states.extend((opens && closes && is_clear).then_some(state));
        at += name.len();
    }
    states
}

/// A state in a bug's own title: `[FIXED]`, `(reopened)` or `— 🔴 Open`.
pub(super) struct Tag {
    pub span: Span,
    /// `None` if it casts doubt on a fix.
    pub state: Option<State>,
    /// No bracket, dash or icon sets it off from the title's words.
    pub is_bare: bool,
}

static BRACKETS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[\[(（【]((?:[^\[\]()（）【】]|[(（][^()（）]*[)）])*)[\])）】](\()?")
});

/// The tags in `title`, from left to right.
pub(super) fn tags(text: &str, title: Span, vocabulary: &Vocabulary) -> Vec<Tag> {
    const LONGEST_TITLE: usize = 1000;
    static TAIL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[—–|：→]|:\s|\s-+\s|(?<icon>[✅✔🔴🔄🚧🟡⚪])|\s(?<bare>\*\*|[A-Z]{4})")
    });
    let content = &text[title.clone()];
    if content.len() > LONGEST_TITLE {
        return Vec::new();
    }
    let brackets: Vec<_> = BRACKETS.captures_iter(content).collect();
    let enclosed = brackets.iter().filter(|it| it.get(2).is_none());
    let enclosed = enclosed.filter_map(|it| Some((it.get(1)?.range(), false)));
    let tails = TAIL.captures_iter(content).filter_map(|found| {
        let start = found.name("icon").or(found.name("bare"));
        let start = start.map_or(found.get_match().end(), |it| it.start());
        let rest = &content[start..];
        let is_word = rest.trim_start().starts_with(char::is_lowercase);
        let is_enclosed = brackets.iter().any(|it| it.get_match().range().contains(&start));
        let end = start + rest.find(['[', '|']).unwrap_or(rest.len());
        (!is_word && !is_enclosed).then_some((start..end, found.name("bare").is_some()))
    });
    let mut candidates: Vec<_> = enclosed.chain(tails).collect();
    candidates.sort_by_key(|(span, _)| span.start);
    let mut tags = Vec::<Tag>::new();
    for (span, is_bare) in candidates {
        let is_square = content[..span.start].ends_with(['[', '【']);
        let span = markup::trimmed(text, title.start + span.start..title.start + span.end);
        if tags.last().is_none_or(|last| last.span.end <= span.start) {
            let state = as_tag(&text[span.clone()], is_square, vocabulary);
            tags.extend(state.map(|state| Tag { span, state, is_bare }));
        }
    }
    tags
}

/// `Some` if `value` is a state with at most a remark, and not a phrase that begins like one.
fn as_tag(value: &str, is_square: bool, vocabulary: &Vocabulary) -> Option<Option<State>> {
    let shown = visible(value);
    let (head, remark) = shown.split_at(shown.find(['(', '（', ',', '，']).unwrap_or(shown.len()));
    let words: Vec<_> = words(head).split_whitespace().map(str::to_owned).collect();
    let (state, after) = leading_state(&words, vocabulary)?;
    let name = words[..words.len() - after.len()].join(" ");
    let has_digit = shown.contains(|c: char| c.is_ascii_digit());
    let is_dated = has_digit && after.first().is_some_and(|it| is_in(PREPOSITIONS, it));
    let ends = after.iter().all(|it| it.contains(|c: char| c.is_ascii_digit())) || is_dated;
    let is_marked = is_square
        || head.contains(markup::is_icon)
        || head.contains(char::is_uppercase) && !head.contains(char::is_lowercase)
        || has_digit && remark.ends_with([')', '）']);
    let has_more = remark.starts_with(['(', '（']) && !remark.ends_with([')', '）']);
    (ends && !has_more && (is_marked || !is_in(AMBIGUOUS, &name)))
        .then(|| vocabulary.state(value).or(Some(state).filter(|it| !it.is_settled())))
}

/// The priority in `[P0]` or `(High)`.
pub(super) fn priority_in(title: &str, vocabulary: &Vocabulary) -> Option<Priority> {
    let mut values = BRACKETS.captures_iter(title).filter_map(|it| it.get(1));
    values.find_map(|it| vocabulary.priority(it.as_str()).filter(|_| !it.as_str().contains(' ')))
}
