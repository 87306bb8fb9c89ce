use std::cell::Cell;
use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::testing::{folder_with, write_files};

/// A checkout `shop`, and a place for its copy.
struct Bench {
    checkout: Repo,
    copy: Repo,
    config: WorktreeConfig,
    tree: Oid,
    outside: PathBuf,
    _folder: TempDir,
}

impl Bench {
    fn new(ignore: &str) -> Self {
        let tracked =
            ["shop/package.json", "shop/src/a.ts", "shop/src/a.test.ts"].map(|it| (it, ""));
        let folder = folder_with(&[&tracked[..], &[("shop/.gitignore", ignore)]].concat());
        let outside = folder.path().canonicalize().unwrap();
        Repo::create(&outside.join("shop")).unwrap();
        let checkout = Repo::discover(&outside.join("shop")).unwrap();
        let [top, index, cache] = ["pool/shop", "index", "cache"].map(|it| outside.join(it));
        fs::create_dir_all(&top).unwrap();
        let copy = checkout.with_files_in(&top, &index, &cache);
        let tree = checkout.id_of("HEAD^{tree}").unwrap().unwrap();
        Self { checkout, copy, config: WorktreeConfig::default(), tree, outside, _folder: folder }
    }

    fn mirror(&self) -> Mirror<'_> {
        Mirror::new(&self.checkout, &self.copy, &self.outside, &self.outside.join("run"))
    }

    /// Returns how many files and folders were written.
    fn restore(&self, choice: Choice) -> u64 {
        let written = Cell::new(0);
        self.mirror().restore(&self.tree, choice, &|_, all| written.set(all.files)).unwrap();
        written.get()
    }

    fn update(&self) -> u64 {
        self.mirror().survey(&self.config, None).unwrap();
        self.restore(Choice::default())
    }

    fn in_checkout(&self, line: &str) -> String {
        sh(&self.checkout.top, line)
    }

    fn in_copy(&self, line: &str) -> String {
        sh(&self.copy.top, line)
    }

    fn copied(&self) -> String {
        self.in_copy("find . ! -type d | cut -c3- | LC_ALL=C sort | xargs")
    }

    fn changes(&self) -> Changes {
        self.mirror().changes(&self.tree).unwrap().unwrap()
    }
}

