//! What the manual shows, the program takes.

use std::path::Path;

use clap::Parser;
use pulldown_cmark::{CodeBlockKind, Event, Tag};
use walkdir::WalkDir;

use super::args::Cli;
use crate::config::Config;

/// Each block of code in `language`, with its page's name.
fn blocks(language: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = WalkDir::new(root.join("docs")).into_iter().map(|it| it.unwrap().into_path());
    let mut blocks = Vec::new();
    for page in pages.chain([root.join("README.md")]) {
        let name = page.file_name().unwrap().display().to_string();
        let text = std::fs::read_to_string(&page).unwrap_or_default();
        let events: Vec<_> = pulldown_cmark::Parser::new(&text).collect();
        for pair in events.windows(2) {
            if let [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(its))), Event::Text(code)] =
                pair
                && **its == *language
            {
                blocks.push((name.clone(), code.to_string()));
            }
        }
    }
    blocks
}

#[test]
fn every_command_in_the_manual_is_understood() {
    let mut checked = 0;
    for (page, block) in blocks("sh") {
        let commands = block.lines().flat_map(|line| line.split(" && "));
        for command in commands.filter(|it| it.starts_with("provegreen ")) {
            let words = shlex::split(command).unwrap();
            let parsed = Cli::try_parse_from(words.iter().take_while(|it| !it.starts_with('>')));
            assert!(parsed.is_ok(), "{page}: {command}");
            checked += 1;
        }
    }
    assert!(checked > 30, "only {checked} commands were found");
}

#[test]
fn every_configuration_in_the_manual_is_valid() {
    let mut examples = blocks("toml");
    examples.retain(|(page, _)| page != "profiles.md");
    assert!(examples.len() > 10);
    for (page, text) in examples {
        assert_eq!(Config::parse(&text).err().map(|it| it.message), None, "{page}");
    }
}
