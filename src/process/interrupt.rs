//! Ctrl-C and SIGTERM become an error at the next wait, so that clean-up still runs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static OUT_OF_TIME: AtomicBool = AtomicBool::new(false);

pub fn catch_interrupts() {
    // Without the handler a signal acts as a kill, which `resume` also survives.
    let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::SeqCst));
}

pub fn check_interrupt() -> Result<()> {
    let is_over = INTERRUPTED.load(Ordering::SeqCst) || OUT_OF_TIME.load(Ordering::SeqCst);
    if is_over || super::aside::is_given_up() { Err(Error::interrupted()) } else { Ok(()) }
}

/// Interrupts the whole process if `work` takes longer than `limit`, and says whether it did.
pub fn interrupt_after<T>(limit: Duration, work: impl FnOnce() -> T) -> (T, bool) {
    let (working, ended) = mpsc::channel::<()>();
    let alarm = thread::spawn(move || {
        let is_late = ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
        OUT_OF_TIME.store(is_late, Ordering::SeqCst);
    });
    let done = work();
    drop(working);
    let _ = alarm.join();
    (done, OUT_OF_TIME.swap(false, Ordering::SeqCst))
}

/// Sleeps until `duration` is over or an interrupt comes.
pub fn sleep(duration: Duration) -> Result<()> {
    let started = Instant::now();
    while let Some(left) = duration.checked_sub(started.elapsed()) {
        check_interrupt()?;
        thread::sleep(left.min(Duration::from_millis(25)));
    }
    Ok(())
}