#[track_caller]
fn sh(folder: &Path, line: &str) -> String {
    let output = Command::new("sh").args(["-ec", line]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

#[test]
fn only_what_has_changed_on_either_side_is_written_again() {
    let bench = Bench::new("data/\n");
    bench.in_checkout("mkdir data; for name in a b c d; do echo 1 >data/$name; done; >untracked");
    assert_eq!((bench.update(), bench.update()), (5, 0));

    bench.in_checkout("echo 22 >data/a; rm data/b");
    // The same size and the same time.
    bench.in_copy("sleep 0.05; echo 9 >data/c; touch -r ../../shop/data/c data/c; >data/new");
    assert_eq!(bench.update(), 2);
    assert_eq!(bench.copied(), "data/a data/c data/d");
    assert_eq!(bench.in_copy("cat data/* | xargs"), "22 1 1");
}

#[test]
fn modes_and_empty_folders_are_kept_and_caches_are_not() {
    let bench = Bench::new("keys/\n__pycache__/\nnode_modules/\n");
    bench.in_checkout(
        "mkdir -p keys logs/today src/__pycache__ node_modules/.cache; chmod 700 keys
         touch keys/key src/__pycache__/a.pyc node_modules/.cache/a; chmod 640 keys/key
         mkfifo keys/pipe",
    );
    bench.update();
    bench.in_copy("chmod 777 keys keys/key; test -d logs/today");
    bench.update();
    assert_eq!(bench.copied(), "keys/key");
    assert_eq!(bench.in_copy("ls -ld keys keys/key | cut -c1-10 | xargs"), "drwx------ -rw-r-----");
    assert!(!bench.mirror().roots().contains("logs/"), "an agent may add a file there");
}

#[test]
fn no_write_goes_through_a_link() {
    let bench = Bench::new("node_modules\n.env\ndata\n");
    bench.in_checkout(
        "mkdir -p ../tools/node_modules/dep ../data; cd ..
         for file in tools/node_modules/dep/a env data/a; do echo mine >$file; done
         ln -s $PWD/shop/src tools/node_modules/own; ln -s $PWD/data data/again
         ln -s $PWD/tools/node_modules shop/node_modules; ln -s ../env shop/.env; ln -s ../data shop/data",
    );
    bench.update();
    bench.in_copy(
        "mkdir src; for file in node_modules/*/ data/again/; do echo new >${file}a; done; >.env",
    );
    assert_eq!(bench.in_checkout("cat node_modules/dep/a .env data/a | xargs"), "mine mine mine");
    assert_eq!(bench.in_checkout("git status --porcelain"), "");
    assert_eq!(bench.in_copy("cat src/a data/a | xargs"), "new new");
}

impl Bench {
    /// Each link that leads out of the copy, with what is protected for it.
    fn protected(&self, tree: &Oid) -> Vec<String> {
        let shown = |link: &OutwardLink| {
            let place = link.place.strip_prefix(&self.outside).unwrap_or(&link.place);
            format!("{} {}{}", link.path, place.display(), if link.exists { "" } else { " (new)" })
        };
        self.mirror().outward_links(tree).unwrap().iter().map(shown).collect()
    }
}

#[test]
fn an_ignored_link_that_is_not_copied_is_protected_or_left_out() {
    let bench = Bench::new("local/\nnode_modules/\n");
    bench.in_checkout(
        "mkdir local node_modules ../tools; touch ../tools/run ../tools/a.js; chmod +x ../tools/run
         ln -s ../../tools/a.js node_modules/a.js; ln -s ../../tools/new node_modules/dangling
         cd local; ln -s ../../tools/new dangling; ln -s ../.. above; ln -s ../../tools/run run
         ln -s ../src/new inside; ln -s /dev/null null",
    );
    bench.update();
    assert_eq!(bench.copied(), "local/inside local/null local/run node_modules/a.js");
    assert_eq!(
        bench.protected(&bench.tree),
        ["node_modules/a.js tools/a.js", "local/run tools/run"]
    );
}

#[test]
fn a_committed_link_out_of_the_copy_is_protected_if_a_write_could_get_through() {
    let protected = |target: &str| {
        let bench = Bench::new("");
        let link = format!("ln -s {target} link");
        bench.in_checkout(&format!("mkdir ../data; {link}; git add link; cp -P link ../pool/shop"));
        bench.protected(&Oid(bench.in_checkout("git write-tree"))).join(", ")
    };
    for (target, expected) in [
        ("$PWD/src", "link shop/src"),
        ("$PWD/../data", "link data"),
        ("$PWD/../data/new", "link data (new)"),
        ("$PWD/..", "link shop"),
        ("src", ""),
        ("../data", ""),
        ("/dev/stdout", ""),
        ("/no/such/place", ""),
    ] {
        assert_eq!(protected(target), expected, "{target}");
    }
}

#[test]
fn links_in_a_submodule_and_in_a_neighbour_are_protected_too() {
    let bench = Bench::new("");
    bench.in_checkout(
        "mkdir ../data ../logs ../lib; ln -s ../logs ../lib/out; ln -s . ../lib/own
         ln -s ../shop/src ../lib/back; echo '\"file:../lib\"' >package.json
         git init -q vendor; ln -s $PWD/../data vendor/data; echo '[submodule]' >.gitmodules
         git -C vendor add data; git -C vendor -c user.name=a -c user.email=a@b commit -qm a
         git add -A 2>/dev/null; cp -a vendor ../pool/shop; cp .git/index ../index",
    );
    bench.mirror().survey(&bench.config, None).unwrap();
    let protected = bench.protected(&Oid(bench.in_checkout("git write-tree")));
    assert_eq!(protected, ["vendor/data data", "../lib/out logs"]);
}

#[test]
fn a_link_put_in_place_of_a_folder_is_removed_and_not_followed() {
    let bench = Bench::new("data/\n");
    bench.in_checkout("mkdir data; echo mine >data/a");
    bench.update();
    bench.in_copy("rm -r data; ln -s ../../shop/data data");
    bench.update();
    assert_eq!(bench.in_copy("test ! -L data; cat data/a ../../shop/data/a | xargs"), "mine mine");
}

#[test]
fn an_environment_points_at_the_copy_also_if_it_was_made_through_a_link() {
    let bench = Bench::new(".venv/\n");
    bench.in_checkout(
        "ln -s shop ../alias; old=$(dirname $PWD)/alias; site=.venv/lib/python3/site-packages
         mkdir -p .venv/bin $site/dep; >.venv/pyvenv.cfg
         echo \"VIRTUAL_ENV=$old/.venv\" >.venv/bin/activate; echo \"#!$old/.venv/bin/python\" >.venv/bin/pip
         echo $PWD/src | tee $site/own.pth >$site/dep/data.txt",
    );
    bench.update();
    let read = |path| bench.in_copy(&format!("cat .venv/{path}"));
    let (copy, checkout) = (bench.copy.top.display(), bench.checkout.top.display());
    assert_eq!(read("bin/pip"), format!("#!{copy}/.venv/bin/python"));
    assert_eq!(read("lib/*/*/own.pth"), format!("{copy}/src"));
    assert_eq!(read("lib/*/*/dep/data.txt"), format!("{checkout}/src"));
    assert!(bench.mirror().changes(&bench.tree).unwrap().is_none());
}

#[test]
fn huge_data_is_refused_until_it_is_shared_or_omitted() {
    let mut bench = Bench::new("data/\n.env\n");
    bench.in_checkout("mkdir data; >.env");
    File::create(bench.checkout.top.join("data/sparse")).unwrap().set_len(3 << 30).unwrap();
    let error = bench.mirror().survey(&bench.config, None).unwrap_err();
    assert!(error.message.contains("data alone holds at least 3.00 GiB"), "{error}");

    bench.config.share = vec!["data/".into()];
    bench.update();
    assert_eq!(bench.in_copy("readlink data"), bench.in_checkout("echo $PWD/data"));
    assert_eq!(bench.mirror().shared(), [("data".into(), bench.checkout.top.join("data"))].into());

    bench.config.omit = std::mem::take(&mut bench.config.share);
    bench.update();
    assert_eq!(bench.copied(), ".env");
    let lacks = |path| bench.mirror().lacks(Path::new(path));
    assert_eq!(lacks("data/sparse").as_deref(), Some("data/sparse"));
    assert_eq!([".env", "data/nowhere", "src/a.ts"].map(lacks), [None, None, None]);
}

#[test]
fn a_large_neighbour_is_linked_unless_it_is_copied_or_omitted() {
    let mut bench = Bench::new("");
    bench.in_checkout("mkdir ../lib; echo '\"file:../lib\"' >package.json; git add .");
    File::create(bench.outside.join("lib/sparse")).unwrap().set_len(101 << 20).unwrap();
    bench.copy = bench.checkout.with_files_in(
        &bench.copy.top,
        &bench.checkout.top.join(".git/index"),
        &bench.outside.join("cache"),
    );
    let found = |config: &WorktreeConfig| {
        let (inventory, files) = bench.mirror().find_neighbours(config).unwrap();
        (inventory.shared.len(), files.len())
    };
    let (usual, lib) = (WorktreeConfig::default, || vec!["../lib/".to_owned()]);
    assert_eq!(found(&usual()), (1, 1));
    assert_eq!(found(&WorktreeConfig { copy: lib(), ..usual() }), (0, 2));
    assert_eq!(found(&WorktreeConfig { omit: lib(), ..usual() }), (0, 0));
}

#[test]
fn a_compilers_folder_is_the_copys_own_except_for_loose_files() {
    let bench = Bench::new("target/\n");
    let build = "mkdir -p target/debug; touch target/.rustc_info.json";
    bench.in_checkout(&format!("{build} target/debug/theirs"));
    bench.in_copy(&format!("{build} target/debug/ours target/planted.rs"));
    bench.update();
    assert_eq!(bench.copied(), "target/.rustc_info.json target/debug/ours");
}

#[test]
fn a_build_is_outdated_for_good_once_a_source_has_changed() {
    let bench = Bench::new("dist/\nout/\n");
    bench.in_checkout("mkdir dist out; touch dist/a.js out/results.csv");
    bench.update();
    let outdated_by = |path: &str| {
        let tree = bench.checkout.overlay(&bench.tree, &[(path.to_owned(), "new")]).unwrap();
        let builds = bench.mirror().builds(&tree, |path| path.contains(".test.")).unwrap();
        Vec::from_iter(builds.outdated).join(" ")
    };
    let edits = ["notes.md", "src/a.test.ts", "src/a.ts", "notes.md"];
    assert_eq!(edits.map(outdated_by), ["", "", "dist", "dist"]);
    bench.restore(Choice { withheld: ["dist".to_owned()].into(), ..Choice::default() });
    assert_eq!(bench.copied(), "out/results.csv");
}

#[test]
fn a_file_of_no_known_kind_may_be_the_source_of_a_built_folder() {
    for (path, outdated) in [("src/a.proto", 1), ("tool.py", 0), (".github/ci.yml", 0)] {
        let bench = Bench::new("dist/\n*.so\n");
        bench.in_checkout("mkdir dist; touch dist/a.js src/fast.so");
        bench.update();
        let tree = bench.checkout.overlay(&bench.tree, &[(path.to_owned(), "new")]).unwrap();
        let builds = bench.mirror().builds(&tree, |_| false).unwrap();
        assert_eq!(builds.outdated.len(), outdated, "{path}");
    }
}

#[test]
fn an_uncommitted_edit_outdates_a_build_only_if_the_build_may_hold_it() {
    for (older, outdated) in [("dist/a.js", 0), ("src/a.ts", 1)] {
        let bench = Bench::new("dist/\n");
        bench.in_checkout(&format!(
            "mkdir dist; echo 1 | tee dist/a.js >src/a.ts; touch -t 200101010000 {older}"
        ));
        bench.update();
        assert_eq!(bench.mirror().builds(&bench.tree, |_| false).unwrap().outdated.len(), outdated);
    }
}

#[test]
fn an_upgraded_python_package_replaces_the_old_one_in_any_copy() {
    let site = ".venv/lib/python3/site-packages";
    let install = |version: &str, file: &str| {
        format!(
            "mkdir -p {site}; cd {site}; rm -rf cut*; mkdir cut cut-{version}.dist-info; >cut/{file}
             >cut-{version}.dist-info/METADATA; echo cut/{file},, >cut-{version}.dist-info/RECORD"
        )
    };
    let bench = Bench::new(".venv/\n");
    bench.in_checkout(&install("1.0", "old.py"));
    bench.update();
    bench.in_copy(&(install("2.0", "new.py") + "; >planted.pth"));
    let changes = bench.changes();
    let packages = changes.packages();
    let [package] = &packages[..] else { panic!("{packages:?}") };
    assert_eq!(package.install.command, ".venv/bin/python -m pip install");
    assert_eq!(package.install.arguments, "'cut==2.0'");
    assert_eq!(changes.besides(&[package]).0, [format!("{site}/planted.pth")].into());

    bench.mirror().keep(&changes, vec![(package, Vec::new())]).unwrap();
    bench.update();
    let packages = bench.mirror().kept_by_run().unwrap().into_iter().map(|it| it.layer).collect();
    bench.restore(Choice { packages, ..Choice::default() });
    assert_eq!(
        bench.copied().replace(&format!("{site}/"), ""),
        "cut-2.0.dist-info/METADATA cut-2.0.dist-info/RECORD cut/new.py"
    );
}

#[test]
fn a_package_that_was_edited_after_its_install_is_not_taken_for_installed() {
    let bench = Bench::new("node_modules/\n");
    bench.update();
    let files = [("a/package.json", "{}"), ("a/index.js", ""), ("@b/c/package.json", "{}")];
    write_files(&bench.copy.top.join("node_modules"), &files);
    bench.in_copy("cd node_modules; >.package-lock.json; sleep 0.05; echo edit >>a/index.js");
    let (changes, names) = (bench.changes(), bench.changes().packages());
    assert_eq!(names.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["@b/c"]);
    assert_eq!(changes.besides(&[&names[0]]).0, ["node_modules/a".to_owned()].into());
}

#[test]
fn the_copy_goes_without_a_hosts_changes_but_gets_a_persons() {
    let bench = Bench::new("node_modules/\n.env\n*.js\n");
    bench.in_checkout("mkdir -p node_modules/dep; echo old | tee node_modules/dep/a >.env");
    bench.update();
    let mirror = bench.mirror();
    mirror.watch_checkout(&bench.config).unwrap();
    bench.in_checkout("echo turn | tee node_modules/dep/a planted.js >.env");
    mirror.hold_back_changes_to_checkout(&bench.config).unwrap();
    mirror.forget_checkout().unwrap();
    bench.update();
    assert_eq!(bench.in_copy("cat node_modules/dep/a .env | xargs"), "old turn");
    assert_eq!(bench.copied(), ".env node_modules/dep/a");

    bench.in_checkout("echo person >node_modules/dep/a");
    bench.update();
    assert_eq!(bench.in_copy("cat node_modules/dep/a"), "person");
}

#[test]
fn a_scan_that_spares_reading_folders_hides_nothing_in_them() {
    let bench = Bench::new("*.log\n");
    bench.in_checkout("echo 1 > src/own.log");
    let index = Index::at(&bench.copy, &bench.outside.join("index")).unwrap();
    index.reset(&bench.tree).unwrap();
    let mirror = Mirror { index: Some(&index), ..bench.mirror() };
    mirror.survey(&bench.config, None).unwrap();
    index.scan(&BTreeSet::new()).unwrap();
    mirror.restore(&bench.tree, Choice::default(), &|_, _| {}).unwrap();
    assert!(mirror.changes(&bench.tree).unwrap().is_none());

    bench.in_copy("rm src/own.log && echo 2 > src/new.log");
    index.scan(&BTreeSet::new()).unwrap();
    assert_eq!(mirror.changes(&bench.tree).unwrap().unwrap().altered, ["src/new.log"]);
}

#[test]
fn a_later_copy_knows_of_the_edit_that_a_newer_build_may_hold() {
    let (bench, first) = (Bench::new("dist\n"), FirstSurvey::default());
    let mirror = Mirror { first_survey: Some(&first), ..bench.mirror() };
    let outdated_after = |line| {
        bench.in_checkout(line);
        mirror.survey(&bench.config, None).unwrap();
        mirror.builds(&bench.tree, |_| false).unwrap().outdated.len()
    };
    assert_eq!(outdated_after("mkdir dist && echo 1 > dist/a.js"), 0);
    assert_eq!(outdated_after("echo 2 > src/a.ts && echo 22 > dist/a.js"), 1);
}
