//! What `install` did, or would do.

use super::layout::section;
use crate::host::install::{Action, Plan};
use crate::text::{count, plain};
use crate::view::joined;

pub fn installation(plan: &Plan, is_dry_run: bool, advice: &[String]) -> String {
    let titles = [
        (Action::Create, ["Created", "Would create"]),
        (Action::Update, ["Updated", "Would update"]),
        (Action::Remove, ["Removed", "Would remove"]),
        (Action::Keep, ["Left alone, because you wrote or edited them"; 2]),
    ];
    let paths =
        |action| plan.files.iter().filter(move |it| it.action == action).map(|it| plain(&it.path));
    let mut sections: Vec<_> =
        titles.map(|(action, title)| section(title[usize::from(is_dry_run)], paths(action))).into();
    let changed = plan.files.iter().filter(|step| step.changes()).count();
    sections.push(format!(
        "{} {} in {}.\n",
        count(changed, "file"),
        if is_dry_run { "would change" } else { "changed" },
        plain(&plan.folder.to_string_lossy()),
    ));
    sections.push(section("Next", advice.iter().map(|it| plain(it))));
    joined(sections)
}
