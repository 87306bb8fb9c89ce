//! Ends everything that a child started, even when this process is killed first.

use std::cell::RefCell;
use std::collections::HashSet;
use std::os::unix::fs::DirEntryExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

/// Inherited by every descendant, so it also finds those that left the process group.
const MARK: &str = "PROVEGREEN_CHILD";
const GRACE: Duration = Duration::from_secs(2);

thread_local! {
    /// A batch gives each of its runs a thread.
    static RUN: RefCell<String> = const { RefCell::new(String::new()) };
}
static SERIAL: AtomicU64 = AtomicU64::new(0);

/// Marks later children as this run's, and ends those that a killed session of it left.
pub fn adopt_children_of(run: &str) {
    mark_children_for(run.to_owned());
    let prefix = format!("{MARK}={run}/");
    terminate(|signal| signal_all(&still_running(&prefix, None, &HashSet::new()), signal));
}

/// Whether another provegreen has started this process, directly or not.
pub fn is_child_of_a_run() -> bool {
    std::env::var_os(MARK).is_some()
}

pub(super) fn current_run() -> String {
    RUN.with_borrow(Clone::clone)
}

pub(super) fn mark_children_for(run: String) {
    RUN.set(run);
}

/// One child and its descendants.
pub(super) struct ProcessTree {
    mark: String,
    /// What ran before the child did, and need not be looked into.
    preexisting: HashSet<Listed>,
    group: Option<Pid>,
    watchdog: Option<Child>,
}

impl ProcessTree {
    pub fn mark(command: &mut Command) -> Self {
        let run = current_run();
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let value = format!("{run}/{}/{serial}/", std::process::id());
        command.env(MARK, &value);
        let (mark, preexisting) = (format!("{MARK}={value}"), processes().collect());
        Self { mark, preexisting, group: None, watchdog: None }
    }

    /// Starts a shell that kills the child's group when its stdin closes: that is, when we die.
    pub fn watch_group(&mut self, leader: &Child) {
        self.group = Some(Pid::from_child(leader));
        self.watchdog = Command::new("/bin/sh")
            .args(["-c", &format!("read -r _; kill -s KILL -- -{}", leader.id())])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok();
    }

    pub fn end(mut self, child: &mut Child) {
        terminate(|signal| {
            let running = matches!(child.try_wait(), Ok(None));
            if let Some(signal) = signal.filter(|_| running) {
                let _ = kill_process(Pid::from_child(child), signal);
            }
            let found =
                signal_all(&still_running(&self.mark, self.group, &self.preexisting), signal);
            if let (Some(group), Some(signal)) = (self.group, signal) {
                let _ = kill_process_group(group, signal);
            }
            running || found
        });
        if let Some(group) = self.group {
            let _ = kill_process_group(group, Signal::KILL);
        }
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill().and_then(|()| watchdog.wait());
        }
    }
}

/// TERM, a grace period, then KILL. `sweep` sends the signal, if any, and says who is left.
fn terminate(mut sweep: impl FnMut(Option<Signal>) -> bool) {
    let started = Instant::now();
    let mut signal = Some(Signal::TERM);
    while sweep(signal) && started.elapsed() < 2 * GRACE {
        thread::sleep(Duration::from_millis(5));
        signal = (started.elapsed() >= GRACE).then_some(Signal::KILL);
    }
}

fn signal_all(pids: &[Pid], signal: Option<Signal>) -> bool {
    for (pid, signal) in pids.iter().filter_map(|pid| Some((*pid, signal?))) {
        let _ = kill_process(pid, signal);
    }
    !pids.is_empty()
}

/// A process and the inode of its folder in `/proc`, which tells it from a later one of that id.
type Listed = (Pid, u64);

/// Empty where there is no `/proc`.
fn processes() -> impl Iterator<Item = Listed> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|it| Some((Pid::from_raw(it.file_name().to_str()?.parse().ok()?)?, it.ino())))
}

/// Processes that carry `mark` or belong to `group`.
fn still_running(mark: &str, group: Option<Pid>, preexisting: &HashSet<Listed>) -> Vec<Pid> {
    let pids = processes().filter(|it| !preexisting.contains(it)).map(|(pid, _)| pid);
    pids.filter(|pid| belongs(*pid, mark, group) == Some(true)).collect()
}

fn belongs(pid: Pid, mark: &str, group: Option<Pid>) -> Option<bool> {
    let read = |name| fs::read(format!("/proc/{}/{name}", pid.as_raw_pid())).ok();
    let stat = String::from_utf8_lossy(&read("stat")?).into_owned();
    let mut after_name = stat.rsplit_once(')')?.1.split_whitespace();
    let (state, its_group) = (after_name.next()?, after_name.nth(1)?.parse::<i32>().ok()?);
    if state == "Z" || pid == getpid() {
        return Some(false);
    }
    let in_group = group.is_some_and(|group| group.as_raw_pid() == its_group);
    Some(in_group || read("environ")?.split(|b| *b == 0).any(|v| v.starts_with(mark.as_bytes())))
}
