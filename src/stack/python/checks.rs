//! The linters, type checkers and other checks for Python.

use super::tasks;
use crate::stack::common::checks::{Checks, Job, Linter, Marker, Scope, linter, marker, tool};
use crate::stack::common::format::Format;

#[rustfmt::skip]
pub const CHECKS: Checks = Checks {
    extensions: "py pyi",
    tools: &[
        tool("ruff", Job::Lint, r"ruff[ -]check|ruff$|ruff ([-.]\S*|src)|ruff-action", &[
            ("ruff.toml .ruff.toml .gitignore .ignore", ""), ("pyproject.toml", r"^tool\.ruff\b")]),
        tool("flake8", Job::Lint, "flake8", &[(".flake8", ""), ("setup.cfg tox.ini", "^flake8"), ("pyproject.toml", r"^tool\.flake8")]),
        tool("pylint", Job::Lint, "pylint", &[
            (".pylintrc pylintrc pylintrc.toml", ""), ("setup.cfg tox.ini", "^pylint"), ("pyproject.toml", r"^tool\.pylint")]),
        tool("mypy", Job::Types, "mypy", &[
            ("mypy.ini .mypy.ini mypy-baseline.txt", ""), ("setup.cfg", "^mypy"), ("pyproject.toml", r"^tool\.mypy")]),
        tool("pyright", Job::Types, "(based)?pyright(-action)?", &[
            ("pyrightconfig.json .basedpyright/baseline.json", ""), ("pyproject.toml", r"^tool\.(based)?pyright")]),
        tool("ty", Job::Types, "ty check", &[("ty.toml", ""), ("pyproject.toml", r"^tool\.ty\b")]),
        tool("bandit", Job::Security, "bandit", &[(".bandit bandit.yaml bandit.yml", ""), ("pyproject.toml", r"^tool\.bandit")]),
        tool("the formatter", Job::Format, "black|ruff[ -]format", &[]),
        tool("pytest", Job::Test, r"pytest|py\.test|unittest|manage\.py test", &[]),
        tool("coverage", Job::Coverage, "coverage report.* --fail-under\\S*", &[
            (".coveragerc setup.cfg tox.ini pyproject.toml", r"^(tool\.coverage\.|coverage:)?(run|report)\.(fail_under|omit)"),
            ("pytest.ini setup.cfg tox.ini pyproject.toml", r"pytest.*\.cov-fail-under")]),
    ],
    signs: "noqa NOQA ignore mypy: pyright: pylint: ruff: nosec",
    markers: &[
        marker("ruff flake8", Scope::File, r"(?i)#\s*(?:ruff|flake8)\s*:\s*noqa(?::\s*((?:[a-z]+\d+[, ]*)+))?"),
        marker("ruff flake8", Scope::Spot, r"(?i)#\s*noqa\b(?::\s*((?:[a-z]+\d+[, ]*)+))?"),
        Marker { then: r"#\s*ruff:\s*enable", ..marker("ruff", Scope::Spot, r"#\s*ruff:\s*disable\[(.*?)\]") },
        marker("ruff", Scope::File, r"#\s*ruff:\s*(?:disable|file-ignore)\[(.*?)\]"),
        Marker { needs_no_rule: true, ..marker("mypy pyright ty", Scope::Spot, r"#\s*(?:type|pyright|ty):\s*ignore\b(?:\[(.*?)\])?") },
        marker("mypy", Scope::File, r"^#\s*mypy:\s*((?:ignore|disable|allow|no-).*|.*=\s*False.*)"),
        marker("pyright", Scope::File, r"^#\s*pyright:\s*(basic|standard|.*=\s*(?:false|none|warning).*)"),
        marker("pylint", Scope::File, r"#\s*pylint:\s*(?:skip-file|disable\s*=\s*all\b)"),
        marker("pylint", Scope::Spot, r"#\s*pylint:\s*disable(?:-next)?\s*=\s*([\w, -]+)"),
        marker("bandit", Scope::Spot, r"#\s*nosec\b:?\s*((?:B\d+[, ]*)*)"),
    ],
    linters: &[
        linter("ruff", "ruff.toml .ruff.toml pyproject.toml#[tool.ruff", "check --no-cache --no-fix --output-format concise ."),
        linter("flake8", ".flake8 setup.cfg#[flake8] tox.ini#[flake8]", "--extend-exclude .venv,venv ."),
        Linter {
            // Given `.`, mypy drops the project's list, and gives up at two scripts of the same name.
            exception: Some((r"(?m)^\[(tool\.)?mypy\].*\n(([^\[\n].*)?\n)*(files|packages|modules)\s*=", "--cache-dir /dev/null")),
            ..linter("mypy", "mypy.ini .mypy.ini pyproject.toml#[tool.mypy setup.cfg#[mypy", "--cache-dir /dev/null .")
        },
        linter("pyright", "pyrightconfig.json pyproject.toml#[tool.pyright", ""),
        linter("bandit", "pyproject.toml#[tool.bandit", "-q -f custom -c pyproject.toml -x ./.venv,./venv,./tests -r ."),
        linter("bandit", ".bandit", "-q -f custom -r ."),
    ],
    program_folders: ".venv/bin venv/bin",
    script_runners: &[tasks::TOX, tasks::NOX],
    formats: &[(".flake8 .bandit", Format::Ini)],
    project_files: "",
    narrowing_flags: |_| "",
};
