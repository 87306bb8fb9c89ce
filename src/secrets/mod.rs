//! The user's secrets, and replacing them by their names in whatever is sent, kept or shown.
//!
//! Text for people and models is *redacted*, for good. Data that a resumed run reads back is
//! *sealed*: a mark says which part of which secret stood there, so that it can be put back.

mod env_file;
mod json;
mod search;
#[cfg(test)]
mod tests;
mod values;

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};
use std::{env, iter};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::NamedTempFile;

pub use env_file::is_env_file;

use crate::error::{Cannot, Result};
use search::{Occurrence, Secrets};
use values::Variable;

const GAP: &str = "PROVEGREEN_REMOVED_";
const LONGEST_LINE: u64 = 8 << 20;

static KNOWN: LazyLock<RwLock<Arc<Secrets>>> =
    LazyLock::new(|| RwLock::new(Arc::new(Secrets::new(environment(), |_| false))));

fn environment() -> impl Iterator<Item = Variable> {
    env::vars_os().filter_map(|(name, value)| {
        Some(Variable {
            name: name.into_string().ok()?,
            value: value.into_string().ok()?,
            file: None,
        })
    })
}

fn known() -> Arc<Secrets> {
    Arc::clone(&KNOWN.read().unwrap_or_else(PoisonError::into_inner))
}

/// Adds the values of a project's `env_files`, which lie below `top`, to the environment's.
/// `is_public` is asked about a text only once that has turned up somewhere.
pub fn learn(
    top: &Path,
    env_files: &[String],
    is_public: impl Fn(&str) -> bool + Send + Sync + 'static,
) {
    let in_files = env_files.iter().flat_map(|file| env_file::read(top, file));
    let secrets = Secrets::new(environment().chain(in_files), is_public);
    *KNOWN.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(secrets);
}

pub fn are_known() -> bool {
    !known().is_empty()
}

/// Replaces each secret in `text`, and each telling part of one, with its variable's name.
pub fn redact(text: &str) -> String {
    known().redact(text)
}

/// Applies [`redact`] to the strings in `value`.
pub fn redact_json(value: &mut Value) {
    let secrets = known();
    json::change_strings(value, &|text| secrets.redact(text));
}

/// The secrets that `bytes` give away in full, in order.
pub fn leaked_in(bytes: &[u8]) -> Vec<Occurrence> {
    let mut found = known().find(bytes);
    found.retain(Occurrence::is_usable);
    found
}

/// `bytes` with a gap for each secret that was `found` in them.
pub fn with_gaps(bytes: &[u8], found: &[Occurrence]) -> Vec<u8> {
    search::replace(bytes, found, |secret| format!("{GAP}{}", secret.name))
}

/// The names in the gaps that [`with_gaps`] left in `text`.
pub fn gaps_in(text: &str) -> impl Iterator<Item = &str> {
    let is_end = |letter: char| !letter.is_alphanumeric() && letter != '_';
    text.split(GAP).skip(1).filter_map(move |rest| rest.split(is_end).next())
}

/// Applies [`redact`] to a file of any size. A line of JSON stays JSON.
pub fn redact_file(path: &Path) -> Result<()> {
    let secrets = known();
    let rewrite = || -> io::Result<()> {
        let is_clean =
            |line: io::Result<Vec<u8>>| line.is_ok_and(|it| secrets.find(&it).is_empty());
        if secrets.is_empty() || lines_of(path)?.all(is_clean) {
            return Ok(());
        }
        let mut writer = BufWriter::new(NamedTempFile::new_in(path.parent().unwrap_or(path))?);
        for line in lines_of(path)? {
            writer.write_all(&secrets.redact_line(&line?))?;
        }
        writer.into_inner()?.persist(path)?;
        Ok(())
    };
    rewrite().cannot("rewrite", path)
}

/// With their ends. A very long one comes in pieces.
fn lines_of(path: &Path) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
    let mut reader = BufReader::new(File::open(path)?);
    Ok(iter::from_fn(move || {
        let mut line = Vec::new();
        let length = reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line);
        length.map(|length| (length > 0).then_some(line)).transpose()
    }))
}

/// Replaces the secrets in `value` with marks that [`from_sealed`] undoes.
pub fn seal(value: &mut Value) {
    let secrets = known();
    json::change_strings(value, &|text| secrets.seal(text));
}

/// `data` as JSON, with [`seal`] applied.
pub fn to_sealed(data: &impl Serialize) -> serde_json::Result<String> {
    let (secrets, json) = (known(), serde_json::to_string(data)?);
    if secrets.is_empty() {
        return Ok(json);
    }
    Ok(json::with_changed_strings(&json, &|text| secrets.seal(text)))
}

/// Reads JSON, with the secrets back in place. The mark of one that is no longer set stays.
pub fn from_sealed<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    let Some(sealed) = str::from_utf8(json).ok().filter(|it| search::has_mark(it)) else {
        return serde_json::from_slice(json);
    };
    let secrets = known();
    serde_json::from_str(&json::with_changed_strings(sealed, &|text| secrets.unseal(text)))
}
