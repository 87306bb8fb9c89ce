//! A compiler server of provegreen's own. A warm one compiles a mutant many times as fast.

use std::fs;
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tempfile::TempDir;

use crate::process::Process;

/// Waits for the folder in `$1` to go. The server is in this shell's group, and ends with it.
const KEEPER: &str = r#"folder=$1; shift; "$@" & while [ -d "$folder" ]; do sleep 0.2; done"#;

pub struct CompilerServer {
    /// For MSBuild's `SharedCompilationId`. No build but provegreen's finds the server.
    pub name: String,
    lease: Option<TempDir>,
    keeper: Option<JoinHandle<()>>,
}

impl CompilerServer {
    /// Without a server, each build starts its own compiler.
    pub fn start(sdk: &Path, root: &Path) -> Option<Self> {
        let server = Some(sdk.join("Roslyn/bincore/VBCSCompiler.dll")).filter(|it| it.exists())?;
        let lease = tempfile::Builder::new().prefix("provegreen-").tempdir().ok()?;
        let name = format!("provegreen-compiler-{:x}", fastrand::u64(..));
        let process = Process::shell(KEEPER, root)
            .args(["sh".as_ref(), lease.path()])
            .args([sdk.parent()?.with_file_name("dotnet"), server])
            .arg(format!("-pipename:{name}"));
        let log = lease.path().join("log");
        let keeper = thread::spawn(move || drop(process.run(&log, Duration::MAX)));
        Some(Self { name, lease: Some(lease), keeper: Some(keeper) })
    }
}

impl Drop for CompilerServer {
    fn drop(&mut self) {
        self.lease.take();
        self.keeper.take().map(JoinHandle::join);
        // Roslyn puts its socket here, whatever TMPDIR says.
        let _ = fs::remove_file(Path::new("/tmp").join(&self.name));
    }
}
