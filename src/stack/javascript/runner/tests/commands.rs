use serde_json::json;

use super::*;
use crate::stack::runner::REGISTRY;

/// The runner, and the calls that a `test` script makes of it.
fn calls(script: &str) -> String {
    let scripts = json!({"test": script, "test:unit": "jest unit", "test:e2e": "jest e2e", "loop": "npm run loop"});
    let folder = folder_with(&[
        ("package.json", &json!({"scripts": scripts}).to_string()),
        ("own.js", "require('node:test')"),
    ]);
    let plan = Plan::of(&Package::at(folder.path()), None);
    let shown = plan.calls.iter().map(|(tool, call)| {
        let call = Call { args: tool.own_args(&call.args), ..call.clone() };
        format!("{}: {}", tool.name(), call.after_its_commands(&call.with_flags(&[])))
    });
    shown.collect::<Vec<_>>().join("; ")
}

#[test]
fn a_script_keeps_its_variables_loaders_and_paths() {
    let cases = [
        ("cross-env A='b c' npx -y jest@29 --watch src", "jest: export A='b c' && jest src"),
        ("eslint --env jest . && jest --reporters a b --ci -i > log", "jest: jest -i"),
        (
            "node --expose-gc node_modules/jest/bin/jest.js",
            "jest: node --expose-gc node_modules/jest/bin/jest.js",
        ),
        ("react-scripts test --env=jsdom", "jest: react-scripts test --env=jsdom"),
        ("npm run test:unit -- -u -i", "jest: jest unit -i"),
        ("run-s 'test:*'", "jest: jest unit; jest: jest e2e"),
        (
            "cd app && dotenv -e .env -- vitest --coverage.provider v8 src",
            "vitest: cd app && dotenv -e .env -- vitest run src",
        ),
        (
            "node --import tsx --test \"test/**/*.ts\" $(ls a | sort)",
            "node: node --test --import tsx \"test/**/*.ts\" $(ls a | sort)",
        ),
        ("c8 -r lcov tsx --test --test-reporter dot a.ts || true", "node: tsx --test a.ts"),
        ("(cd a && jest) && jest b", "jest: cd a && jest; jest: jest b"),
        ("node own.js", "node: node --test own.js"),
        ("npm run loop && echo jest && node build.js", ""),
    ];
    for (script, expected) in cases {
        assert_eq!(calls(script), expected);
    }
}

#[test]
fn a_script_that_starts_another_packages_tests_is_refused() {
    let opens = |script| {
        let project = with_script(script, &[("client/package.json", "{}")]);
        crate::stack::runner::open(&project.site()).map(drop)
    };
    for script in [
        "jest server && cd client && npm test",
        "(cd client && npm run test:unit) && jest",
        "jest server && npm test --prefix client",
        "jest server && yarn --cwd=client test",
        "jest && npm test",
    ] {
        assert!(opens(script).unwrap_err().hint.contains("test.suites"), "{script}");
    }
    assert!(opens("npm --prefix client run build && jest").is_ok());
}

#[test]
fn another_packages_build_is_not_taken_for_the_script_of_the_same_name_here() {
    for build in ["cd client && npm run build", "npm run build --prefix client"] {
        let scripts = json!({"scripts": {"build": build, "test": "npm run build && jest"}});
        let files = [("package.json", &*scripts.to_string()), ("client/package.json", "{}")];
        assert_eq!(opened(&with_packages(&files)).build_step().unwrap(), "npm run build");
    }
}

#[test]
fn a_workspace_reaches_every_real_test_script_and_tells_of_its_builds() {
    let scripts = json!({"pretest": "tsc", "test": "echo Testing; node --test"});
    let mut project = Bench::with(&[
        ("web/package.json", r#"{"workspaces": ["*"]}"#),
        ("web/a/package.json", &json!({"scripts": scripts}).to_string()),
        ("web/b/package.json", r#"{"scripts": {"test": "echo 'none; yet' && exit 1"}}"#),
    ]);
    let web = crate::config::TestConfig { root: Some("web".into()), ..Default::default() };
    project.config.suites = [("web".to_owned(), web)].into();
    let runner = opened(&project);
    assert_eq!(runner.command_line(), "(cd web && (cd a && node --test))");
    assert_eq!(runner.command_for_one_file().unwrap(), "(cd web && (cd a && node --test FILE))");
    assert!(runner.builds_as_it_runs());
}

#[test]
fn hooks_and_builds_before_the_runner_are_the_build_step_and_linters_are_not() {
    let scripts = json!({
        "pretest": "node gen.js", "lint": "eslint .", "build": "tsc", "after": "rm -r dist",
        "test": "npm run lint && tsc --noEmit && npm run build && node --test && npm run after",
    });
    let project = with_packages(&[("package.json", &json!({"scripts": scripts}).to_string())]);
    assert_eq!(opened(&project).build_step().unwrap(), "npm run pretest && npm run build");
    assert_eq!(opened(&with_script("jest", &[])).build_step(), None);
}

#[test]
fn the_script_decides_before_dependencies_and_files_do() {
    let detected = |manifest: &str, file| {
        detect(&with_packages(&[("package.json", manifest), (file, "")]).site(), REGISTRY)
    };
    let jest = r#""devDependencies": {"jest": "30"}"#;
    assert_eq!(
        detected(&format!(r#"{{{jest}, "scripts": {{"test": "vitest"}}}}"#), "a"),
        Some(Tool::Vitest)
    );
    assert_eq!(detected(&format!(r#"{{{jest}, "scripts": {{"test": "ava"}}}}"#), "a"), None);
    assert_eq!(detected(&format!("{{{jest}}}"), "a"), Some(Tool::Jest));
    assert_eq!(detected("{}", "vitest.config.ts"), Some(Tool::Vitest));
    assert_eq!(detected("{}", "a"), Some(Tool::Node));
    assert_eq!(detect(&with_packages(&[("a.js", "")]).site(), REGISTRY), None);
}

#[test]
fn a_missing_tool_or_a_broken_manifest_is_named_with_the_remedy() {
    let project = with_script("npx react-scripts test", &[("pnpm-lock.yaml", "")]);
    let error = || crate::stack::runner::open(&project.site()).err().unwrap();
    assert_eq!(error().hint, "run `pnpm add -D react-scripts`");
    project.write(&[("package.json", "{\n,}")]);
    assert_eq!((error().path.unwrap().as_str(), error().line), ("package.json", Some(2)));
}

#[test]
fn every_call_in_a_script_runs_with_its_own_options_and_later_edits_change_nothing() {
    let script =
        "NODE_OPTIONS='-r ./one.js' node --test a.test.js && node -r ./two.js --test b.test.js";
    let test = "require('node:test')(globalThis.loaded, () => {});";
    let project = with_script(
        script,
        &[
            ("one.js", "globalThis.loaded = 'one';"),
            ("two.js", "globalThis.loaded ??= 'two';"),
            ("a.test.js", test),
            ("b.test.js", test),
        ],
    );
    let runner = opened(&project);
    project.write(&[("package.json", r#"{"scripts": {"test": "true"}}"#)]);
    let run = project.inspect(&*runner);
    assert_eq!(outcomes(&run), ["a.test.js > one: Passed", "b.test.js > two: Passed"]);
}
