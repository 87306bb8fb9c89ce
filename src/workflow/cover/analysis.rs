//! The analyzer's scenarios, and how they are shared among writers.

use serde::Serialize;
use serde_json::Value;

use super::style::Style;
use super::subject::Subject;
use crate::agent::Brief;
use crate::domain::{Report, Role};
use crate::pattern::groups;
use crate::phase::Consultation;
use crate::session::{Flow, Session, Writes};

/// One writer takes up to this many of each.
const MOST_METHODS: usize = 5;
const MOST_SCENARIOS: usize = 20;
/// A file is named after this many methods, in this many words.
const MOST_NAMED: usize = 3;
const MOST_WORDS: usize = 6;
/// The analyzer is offered this many.
const MOST_SKILLS: usize = 40;

pub(super) struct Analysis {
    pub methods: Vec<Method>,
    pub style: Style,
    pub notes: String,
    /// The names of those that the analyzer finds to fit.
    pub skills: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Method {
    pub name: String,
    pub scenarios: Vec<String>,
}

pub(super) fn analyse(session: &Session, name: &str, subject: &Subject) -> Flow<Analysis> {
    let asked = Consultation {
        name: &format!("{name}/analyze"),
        phase: "analyze",
        role: Role::Analyzer,
        round: 0,
        writes: Writes::Nothing,
        state: &subject.state,
    };
    let style = Style::for_file(&subject.target.path);
    let brief = |brief: Brief| {
        let brief = brief.and(&subject.brief(Role::Analyzer));
        let brief = brief.text("entry", "Start at", &subject.profile.entry);
        let open = subject.skills.open().take(MOST_SKILLS);
        let open: Vec<_> = open.map(|it| format!("{}: {}", it.name, it.description)).collect();
        let title = "Other skills, of which you may name up to three for the writers in `skills`";
        let brief = subject.symbols(session, brief.list("other_skills", title, &open))?;
        let brief = subject.style_example(session, brief)?;
        Ok(style.add_to(subject.infrastructure(session, &subject.state.tree, brief)?))
    };
    let advice = session.consult(&asked, brief, methods_in)?;
    let methods = Some(advice.value).filter(|methods| !methods.is_empty());
    Ok(Analysis {
        methods: methods.unwrap_or_else(|| public_methods(subject)),
        style: style.fitted_to(&advice.report),
        notes: advice.report.notes(),
        skills: advice.report.list("skills"),
    })
}

fn methods_in(report: &Report) -> Result<Vec<Method>, String> {
    let method = |entry: &Value| {
        let entry = Report(entry.as_object()?.clone());
        let name = Some(entry.text("name")).filter(|name| !name.is_empty())?;
        Some(Method { name, scenarios: entry.list("scenarios") })
    };
    let Some(listed) = report.0.get("methods") else { return Ok(Vec::new()) };
    let methods = listed.as_array().and_then(|entries| entries.iter().map(method).collect());
    methods.ok_or_else(|| "needs `methods` as a list of objects with `name` and `scenarios`".into())
}

fn public_methods(subject: &Subject) -> Vec<Method> {
    let scenarios = vec!["the normal case, each boundary and branch, and bad input".to_owned()];
    let public = subject.methods().into_iter().filter(|method| !method.private);
    public.map(|method| Method { name: method.name, scenarios: scenarios.clone() }).collect()
}

/// One share, or two of about equal size. A method is never split.
pub(super) fn shares(mut methods: Vec<Method>, may_split: bool) -> Vec<Vec<Method>> {
    let size = |methods: &[Method]| methods.iter().map(|it| it.scenarios.len()).sum::<usize>();
    if !may_split || methods.len() <= MOST_METHODS && size(&methods) <= MOST_SCENARIOS {
        return vec![methods];
    }
    methods.sort_by_key(|method| std::cmp::Reverse(method.scenarios.len()));
    let (mut first, mut second) = (Vec::new(), Vec::new());
    for method in methods {
        if size(&second) < size(&first) { &mut second } else { &mut first }.push(method);
    }
    [first, second].into_iter().filter(|share| !share.is_empty()).collect()
}

/// Words for the name of a file that tests `methods`: those of the first, and of the next few that fit.
pub(super) fn topic(methods: &[Method]) -> Vec<String> {
    let mut topic = Vec::<String>::new();
    for method in methods.iter().take(MOST_NAMED) {
        let name =
            method.name.rsplit("::").flat_map(|it| it.rsplit('.')).next().unwrap_or_default();
        let words = groups(r"(\p{Lu}?[\p{Ll}\p{Lo}\d]+|\p{Lu}+)", name).into_iter();
        let words = words.map(|[word]| word.to_lowercase()).filter(|word| word != "async");
        let joint = (!topic.is_empty()).then(|| "and".to_owned());
        let longer: Vec<_> =
            topic.iter().cloned().chain(joint).chain(words.take(MOST_WORDS)).collect();
        if topic.is_empty() || longer.len() <= MOST_WORDS {
            topic = longer;
        }
    }
    topic
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each method is named by its place.
    fn split(counts: &[usize]) -> Vec<String> {
        let method = |(place, count): (usize, &usize)| Method {
            name: place.to_string(),
            scenarios: vec![String::new(); *count],
        };
        let shares = shares(counts.iter().enumerate().map(method).collect(), true);
        shares.iter().map(|share| share.iter().map(|it| it.name.as_str()).collect()).collect()
    }

    #[test]
    fn the_largest_method_goes_first_and_each_to_the_smaller_share() {
        assert_eq!(split(&[1, 2, 3, 4, 7, 9]), ["520", "431"]);
        assert_eq!(split(&[1; 6]), ["024", "135"]);
        assert_eq!(split(&[11, 10]), ["0", "1"]);
    }

    #[test]
    fn a_file_is_named_for_its_methods() {
        let named = |names: &[&str]| {
            let method = |name: &&str| Method { name: (*name).into(), scenarios: Vec::new() };
            topic(&Vec::from_iter(names.iter().map(method))).join(" ")
        };
        assert_eq!(named(&["Cart.AddItemAsync", "clear"]), "add item and clear");
        assert_eq!(named(&["GET /orders/{id}", "DELETE /orders/{id}"]), "get orders id");
    }

    #[test]
    fn five_methods_with_twenty_scenarios_or_a_single_one_stay_together() {
        assert_eq!(split(&[4; 5]), ["01234"]);
        assert_eq!(split(&[30]), ["0"]);
    }
}
