//! The round's changes to the tracker and its logs, for a run that ends before it commits them.
//!
//! Its fixes have landed by then, and the next run must not lack their evidence.

use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use crate::journal::{Event, Journal};
use crate::workspace::Workspace;
use crate::{disk, text};

const REF: &str = "unsaved-tracker";

/// `tree` is the one of `tip`, with the changes.
pub(super) fn keep(workspace: &Workspace, tip: &Oid, tree: &Oid) -> Result<()> {
    workspace.keep(REF, tree, std::slice::from_ref(tip)).map(drop)
}

/// Writes the changes to the checkout, where the next `fix` takes them in. No edit is overwritten.
pub fn hand_back(journal: &Journal, workspace: &Workspace) -> Result<()> {
    let (checkout, name) = (&workspace.checkout, workspace.ref_named(REF));
    let Some(kept) = checkout.resolve(&name)? else { return Ok(()) };
    let Some(base) = checkout.resolve(&format!("{kept}^"))? else { return Ok(()) };
    let mut paths = checkout.changed_paths(&base, &kept)?;
    let (mut is_free, mut edited) = (false, Vec::new());
    if let Some(tip) = checkout.tip(&workspace.start.branch)?.filter(|_| !paths.is_empty()) {
        let now = workspace.with_pending_inputs(&tip)?;
        let lacking = checkout.changed_paths(&now, &kept)?;
        paths.retain(|path| lacking.contains(path));
        (is_free, edited) = (workspace.is_on_user_branch()?, checkout.changed_paths(&base, &now)?);
    }
    if paths.is_empty() {
        return Ok(());
    }
    let what = format!("the unfinished round's changes to {}", text::list(&paths));
    let note = if is_free && !paths.iter().any(|path| edited.contains(path)) {
        for (path, bytes) in checkout.read_bytes(&kept, &paths)? {
            disk::rewrite(&checkout.root.join(path), &bytes)?;
        }
        Finding::new(Code::Uncommitted, format!("{what} are in your checkout, not committed"))
            .hint("the next `provegreen fix` commits them")
    } else {
        Finding::new(Code::SetAside, format!("{what} were set aside, as the checkout has changed"))
            .hint(format!("`git cherry-pick -n {name}` brings them in"))
    };
    journal.emit(Event::Noted(note))
}
