//! With the real Gradle, which takes many seconds to start.

use super::*;
use crate::testing::tool;

const BUILD: &str = "plugins { id 'java' }
repositories { maven { url = uri('file:///usr/share/maven-repo') } }
sourceSets { slow }
dependencies { testImplementation 'junit:junit:4.x'; slowImplementation 'junit:junit:4.x' }
['integrationTest', 'nightly'].each { name ->
    tasks.register(name, Test) {
        testClassesDirs = sourceSets.slow.output.classesDirs
        classpath = sourceSets.slow.runtimeClasspath
    }
}
tasks.register('lint') { doLast { throw new GradleException('style') } }
tasks.register('everything') { dependsOn 'integrationTest', 'lint' }
check.dependsOn 'everything'
";

#[test]
fn the_test_tasks_of_check_run_and_its_linters_do_not() {
    let class = |name| format!("public class {name} {{ @org.junit.Test public void a() {{}} }}");
    let bench = Bench::with(&[
        ("settings.gradle", ""),
        ("build.gradle", BUILD),
        ("src/test/java/CartTest.java", &class("CartTest")),
        ("src/slow/java/CartIT.java", &class("CartIT")),
    ]);
    let wrapper = format!(
        "export GRADLE_USER_HOME='{}' JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
         export LC_ALL=C.UTF-8; exec '{}' \"$@\"",
        bench.cache.join("home").display(),
        tool("gradle/bin/gradle").display()
    );
    bench.write(&[("gradlew", &wrapper)]);
    let runner = open(&bench.site()).unwrap();
    assert_eq!(
        ids(&bench.run(&*runner, Selection::All)),
        ["CartTest#a", "integrationTest:CartIT#a"]
    );
    assert_eq!(bench.passes_plainly(&*runner), Some(true));
}
