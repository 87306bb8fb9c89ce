//! Ctrl-C and SIGTERM become an error at the next wait, so that clean-up still runs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn catch_interrupts() {
    // Without the handler a signal acts as a kill, which `resume` also survives.
    let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::SeqCst));
}

pub fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::SeqCst) { Err(Error::interrupted()) } else { Ok(()) }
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
