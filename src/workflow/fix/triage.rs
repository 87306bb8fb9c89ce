//! What the triager says about bugs. It can reorder the queue, and never overrides the tracker.

use std::collections::BTreeMap;

use serde_json::Value;

use super::store::LedgerStore;
use crate::agent::Brief;
use crate::document::ledger::{Layers, Triage};
use crate::document::tracker;
use crate::domain::{Report, Role, Task};
use crate::phase::Consultation;
use crate::session::{Flow, Writes};
use crate::text;

const BUGS_PER_CALL: usize = 30;
const LONGEST_ENTRY: usize = 1500;
/// A longer product definition reaches the other roles only in part.
const SHORT_PRODUCT: usize = 6000;
const LONGEST_PRODUCT: usize = 100_000;

/// A bug's id, and what is known about it.
pub(super) type Subject = (String, String);

/// A verdict for every subject: the default, where the triager gives none.
pub(super) fn consult(
    store: &mut LedgerStore,
    subjects: &[Subject],
) -> Flow<BTreeMap<String, Triage>> {
    let mut verdicts = earlier_verdicts(store, subjects)?;
    let mut subjects = subjects.to_vec();
    subjects.retain(|(id, _)| !verdicts.contains_key(id));
    for batch in subjects.chunks(BUGS_PER_CALL) {
        let (name, layers) = (store.step("triage"), Layers::of(&store.config().layers));
        let text = format!("Triage {}.", text::count(batch.len(), "bug"));
        let state = store.state_for(Task { title: text.clone(), text, ..Task::default() });
        let asked = Consultation {
            name: &name,
            phase: "triage",
            role: Role::Triager,
            round: 0,
            writes: Writes::Nothing,
            state: &state,
        };
        let said =
            store.session.consult(&asked, |common| Ok(brief(common, store, batch)), answers)?.value;
        for (id, _) in batch {
            verdicts.insert(id.clone(), verdict_on(id, &said, &layers));
        }
    }
    Ok(verdicts)
}

/// What the triager told an earlier version. The tracker has changed since, so those calls did not
/// begin from today's files. An id that is not in the tracker yet may have stood for another failure.
fn earlier_verdicts(store: &LedgerStore, subjects: &[Subject]) -> Flow<BTreeMap<String, Triage>> {
    let (mut verdicts, layers) = (BTreeMap::new(), Layers::of(&store.config().layers));
    let Some(past) = store.session.journal.past()? else { return Ok(verdicts) };
    let calls = past.earlier_calls().filter(|call| call.attempt.role == Role::Triager);
    for call in calls.filter(|call| call.work.faults.is_empty()) {
        let Ok(said) = answers(&call.work.report) else { continue };
        let input = store.session.input_of(call);
        let asked = input.get("bugs").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        for (id, entry) in subjects {
            let is_filed = store.ledger.tracker.bug(id).is_some();
            let is_it = |bug: &Value| {
                bug["id"] == *id && (is_filed || bug["entry"] == text::head(entry, LONGEST_ENTRY))
            };
            if asked.iter().any(is_it) {
                verdicts.insert(id.clone(), verdict_on(id, &said, &layers));
            }
        }
    }
    Ok(verdicts)
}

fn verdict_on(id: &str, said: &[Report], layers: &Layers) -> Triage {
    let answer = said.iter().find(|answer| answer.text("id").eq_ignore_ascii_case(id));
    answer.map(|answer| verdict(answer, layers)).unwrap_or_default()
}

/// The product definition as the reproducer and the fixer get it.
pub(super) fn product_context(product: &str, triage: &Triage) -> String {
    let is_picked = product.len() > SHORT_PRODUCT && !triage.context.is_empty();
    text::head(if is_picked { &triage.context } else { product }, SHORT_PRODUCT)
}

fn brief(common: Brief, store: &LedgerStore, batch: &[Subject]) -> Brief {
    let bounded: Vec<_> =
        batch.iter().map(|(id, entry)| (id, text::head(entry, LONGEST_ENTRY))).collect();
    let bugs: Vec<_> =
        bounded.iter().map(|(id, entry)| serde_json::json!({"id": id, "entry": entry})).collect();
    let listed: String = bounded
        .iter()
        .map(|(id, entry)| format!("- {id}\n  {}\n", entry.replace('\n', "\n  ")))
        .collect();
    let product = &store.ledger.product;
    let wants_context = product.len() > SHORT_PRODUCT;
    let how = if wants_context {
        "The product definition is long. Quote what bears on each bug as its `context`."
    } else {
        ""
    };
    common
        .part("bugs", bugs, "Bugs", &listed)
        .list("layers", "Layers, lowest first", &store.config().layers)
        .quote("product", "The product definition", &text::head(product, LONGEST_PRODUCT))
        .part("wants_context", wants_context, "Context", how)
}

fn answers(report: &Report) -> Result<Vec<Report>, String> {
    let objects = |value: &Value| -> Option<Vec<_>> {
        value.as_array()?.iter().map(|bug| Some(Report(bug.as_object()?.clone()))).collect()
    };
    let bugs = report.0.get("bugs").filter(|bugs| !bugs.is_null());
    bugs.map_or(Some(Vec::new()), objects)
        .ok_or_else(|| "needs `bugs` to be a list of objects".into())
}

fn verdict(answer: &Report, layers: &Layers) -> Triage {
    let says = |field, words: [&str; 2]| words.contains(&answer.word(field).as_str());
    let (yes, no) = (["true", "yes"], ["false", "no"]);
    Triage {
        layer: layers
            .find(&answer.text("layer"))
            .map(|(_, code)| code.to_owned())
            .unwrap_or_default(),
        priority: tracker::priority(&answer.text("priority")),
        owner: answer.word("owner").replace('_', ""),
        is_critical: says("product_critical", yes),
        is_internal: says("user_visible", no),
        is_uncertain: says("certain", no),
        options: answer.list("options"),
        context: answer.text("context"),
    }
}
