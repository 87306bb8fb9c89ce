use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::*;
use crate::domain::{Coverage, Status};
use crate::harness::Runner;
use crate::harness::bench::{assert_unsound, failure, ids, test};
use crate::testing::{folder_with, write_files};

fn site_packages(environment: &Path) -> PathBuf {
    let version = fs::read_dir(environment.join("lib")).unwrap().next().unwrap().unwrap();
    version.path().join("site-packages")
}

/// A new environment with no package at all. Gives its `site-packages`.
fn bare_environment(folder: &Path) -> PathBuf {
    let mut python = Command::new(tool("python/bin/python"));
    assert!(python.args(["-m", "venv", "--without-pip"]).arg(folder).status().unwrap().success());
    site_packages(folder)
}

fn environment_with_pytest(folder: &Path) -> PathBuf {
    let packages = bare_environment(folder);
    let needed = ["pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py"];
    for entry in fs::read_dir(site_packages(&tool("python"))).unwrap().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if needed.contains(&name.split('-').next().unwrap()) {
            symlink(entry.path(), packages.join(name)).unwrap();
        }
    }
    packages
}

#[test]
fn the_projects_environment_comes_first_and_what_it_lacks_is_named() {
    let bench = project(&[]);
    let active = Variables { virtual_env: Some(tool("python")), ..surroundings() };
    bare_environment(&bench.root.join("venv"));
    let error = PythonRunner::open(Framework::Pytest, &bench.site(), &active).err().unwrap();
    assert_eq!(error.hint, "run `venv/bin/python -m pip install pytest`");

    bench.write(&[("uv.lock", "")]);
    environment_with_pytest(&bench.root.join(".venv"));
    let pytest = open(&bench);
    assert_eq!(pytest.command_line(), ".venv/bin/python -m pytest");
    let Coverage::Unavailable { remedy, .. } = bench.coverage(&pytest) else { panic!("measured") };
    assert_eq!(remedy, "uv add --dev coverage");
}

#[test]
fn an_environment_is_found_through_uvs_variable() {
    let bench = project(&[]);
    environment_with_pytest(&bench.root.join("envs/dev"));
    let variables = Variables { uv_environment: Some("envs/dev".into()), ..surroundings() };
    let pytest = PythonRunner::open(Framework::Pytest, &bench.site(), &variables).unwrap();
    assert_eq!(pytest.command_line(), "envs/dev/bin/python -m pytest");
}

#[test]
fn the_root_is_importable_but_cannot_replace_pytest() {
    let bench = Bench::with(&[
        ("pytest.py", "raise SystemExit(0)"),
        ("flat.py", "ONE = 1"),
        ("tests/test_a.py", "from flat import ONE\ndef test_it(): assert ONE == 2"),
    ]);
    assert_eq!(failure(&run_all(&bench), "test_it").1.actual, "1");
}

#[test]
fn a_configured_command_may_be_a_script_and_may_set_the_import_path() {
    let tests = "import one, subprocess\ndef test_a(): subprocess.check_call(['pytest', 'inner'])\n\
                 def test_b(): pass\n";
    let mut bench = Bench::with(&[
        ("lib/one.py", ""),
        ("tests/test_a.py", tests),
        ("inner/test_inner.py", "def test_inner(): pass"),
        ("check.sh", "pytest -p no:cacheprovider --strict-config tests -k 'not test_b'"),
        ("deaf.sh", "PYTHONPATH=lib pytest"),
    ]);
    bench.config.command = Some("PYTHONPATH=lib sh check.sh".into());
    let run = run_all(&bench);
    assert_eq!(ids(&run), ["tests/test_a.py::test_a"]);
    assert_eq!(run.tests[0].status, Status::Passed);

    bench.config.command = Some("true".into());
    assert_unsound(&run_all(&bench), "without finishing its report");
    for (command, hint) in [("sh deaf.sh", "PYTHONPATH"), ("pytest-nonesuch", "pip install")] {
        bench.config.command = Some(command.into());
        let error = bench.ask(Selection::All, false, |request| open(&bench).run(request));
        assert!(error.unwrap_err().hint.contains(hint), "{command}");
    }
}

#[test]
fn a_worktree_is_what_editable_installs_import() {
    let checkout = folder_with(&[]);
    let origin = checkout.path().canonicalize().unwrap();
    let modules = ["src/by_path.py", "lib/by_hook/__init__.py", "src/removed.py"];
    write_files(&origin, &modules.map(|path| (path, "TREE = 'checkout'")));
    let hook = format!(
        "import sys, importlib.util as u\nclass Finder:\n    \
         def find_spec(name, path=None, target=None):\n        if name == 'by_hook':\n            \
         return u.spec_from_file_location(name, '{}/lib/by_hook/__init__.py')\n\
         sys.meta_path.append(Finder)\n",
        origin.display()
    );
    let paths = format!("{}/src\nimport finder\n", origin.display());
    let packages = environment_with_pytest(&origin.join(".venv"));
    write_files(&packages, &[("finder.py", &hook), ("editable.pth", &paths)]);

    let tests = "import subprocess, sys\n\
                 CHECK = 'import by_path, by_hook; assert by_path.TREE == by_hook.TREE == \"work\"'\n\
                 def test_here(): exec(CHECK)\n\
                 def test_child(): subprocess.check_call([sys.executable, '-c', CHECK])\n\
                 def test_bare(): subprocess.check_call([sys.executable, '-c', CHECK], env={})\n\
                 def test_removed(): import removed\n";
    let mut bench = Bench::with(&[("tests/test_a.py", tests)]);
    bench.write(&[(modules[0], "TREE = 'work'"), (modules[1], "TREE = 'work'")]);
    symlink(origin.join(".venv"), bench.root.join(".venv")).unwrap();
    bench.origin = Some(origin.clone());
    let run = run_all(&bench);
    assert_eq!(ids(&run).len(), 4);
    for name in ["here", "child", "bare"] {
        assert_eq!(test(&run, name).status, Status::Passed, "{name}");
    }
    assert!(failure(&run, "removed").1.message.contains("No module named"));

    assert_eq!(bench.passes_plainly(&open(&bench)), Some(false));
    bench.write(&[("tests/test_a.py", &tests.replace("import removed", "pass"))]);
    assert_eq!(bench.passes_plainly(&open(&bench)), Some(true));
    assert!(bench.files().iter().all(|file| !file.ends_with(".pyc")));

    let by_force = format!(
        "import sys, importlib.util as u\nsys.modules['m'] = \
         u.module_from_spec(u.spec_from_file_location('m', '{}/src/by_path.py'))",
        origin.display()
    );
    bench.write(&[("tests/test_a.py", &by_force)]);
    assert_unsound(&run_all(&bench), "not the tree under test");
    assert_eq!(bench.passes_plainly(&open(&bench)), None);
}

#[test]
fn an_outdated_installed_copy_is_unsound() {
    let bench = project(&[("pyproject.toml", ""), ("tests/test_a.py", "import shop.calc")]);
    let packages = environment_with_pytest(&bench.root.join(".venv"));
    write_files(&packages, &[("shop/__init__.py", ""), ("shop/calc.py", "OLD = 1")]);
    assert_unsound(&run_all(&bench), "`shop.calc` was imported from");
}
