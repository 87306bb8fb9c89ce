use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::Prose;

fn files(text: &str) -> Vec<(String, String)> {
    let prose = Prose::new(text).without_reasoning().unwrap();
    assert!(!prose.ends_inside_a_block());
    let files = prose.files(|name| name == "configure");
    files.into_iter().map(|(path, body)| (path.into(), body.into())).collect()
}

fn paths(text: &str) -> Vec<String> {
    files(text).into_iter().map(|(path, _)| path).collect()
}

#[test]
fn decoration_is_taken_off_a_path() {
    for line in ["a/__b__.py", "### `a/__b__.py`:", "2. **File:** a/__b__.py\n", "- 'a/__b__.py'"] {
        assert_eq!(paths(&format!("{line}\n```py\nx\n```")), ["a/__b__.py"], "{line}");
    }
    for name in ["docs/my notes.md", "Makefile", ".gitignore", "configure", "源/码.rs"] {
        assert_eq!(paths(&format!("{name}\n```\nx\n```\n")), [name]);
    }
}

#[test]
fn a_block_under_prose_is_no_file() {
    for line in ["Output:", "Done.", "Now run tests/test_a.py", "text.split()", "v1.2", ""] {
        assert_eq!(paths(&format!("{line}\n```\nx\n```\n")), [""; 0], "{line}");
    }
}

#[test]
fn fences_inside_a_file_do_not_end_it() {
    for body in [
        "/// ```\n/// assert!(true);\n/// ```\nfn f() {}\n",
        "# Use\n\n```sh\nmake\n```\n\nThat is all.\n",
        "# Use\n\n```\nmake\n```\n\nThen:\n```\nmake test\n```\n",
        "def f():\n    '''\n    ```\n    f()\n    ```\n    '''\n",
    ] {
        let text = format!("a.md\n```md\n{body}```\nb.py\n```\nx\n```\nRun it:\n```\nb\n```\n");
        assert_eq!(files(&text), [("a.md".into(), body.into()), ("b.py".into(), "x\n".into())]);
    }
}

#[test]
fn a_block_in_a_list_loses_the_lists_indent() {
    let text = "1. a.py\n   ```py\n   if x:\n       y\n\n   ```\n";
    assert_eq!(files(text), [("a.py".into(), "if x:\n    y\n\n".into())]);
}

#[test]
fn a_missing_closing_fence_is_noticed() {
    assert!(Prose::new("a.py\n```py\ndef f(").ends_inside_a_block());
    assert!(Prose::new("a.md\n```md\n```sh\nmake\n```\nAnd th").ends_inside_a_block());
}

#[test]
fn leading_reasoning_is_dropped_with_or_without_its_opening_tag() {
    for opening in ["<think>\n", "\n<think>", ""] {
        let text = format!("{opening}\ndraft.py\n```\nx\n```\nNo.</think>\nreal.py\n```\ny\n```\n");
        assert_eq!(paths(&text), ["real.py"]);
    }
    assert!(Prose::new("<think>\ndraft.py\n```\nx\n```\n").without_reasoning().is_none());
}

#[test]
fn a_tag_in_a_file_or_a_sentence_is_not_reasoning() {
    let body = "TAGS = '''\n<think>\n</think>\n'''\n";
    let text = format!("a.py\n```\n{body}```\n\nIt strips `</think>` now.\n");
    assert_eq!(files(&text), [("a.py".into(), body.into())]);
}

#[test]
fn the_report_is_the_closing_object_and_never_a_file() {
    let report = |text| Prose::new(text).report().map_err(|broken| broken.text.to_owned());
    for text in
        ["Report:\n```json\n{\"a\": 1}\n```\nBye.", "{\"a\": 1}", "Done.\n{\n \"a\": 1\n}\n"]
    {
        assert_eq!(report(text).unwrap(), Some(json!({"a": 1})), "{text}");
    }
    assert_eq!(report("package.json\n```json\n{\"a\": 1}\n```").unwrap(), None);
    assert_eq!(report("It prints:\n```\n{'a': 1}\n```").unwrap(), None);
    assert!(report("```json\n{\"a\": 1,,}\n```").is_err());
    assert_eq!(report("It returns:\n{a, b}").unwrap(), None);
    for text in ["```\n{\"verdict\": rollback}\n```", "No.\n{\"verdict\": rollback}"] {
        assert_eq!(report(text).unwrap_err().trim(), "{\"verdict\": rollback}");
    }
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        "```", "````", "~~~", "`", "\n", "\n", "\n", "\r\n", "  ", "json", "a.py", "<think>",
        "</think>", "{", "}", "\"", ":", "字", "\u{feff}", "1. ", "File: ",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..40).prop_map(|it| it.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_makes_a_reader_panic(text in prop_oneof![awkward_text(), any::<String>()]) {
        for prose in [Some(Prose::new(&text)), Prose::new(&text).without_reasoning()].iter().flatten() {
            let _ = (prose.files(|_| true), prose.report());
            prop_assert!(prose.remarks().len() <= text.len());
        }
    }

    #[test]
    fn files_come_back_exactly_from_fences_longer_than_their_own(
        bodies in prop::collection::vec(awkward_text(), 1..4),
        gap in "\n?",
    ) {
        let named = bodies.iter().enumerate().map(|(n, body)| (format!("f{n}.md"), format!("{body}\n")));
        let sent: Vec<_> = named.collect();
        let blocks = sent.iter().map(|(path, body)| {
            let longest = body.split(|c| c != '`').map(str::len).max().unwrap();
            let fence = "`".repeat(longest.max(2) + 1);
            format!("{path}\n{fence}\n{body}{fence}\n{gap}")
        });
        prop_assert_eq!(&files(&blocks.collect::<String>()), &sent);
    }
}
