//! What steers a child process besides its arguments.

use std::env;
use std::path::PathBuf;

/// A shell changes these between any two commands.
const VOLATILE_VARIABLES: &[&str] = &["_", "OLDPWD", "PWD", "SHLVL"];

/// A text that changes with the variables, and with the size or time of this program, of a folder
/// on `PATH` or of one of `places`.
pub fn surroundings(places: Vec<PathBuf>) -> String {
    let mut variables: Vec<_> = env::vars_os().collect();
    variables.retain(|(name, _)| !VOLATILE_VARIABLES.iter().any(|it| name == it));
    variables.sort();
    let programs = env::var_os("PATH").unwrap_or_default();
    let places = env::split_paths(&programs).chain(env::current_exe()).chain(places);
    let versions = places.filter_map(|place| {
        let found = place.metadata().ok()?;
        Some((place, found.len(), found.modified().ok()))
    });
    format!("{:?}", (variables, Vec::from_iter(versions)))
}
