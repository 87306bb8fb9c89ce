//! The classes and methods that a selection stands for.

use std::fs;
use std::path::Path;

use crate::harness::Selection;
use crate::stack::java::conventions::CONVENTIONS;

#[derive(Clone)]
pub struct Wanted {
    /// With its package, and `$` before a nested class.
    pub class: String,
    /// `None` for the whole class, with those nested in it.
    pub method: Option<String>,
}

/// `None` if only the whole suite is sure to hold them all.
pub fn of(selection: Selection, root: &Path) -> Option<Vec<Wanted>> {
    let wanted: Vec<_> = match selection {
        Selection::All => return None,
        Selection::Files(files) | Selection::Named { files, .. } => {
            let classes = files.iter().map(|file| classes_in(file, root));
            let classes = classes.collect::<Option<Vec<_>>>()?.into_iter().flatten();
            classes.map(|class| Wanted { class, method: None }).collect()
        }
        Selection::Tests(tests) => {
            tests.iter().map(|test| of_family(&test.family)).collect::<Option<_>>()?
        }
    };
    (!wanted.is_empty()).then_some(wanted)
}

fn of_family(family: &str) -> Option<Wanted> {
    let (class, method) = family.split_once('#')?;
    let is_name = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "_$.".contains(c));
    let class = class.rsplit(':').next().filter(is_name)?.to_owned();
    Some(Wanted { class, method: Some(method).filter(is_name).map(String::from) })
}

/// The tests of an abstract class or an interface run under the names of others.
fn classes_in(file: &str, root: &Path) -> Option<Vec<String>> {
    let stem = file.rsplit('/').next()?.strip_suffix(".java")?;
    let text = fs::read_to_string(root.join(file)).ok()?;
    let tests = CONVENTIONS.outline(&format!("tests/{file}"), &text)?.tests;
    if !tests.is_empty() && ["abstract class ", "interface "].iter().any(|it| text.contains(it)) {
        return None;
    }
    let mut classes: Vec<_> = tests.iter().filter_map(|test| test.names.first().cloned()).collect();
    classes.push(stem.to_owned());
    classes.sort();
    classes.dedup();
    let package = package_of(&text).map(|name| format!("{name}.")).unwrap_or_default();
    Some(classes.iter().map(|class| format!("{package}{class}")).collect())
}

pub fn package_of(source: &str) -> Option<&str> {
    let rest = source.lines().find_map(|line| line.trim_start().strip_prefix("package "))?;
    rest.split(';').next().map(str::trim)
}
