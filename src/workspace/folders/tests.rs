//! Git itself says what is right.

use std::collections::BTreeMap;

use super::*;
use crate::testing::folder_with;
use crate::workspace::git::fields;
use crate::workspace::tree_object::{FILE, LINK, PROGRAM, TreeObject};

/// Few, so that files and folders meet under one name. `-` and `.` sort before `/`.
const NAMES: &[&[u8]] = &[b"a", b"a-b", b"a.b", b"b c", b"\xff\n"];

fn index_lines(files: &[Placement], no_id: &str) -> Vec<u8> {
    let line = |(path, slot): &Placement| {
        let (mode, id) = slot.as_ref().map_or((0, no_id), |it| (it.mode, &it.id.0));
        [format!("{mode:06o} {id}\t").as_bytes(), path, b"\0"].concat()
    };
    files.iter().flat_map(line).collect()
}

/// `tree` with `files`, by way of an index.
fn by_git(git: &Git, tree: &Oid, files: &[Placement]) -> Oid {
    git.call(&["read-tree", &tree.0]).run().unwrap();
    let lines = index_lines(files, &"0".repeat(tree.0.len()));
    git.call(&["update-index", "-z", "--index-info"]).input(lines).run().unwrap();
    git.call(&["write-tree"]).oid().unwrap()
}

fn differences(git: &Git, from: &Oid, to: &Oid) -> Vec<Placement> {
    let mut found = BTreeMap::new();
    let note = |path, [_, new]: [Option<Entry>; 2]| drop(found.insert(path, new.map(Entry::slot)));
    git.compare([from, to], note).unwrap();
    found.into_iter().collect()
}

#[test]
fn trees_are_compared_and_rebuilt_as_git_does_it() {
    for format in ["sha1", "sha256"] {
        let folder = folder_with(&[]);
        let git = Git::in_folder(folder.path());
        git.call(&["init", "--quiet", "--object-format", format]).run().unwrap();
        let blob = |text| git.call(&["hash-object", "-w", "--stdin"]).input(text).oid().unwrap();
        let (blobs, empty) = ([blob("1"), blob("2")], git.call(&["write-tree"]).oid().unwrap());
        let mut dice = fastrand::Rng::with_seed(7);
        let mut some_tree = || {
            let file = |_| {
                let parts = (0..dice.usize(1..4)).map(|_| *dice.choice(NAMES).unwrap());
                let path = parts.collect::<Vec<_>>().join(&b'/');
                let mode = dice.choice([FILE, PROGRAM, LINK, SUBMODULE]).unwrap();
                let id = dice.choice(&blobs).unwrap().clone();
                // A submodule's commit is not among this repository's objects.
                let id = if mode == SUBMODULE { Oid(id.0.chars().rev().collect()) } else { id };
                (path, Some(Slot { mode, id }))
            };
            by_git(&git, &empty, &(0..12).map(file).collect::<Vec<_>>())
        };
        for _ in 0..12 {
            let [from, to, other] = [(); 3].map(|()| some_tree());
            let changes = differences(&git, &from, &to);
            let listed = git.call(&["diff-tree", "-r", "-z", "--name-only", &from.0, &to.0]);
            let paths: Vec<_> = changes.iter().map(|(path, _)| path.as_slice()).collect();
            assert_eq!(paths, fields(&listed.bytes().unwrap()).collect::<Vec<_>>());
            assert_eq!(git.rebuild(&from, changes.clone()).unwrap(), to);
            let some: Vec<_> = changes.into_iter().step_by(2).collect();
            assert_eq!(git.rebuild(&other, some.clone()).unwrap(), by_git(&git, &other, &some));
            assert_eq!(git.rebuild(&to, differences(&git, &to, &empty)).unwrap(), empty);
            let mut walked = Vec::new();
            git.walk(&to, |path, entry| walked.push((path.to_vec(), Some(entry.slot())))).unwrap();
            assert!(walked.is_sorted_by_key(|(path, _)| path));
            assert_eq!(git.rebuild(&empty, walked).unwrap(), to);
        }
    }
}

#[test]
fn a_cut_off_tree_is_an_error() {
    let (id, whole) = (Oid("ab".repeat(20)), [&b"100664 old\0"[..], &[7; 20]].concat());
    let parse = |bytes: &[u8]| TreeObject::parse(bytes.to_vec(), &id);
    let slots: Vec<_> = parse(&whole).unwrap().entries().map(|it| it.1.slot()).collect();
    assert_eq!(slots, [Slot { mode: FILE, id: Oid("07".repeat(20)) }]);
    assert!((1..whole.len()).all(|length| parse(&whole[..length]).is_err()));
}
