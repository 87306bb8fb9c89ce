//! What children must not inherit, and what records must not hold.

use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::process::Command;

use tempfile::NamedTempFile;

use crate::error::{Cannot, Result};

const API_KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_OPENAI_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "OLLAMA_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "XAI_API_KEY",
];

/// Git exports these to hooks. A test that makes a scratch repository would damage the real one.
const GIT_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Shorter values are placeholders such as `ollama`, and ordinary words too.
const SHORTEST_KEY: usize = 12;
const LONGEST_LINE: u64 = 8 << 20;

pub fn without_git_variables(command: &mut Command) -> &mut Command {
    GIT_VARIABLES.iter().fold(command, |command, name| command.env_remove(name))
}

pub(super) fn without_api_keys(command: &mut Command) -> &mut Command {
    API_KEYS.iter().fold(command, |command, name| command.env_remove(name))
}

fn keys() -> Vec<(&'static str, String)> {
    let set = API_KEYS.iter().filter_map(|name| Some((*name, env::var(name).ok()?)));
    set.filter(|(_, key)| key.len() >= SHORTEST_KEY).collect()
}

fn replace_keys(text: &str, keys: &[(&str, String)]) -> String {
    keys.iter().fold(text.to_owned(), |text, (name, key)| text.replace(key, &format!("${name}")))
}

/// Replaces each API key in `text` with the name of its variable.
pub fn redact(text: &str) -> String {
    replace_keys(text, &keys())
}

/// Applies [`redact`] to a file of any size.
pub fn redact_file(path: &Path) -> Result<()> {
    let keys = keys();
    if keys.is_empty() {
        return Ok(());
    }
    let rewrite = || -> std::io::Result<()> {
        let mut reader = BufReader::new(File::open(path)?);
        let mut writer = BufWriter::new(NamedTempFile::new_in(path.parent().unwrap_or(path))?);
        let mut line = Vec::new();
        while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
            let text = String::from_utf8_lossy(&line);
            let clean = replace_keys(&text, &keys);
            writer.write_all(if clean == text { &line } else { clean.as_bytes() })?;
            line.clear();
        }
        writer.into_inner()?.persist(path)?;
        Ok(())
    };
    rewrite().cannot("rewrite", path)
}
