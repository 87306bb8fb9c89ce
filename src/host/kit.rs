//! The skills and subagents, made from the prompts and profiles that headless runs use.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::approvals::{self, RESUME};
use super::front_matter;
use crate::agent::{self, TEST_REVIEWER};
use crate::config::{self, Config};
use crate::domain::Role;
use crate::error::Result;
use crate::profile::{self, Profile};
use crate::{disk, document};

pub const SKILLS: &str = "skills";
pub const AGENTS: &str = "agents";
const COVER: &str = "cover";
const IN_CLAUDE_CODE: &str = "The user's arguments: <given>$ARGUMENTS</given>";
const ELSEWHERE: &str = "provegreen writes to `.git`, so ask to run it outside your sandbox, if you \
    have one. If you cannot start subagents, give `--agent` your own program's name (`codex`, \
    `gemini` or `opencode`) in place of `host`.";

/// Each skill's command, what the command takes, and what it does.
const COMMANDS: [(&str, &str, &str); 3] = [
    ("tdd", "STORY...", "Take a story through red, green and refactor"),
    ("build", "\"REQUEST\"", "Turn one sentence into criteria, tests, code and a review"),
    (
        "fix",
        "[BUG... | --describe \"TEXT\" | --import FILE]",
        "Fix one described bug, or work the bug tracker down to a release verdict",
    ),
];

pub struct Sources {
    profiles: Vec<Profile>,
    /// Where a project's own prompts are.
    root: Option<PathBuf>,
    test_command: Option<String>,
}

impl Sources {
    pub fn built_in() -> Result<Self> {
        Ok(Self { profiles: profile::built_in()?, root: None, test_command: None })
    }

    pub fn of_project(root: &Path, config: Config) -> Result<Self> {
        let (profiles, test_command) = (profile::of_project(root)?, config.test.command);
        Ok(Self { profiles, root: Some(root.to_owned()), test_command })
    }

    fn instructions(&self, (name, built_in): (&str, &str)) -> Result<String> {
        let path = format!("{}/prompts/{name}.md", config::FOLDER);
        let own = self.root.as_ref().map(|root| disk::read(&root.join(&path))).transpose()?;
        own.flatten().map_or(Ok(built_in.to_owned()), |bytes| document::decode(&bytes, &path))
    }
}

/// How Claude Code gets to know the subagents.
#[derive(Clone, Copy)]
pub struct Subagents {
    /// Put before each one's name in its own file.
    pub named: &'static str,
    /// Put before each one's name by whoever starts it.
    pub called: &'static str,
    /// Outlasts a skill's `allowed-tools`, which end with the conversation's turn.
    pub editing_mode: Option<&'static str>,
}

impl Subagents {
    pub const INSTALLED: Self =
        Self { named: "provegreen-", called: "provegreen-", editing_mode: Some("acceptEdits") };
}

pub struct File {
    /// From the host's folder.
    pub path: String,
    pub text: String,
}

pub fn files(sources: &Sources, subagents: Option<Subagents>) -> Result<Vec<File>> {
    let kit = Kit { sources, subagents };
    let mut files = Vec::new();
    for (name, takes, purpose) in COMMANDS {
        files.push(kit.skill(&Skill { name, command: name, takes, purpose, cast: "" }));
    }
    let is_only_covers = |role: &Role| profile::ROLES.contains(role) && *role != Role::Reviewer;
    for role in Role::ALL.iter().copied().filter(|role| !is_only_covers(role)) {
        let instructions = sources.instructions((role.name(), agent::instructions(role)))?;
        let edits = !matches!(role, Role::Analyst | Role::Triager | Role::Importer);
        files.extend(kit.subagent(role.name(), &instructions, edits));
    }
    for profile in &sources.profiles {
        files.extend(kit.cover(profile)?);
    }
    Ok(files)
}

struct Kit<'a> {
    sources: &'a Sources,
    subagents: Option<Subagents>,
}

struct Skill<'a> {
    name: &'a str,
    command: &'a str,
    takes: &'a str,
    purpose: &'a str,
    /// What its subagents' names have before the role.
    cast: &'a str,
}

impl Kit<'_> {
    /// The general profile's skill leaves the choice to provegreen, whose briefs carry the know-how.
    fn cover(&self, profile: &Profile) -> Result<Vec<File>> {
        let (name, command, purpose) = if profile.name == profile::GENERAL {
            let purpose = "Write tests for existing code, and measure what they catch";
            (COVER.to_owned(), COVER.to_owned(), purpose)
        } else {
            let quoted = shlex::try_quote(&profile.name).unwrap_or_default();
            let name = format!("{COVER}-{}", slug(&profile.name));
            let summary = Some(profile.summary.as_str()).filter(|it| !it.is_empty());
            (name, format!("{COVER} --profile {quoted}"), summary.unwrap_or(&profile.name))
        };
        let cast = format!("{name}-");
        let skill =
            Skill { name: &name, command: &command, takes: "PATH...", purpose, cast: &cast };
        let mut files = vec![self.skill(&skill)];
        for role in profile::ROLES.iter().copied() {
            let usual = (role.name(), agent::instructions(role));
            let mut text = self.sources.instructions(if role == Role::Reviewer {
                TEST_REVIEWER
            } else {
                usual
            })?;
            if let Some(know_how) = profile.roles.get(&role) {
                text = format!("{}\n\n{}", text.trim_end(), know_how.prompt);
            }
            files.extend(self.subagent(&format!("{cast}{role}"), &text, !role.judges()));
        }
        Ok(files)
    }

    fn skill(&self, skill: &Skill) -> File {
        let Skill { name, command, takes, purpose, cast } = *skill;
        let start = format!("provegreen {command} --agent host --json");
        let description = format!("{purpose}, with provegreen as the referee.");
        let mut fields = json!({"name": name, "description": description});
        let (subagent, setting) = match self.subagents {
            Some(Subagents { called, .. }) => {
                let test_command = self.sources.test_command.as_deref();
                fields["argument-hint"] = json!(takes);
                fields["disable-model-invocation"] = json!(true);
                fields["allowed-tools"] = json!(approvals::rules(&start, test_command));
                (format!("`{called}{cast}ROLE`, by the entry's `role`"), IN_CLAUDE_CODE)
            }
            None => {
                fields["description"] = json!(format!("{description} Use it only when asked to."));
                ("a general one, with none of this conversation".to_owned(), ELSEWHERE)
            }
        };
        let body = include_str!("skill.md")
            .replace("{resume}", RESUME)
            .replace("{arguments}", takes)
            .replace("{setting}", setting)
            .replace("{subagent}", &subagent)
            .replace("{start}", &start);
        File {
            path: format!("{SKILLS}/{name}/SKILL.md"),
            text: front_matter::document(&fields, &body),
        }
    }

    /// One that only reads still writes its report.
    fn subagent(&self, part: &str, instructions: &str, edits: bool) -> Option<File> {
        let Subagents { named, editing_mode, .. } = self.subagents?;
        let fields = json!({
            "name": format!("{named}{part}"),
            "description": "Only for a turn that provegreen hands out.",
            "tools": if edits { "Read, Grep, Glob, Write, Edit, Bash" } else { "Read, Grep, Glob, Write" },
            "permissionMode": editing_mode.filter(|_| edits),
        });
        let body = format!("{}\n\n{}", instructions.trim_end(), include_str!("subagent.md"));
        let text = front_matter::document(&fields, &body);
        Some(File { path: format!("{AGENTS}/{named}{part}.md"), text })
    }
}

/// A skill's name has only lower-case letters, digits and single hyphens.
fn slug(name: &str) -> String {
    let words = name.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}
