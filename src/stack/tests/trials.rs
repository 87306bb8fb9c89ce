//! Trials of mutants with the real tools.

use std::time::Duration;

use serde_json::json;

use crate::config::Config;
use crate::harness::Selection;
use crate::journal::{Event, Journal, Reply, Watcher};
use crate::referee::trial::{Fate, Limits, Trial, Until};
use crate::session::{RoleAgents, Session, Settings};
use crate::stack::python::django_site::DJANGO_SITE;
use crate::stack::source::mutants_with_details;
use crate::syntax::Mutant;
use crate::testing::{folder_with, solutions, tool};
use crate::workspace::{Repo, Start, Workspace};

struct Nobody;

impl Watcher for Nobody {
    fn event(&self, _: &Event) {}
    fn activity(&self, _: &str) {}
    fn remark(&self, _: &str) {}
    fn beside(&self, _: &str) -> Box<dyn Watcher> {
        Box::new(Self)
    }
}

struct Fates {
    of: Vec<(Mutant, Fate)>,
    log: String,
}

/// Tries the mutants of the first file that `is_chosen` picks, with all behind the switch.
fn trial(files: &[(&str, &str)], command: &str, is_chosen: fn(&Mutant) -> bool) -> Fates {
    let (folder, record) = (folder_with(files), folder_with(&[]));
    Repo::create(folder.path()).unwrap();
    let checkout = Repo::discover(folder.path()).unwrap();
    let mut config = Config::default();
    config.test.command = Some(command.to_owned()).filter(|it| !it.is_empty());
    let fates = trial_in(
        &checkout,
        record.path(),
        config,
        mutants_with_details(files[0].0, files[0].1),
        is_chosen,
    );
    checkout.idle_copies().unwrap().iter().for_each(|copy| copy.remove().unwrap());
    fates
}

fn trial_in(
    checkout: &Repo,
    record: &std::path::Path,
    config: Config,
    mutants: Vec<Mutant>,
    is_chosen: fn(&Mutant) -> bool,
) -> Fates {
    let head = checkout.resolve("HEAD").unwrap().unwrap();
    let tree = checkout.tree_of(&head).unwrap();
    let start = json!({ "branch": "", "head": head, "tree": tree, "inputs": [], "prefix": "", "in_worktree": true });
    let start: Start = serde_json::from_value(start).unwrap();
    let journal = Journal::open(record, &Nobody).unwrap();
    let workspace = Workspace::enter(checkout, &start, "trial", record).unwrap();
    let settings = Settings { config, ..Settings::default() };
    let session =
        Session::new(&journal, &workspace, &settings, RoleAgents::default(), Reply::default());
    let chosen: Vec<_> = (0..mutants.len()).filter(|&it| is_chosen(&mutants[it])).collect();
    let limits = Limits { mutants: 1000, time: Duration::from_secs(600) };
    let (tests, until) = (Selection::All, Until::FirstFailure);
    let trial = Trial { tree: &tree, mutants: &mutants, chosen: &chosen, tests, until, limits };
    let results = session.unwrap().try_mutants("trial", &head, &trial).unwrap();
    let logs = std::fs::read_dir(record.join("logs")).unwrap().flatten();
    let log: String = logs.map(|it| crate::text::tail_of_file(&it.path(), 1 << 20)).collect();
    println!("{}", crate::text::tail(&log, 3000));
    let of: Vec<_> =
        results.unwrap().fates.into_iter().map(|(it, fate)| (mutants[it].clone(), fate)).collect();
    of.iter().for_each(|(it, fate)| {
        println!(
            "FATE {}:{} {}: {} {fate:?}",
            it.fault.file, it.fault.line, it.fault.symbol, it.fault.change
        )
    });
    Fates { of, log }
}

impl Fates {
    /// Every mutant of `symbol` whose change holds `words` has a fate that begins as `fate` does.
    #[track_caller]
    fn are(&self, symbol: &str, words: &str, fate: &str) -> &Self {
        let is_meant = |it: &Mutant| it.fault.name() == symbol && it.fault.change.contains(words);
        let own: Vec<_> = self
            .of
            .iter()
            .filter(|(it, _)| is_meant(it))
            .map(|(_, it)| format!("{it:?}"))
            .collect();
        assert!(
            !own.is_empty() && own.iter().all(|it| it.starts_with(fate)),
            "{symbol}, {words}: {own:?}"
        );
        self
    }

    /// What each language's project has to show.
    #[track_caller]
    fn are_as_usual(&self) -> &Self {
        self.are("fee", "`>=` becomes", "Survived")
            .are("fee", "`-` becomes", "Noticed")
            .are("fee", "is wrong", "Noticed")
            .are("names", "is wrong", "Survived")
            .are("unused", "", "Unreached")
    }
}

