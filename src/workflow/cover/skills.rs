//! How a role gets to read its skills. One that is not committed is missing from the run's copy.

use std::path::PathBuf;

use crate::agent::Brief;
use crate::domain::Role;
use crate::profile::ROLES;
use crate::session::Session;
use crate::{disk, text};

const LONGEST_SKILL: u64 = 24_000;
const CUT_OFF: &str = "\n[The rest of this skill is left out, as it is too long.]";
const READ_THEM: &str = "Read these skills first; where they differ, this prompt holds";
const QUOTED: &str = "Skills of this project; where they differ, this prompt holds";

pub(super) struct SkillFiles {
    copy: PathBuf,
    checkout: PathBuf,
    /// Only a host is sure to be allowed to read the checkout.
    hosted: Vec<Role>,
}

impl SkillFiles {
    pub fn of(session: &Session) -> Self {
        Self {
            copy: session.repo().root.clone(),
            checkout: session.workspace.checkout.root.clone(),
            hosted: ROLES.iter().copied().filter(|it| session.role_agents.is_host(*it)).collect(),
        }
    }

    /// `paths` are those of the skills' files, from the project root.
    pub fn brief(&self, role: Role, paths: &[String]) -> Brief {
        let (mut named, mut quoted) = (Vec::new(), String::new());
        for path in paths {
            let original = self.checkout.join(path);
            if self.copy.join(path).is_file() {
                named.push(path.clone());
            } else if self.hosted.contains(&role) {
                named.push(original.display().to_string());
            } else if let Ok(bytes) = disk::read_start(&original, LONGEST_SKILL) {
                let start = text::plain(&String::from_utf8_lossy(&bytes));
                let is_cut = original.metadata().is_ok_and(|it| it.len() > LONGEST_SKILL);
                quoted += &format!("{path}:\n{start}{}\n\n", if is_cut { CUT_OFF } else { "" });
            }
        }
        Brief::default().list("skills", READ_THEM, &named).quote("skill_texts", QUOTED, &quoted)
    }
}
