//! `report` in its three forms, the page in a real browser.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::projects::node;
use crate::script::{files, idle, swap, writes};
use crate::world::{BAD_INPUT, DONE, REFUSED, World, tool};

/// Markup for a browser, for Markdown and for a terminal, as an agent or a test might print it.
const MARKUP: &str = "</pre></details><img src=x><script>document.title=1</script> [a](b) ``` *c*";
const CODES: &str = "\x1b]0;title\x07\x1b[2J\u{202e}";

/// What Chromium makes of the latest run's page.
fn browse(world: &World) -> Value {
    assert!(world.printed(&["report", "-o", "../report.html"]).starts_with("Wrote"));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/browse.mjs");
    let (packages, browser) = (tool("browser/node_modules"), tool("browser/chromium"));
    let (packages, browser) = (packages.display(), browser.display());
    let facts =
        world.sh(&format!("NODE_PATH='{packages}' node '{script}' '{browser}' ../report.html"));
    serde_json::from_str(&facts).unwrap()
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(flat.contains(part), "no {part:?} in:\n{text}");
    }
}

/// The text of a Markdown report, which may hold no markup but its own.
fn rendered(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(words) | Event::Code(words) => text += &words,
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(
                    ["<details><summary>Diff</summary>", "</details>"].contains(&html.trim()),
                    "{html}"
                );
            }
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis)) => {
                panic!("{tag:?}")
            }
            Event::Start(Tag::Item | Tag::TableCell | Tag::Paragraph | Tag::Heading { .. }) => {
                text += " "
            }
            _ => {}
        }
    }
    text
}

#[test]
fn a_story_is_told_in_every_form_and_outside_text_stays_text() {
    let project = node::project();
    let world = project.world();
    world.run(&["report"]).ends(BAD_INPUT).says("there is no run");
    let red = swap(&project.red[node::TESTS], "drops punctuation", MARKUP);
    let wrong = format!("/*\n```\n{MARKUP}{CODES}\n*/\n{}", project.wrong[node::SOURCE]);
    let claim = json!({"notes": format!("All tests pass.\n# {MARKUP}{CODES}")});
    world.script("test-writer", [writes(&files([(node::TESTS, &red)]))]).script(
        "implementer",
        [writes(&files([(node::SOURCE, &wrong)])).reports(claim), writes(&project.green)],
    );
    world.script("refactorer", [idle().reports(json!({"outcome": "nothing_to_extract"}))]);
    world.play(&["tdd", "slug", "--attempts", "1"]).ends(REFUSED);
    let refused = world.printed(&["report"]);
    assert_holds(&refused, &["Refused: tdd slug; nothing has landed", "red → not proved"]);
    assert!(!refused.contains("→ green"), "{refused}");
    world.run(&["resume"]).ends(DONE);

    let story = [
        "2 commits landed on main",
        "AC-1 letters become lower case",
        "red → green",
        "not implemented",
        "stopped at the new tests gate",
        "changed lines",
        &format!("AC-2 {}", MARKUP.split_once(" ```").unwrap().0),
        &format!("All tests pass. # {MARKUP}"),
        &format!(r"+{MARKUP}\u{{1b}}]0;title\u{{7}}"),
        "feat(slug): make a slug",
        "+ if (clean) words.push(clean);",
        "implementer 2 ",
    ];
    let text = world.printed(&["report", "--diffs"]);
    assert_holds(&text, &story);
    let coloured = world.provegreen(&["report", "--diffs"]).env("CLICOLOR_FORCE", "1").output();
    let coloured = String::from_utf8(coloured.unwrap().stdout).unwrap();
    assert!(coloured.contains("\x1b[1m"));
    assert!(["\x1b]", "\x1b[2J", "\u{202e}"].iter().all(|code| !coloured.contains(code)));
    assert_holds(&rendered(&world.printed(&["report", "1", "--format", "markdown"])), &story);

    let page = browse(&world);
    assert_holds(page["text"].as_str().unwrap(), &story);
    assert_eq!(page["title"], "Done: tdd slug · provegreen");
    assert_eq!(
        (&page["requests"], &page["foreign"], &page["errors"]),
        (&json!([]), &json!([]), &json!([]))
    );
    assert_eq!((&page["opensOnClick"], &page["fitsAPhone"]), (&json!(true), &json!(true)));
    let measure = |theme: &str, what: &str| page[theme][what].as_f64().unwrap();
    assert!(measure("light", "background") > 0.8 && measure("dark", "background") < 0.05, "{page}");
    assert!(measure("light", "contrast") >= 4.5 && measure("dark", "contrast") >= 4.5, "{page}");
}

fn with_recorded_runs() -> World {
    let world = World::new(&files([]));
    let recorded = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1");
    world.sh(&format!("mkdir -p .git/provegreen/runs; cp -R '{recorded}'/0* .git/provegreen/runs"));
    world
}

#[test]
fn runs_recorded_in_format_1_are_opened_and_reported() {
    let world = with_recorded_runs();
    assert_eq!(world.run(&["status"]).ends(DONE).json["runs"].as_array().unwrap().len(), 5);
    let runs: [(&str, &[&str]); 5] = [
        (
            "done",
            &["AC-2", "expected 700, got 7", "All tests pass.", "no longer in this repository"],
        ),
        ("done", &["Release: ready in round 2", "1 → 0", "0 → 1", "test_a_fifth", "the old rate"]),
        ("done", &["0% → 100%", "4 of 6", "weight", "expected 0, got -3", "asserts nothing"]),
        ("done", &["verdict: approve", "2 of 2 changed lines", "name the 5", "$0.01"]),
        ("waiting", &["old-test-changed", "expected 6, got 4", "--approved"]),
    ];
    for (run, (status, facts)) in ["1", "2", "3", "4", "5"].into_iter().zip(runs) {
        assert_eq!(world.run(&["report", run]).ends(DONE).json["status"], status);
        let report = |format| world.printed(&["report", run, "--format", format]);
        for text in [report("text"), rendered(&report("markdown")), report("html")] {
            assert_holds(&text, facts);
            assert!(!text.contains("not proved"), "{text}");
        }
    }
}

#[test]
fn an_exam_is_shown_only_once_its_run_has_ended() {
    let world = with_recorded_runs();
    let page_after = |edit: &str| {
        world.sh(&format!("sed -i.old '{edit}' .git/provegreen/runs/0001-*/journal.jsonl"));
        world.printed(&["report", "1", "--format", "html"])
    };
    assert!(page_after(r#"s/"role":"implementer"/"role":"examiner"/g"#).contains("cents.ljust"));
    let killed = page_after("$d");
    assert!(killed.contains("Unfinished") && !killed.contains("cents.ljust"));
}
