//! `host`: whoever started the command plays the role.

use super::{Agent, Played, Spec, Turn, TurnFiles};
use crate::error::Result;

struct Host;

pub fn open(_: &Spec) -> Result<Box<dyn Agent>> {
    Ok(Box::new(Host))
}

impl Agent for Host {
    fn delivery(&self, files: &TurnFiles) -> String {
        format!("{} Then run `provegreen resume`.", files.delivery_in_place())
    }

    fn knows_cost(&self) -> bool {
        false
    }

    fn play(&self, _: &Turn) -> Result<Played> {
        Ok(Played::HandedToHost)
    }
}
