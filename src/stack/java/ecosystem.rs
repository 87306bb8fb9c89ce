//! What Maven and Gradle install, build and cache.

use std::path::Path;

use crate::paths::file_name;
use crate::pattern::Words;
use crate::process::ToolNeeds;
use crate::stack::common::ecosystem::{Builds, Caches, Ecosystem, Packages, lies_beside};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    own_package_files: Words(""),
    files_with_paths: Words("*.gradle *.gradle.kts *pom.xml"),
    holds_dependencies: |place, name| {
        is_build_tools_folder(name, |file| place.join("..").join(file).exists())
    },
    packages: Packages::NONE,
    builds: Builds {
        built_from: |file| {
            file.is_compiled_to(Words("class jar")).then_some(Words("groovy java kt scala"))
        },
        is_compilers_folder,
        ..Builds::NONE
    },
    caches: Caches::NONE,
    sandbox: ToolNeeds {
        user_caches: Words(""),
        downloads: &[
            (
                "GRADLE_USER_HOME",
                ".gradle",
                &["caches", "daemon", "native", "wrapper", "workers", ".tmp"],
            ),
            ("MAVEN_USER_HOME", ".m2", &["repository", "wrapper"]),
        ],
        lock_folders: Vec::new,
        temporary_option: Some(("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=")),
    },
};

fn is_compilers_folder(top: &Path, folder: &str) -> bool {
    is_build_tools_folder(file_name(folder), |file| lies_beside(top, folder, file))
}

fn is_build_tools_folder(name: &str, is_beside: impl Fn(&str) -> bool) -> bool {
    match name {
        ".gradle" => true,
        "target" => is_beside("pom.xml"),
        "build" => is_beside("build.gradle") || is_beside("build.gradle.kts"),
        _ => false,
    }
}
