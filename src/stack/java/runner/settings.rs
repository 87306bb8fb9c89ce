//! The parts of a build that decide which tests run, and how.

use std::borrow::Cow;

use roxmltree::Node;

use crate::harness::formats::xml;
use crate::harness::shell;
use crate::paths;
use crate::pattern::compiled;

const TEST_PLUGINS: &[&str] = &["maven-surefire-plugin", "maven-failsafe-plugin"];
/// They run any code during the build.
const SCRIPT_PLUGINS: &[&str] = &["antrun", "exec-maven", "gmaven", "groovy-maven", "replacer"];
const PROPERTIES: &[&str] = &["surefire", "failsafe", "junit", "groups", "argline", "forkcount"];
/// A class in one of these packages takes the place of the library's.
const LIBRARIES: &[&str] =
    &["/org/junit/", "/org/testng/", "/org/assertj/", "/org/hamcrest/", "/org/opentest4j/"];
/// Gradle blocks that only name what the project uses.
const FREE_BLOCKS: &[&str] = &["dependencies", "repositories", "plugins", "include", "import"];

pub fn of(path: &str, text: &str) -> Option<String> {
    let name = paths::file_name(path);
    let parts = match name {
        "pom.xml" => of_pom(text),
        "gradle.properties" => text.lines().filter(|it| is_about_tests(it)).map(compact).collect(),
        _ if name.ends_with(".gradle") || name.ends_with(".gradle.kts") => {
            of_script(&without_comments(text), 0)
        }
        _ => return is_settings(&format!("/{path}"), name).then(|| shell::without_layout(text)),
    };
    (!parts.is_empty()).then(|| parts.join("\n"))
}

fn is_settings(path: &str, name: &str) -> bool {
    let is_service = path.contains("/META-INF/services/")
        && ["junit", "testng", "surefire"].iter().any(|it| name.contains(it));
    matches!(name, "mvnw" | "gradlew" | "junit-platform.properties" | "testng.xml")
        || is_service
        || ["/.mvn/", "/gradle/wrapper/"].iter().chain(LIBRARIES).any(|it| path.contains(it))
}

/// Whether Surefire is told which classes are tests.
pub fn chooses_tests(pom: &str) -> bool {
    let parts = of_pom(pom).concat();
    ["cludes", "suiteXmlFile", "<test>", "dependenciesToScan"].iter().any(|it| parts.contains(it))
}

/// Whether the build runs tests after the phase `test`, with no profile named.
pub fn has_integration_tests(pom: &str) -> bool {
    let is_active = |plugin: &Node| {
        let is_dormant = |outer: Node| {
            xml::is(outer, "pluginManagement")
                || xml::is(outer, "profile") && xml::at(outer, "activation").is_none()
        };
        !plugin.ancestors().any(is_dormant)
    };
    let runs_late = |plugin: Node| match xml::text_at(plugin, "artifactId").as_str() {
        "maven-failsafe-plugin" => true,
        "maven-surefire-plugin" => {
            xml::below(plugin, "phase").any(|phase| xml::text(phase).trim() == "integration-test")
        }
        _ => false,
    };
    let found = xml::with_root(&without_entities(pom), |root| {
        Ok(xml::below(root, "plugin").filter(is_active).any(runs_late))
    });
    found.unwrap_or_else(|_| pom.contains("maven-failsafe-plugin"))
}

/// Maven knows HTML's entities, such as `&oslash;`.
fn without_entities(pom: &str) -> Cow<'_, str> {
    compiled(r"&(\w+;)").map_or(pom.into(), |it| it.replace_all(pom, "&amp;$1"))
}

/// Maven reads more than XML allows, so a file that does not parse counts as a whole.
fn of_pom(text: &str) -> Vec<String> {
    let parts = xml::with_root(&without_entities(text), |root| {
        let steering = root.descendants().filter(|node| node.is_element() && steers(*node));
        let with_activation = steering.flat_map(|node| {
            let profile = node.ancestors().find(|it| xml::is(*it, "profile"));
            profile.and_then(|it| xml::at(it, "activation")).into_iter().chain([node])
        });
        Ok(with_activation.map(spelled).collect())
    });
    parts.unwrap_or_else(|_| vec![text.to_owned()])
}

fn steers(node: Node) -> bool {
    let name = node.tag_name().name();
    let is_in = |outer: &str| node.ancestors().skip(1).any(|it| it.tag_name().name() == outer);
    let parent = node.parent_element().map_or("", |parent| parent.tag_name().name());
    match parent {
        "plugins" => {
            let id = xml::text_at(node, "artifactId");
            TEST_PLUGINS.contains(&id.as_str()) || SCRIPT_PLUGINS.iter().any(|it| id.contains(it))
        }
        "properties" if !is_in("plugin") => {
            let name = name.to_lowercase();
            !name.ends_with("version")
                && (is_about_tests(&name) || PROPERTIES.iter().any(|it| name.contains(it)))
        }
        "build" => name.starts_with("test") || matches!(name, "directory" | "extensions"),
        "configuration" => name.starts_with("test"),
        _ => false,
    }
}

fn spelled(element: Node) -> String {
    let spell = |node: Node| match node.is_element() {
        true => format!("<{}>", node.tag_name().name()),
        false => node.text().filter(|_| node.is_text()).map(compact).unwrap_or_default(),
    };
    element.descendants().map(spell).collect()
}

fn is_about_tests(text: &str) -> bool {
    let text = text.to_lowercase().replace("latest", "");
    text.contains("test") && !text.contains("version")
}

fn compact(text: &str) -> String {
    text.split_whitespace().collect::<String>().replace('"', "'")
}

fn without_comments(script: &str) -> String {
    let is_comment = |line: &&str| ["//", "/*", "*"].iter().any(|it| line.trim().starts_with(it));
    // A line that starts a block comment is kept, since it switches off the lines after it.
    let is_whole = |line: &&str| !line.trim().starts_with("/*") || line.trim().ends_with("*/");
    let kept = script.lines().filter(|line| !(is_comment(line) && is_whole(line)));
    kept.map(|line| line.split(" // ").next().unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// The statements of a Gradle script that speak of tests, each after the heads of its blocks.
fn of_script(script: &str, depth: usize) -> Vec<String> {
    let part = |statement: &str| {
        let (head, body) = statement.split_once('{').unwrap_or((statement, ""));
        let word = head.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        if FREE_BLOCKS.contains(&word) {
            Vec::new()
        } else if is_about_tests(head) || word == "apply" && head.contains("from") || depth > 20 {
            vec![compact(statement)]
        } else {
            let inside = of_script(body.trim_end().strip_suffix('}').unwrap_or(body), depth + 1);
            inside.iter().map(|part| format!("{}{{{part}}}", compact(head))).collect()
        }
    };
    let mut open = 0_usize;
    let ends_statement = move |c: char| {
        match c {
            '{' | '(' => open += 1,
            '}' | ')' => open = open.saturating_sub(1),
            _ => {}
        }
        open == 0 && matches!(c, '\n' | ';')
    };
    script.split(ends_statement).filter(|it| !it.trim().is_empty()).flat_map(part).collect()
}
