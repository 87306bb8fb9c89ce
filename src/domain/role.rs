//! The parts that agents play.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    TestWriter,
    Implementer,
    Refactorer,
    Examiner,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::TestWriter => "test-writer",
            Self::Implementer => "implementer",
            Self::Refactorer => "refactorer",
            Self::Examiner => "examiner",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
