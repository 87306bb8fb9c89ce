//! The definitions of the project's types that some code uses.

use std::collections::BTreeSet;

use super::definitions::{is_member, seem_defined};
use super::{MOST_FILES_PARSED, files_about};
use crate::error::Result;
use crate::paths::stem;
use crate::referee::rules::FileKind;
use crate::session::{Session, TaskState};
use crate::stack::project;
use crate::syntax::{Item, ItemKind};
use crate::text::{self, identifiers};

const LONGEST_TYPE: usize = 1500;
const LONGEST_LIST: usize = 8000;
/// A test has to make the types that `code` uses, and for that those which their members take.
const STEPS: usize = 2;

/// Those that `code` from the file `own` does not define itself, without their functions' bodies.
pub fn types_used(session: &Session, state: &TaskState, own: &str, code: &str) -> Result<String> {
    let layout = session.layout(state);
    let mut files = session.repo().files(&state.tree)?;
    files.retain(|path| path != own && layout.kind(path) == FileKind::Source);
    let (mut shown, mut seen, mut user) = (String::new(), BTreeSet::new(), code.to_owned());
    for _ in 0..STEPS {
        let is_new = |name: &&str| name.starts_with(char::is_uppercase) && !seen.contains(*name);
        let names: BTreeSet<_> = identifiers(&user).filter(is_new).map(str::to_owned).collect();
        // Most types have a file of their name. The search for the others takes only some names.
        let namesakes: Vec<_> = files.iter().filter(|path| names.contains(stem(path))).collect();
        let mut sources = session.repo().read(&state.tree, &namesakes)?;
        let mut others = files_about(session, state, &names)?;
        others.retain(|(path, _)| files.contains(path) && !namesakes.contains(&path));
        others.retain(|(path, _)| !project::is_illustration(path));
        others.sort_by_cached_key(|(_, text)| std::cmp::Reverse(seem_defined(text, &names)));
        sources.extend(others.into_iter().take(MOST_FILES_PARSED));
        user.clear();
        for (path, text) in &sources {
            let items = layout.outline(path, text).items;
            for item in items.iter().filter(|it| it.kind == ItemKind::Declaration && !it.test_only)
            {
                let [name] = item.names.as_slice() else { continue };
                let definition = names.contains(name).then(|| definition(item, &items, text));
                let fits = |it: &String| shown.len() + it.len() < LONGEST_LIST;
                if let Some(definition) = definition.filter(fits) {
                    shown += &format!("{path}:\n{definition}\n\n");
                    user += &definition;
                }
            }
        }
        seen.extend(names);
    }
    Ok(shown)
}

fn definition(owner: &Item, items: &[Item], text: &str) -> String {
    let signature = |item: &Item| match &item.kind {
        ItemKind::Function(function) if !function.private => Some(function.signature.clone()),
        _ => None,
    };
    let is_within = |item: &&Item| owner.lines.contains(item.lines.start());
    let is_long = |item: &&Item| {
        matches!(item.kind, ItemKind::Function(_)) && item.lines.start() != item.lines.end()
    };
    let functions: Vec<_> = items.iter().filter(is_within).filter(is_long).collect();
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(at, _)| owner.lines.contains(at)) {
        match functions.iter().find(|it| it.lines.contains(&number)) {
            Some(function) if *function.lines.start() == number => {
                lines.extend(signature(function).map(|it| format!("    {it} …")));
            }
            None if !line.trim().is_empty() => lines.push(line.trim_end().to_owned()),
            _ => {}
        }
    }
    let elsewhere = items.iter().filter(|it| is_member(it, owner) && !is_within(it));
    lines.extend(elsewhere.filter_map(signature).map(|it| format!("{it} …")));
    text::head(&lines.join("\n"), LONGEST_TYPE)
}
