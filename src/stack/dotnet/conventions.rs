//! How .NET solutions are laid out.

use super::syntax::CSharp;
use crate::paths::file_name;
use crate::pattern::Words;
use crate::stack::common::conventions::{
    Conventions, LoadUnit, Manifests, PackageList, Scoping, TestStyle, Tests,
};
use crate::stack::common::placement::{Placement, package_of};
use crate::stack::common::test_paths::stem_ends_in;

pub const CONVENTIONS: Conventions = Conventions {
    language: Some(&CSharp),
    unparsed_code: Words(""),
    folder_modules: Words(""),
    package_markers: Words(""),
    manifests: Manifests {
        files: Words(""),
        even_among_tests: Words(
            "Directory.Build.props Directory.Packages.props packages.lock.json *.csproj *.fsproj \
             *.vbproj *.sln *.slnx",
        ),
        // A single project is no root, since its tests lie beside its folder.
        root_markers: Words("*.sln *.slnx"),
        package_lists: &[(
            Words("*.csproj *.props"),
            PackageList::Pattern(r#"<PackageReference\s[^>]*?Include="([^"]+)""#),
        )],
        library_folders: Words(""),
    },
    tests: Tests {
        is_test_name: |path| Some(stem_ends_in(path, &["Tests"])),
        inline_marks: Words(""),
        declarers: |_| Vec::new(),
        needs_inline_tests: |_, _, _| false,
        new_file,
        load_unit: |_| LoadUnit::Project,
        are_picked_by_name: false,
        folder_setup: None,
        shared_folder: None,
        style: TestStyle {
            naming: "Method_Scenario_Outcome",
            fixtures: "fields set in the constructor",
            clock_name: "_fakeClock",
        },
    },
    scoping: Scoping { has_overloads: true, ..Scoping::PLAIN },
    writing_names: Words(
        "File Directory FileInfo DirectoryInfo FileStream StreamWriter Process SaveChanges \
         SaveChangesAsync",
    ),
    usual_commands: &["dotnet build", "dotnet run", "dotnet test"],
    lacks_only_own_names: |_| false,
};

fn new_file(place: &Placement) -> String {
    let project = file_name(package_of(place.target, place.files, ".csproj").trim_end_matches('/'));
    format!("tests/{project}.Tests/{}Tests.cs", place.name(""))
}
