"""What `verify` costs, in runs of the project's own suite."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .bench import Bench, Files, Project, Result, write

MODULES, TESTS = 20, 5


class Language(NamedTuple):
    name: str
    command: list[str]
    #: Makes the suite take over 10 s, with as many tests at once as the runner starts.
    pause: float
    start: Files
    #: A module's code and tests, from its number, its number of functions and the pause.
    module: Callable[[int, int, float], Files]


def python(number: int, functions: int, pause: float) -> Files:
    code = "def fee{0}(n):\n    return 0 if n >= 10 else n + {0}\n\n\n"
    test = (
        "def test_fee{0}():\n    time.sleep({1})\n"
        "    assert [fees.fee{0}(9), fees.fee{0}(10)] == [9 + {0}, 0]\n\n\n"
    )
    return {
        f"fees{number}.py": "".join(map(code.format, range(functions))),
        f"tests/test_fees{number}.py": f"import time\n\nimport fees{number} as fees\n\n\n"
        + "".join(test.format(it, pause) for it in range(functions)),
    }


def typescript(number: int, functions: int, pause: float) -> Files:
    code = "export function fee{0}(n: number) {{\n  return n >= 10 ? 0 : n + {0};\n}}\n"
    test = (
        'test("fee{0}", async () => {{\n  await new Promise((go) => setTimeout(go, {1}));\n'
        "  expect([fees.fee{0}(9), fees.fee{0}(10)]).toEqual([9 + {0}, 0]);\n}});\n"
    )
    head = f'import {{ expect, test }} from "vitest";\nimport * as fees from "./fees{number}";\n'
    return {
        f"src/fees{number}.ts": "".join(map(code.format, range(functions))),
        f"src/fees{number}.test.ts": head
        + "".join(test.format(it, pause * 1000) for it in range(functions)),
    }


def rust(number: int, functions: int, pause: float) -> Files:
    code = "pub fn fee{0}(n: u32) -> u32 {{\n    if n >= 10 {{ 0 }} else {{ n + {0} }}\n}}\n"
    test = (
        "#[test]\nfn fee{0}() {{\n    sleep(Duration::from_secs_f64({1}));\n"
        "    assert_eq!([fees::fee{0}(9), fees::fee{0}(10)], [9 + {0}, 0]);\n}}\n"
    )
    head = f"use std::{{thread::sleep, time::Duration}};\nuse shop::fees{number} as fees;\n"
    return {
        f"src/fees{number}.rs": "".join(map(code.format, range(functions))),
        f"tests/fees{number}.rs": head + "".join(test.format(it, pause) for it in range(functions)),
    }


PYTHON = Language(
    "Python",
    ["python", "-m", "pytest"],
    0.1,
    {
        "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
        ".gitignore": "__pycache__/\n.pytest_cache/\n",
    },
    python,
)
TYPESCRIPT = Language(
    "TypeScript",
    ["node_modules/.bin/vitest", "run"],
    0.08,
    {"package.json": '{"scripts": {"test": "vitest run"}}', ".gitignore": "node_modules\n"},
    typescript,
)
RUST = Language(
    "Rust",
    ["cargo", "test"],
    0.17,
    {
        "Cargo.toml": '[package]\nname = "shop"\nedition = "2024"\n',
        "src/lib.rs": "".join(f"pub mod fees{number};\n" for number in range(MODULES)),
        ".gitignore": "/target\n/Cargo.lock\n",
    },
    rust,
)


def project_in(bench: Bench, language: Language, pause: float) -> Project:
    files = dict(language.start)
    for number in range(MODULES):
        files.update(language.module(number, TESTS, pause))
    project = bench.project(f"{language.name}-{pause}", files)
    project.variables["PATH"] = f"{bench.peers}/toolchain/bin:{os.environ['PATH']}"
    if language is TYPESCRIPT:
        (project.repo / "node_modules").symlink_to(bench.peers / "stryker/node_modules")
    return project


def timed(project: Project, language: Language, pause: float) -> tuple[float, float, float]:
    """The suite, and `verify` without and with mutants, each after a function and its test."""

    def after_change(number: int, command: list[str]) -> float:
        project.run(["git", "commit", "-qam", "Go on", "--allow-empty"])
        write(project.repo, language.module(number, TESTS + 1, pause))
        return project.run(command).wall

    verify = [project.program, "verify"]
    # These two fill the caches and make the copies.
    project.run(language.command)
    after_change(0, verify)
    return (
        after_change(1, language.command),
        after_change(2, [*verify, "--mutants", "0"]),
        after_change(3, verify),
    )


def verify(bench: Bench) -> Iterator[Result]:
    for language in PYTHON, TYPESCRIPT, RUST:
        project = project_in(bench, language, language.pause)
        suite, plain, whole = timed(project, language, language.pause)
        for work, wall, most in ("`--mutants 0`", plain, 1.3), ("default settings", whole, 1.6):
            yield Result(
                f"{language.name}, {work}: against one run of the suite",
                f"at most {most}",
                f"{wall / suite:.2f} ({wall:.1f} s against {suite:.1f} s)",
                wall <= most * suite,
            )
        again = project.provegreen("verify").wall
        yield Result(
            f"{language.name}, the same files again", "under 0.5 s", f"{again:.2f} s", again < 0.5
        )
    suite, _, whole = timed(project_in(bench, PYTHON, 0.01), PYTHON, 0.01)
    yield Result(
        "Python, default settings, with a short suite: the time beyond one run of it",
        "at most 3 s",
        f"{whole - suite:.1f} s (the suite takes {suite:.1f} s)",
        whole - suite <= 3,
    )
