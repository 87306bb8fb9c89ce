//! Builds a trial's tree with all its mutants behind the switch, but for those that do not fit.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::bed::{Control, TestBed};
use crate::domain::{LoadError, Oid, SuiteRun};
use crate::error::Result;
use crate::harness::switchboard::{Recording, Visitors};
use crate::stack::source;
use crate::syntax::Mutant;
use crate::syntax::mutant::switch::{Blame, Position, Switched, Wiring};

/// A compiler finds some errors only once others are gone.
const MOST_BUILDS: usize = 8;
/// After this many builds, a file with an error is left out whole.
const CAREFUL_BUILDS: usize = 5;

/// The mutants that spoil a build with the switch, each with the text that it is a mutant of.
pub(super) type Misfits = HashMap<(Oid, Mutant), Misfit>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Misfit {
    DoesNotBuild,
    NeedsOwnBuild,
}

pub(super) struct SwitchedTree {
    pub tree: Oid,
    pub positions: BTreeMap<usize, Position>,
    pub unbuildable: BTreeSet<usize>,
    /// The sites that the control run reached.
    pub reach: BTreeMap<usize, Visitors>,
    /// The families that pass only in the plain tree, as one might that reads the source.
    pub lost: BTreeSet<String>,
}

/// A mutated file.
struct Source<'a> {
    text: String,
    version: Oid,
    mutants: Vec<(usize, &'a Mutant)>,
}

impl TestBed<'_> {
    /// The switched tree and its control run. If that does not run to its end or passes nothing,
    /// there is only the control run of the plain tree.
    pub fn switch(&self, misfits: &mut Misfits) -> Result<(Option<SwitchedTree>, Control)> {
        let (sources, mut plain) = (self.sources()?, None::<Control>);
        for builds in 1..=MOST_BUILDS {
            let files = self.switched_files(&sources, misfits);
            let positions: BTreeMap<_, _> =
                files.values().flat_map(|it| it.positions.clone()).collect();
            if !self.trial.chosen.iter().any(|it| positions.contains_key(it)) {
                break;
            }
            let texts: Vec<_> = files.iter().map(|(path, it)| (path.clone(), &it.text)).collect();
            let tree = self.session.repo().overlay(self.trial.tree, &texts)?;
            let (control, reach) =
                self.switchboard.record(Recording::Sites, || self.control(&tree))?;
            let run = &control.run;
            let is_flawless = run.failed().next().is_none() && run.load_errors.is_empty();
            let mut lost = BTreeSet::new();
            if !is_flawless {
                // Where some tests ran, the others may not load in the plain tree either.
                let mut errors = run.load_errors.clone();
                if !run.tests.is_empty() {
                    let known = &self.plain_control(&mut plain)?.run.load_errors;
                    errors.retain(|error| known.iter().all(|it| it.file != error.file));
                }
                let places: BTreeSet<_> =
                    errors.iter().flat_map(|it| places_of(it, &files)).collect();
                for &(path, line) in &places {
                    let blame = line.and_then(|line| files[path].blame(line));
                    sources[path].note(blame.filter(|_| builds <= CAREFUL_BUILDS), misfits);
                }
                if !places.is_empty() {
                    continue;
                }
                let (before, now) = (passes(&self.plain_control(&mut plain)?.run), passes(run));
                let fewer =
                    before.into_iter().filter(|(family, count)| now.get(family) < Some(count));
                lost.extend(fewer.map(|(family, _)| family.to_owned()));
            }
            if !control.is_usable() {
                break;
            }
            let unbuildable = sources.values().flat_map(|source| {
                let fails =
                    |it: &Mutant| misfits.get(&source.key(it)) == Some(&Misfit::DoesNotBuild);
                source
                    .mutants
                    .iter()
                    .filter(|(_, it)| fails(it))
                    .map(|(number, _)| *number)
                    .collect::<Vec<_>>()
            });
            let unbuildable = unbuildable.collect();
            return Ok((Some(SwitchedTree { tree, positions, unbuildable, reach, lost }), control));
        }
        Ok((None, plain.map_or_else(|| self.control(self.trial.tree), Ok)?))
    }

    fn plain_control<'c>(&self, known: &'c mut Option<Control>) -> Result<&'c Control> {
        let control = known.take().map_or_else(|| self.control(self.trial.tree), Ok)?;
        Ok(known.insert(control))
    }

    fn sources(&self) -> Result<BTreeMap<String, Source<'_>>> {
        let mut mutants = BTreeMap::<_, Vec<_>>::new();
        for (number, mutant) in self.trial.mutants.iter().enumerate() {
            mutants.entry(mutant.fault.file.as_str()).or_default().push((number, mutant));
        }
        let runner = self.session.runner()?;
        mutants.retain(|path, _| !runner.runs_while_building(path));
        let texts = self.session.repo().read(self.trial.tree, &Vec::from_iter(mutants.keys()))?;
        let source = |(path, text): (String, String)| {
            let (version, mutants) = (Oid::of(text.as_bytes()), mutants.remove(path.as_str())?);
            Some((path, Source { text, version, mutants }))
        };
        Ok(texts.into_iter().filter_map(source).collect())
    }

    fn switched_files(
        &self,
        sources: &BTreeMap<String, Source>,
        misfits: &Misfits,
    ) -> BTreeMap<String, Switched> {
        let board = &self.switchboard;
        let (position, reach) = (board.position.to_string_lossy(), board.reach.to_string_lossy());
        let wiring = Wiring { position: &position, reach: &reach };
        let switched = |(path, source): (&String, &Source)| {
            let mut fitting = source.mutants.clone();
            fitting.retain(|(_, mutant)| !misfits.contains_key(&source.key(mutant)));
            let switched = source::switched(path, &source.text, &fitting, &wiring)?;
            (!switched.positions.is_empty()).then(|| (path.clone(), switched))
        };
        sources.iter().filter_map(switched).collect()
    }
}

