//! The round table: a row for each round, under one for the state before any fix.

use std::collections::HashSet;
use std::fmt;

use super::page::{self, Page};
use crate::document::Language;
use crate::document::markup::{self, Span};
use crate::domain::{Bug, Priority};

const ENGLISH: [&str; 8] = [
    "Round",
    "Date",
    "Scope",
    "Open at start",
    "Open at end",
    "New bugs",
    "Conclusion",
    "P0 and P1 seen open",
];
const CHINESE: [&str; 8] = [
    "轮次",
    "日期",
    "范围",
    "开始时未解决",
    "结束时未解决",
    "新增问题",
    "结论",
    "曾未解决的 P0/P1",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    pub number: u32,
    pub date: String,
    pub scope: String,
    pub at_start: String,
    pub at_end: String,
    pub new_bugs: Vec<String>,
    /// Empty while the round is under way.
    pub conclusion: String,
    /// Each of these needs evidence before a release.
    pub serious: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    Ready,
    Blocked,
    NewBugs,
}

impl Conclusion {
    pub fn name(self, language: Language) -> &'static str {
        match self {
            Self::Ready => language.pick("ready", "可以上线"),
            Self::Blocked => language.pick("blocked", "暂不可上线"),
            Self::NewBugs => language.pick("new P0 or P1", "发现新的 P0/P1"),
        }
    }
}

impl Round {
    pub fn was_ready(&self) -> bool {
        [Language::English, Language::Chinese]
            .iter()
            .any(|it| self.conclusion == Conclusion::Ready.name(*it))
    }

    /// Adds those of `bugs` that block the release to the ones that will need evidence.
    pub fn note_serious<'a>(&mut self, bugs: impl Iterator<Item = &'a Bug>) {
        let mut known: HashSet<_> = self.serious.iter().cloned().collect();
        let new = bugs.filter(|bug| bug.blocks_release() && known.insert(bug.id.clone()));
        self.serious.extend(new.map(|bug| bug.id.clone()));
    }

    fn row(&self) -> String {
        let Self { number, date, scope, at_start, at_end, new_bugs, conclusion, serious } = self;
        let (number, new_bugs, serious) =
            (format!("Round {number}"), new_bugs.join(", "), serious.join(", "));
        page::row(&[&number, date, scope, at_start, at_end, &new_bugs, conclusion, &serious])
    }

    fn of(cells: Vec<String>) -> Option<Self> {
        let cells = cells.into_iter().map(|cell| if cell == "-" { String::new() } else { cell });
        // People may add columns on the right.
        let cells: [String; 8] = cells.take(ENGLISH.len()).collect::<Vec<_>>().try_into().ok()?;
        let [number, date, scope, at_start, at_end, new_bugs, conclusion, serious] = cells;
        let ids = |list: &str| {
            list.split(',').map(str::trim).filter(|id| !id.is_empty()).map(Into::into).collect()
        };
        let (new_bugs, serious) = (ids(&new_bugs), ids(&serious));
        Some(Self {
            number: number_in(&number)?,
            date,
            scope,
            at_start,
            at_end,
            new_bugs,
            conclusion,
            serious,
        })
    }
}

/// How many bugs of each priority are not settled. P3 counts as P2.
pub struct Counts(pub [usize; 3]);

impl Counts {
    pub fn of(bugs: &[Bug]) -> Self {
        let open = || bugs.iter().filter(|bug| !bug.state.is_settled());
        let count =
            |priority| open().filter(|bug| bug.rank().min(Priority::P2) == priority).count();
        Self([Priority::P0, Priority::P1, Priority::P2].map(count))
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [p0, p1, p2] = self.0;
        write!(f, "P0: {p0}, P1: {p1}, P2: {p2}")
    }
}

/// The rows under provegreen's own header. A team's older table may stand above it.
pub(super) fn read(page: &Page) -> Vec<(Span, Round)> {
    let is_header = |cells: &[String]| {
        [ENGLISH, CHINESE].iter().any(|it| cells.iter().any(|cell| cell == it[7]))
    };
    let rows = page.rows().skip_while(|(_, cells)| !is_header(cells));
    rows.filter_map(|(span, cells)| Some((span, Round::of(cells)?))).collect()
}

/// The highest round in any table.
pub(super) fn highest(page: &Page) -> u32 {
    page.rows().filter_map(|(_, cells)| number_in(cells.first()?)).max().unwrap_or(0)
}

pub(super) fn write(page: &mut Page, round: &Round, language: Language) {
    let rows = read(page);
    match (rows.iter().rfind(|(_, old)| old.number == round.number), rows.last()) {
        (Some((_, old)), _) if old == round => {}
        (Some((span, _)), _) => page.replace(span.clone(), &round.row()),
        (None, Some((last, _))) => page.replace(last.end..last.end, &format!("\n{}", round.row())),
        (None, None) => {
            let before = Round {
                date: round.date.clone(),
                scope: language.pick("before any fix", "修复前基线").into(),
                at_start: round.at_start.clone(),
                ..Round::default()
            };
            let table = table(&[before, round.clone()], language);
            page.append(language.pick("Test rounds", "测试轮次记录"), &table);
        }
    }
}

pub(super) fn table(rounds: &[Round], language: Language) -> String {
    let rows: String = rounds.iter().map(|round| format!("\n{}", round.row())).collect();
    page::header(&language.pick(ENGLISH, CHINESE)) + &rows
}

/// `3`, `Round 3`, `R3` or `第3轮`.
fn number_in(cell: &str) -> Option<u32> {
    let words = markup::words(cell);
    let number = words.trim_start_matches("round").trim_start_matches(['r', '第', ' ']);
    number.split([' ', '轮']).next()?.parse::<u16>().ok().filter(|it| *it < 1000).map(u32::from)
}
