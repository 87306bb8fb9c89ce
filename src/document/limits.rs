//! How large a document may be. Each limit lies far above real use, and keeps reading quick.

use crate::error::{Error, Result};

pub const LARGEST_TRACKER: u64 = 16 << 20;
pub(super) const MOST_CELLS: usize = 200;
const MOST_ITEMS: usize = 1000;
const MOST_STORY_LINES: usize = 20_000;
const DEEPEST_NESTING: usize = 100;

fn over(limit: String, line: Option<u32>, hint: &str) -> Error {
    Error { line, ..Error::bad_input(format!("it is over the limit of {limit}"), hint) }
}

pub(super) fn check_story(text: &str) -> Result<()> {
    if text.lines().count() > MOST_STORY_LINES {
        let hint = "split it, or move its data to a file that it names";
        return Err(over(format!("{MOST_STORY_LINES} lines"), None, hint));
    }
    let is_too_deep = |line: &str| {
        let content = line.trim_start_matches(['>', '-', '*', '+', ' ', '\t']);
        let marks = &line[..line.len() - content.len()];
        let depth: usize = [">", "- ", "* ", "+ "].iter().map(|it| marks.matches(it).count()).sum();
        depth > DEEPEST_NESTING
    };
    let Some((line, _)) = (1..).zip(text.lines()).find(|(_, it)| is_too_deep(it)) else {
        return Ok(());
    };
    Err(over(format!("{DEEPEST_NESTING} nested quotes or lists"), Some(line), "flatten it"))
}

/// For criteria, user stories and requests.
pub(super) fn check_count(count: usize, what: &str) -> Result<()> {
    if count > MOST_ITEMS {
        return Err(over(format!("{MOST_ITEMS} {what}"), None, "split it into several files"));
    }
    Ok(())
}

pub(super) fn check_tracker(bytes: &[u8]) -> Result<()> {
    if bytes.len() as u64 > LARGEST_TRACKER {
        let limit = format!("{} MiB", LARGEST_TRACKER >> 20);
        return Err(over(limit, None, "move the closed bugs to another file"));
    }
    Ok(())
}

pub(super) fn check_row(cells: usize, line: u32) -> Result<()> {
    if cells > MOST_CELLS {
        let hint = "drop some columns, or put a long text in quotes or in a code block";
        return Err(over(format!("{MOST_CELLS} cells in a row"), Some(line), hint));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::config::FixConfig;
    use crate::document::tracker::Tracker;
    use crate::document::{read_requests, read_story};
    use crate::testing::folder_with;

    #[test]
    fn a_story_is_read_up_to_each_limit_and_refused_past_it() {
        type Story = fn(usize) -> String;
        let cases: [(&str, Story, usize, &str); 5] = [
            ("s.md", |n| "# T".to_owned() + &"\n".repeat(n), 20_000, "20000 lines"),
            ("s.md", |n| format!("# T\n{}x", "> ".repeat(n)), 100, "100 nested"),
            (
                "s.md",
                |n| "## Acceptance criteria\n".to_owned() + &"- x\n".repeat(n),
                1000,
                "criteria",
            ),
            ("s.json", |n| format!("[{}{{}}]", "{},".repeat(n - 1)), 1000, "1000 user stories"),
            ("s.json", |n| "[".repeat(n) + &"]".repeat(n), 127, "recursion limit"),
        ];
        for (name, story, limit, words) in cases {
            let read = |size| {
                let folder = folder_with(&[(name, &story(size))]);
                read_story(name, folder.path(), folder.path()).map(drop).map_err(|it| it.message)
            };
            assert_eq!(read(limit), Ok(()), "{words}");
            assert!(read(limit + 1).is_err_and(|it| it.contains(words)), "{words}");
        }
    }

    #[test]
    fn a_backlog_or_a_tracker_past_a_limit_is_refused_by_name() {
        let folder = folder_with(&[("backlog", &"add x\n".repeat(1001))]);
        let error = read_requests(&folder.path().join("backlog")).unwrap_err();
        assert!(error.to_string().ends_with("backlog: it is over the limit of 1000 requests"));

        let trackers = [
            ("a.md", " ".repeat((16 << 20) + 1), "a.md: it is over the limit of 16 MiB"),
            ("a.md", format!("|ID|Status|\n|-|-|\n{}|", "|x".repeat(201)), "a.md:3: it is over"),
            ("a.csv", format!("ID,Status\n{}", ",".repeat(200)), "a.csv:2: it is over"),
        ];
        for (name, text, words) in trackers {
            let error = Tracker::read(name, text.as_bytes(), &FixConfig::default()).err().unwrap();
            assert!(error.to_string().starts_with(words), "{error}");
        }
    }
}
