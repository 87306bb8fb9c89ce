//! How Go projects are laid out.

use super::syntax::{BUILT_IN, Go};
use crate::pattern::Words;
use crate::stack::common::conventions::{
    Conventions, LoadUnit, Manifests, PackageList, Scoping, TestStyle, Tests,
};
use crate::stack::common::placement::folder_of;
use crate::stack::common::test_paths::stem_ends_in;

pub const CONVENTIONS: Conventions = Conventions {
    language: Some(&Go),
    unparsed_code: Words(""),
    folder_modules: Words(""),
    package_markers: Words(""),
    manifests: Manifests {
        files: Words("go.mod go.sum go.work go.work.sum"),
        even_among_tests: Words(""),
        root_markers: Words("go.mod go.work"),
        package_lists: &[(
            Words("go.mod"),
            PackageList::Pattern(r"(?m)^\s*(?:require\s+)?(\S+/\S+) v\d"),
        )],
        library_folders: Words(""),
    },
    tests: Tests {
        is_test_name: |path| Some(stem_ends_in(path, &["_test"])),
        inline_marks: Words(""),
        declarers: |_| Vec::new(),
        needs_inline_tests: |_, _, _| false,
        new_file: |place| format!("{}{}_test.go", folder_of(place.target), place.name("_")),
        load_unit,
        are_picked_by_name: true,
        folder_setup: None,
        shared_folder: None,
        style: TestStyle {
            naming: "TestMethod_Scenario",
            fixtures: "helper functions that tests call",
            clock_name: "fakeClock",
        },
    },
    scoping: Scoping { may_be_private: |_| false, redefinable_names: BUILT_IN, ..Scoping::PLAIN },
    writing_names: Words("os ioutil exec syscall sql"),
    usual_commands: &["go build", "go test"],
    lacks_only_own_names: |_| false,
};

/// Go compiles the tests of a folder together.
fn load_unit(path: &str) -> LoadUnit {
    if path.ends_with("_test.go") { LoadUnit::Folder } else { LoadUnit::Unknown }
}
