//! Being started by `uvx` or `npx`, which put a folder of their own on `PATH` for one command.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// `uvx` puts its environment first on `PATH`, where the project's tests would find a Python
/// without their packages. This starts the program again with that folder last.
pub fn leave_uvx() {
    if env::var_os("UV").is_none() {
        return;
    }
    let (Ok(program), Some(path)) = (env::current_exe(), env::var_os("PATH")) else { return };
    // `uv run` starts it in the project's own environment, and names that.
    let active = env::var_os("VIRTUAL_ENV").and_then(|it| fs::canonicalize(it).ok());
    if active.is_some_and(|it| program.starts_with(it)) {
        return;
    }
    let is_own = |folder: &PathBuf| {
        is_environment(folder) && folder.canonicalize().ok().as_deref() == program.parent()
    };
    let (own, others): (Vec<_>, Vec<_>) = env::split_paths(&path).partition(is_own);
    if let Ok(moved) = env::join_paths(others.into_iter().chain(own))
        && moved != path
    {
        // It returns only if it fails, and then the old order has to do.
        let _ = Command::new(program).args(env::args_os().skip(1)).env("PATH", moved).exec();
    }
}

/// Whether a shell will still find provegreen by its name once this command has ended.
pub fn stays_on_path() -> bool {
    let is_lent = |program: &PathBuf| {
        program.parent().is_some_and(|folder| {
            let is_of_uv = env::var_os("UV").is_some() && is_environment(folder);
            is_of_uv || folder.ends_with(".bin")
        })
    };
    which::which_all(env!("CARGO_PKG_NAME")).is_ok_and(|mut all| all.any(|it| !is_lent(&it)))
}

fn is_environment(programs: &Path) -> bool {
    programs.with_file_name("pyvenv.cfg").exists()
}