fn no_detail(mutant: &Mutant) -> bool {
    !mutant.is_detail()
}

fn pytest() -> String {
    format!("'{}' -m pytest", tool("python/bin/python").display())
}

const PYTHON: &str = r#""""Prices."""
from __future__ import annotations

RATE = 3
SEEN = []

def fee(total):
    if total >= 100: return total - 10
    return total

def names(count):
    return [f"{'n'}{it + 1}" for it in range(count)]

def unused(text):
    match text:
        case None: raise ValueError("no " "such")
    return *text, f"{'a' if text else 'b'}"

def countdown(left):
    while left > 0:
        left -= 1

def in_child(number):
    return number * 2

def shared():
    return 7

def save(path):
    path.write_text("saved")

def remember(item):
    SEEN.append(item)
    return 5

def by_luck():
    return 1
"#;

const PYTHON_TESTS: &str = r#"import pathlib, subprocess, sys, tempfile
import pytest
from shop import *

def test_fee():
    assert (fee(200), fee(5)) == (190, 5)

def test_names():
    assert len(names(2)) == 2

def test_rate():
    assert RATE == 3

def test_countdown():
    countdown(3)

def test_child():
    code = "import shop; assert shop.in_child(4) == 8"
    subprocess.run([sys.executable, "-S", "-c", code], env={}, check=True)

@pytest.fixture(scope="module")
def seven():
    return shared()

def test_sets_up(seven):
    pass

def test_shared(seven):
    assert seven == 7

def test_save():
    save(pathlib.Path("saved.txt"))
    assert pathlib.Path("saved.txt").exists()

def test_first():
    SEEN.append("first")

def test_needs_the_first():
    remember("second")
    assert SEEN == ["first", "second"]

def test_fails_now_and_then():
    by_luck()
    with open(tempfile.gettempdir() + "/runs", "a") as runs:
        runs.write("x")
        assert runs.tell() != 3
"#;

#[test]
fn pytest_judges_each_mutant_in_a_fork() {
    let fates = trial(&[("shop.py", PYTHON), ("test_shop.py", PYTHON_TESTS)], &pytest(), |it| {
        no_detail(it) || it.fault.name() != "unused"
    });
    fates
        .are_as_usual()
        .are("names", "lacks its end", "Noticed")
        .are("RATE", "", "Noticed({\"test_shop.py::test_rate\"})")
        .are("countdown", "`-=` becomes", "Noticed")
        .are("in_child", "`*` becomes", "Noticed")
        .are("shared", "is wrong", "Noticed({\"test_shop.py::test_shared\"})")
        .are("save", "left out", "Noticed")
        .are("remember", "left out", "Noticed")
        .are("remember", "the result", "Survived")
        .are("by_luck", "", "Survived");
    assert!(fates.log.matches("collected").count() < 15, "{}", fates.log);
}

const SHELF: &str = "from .models import Book

SIZE = 3

def stock():
    Book.objects.create(title='Emma')

def clear():
    Book.objects.all().delete()
";

const SHELF_TESTS: &str = "from django.test import TestCase, TransactionTestCase
from .shelf import *

class Stocked(TestCase):
    @classmethod
    def setUpTestData(cls): stock()
    def test_a_sets_up(self): pass
    def test_stock(self): self.assertEqual(Book.objects.count(), 1)

class Cleared(TransactionTestCase):
    def test_size(self): self.assertEqual(SIZE, 3)
    def test_clear(self):
        Book.objects.create()
        clear()
";

#[test]
fn each_fork_of_django_has_a_database_of_its_own() {
    let in_a_file = format!("{}DATABASES['default']['TEST'] = {{'NAME': 't'}}", DJANGO_SITE[1].1);
    let command = format!("'{}' manage.py test", tool("django/bin/python").display());
    for (settings, most_databases) in [(DJANGO_SITE[1].1, 10), (&in_a_file, 20)] {
        let (shelf, tests) = (("books/shelf.py", SHELF), ("books/tests.py", SHELF_TESTS));
        let files = [&[shelf, tests], DJANGO_SITE, &[("settings.py", settings)]].concat();
        let fates = trial(&files, &command, no_detail);
        fates
            .are("SIZE", "", "Noticed({\"books/tests.py::Cleared::test_size\"})")
            .are("stock", "left out", "Noticed({\"books/tests.py::Stocked::test_stock\"})")
            .are("clear", "left out", "Survived");
        assert!(fates.log.matches("Creating test").count() < most_databases, "{}", fates.log);
    }
}

