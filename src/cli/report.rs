//! `report`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::{Place, runs};
use crate::error::Result;
use crate::view::history::History;
use crate::view::{Summary, html, markdown, output, terminal};

#[derive(Args)]
pub struct Report {
    /// The run's id or number [default: the latest run]
    run: Option<String>,
    /// The form of the report [default: by the file's extension, else text]
    #[arg(long)]
    format: Option<Format>,
    /// Write the report to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// In text, print the diffs of commits and refused attempts, which the other forms always hold
    #[arg(long)]
    diffs: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Html,
}

impl Format {
    fn of(file: &Path) -> Option<Self> {
        Self::from_str(file.extension()?.to_str()?, true).ok()
    }
}

pub(super) fn run(place: &Place, args: Report) -> Result<Summary> {
    let record = runs::named_or_latest(place, args.run.as_deref())?;
    let summary = Summary::as_it_stands(&record);
    let history = History::of(&record, &summary, &place.repo);
    let format = args.format.or_else(|| Format::of(args.output.as_ref()?));
    let mut answer = match format.unwrap_or(Format::Text) {
        Format::Text => terminal::history(&history, args.diffs),
        Format::Markdown => markdown::history(&history),
        Format::Html => html::page(&history),
    };
    if let Some(path) = &args.output {
        output::to_file(path, &answer)?;
        answer = format!("Wrote {}\n", path.display());
    }
    Ok(Summary { answer: Some(answer), ..summary })
}
