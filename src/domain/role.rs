//! The parts that agents play.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! roles {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Role {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Role {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

roles! {
    Analyst "analyst",
    TestWriter "test-writer",
    Implementer "implementer",
    Refactorer "refactorer",
    Examiner "examiner",
    CrossChecker "cross-checker",
    Reviewer "reviewer",
    Triager "triager",
    Reproducer "reproducer",
    Fixer "fixer",
    TestEngineer "test-engineer",
    Importer "importer",
    Analyzer "analyzer",
    Writer "writer",
    Executor "executor",
}

impl Role {
    /// Whether the role belongs to the strong tier.
    pub fn judges(self) -> bool {
        matches!(
            self,
            Self::Analyst | Self::Analyzer | Self::Reviewer | Self::Triager | Self::Importer
        )
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
