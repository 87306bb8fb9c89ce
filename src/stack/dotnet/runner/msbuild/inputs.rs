//! The files and variables that decide how MSBuild evaluates a solution.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;

use super::super::listing::{ends_in, is_project};
use crate::harness::files::{self, Entry};
use crate::harness::formats;
use crate::paths;
use crate::pattern::{groups, is_one_of, matches};

const ENDINGS: &[&str] = &[
    "proj",
    "proj.user",
    ".projitems",
    ".props",
    ".targets",
    ".rsp",
    "global.json",
    "nuget.config",
    "packages.lock.json",
];
const SOURCES: &[&str] = &[".cs", ".fs", ".vb"];
/// MSBuild and NuGet look for these in each folder above a project.
const ABOVE: &str = "directory.build.props directory.build.targets directory.build.rsp \
                     directory.packages.props global.json nuget.config";
/// The SDK reads these, even if no project names them.
const SDK_VARIABLES: &str =
    "ARTIFACTSPATH CONFIGURATION DOTNET_ROLL_FORWARD OUTDIR OUTPUTPATH PLATFORM RUNTIMEIDENTIFIER";
const OWN_STEP: &str = r#"(?i)(Targets|Name)\s*=\s*["'][^"']*\b(VSTest|ComputeRunArguments)\b"#;
const OWN_TARGET: &str = r"(?i)<(Target|PreBuildEvent|PostBuildEvent)\b";

pub struct Inputs {
    texts: BTreeMap<PathBuf, String>,
    variables: BTreeMap<String, String>,
    /// A pattern in a project may take in a new one.
    source_folders: BTreeSet<String>,
    /// Of all but the project files.
    pub shared_digest: String,
    /// `global.json` asks `dotnet test` to speak Microsoft.Testing.Platform and not VSTest.
    pub wants_platform: bool,
    pub has_own_steps: bool,
    pub has_own_targets: bool,
    /// The options that MSBuild would find for the solution.
    pub response_file: Option<PathBuf>,
}

impl Inputs {
    pub fn read(root: &Path, top: &Path) -> Self {
        let is_skipped = |it: &Entry| {
            is_one_of(it.name(), ".git bin obj node_modules") || it.name().contains(".nuget.g.")
        };
        let entries = files::below(top, files::ANY_DEPTH, is_skipped).filter(|it| !it.is_folder);
        let (own, others): (Vec<_>, Vec<_>) = entries.partition(|it| ends_in(&it.path, ENDINGS));
        let above = top.ancestors().skip(1).flat_map(|folder| {
            let names = files::names_in(folder).filter(|it| is_one_of(&it.to_lowercase(), ABOVE));
            names.map(|name| folder.join(name))
        });
        let with_text = |path: PathBuf| (path.clone(), formats::read(&path).unwrap_or_default());
        let paths = own.iter().map(|it| top.join(&it.path)).chain(above);
        let mut texts: BTreeMap<_, _> = paths.map(with_text).collect();

        // A project can import or read any file that it names, and ask whether a source exists.
        let is_separator = |c: char| !c.is_alphanumeric() && !"._-".contains(c);
        let words: BTreeSet<_> = texts.values().flat_map(|it| it.split(is_separator)).collect();
        let named = others.iter().filter(|it| words.contains(it.name())).map(|it| {
            let (path, is_source) = (top.join(&it.path), ends_in(&it.path, SOURCES));
            if is_source { (path, String::new()) } else { with_text(path) }
        });
        let named: Vec<_> = named.collect();
        texts.extend(named);

        let used = texts.values().flat_map(|text| groups(r"\$\((\w+)", text));
        let used: BTreeSet<_> = used.map(|[name]| name.to_uppercase()).collect();
        let variables = env::vars_os().filter_map(|(name, value)| {
            let name = name.into_string().ok()?.to_uppercase();
            let counts = used.contains(&name)
                || name.starts_with("NUGET_")
                || is_one_of(&name, SDK_VARIABLES);
            counts.then(|| (name, value.to_string_lossy().into_owned()))
        });
        let sources = others.iter().filter(|it| ends_in(&it.path, SOURCES));
        let nearest = |name| root.ancestors().find_map(|it| texts.get_key_value(&it.join(name)));
        let shared = texts.iter().filter(|(path, _)| !is_project(&path.to_string_lossy()));
        let shared = shared.filter(|(path, _)| ends_in(&path.to_string_lossy(), ENDINGS));
        Self {
            variables: variables.collect(),
            source_folders: sources.map(|it| paths::folder(&it.path).to_owned()).collect(),
            shared_digest: digest(Vec::from_iter(shared)),
            wants_platform: nearest("global.json").is_some_and(|(_, text)| names_platform(text)),
            has_own_steps: texts.values().any(|text| matches(OWN_STEP, text)),
            has_own_targets: texts.values().any(|text| matches(OWN_TARGET, text)),
            response_file: nearest("Directory.Build.rsp").map(|it| it.0.clone()),
            texts,
        }
    }

    /// Changes with any of them, and with `more`.
    pub fn fingerprint(&self, more: impl Hash) -> String {
        digest((&self.texts, &self.variables, &self.source_folders, more))
    }
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

fn names_platform(global_json: &str) -> bool {
    let runner = || {
        let parsed = jsonc_parser::parse_to_value(global_json, &ParseOptions::default()).ok()??;
        let jsonc_parser::JsonValue::Object(settings) = parsed else { return None };
        Some(settings.get_object("test")?.get_string("runner")?.to_lowercase())
    };
    runner().is_some_and(|it| it == "microsoft.testing.platform")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{folder_with, write_files};

    #[test]
    fn an_answer_holds_until_a_file_changes_that_a_project_could_read() {
        let project = "<Project><Import Project='../../.eng/tests.xml' /></Project>";
        let folder = folder_with(&[
            ("top/app/A/A.csproj", project),
            ("top/app/A/B.cs", ""),
            ("top/.eng/tests.xml", ""),
        ]);
        let top = folder.path().join("top");
        let now = || Inputs::read(&top.join("app"), &top).fingerprint(());
        for (path, counts) in [
            ("top/app/A/A.cs", false),
            ("top/app/Shared/A.cs", true),
            ("top/app/A/obj/A.props", false),
            ("top/.eng/tests.xml", true),
            ("top/Directory.Packages.props", true),
            ("NuGet.Config", true),
        ] {
            let before = now();
            write_files(folder.path(), &[(path, "new")]);
            assert_eq!(now() != before, counts, "{path}");
        }
    }

    #[test]
    fn a_target_framework_is_no_target_of_a_projects_own() {
        let has_own = |element| {
            let folder = folder_with(&[("A.csproj", element)]);
            Inputs::read(folder.path(), folder.path()).has_own_targets
        };
        let elements = ["<TargetFramework>", "<Target Name='Copy'>", "<PostBuildEvent>"];
        assert_eq!(elements.map(has_own), [false, true, true]);
    }

    #[test]
    fn only_the_nearest_global_json_chooses_the_platform() {
        let on = r#"{ /* why */ "test": { "runner": "Microsoft.Testing.Platform" } }"#;
        let off = r#"{ /* "test": { "runner": "Microsoft.Testing.Platform" } */ }"#;
        let folder = folder_with(&[("global.json", on), ("a/x", ""), ("b/global.json", off)]);
        let wants = |root| Inputs::read(&folder.path().join(root), folder.path()).wants_platform;
        assert_eq!(["a", "b"].map(wants), [true, false]);
    }
}
