//! A whole `git status` says what is right.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use fastrand::Rng;
use tempfile::TempDir;

use super::*;
use crate::testing::{folder_with, write_files};
use crate::workspace::Repo;
use crate::workspace::copy::PrivateCopy;
use crate::workspace::pool::remove_by_force;

struct Bench {
    checkout: Repo,
    head: Oid,
    first: Oid,
    outside: PathBuf,
    _folder: TempDir,
}

impl Bench {
    fn new() -> Self {
        let files = [("shop/.gitignore", "out\n"), ("shop/a/a", "1"), ("shop/b/a/b", "2")];
        let folder = folder_with(&files);
        let outside = folder.path().canonicalize().unwrap();
        Repo::create(&outside.join("shop")).unwrap();
        let checkout = Repo::discover(&outside.join("shop")).unwrap();
        let head = checkout.head().unwrap().unwrap();
        Self { first: checkout.tree_of(&head).unwrap(), head, checkout, outside, _folder: folder }
    }

    /// As a new process gets it.
    fn filled_copy(&self) -> PrivateCopy {
        let [top, state, cache] = ["pool/shop", "state", "cache"].map(|it| self.outside.join(it));
        let copy = PrivateCopy::at(&self.checkout, &top, &state, &cache, "run").unwrap();
        copy.fill(&self.head, &self.first).unwrap();
        copy
    }
}

/// By then no stamp is too fresh to count.
fn settled(copy: &PrivateCopy) -> WorktreeScan {
    for _ in 0..10_000 {
        let look = copy.index.look();
        let is_settled = look.places.is_empty();
        let scan = copy.finish_scan(look).unwrap();
        if is_settled {
            return scan;
        }
    }
    panic!("the stamps never settle");
}

fn scan_anew(copy: &PrivateCopy) -> WorktreeScan {
    copy.index.invalidate_scan();
    copy.scan().unwrap()
}

fn rewrite_in_secret(file: &Path, text: &str) {
    let time = file.metadata().unwrap().modified().unwrap();
    fs::write(file, text).unwrap();
    File::open(file).unwrap().set_modified(time).unwrap();
}

fn meddle(top: &Path, dice: &mut Rng) -> String {
    let names = ["a", "b", "A", "out", "é", "*"];
    let parts: Vec<_> = (0..dice.usize(1..4)).map(|_| dice.choice(names).unwrap()).collect();
    let (path, deed) = (parts.join("/"), dice.u8(..8));
    let (place, text) = (top.join(&path), dice.u8(..10).to_string());
    for above in place.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
        if above.starts_with(top) && !above.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            remove_by_force(above).unwrap();
            fs::create_dir(above).unwrap();
        }
    }
    if deed < 2 && place.is_file() && !place.is_symlink() {
        rewrite_in_secret(&place, &text);
    } else if deed == 2 {
        let rules = dice.choice(["", "a\n", "out/\n", "*\n", "!out\n"]).unwrap();
        fs::write(place.with_file_name(".gitignore"), rules).unwrap();
    } else if deed == 3 {
        drop(fs::rename(&place, top.join(dice.choice(names).unwrap())));
    } else {
        remove_by_force(&place).unwrap();
        match deed {
            4 => {}
            5 => symlink("a", &place).unwrap(),
            _ => fs::write(&place, text).unwrap(),
        }
    }
    format!("{deed} {path}")
}

#[test]
fn a_scan_sees_all_that_a_whole_status_would() {
    let (bench, mut dice) = (Bench::new(), Rng::with_seed(3));
    let (mut copy, mut trees, mut story) = (bench.filled_copy(), vec![bench.first.clone()], vec![]);
    for round in 1..=120 {
        for _ in 0..dice.usize(1..3) {
            story.push(meddle(&copy.repo.top, &mut dice));
        }
        if round % 20 == 0 {
            copy = bench.filled_copy();
        }
        let whole = || copy.index.status(&Places::all(), &locked(&copy.ignored)).unwrap();
        let (before, scan, after) = (whole(), scan_anew(&copy), whole());
        assert_eq!([after.changed, after.new].concat(), [[0; 0]; 0], "{story:?}");
        let overlap = |one: &str, other: &str| one.starts_with(other) || other.starts_with(one);
        let is_known = |path: &String| scan.left_out.iter().any(|it| overlap(it, path));
        assert!(before.left_out.iter().all(is_known), "{story:?}");
        trees.push(scan.tree);
        if round % 4 == 0 {
            copy.check_out_tree(&bench.head, dice.choice(&trees).unwrap()).unwrap();
            story.push("switch".into());
        }
    }
}