#[test]
fn a_test_that_the_switch_breaks_meets_each_mutant_alone() {
    let code = "def one():\n    return 1\n\ndef unused():\n    return 2\n";
    let tests = "import inspect, shop\n\ndef test_one():\n    assert shop.one() == 1\n\n\
                 def test_short():\n    assert inspect.getsource(shop.unused).endswith('return 2\\n')\n";
    trial(&[("shop.py", code), ("test_shop.py", tests)], &pytest(), no_detail)
        .are("one", "", "Noticed")
        .are("unused", "", "Noticed({\"test_shop.py::test_short\"})");
}

const SCRIPT: &str = "#!/usr/bin/env node\n'use strict'
const RATE = 3
function fee(total) {
  if (total >= 100) return total - 10
  return total
}
const names = (count) => Array(count).fill('n')
function unused(list) {
  list?.trim().at(-1)
  throw new TypeError(`no ${list}`)
}
function count(step) {
  globalThis.counted = (globalThis.counted ?? 0) + step
}
const once = () => (globalThis.kept ??= fee(7) * 2)
module.exports = { RATE, fee, names, unused, count, once }
";

fn script_trial(head: &str, command: &str) {
    let tests = format!(
        "{head}\nimport assert from 'node:assert'\nimport shop from '../shop.cjs'
         describe('shop', () => {{
           it('fee', () => assert.deepEqual([shop.fee(200), shop.fee(5)], [190, 5]))
           it('names', () => assert.equal(shop.names(2).length, 2))
           it('count', () => {{ shop.count(2); shop.count(-2); assert.equal(globalThis.counted, 0) }})
           it('once', () => assert.equal(shop.once(), 14))
           it('rate', () => assert.equal(shop.RATE, 3))
         }})"
    );
    let (name, tests) = match command.contains("jest") {
        true => (
            "test/shop.test.js",
            tests
                .replace("import", "const")
                .replace(" from '", " = require('")
                .replace("'\n", "')\n"),
        ),
        false => ("test/shop.test.mjs", tests),
    };
    let files = [
        ("shop.cjs", SCRIPT),
        (name, &tests),
        ("package.json", "{}"),
        (".gitignore", "node_modules"),
    ];
    let is_chosen = |it: &Mutant| {
        no_detail(it) && !it.fault.change.contains("condition")
            || it.fault.change.contains("lacks") && it.fault.name() == "names"
    };
    let fates = trial(&files, command, is_chosen);
    fates.are_as_usual().are("RATE", "", "Noticed").are("names", "lacks its end", "Noticed");
    // What one run leaves in a global variable decides no other.
    fates.are("count", "`0` becomes", "Noticed").are("once", "`*` becomes", "Noticed");
    assert!(fates.log.len() < 2000, "each mutant had an ordinary run");
}

fn node_tool(name: &str) -> String {
    tool(&format!("node/node_modules/.bin/{name}")).display().to_string()
}

#[test]
fn node_stands_by() {
    script_trial("import { describe, it } from 'node:test'", "node --test");
}

#[test]
fn mocha_stands_by() {
    script_trial("", &node_tool("mocha"));
}

#[test]
fn jest_stands_by() {
    script_trial("", &node_tool("jest"));
}

#[test]
fn vitest_stands_by() {
    script_trial("", &format!("{} run --globals", node_tool("vitest")));
}

const RUST: &str = r#"#![deny(warnings)]
pub const RATE: u32 = 3;
pub fn fee(total: u32) -> u32 {
    if total >= 100 { return total - 10; }
    total
}
pub mod inner {
    pub fn names(count: usize) -> Result<Vec<String>, ()> {
        Ok(vec!["n".to_owned(); count])
    }
}
pub fn unused(text: &str) -> Option<&str> {
    match text.len() { 1 if text.starts_with('a') => None, _ => Some(text.trim()) }
}
pub fn later(time: std::time::Instant) -> std::time::Duration {
    time - std::time::Instant::now()
}
/// ```
/// assert!(shop::documented(2));
/// ```
pub fn documented(number: u8) -> bool {
    number.is_power_of_two()
}
#[test]
fn fees() { assert_eq!((fee(200), fee(5), RATE), (190, 5, 3)); }
#[test]
fn two_names() { assert_eq!(inner::names(2).unwrap().len(), 2); }
"#;

#[test]
fn cargos_binaries_are_run_directly_and_what_does_not_build_is_left_out() {
    let manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n";
    let fates = trial(&[("src/lib.rs", RUST), ("Cargo.toml", manifest)], "", |it| {
        no_detail(it) && !it.fault.change.contains("\"n\"") || it.fault.change.contains("lacks")
    });
    fates
        .are_as_usual()
        .are("names", "lacks its end", "Noticed")
        .are("later", "`-` becomes", "DidNotBuild")
        .are("documented", "", "Noticed")
        .are("RATE", "", "Noticed");
}

