//! `fix --import`: an agent reads a list of bugs, and a person approves what it made of it.

use super::store::LedgerStore;
use crate::agent::Brief;
use crate::document::ledger::Ledger;
use crate::document::ledger::import::{Item, Reading, Source};
use crate::document::tracker::{NewBug, Stamp};
use crate::domain::{Code, Finding, Report, Role, Task};
use crate::error::Result;
use crate::journal::Stop;
use crate::phase::{Advice, Consultation};
use crate::session::{Flow, Writes};
use crate::{disk, secrets, text};

const BYTES_PER_CALL: usize = 30_000;
/// Lines of each list in the question. The file that it names has all.
const MOST_SHOWN: usize = 60;

pub(super) fn run(mut store: LedgerStore, source: &Source) -> Flow<()> {
    let (mut source, mut answers) = (source.clone(), Vec::new());
    loop {
        let items = source.items();
        let mut reading = read(&mut store, &source, &items, &answers)?;
        reading.pass_over_known(&store.ledger, &source.name);
        let (step, stop) = (store.step("approval"), question(&store, &source, &reading)?);
        let reply = store.session.ask_approval(&step, store.tip(), stop)?;
        answers.extend(reply.objection().map(str::to_owned));
        if let Some(newer) =
            store.session.journal.step(&format!("{step}/source"), || source.newer())?
        {
            source = newer;
            store.remark(&format!("{} has changed, so it is read again", source.name))?;
        } else if reply.objection().is_none() {
            return enter(store, &source, reading);
        }
    }
}

fn enter(mut store: LedgerStore, source: &Source, mut reading: Reading) -> Flow<()> {
    store.reread()?;
    reading.pass_over_known(&store.ledger, &source.name);
    let bugs = reading.new_bugs(&store.ledger, &source.name);
    let (count, tracker) = (text::count(bugs.len(), "bug"), store.ledger.paths.tracker.clone());
    let title = format!("file {}", text::list(bugs.iter().map(|bug| &bug.id)));
    store.write(&title, move |ledger, stamp| file(ledger, &bugs, stamp))?;
    let (imported, config) = (source.clone(), store.config().clone());
    let title = format!("stand in for {}", source.name);
    store.write(&title, move |ledger, _| ledger.mark_imported(&imported, &config))?;
    store.save(&format!("import {count} from {}", source.name))?;
    let hint = match &store.config().tracker {
        Some(configured) if *configured != tracker => {
            format!(
                "set `fix.tracker` in provegreen.toml to {tracker:?}, then run `provegreen fix`"
            )
        }
        _ => "`provegreen fix --plan` shows the queue, and `provegreen fix` works on it".into(),
    };
    let message = format!("imported {count} from {} into {tracker}", source.name);
    Ok(store.note(Finding::new(Code::BugFiled, message).hint(hint))?)
}

fn file(ledger: &mut Ledger, bugs: &[NewBug], stamp: &Stamp) -> Result<()> {
    bugs.iter().try_for_each(|bug| ledger.file(bug, stamp))
}

fn read<'a>(
    store: &mut LedgerStore,
    source: &Source,
    items: &'a [Item],
    answers: &[String],
) -> Flow<Reading<'a>> {
    let (mut whole, mut done) = (Reading::default(), 0);
    let task = format!("Read the bugs in {}. A person checks your result.", source.name);
    for part in parts(items) {
        let check = |store: &LedgerStore, report: &Report| {
            let reading = Reading::of(report, part)?;
            let bugs = reading.new_bugs(&store.ledger, &source.name);
            file(&mut store.ledger.clone(), &bugs, &store.stamp())
                .map_err(|error| format!("cannot be filed as it is worded: {}", error.message))?;
            Ok(reading)
        };
        let filed = store.ledger.imported_from(&source.name);
        let filed = filed.map(|bug| format!("{}: {}", bug.id, bug.summary)).collect();
        let request = Request { task: &task, earlier: &items[..done], part, filed, answers };
        whole.join(request.ask(store, check)?.value);
        done += part.len();
    }
    Ok(whole)
}

/// One call of the importer.
pub(super) struct Request<'a> {
    pub task: &'a str,
    pub earlier: &'a [Item],
    pub part: &'a [Item],
    /// The bugs that it need not report.
    pub filed: Vec<String>,
    pub answers: &'a [String],
}

