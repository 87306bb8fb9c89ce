use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::error::ErrorKind;
use crate::testing::folder_with;

fn parsed(file: &str, text: &str) -> Result<Task> {
    parse(Path::new(file), text.to_owned(), None)
}

fn listed(task: Task) -> Vec<String> {
    task.criteria.iter().map(|c| format!("{} {}", c.id, c.text.replace('\n', " / "))).collect()
}

fn criteria(text: &str) -> Vec<String> {
    listed(parsed("story.md", text).unwrap())
}

#[test]
fn own_ids_are_kept_with_their_steps_and_later_mentions_are_not_criteria() {
    let story = "# R-9 · Tolls\n\n## Acceptance criteria (GWT)\n\n**AC-1 · Bikes**\n\n\
        - **Given** a bike\n- **Then** `2 ** 0` is due\n\n**AC-2:** Vans pay.\n\n\
        AC-1 and AC-2 hold at night too.\n\n## Invariants\n\n**P-1** · Never negative.\n\n\
        ## Rollout\n\n- AC-1: ships first\n\n## DoD\n\n- AC-1...AC-2 are covered\n- P-2: none\n";
    let expected = [
        "AC-1 Bikes / Given a bike / Then `2 ** 0` is due",
        "AC-2 Vans pay.",
        "P-1 Never negative.",
    ];
    assert_eq!(criteria(story), expected);
}

#[test]
fn lists_are_numbered_within_their_requirement() {
    let story = "# Story 4.1\n### Requirement 1\n#### Acceptance Criteria\n1. WHEN a, b\n1. WHEN c, d\n\
        ### User Story 2 - Pay\n**Acceptance Scenarios**:\n\n1. **Given** e, **Then** f\n\n\
        **Why**:\n- speed\n### Edge Cases\n- what if?\n## Requirements\n- **FR-001**: g\n\
        ## Success Criteria\n- **SC-001**: fast\n";
    assert_eq!(
        criteria(story),
        ["AC-1.1 WHEN a, b", "AC-1.2 WHEN c, d", "AC-2.1 Given e, Then f", "FR-001 g"]
    );
}

#[test]
fn comments_code_tasks_and_the_definition_of_done_are_not_criteria() {
    let story = "```\n## Acceptance criteria\n- AC-7: no\n```\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n\
        - [x] #2 keeps `<!--`\n  - even nested\n<!--\n- AC-8: no\n\n-->\n- [ ] #5 UTF-8: is read\n\
        ## Definition of Done\n- [ ] #1 lint\n## Tasks / Subtasks\n- [ ] AC-2: code it\n";
    assert_eq!(criteria(story), ["AC-2 keeps `<!--` / even nested", "AC-5 UTF-8: is read"]);
}

#[test]
fn a_feature_whose_name_ends_like_an_aside_keeps_its_criteria() {
    let under = |title| criteria(&format!("## Criteria\n- AC-1: a\n\n{title}\n- AC-2: b\n"));
    for title in ["### Free plan", "## Completed tasks", "Broken links:"] {
        assert_eq!(under(title), ["AC-1 a", "AC-2 b"], "{title}");
    }
    for title in ["### Test plan", "## Open questions", "Technical notes:"] {
        assert_eq!(under(title), ["AC-1 a"], "{title}");
    }
}

#[test]
fn a_label_or_a_heading_in_another_language_opens_the_criteria() {
    let labels = [
        "Acceptance criteria:",
        "**Acceptance Criteria**",
        "ACCEPTANCE CRITERIA\n-----",
        "## 3. Критерії приймання",
        "## ✅ Критерии приёмки",
        "验收标准：",
        "## 受け入れ条件",
        "## Akzeptanzkriterien",
        "**Critères d’acceptation :**",
        "## Criterios de aceptación",
    ];
    for label in labels {
        let story = format!("Tolls\n\n- context\n\n{label}\n• one\n• two\n\nNotes:\n- later\n");
        assert_eq!(criteria(&story), ["AC-1 one", "AC-2 two"], "{label}");
    }
}

