//! What the tools show, and what may be written.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use super::*;
use crate::testing::write_files;

/// The result of one tool call, and the scene after the model has finished.
fn use_tool(call: Call, tool: &str, arguments: Value) -> (String, Scene) {
    let scene = Scene::new(OPENAI, [calls(tool, arguments), says("Done.")]).on(call).done();
    (scene.told(1).remove(0), scene)
}

fn look(files: &[(&str, &str)], tool: &str, arguments: Value) -> String {
    use_tool(Call::new(files), tool, arguments).0
}

/// A project with ignored files, a neighbour, and links to places that are off limits.
fn project_with_traps() -> Call {
    let mut call = Call::new(PROJECT).in_repository();
    let others = [
        (".gitignore", ".env\n.venv/\n"),
        (".env", "SECRET\n"),
        (".venv/site.py", ""),
        ("../next-door/notes.txt", "SECRET\n"),
    ];
    write_files(&call.root, &others);
    for (link, target) in [
        ("out", "../next-door"),
        ("env.txt", ".env"),
        ("frozen", "tests"),
        ("dangling.py", "../next-door/planted.py"),
    ] {
        symlink(target, call.root.join(link)).unwrap();
        call.project_files.push(link.to_owned());
    }
    call
}

#[test]
fn a_write_that_is_off_limits_is_explained_and_voids_its_reply() {
    for (path, reason) in [
        ("../next-door/planted.py", "without `..`"),
        ("$ROOT-next/planted.py", "outside the project"),
        ("out/planted.py", "outside the project"),
        ("dangling.py", "leads nowhere"),
        ("src/a.py/planted.py", "leads nowhere"),
        ("new.py/planted.py", "both a file and a folder"),
        ("src/.GIT/planted.py", "git's own files"),
        ("tests/planted.py", "the tests are frozen"),
        ("frozen/test_a.py", "the tests are frozen"),
        (".env", "not one of the project's files"),
        ("env.txt", "not one of the project's files"),
        (".venv/planted.py", "git ignores"),
        ("a.py", "did you mean src/a.py?"),
    ] {
        let call = project_with_traps();
        let path = path.replace("$ROOT", call.root.to_str().unwrap());
        let before = fs::read(call.root.join(&path)).ok();
        let script = [gives(&[("new.py", "x\n"), (&path, "x\n")]), says("I give up.")];
        let scene = Scene::new(OPENAI, script).on(call).done();
        assert!(scene.told(1)[0].contains(reason), "{:?}", scene.told(1));
        assert_eq!(fs::read(scene.call.root.join(&path)).ok(), before);
        assert!(!scene.call.root.join("new.py").exists());
    }
}

#[test]
fn ignored_and_outside_files_cannot_be_read_or_searched() {
    for path in [".env", "env.txt", "out/notes.txt", "../next-door/notes.txt"] {
        let (result, _) = use_tool(project_with_traps(), "read", json!({"path": path}));
        assert!(result.starts_with("Error: "), "{result}");
    }
    assert_eq!(use_tool(project_with_traps(), "search", json!({"pattern": "SECRET"})).0, "[none]");
}

#[test]
fn paths_may_be_absolute_or_new_and_a_frozen_file_may_be_repeated() {
    let call = Call::new(PROJECT);
    let absolute = call.root.join("src/a.py");
    let files = [
        (absolute.to_str().unwrap(), "x = 0\n"),
        ("./a.py", "2\n"),
        ("b/c/d.py", "3\n"),
        PROJECT[1],
    ];
    let scene = Scene::new(OPENAI, [gives(&files)]).on(call).done();
    assert_eq!(
        ["src/a.py", "a.py", "b/c/d.py"].map(|it| scene.call.read(it)),
        ["x = 0\n", "2\n", "3\n"]
    );
    let mode = |path| fs::metadata(scene.call.root.join(path)).unwrap().permissions().mode();
    assert_eq!(mode("a.py"), mode("tests/test_a.py"));
}

#[test]
fn the_edits_of_one_reply_hold_together_or_not_at_all() {
    let edit = |old| json!({"path": "a.py", "old": old, "new": "z"});
    let edits =
        calls("edit", edit("def")).and_calls("edit", edit("\tx\n")).and_calls("edit", edit("x"));
    let text = "def f():\n  x\n  x\n";
    let scene = Scene::new(OPENAI, [edits, says("Done.")]).on(Call::new(&[("a.py", text)])).done();
    let told = scene.told(1);
    assert!(told[0].starts_with("Not applied"));
    assert!(told[1].contains("does not occur. Read from line 2"));
    assert!(told[2].contains("first at line 2 and last at line 3"));
    assert_eq!(scene.call.read("a.py"), text);
}

#[test]
fn an_edit_keeps_the_bom_the_line_endings_and_the_mode() {
    let call = Call::new(&[("run.sh", "\u{feff}a\r\nb\r\nc\r\n")]);
    let path = call.root.join("run.sh");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o750)).unwrap();
    let arguments = json!({"path": "run.sh", "old": "a\nb", "new": "a\nx\ny"});
    let (_, scene) = use_tool(call, "edit", arguments);
    assert_eq!(scene.call.read("run.sh"), "\u{feff}a\r\nx\r\ny\r\nc\r\n");
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn a_write_without_content_does_not_empty_the_file() {
    let (result, scene) = use_tool(Call::new(PROJECT), "write", json!({"path": "src/a.py"}));
    assert_eq!(result, "Error: `content` must be given, as a string");
    assert_eq!(scene.call.read("src/a.py"), "x = 1\n");
}

#[test]
fn reading_takes_ranges_and_is_bounded() {
    let text: String = (1..=9000).map(|number| format!("line {number}\n")).collect();
    let read = |arguments| look(&[("a", &text)], "read", arguments);
    let range = read(json!({"path": "a", "start": 2, "end": "3"}));
    assert_eq!(range, "[lines 2-3 of 9000]\nline 2\nline 3\n");
    assert!(read(json!({"path": "a", "start": 9001})).contains("has 9000 lines"));
    let whole = read(json!({"path": "a"}));
    let last = whole.trim_end().rsplit(' ').next().unwrap();
    assert!(whole.len() <= 16_000 && whole.starts_with(&format!("[lines 1-{last} of 9000]")));
}

#[test]
fn searching_takes_a_regex_or_plain_text_and_is_bounded() {
    let many = "f(x)\n".repeat(500);
    let files = [("src/a", "one\nf(y)\n"), ("src-old/b", many.as_str())];
    assert_eq!(look(&files, "search", json!({"pattern": "f(", "path": "src"})), "src/a:2:f(y)");
    let found = look(&files, "search", json!({"pattern": r"^f\(.\)$"}));
    assert!(found.lines().count() == 51 && found.ends_with("ask for less]"));
}

#[test]
fn listing_shows_one_level() {
    let files = [("a", ""), ("src/b", ""), ("src/deep/c", ""), ("src/deep/d", "")];
    assert_eq!(look(&files, "list", json!({})), "a\nsrc/");
    assert_eq!(look(&files, "list", json!({"path": "./src/"})), "src/b\nsrc/deep/");
}
