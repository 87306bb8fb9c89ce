use super::*;
use crate::stack::python::runner::detect;
use crate::stack::python::runner::settings::Settings;
use crate::stack::runner::REGISTRY;

#[test]
fn a_folder_is_pythons_only_where_its_files_say_so() {
    let tool_only = ("pyproject.toml", "[tool.typos]\n");
    let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let tests = ("tests/test_a.py", "");
    let cases: [(&[_], _); 13] = [
        (&[tests], true),
        (&[("pyproject.toml", "[project]\nname = 'a'")], true),
        (&[("pyproject.toml", PYPROJECT), package], true),
        (&[("pyproject.toml", "[project]\nname = 'a'"), ("Cargo.toml", ""), tests], true),
        (&[tool_only, ("Cargo.toml", ""), ("scripts/test_release.py", "")], false),
        (&[("go.mod", ""), ("scripts/test_release.py", "")], false),
        (&[("go.mod", ""), ("requirements.txt", "")], false),
        (&[("A.sln", ""), ("requirements.txt", "")], false),
        (&[("A.sln", "A.pyproj"), ("requirements.txt", "")], true),
        (&[("go.mod", ""), tests], true),
        (&[tool_only, package], false),
        (&[tool_only, ("package.json", "{}")], false),
        (&[("README.md", "")], false),
    ];
    for (files, expected) in cases {
        assert_eq!(
            detect::framework(&Bench::with(files).site(), REGISTRY, &surroundings()).is_some(),
            expected,
            "{files:?}"
        );
    }
    let mut bench = Bench::with(&[tests]);
    for (command, expected) in [("go test ./...", false), ("mocha", false), ("uv run tox", true)] {
        bench.config.command = Some(command.into());
        assert_eq!(
            detect::framework(&bench.site(), REGISTRY, &surroundings()).is_some(),
            expected,
            "{command}"
        );
    }
}

#[test]
fn a_module_that_is_only_named_like_a_plugin_is_not_a_setting() {
    let mut bench = project(&[]);
    bench.config.command = Some("mkdir -p reports && pytest -p celery".into());
    let settings = Settings::read(&bench.site(), Framework::Pytest);
    let steers = |path| settings.of(path, "a = 1").is_some();
    assert_eq!(
        ["reports.py", "src/shop/celery.py", "lib/celery.py"].map(steers),
        [false, false, true]
    );
}

#[test]
fn a_plugin_is_a_setting_however_pytest_comes_by_it() {
    let mut bench = project(&[
        ("pytest.ini", "[pytest]\npythonpath = ./app/"),
        ("app/__init__.py", ""),
        ("conftest.py", "pytest_plugins = ['plugin']"),
    ]);
    bench.config.command = Some("PYTEST_ADDOPTS='-p early' pytest -p late".into());
    let settings = Settings::read(&bench.site(), Framework::Pytest);
    for path in ["app/plugin.py", "early.py", "late.py"] {
        assert!(settings.of(path, "a = 1").is_some(), "{path}");
    }
}

#[test]
fn only_what_steers_pytest_is_a_setting() {
    let mut bench = project(&[
        ("pytest.ini", "[pytest]\naddopts = -p shop.hooks -pearly"),
        ("conftest.py", "pytest_plugins: list[str] = [\n  'shop.fixtures',\n]\nx = 'shop.calc'"),
    ]);
    bench.config.command = Some("make test".into());
    let settings = Settings::read(&bench.site(), Framework::Pytest);
    let same = |path, a: &str, b: &str| settings.of(path, a) == settings.of(path, b);
    let with = |more: &str| format!("{PYPROJECT}{more}");
    let relaid = "[tool.pytest.ini_options]\ntestpaths=[\"tests\"] # here\npythonpath=['src',]";
    assert!(same("pyproject.toml", PYPROJECT, relaid));
    assert!(same("pyproject.toml", PYPROJECT, &with("[tool.ruff]\nfix = true")));
    assert!(!same("pyproject.toml", PYPROJECT, &with("addopts = '-k a'")));
    assert!(!same("pyproject.toml", PYPROJECT, &with("[project.entry-points.pytest11]\na = 'b'")));
    assert!(same("setup.cfg", "[tool:pytest]\na = b c", "[x]\ny=1\n[tool:pytest]\na=\n b\n c"));
    assert!(!same("tox.ini", "[pytest]\na = b", "[pytest]\na = b\n  c"));
    assert!(!same("setup.cfg", "", "[options.entry_points]\npytest11 =\n a = b"));
    assert!(!same("setup.py", "setup()", "setup(entry_points={'pytest11': ['a = b']})"));
    assert!(same("conftest.py", "a = ['b']", "# Note\na = [\n    \"b\",\n]\n"));
    assert!(!same("conftest.py", "a = ['b']", "a = ['c']"));
    let steering = "a/conftest.py tests/pytest.ini pytest.toml src/sitecustomize.py a.pth \
                    pytest.py src/shop/hooks.py early.py src/shop/fixtures/__init__.py Makefile";
    for path in steering.split_whitespace() {
        assert!(settings.of(path, "").is_some(), "{path}");
    }
    for path in ["src/shop/calc.py", "requirements.txt", "setup.cfg", "src/shop/pytest.py"] {
        assert_eq!(settings.of(path, "a = 1"), None, "{path}");
    }
}

#[test]
fn to_register_a_marker_changes_no_setting() {
    let settings = Settings::read(&project(&[]).site(), Framework::Pytest);
    let files = [
        ("pyproject.toml", "[tool.pytest.ini_options]\n", "markers = ['a']\n", "addopts = '-x'\n"),
        ("pytest.ini", "[pytest]\n", "markers =\n    a: b\n", "addopts = -x\n"),
    ];
    for (path, head, markers, options) in files {
        let of = |rest| settings.of(path, &format!("{head}{rest}"));
        assert!(of(markers) == of("") && of(options) != of(""), "{path}");
    }
}