#[test]
fn git_is_asked_only_about_an_edit_even_if_that_keeps_size_and_time() {
    let bench = Bench::new();
    let copy = bench.filled_copy();
    write_files(&copy.repo.top, &[("out/log", "")]);
    assert_eq!(settled(&copy).tree, bench.first);

    write_files(&copy.repo.top, &[("out/more", "")]);
    rewrite_in_secret(&copy.repo.top.join("b/a/b"), "3");
    assert_eq!(copy.index.look().places, Places::around(["b/a/b"]));
    assert_eq!(copy.repo.changed_paths(&bench.first, &scan_anew(&copy).tree).unwrap(), ["b/a/b"]);
}

#[test]
fn a_new_file_with_an_old_time_cannot_be_edited_unseen_within_the_second() {
    let bench = Bench::new();
    let copy = bench.filled_copy();
    let file = copy.repo.top.join("new");
    fs::write(&file, "1").unwrap();
    File::open(&file)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH + Duration::from_secs(9))
        .unwrap();
    let handed_in = scan_anew(&copy).tree;
    rewrite_in_secret(&file, "2");
    assert_ne!(scan_anew(&copy).tree, handed_in);
}

#[test]
fn a_file_that_a_tree_brings_into_an_ignored_folder_is_watched() {
    let bench = Bench::new();
    let copy = bench.filled_copy();
    write_files(&copy.repo.top, &[("out/log", "")]);
    settled(&copy);
    let forced = copy.repo.overlay(&bench.first, &[("out/in/kept".into(), "1")]).unwrap();
    copy.check_out_tree(&bench.head, &forced).unwrap();
    assert_eq!(settled(&copy).tree, forced);

    rewrite_in_secret(&copy.repo.top.join("out/in/kept"), "2");
    assert_ne!(scan_anew(&copy).tree, forced);
}

#[test]
fn a_file_that_comes_and_goes_between_two_walks_is_missed_by_no_scan() {
    let bench = Bench::new();
    let copy = bench.filled_copy();
    settled(&copy);
    let more = copy.repo.overlay(&bench.first, &[("a/new".into(), "1")]).unwrap();
    copy.check_out_tree(&bench.head, &more).unwrap();
    fs::remove_file(copy.repo.top.join("a/new")).unwrap();
    assert_eq!(scan_anew(&copy).tree, bench.first);
}

#[test]
fn the_next_process_finds_what_has_changed_since_the_copy_was_filled() {
    let bench = Bench::new();
    let exclude = bench.checkout.git_dir.join("info/exclude");
    crate::disk::write(&exclude, "notes\n").unwrap();
    let top = bench.filled_copy().repo.top;
    write_files(&top, &[("notes/private", "")]);
    std::thread::sleep(Duration::from_millis(20));
    bench.filled_copy();

    fs::remove_file(exclude).unwrap();
    assert_eq!(scan_anew(&bench.filled_copy()).tree, bench.first);
    assert!(!top.join("notes/private").exists());
    rewrite_in_secret(&top.join("a/a"), "3");
    bench.filled_copy();
    assert_eq!(fs::read_to_string(top.join("a/a")).unwrap(), "1");
}

#[test]
fn a_file_is_written_by_the_attributes_that_come_with_it() {
    let bench = Bench::new();
    let copy = bench.filled_copy();
    let with = |tree, files: &[(String, &str)]| {
        let tree = copy.repo.overlay(tree, files).unwrap();
        copy.check_out_tree(&bench.head, &tree).unwrap();
        tree
    };
    let old = with(&bench.first, &[(".gitattributes".into(), "*.png binary\n")]);
    with(&old, &[(".gitattributes".into(), "*.bat eol=crlf\n"), (".ci/a.bat".into(), "a\n")]);
    assert_eq!(fs::read_to_string(copy.repo.top.join(".ci/a.bat")).unwrap(), "a\r\n");
}
