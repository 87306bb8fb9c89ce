//! The files through which a child could reach a process that runs outside its sandbox.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use walkdir::WalkDir;

/// As deep as `/run/user/1000/podman/podman.sock`.
const DEEPEST: usize = 4;

/// Those that the kernel lists, and those that were handed into a container, which it does not.
pub(super) fn all() -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let listed = table.lines().filter_map(|row| Some(PathBuf::from(&row[row.find(" /")? + 1..])));
    let handed_in = WalkDir::new("/run").max_depth(DEEPEST).into_iter().flatten();
    let is_socket = |path: &PathBuf| path.metadata().is_ok_and(|it| it.file_type().is_socket());
    let found = listed.chain(handed_in.map(walkdir::DirEntry::into_path)).filter(is_socket);
    found.filter_map(|path| path.canonicalize().ok()).collect()
}