const GO: &str = r#"package shop

import "errors"

const RATE = 3

func fee(total int) int {
	if total >= 100 {
		return total - 10
	}
	return total
}

func names(count int) []string {
	all := make([]string, count*1)
	return all
}

func unused(text string) (found *string, err error) {
	switch text {
	case "a":
		return nil, errors.New("no")
	}
	return &text, nil
}

func joined(one, other string) (both string) {
	both = one + other
	return
}
"#;

#[test]
fn gos_binary_is_built_once() {
    let tests = "package shop\nimport \"testing\"\n\
        func TestFee(t *testing.T) { t.Run(\"both\", func(t *testing.T) { if fee(200) != 190 || fee(5) != 5 || RATE != 3 { t.Fail() } }) }\n\
        func TestNames(t *testing.T) { if len(names(2)) != 2 { t.Fail() } }\n";
    let files = [("shop.go", GO), ("shop_test.go", tests), ("go.mod", "module shop\n\ngo 1.21\n")];
    // An ordinary run, which comes before any trial, makes go's cache folder.
    std::process::Command::new(tool("bin/go")).args(["list", "errors"]).output().unwrap();
    trial(&files, &format!("{} test ./...", tool("bin/go").display()), |_| true)
        .are_as_usual()
        .are("names", "`1` becomes", "Noticed")
        .are("joined", "`+` becomes", "DidNotBuild")
        .are("RATE", "", "Noticed");
}

const C_SHARP: &str = r#"namespace Blog;

public static class Words
{
    static readonly Dictionary<string, int> Known = new();
    static int? rate;

    public static int fee(int total) => total >= 100 ? total - 10 : total;

    public static string names(int count) => "n" + count;

    public static int unused(int count) => count + 1;

    public static int Tax(int total) => total * Rate();

    static int Rate() => rate ??= Lookup(1);

    static int Lookup(int year) => year + 2;

    public static void Register(string name)
    {
        Known.TryAdd(name, 1);
    }

    public static bool IsKnown(string name) => Known.ContainsKey(name);

    public static int Idle(int count) => count + 1;
}
"#;

/// Only a new process shows that `Lookup` and `Register` are tested, and `Idle` fails in an old one.
const C_SHARP_TESTS: &str = r#"using Xunit;

namespace Blog.Tests;

public class WordsTests
{
    static int runs;

    [Theory, InlineData(200, 190), InlineData(5, 5)]
    public void Fees(int total, int fee) => Assert.Equal(fee, Words.fee(total));

    [Fact] public void Names() => Words.names(2);

    [Fact] public void TaxOnNothing() => Assert.Equal(0, Words.Tax(0));

    [Fact] public void Taxes() => Assert.Equal(30, Words.Tax(10));

    [Fact] public void TaxOnNothingAgain() => Assert.Equal(0, Words.Tax(0));

    [Fact] public void Registers() { Words.Register("a"); Assert.True(Words.IsKnown("a")); }

    [Fact] public void RunsOnce() { Words.Idle(1); Assert.Equal(1, ++runs); }
}
"#;

#[test]
fn dotnet_stands_by_and_no_static_field_misleads_it() {
    let mut solution = solutions::library();
    solution.remove(solutions::WORDS);
    solution.insert(solutions::WORDS_TESTS.into(), C_SHARP_TESTS.into());
    let others = solution.iter().map(|(path, text)| (path.as_str(), text.as_str()));
    let files: Vec<_> = [(solutions::WORDS, C_SHARP)].into_iter().chain(others).collect();
    let variables = solutions::QUICK_START.map(|(name, value)| format!("{name}={value}")).join(" ");
    let (home, dotnet) = (folder_with(&[]), tool("bin/dotnet"));
    let command =
        format!("HOME='{}' {variables} '{}' test", home.path().display(), dotnet.display());
    let is_chosen = |it: &Mutant| match it.fault.name() {
        "Lookup" | "Idle" => it.fault.change.contains("`+` becomes"),
        "Register" => it.fault.change.contains("left out"),
        name => ["fee", "names", "unused"].contains(&name) && no_detail(it),
    };
    let fates = trial(&files, &command, is_chosen);
    fates.are_as_usual().are("Lookup", "", "Noticed").are("Register", "left out", "Noticed");
    fates.are("Idle", "", "Survived");
    assert_eq!(fates.log.matches("Passed!").count(), 1, "VSTest is for the control run alone");
}