impl Source<'_> {
    fn key(&self, mutant: &Mutant) -> (Oid, Mutant) {
        (self.version.clone(), mutant.clone())
    }

    /// Notes the mutants that an error is about. With no `blame`, those are all of the file.
    fn note(&self, blame: Option<Blame>, misfits: &mut Misfits) {
        let upset = self.mutants.iter().find(|(number, _)| blame == Some(Blame::After(*number)));
        for (number, mutant) in &self.mutants {
            let is_upset = upset.is_some_and(|(_, it)| it.fault.symbol == mutant.fault.symbol);
            match &blame {
                Some(Blame::Mutant(own)) if own == number => {
                    misfits.entry(self.key(mutant)).or_insert(Misfit::DoesNotBuild);
                }
                // The variants of a site that cannot stand where it is may fail for that alone.
                Some(Blame::Site(own)) if own.contains(number) => {
                    misfits.insert(self.key(mutant), Misfit::NeedsOwnBuild);
                }
                Some(_) if !is_upset => {}
                _ => drop(misfits.entry(self.key(mutant)).or_insert(Misfit::NeedsOwnBuild)),
            }
        }
    }
}

/// The switched files and lines that `error` lies in, or else that its message names.
fn places_of<'f>(
    error: &LoadError,
    files: &'f BTreeMap<String, Switched>,
) -> Vec<(&'f str, Option<u32>)> {
    if let Some((path, _)) = files.get_key_value(&error.failure.file) {
        return vec![(path, error.failure.line)];
    }
    let places = |path: &'f String| error.lines_in(path).into_iter().map(|it| (path.as_str(), it));
    files.keys().flat_map(places).collect()
}

/// How many tests of each family pass. An id may hold a line number, which the switch moves.
fn passes(run: &SuiteRun) -> BTreeMap<&str, usize> {
    let mut passes = BTreeMap::new();
    run.passed().for_each(|test| *passes.entry(test.family.as_str()).or_default() += 1);
    passes
}
