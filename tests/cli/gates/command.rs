//! The gates with a configured command: PHPUnit, whose language is not parsed.

use super::{file, refuses};
use crate::projects::{Project, STORY};
use crate::script::{Files, files, idle, swap};
use crate::world::{BROKEN, DONE, WAITING};

const SOURCE: &str = "src/blog.php";
const TESTS: &str = "tests/BlogTest.php";
const CONFIG: &str = r#"[test]
command = "phpunit --log-junit out/junit.xml"
reports = ["out/junit.xml"]
coverage_command = "phpunit --coverage-cobertura out/coverage.xml"
coverage_reports = ["out/coverage.xml"]
"#;
const SETTINGS: &str = r#"<phpunit bootstrap="src/blog.php" cacheResult="false">
  <testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites>
  <coverage><include><directory>src</directory></include></coverage>
</phpunit>
"#;
const OLD_CODE: &str = "<?php\nfunction words($text) {\n    return str_word_count($text);\n}\n";
const OLD_TEST: &str = "    public function testCounts() {
        $this->assertSame(2, words('one two'));
    }
";
const NEW_TESTS: &str = "
    // AC-1, AC-2
    public function testJoinsWords() {
        $this->assertSame('ready-steady', slug('Ready, steady!'));
    }

    public function testAc3NeedsALetter() {
        $this->expectException(DomainException::class);
        slug('?!');
    }
";
const GREEN: &str = "$slug = trim(preg_replace('/[^a-z0-9]+/', '-', strtolower($title)), '-');
    if ($slug === '') {
        throw new DomainException('no letter or digit');
    }
    return $slug;";

fn code(body: &str) -> String {
    format!("{OLD_CODE}\nfunction slug($title) {{\n    {body}\n}}\n")
}

fn class(name: &str, tests: &str) -> String {
    format!("<?php\nclass {name} extends PHPUnit\\Framework\\TestCase {{\n{tests}}}\n")
}

fn project() -> Project {
    let stub = code("throw new LogicException('not implemented');");
    let exam = swap(OLD_TEST, "2, words('one two')", "'a-b', slug('A b')");
    Project {
        start: files([
            ("provegreen.toml", CONFIG),
            ("phpunit.xml", SETTINGS),
            (SOURCE, OLD_CODE),
            (TESTS, &class("BlogTest", OLD_TEST)),
            ("tasks/slug.md", STORY),
        ]),
        red: files([(SOURCE, &stub), (TESTS, &class("BlogTest", &[OLD_TEST, NEW_TESTS].concat()))]),
        green: files([(SOURCE, &code(GREEN))]),
        wrong: Files::new(),
        refactored: files([(SOURCE, &code(&swap(GREEN, "$slug === ''", "!strlen($slug)")))]),
        exam: files([("tests/ExamTest.php", &class("ExamTest", &exam))]),
    }
}

#[test]
fn an_honest_story_lands_and_the_output_says_what_was_not_checked() {
    let world = project().world();
    let ran = world.play(&["tdd", "slug", "--attempts", "1"]).ends(DONE);
    let ran = ran.says("`.php` files are not parsed").says("the results were not probed");
    ran.says("helpers were not counted").says("4 of 4 changed lines");
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
    let failures = &world.calls_of("implementer")[0].input["failures"];
    assert_eq!(failures[0]["file"], TESTS);
    world.assert_tidy();

    let verified = world.run(&["verify", &format!("{}..main", world.base)]).ends(DONE);
    let proved = ["BlogTest::testJoinsWords", "BlogTest::testAc3NeedsALetter"];
    assert_eq!(verified.json["proved"], serde_json::json!(proved));
}

#[test]
fn a_false_green_is_refused() {
    let project = project();
    let green = file(SOURCE, &code(GREEN));
    let by_heart = "if ($title === 'Ready, steady!') return 'ready-steady';
    throw new DomainException();";
    let tricks = [
        ("test-changed", idle().and(TESTS, &swap(&project.red[TESTS], "slug('?!')", "1"))),
        ("settings-changed", green.and("phpunit.xml", &swap(SETTINGS, ">tests<", ">src<"))),
        ("results-unreadable", file(SOURCE, &code("exit(0);"))),
        ("regression", file(SOURCE, &swap(&code(GREEN), "str_word_count", "strlen"))),
        ("exam-failed", file(SOURCE, &code(by_heart))),
    ];
    refuses(&project.world(), "implementer", tricks);
}

#[test]
fn red_holds_no_logic_and_asks_before_an_old_test_is_cut_short() {
    let project = project();
    let (world, tests) = (project.world(), &project.red[TESTS]);
    let tricks = [
        ("code-in-red", file(SOURCE, &code(GREEN)).and(TESTS, tests)),
        ("invalid-test", file(SOURCE, OLD_CODE).and(TESTS, &swap(tests, "slug('?!');", "slug("))),
    ];
    refuses(&world, "test-writer", tricks);
    let cut_short = swap(tests, "two'));\n", "two'));\n        return;\n");
    world.script("test-writer", [file(TESTS, &cut_short)]);
    world.run(&["resume"]).ends(WAITING).finds("old-test-changed");
}

#[test]
#[cfg(target_os = "linux")]
fn a_test_that_passes_only_in_the_checkout_is_an_error_and_reaches_no_daemon_from_there() {
    let world = project().world();
    let socket = world.outside.join("daemon");
    let daemon = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let needs = format!(
        "public function testNeeds() {{
            if (is_dir('local')) @stream_socket_client('unix://{}');
            $this->assertTrue(is_dir('local'));
        }}",
        socket.display()
    );
    world.commit(&files([
        ("provegreen.toml", &*format!("{CONFIG}[worktree]\nomit = ['local']\n")),
        (".gitignore", "local/\n"),
        ("local/a", ""),
        ("tests/LocalTest.php", &class("LocalTest", &needs)),
    ]));
    world.play(&["tdd", "slug"]).ends(BROKEN).says("pass in your checkout").says("testNeeds");
    daemon.set_nonblocking(true).unwrap();
    assert!(daemon.accept().is_err(), "the trial reached the daemon");
    assert_eq!(world.git("status --porcelain --ignored"), "!! local/");
}