impl Request<'_> {
    pub fn ask<T>(
        &self,
        store: &mut LedgerStore,
        check: impl Fn(&LedgerStore, &Report) -> Result<T, String>,
    ) -> Flow<Advice<T>> {
        let (name, title) = (store.step("import"), "Read a list of bugs".to_owned());
        let mut state = store.state_for(Task { title, text: self.task.into(), ..Task::default() });
        state.answers = self.answers.to_vec();
        let asked = Consultation {
            name: &name,
            phase: "import",
            role: Role::Importer,
            round: 0,
            writes: Writes::Nothing,
            state: &state,
        };
        let brief = |common| {
            Ok(brief(common, self.earlier, self.part).list("filed", "Filed already", &self.filed))
        };
        store.session.consult(&asked, brief, |report| check(store, report))
    }
}

/// The items of each call.
pub(super) fn parts(mut items: &[Item]) -> impl Iterator<Item = &[Item]> {
    std::iter::from_fn(move || {
        items.split_off(..items_for_one_call(items)).filter(|it| !it.is_empty())
    })
}

/// As many as fit, up to a heading if there is one, so that no bug is cut in two.
fn items_for_one_call(items: &[Item]) -> usize {
    let mut bytes = 0;
    let is_too_many = |item: &Item| {
        bytes += item.text.len();
        bytes > BYTES_PER_CALL
    };
    let Some(most) = items.iter().position(is_too_many) else { return items.len() };
    let start = items.iter().take(most + 1).rposition(Item::is_a_start);
    start.filter(|start| *start > most / 2).unwrap_or(most)
}

fn brief(common: Brief, earlier: &[Item], items: &[Item]) -> Brief {
    // A table's header or a section's title may say what the later items are.
    let headings: Vec<_> = earlier.iter().skip(3).filter(|it| it.is_a_start()).collect();
    let context = earlier.iter().take(3).chain(headings.into_iter().rev().take(5).rev());
    let context: Vec<_> = context.map(|item| text::head(&item.text, 300)).collect();
    let listed = items.iter().map(|item| {
        let under =
            if item.under.is_empty() { String::new() } else { format!("Under {}\n", item.under) };
        format!("{under}[{}] {}\n", item.number, item.text.replace('\n', "\n    "))
    });
    let values = items
        .iter()
        .map(|it| serde_json::json!({"number": it.number, "text": it.text, "under": it.under}));
    common
        .quote("earlier", "From earlier in the file, which is read already", &context.join("\n"))
        .quote("source", "The items", &listed.collect::<String>())
        .part("items", Vec::from_iter(values), "", "")
}

fn question(store: &LedgerStore, source: &Source, reading: &Reading) -> Result<Stop> {
    let (mut bugs, mut left_out) = (Vec::new(), Vec::new());
    let mut whole = String::new();
    for (bug, found) in reading.new_bugs(&store.ledger, &source.name).iter().zip(&reading.bugs) {
        let NewBug { id, priority, summary, notes, .. } = bug;
        let mut items: Vec<_> = found.items().collect();
        items.sort_by_key(|item| item.number);
        items.dedup_by_key(|item| item.number);
        let numbers = text::list(items.iter().map(|item| item.number));
        bugs.push(format!(
            "  {id} ({priority}) {summary}\n      from {numbers}: \"{}\"\n",
            found.quote
        ));
        whole += &format!("{id} ({priority}) {summary}\n  {notes}\n");
        whole.extend(items.iter().map(|item| format!("    {}: {}\n", item.number, item.label())));
    }
    for (item, why) in &reading.left_out {
        left_out.push(format!("  {}: {} ({why})\n", item.number, item.label()));
    }
    let path = store.session.journal.folder.join("import.txt");
    whole += &format!("\nLeft out:\n{}", left_out.concat());
    disk::write_unsynced(&path, secrets::redact(&whole).as_bytes())?;

    let section = |title: String, lines: &[String]| {
        let shown: String = lines.iter().take(MOST_SHOWN).map(String::as_str).collect();
        match lines.len().saturating_sub(MOST_SHOWN) {
            0 => format!("{title}\n{shown}"),
            more => format!("{title}\n{shown}  and {more} more\n"),
        }
    };
    let (name, tracker) = (&source.name, &store.ledger.paths.tracker);
    let question = format!(
        "{}{}Is that right?",
        section(
            format!("{name} has {} for {tracker}:", text::count(bugs.len(), "open bug")),
            &bugs
        ),
        section(format!("Left out, {}:", text::count(left_out.len(), "item")), &left_out),
    );
    let path = path.display().to_string();
    Ok(Stop::asking(question, Vec::new())
        .or(format!("cat {}", shlex::try_quote(&path).unwrap_or_default()), "read it in full")
        .or("provegreen resume", "yes: write the tracker")
        .or("provegreen resume --answer TEXT", "no: have it read again, and say what to change"))
}
