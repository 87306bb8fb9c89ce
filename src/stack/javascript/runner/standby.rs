//! A JavaScript runner on standby. The scripts that take its orders are in `reporters/`.

use super::job::{Job, Purpose, Wanted};
use super::{JavaScript, Tool, session};
use crate::error::Result;
use crate::harness::Selection;
use crate::harness::standby::{Batch, Duty, Outcome, Server, Standby};

/// Vitest and Jest load the project's settings and global set-up only when they start.
struct Restarting<'a>(Server<'a>);

impl JavaScript {
    pub(super) fn server(&self, duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        let [(tool @ (Tool::Vitest | Tool::Jest | Tool::Mocha | Tool::Node), call)] =
            &self.calls[..]
        else {
            return Ok(None);
        };
        let (root, folder) = (&self.package.root, duty.request.scratch.join("standby"));
        // These two take their orders by whole files, so only a pattern leaves other tests out.
        let by_files = matches!(tool, Tool::Vitest | Tool::Jest);
        let mut wanted =
            Wanted::of(if by_files { duty.request.selection } else { Selection::All }, root);
        wanted.files = None;
        let job = Job { folder: &folder, wanted: &wanted, tool: *tool, purpose: Purpose::Standby };
        job.write_files()?;
        let line = call.after_its_commands(&tool.command(call, &job));
        let command = move || Ok(session::process(self, &line));
        let mut server = Server::new(duty, (&folder, root), self.timeout, command)?;
        Ok(server.start()?.then(|| match by_files {
            true => Box::new(Restarting(server)) as Box<dyn Standby>,
            false => Box::new(server),
        }))
    }
}

impl Standby for Restarting<'_> {
    fn run(&mut self, batch: &Batch) -> Result<Outcome> {
        if !batch.reloads {
            return self.0.run(batch);
        }
        self.0.stop();
        let outcome = self.0.run(batch);
        self.0.stop();
        outcome
    }
}
