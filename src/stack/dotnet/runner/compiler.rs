//! A compiler server of provegreen's own. A warm one compiles many times as fast.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tempfile::TempDir;

use super::command::QUICK_START;
use crate::harness::launch::with_variables;
use crate::process::Process;

/// Lasts as long as the folder in `$1` and the server. The server is in its group, and ends with it.
const KEEPER: &str =
    r#"lease=$1; shift; "$@" & while [ -d "$lease" ] && kill -0 $!; do sleep 0.2; done"#;

/// Started when first needed, and again when it has retired after some idle minutes.
#[derive(Default)]
pub struct Compiler(Mutex<Option<Server>>);

impl Compiler {
    /// The one that all copies of the project use. It ends with the last of their runners.
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Compiler>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let compiler = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&compiler);
        compiler
    }

    /// The value of `SharedCompilationId` by which a build finds the server, if there can be one.
    pub fn address(&self, sdk: &Path) -> Option<String> {
        let mut server = self.0.lock().ok()?;
        if server.as_ref().and_then(|it| it.keeper.as_ref()).is_none_or(JoinHandle::is_finished) {
            *server = Server::start(sdk);
        }
        server.as_ref().filter(|it| it.sdk == sdk).map(|it| it.name.clone())
    }
}

struct Server {
    name: String,
    sdk: PathBuf,
    lease: Option<TempDir>,
    keeper: Option<JoinHandle<()>>,
}

impl Server {
    fn start(sdk: &Path) -> Option<Self> {
        let server = Some(sdk.join("Roslyn/bincore/VBCSCompiler.dll")).filter(|it| it.exists())?;
        let lease = tempfile::Builder::new().prefix("provegreen-").tempdir().ok()?;
        let name = format!("provegreen-compiler-{:x}", fastrand::u64(..));
        let process = with_variables(Process::shell(KEEPER, lease.path()), &[], QUICK_START)
            .args(["sh".as_ref(), lease.path()])
            .args([sdk.parent()?.with_file_name("dotnet"), server])
            .arg(format!("-pipename:{name}"));
        let log = lease.path().join("log");
        let keeper = thread::spawn(move || drop(process.run(&log, Duration::MAX)));
        Some(Self { name, sdk: sdk.to_owned(), lease: Some(lease), keeper: Some(keeper) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.lease.take();
        self.keeper.take().map(JoinHandle::join);
        // Roslyn puts its socket here, whatever TMPDIR says.
        let _ = fs::remove_file(Path::new("/tmp").join(&self.name));
    }
}
