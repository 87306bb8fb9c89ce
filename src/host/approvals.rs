//! What Claude Code may do without asking while a skill runs. Its subagents inherit the leave.

/// Hand-off files and worktrees lie outside the project.
const FILES: &[&str] = &[
    "Edit(./**)",
    "Read(//**/provegreen/worktrees/**)",
    "Edit(//**/provegreen/worktrees/**)",
    "Read(//**/provegreen-turn-*/**)",
    "Edit(//**/provegreen-turn-*/output.json)",
];

const BUILD_AND_TEST: &[&str] = &[
    "./gradlew test",
    "./mvnw test",
    ".venv/bin/python -m pytest",
    "bun test",
    "cargo build",
    "cargo check",
    "cargo nextest run",
    "cargo test",
    "dotnet build",
    "dotnet run",
    "dotnet test",
    "go build",
    "go test",
    "gradle test",
    "mvn test",
    "node --test",
    "npm test",
    "npx --no -- jest",
    "npx --no -- vitest",
    "pnpm test",
    "poetry run pytest",
    "pytest",
    "python -m pytest",
    "python3 -m pytest",
    "uv run pytest",
    "yarn test",
];

/// Only `resume` exactly as given is approved, so that any answer to a question passes a person.
pub fn rules(start: &str, resume: &str, test_command: Option<&str>) -> Vec<String> {
    let is_plain = |line: &&str| !line.contains(|it| "\n\"$&'()*,;<>\\`|".contains(it));
    let own = test_command.map(str::trim).filter(is_plain).filter(|it| !it.is_empty());
    let own = own.filter(|line| !BUILD_AND_TEST.contains(line));
    let commands = [start].into_iter().chain(own).chain(BUILD_AND_TEST.iter().copied());
    let files = FILES.iter().map(ToString::to_string);
    files
        .chain([format!("Bash({resume})")])
        .chain(commands.map(|it| format!("Bash({it} *)")))
        .collect()
}
