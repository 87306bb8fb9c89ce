//! How a stack's projects are laid out, and what its language allows.

use super::placement::Placement;
use super::test_paths;
use crate::paths;
use crate::pattern::Words;
use crate::syntax::file::Language;
use crate::syntax::{Outline, Source};

/// A name in a list of files may hold one `*`.
pub struct Conventions {
    /// A file belongs to the stack whose language has a grammar for its extension.
    pub language: Option<&'static dyn Language>,
    /// The extensions of code that is built along with it, and is not parsed.
    pub unparsed_code: Words,
    /// The stems of files that stand for their folder, as `index` does.
    pub folder_modules: Words,
    /// Files that only make their folder a package.
    pub package_markers: Words,
    pub manifests: Manifests,
    pub tests: Tests,
    pub scoping: Scoping,
    /// The modules, types and calls through which code gets at files, programs and databases.
    pub writing_names: Words,
    /// Commands that build or test a project, which a coding agent may run without asking.
    pub usual_commands: &'static [&'static str],
    /// Whether a failed build step's output complains only of names that the project has yet to define.
    pub lacks_only_own_names: fn(&str) -> bool,
}

pub struct Manifests {
    /// The files that name dependencies.
    pub files: Words,
    /// Those that are manifests even among the tests, which need packages too.
    pub even_among_tests: Words,
    /// A folder with one of these is the root of a project.
    pub root_markers: Words,
    /// Files, and where they list packages.
    pub package_lists: &'static [(Words, PackageList)],
    /// The folders that hold installed libraries.
    pub library_folders: Words,
}

pub enum PackageList {
    /// Under any key that ends in `dependencies`.
    JsonTables,
    TomlTables,
    /// In the group of a regular expression.
    Pattern(&'static str),
}

type PathAndText = (String, String);

pub struct Tests {
    /// What the name of one of the stack's files says. With `None`, it could be expected output.
    pub is_test_name: fn(&str) -> Option<bool>,
    /// A file of code holds tests only if it has one of these words.
    pub inline_marks: Words,
    /// The files that may declare the file at this path to be test-only.
    pub declarers: fn(&str) -> Vec<String>,
    /// Whether only tests within a file can reach it, given all files and its declarers.
    pub needs_inline_tests: fn(&str, &[String], &[PathAndText]) -> bool,
    /// The path for a new file of tests.
    pub new_file: fn(&Placement) -> String,
    /// Which tests are loaded together with the file at this path.
    pub load_unit: fn(&str) -> LoadUnit,
    /// The runners can leave out the other tests of a file, given the names that its outline has.
    pub are_picked_by_name: bool,
    /// The runner loads a file of this name for all tests in and below its folder.
    pub folder_setup: Option<&'static str>,
    pub shared_folder: Option<SharedFolder>,
    pub style: TestStyle,
}

/// A top-level folder that holds the tests in some projects, and code in others.
pub struct SharedFolder {
    pub name: &'static str,
    /// What a file imports or, for a manifest, publishes: paths from the root, perhaps without an
    /// extension, and the names of packages.
    pub paths_used_by: fn(&str, &str) -> Vec<String>,
    /// Whether a file surely only sets a tool up, so that what it imports need not be the product.
    pub is_for_a_tool: fn(&str) -> bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadUnit {
    File,
    Folder,
    Project,
    /// Only the results of a run show it.
    Unknown,
}

/// How new tests are written where a project has no habits of its own.
pub struct TestStyle {
    pub naming: &'static str,
    pub fixtures: &'static str,
    pub clock_name: &'static str,
}

/// How names are found, and so how a new definition can change what an old test sees.
pub struct Scoping {
    /// Functions may share a name if their parameters differ.
    pub has_overloads: bool,
    /// A glob import replaces the names that were there before it.
    pub glob_imports_win: bool,
    /// A test is handed the nearest fixture of the name that it asks for.
    pub injects_fixtures: bool,
    /// The project's own modules are imported by name, just as libraries are.
    pub imports_own_modules_by_name: bool,
    /// Code can import a file that is named like a test.
    pub imports_any_name: bool,
    /// The words with which the path of an import can begin, in place of a module's name.
    pub own_roots: Words,
    /// Whether a module with this stem is private while no other passes it on.
    pub may_be_private: fn(&str) -> bool,
    /// How lines begin that pass names on from another module.
    pub re_exports: &'static [&'static str],
    /// Built-in names that checks rest on, and that the code could define anew for its tests.
    pub redefinable_names: Words,
    /// How statements begin that change nothing for the tests around them.
    pub harmless_statements: &'static [&'static str],
}

impl Scoping {
    /// A name means what was defined or imported under it, and nothing else.
    pub const PLAIN: Self = Self {
        has_overloads: false,
        glob_imports_win: false,
        injects_fixtures: false,
        imports_own_modules_by_name: false,
        imports_any_name: false,
        own_roots: Words(""),
        may_be_private: |_| true,
        re_exports: &[],
        redefinable_names: Words(""),
        harmless_statements: &[],
    };
}

impl Conventions {
    pub fn parses(&self, path: &str) -> bool {
        self.language.is_some_and(|it| it.grammar(paths::extension(path)).is_some())
    }

    /// Whether convention marks `path` as a test, or as its support: fixtures, snapshots, mocks.
    pub fn is_test_path(&self, path: &str) -> bool {
        test_paths::is_test(path, self.tests.is_test_name)
    }

    pub fn source<'a>(&self, path: &'a str, text: &'a str) -> Option<Source<'a>> {
        Some(Source {
            language: self.language?,
            path,
            text,
            is_test: self.is_test_path(path),
            is_in_test_folder: test_paths::is_test_folder(paths::folder(path)),
        })
    }

    pub fn outline(&self, path: &str, text: &str) -> Option<Outline> {
        self.source(path, text)?.read(crate::syntax::outline_of)
    }
}
