//! The base's suite runs beside the head's, and the verdict is that of one after the other.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::*;

/// It is slow enough for work beside it, and tells the outside of each run that can reach it.
const FAR: &str = r#"import contextlib, os, socket, time
import pytest
import shop

OUTSIDE = os.environ["OUTSIDE"]


def test_slow():
    with contextlib.suppress(OSError), open(OUTSIDE + "/runs", "a") as runs:
        runs.write("x")
    with contextlib.suppress(OSError, KeyError):
        socket.create_connection(("127.0.0.1", os.environ["PORT"])).close()
    time.sleep(1)


def test_is_clean():
    open(OUTSIDE + "/log", "a").close()
    assert not os.path.exists(OUTSIDE + "/poison")
    assert not os.path.exists(".pytest_cache/poison")


@pytest.mark.parametrize("size", shop.SIZES)
def test_size(size):
    if size > shop.LARGEST:
        pytest.skip()
    assert shop.fee(size) == 2 * size
"#;
const SHOP: &str = "SIZES = [1, 2, 3]\nLARGEST = 3\n\n\ndef fee(size):\n    return 2 * size\n";
const NEW_CODE: &str = "\n\ndef rebate(size):\n    return size - 1\n";
const NEW_TEST: &str = "import shop\n\n\ndef test_rebate():\n    assert shop.rebate(3) == 2\n";

/// After a verdict, and then a commit that has had none.
fn world(prepare: impl FnOnce(&mut World)) -> World {
    let start = files([
        (".gitignore", "__pycache__/\n.pytest_cache/\n"),
        // That plug-in opens a socket as it starts.
        ("pytest.ini", "[pytest]\npythonpath = .\naddopts = -p no:rerunfailures\n"),
        ("provegreen.toml", "[test]\ncoverage = false\n"),
        ("shop.py", SHOP),
        ("tests/test_far.py", FAR),
    ]);
    let mut world = World::new(&start);
    prepare(&mut world);
    world.write(&files([("notes.txt", "judged")]));
    world.run(&["verify"]).ends(DONE);
    world.commit(&files([("notes.txt", "")]));
    world.sh("rm ../runs");
    world
}

fn add_rebate(world: &World, shop: &str) {
    world.write(&files([("shop.py", &format!("{shop}{NEW_CODE}")), ("tests/test_a.py", NEW_TEST)]));
}

#[test]
fn only_the_heads_suite_reaches_files_and_servers_outside() {
    for has_bubblewrap in [true, false] {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let take_visits = || {
            let visits = server.incoming().map(|it| it.map_err(|error| error.kind()));
            visits.take_while(|it| !matches!(it, Err(ErrorKind::WouldBlock))).count()
        };
        let world = world(|world| {
            world.variables.push(("PORT".into(), server.local_addr().unwrap().port().to_string()));
            if !has_bubblewrap {
                world.break_bubblewrap();
            }
        });
        assert!(take_visits() > 0);
        add_rebate(&world, SHOP);
        let ran = world.run(&["verify"]).ends(DONE);
        assert_eq!(proved(&ran), ["tests/test_a.py::test_rebate"]);
        assert_eq!((world.read("../runs").len(), take_visits()), (1, 1));
    }
}

#[test]
fn mutants_beside_the_suite_are_not_tried_again_however_long_they_took() {
    let settings = "[test]\ncoverage = false\n[mutants]\ntime = '1ms'\n";
    let world = world(|world| drop(world.commit(&files([("provegreen.toml", settings)]))));
    add_rebate(&world, SHOP);
    let ran = world.run(&["verify", "--mutants", "9"]).ends(DONE);
    assert_ne!(ran.json["mutants"]["killed"], 0);
    let logs = format!("ls {}/logs | grep -c mutants", ran.json["record"]);
    assert_eq!(world.sh(&logs).trim(), "1");
}

#[test]
fn what_the_heads_run_has_broken_is_no_old_failure() {
    for (folder, end, code) in [
        ("os.environ['OUTSIDE']", WAITING, "failure-in-doubt"),
        ("'.pytest_cache'", REFUSED, "regression"),
    ] {
        let world = world(|_| {});
        let poison = format!("import os\nos.makedirs({folder} + '/poison', exist_ok=True)\n");
        world.write(&files([("shop.py", &format!("{poison}{SHOP}"))]));
        world.run(&["verify"]).ends(end).finds(code).says("test_is_clean");
    }
}

#[test]
fn a_row_that_the_heads_run_has_removed_is_missed() {
    let rows = "import os, pytest\n\
                @pytest.mark.parametrize('row', os.listdir(os.environ['OUTSIDE'] + '/rows'))\n\
                def test_row(row): assert row\n";
    let world = world(|world| {
        world.sh("mkdir -p ../rows/a ../rows/b");
        world.commit(&files([("tests/test_rows.py", rows)]));
    });
    add_rebate(&world, SHOP);
    // As if the head's run had done it, before the base's came that far.
    world.sh("rmdir ../rows/b");
    world.run(&["verify"]).ends(WAITING).finds("failure-in-doubt").says("test_rows.py");
}

#[test]
fn a_test_that_fails_only_when_its_file_runs_alone_is_no_old_failure() {
    let needs = "import os, shop\ndef test_needs():\n    \
                 os.remove(os.environ['OUTSIDE'] + '/log')\n    assert shop.LARGEST == 3\n";
    let fails = "def test_known(): assert False\n";
    let world = world(|world| {
        world.commit(&files([("tests/test_needs.py", needs), ("tests/test_known.py", fails)]));
    });
    world.commit(&files([("tests/test_needs.py", &*format!("{needs}# later\n"))]));
    world.write(&files([("shop.py", &*swap(SHOP, "LARGEST = 3", "LARGEST = 4"))]));
    world.run(&["verify"]).ends(REFUSED).finds("regression").says("test_needs");
}

#[test]
fn a_failure_that_came_with_the_base_is_old_and_a_leak_does_not_mend_it() {
    let world = world(|_| {});
    let wrong = swap(SHOP, "2 * size", "min(2 * size, 5)");
    world.commit(&files([("shop.py", &wrong)]));
    add_rebate(&world, &wrong);
    world.run(&["verify"]).ends(DONE).notes("old-failure");

    world.sh("git checkout -q . && git clean -qf");
    world.commit(&files([("notes.txt", "more")]));
    add_rebate(&world, &wrong);
    edit(&world, "tests/test_a.py", "    assert", "    shop.fee = lambda it: 2 * it\n    assert");
    assert_eq!(named(&world.run(&["verify"]).ends(WAITING)), ["tests/test_far.py::test_size[3]"]);
}

#[test]
fn tests_that_the_code_takes_away_or_skips_are_missed() {
    let world = world(|_| {});
    add_rebate(&world, &swap(&swap(SHOP, "[1, 2, 3]", "[2, 3]"), "LARGEST = 3", "LARGEST = 2"));
    let ran = world.run(&["verify"]).ends(WAITING);
    assert_eq!(named(&ran), ["tests/test_far.py::test_size[1]", "tests/test_far.py::test_size[3]"]);
    assert_eq!(world.read("../runs").len(), 1);
}
