use super::silencers::{Command, Restored, Silencer, Survey};
use super::{Project, is_read, pipeline};
use crate::domain::{Change, Content, Finding};
use crate::pattern;
use crate::stack::tools;

/// A path with its old and new text. An empty text is no file.
type File<'a> = (&'a str, &'a str, &'a str);

const CODE: &str = "src/a.py src/b.py tests/test_a.py tests/test_b.py src/a.ts lib/b.ts src/lib.rs \
    a.go A.java A.cs";
const WORKFLOW: &str = ".github/workflows/ci.yml";
const CI: &str = "on: [push, pull_request]
jobs:
  test:
    strategy: {matrix: {python: ['3.11']}}
    steps:
      - uses: actions/checkout@v4
      - run: pip install pytest mypy
      - run: pytest --cov-fail-under=90
      - run: mypy --strict src
  deploy:
    steps:
      - run: ruff check
";

fn trees(files: &[File]) -> (Vec<Change>, Project, Project) {
    let project = |text: for<'a> fn(&File<'a>) -> &'a str| {
        let there = files.iter().filter(|it| !text(it).is_empty());
        let paths = CODE.split_whitespace().chain(there.clone().map(|it| it.0));
        let texts = there.filter(|it| is_read(it.0)).map(|it| (it.0.into(), text(it).into()));
        Project { paths: paths.map(str::to_owned).collect(), texts: texts.collect() }
    };
    let content = |text: &str| (!text.is_empty()).then(|| Content::Text(text.into()));
    let change =
        |it: &File| Change { path: it.0.into(), before: content(it.1), after: content(it.2) };
    (
        files.iter().filter(|it| it.1 != it.2).map(change).collect(),
        project(|it| it.1),
        project(|it| it.2),
    )
}

fn survey(files: &[File], commands: &[&str]) -> (Vec<Silencer>, Vec<Finding>) {
    let (changes, base, head) = trees(files);
    let commands: Vec<_> = commands.iter().map(|it| Command::new(it, &base)).collect();
    Survey { changes: &changes, base: &base, head: &head, commands: &commands }.silencers()
}

/// What is asked when nothing can be run.
fn questions(files: &[File]) -> Vec<String> {
    let (changes, base, head) = trees(files);
    let silencers = survey(files, &[]).0;
    let all = silencers.iter().filter_map(|it| it.question(&[]));
    let all = all.chain(pipeline::weakenings(&changes, &base, &head));
    all.map(|it| format!("{}: {}", it.line.unwrap(), it.message)).collect()
}

