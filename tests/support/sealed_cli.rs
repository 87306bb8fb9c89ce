//! Starts a real coding CLI so that it knows of nothing but the scripted server.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::json;

use super::{KEY, ModelServer};

/// What provegreen itself sets for a program.
const PASSED_ON: &[&str] = &[
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    "CLAUDE_CODE_MAX_RETRIES",
];

/// Makes a script in `folder`, named like `program`, that starts it with an empty environment, a
/// fresh home, a made-up key, and `server` as its API and as its proxy to anywhere else.
pub fn install(program: &Path, server: &ModelServer, folder: &Path) {
    let name = program.file_name().unwrap().to_str().unwrap();
    let (url, home) = (server.url(), folder.join("home"));
    fs::create_dir_all(&home).unwrap();
    let own = match name {
        "claude" => claude(&url),
        "codex" => codex(&url, &home),
        "gemini" => gemini(&url, &home),
        _ => opencode(&url),
    };
    let passed_on: String = PASSED_ON.iter().map(|it| format!("{it}=\"${it}\" ")).collect();
    let script = format!(
        "exec env -i PATH={folder:?}:'{path}' HOME={home:?} TMPDIR={home:?} {passed_on}\
         HTTP_PROXY={url} HTTPS_PROXY={url} NO_PROXY=127.0.0.1 {own} {program:?} \"$@\"",
        path = env::var("PATH").unwrap(),
    );
    install_script(&folder.join(name), &script);
}

/// A child writes it: a file that this process had open could be "busy" in another test's fork.
pub fn install_script(path: &Path, script: &str) {
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    assert!(
        Command::new("sh").args(["-c", write]).arg(path).arg(script).status().unwrap().success()
    );
}

fn claude(url: &str) -> String {
    format!(
        "ANTHROPIC_API_KEY={KEY} ANTHROPIC_BASE_URL={url} CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"
    )
}

fn codex(url: &str, home: &Path) -> String {
    let settings = format!(
        r#"
        model_provider = "scripted"
        analytics.enabled = false
        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}/v1"
        env_key = "CODEX_API_KEY"
        stream_max_retries = 0
        "#
    );
    write(&home.join(".codex/config.toml"), &settings);
    format!("CODEX_API_KEY={KEY}")
}

fn gemini(url: &str, home: &Path) -> String {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
    });
    write(&home.join(".gemini/settings.json"), &settings.to_string());
    format!("GEMINI_API_KEY={KEY} GOOGLE_GEMINI_BASE_URL={url} GEMINI_CLI_NO_RELAUNCH=true")
}

fn opencode(url: &str) -> String {
    let provider = json!({"anthropic": {"options": {"baseURL": format!("{url}/v1")}}});
    let settings = json!({
        "provider": provider,
        "model": "anthropic/claude-haiku-4-5",
        "agent": {"title": {"disable": true}},
        "autoupdate": false,
        "snapshot": false,
    });
    format!(
        "ANTHROPIC_API_KEY={KEY} OPENCODE_CONFIG_CONTENT='{settings}' \
         OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1 npm_config_offline=true"
    )
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
