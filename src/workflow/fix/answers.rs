//! Reading what a person has answered.

use crate::document::mentions;

const ALL: &[&str] = &["all", "yes", "y", "fix", "fix all", "fix-all", "全部", "是"];

pub(super) fn is_refusal(answer: &str) -> bool {
    is_one_of(answer, &["skip", "no", "n", "none", "later", "跳过", "不", "否"])
}

pub(super) fn is_order_to_file(answer: &str) -> bool {
    is_one_of(answer, &["file"])
}

/// Those of `ids` that the answer names, or all if it says so.
pub(super) fn picked(answer: &str, ids: impl Iterator<Item = String>) -> Vec<String> {
    let is_all = is_one_of(answer, ALL);
    ids.filter(|id| is_all || names(answer, id)).collect()
}

/// Those of `ids` that `waive BUG: WHY` means, or `None` if the answer is no waiver.
pub(super) fn waived(answer: &str, ids: impl Iterator<Item = String>) -> Option<Vec<String>> {
    let answer = answer.trim_start().to_lowercase();
    let rest = answer.strip_prefix("waive")?;
    Some(match rest.split_once([':', '：']) {
        Some((whom, _)) => picked(whom, ids),
        // With no colon, a bug that the reason mentions cannot be told from one that is meant.
        None => ids.filter(|id| is_one_of(rest, &["all", &id.to_lowercase()])).collect(),
    })
}

pub(super) fn names(answer: &str, id: &str) -> bool {
    mentions(&answer.to_uppercase(), &id.to_uppercase())
}

fn is_one_of(answer: &str, words: &[&str]) -> bool {
    words.contains(&answer.trim().trim_end_matches(['.', '!', '。']).to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_waiver_never_takes_in_a_bug_that_its_reason_mentions() {
        let answers = [
            ("Waive bug-7: a duplicate of BUG-8", Some("BUG-7")),
            ("waive BUG-7, BUG-8：gone", Some("BUG-7 BUG-8")),
            ("waive all: gone", Some("BUG-7 BUG-8")),
            ("waive BUG-8", Some("BUG-8")),
            ("waive BUG-7 as a duplicate of BUG-8", Some("")),
            ("BUG-7: do not waive", None),
        ];
        for (answer, meant) in answers {
            let ids = waived(answer, ["BUG-7", "BUG-8"].map(String::from).into_iter());
            assert_eq!(ids.map(|ids| ids.join(" ")).as_deref(), meant, "{answer}");
        }
    }
}