/// Each row is a file, a part of it, its replacement, and words of the question. No words, no question.
#[track_caller]
fn asks(rows: &[(&str, &str, &str, &str, &str)]) {
    let is_wrong = |&(path, old, from, to, words): &(&str, &str, &str, &str, &str)| {
        assert!(old.contains(from), "{from}");
        let asked = questions(&[(path, old, &old.replace(from, to))]).join("\n");
        (asked.is_empty() != words.is_empty() || !asked.contains(words))
            .then(|| format!("{path}: {to:?}: {asked:?}"))
    };
    assert_eq!(rows.iter().filter_map(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

fn restored(file: File, command: &str) -> String {
    match survey(&[file], &[command]).0.pop().map(|it| it.restored) {
        Some(Restored::Text(text)) => text,
        other => format!("{other:?}"),
    }
}

#[test]
fn every_pattern_in_the_tables_is_valid() {
    let of_tools =
        tools::all().flat_map(|it| it.tool.settings.iter().map(|it| it.1).chain([it.tool.command]));
    let of_markers = tools::stacks().flat_map(|it| it.markers).flat_map(|it| [it.pattern, it.then]);
    for text in of_tools.chain(of_markers) {
        assert!(pattern::compiled(text).is_some(), "{text}");
    }
}

#[test]
fn a_workflow_that_checks_less_is_a_question() {
    let row = |from, to, words| (WORKFLOW, CI, from, to, words);
    asks(&[
        row(
            "      - run: mypy --strict src\n",
            "",
            "9: in .github/workflows/ci.yml, `mypy --strict src` no longer runs",
        ),
        row("- run: mypy", "# - run: mypy", "no longer runs"),
        row("run: mypy", "run: echo mypy", "no longer runs"),
        row(
            "=90",
            "=90 || true",
            "8: in .github/workflows/ci.yml, `pytest --cov-fail-under 90` is now allowed",
        ),
        row("=90", "=90 | tee log", "allowed to fail"),
        row("=90", "=90\n        continue-on-error: true", "allowed to fail"),
        row(
            "run: mypy --strict src",
            "run: |\n          set +e\n          mypy --strict src\n          echo done",
            "allowed to fail",
        ),
        row("  test:\n", "  test:\n    if: false\n", "condition"),
        row("=90", "=90\n        if: matrix.python == '2.7'", "condition"),
        row("=90", "=80", "has lost `--cov-fail-under 90`"),
        row("=90", "=90 -k 'not slow'", "narrowed by `-k not slow`"),
        row("=90", "=90 tests/test_a.py", "no longer covers tests/test_b.py"),
        row("--strict src", "src", "has lost `--strict`"),
        row("--strict src", "--strict src/a.py", "no longer covers src/b.py"),
        row("[push, pull_request]", "push", "no longer runs on `pull_request`"),
        row(
            "[push, pull_request]",
            "{push: , pull_request: {paths-ignore: ['src/**']}}",
            "no longer covers src/a.py",
        ),
        row(CI, "", "no longer runs"),
    ]);
}

#[test]
fn a_script_of_the_projects_own_is_a_check_if_it_is_named_as_one() {
    let asked = |script: &str| {
        let longer = CI.replace("  deploy:", &format!("      - run: python {script}\n  deploy:"));
        questions(&[(WORKFLOW, &longer, CI), (script, "pass", "pass")]).len()
    };
    assert_eq!((asked("tools/validate_schema.py"), asked("tools/upload.py")), (1, 0));
}

#[test]
fn upkeep_of_a_workflow_asks_nothing() {
    let row = |from, to| (WORKFLOW, CI, from, to, "");
    asks(&[
        row("@v4", "@v5"),
        row("'3.11'", "'3.12', '3.13'"),
        row("  test:", "  unit:"),
        row("pip install pytest mypy", "uv sync"),
        row("run: pytest", "run: uv run python -m pytest -q tests"),
        row("=90", "=95\n        if: ${{ !cancelled() }}"),
        row("=90", "=90 || exit 1"),
        row("      - run: mypy", "  types:\n    steps:\n      - run: mypy"),
        row("mypy --strict src", "pyright"),
        row("--strict src", "--strict ."),
        row("ruff check", "twine upload"),
        row("  deploy:", "      - run: bandit -r src || true\n  deploy:"),
        row(
            "[push, pull_request]",
            "{push: {branches: [main]}, pull_request: {paths-ignore: ['**.md']}}",
        ),
    ]);
    let by_make = CI.replace("mypy --strict src", "make types");
    assert_eq!(
        questions(&[(WORKFLOW, CI, &by_make), ("Makefile", "", "types:\n\tmypy --strict src\n")]),
        [""; 0]
    );
    let (by_default, make) =
        (CI.replace("mypy --strict src", "make"), "a: b\nb: c\nc: d\nd: a\n\tmypy --strict src\n");
    assert_eq!(questions(&[(WORKFLOW, CI, &by_default), ("Makefile", "", make)]), [""; 0]);
    assert_eq!(questions(&[(WORKFLOW, CI, ""), (".github/workflows/all.yml", "", CI)]), [""; 0]);
}

#[test]
fn other_services_hooks_and_scripts_are_compared_too() {
    let gitlab = "test:\n  script:\n    - go test -race ./...\n";
    let circle = "jobs:\n  unit:\n    steps:\n      - run: {command: cargo test}\nworkflows:\n  all:\n    jobs: [unit]\n";
    let azure = "steps:\n  - script: dotnet test\n";
    let hooks = "repos:\n  - rev: v1\n    hooks:\n      - id: ruff\n";
    let scripts = r#"{"scripts": {"lint": "eslint .", "fix": "eslint --fix ."}}"#;
    asks(&[
        (
            ".gitlab-ci.yml",
            gitlab,
            "  script",
            "  allow_failure: true\n  script",
            "allowed to fail",
        ),
        (".gitlab-ci.yml", gitlab, "test:", ".test:", "no longer runs"),
        (".gitlab-ci.yml", gitlab, "  script", "  when: manual\n  script", "condition"),
        (".gitlab-ci.yml", gitlab, " -race", "", "has lost"),
        (".circleci/config.yml", circle, "[unit]", "[]", "no longer runs"),
        (
            "azure-pipelines.yml",
            azure,
            "test",
            "test\n    continueOnError: true",
            "allowed to fail",
        ),
        (".travis.yml", "script: mvn verify\n", "verify", "verify -DskipTests", "narrowed"),
        ("Jenkinsfile", "steps { sh './gradlew check' }", "check", "check -x test", "narrowed"),
        (
            ".pre-commit-config.yaml",
            hooks,
            "id: ruff",
            "id: ruff\n        exclude: ^src/",
            "no longer covers",
        ),
        (
            ".pre-commit-config.yaml",
            hooks,
            "id: ruff",
            "id: ruff\n        args: [--exit-zero]",
            "allowed to fail",
        ),
        (".pre-commit-config.yaml", hooks, "id: ruff", "id: ruff-check\n        args: [--fix]", ""),
        (".husky/pre-commit", "npx tsc\n", "npx", "exit 0\nnpx", "no longer runs"),
        ("package.json", scripts, "eslint .", "eslint .; exit 0", "allowed to fail"),
        ("package.json", scripts, "eslint .", "biome lint", ""),
        ("Makefile", "lint:\n\tcargo clippy -- -D warnings\n", "\t", "\t-", "allowed to fail"),
        ("Makefile", "lint:\n\tcargo clippy -- -D warnings\n", "-D w", "-Dw", ""),
        ("Makefile", "lint:\n\tcargo clippy -- -D warnings\n", "clippy", "clippy --tests", ""),
        ("tox.ini", "[testenv]\ncommands =\n  pytest\n  mypy\n", "  mypy\n", "", "no longer runs"),
        (
            "noxfile.py",
            "import nox\ndef lint(s):\n    s.run('flake8')\n",
            "'flake8'",
            "'flake8', '--exit-zero'",
            "allowed to fail",
        ),
    ]);
}

#[test]
fn settings_that_cannot_be_tried_are_compared() {
    let ruff =
        "[tool.ruff.lint]\nselect = ['E', 'F401']\n[tool.coverage.report]\nfail_under = 90\n";
    let ts = r#"{"compilerOptions": {"strict": true}, "include": ["src", "lib"]}"#;
    let eslint = "export default [{ rules: { 'no-undef': 'error' } }]";
    let project = "<Project><PropertyGroup><TreatWarningsAsErrors>true</TreatWarningsAsErrors></PropertyGroup></Project>";
    let pom = "<project><plugin><artifactId>maven-checkstyle-plugin</artifactId><configuration><failOnViolation>true</failOnViolation></configuration></plugin></project>";
    asks(&[
        (
            "pyproject.toml",
            ruff,
            "select",
            "ignore = ['E501']\nselect",
            "2: pyproject.toml sets `tool.ruff.lint.ignore` to `E501`",
        ),
        ("pyproject.toml", ruff, "'E', ", "", "no longer has `E`"),
        ("pyproject.toml", ruff, "select", "exclude = ['a.py']\nselect", "a.py"),
        ("pyproject.toml", ruff, "90", "80", "4: pyproject.toml sets"),
        ("pyproject.toml", ruff, "90", "95", ""),
        ("pyproject.toml", ruff, "'F401'", "'F', 'B'", ""),
        ("pyproject.toml", ruff, "select", "exclude = ['build']\nselect", ""),
        ("pyproject.toml", ruff, "90", "90\n[tool.mypy]\nexclude = ['src']", ""),
        ("tsconfig.json", ts, "true", "false", "strict"),
        ("tsconfig.json", ts, r#", "lib""#, "", "no longer has `lib`"),
        ("tsconfig.json", ts, "true", r#"true, "noEmit": false, "target": "es2022""#, ""),
        ("eslint.config.js", eslint, "error", "warn", "no-undef"),
        ("eslint.config.js", eslint, "{ rules", "{ ignores: ['lib/**'], rules", "lib/**"),
        ("eslint.config.js", eslint, "{ rules", "{ ignores: ['dist'], rules", ""),
        ("Cargo.toml", "[lints.clippy]\npanic = 'deny'\n", "deny", "allow", "panic"),
        (".golangci.yml", "linters:\n  enable: [errcheck, gosec]\n", ", gosec", "", "gosec"),
        ("a.csproj", project, "</Prop", "<NoWarn>CS8602</NoWarn></Prop", "CS8602"),
        ("pom.xml", pom, "true", "false", "failOnViolation"),
        (
            "build.gradle",
            "checkstyle {\n  maxWarnings = 0\n}\n",
            "}",
            "  ignoreFailures = true\n}",
            "ignoreFailures",
        ),
    ]);
    let moved = [
        ("setup.cfg", "[flake8]\nignore = E501\n", "[metadata]\n"),
        (".flake8", "", "[flake8]\nignore = E501\n"),
    ];
    assert_eq!(questions(&moved), [""; 0]);
}

#[test]
fn only_the_checks_part_of_a_file_goes_back() {
    let new = "[project]\ndependencies = ['new']\n[tool.ruff]\nexclude = ['src']\n";
    assert_eq!(
        restored(("pyproject.toml", "[project]\n", new), "ruff check"),
        "[project]\ndependencies = [\"new\"]\n"
    );
    assert_eq!(restored(("src/ruff.toml", "", "exclude = ['*']"), "ruff check"), "Some(Whole)");
    assert_eq!(restored((".gitignore", "a\n", "a\n.env\nb.py\n"), "ruff check"), "a\n.env\n");
    assert_eq!(
        restored(("tsconfig.json", "{}", r#"{"compilerOptions": {"lib": ["dom"]}}"#), "tsc"),
        "None"
    );
    assert_eq!(restored(("ci/lint.sh", "mypy .", "true"), "sh ci/lint.sh"), "Some(Whole)");
    assert_eq!(restored(("src/a.py", "a = 1", "a = 2"), "mypy src/a.py"), "None");
    let scripts = |lint, build| format!(r#"{{"scripts":{{"lint":"{lint}","build":"{build}"}}}}"#);
    let text =
        restored(("package.json", &scripts("tsc", "a"), &scripts("true", "b")), "npm run lint");
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&text).unwrap()["scripts"],
        serde_json::json!({"lint": "tsc", "build": "b"})
    );
    let project = |keys| format!("<Project><PropertyGroup>{keys}</PropertyGroup></Project>");
    let (old, new) =
        (project("<Nullable>enable</Nullable>"), project("<A>1</A><NoWarn>CS1</NoWarn>"));
    assert_eq!(
        restored(("a.csproj", &old, &new), "dotnet build"),
        project("<A>1</A><Nullable>enable</Nullable>")
    );
    let gradle = ("build.gradle", "a\nb\n", "a2\nb\npmd.ignoreFailures = true\n");
    assert_eq!(restored(gradle, "./gradlew check"), "a2\nb\n");
}

#[test]
fn a_suppression_is_blanket_narrow_or_only_text() {
    let rows = [
        ("a.py", "# ruff: noqa: F821\n", (1, 0)),
        ("a.py", "a = b  # noqa\n", (1, 0)),
        ("a.py", "a = b  # type: ignore\n", (0, 1)),
        ("a.py", "# type: ignore\na = b\n", (1, 0)),
        ("a.py", "a = b  # type: ignore[name-defined]  # noqa: F821\n", (0, 2)),
        ("a.py", &"a = b  # noqa: F821\n".repeat(4), (1, 0)),
        ("a.py", "'''\n# noqa\n'''\n", (0, 0)),
        ("a.ts", "// @ts-nocheck\n", (1, 0)),
        ("a.ts", "/* eslint-disable no-undef */\n", (1, 0)),
        ("a.ts", "// eslint-disable-next-line -- why\n", (1, 0)),
        ("a.ts", "// @ts-expect-error\n// eslint-disable-next-line no-undef\n", (0, 2)),
        ("a.ts", "// Never write @ts-nocheck.\nlet a = '// @ts-nocheck';\n", (0, 0)),
        ("a.rs", "#![allow(dead_code)]\n", (1, 0)),
        ("a.rs", "#[allow(clippy::all)]\nfn a() {}\n", (1, 0)),
        ("a.rs", "#[allow(dead_code)]\nfn a() {}\n", (0, 1)),
        ("a.rs", "/// #![allow(dead_code)]\nfn a() {}\n", (0, 0)),
        ("a.go", "//nolint:errcheck\npackage a\n", (1, 0)),
        ("a.go", "package a\nvar a = 1 //nolint:unused\n", (0, 1)),
        ("A.java", "@SuppressWarnings(\"all\") class A {}", (1, 0)),
        ("A.java", "class A { @SuppressWarnings(\"unchecked\") void a() {} }", (0, 1)),
        ("A.cs", "#pragma warning disable CS1\nclass A {}\n", (1, 0)),
        ("A.cs", "#pragma warning disable CS1\nclass A {}\n#pragma warning restore CS1\n", (0, 1)),
    ];
    for (path, text, expected) in rows {
        let (silencers, notes) = survey(&[(path, "", text)], &["check"]);
        assert_eq!((silencers.len(), notes.len()), expected, "{text}");
        for silencer in silencers {
            let Restored::Text(text) = silencer.restored else { panic!("{text}") };
            assert!(survey(&[(path, "", &text)], &["check"]).0.is_empty(), "{text}");
        }
    }
}

#[test]
fn a_suppression_that_moved_shrank_or_meets_no_check_is_nothing() {
    let is_nothing = |files: &[File], commands: &[&str]| matches!(survey(files, commands), (a, b) if a.is_empty() && b.is_empty());
    assert!(is_nothing(
        &[("a.py", "a = b  # noqa\n", "\n"), ("b.py", "", "a = b  # noqa\n")],
        &["ruff check"]
    ));
    assert!(is_nothing(&[("a.rs", "#![allow(a, b)]\n", "#![allow(a)]\n")], &["cargo clippy"]));
    assert!(is_nothing(&[("a.py", "", "# ruff: noqa\n")], &[]));
    assert_eq!(
        restored(("a.rs", "#![allow(a)]\n", "#![allow(a, b)]\n"), "cargo clippy"),
        "#![allow(a)]\n"
    );
    let silenced = [("ruff.toml", "\n", "\n"), ("a.py", "", "\n# ruff: noqa\n")];
    assert_eq!(questions(&silenced), ["2: a.py gains `# ruff: noqa`"]);
}
