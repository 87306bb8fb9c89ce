use super::super::settings::of;

#[track_caller]
fn assert_steering(path: &str, text: &str, free: &[(&str, &str)], frozen: &[(&str, &str)]) {
    for (changes, steers) in [(free, false), (frozen, true)] {
        for (old, new) in changes {
            assert!(text.contains(old), "{old}");
            assert_eq!(of(path, &text.replace(old, new)) != of(path, text), steers, "{new}");
        }
    }
}

#[test]
fn a_pom_may_gain_dependencies_and_modules_but_not_steer_surefire() {
    let pom = "<project xmlns='http://maven.apache.org/POM/4.0.0'><properties></properties>
        <modules></modules><dependencies></dependencies><build><plugins><plugin>
        <artifactId>maven-surefire-plugin</artifactId><!-- all --></plugin></plugins></build></project>";
    let free = [
        ("<dependencies>", "<dependencies><dependency><scope>test</scope></dependency>"),
        ("<modules>", "<modules><module>tax</module>"),
        ("<properties>", "<properties><testng.version>7</testng.version>"),
        ("<!-- all -->", "\n"),
    ];
    let frozen = [
        ("<properties>", "<properties><skipTests>true</skipTests>"),
        ("<properties>", "<properties><excludedGroups>new</excludedGroups>"),
        ("<!-- all -->", "<configuration><excludes>**/A*</excludes></configuration>"),
        ("<build>", "<build><testSourceDirectory>other</testSourceDirectory>"),
        ("<plugins>", "<plugins><plugin><artifactId>maven-antrun-plugin</artifactId></plugin>"),
    ];
    assert_steering("core/pom.xml", pom, &free, &frozen);
    let lenient =
        format!("<!DOCTYPE project>{pom}").replace("<build>", "<name>&oslash;</name><build>");
    assert_steering("pom.xml", &lenient, &free, &frozen);
    assert_steering("pom.xml", &pom.replace("xmlns", "undeclared:prefix"), &[], &frozen);
}

#[test]
fn a_gradle_script_may_gain_dependencies_but_not_steer_its_tests() {
    let script = "plugins { id 'java' }\nsubprojects {\n  dependencies {\n  }\n  \
                  tasks.named('test') {\n    useJUnitPlatform()\n  }\n}\n";
    let free = [
        ("dependencies {", "dependencies {\n testImplementation 'a:b:1'"),
        ("subprojects {", "version = 'latest'\n// tests\nsubprojects {"),
        ("('test') {\n   ", "(\"test\") {"),
    ];
    let frozen = [
        ("useJUnitPlatform()", "useJUnitPlatform()\n exclude '**/A*'"),
        ("subprojects {", "subprojects {\n tasks.withType<Test> { enabled = false }"),
        ("subprojects {", "sourceSets {\n test.java.srcDirs = []\n}\nsubprojects {"),
        ("subprojects {", "apply from: 'more.groovy'\nsubprojects {"),
    ];
    assert_steering("build.gradle", script, &free, &frozen);
}

#[test]
fn what_a_framework_loads_by_itself_is_frozen_wherever_it_lies() {
    for path in [
        ".mvn/maven.config",
        "gradlew",
        "src/main/resources/junit-platform.properties",
        "src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension",
        "src/main/java/org/junit/jupiter/api/Assertions.java",
    ] {
        assert!(of(path, "x").is_some(), "{path}");
    }
    assert_eq!(of("src/main/resources/META-INF/services/shop.Plugin", "x"), None);
}
