//! What .NET's tools install, build and cache.

use std::path::{Path, PathBuf};

use crate::paths;
use crate::pattern::Words;
use crate::process::ToolNeeds;
use crate::stack::common::ecosystem::{Builds, Caches, Ecosystem, Packages};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    own_package_files: Words(""),
    files_with_paths: Words("*.csproj *.fsproj *.props *.sln *.slnx"),
    holds_dependencies: |_, _| false,
    packages: Packages::NONE,
    builds: Builds { native_sources: Words("cs"), output_folders: OUTPUT_FOLDERS, ..Builds::NONE },
    caches: Caches {
        is_cache: |top, path, is_folder| is_folder && is_output(top, path),
        ..Caches::NONE
    },
    sandbox: ToolNeeds {
        user_caches: Words(""),
        downloads: &[
            ("NUGET_PACKAGES", ".nuget/packages", &[""]),
            ("XDG_DATA_HOME", ".local/share", &["NuGet"]),
        ],
        lock_folders,
        temporary_option: None,
    },
};

const OUTPUT_FOLDERS: Words = Words("bin obj");

fn is_output(top: &Path, folder: &str) -> bool {
    let is_project = |file: &Path| {
        file.extension().is_some_and(|it| it == "csproj" || it == "fsproj" || it == "vbproj")
    };
    let beside = || top.join(paths::folder(folder)).read_dir().into_iter().flatten().flatten();
    OUTPUT_FOLDERS.has(paths::file_name(folder)) && beside().any(|it| is_project(&it.path()))
}

/// .NET keeps its named locks in these, whatever TMPDIR says.
fn lock_folders() -> Vec<PathBuf> {
    let own = format!("/tmp/.dotnet-uid{}", rustix::process::geteuid().as_raw());
    ["/tmp/.dotnet".into(), PathBuf::from(own)].into_iter().filter(|it| !it.is_symlink()).collect()
}
