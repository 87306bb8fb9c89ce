//! How Java projects are laid out.

use super::syntax::Java;
use crate::pattern::Words;
use crate::stack::common::conventions::{
    Conventions, LoadUnit, Manifests, PackageList, Scoping, TestStyle, Tests,
};
use crate::stack::common::placement::{Placement, folder_of};

pub const CONVENTIONS: Conventions = Conventions {
    language: Some(&Java),
    unparsed_code: Words("kt groovy scala"),
    folder_modules: Words(""),
    package_markers: Words(""),
    manifests: Manifests {
        files: Words(
            "build.gradle build.gradle.kts gradle.properties libs.versions.toml pom.xml \
             settings.gradle settings.gradle.kts",
        ),
        even_among_tests: Words(""),
        root_markers: Words(
            "build.gradle build.gradle.kts pom.xml settings.gradle settings.gradle.kts",
        ),
        package_lists: &[
            (Words("*.gradle *.kts"), PackageList::Pattern(r#"["']([\w.-]+:[\w.-]+)[:"']"#)),
            (Words("pom.xml"), PackageList::Pattern(r"(?s)<dependency>.*?<artifactId>([^<]+)")),
        ],
        library_folders: Words(""),
    },
    tests: Tests {
        is_test_name: |_| None,
        inline_marks: Words(""),
        declarers: |_| Vec::new(),
        needs_inline_tests: |_, _, _| false,
        new_file,
        load_unit: |_| LoadUnit::Unknown,
        are_picked_by_name: false,
        folder_setup: None,
        shared_folder: None,
        style: TestStyle {
            naming: "methodScenarioOutcome",
            fixtures: "fields set before each test",
            clock_name: "fakeClock",
        },
    },
    scoping: Scoping { has_overloads: true, ..Scoping::PLAIN },
    writing_names: Words(
        "File Files FileUtils FileWriter FileOutputStream PrintWriter RandomAccessFile \
         ProcessBuilder Runtime",
    ),
    usual_commands: &["./gradlew test", "./mvnw test", "gradle test", "mvn test"],
    lacks_only_own_names: |_| false,
};

fn new_file(place: &Placement) -> String {
    let folder = folder_of(place.target).replacen("src/main/", "src/test/", 1);
    format!("{folder}{}Test.java", place.name(""))
}
