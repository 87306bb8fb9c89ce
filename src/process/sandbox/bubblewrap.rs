//! bubblewrap: a child sees the machine read-only, and gets temporary folders of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Access, EVERYTHING, Rules, opens_everything, places, sockets};

/// A user who is root would keep the right to mount. `/proc` would lead to our own view of the files.
const ISOLATION: &str = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc \
                         --new-session --die-with-parent --cap-drop ALL";

/// All of `program`'s command line that comes before `command`.
pub(super) fn launcher(
    program: &Path,
    rules: &Rules,
    is_cut_off: bool,
    command: &Command,
) -> Command {
    let mut outer = Command::new(program);
    let mut all = BTreeMap::new();
    if !opens_everything(rules) {
        outer.args(ISOLATION.split(' ')).env("TMPDIR", "/tmp");
        for folder in places::TEMPORARY.iter().filter(|it| Path::new(it).is_dir()) {
            outer.args(["--tmpfs", folder]);
        }
        let named = places::named_in_temporary(command, rules.keys());
        all.extend(named.into_iter().map(|it| (it, Access::Read)));
    }
    all.extend(rules.clone());
    for (path, access) in &all {
        match access {
            Access::Read => outer.arg("--ro-bind-try").arg(path),
            Access::Write if path == Path::new(EVERYTHING) => outer.arg("--dev-bind").arg(path),
            Access::Write => outer.arg("--bind-try").arg(path),
            Access::Discard => outer.arg("--overlay-src").arg(path).arg("--tmp-overlay"),
        };
        outer.arg(path);
    }
    if is_cut_off {
        outer.arg("--unshare-net");
        let is_in_sight = |socket: &PathBuf| {
            all.keys().any(|it| socket.starts_with(it))
                || !places::TEMPORARY.iter().chain(&["/dev"]).any(|it| socket.starts_with(it))
        };
        for socket in sockets::all().into_iter().filter(is_in_sight) {
            outer.args(["--ro-bind", "/dev/null"]).arg(socket);
        }
    }
    if let Some(folder) = command.get_current_dir() {
        outer.arg("--chdir").arg(folder);
    }
    outer.arg("--");
    outer
}
