//! The linters, type checkers and other checks for Java.

use crate::stack::common::checks::{Checks, Job, Marker, Scope, marker, tool};

const GRADLE: &str = "build.gradle build.gradle.kts";

#[rustfmt::skip]
pub const CHECKS: Checks = Checks {
    extensions: "java kt",
    tools: &[
        tool("checkstyle", Job::Lint, r"(mvnw?|gradlew?) .*checkstyle\S*|checkstyle", &[
            ("checkstyle*.xml *suppressions.xml", ""), ("pom.xml", r"checkstyle-plugin\]\.(configuration|executions)|properties\.checkstyle\.(skip|fail)")]),
        tool("pmd", Job::Lint, r"(mvnw?|gradlew?) .*pmd\S*", &[
            ("pmd*.xml ruleset.xml", ""), ("pom.xml", r"pmd-plugin\]\.(configuration|executions)|properties\.pmd\.(skip|fail)")]),
        tool("spotbugs", Job::Lint, r"(mvnw?|gradlew?) .*spotbugs\S*", &[
            ("spotbugs*.xml findbugs*.xml", ""), ("pom.xml", r"spotbugs-maven-plugin\]\.(configuration|executions)|properties\.spotbugs\.(skip|fail)")]),
        tool("javac", Job::Types, r"javac|(mvnw?|gradlew?) .*compile\S*", &[
            ("pom.xml", r"compiler-plugin\]\.configuration\.(failOnWarning|compilerArgs)|properties\.maven\.compiler\.failOnWarning"),
            (GRADLE, r"(?i)ignoreFailures|max(Warnings|Errors)|warningsAsErrors|-Werror|-Xlint|(checkstyle|pmd|spotbugs)\w*\.enabled")]),
        tool("spotless", Job::Format, r"(mvnw?|gradlew?) .*spotless:?check", &[]),
        tool("the tests", Job::Test, r"mvnw? (\S+ )*(test|verify|package|install)|gradlew? (\S+ )*\S*(test|check|build)", &[]),
        tool("coverage", Job::Coverage, r"(mvnw?|gradlew?) .*jacoco(:check|\w*verification)", &[
            ("pom.xml", r"jacoco-maven-plugin\].*\.minimum$"), (GRADLE, "^minimum$")]),
    ],
    signs: "Suppress CHECKSTYLE NOPMD",
    markers: &[
        marker("javac checkstyle pmd spotbugs", Scope::Spot, r"(?s)^@(?:[\w.]+\.)?Suppress(?:FB)?Warnings\s*\((.*)\)"),
        Marker { then: r"CHECKSTYLE[:.]\s*ON", ..marker("checkstyle", Scope::Spot, r"CHECKSTYLE[:.]\s*OFF:?[ ]*([\w|]*)") },
        marker("checkstyle", Scope::File, r"CHECKSTYLE[:.]\s*OFF:?[ ]*([\w|]*)"),
        marker("pmd", Scope::Spot, r"^//\s*(NOPMD)"),
    ],
    linters: &[],
    program_folders: "",
    script_runners: &[],
    formats: &[],
    project_files: "pom.xml build.gradle*",
    narrowing_flags: |program| if program.contains("gradle") { "-x --exclude-task --tests" } else { "" },
};
