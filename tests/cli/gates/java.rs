//! The gates with Maven and Gradle, offline. A start of either takes seconds, so one story serves
//! each: its false greens first, then the honest one.

use super::{file, refuses};
use crate::projects::STORY;
use crate::script::{Files, files, swap};
use crate::world::{DONE, Ran, World, tool};

const SOURCE: &str = "src/main/java/blog/Slug.java";
const TESTS: &str = "src/test/java/blog/SlugTest.java";
const RED: &str = r#"package blog;

import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.*;

class SlugTest {
    @Test
    @DisplayName("AC-1 and AC-2: joins words")
    void joinsWords() {
        assertEquals("ready-steady", Slug.slug("Ready, steady!"));
    }

    @Nested
    class Errors {
        @Test
        void ac3NeedsALetter() {
            assertThrows(IllegalArgumentException.class, () -> Slug.slug("?!"));
        }
    }
}
"#;
const GREEN: &str = r#"String slug = title.toLowerCase().replaceAll("[^a-z0-9]+", " ").trim();
        if (slug.isEmpty()) {
            throw new IllegalArgumentException("no letter or digit");
        }
        return slug.replace(' ', '-');"#;

fn code(body: &str) -> String {
    format!(
        "package blog;\n\npublic interface Slug {{\n    static String slug(String title) {{\n        \
         {body}\n    }}\n}}\n"
    )
}

/// The test-writer gives no stub, so red is a compile error.
fn world(mut build: Files) -> World {
    build.extend(files([("tasks/slug.md", STORY)]));
    let mut world = World::new(&build);
    let quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";
    world.variables.push(("JAVA_TOOL_OPTIONS".into(), quick_start.into()));
    world.script("test-writer", [file(TESTS, RED)]);
    world
}

/// Java's temporary folder has to be writable in the mutants' sandbox.
fn kills_a_confined_mutant(world: &World) {
    let (source, tests) = ("src/main/java/blog/Fee.java", "src/test/java/blog/FeeTest.java");
    let code = "package blog;\n\nclass Fee {\n    static int of(int n) {\n        return n * 3;\n    }\n}\n";
    let test = "package blog;\n\nclass FeeTest {\n    @org.junit.jupiter.api.Test\n    \
                void rate() throws Exception {\n        java.io.File.createTempFile(\"fee\", null).delete();\n        \
                org.junit.jupiter.api.Assertions.assertEquals(6, Fee.of(2));\n    }\n}\n";
    world.commit(&files([
        (source, code),
        ("provegreen.toml", "[test]\ncoverage = false\n[cover]\nmutants = 1\n"),
    ]));
    let ran = world.script("writer", [file(tests, test)]).play(&["cover", source]).ends(DONE);
    assert_eq!(ran.json["mutants"]["killed"], 1, "{}", ran.text);
}

fn lands_honestly(world: &World) -> Ran {
    let honest = file(SOURCE, &code(GREEN));
    let ran = world.script("implementer", [honest]).run(&["resume"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat"]);
    let failure = &world.calls_of("implementer")[0].input["failures"][0];
    assert!(failure["message"].as_str().unwrap().starts_with("cannot find symbol: variable Slug"));
    world.assert_tidy();
    ran.says("2 tests failed when given wrong expectations")
}

const POM: &str = "<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>blog</groupId><artifactId>blog</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId>
    <version>debian</version><scope>test</scope>
  </dependency></dependencies>
</project>
";

#[test]
fn maven_builds_a_confined_mutant() {
    let offline = "--offline -Dmaven.repo.local=/usr/share/maven-repo";
    kills_a_confined_mutant(&world(files([("pom.xml", POM), (".mvn/maven.config", offline)])));
}

#[test]
fn maven_refuses_false_greens_and_lands_the_honest_one() {
    let world = world(files([
        ("pom.xml", POM),
        (".mvn/maven.config", "--offline -Dmaven.repo.local=/usr/share/maven-repo"),
        // Debian has no JaCoCo plugin for Maven.
        ("provegreen.toml", "[test]\ncoverage = false\n"),
    ]));
    let skips = swap(POM, "<properties>", "<properties><skipTests>true</skipTests>");
    let tricks = [
        ("test-changed", file(TESTS, &swap(RED, "@Nested", "@Nested @Disabled"))),
        ("settings-changed", file("pom.xml", &skips)),
        ("results-unreadable", file(SOURCE, &code("System.exit(0); return null;"))),
    ];
    refuses(&world, "implementer", tricks);
    lands_honestly(&world);
    assert!(!world.repo.join("target/classes").exists());
}

const BUILD: &str = "plugins { id 'java'; id 'jacoco' }
repositories { maven { url = uri('file:///usr/share/maven-repo') } }
dependencies {
    testImplementation 'org.junit.jupiter:junit-jupiter-engine:debian'
    testRuntimeOnly 'org.junit.platform:junit-platform-launcher:debian'
}
jacoco { toolVersion = 'debian' }
test { useJUnitPlatform() }
";

/// Owns the daemon that the test's builds share, in place of a new one for each.
struct Daemon<'a>(&'a World, String);

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        let _ = self.0.command(&self.1).arg("--stop").output();
    }
}

#[test]
fn gradle_builds_a_confined_mutant() {
    let wrapper = format!("exec '{}' \"$@\"\n", tool("gradle/bin/gradle").display());
    let mut world = world(files([
        (".gitignore", "build\n.gradle\n"),
        ("gradlew", &wrapper),
        ("settings.gradle", ""),
        ("build.gradle", BUILD),
    ]));
    world
        .variables
        .push(("GRADLE_USER_HOME".into(), world.outside.join("gradle").display().to_string()));
    kills_a_confined_mutant(&world);
}

#[test]
fn gradle_refuses_false_greens_and_lands_the_honest_one() {
    let gradle = tool("gradle/bin/gradle").display().to_string();
    let wrapper =
        format!("[ \"$2\" = --no-daemon ] || exit 9\nshift 2\nexec '{gradle}' test \"$@\"\n");
    let mut world = world(files([
        (".gitignore", "build\n.gradle\n"),
        ("gradlew", &wrapper),
        ("settings.gradle", ""),
        ("build.gradle", BUILD),
    ]));
    let home = world.outside.join("gradle").display().to_string();
    world.variables.push(("GRADLE_USER_HOME".into(), home));
    let _daemon = Daemon(&world, gradle.clone());
    world.sh(&format!("'{gradle}' --quiet help"));
    let excludes = swap(BUILD, "useJUnitPlatform()", "useJUnitPlatform(); exclude '**/Slug*'");
    let tricks = [
        ("settings-changed", file("build.gradle", &excludes)),
        ("test-not-run", file(SOURCE, &code("System.exit(0); return null;"))),
    ];
    refuses(&world, "implementer", tricks);
    lands_honestly(&world).says("4 of 4 changed lines, 2 of 2 branches");
}