#[test]
fn scenarios_are_criteria_in_a_feature_file_and_in_a_fence() {
    let feature = "# a comment\nFeature: Tolls\n  Background:\n    Given a road\n\n  @fast @AC-7\n  \
        Scenario: Bike\n    When it passes\n\n  Scenario Outline: Van\n    Then <n>\n\n    \
        Examples:\n      | n |\n      | 1 |\n";
    let expected = [
        "AC-7 Scenario: Bike / When it passes",
        "AC-1 Scenario Outline: Van / Then <n> / Examples: / | n | / | 1 |",
    ];
    let task = parsed("tolls.feature", feature).unwrap();
    assert_eq!(task.title, "Tolls");
    assert_eq!(listed(task), expected);
    assert_eq!(criteria(&format!("## Acceptance\n```gherkin\n{feature}```\n")), expected);
}

#[test]
fn steps_without_a_title_make_one_criterion_for_each_given() {
    let story = "## AC\n- Given a\n- When b\n- Then c\n- And d\n- Given e\n- Then f\n- When g, h\n";
    let expected =
        ["AC-1 Given a / When b / Then c / And d", "AC-2 Given e / Then f", "AC-3 When g, h"];
    assert_eq!(criteria(story), expected);
}

#[test]
fn a_review_and_what_was_withdrawn_hold_no_criteria() {
    let parts = [
        "## Senior Developer Review (AI)\n### Acceptance Criteria\n1. a passes",
        "## Check\n| # | Criterion | Evidence |\n|-|-|-|\n| 1 | a | a.py:1 |",
        "### Coverage\n| AC | Test | Status |\n|-|-|-|\n| 1 | test_a | Pass |\n| AC-1 | test_b | ✅ |",
        "## Code review\n### Acceptance Criteria\n| # | Criterion | Result |\n|-|-|-|\n| 1 | a | Met |",
        "## QA Results\n### Acceptance Criteria\n- [x] a: PASS",
        "2. ~~It is faxed.~~ (dropped)",
        "## REMOVED Requirements\n### Requirement: Fax\n#### Scenario: Old\n- **THEN** it is faxed",
    ];
    for part in parts {
        let story = format!("# T\n## Criteria\n1. a\n{part}\n## More\n#### Scenario: New\n");
        assert_eq!(criteria(&story), ["AC-1 a", "AC-2 Scenario: New"], "{part}");
    }
}

#[test]
fn a_marked_row_with_other_words_is_a_criterion_whatever_its_number() {
    for (column, id) in
        [("# | Criterion", "1"), ("AC | Description", "1"), ("ID | Criterion", "AC-1")]
    {
        let table = format!("| {column} | Status |\n|-|-|-|\n| {id} | It is printed | Pass |");
        let found = criteria(&format!("## Criteria\n1. It is parsed\n### Formatting\n{table}\n"));
        assert!(found.len() == 2 && found[1].contains("It is printed"), "{found:?}");
    }
}

#[test]
fn what_is_struck_out_goes_with_its_nested_lines_and_what_replaces_it_stays() {
    let story = "## Criteria\n- ~~10 MB~~ (now: 20 MB)\n- ~~It is faxed~~\n  - twice\n\
        - AC-3: ~~It is mailed~~\n- It is saved\n";
    assert_eq!(criteria(story), ["AC-1 ~~10 MB~~ (now: 20 MB)", "AC-2 It is saved"]);
    assert_eq!(lines_passed_over(story), [4]);
}

#[test]
fn items_under_an_aside_among_the_criteria_are_named() {
    let story =
        "---\nid: 1\n---\n## Criteria\n- a\n### Links\n- b\n### Errors\n- c\n## Notes\n- d\n";
    assert_eq!(lines_passed_over(story), [7]);
}

#[test]
fn a_step_keeps_the_list_that_it_announces() {
    let story = "## AC\n**Given**:\n- a\n\n**When** b\n**Then**:\n\n- c\n- d\n\n- e\n";
    assert_eq!(criteria(story), ["AC-1 Given: / a / When b / Then: / c / d", "AC-2 e"]);
    let nested = "## AC\n- Given a\n- Then:\n  - b\n  - c\n- d\n";
    assert_eq!(criteria(nested), ["AC-1 Given a / Then: / b / c", "AC-2 d"]);
}

