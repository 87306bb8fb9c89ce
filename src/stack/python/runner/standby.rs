//! Python's tests on standby: each batch runs in a fork of a process that waits.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::plugin::{Plugin, Purpose};
use super::{PythonRunner, bytecode};
use crate::error::Result;
use crate::harness::standby::{Batch, Duty, Outcome, Server, Standby};

struct Forks<'a> {
    /// It has collected the tests. `None` where it cannot be forked then.
    loaded: Option<Server<'a>>,
    /// It has imported nothing of the project.
    bare: Server<'a>,
    time_to_load: Duration,
    bytecode: &'a Path,
    plugin: PathBuf,
}

impl PythonRunner {
    pub(super) fn forks(&self, duty: &Duty) -> Result<Box<dyn Standby + '_>> {
        bytecode::forget(&self.bytecode, &self.top)?;
        let plugin = Rc::new(Plugin::write(self, duty.request, Purpose::Results)?);
        let server = |stage: &str| {
            let (folder, plugin) = (duty.request.scratch.join(stage), plugin.clone());
            let own = folder.clone();
            Server::new(duty, (&folder, &self.root), self.config.timeout, move || {
                Ok(self.plugged_in(&plugin, "standby").env("PROVEGREEN_STANDBY", &own))
            })
        };
        let (mut loaded, mut bare, began) = (server("loaded")?, server("bare")?, Instant::now());
        // Nearly every file has a constant or a default. A configured command may do more than wait.
        if self.config.command.is_none() {
            bare.start_ahead()?;
        }
        let loaded = loaded.start()?.then_some(loaded);
        let (time_to_load, plugin) = (began.elapsed(), plugin.home.clone());
        Ok(Box::new(Forks { loaded, bare, time_to_load, bytecode: &self.bytecode, plugin }))
    }
}

impl Drop for Forks<'_> {
    fn drop(&mut self) {
        // What is left costs only room.
        let _ = bytecode::forget(self.bytecode, &self.plugin);
    }
}

impl Standby for Forks<'_> {
    fn run(&mut self, batch: &Batch) -> Result<Outcome> {
        match self.loaded.as_mut().filter(|_| !batch.reloads) {
            Some(loaded) => loaded.run(batch),
            None => self.bare.run(&Batch { limit: batch.limit + self.time_to_load * 3, ..*batch }),
        }
    }
}
