//! Which of the checkout's untracked files the copy gets for a trial.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use crate::secrets;
use crate::stack::{ecosystems, source};
use crate::workspace::mirror::Amount;

/// Untracked files reach the copy through the user's git objects, where they stay for weeks.
const MOST_UNTRACKED: Amount = Amount { files: 1000, bytes: 20 << 20 };
const LARGEST_UNTRACKED: u64 = 1 << 20;

/// Whether the untracked file at `path` is small work on code or tests, and holds no secret.
/// If so, it is added to `taken`.
pub fn may_store(root: &Path, path: &str, taken: &Cell<Amount>) -> bool {
    let is_work =
        source::is_code(path) || source::is_test_path(path) || ecosystems::decides_installs(path);
    let Ok(file) = root.join(path).symlink_metadata() else { return false };
    let all = Amount { files: taken.get().files + 1, bytes: taken.get().bytes + file.len() };
    let holds_secret = |bytes: Vec<u8>| {
        String::from_utf8_lossy(&bytes).contains("PRIVATE KEY")
            || !secrets::leaked_in(&bytes).is_empty()
    };
    let may = is_work
        && !secrets::is_env_file(path)
        && file.len() <= LARGEST_UNTRACKED
        && !all.exceeds(MOST_UNTRACKED)
        && (file.is_symlink() || fs::read(root.join(path)).is_ok_and(|it| !holds_secret(it)));
    if may {
        taken.set(all);
    }
    may
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder_with;

    #[test]
    fn only_small_work_without_secrets_goes_into_the_users_objects() {
        let large = "x".repeat(2 << 20);
        let files = [
            ("src/new.py", ""),
            ("tests/words.json", "[]"),
            ("tests/dump.json", &large),
            ("tests/.env", "A=1"),
            ("tests/key.pem", "-----BEGIN PRIVATE KEY-----"),
            ("credentials.json", "{}"),
        ];
        let (folder, taken) = (folder_with(&files), Cell::default());
        let stored = files.iter().map(|it| it.0).filter(|it| may_store(folder.path(), it, &taken));
        assert_eq!(Vec::from_iter(stored), ["src/new.py", "tests/words.json"]);
        assert!(!may_store(folder.path(), "src/new.py", &Cell::new(MOST_UNTRACKED)));
    }
}
