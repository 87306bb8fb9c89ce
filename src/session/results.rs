//! Test results in the run's record.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};

use super::Session;
use crate::domain::{Oid, SuiteRun};
use crate::error::{Cannot, Error, Result};
use crate::{disk, secrets};

/// A run's results, kept beside the journal so that its lines stay short.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuiteFile {
    path: PathBuf,
    /// Agents can reach the file, and what passed before is worth forging.
    digest: Oid,
    /// The same results, for as long as something has them in memory. They can be large.
    #[serde(skip)]
    held: Weak<SuiteRun>,
}

pub struct Tested {
    pub run: SuiteRun,
    pub file: SuiteFile,
    /// The files that the run wrote, which have been put back.
    pub touched: Vec<String>,
}

impl Session<'_> {
    pub fn keep_suite(&self, run: &SuiteRun) -> Result<SuiteFile> {
        let (_, number) = self.journal.next_number("results")?;
        let path = PathBuf::from(format!("results/{number:03}-tests.json"));
        let text = secrets::to_sealed(run).cannot("write", &path)?;
        disk::write(&self.journal.folder.join(&path), &text)?;
        Ok(SuiteFile { path, digest: Oid::of(text.as_bytes()), held: Weak::new() })
    }

    /// As [`Self::keep_suite`], for results that the caller goes on holding.
    pub fn keep_shared_suite(&self, run: &Arc<SuiteRun>) -> Result<SuiteFile> {
        Ok(SuiteFile { held: Arc::downgrade(run), ..self.keep_suite(run)? })
    }

    /// As [`Self::suite`], without a second copy of results that are still held.
    pub fn shared_suite(&self, file: &SuiteFile) -> Result<Arc<SuiteRun>> {
        file.held.upgrade().map_or_else(|| self.suite(file).map(Arc::new), Ok)
    }

    pub fn suite(&self, file: &SuiteFile) -> Result<SuiteRun> {
        let path = self.journal.folder.join(&file.path);
        let bytes = disk::read(&path)?.unwrap_or_default();
        if Oid::of(&bytes) != file.digest {
            let message = format!("{} was changed after it was recorded", path.display());
            return Err(Error::broken(message, "the run cannot be trusted: `provegreen abort`"));
        }
        secrets::from_sealed(&bytes).cannot("read", &path)
    }
}
