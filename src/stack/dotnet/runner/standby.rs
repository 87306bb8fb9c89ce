//! Test assemblies on standby, each in a process that provegreen's host keeps alive.
//!
//! Static state outlives a batch there. So the host answers only where that cannot mislead, and
//! otherwise says that it has crashed. Such a batch is run again in a new process.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use serde_json::json;

use super::outputs::Outputs;
use super::platform::Launch;
use super::session::Session;
use super::start::Start;
use super::{Dotnet, results};
use crate::disk;
use crate::error::Result;
use crate::harness::standby::{Batch, Duty, End, Outcome, Server, Standby};

/// What a new process may take to compile the framework's code as it first runs.
const TO_WARM_UP: Duration = Duration::from_secs(5);
/// The same for the code that reports a first failure.
const TO_FAIL: Duration = Duration::from_secs(1);

pub struct Hosts<'a> {
    hosts: Vec<Host<'a>>,
    outputs: Outputs<'a>,
}

struct Host<'a> {
    server: Server<'a>,
    tests: Vec<usize>,
    /// Its process has run tests.
    is_used: bool,
}

impl<'a> Hosts<'a> {
    pub fn new(dotnet: &'a Dotnet, duty: &Duty) -> Result<Self> {
        let (msbuild, session) = (&dotnet.msbuild, Session::new(dotnet, duty.request)?);
        let mut outputs = dotnet.outputs(&session.evaluation)?;
        let (built, _) = session.build(&session.jobs(), &mut outputs, true)?;
        let (evaluation, mut hosts) = (Rc::new(session.evaluation), Vec::new());
        for (number, launch) in dotnet.launches(&evaluation.solution).into_iter().enumerate() {
            let methods = methods_in(launch, duty);
            let is_ready = built.contains(launch.target.assembly())
                && Path::new(launch.target.property("ProvegreenHost")).exists()
                && Start { msbuild, evaluation: &evaluation, launch }.is_direct()
                && msbuild.command.passed_on.is_empty()
                && !msbuild.command.is_relative();
            if methods.is_empty() || !is_ready {
                continue;
            }
            let folder = duty.request.scratch.join(format!("host-{number}"));
            let plan =
                methods.values().map(|(tests, names)| json!({ "tests": tests, "names": names }));
            disk::write_unsynced(
                &folder.join("methods.json"),
                json!(Vec::from_iter(plan)).to_string(),
            )?;
            let (evaluation, own_folder) = (evaluation.clone(), folder.clone());
            let command = move || {
                let launch = dotnet.launches(&evaluation.solution)[number];
                Ok(Start { msbuild, evaluation: &evaluation, launch }.host("stand-by", &own_folder))
            };
            let server = Server::new(duty, (&folder, &msbuild.root), dotnet.timeout, command)?;
            let tests = methods.into_values().flat_map(|(tests, _)| tests).collect();
            hosts.push(Host { server, tests, is_used: false });
        }
        Ok(Self { hosts, outputs })
    }
}

/// For each method that the project may hold: its tests, and the names that they are found by.
fn methods_in<'d>(launch: Launch, duty: &Duty<'d>) -> BTreeMap<&'d str, (Vec<usize>, Vec<String>)> {
    let mut methods = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for (number, test) in duty.tests {
        let Some(name) = results::name_in(launch.project, &test.family) else { continue };
        let (tests, names) = methods.entry(name).or_insert((Vec::new(), vec![name.to_owned()]));
        tests.push(*number);
        let (class, method) = name.rsplit_once('.').unwrap_or(("", name));
        // NUnit puts a row's name in the method's place, or the start of it before the method.
        let Some(title) = results::title(test) else { continue };
        let starts = title.match_indices('.').map(|(end, _)| &title[..end]);
        names.extend(starts.map(|start| format!("{class}.{start}.{method}")));
        names.push(format!("{class}.{title}"));
    }
    methods
}

impl Standby for Hosts<'_> {
    fn run(&mut self, batch: &Batch) -> Result<Outcome> {
        self.outputs.tidy()?;
        let turn = |host: &Host| batch.tests.iter().position(|it| host.tests.contains(it));
        let mut due: Vec<_> = self.hosts.iter_mut().filter(|it| turn(it).is_some()).collect();
        due.sort_by_cached_key(|host| turn(host));
        let mut all = Outcome::default();
        for host in due {
            let own = host.run(batch)?;
            let is_over = !batch.is_survey && !own.is_clean();
            all.verdicts.extend(own.verdicts);
            all.took += own.took;
            if is_over {
                return Ok(Outcome { end: own.end, ..all });
            }
        }
        Ok(all)
    }
}

impl Host<'_> {
    fn run(&mut self, batch: &Batch) -> Result<Outcome> {
        if self.is_used && !batch.reloads {
            let outcome = self.server.run(&Batch { limit: batch.limit + TO_FAIL, ..*batch })?;
            if outcome.end != End::Crashed {
                self.is_used = outcome.end == End::Orderly;
                return Ok(outcome);
            }
        }
        self.server.stop();
        let outcome = self.server.run(&Batch { limit: batch.limit + TO_WARM_UP, ..*batch })?;
        // What failed in a new process is compared with a run in another new one.
        self.is_used = outcome.is_clean();
        // A survey that was cut short has not shown which code runs only once.
        let is_void = batch.is_survey && outcome.end != End::Orderly;
        Ok(if is_void { Outcome::default() } else { outcome })
    }
}
