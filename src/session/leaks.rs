//! Work that would commit a secret.

use super::Session;
use crate::domain::{Code, Finding, Oid};
use crate::error::Result;

impl Session<'_> {
    /// `to` without the secrets that it adds to `from`, and a refusal for each file that had one.
    /// This comes before any ref or patch is made of the work.
    pub fn refuse_secrets(&self, from: &Oid, to: &Oid) -> Result<(Oid, Vec<Finding>)> {
        let (tree, leaks) = self.repo().without_secrets(from, to)?;
        let findings = leaks.into_iter().map(|leak| {
            let outcome = match leak.line {
                Some(_) => "replace the PROVEGREEN_REMOVED mark that stands in its place",
                None => "the file was left out",
            };
            let message = format!("{} held the value of {}; {outcome}", leak.path, leak.name);
            Finding::new(Code::SecretAdded, message).at(leak.path, leak.line)
        });
        Ok((tree, findings.collect()))
    }
}
