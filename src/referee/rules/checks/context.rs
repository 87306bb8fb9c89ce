//! When, where and how strictly a step of CI or of a script runs.

use serde_json::Value;

use crate::pattern::{is_one_of, matches, of_glob};
use crate::stack::common::format::{entries, texts};
use crate::stack::common::vocabulary::{EVENTS, MAIN_BRANCHES};

/// What a step inherits from the jobs and scripts that lead to it.
#[derive(Clone, Default, PartialEq)]
pub struct Context {
    /// What makes CI run it. Empty for a hook or a script.
    pub event: String,
    /// The file and the job or script where it all starts.
    pub job: String,
    /// It belongs to a release, the documentation or the like.
    pub is_aside: bool,
    pub may_fail: bool,
    pub conditions: Vec<String>,
    pub folder: String,
    /// Patterns of paths. It looks at those that match all of `only` and none of `except`.
    pub only: Vec<String>,
    pub except: Vec<String>,
    /// Each file on the way, with the text in it that leads on.
    pub route: Vec<(String, String)>,
}

impl Context {
    pub fn through(&self, path: &str, text: &str) -> Self {
        let mut context = self.clone();
        context.route.push((path.to_owned(), text.to_owned()));
        context
    }
}

/// A context for each event that starts a GitHub workflow on ordinary work.
pub fn triggers(on: &Value, outer: &Context) -> Vec<Context> {
    let events = [texts(on), entries(on).map(|(event, _)| event.clone()).collect()].concat();
    let sees_requests = events.iter().any(|event| event.starts_with("pull_request"));
    let start = |name: &String| {
        let (event, filter) = (name.trim_end_matches("_target"), &on[name]);
        let list = |key: &str| texts(&filter[key]);
        let has_main = |key: &str| list(key).iter().any(|it| matches(MAIN_BRANCHES, it));
        let is_limited = filter.get("branches").is_some();
        let is_for_tags =
            filter.get("tags").is_some() && !is_limited && filter.get("branches-ignore").is_none();
        let conditions = [
            (
                is_limited && !has_main("branches") || has_main("branches-ignore"),
                "not on the main branch",
            ),
            (is_limited && event == "push" && !sees_requests, "only on some branches"),
            (
                filter.get("types").is_some()
                    && !list("types").contains(&"synchronize".to_owned())
                    && event == "pull_request",
                "not on new commits",
            ),
        ];
        let (negated, paths): (Vec<_>, Vec<_>) =
            list("paths").into_iter().partition(|it| it.starts_with('!'));
        let only: Vec<_> = paths.iter().map(|it| of_glob(it)).collect();
        let except = negated.into_iter().chain(list("paths-ignore"));
        (is_one_of(event, EVENTS) && !is_for_tags).then(|| Context {
            event: event.to_owned(),
            conditions: conditions.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect(),
            only: vec![only.join("|")],
            except: except.map(|it| of_glob(it.trim_start_matches('!'))).collect(),
            ..outer.clone()
        })
    };
    events.iter().filter_map(start).collect()
}