#[test]
fn scenarios_that_share_a_tag_are_numbered_under_it() {
    let feature = "@T1 @FR-4\nScenario: a\n@FR-4 @FR-6\nScenario: b\n@FR-5\nScenario: c\n";
    assert_eq!(
        listed(parsed("s.feature", feature).unwrap()),
        ["FR-4.1 Scenario: a", "FR-4.2 Scenario: b", "FR-5 Scenario: c"]
    );
    let story = "# T\n## Scenario: FR-4 a\n## Scenario: FR-4 b\n";
    assert_eq!(criteria(story), ["FR-4.1 Scenario: FR-4 a", "FR-4.2 Scenario: FR-4 b"]);
}

#[test]
fn each_row_of_a_criteria_table_is_one() {
    let story = "## Criteria\nAll of these.\n\n| ID | Given | Then |\n|--|--|--|\n| T-1 | a \\| b | c |\n| 4 | d | |\n";
    assert_eq!(criteria(story), ["T-1 Given: a | b / Then: c", "AC-4 d"]);
    let graded =
        "## Criteria\n1. a\n\n### Grades\n| # | Score | Result |\n|-|-|-|\n| 1 | 90 | Pass |\n";
    assert_eq!(criteria(graded), ["AC-1 a", "AC-2 Score: 90 / Result: Pass"]);
}

#[test]
fn checklists_and_sentences_count_only_where_there_is_nothing_better() {
    assert_eq!(criteria("# Tasks\n- [ ] one\n- aside\n## To do\n- [ ] code\n"), ["AC-1 one"]);
    assert_eq!(
        criteria("- [ ] ask\n## Criteria\nIt is\nquick.\nIt ends.\n"),
        ["AC-1 It is / quick.", "AC-2 It ends."]
    );
    assert!(
        criteria("# Calm\n\n`shout` ends with a stop.\n\n- P1: soon\n\nExample: `hi.`\n")
            .is_empty()
    );
}

#[test]
fn a_repeated_id_is_an_error_only_when_its_text_differs() {
    assert_eq!(criteria("## Criteria\n- AC-1: a\n- b\n- AC-1: a\n"), ["AC-1 a", "AC-2 b"]);
    let error = parsed("s.md", "---\na: b\n---\n## Criteria\n- AC-1: a\n- AC1: b\n").unwrap_err();
    assert_eq!((error.kind, error.line), (ErrorKind::BadInput, Some(6)));
}

#[test]
fn front_matter_is_read_key_by_key() {
    let story = "---\nowner: @me: [\nscope: 'tolls' # short\nmay_change:\n\t- a.py::test_b[1]\n\t- *.snap\n---\n# T\n";
    let task = parsed("s.md", story).unwrap();
    assert_eq!(task.scope.unwrap(), "tolls");
    assert_eq!(task.may_change, ["a.py::test_b[1]", "*.snap"]);
    assert_eq!(
        parsed("s.md", "---\nmay_change: a.py, b.py\n\nText").unwrap().may_change,
        ["a.py", "b.py"]
    );
    assert_eq!(
        parsed("s.md", "---\nid: 1\nmay_change: [a, \n---\nText").unwrap_err().line,
        Some(3)
    );
}

#[test]
fn a_scope_line_counts_when_it_is_one_name() {
    let scope = |text| parsed("s.md", text).unwrap().scope;
    assert_eq!(scope("# T\n**Scope:** `tolls`\n").unwrap(), "tolls");
    assert_eq!(scope("# T\nScope: only the parser\n"), None);
    assert_eq!(scope("# T\nScope: a\nScope: b\n"), None);
}

