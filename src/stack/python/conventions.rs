//! How Python projects are laid out.

use super::syntax::Python;
use crate::paths::{extension, stem};
use crate::pattern::Words;
use crate::stack::common::conventions::{
    Conventions, LoadUnit, Manifests, PackageList, Scoping, TestStyle, Tests,
};
use crate::stack::common::placement::Placement;
use crate::stack::common::test_paths::stem_ends_in;

pub const CONVENTIONS: Conventions = Conventions {
    language: Some(&Python),
    unparsed_code: Words(""),
    folder_modules: Words("__init__"),
    package_markers: Words("__init__.py"),
    manifests: Manifests {
        files: Words("Pipfile pyproject.toml setup.cfg tox.ini"),
        even_among_tests: Words("requirements*.txt"),
        root_markers: Words("pyproject.toml pytest.ini setup.cfg setup.py tox.ini"),
        package_lists: &[(
            Words("requirements*.txt"),
            PackageList::Pattern(r"(?m)^([A-Za-z0-9][\w.-]*)"),
        )],
        library_folders: Words("site-packages"),
    },
    tests: Tests {
        is_test_name,
        inline_marks: Words(""),
        declarers: |_| Vec::new(),
        needs_inline_tests: |_, _, _| false,
        new_file,
        load_unit,
        are_picked_by_name: true,
        folder_setup: Some("conftest.py"),
        shared_folder: None,
        style: TestStyle {
            naming: "test_method_scenario",
            fixtures: "fixtures that tests ask for by name",
            clock_name: "fake_clock",
        },
    },
    scoping: Scoping {
        glob_imports_win: true,
        injects_fixtures: true,
        imports_own_modules_by_name: true,
        imports_any_name: true,
        may_be_private: |stem| stem.starts_with('_') && !stem.ends_with("__"),
        re_exports: &["__all__"],
        harmless_statements: &["sys.path.insert(", "sys.path.append(", "if __name__ =="],
        ..Scoping::PLAIN
    },
    writing_names: Words(
        "os shutil pathlib subprocess open ctypes sqlite3 sqlalchemy write_text write_bytes \
         to_csv rmtree",
    ),
    usual_commands: &[
        ".venv/bin/python -m pytest",
        ".venv/bin/python -m unittest",
        ".venv/bin/python manage.py test",
        "poetry run pytest",
        "pytest",
        "python -m pytest",
        "python -m unittest",
        "python manage.py test",
        "python3 -m pytest",
        "python3 -m unittest",
        "python3 manage.py test",
        "uv run pytest",
    ],
    lacks_only_own_names: |_| false,
};

fn is_test_name(path: &str) -> Option<bool> {
    let is_marked = stem(path).starts_with("test_") || stem_ends_in(path, &["_test", "_tests"]);
    (extension(path) == "py")
        .then(|| is_marked || matches!(stem(path), "test" | "tests" | "conftest"))
}

fn new_file(place: &Placement) -> String {
    format!("{}test_{}.py", place.usual_folder().unwrap_or("tests/"), place.name("_"))
}

/// Each test file is loaded on its own.
fn load_unit(path: &str) -> LoadUnit {
    if path.ends_with("conftest.py") { LoadUnit::Unknown } else { LoadUnit::File }
}
