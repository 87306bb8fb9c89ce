//! Puts all mutants of a file into one text, each behind a switch that is read as the code runs.
//!
//! A *site* is an expression or a statement that is replaced by a choice between its own code,
//! which is variant 0, and the code that each of its mutants would leave there.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::Peekable;
use std::ops::{Range, RangeInclusive};

use super::Mutant;
use crate::paths;
use crate::syntax::file::File;
use crate::syntax::tree::{Node, Shape};

/// How a language spells the switch.
#[derive(Clone, Copy)]
pub struct SwitchSpelling {
    /// The choice that can stand in for `node`. Without one, a node around it is asked.
    pub choice: fn(Node) -> Option<Choice>,
    /// The code that reads the switch, and the offsets at which it goes into the file.
    pub support: fn(Node, &Wiring) -> Vec<(usize, String)>,
}

/// `open`, a `branch` for each variant with `between` between them, and `close`.
///
/// A branch has `$code` and its `$variant`. `$site` is the number to look up, and `$file` one that
/// no other file has.
#[derive(Default)]
pub struct Choice {
    pub open: String,
    pub branch: String,
    pub between: String,
    pub close: String,
}

impl Choice {
    pub fn new(open: &str, branch: &str, between: &str, close: &str) -> Self {
        let [open, branch, between, close] = [open, branch, between, close].map(str::to_owned);
        Self { open, branch, between, close }
    }
}

/// The files through which switched code is steered, as `harness::switchboard` describes them.
pub struct Wiring<'a> {
    pub position: &'a str,
    pub reach: &'a str,
}

impl Wiring<'_> {
    /// `code` with string literals for `POSITION_FILE` and `REACH_FILE`.
    pub fn filled(&self, code: &str) -> String {
        let literal = |path: &str| serde_json::Value::from(path).to_string();
        code.replace("\"POSITION_FILE\"", &literal(self.position))
            .replace("\"REACH_FILE\"", &literal(self.reach))
    }
}

/// Where a mutant is behind the switch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub site: usize,
    pub variant: usize,
}

#[derive(Default)]
pub struct Switched {
    pub text: String,
    /// By the mutants' numbers. Those that no site can hold are missing.
    pub positions: BTreeMap<usize, Position>,
    /// The lines of each mutant's own variant, and of its whole site.
    lines: Vec<(usize, RangeInclusive<u32>, RangeInclusive<u32>)>,
}

/// The mutants that a compiler's error is about.
#[derive(Debug, PartialEq, Eq)]
pub enum Blame {
    Mutant(usize),
    /// The choice itself cannot stand there.
    Site(Vec<usize>),
    /// It is about other code, which a site may have upset. This mutant is the last before it.
    After(usize),
}

impl Switched {
    pub fn blame(&self, line: u32) -> Option<Blame> {
        if let Some((mutant, ..)) = self.lines.iter().find(|(_, own, _)| own.contains(&line)) {
            return Some(Blame::Mutant(*mutant));
        }
        let around = self.lines.iter().map(|(.., site)| site).filter(|it| it.contains(&line));
        if let Some(inner) = around.min_by_key(|site| site.end() - site.start()) {
            let own = self.lines.iter().filter(|(.., site)| site == inner);
            return Some(Blame::Site(own.map(|(mutant, ..)| *mutant).collect()));
        }
        let earlier = self.lines.iter().filter(|(.., site)| *site.end() < line);
        earlier.max_by_key(|(.., site)| *site.end()).map(|(mutant, ..)| Blame::After(*mutant))
    }
}

struct Site<'m> {
    range: Range<usize>,
    choice: Choice,
    mutants: Vec<(usize, &'m Mutant)>,
}

