//! bubblewrap: a child sees the machine read-only, and gets temporary folders of its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use super::{Access, Rules, places};

/// A user who is root would keep the right to mount. `/proc` would lead to our own view of the files.
const ISOLATION: &str = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc \
                         --new-session --die-with-parent --cap-drop ALL";

/// All of `program`'s command line that comes before `command`.
pub(super) fn launcher(program: &Path, rules: &Rules, command: &Command) -> Command {
    let mut outer = Command::new(program);
    outer.args(ISOLATION.split(' '));
    for folder in places::TEMPORARY.iter().filter(|it| Path::new(it).is_dir()) {
        outer.args(["--tmpfs", folder]);
    }
    let named = places::named_in_temporary(command, rules.keys());
    let mut all: BTreeMap<_, _> = named.into_iter().map(|it| (it, Access::Read)).collect();
    all.extend(rules.clone());
    for (path, access) in &all {
        let flag = if *access == Access::Write { "--bind-try" } else { "--ro-bind-try" };
        outer.arg(flag).args([path, path]);
    }
    if let Some(folder) = command.get_current_dir() {
        outer.arg("--chdir").arg(folder);
    }
    outer.env("TMPDIR", "/tmp").arg("--");
    outer
}
