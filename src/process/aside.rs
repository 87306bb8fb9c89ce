//! Work on another thread that only saves time, and is given up when it does not.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::Scope;
use std::time::Duration;

use super::Sandbox;

/// So that the work which counts gets the processors first.
const NICENESS: i32 = 5;

thread_local! {
    /// The name of this thread's work, and whether it has been given up.
    static OWN: OnceCell<(&'static str, Arc<AtomicBool>)> = const { OnceCell::new() };
}

/// Dropping it interrupts the work, as Ctrl-C would.
pub struct Aside<T> {
    result: mpsc::Receiver<T>,
    is_given_up: Arc<AtomicBool>,
}

impl<T: Send> Aside<T> {
    /// The children of `work` run in `sandbox`.
    pub fn start<'s>(
        scope: &'s Scope<'s, '_>,
        name: &'static str,
        sandbox: Sandbox,
        work: impl FnOnce() -> T + Send + 's,
    ) -> Self
    where
        T: 's,
    {
        let ((sender, result), is_given_up) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let own = (name, Arc::clone(&is_given_up));
        scope.spawn(super::as_this_thread(move || {
            let _ = OWN.with(|it| it.set(own));
            // Elsewhere, a priority belongs to the whole process.
            if cfg!(target_os = "linux") {
                let _ = rustix::process::nice(NICENESS);
            }
            let _confined = sandbox.enter();
            let _ = sender.send(work());
        }));
        Self { result, is_given_up }
    }

    /// `None` if it takes longer than `patience` from now.
    pub fn finish(self, patience: Duration) -> Option<T> {
        self.result.recv_timeout(patience).ok()
    }
}

impl<T> Drop for Aside<T> {
    fn drop(&mut self) {
        self.is_given_up.store(true, Ordering::SeqCst);
    }
}

/// What this thread is for, if it is an [`Aside`].
pub fn aside_name() -> Option<&'static str> {
    OWN.with(|own| own.get().map(|it| it.0))
}

pub(super) fn is_given_up() -> bool {
    OWN.with(|own| own.get().is_some_and(|it| it.1.load(Ordering::SeqCst)))
}
