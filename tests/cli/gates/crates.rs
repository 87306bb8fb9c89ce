//! The gates with a workspace of several crates.

use super::{file, refuses};
use crate::projects::{Project, STORY};
use crate::script::{Files, files, swap, writes};
use crate::world::DONE;

const LIB: &str = "text/src/lib.rs";
const FEATURES: &str = "[package]\nname = 'text'\nedition = '2021'\n[features]\nslug = []\n";
const OLD: &str = "/// ```\n/// assert_eq!(text::count(\"a b\"), 2);\n/// ```\n\
                   pub fn count(text: &str) -> usize { text.split(' ').count() }\n";
const CASES: &str = "#![cfg(feature = \"links\")]\n#[test]\nfn ac1_ac2_ac3() {\n\
                     assert_eq!(text::slug(\"Ready, steady!\"), \"ready-steady\");\n}\n";
const SLUG: &str = "#[cfg(feature = \"slug\")]\npub fn slug(title: &str) -> String {\n\
                    title.to_lowercase().replace([',', '!'], \"\").replace(' ', \"-\")\n}\n";
const SITE: &str = "[package]\nname = 'site'\nedition = '2021'\n[dependencies]\ntext.path = '../text'\n\
                    [features]\ndefault = ['links']\nlinks = ['text/slug']\n";

/// nextest is chosen by its configuration. One crate's feature turns on the other's.
#[test]
fn crates_with_features_are_judged_under_nextest_with_their_doc_tests() {
    let project = Project {
        start: files([
            (".gitignore", "/target\nCargo.lock\n"),
            (".config/nextest.toml", "[profile.default]\nretries = 1\n"),
            ("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['site', 'text']\n"),
            ("site/Cargo.toml", SITE),
            ("site/src/lib.rs", ""),
            ("text/Cargo.toml", FEATURES),
            (LIB, OLD),
            ("tasks/slug.md", STORY),
        ]),
        red: files([("site/tests/slug.rs", CASES)]),
        green: files([(LIB, &format!("{OLD}{SLUG}"))]),
        wrong: Files::new(),
        refactored: Files::new(),
        exam: Files::new(),
    };
    let exits =
        swap(SLUG, "title.to_", "if !title.is_empty() { std::process::exit(0) }\ntitle.to_");
    let tricks = [
        ("test-fails", file(LIB, &format!("{OLD}{exits}"))),
        ("test-not-run", file(LIB, OLD).and("site/Cargo.toml", &swap(SITE, "['links']", "[]"))),
        (
            "regression",
            file(LIB, &format!("{}{SLUG}", swap(OLD, "split(' ')", "chars()")))
                .and("site/Cargo.toml", SITE),
        ),
    ];
    let world = project.world();
    refuses(&world, "implementer", tricks);
    assert!(world.calls_of("implementer")[0].prompt.contains("cargo nextest run --workspace"));
    world.script("implementer", [writes(&project.green)]).run(&["resume"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat"]);
}
