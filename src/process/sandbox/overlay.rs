//! Throwing away what a child writes to a folder, with programs that every Linux has.
//!
//! Landlock forbids mounts, so the child is started outside any sandbox and has to confine itself.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rustix::process::{getgid, getuid};
use tempfile::TempDir;

use super::sockets;
use crate::disk;
use crate::error::Result;

#[derive(Clone)]
pub struct Overlay {
    folder: PathBuf,
    scratch: Arc<TempDir>,
    /// The child reaches no network and no socket.
    is_cut_off: bool,
}

impl Overlay {
    /// `None` where users get no namespaces, as in most containers.
    pub fn over(folder: &Path) -> Result<Option<Self>> {
        let scratch = Arc::new(disk::temporary_folder()?);
        Ok(Some(Self { folder: folder.to_owned(), scratch, is_cut_off: false }).filter(Self::works))
    }

    pub fn cut_off(&self) -> Option<Self> {
        Some(Self { is_cut_off: true, ..self.clone() }).filter(Self::works)
    }

    /// The program and the arguments that come before the child's own.
    pub fn launcher(&self) -> (&'static str, Vec<OsString>) {
        let namespaces = ["--map-root-user", "--mount"].into_iter();
        let namespaces = namespaces.chain(self.is_cut_off.then_some("--net"));
        let script = ["sh", "-c", include_str!("overlay.sh"), "overlay.sh"];
        let mut args: Vec<OsString> = namespaces.chain(script).map(Into::into).collect();
        args.extend([&self.folder, self.scratch.path()].map(Into::into));
        args.extend([getuid().as_raw(), getgid().as_raw()].map(|id| id.to_string().into()));
        args.extend(self.is_cut_off.then(sockets::all).into_iter().flatten().map(Into::into));
        args.push("--".into());
        ("unshare", args)
    }

    fn works(&self) -> bool {
        let (program, args) = self.launcher();
        let trial = Command::new(program).args(args).arg("true").current_dir("/").output();
        trial.is_ok_and(|it| it.status.success())
    }
}
