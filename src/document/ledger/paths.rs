//! Where the files of the bug loop are.

use serde::{Deserialize, Serialize};

use super::import::Source;
use crate::document::Language;
use crate::error::{Error, Result};
use crate::paths::file_name;
use crate::text;

const TRACKERS: [&str; 3] = ["BUGS.md", "BUG_TRACKER.md", "技术问题追踪台.md"];
const PRODUCTS: [&str; 2] = ["PRODUCT.md", "产品定义.md"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paths {
    pub tracker: String,
    pub fix_log: String,
    pub rounds: String,
    pub product_issues: String,
    pub report: String,
    pub post_mortem: String,
    /// The product definition or, while there is none, where one would go.
    pub product: Vec<String>,
    pub specs: Vec<String>,
}

impl Paths {
    pub const DEFAULT_TRACKER: &str = TRACKERS[0];

    /// The one tracker among the project's files. One that was imported into another is none, for
    /// as long as nobody adds to it.
    pub fn find_tracker(
        files: &[String],
        read: impl Fn(&str) -> Option<Source>,
    ) -> Result<Option<String>> {
        let mut found = named(files, &TRACKERS);
        let rivals = found.iter().filter(|_| found.len() > 1);
        let rivals: Vec<_> = rivals.filter_map(|path| read(path)).collect();
        for source in &rivals {
            match rivals.iter().find_map(|it| Some((source.has_changed_since_import(it)?, it))) {
                Some((true, tracker)) => return Err(changed_since_import(source, tracker)),
                Some((false, _)) => found.retain(|path| *path != source.name),
                None => {}
            }
        }
        let hint = "name one with `--tracker PATH`, or set `fix.tracker` in provegreen.toml";
        the_one(&found, &TRACKERS, hint)
    }

    pub(super) fn has_trackers_name(path: &str) -> bool {
        !named(&[path.to_owned()], &TRACKERS).is_empty()
    }

    /// A tracker's usual name that no file has yet.
    pub fn free_tracker_name(files: &[String]) -> &'static str {
        let is_free = |name: &&str| !files.iter().any(|path| path.eq_ignore_ascii_case(name));
        TRACKERS.into_iter().find(is_free).unwrap_or(Self::DEFAULT_TRACKER)
    }

    pub fn find_product(files: &[String]) -> Result<Option<String>> {
        the_one(files, &PRODUCTS, "rename all but the product's own")
    }

    pub fn around(tracker: &str, language: Language, files: &[String]) -> Result<Self> {
        let beside =
            |name: &str| format!("{}{name}", &tracker[..tracker.len() - file_name(tracker).len()]);
        let place = |english: &str, chinese: &str| -> Result<String> {
            let names = language.pick([english, chinese], [chinese, english]);
            let near = names.map(beside).into_iter().find(|path| files.contains(path));
            let elsewhere = || the_one(files, &names, "move the right one next to the tracker");
            Ok(near
                .map_or_else(elsewhere, |near| Ok(Some(near)))?
                .unwrap_or_else(|| beside(names[0])))
        };
        let product = Self::find_product(files)?;
        let is_spec = |path: &&String| {
            let name = file_name(path).to_lowercase();
            name.starts_with("test-spec") && name.ends_with(".md")
        };
        Ok(Self {
            tracker: tracker.to_owned(),
            fix_log: place("fix-log.md", "修复记录.md")?,
            rounds: place("test-round-tracker.md", "test-round-tracker.md")?,
            product_issues: place("product-issues.md", "产品问题追踪台.md")?,
            report: place("final-test-report.md", "最终测试报告.md")?,
            post_mortem: beside(language.pick("post-mortem.md", "复盘提纲.md")),
            product: product.map_or_else(|| PRODUCTS.map(Into::into).into(), |found| vec![found]),
            specs: files.iter().filter(is_spec).cloned().collect(),
        })
    }

    /// The files that the loop writes.
    pub fn written(&self) -> [&String; 6] {
        let Self { tracker, fix_log, rounds, product_issues, report, post_mortem, .. } = self;
        [tracker, fix_log, rounds, product_issues, report, post_mortem]
    }

    /// People may leave any of these uncommitted, and no role may change them.
    pub fn all(&self) -> Vec<String> {
        self.written().into_iter().chain(&self.product).chain(&self.specs).cloned().collect()
    }
}

fn changed_since_import(source: &Source, tracker: &Source) -> Error {
    let path = shlex::try_quote(&source.name).unwrap_or_default();
    Error::bad_input(
        format!("this file has changed since it was imported into {}", tracker.name),
        format!("`provegreen fix --import {path}` takes in what is new; or delete the file"),
    )
    .at(&source.name, None)
}

fn named(files: &[String], names: &[&str]) -> Vec<String> {
    let is_named =
        |path: &&String| names.iter().any(|name| file_name(path).eq_ignore_ascii_case(name));
    files.iter().filter(is_named).cloned().collect()
}

fn the_one(files: &[String], names: &[&str], hint: &str) -> Result<Option<String>> {
    match named(files, names).as_slice() {
        [] => Ok(None),
        [one] => Ok(Some(one.clone())),
        several => Err(Error::bad_input(
            format!("it is not clear which file is meant: {}", text::list(several)),
            hint,
        )),
    }
}
