//! What compilers leave: Cargo's, Go's, Maven's, Gradle's, .NET's, Erlang's and C's.

use std::path::Path;

use super::{Ecosystem, IgnoredFile, NOTHING};
use crate::paths;

pub(super) const COMPILED: Ecosystem =
    Ecosystem { manifests: &["Cargo.toml", "go.mod"], built_from, ..NOTHING };

const NATIVE: &[&str] = &["a", "dll", "dylib", "exe", "node", "o", "so", "wasm"];
const NATIVE_SOURCES: &[&str] = &[
    "c", "cc", "cpp", "cs", "cu", "cxx", "f90", "go", "h", "hpp", "m", "pxd", "pyx", "rs", "swift",
    "zig",
];

fn built_from(file: &IgnoredFile) -> &'static [&'static str] {
    let sources: &[&str] = match paths::extension(file.path) {
        "class" | "jar" => &["groovy", "java", "kt", "scala"],
        "beam" => &["erl", "ex"],
        "" if file.is_program => NATIVE_SOURCES,
        other if NATIVE.contains(&other) => NATIVE_SOURCES,
        _ => return &[],
    };
    if file.is_loose() || file.is_in_build_folder() { sources } else { &[] }
}

/// A folder in which a compiler keeps track of its own work. Each copy has one of its own.
pub fn is_compilers_folder(top: &Path, folder: &str) -> bool {
    let beside = |names: &[&str]| {
        names.iter().any(|name| top.join(paths::folder(folder)).join(name).exists())
    };
    match paths::file_name(folder) {
        ".gradle" => true,
        "target" if beside(&["Cargo.toml", "pom.xml"]) => true,
        "build" if beside(&["build.gradle", "build.gradle.kts"]) => true,
        _ => top.join(folder).join(".rustc_info.json").exists(),
    }
}

pub(super) fn is_dotnet_output(top: &Path, folder: &str) -> bool {
    let is_project = |file: &Path| {
        file.extension().is_some_and(|it| it == "csproj" || it == "fsproj" || it == "vbproj")
    };
    let beside = || top.join(paths::folder(folder)).read_dir().into_iter().flatten().flatten();
    matches!(paths::file_name(folder), "bin" | "obj") && beside().any(|it| is_project(&it.path()))
}