/// `mutants` are of this file, each with a number that no other mutant of any file has.
pub fn switched(file: &File, mutants: &[(usize, &Mutant)], wiring: &Wiring) -> Switched {
    let spelling = file.language().mutant_spelling(paths::extension(file.path)).switch;
    let source = file.root.tree.source();
    let mut sites = BTreeMap::new();
    for &(number, mutant) in mutants {
        let Some((range, choice)) = site_of(file.root, mutant, spelling) else { continue };
        let key = (range.start, Reverse(range.end));
        let site = sites.entry(key).or_insert(Site { range, choice, mutants: Vec::new() });
        site.mutants.push((number, mutant));
    }
    let Some(file_number) = sites.values().map(|site| site.mutants[0].0).min() else {
        return Switched { text: source.to_owned(), ..Switched::default() };
    };
    let mut writer = Writer { source, file_number, line: 1, done: Switched::default() };
    let (mut sites, mut from) = (sites.into_values().peekable(), 0);
    for (offset, code) in (spelling.support)(file.root, wiring) {
        writer.copy(from..offset, &mut sites);
        writer.push(&code.replace("FileNumber", &file_number.to_string()));
        from = offset;
    }
    writer.copy(from..source.len(), &mut sites);
    writer.done
}

fn site_of(
    root: Node,
    mutant: &Mutant,
    spelling: SwitchSpelling,
) -> Option<(Range<usize>, Choice)> {
    let holds =
        |it: &Node| it.range().start <= mutant.range.start && mutant.range.end <= it.range().end;
    let mut node = root;
    while let Some(inner) = node.children().find(holds) {
        let is_statement = node.is(Shape::Block) && inner.range() == mutant.range;
        node = inner;
        if is_statement {
            break;
        }
    }
    // Another operator may bind differently, so the whole chain of them is one site.
    let is_operand =
        |it: &Node| it.is(Shape::Operator) && it.parent().is_some_and(|it| it.is(Shape::Operator));
    let mut around = [node].into_iter().chain(node.ancestors()).filter(|it| !is_operand(it));
    around.find_map(|node| Some((node.range(), (spelling.choice)(node)?)))
}

struct Writer<'a> {
    source: &'a str,
    file_number: usize,
    line: u32,
    done: Switched,
}

impl Writer<'_> {
    fn push(&mut self, text: &str) {
        self.line += text.matches('\n').count() as u32;
        self.done.text.push_str(text);
    }

    fn push_source(&mut self, range: Range<usize>) {
        self.push(self.source.get(range).unwrap_or_default());
    }

    /// Copies a part of the source, with a choice for each site in it.
    fn copy<'m>(
        &mut self,
        range: Range<usize>,
        sites: &mut Peekable<impl Iterator<Item = Site<'m>>>,
    ) {
        let mut from = range.start;
        while let Some(site) = sites.next_if(|site| site.range.end <= range.end) {
            self.push_source(from..site.range.start);
            from = site.range.end;
            self.choose(site, sites);
        }
        self.push_source(from..range.end);
    }

    fn choose<'m>(&mut self, site: Site<'m>, inner: &mut Peekable<impl Iterator<Item = Site<'m>>>) {
        let Site { range, choice, mutants } = site;
        let (site, file) = (mutants[0].0 + 1, self.file_number.to_string());
        let spelled = |text: &str, variant: usize| {
            let text = text.replace("$site", &site.to_string()).replace("$file", &file);
            text.replace("$variant", &variant.to_string())
        };
        let (before, after) = choice.branch.split_once("$code").unwrap_or_default();
        let first = self.line;
        self.push(&spelled(&choice.open, 0));
        self.push(&spelled(before, 0));
        self.copy(range.clone(), inner);
        self.push(&spelled(after, 0));
        let mut own_lines = Vec::new();
        for (variant, (number, mutant)) in (1..).zip(mutants) {
            self.push(&choice.between);
            self.push(&spelled(before, variant));
            let start = self.line;
            self.push_source(range.start..mutant.range.start);
            self.push(&mutant.replacement);
            self.push_source(mutant.range.end..range.end);
            own_lines.push((number, start..=self.line));
            self.push(&spelled(after, variant));
            self.done.positions.insert(number, Position { site, variant });
        }
        self.push(&choice.close);
        let whole = first..=self.line;
        self.done.lines.extend(own_lines.into_iter().map(|(it, own)| (it, own, whole.clone())));
    }
}
