//! A lock on a file, which does not survive a kill.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::error::{Cannot, Result};
use crate::{disk, process};

/// Held until dropped, or until the process ends in any way.
pub struct Lock(File);

impl Drop for Lock {
    /// Closing is not enough while a child that another thread is starting shares the file.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl Lock {
    /// For a lock that nobody holds for long.
    pub fn wait(path: &Path) -> Result<Self> {
        loop {
            match Self::take(path)? {
                Some(lock) => return Ok(lock),
                None => process::sleep(Duration::from_millis(10))?,
            }
        }
    }

    /// `None` when someone else holds it.
    pub fn take(path: &Path) -> Result<Option<Self>> {
        disk::make_folder(path.parent().unwrap_or(path))?;
        let file = File::options().create(true).append(true).open(path).cannot("create", path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).cannot("lock", path),
        }
    }
}
