use std::fs;
use std::path::Path;

use crate::agent::{TEST_REVIEWER, instructions};
use crate::config::Config;
use crate::domain::Role;
use crate::host::install::{Action, Plan};
use crate::host::{Host, Sources};
use crate::testing::{folder_with, write_files};
use crate::{disk, profile};

const TDD: &str = "skills/tdd/SKILL.md";
const FIXER: &str = "agents/provegreen-fixer.md";

fn plan(root: &Path) -> crate::error::Result<Plan> {
    let config = Config::parse("test.command = 'make check'").unwrap();
    let sources = Sources::of_project(root, config).unwrap();
    Plan::to_install(Host::Claude, &root.join(".claude"), &sources, true)
}

/// What happened to each file, but for the unchanged ones.
fn carry_out(plan: Plan) -> Vec<(String, Action)> {
    plan.carry_out().unwrap();
    let steps = plan.files.into_iter().map(|step| (step.path, step.action));
    steps.filter(|(_, action)| *action != Action::Unchanged).collect()
}

fn install(root: &Path) -> Vec<(String, Action)> {
    carry_out(plan(root).unwrap())
}

fn uninstall(root: &Path) {
    carry_out(Plan::to_uninstall(Host::Claude, &root.join(".claude")).unwrap());
}

fn read(root: &Path, path: &str) -> String {
    fs::read_to_string(root.join(".claude").join(path)).unwrap()
}

#[test]
fn every_role_and_profile_has_its_subagent_made_of_its_prompt() {
    let project = folder_with(&[]);
    install(project.path());
    let subagent = |name: String| read(project.path(), &format!("agents/provegreen-{name}.md"));
    for role in Role::ALL {
        let is_covers = profile::ROLES.contains(role) && *role != Role::Reviewer;
        let text = subagent(format!("{}{role}", if is_covers { "cover-" } else { "" }));
        assert!(text.contains(instructions(*role)), "{role}");
    }
    assert!(subagent("cover-reviewer".into()).contains(TEST_REVIEWER.1));
    for profile in profile::built_in().unwrap().iter().filter(|it| it.name != profile::GENERAL) {
        let name = &profile.name;
        let skill = read(project.path(), &format!("skills/cover-{name}/SKILL.md"));
        assert!(skill.contains(&format!("`provegreen cover --profile {name} --agent host")));
        assert!(skill.contains(&format!("`provegreen-cover-{name}-ROLE`")));
        for (role, know_how) in &profile.roles {
            assert!(subagent(format!("cover-{name}-{role}")).contains(know_how.prompt.trim()));
        }
    }
    assert!(read(project.path(), TDD).contains("\"Bash(make check *)\""));
    assert!(
        subagent("fixer".into()).contains("Bash") && !subagent("triager".into()).contains("Bash")
    );
}

#[test]
fn installing_again_follows_the_projects_prompts_and_profiles() {
    let own_profile = ".provegreen/profiles/My API.toml";
    let project = folder_with(&[(own_profile, "summary = 'Ours: \"quoted\"'")]);
    let root = project.path();
    install(root);
    assert!(read(root, "skills/cover-my-api/SKILL.md").contains("--profile 'My API' --agent"));
    assert_eq!(install(root), []);

    disk::remove(&root.join(own_profile)).unwrap();
    write_files(root, &[(".provegreen/prompts/fixer.md", "Fix it in verse.\r\n")]);
    let (removed, others): (Vec<_>, Vec<_>) =
        install(root).into_iter().partition(|(_, action)| *action == Action::Remove);
    assert_eq!((removed.len(), others), (5, vec![(FIXER.to_owned(), Action::Update)]));
    assert!(read(root, FIXER).contains("Fix it in verse."));

    uninstall(root);
    assert!(!root.join(".claude").exists());
}

#[test]
fn files_that_the_user_wrote_edited_or_copied_are_left_alone() {
    let project = folder_with(&[(".claude/skills/tdd/SKILL.md", "Mine.\n")]);
    let root = project.path();
    install(root);
    let (edited, copied) = (read(root, FIXER) + "And be brief.\n", read(root, FIXER));
    let checked_out = read(root, "skills/fix/SKILL.md").replace('\n', "\r\n");
    let own = [(FIXER, &*edited), ("agents/z.md", &copied), (TDD, "Mine.\n")];
    write_files(&root.join(".claude"), &own);
    write_files(root, &[(".claude/skills/fix/SKILL.md", &checked_out)]);

    assert_eq!(install(root), own.map(|(path, _)| (path.to_owned(), Action::Keep)));
    uninstall(root);
    assert!(own.iter().all(|(path, text)| read(root, path) == *text));
    assert!(!root.join(".claude/skills/fix").exists());
}

#[test]
fn settings_that_are_a_link_stay_one() {
    let project = folder_with(&[("dotfiles.json", "{\"model\": \"sonnet\"}"), (".claude/x", "")]);
    let (root, link) = (project.path(), project.path().join(".claude/settings.json"));
    disk::link(&root.join("dotfiles.json"), &link).unwrap();
    install(root);
    assert!(link.is_symlink() && read(root, "../dotfiles.json").contains("provegreen hook"));
}

#[test]
fn broken_settings_are_named_and_stop_the_plan() {
    let project = folder_with(&[(".claude/settings.json", "{\"model\": }")]);
    let error = plan(project.path()).err().unwrap();
    assert!(error.to_string().contains("settings.json: it is not JSON"), "{error}");
}
