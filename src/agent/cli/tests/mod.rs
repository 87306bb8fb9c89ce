mod claude;
mod others;
mod properties;

use tempfile::TempDir;

use crate::agent::fixture::model_server::sealed_cli::{self, install_script};
use crate::agent::fixture::model_server::{Answer, KEY, ModelServer};
use crate::agent::fixture::{Call, agent};
use crate::agent::{Agent, Played};
use crate::error::Result;
use crate::testing::{folder_with, tool};

fn program(spec: &str) -> &str {
    spec.split(':').next().unwrap()
}

/// An agent whose whole PATH is `folder`.
fn agent_in(folder: &TempDir, spec: &str) -> Box<dyn Agent> {
    agent(spec, &[("PATH", folder.path().to_str().unwrap()), ("ANTHROPIC_API_KEY", KEY)])
}

fn play_real(spec: &str, call: &Call, script: Vec<Answer>) -> (Result<Played>, ModelServer) {
    let (server, folder) = (ModelServer::start(script), folder_with(&[]));
    sealed_cli::install(&tool(&format!("agents/{}", program(spec))), &server, folder.path());
    (call.play(&*agent_in(&folder, spec)), server)
}

fn stand_in(spec: &str, script: &str) -> TempDir {
    let folder = folder_with(&[]);
    install_script(&folder.path().join(program(spec)), script);
    folder
}

fn play_stand_in(spec: &str, call: &Call, script: &str) -> Result<Played> {
    call.play(&*agent_in(&stand_in(spec, script), spec))
}
