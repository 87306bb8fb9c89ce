//! `host`: whoever started the command plays the role.

use super::{Agent, Played, Spec, Turn, TurnFiles};
use crate::error::Result;

struct Host;

pub fn open(_: &Spec) -> Result<Box<dyn Agent>> {
    Ok(Box::new(Host))
}

impl Agent for Host {
    /// Silent about `resume`: a subagent that ran it would end the turn of the others too.
    fn delivery(&self, files: &TurnFiles) -> String {
        files.delivery_in_place()
    }

    fn knows_cost(&self) -> bool {
        false
    }

    fn play(&self, _: &Turn) -> Result<Played> {
        Ok(Played::HandedToHost)
    }
}
