//! Chooses the mutants that given tests are likeliest to notice, among all of a project's.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::referee::End;
use crate::referee::rules::FileKind;
use crate::syntax::mutant::in_fair_order;
use crate::syntax::{ItemKind, Mistake, Mutant};
use crate::{paths, text};

const MOST_FILES: usize = 200;
const MOST_MUTANTS: usize = 3000;
const MOST_NAMES_SEARCHED: usize = 200;
/// A constant's mutant may take a build of its own, with no telling whether a test reaches it. So
/// only a few are made, of the constants that the tests name, or that the code names which they name.
const MOST_OF_A_CONSTANT: usize = 4;
const RINGS_WITH_CONSTANTS: usize = 2;

/// First those of the code that `names` stand for, then of the code that this names, and so on.
/// Names only give the order: a test can reach code through a route or a command line.
pub(super) fn around(End { lab, tree }: End, names: BTreeSet<String>) -> Result<Vec<Mutant>> {
    let (repo, layout) = (lab.repo(), lab.layout());
    let mut files = repo.files(tree)?;
    files.retain(|path| layout.kind(path) == FileKind::Source);
    if files.len() > MOST_FILES {
        let mut words: Vec<_> = names.iter().map(String::as_str).collect();
        // Long names are the telling ones.
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        words.truncate(MOST_NAMES_SEARCHED);
        let naming = BTreeSet::from_iter(repo.files_mentioning(tree, &words)?);
        files.sort_by_key(|path| (!names.contains(paths::stem(path)), !naming.contains(path)));
        files.truncate(MOST_FILES);
    }

    let mut symbols = Vec::new();
    for (path, text) in repo.read(tree, &files)? {
        let mut mutants = BTreeMap::<_, Vec<_>>::new();
        for mutant in layout.mutants(&path, &text) {
            mutants.entry(mutant.fault.symbol.clone()).or_default().push(mutant);
        }
        let lines: Vec<_> = text.lines().collect();
        for item in layout.outline(&path, &text).items.into_iter().filter(|it| !it.test_only) {
            let own =
                item.lines.clone().filter_map(|line| lines.get(line.checked_sub(1)? as usize));
            let uses = own.flat_map(|line| text::identifiers(line)).map(str::to_owned).collect();
            let mutants = mutants.remove(&item.names.join(".")).unwrap_or_default();
            // A value may hold functions, as a table of handlers does.
            let is_logic = |it: &Mutant| {
                matches!(it.mistake, Mistake::Result | Mistake::Condition | Mistake::Removal)
            };
            let is_constant =
                matches!(item.kind, ItemKind::Value { .. }) && !mutants.iter().any(is_logic);
            symbols.push(Symbol { names: item.names, is_constant, uses, mutants });
        }
    }
    let mut mutants = nearest_first(symbols, names);
    mutants.truncate(MOST_MUTANTS);
    Ok(mutants)
}

struct Symbol {
    /// The enclosing names, then its own.
    names: Vec<String>,
    is_constant: bool,
    uses: BTreeSet<String>,
    mutants: Vec<Mutant>,
}

fn nearest_first(mut symbols: Vec<Symbol>, mut names: BTreeSet<String>) -> Vec<Mutant> {
    let (mut mutants, mut rings) = (Vec::new(), 0);
    while !symbols.is_empty() {
        let is_named = |it: &mut Symbol| it.names.last().is_some_and(|name| names.contains(name));
        let mut ring: Vec<_> = symbols.extract_if(.., is_named).collect();
        // Constructors and operators are called by their type's name, or by none.
        if ring.is_empty() {
            ring.extend(symbols.extract_if(.., |it| it.names.iter().any(|it| names.contains(it))));
        }
        if ring.is_empty() {
            ring.append(&mut symbols);
        }
        names.extend(ring.iter_mut().flat_map(|symbol| std::mem::take(&mut symbol.uses)));
        rings += 1;
        let most = if rings <= RINGS_WITH_CONSTANTS { MOST_OF_A_CONSTANT } else { 0 };
        ring.iter_mut().filter(|it| it.is_constant).for_each(|it| it.mutants.truncate(most));
        mutants.extend(in_fair_order(ring.into_iter().flat_map(|symbol| symbol.mutants)));
    }
    mutants
}
