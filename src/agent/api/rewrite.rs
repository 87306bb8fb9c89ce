//! A file's new text: is it a patch in disguise, and how is it written in the old one's style?

use similar::{ChangeTag, TextDiff};

use super::Objection;

const BOM: char = '\u{feff}';

/// The text as a model sees and writes it.
pub fn normalised(text: &str) -> String {
    text.trim_start_matches(BOM).replace("\r\n", "\n")
}

/// Objects to a `new` text that stands for a change to `old` and not for the result.
pub fn refuse_patch(path: &str, old: &str, new: &str) -> Result<(), Objection> {
    if is_patch(new) && !is_patch(old) && !path.ends_with(".patch") && !path.ends_with(".diff") {
        return Err("this is a patch. Send the whole file, or use the edit tool".into());
    }
    Ok(())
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
    fn a_patch_is_not_taken_for_the_file() {
        let diff = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\n";
        assert!(refuse_patch("a.py", OLD, diff).is_err());
        assert!(
            refuse_patch("a.py", OLD, "<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE").is_err()
        );
        assert_eq!(refuse_patch("fix.patch", "", diff), Ok(()));
    }

    #[test]
    fn lines_that_stay_keep_their_endings() {
        let styled = in_style_of("\u{feff}a\r\nb\nc\r\nd", "a\nb\nnew\nc\nd");
        assert_eq!(styled, "\u{feff}a\r\nb\nnew\r\nc\r\nd");
        assert_eq!(in_style_of("a\n", "a\r\nb\r\n"), "a\nb\n");
    }
}
