//! A file's new text: is it really the whole file, and how is it written in the old one's style?

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use similar::{ChangeTag, TextDiff};

use super::Objection;

const BOM: char = '\u{feff}';

static ELISION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?ix) ^ (\#|//|/\*|\{/\*|<!--|--) \W* (
            (\.\.\.|…) .* \b(rest|existing|remaining|other|previous|unchanged|same)\b
          | .* \b(rest|remainder)\ of\ (the\ )?(file|code|class|module|\w+s\b.*(same|unchanged))
          | (keep\ )?(existing|previous|original|remaining|other)\ (code|functions|methods|tests)
            (\ here)? \W* $
          | .* \b(code|functions?|methods?|tests|imports|else|rest)\ ((is|are|remains?|stays?)\ )?
            (unchanged|the\ same|as\ before|omitted) \W* $
          | (unchanged|same\ as\ before|\.\.\.|…) \W* $
          | .* omitted\ for\ brevity
          | .* (其余|其他|其它).*(不变|省略)
        )",
    )
    .ok()
});

/// The text as a model sees and writes it.
pub fn normalised(text: &str) -> String {
    text.trim_start_matches(BOM).replace("\r\n", "\n")
}

/// Objects to a `new` text that stands for a change to `old` and not for the result.
pub fn check_whole(path: &str, old: &str, new: &str) -> Result<(), Objection> {
    let lines = |text| str::lines(text).map(str::trim).collect::<HashSet<_>>();
    if is_patch(new) && !is_patch(old) && !path.ends_with(".patch") && !path.ends_with(".diff") {
        return Err("this is a patch. Send the whole file, or use the edit tool".into());
    }
    let (before, after) = (lines(old), lines(new));
    let loses_code = before.difference(&after).any(|line| !line.is_empty());
    let is_elision = |line: &str| ELISION.as_ref().is_some_and(|it| it.is_match(line));
    let mut added = new.lines().map(str::trim).filter(|line| !before.contains(line));
    match added.find(|line| loses_code && is_elision(line)) {
        Some(comment) => Err(format!(
            "`{comment}` stands in for code that would be lost. \
             Send the whole file, or use the edit tool"
        )),
        None => Ok(()),
    }
}

fn is_patch(text: &str) -> bool {
    let start = text.trim_start();
    ["<<<<<<< ", "diff --git ", "@@ ", "*** Begin Patch"].iter().any(|mark| start.starts_with(mark))
        || (start.starts_with("--- ") && start.contains("\n+++ "))
}

/// `new` with the BOM and the line endings of `old`. A line that stays keeps its own ending.
pub fn in_style_of(old: &str, new: &str) -> String {
    let bom = old.starts_with(BOM).then_some(BOM);
    let endings: Vec<bool> = old.split_inclusive('\n').map(|it| it.ends_with("\r\n")).collect();
    let mostly_crlf = old.matches("\r\n").count() * 2 > old.matches('\n').count();
    let (old, new) = (normalised(old), normalised(new));
    let mut styled = String::from_iter(bom);
    if !endings.contains(&true) {
        return styled + &new;
    }
    let [old_lines, new_lines] = [&old, &new].map(|it| Vec::from_iter(it.split_inclusive('\n')));
    let diff = TextDiff::from_slices(&old_lines, &new_lines);
    for change in diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Delete) {
        let kept = change.old_index().and_then(|index| endings.get(index).copied());
        let ending = if kept.unwrap_or(mostly_crlf) { "\r\n" } else { "\n" };
        styled.push_str(&change.value().replace('\n', ending));
    }
    styled
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "def a():\n    return 1\ndef b():\n    return 2\n";

    #[test]
    fn a_comment_in_place_of_lost_code_is_refused() {
        for comment in [
            "# ... rest of the file unchanged ...",
            "// ... existing code ...",
            "/* other methods remain the same */",
            "# (keep existing functions)",
            "# ...",
            "# 其余代码保持不变",
        ] {
            assert!(check_whole("a", OLD, &format!("def a():\n{comment}\n")).is_err(), "{comment}");
            assert_eq!(check_whole("a", OLD, &format!("{OLD}{comment}\n")), Ok(()));
        }
    }

    #[test]
    fn ordinary_comments_may_come_with_a_rewrite() {
        for comment in [
            "# Split the rest of the line.",
            "# Other fields are returned unchanged.",
            "// Existing code relies on this order.",
            "# ---------",
            "...",
        ] {
            assert_eq!(check_whole("a", OLD, &format!("def c():\n{comment}\n")), Ok(()));
        }
    }

    #[test]
    fn a_patch_is_not_taken_for_the_file() {
        let diff = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\n";
        assert!(check_whole("a.py", OLD, diff).is_err());
        assert!(
            check_whole("a.py", OLD, "<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE").is_err()
        );
        assert_eq!(check_whole("fix.patch", "", diff), Ok(()));
    }

    #[test]
    fn lines_that_stay_keep_their_endings() {
        let styled = in_style_of("\u{feff}a\r\nb\nc\r\nd", "a\nb\nnew\nc\nd");
        assert_eq!(styled, "\u{feff}a\r\nb\nnew\r\nc\r\nd");
        assert_eq!(in_style_of("a\n", "a\r\nb\r\n"), "a\nb\n");
    }
}