#[test]
fn a_prd_gives_its_open_stories_or_the_one_that_is_picked() {
    let prd = r#"{"project": "P", "scope": "p", "userStories": [
        {"id": "US-001", "title": "Old", "acceptanceCriteria": ["a"], "passes": true},
        {"id": "US-002", "title": "New", "acceptanceCriteria": ["b", "c"], "may_change": "t.py"},
        {"acceptanceCriteria": [{"given": "d", "then": "e"}], "passes": false}]}"#;
    let folder = folder_with(&[("prd.json", prd)]);
    let read = |name| read_story(name, folder.path(), folder.path()).map(|story| story.task);
    let open = read("prd.json").unwrap();
    assert!(!open.text.contains("Old"));
    assert_eq!(
        (open.scope.as_deref(), &open.may_change[..]),
        (Some("p"), &["t.py".to_owned()][..])
    );
    assert_eq!(listed(open), ["US-002.1 b", "US-002.2 c", "US-3.1 given d / then e"]);
    let picked = read("prd.json#US-001").unwrap();
    assert_eq!((&*picked.id, &*picked.title), ("prd-US-001", "Old"));
    assert!(read("prd.json#US-9").unwrap_err().hint.contains("US-002"));
    assert_eq!(parsed("prd.json", "{\n\"a\": 1,\n}").unwrap_err().line, Some(3));
}

#[test]
fn a_name_is_a_path_then_a_story_then_a_unique_prefix() {
    let names =
        ["tasks/story-24-sm2.md", "tasks/story-240.md", "tasks/історія.txt", "sub/story-240"];
    let folder = folder_with(&names.map(|name| (name, name)));
    let root = folder.path();
    let read = |name, cwd| read_story(name, root, &root.join(cwd)).map(|story| story.task.text);
    assert_eq!(read("story-24", "").unwrap(), names[0]);
    assert_eq!(read("story-240", "").unwrap(), names[1]);
    assert_eq!(read("історія", "sub").unwrap(), names[2]);
    assert_eq!(read("story-240", "sub").unwrap(), names[3]);
    assert_eq!(read("tasks/story-240.md", "sub").unwrap(), names[1]);
    assert!(read("story", "").unwrap_err().message.contains("2 stories"));
    assert!(read("story-24-ms2", "").unwrap_err().hint.contains("story-24-sm2"));
    assert!(read("sub", "").unwrap_err().message.contains("folder"));
}

#[test]
fn empty_binary_oversized_and_legacy_files_are_refused_by_name() {
    let folder = folder_with(&[]);
    let cases: [(&[u8], &str); 4] = [
        (b"\xef\xbb\xbf \r\n", "s.md: the story is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "s.md: this is a binary file"),
        (&vec![b'a'; 1 << 21], "s.md: it is over the limit of 1 MiB"),
        (b"one\rcaf\xe9\r", "s.md:2: this line is not UTF-8"),
    ];
    let root = folder.path().canonicalize().unwrap();
    for (bytes, message) in cases {
        fs::write(root.join("s.md"), bytes).unwrap();
        let error = read_story("s.md", &root, &root).err().unwrap().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn utf16_is_read_in_either_order_with_or_without_a_bom() {
    for text in ["\u{feff}# 一字段\r\nполя\r", "# 一字段\r\nполя\r"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = text.encode_utf16().flat_map(order).collect();
            assert_eq!(decode(&bytes, "s").unwrap(), "# 一字段\nполя\n");
        }
    }
}

const PIECES: &[&str] = &[
    "\n",
    "\n",
    "\n\n",
    "---\n",
    "## ",
    "- ",
    "[ ] ",
    "1. ",
    "4294967295. ",
    "    ",
    "**",
    "`",
    "```",
    "|",
    "<!--",
    "-->",
    "AC-1",
    "AC-2.",
    ":",
    "Acceptance criteria",
    "Scenario",
    "Given ",
    "scope: ",
    "[",
    "may_change: ",
    "\"",
    "*a",
    "@",
    "字",
    "İ",
    "Requirement 1",
    "\t",
    "\0",
];

proptest! {
    #![proptest_config(Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_text_gives_distinct_ids_or_an_error(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..60),
        bytes in prop::collection::vec(any::<u8>(), 0..40),
    ) {
        let text = pieces.concat() + &decode(&bytes, "s").unwrap_or_default();
        for task in ["s.md", "s.feature", "s.json"].iter().flat_map(|file| parsed(file, &text)) {
            let ids: std::collections::BTreeSet<_> = task.criteria.iter().map(|c| &c.id).collect();
            prop_assert_eq!(ids.len(), task.criteria.len());
        }
    }
}
