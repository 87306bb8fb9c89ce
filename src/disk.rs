//! Files that survive a kill.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::error::{Cannot, Result};

/// A private folder among the system's temporary ones.
pub fn temporary_folder() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("provegreen-").tempdir();
    folder.cannot("create a folder in", &std::env::temp_dir())
}

pub fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).cannot("create", path)
}

/// Replaces the file whole or not at all, making its folder if need be.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    make_folder(folder)?;
    let mut draft = NamedTempFile::new_in(folder).cannot("write", path)?;
    draft
        .write_all(bytes.as_ref())
        .and_then(|()| draft.as_file().sync_data())
        .cannot("write", path)?;
    draft.persist(path).map(drop).cannot("write", path)
}

/// For a file that no resumed run reads, and that is not worth a wait for the disk.
pub fn write_unsynced(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    make_folder(path.parent().unwrap_or(path))?;
    remove(path).and_then(|()| fs::write(path, bytes).cannot("write", path))
}

/// As [`write`], for a file of the user's, which keeps its permissions.
pub fn rewrite(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let usual = || std::os::unix::fs::PermissionsExt::from_mode(0o644);
    let permissions = path.metadata().map_or_else(|_| usual(), |old| old.permissions());
    write(path, bytes)?;
    fs::set_permissions(path, permissions).cannot("write", path)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, serde_json::to_vec(value).cannot("write", path)?)
}

/// `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).cannot("read", path),
    }
}

/// At most `limit` bytes, of a file that may be of any size.
pub fn read_start(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

/// Whether the disk that holds `folder` has hardly any room left.
pub fn is_full(folder: &Path) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| {
        disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < 1 << 20
    })
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read(path)?.map(|bytes| serde_json::from_slice(&bytes).cannot("read", path)).transpose()
}

/// Removes a file or a link, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        other => other.cannot("remove", path),
    }
}

/// Removes a folder with all that it holds, if it is there.
pub fn remove_folder(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        other => other.cannot("remove", path),
    }
}

/// Replaces `to` whole with a copy of a file that keeps its mode and its time.
pub fn copy_with_time(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().unwrap_or(to);
    make_folder(folder)?;
    let copy = || -> std::io::Result<()> {
        let draft = NamedTempFile::new_in(folder)?;
        fs::copy(from, draft.path())?;
        draft.as_file().set_modified(from.metadata()?.modified()?)?;
        draft.persist(to)?;
        Ok(())
    };
    copy().cannot("write", to)
}

/// Copies a file, a link, or a folder with all that it holds.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from).follow_root_links(false) {
        let entry = entry.cannot("read", from)?;
        let below = entry.path().strip_prefix(from).cannot("read", from)?;
        let target = if entry.depth() == 0 { to.to_owned() } else { to.join(below) };
        if entry.file_type().is_dir() {
            make_folder(&target)?;
            continue;
        }
        make_folder(target.parent().unwrap_or(to))?;
        remove(&target)?;
        if entry.file_type().is_symlink() {
            link(&fs::read_link(entry.path()).cannot("read", entry.path())?, &target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), &target).cannot("write", &target)?;
        }
    }
    Ok(())
}

pub fn link(to: &Path, link: &Path) -> Result<()> {
    std::os::unix::fs::symlink(to, link).cannot("create", link)
}

/// Moves a file or folder, also to another file system.
pub fn move_to(from: &Path, to: &Path) -> Result<()> {
    make_folder(to.parent().unwrap_or(to))?;
    if fs::rename(from, to).is_ok() {
        return Ok(());
    }
    copy(from, to)?;
    fs::remove_file(from).or_else(|_| fs::remove_dir_all(from)).cannot("remove", from)
}
