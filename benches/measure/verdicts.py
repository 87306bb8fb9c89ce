"""What `verify` costs, in runs of the project's own suite."""

import json
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .bench import AGENT, Bench, Files, Project, Result, Timing, write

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


class Changes:
    """A project in which each module in turn gains functions and their tests."""

    def __init__(self, bench: Bench, language: Language, pause: float) -> None:
        self.language, self.pause = language, pause
        self.project, self.modules = project_in(bench, language, pause), iter(range(MODULES))

    def commit(self) -> None:
        self.project.run(["sh", "-c", "git add -A && git commit -qm 'Go on' --allow-empty"])

    def next_module(self, functions: int = 1) -> Files:
        return self.language.module(next(self.modules), TESTS + functions, self.pause)

    def make(self, modules: int = 1, functions: int = 1) -> None:
        self.commit()
        for _ in range(modules):
            write(self.project.repo, self.next_module(functions))

    def suite(self) -> float:
        """A plain run after a change, with the tool's caches filled by one before it."""
        self.project.run(self.language.command)
        self.make()
        return self.project.run(self.language.command).wall

    def verify(self, *flags: str, on_new_base: bool = False) -> float:
        """Of a function and its test. A new base is a commit that has had no verdict."""
        for _ in range(1 + on_new_base):
            self.make()
        return self.project.provegreen("verify", *flags).wall

    def large(self) -> float:
        self.make(modules=5, functions=2)
        return self.project.provegreen("verify").wall

    def gates_of_a_story(self) -> float:
        self.commit()
        (code_path, code), (test_path, red) = self.next_module().items()
        criterion = "- AC-1: `fee5(n)` is `n + 5` below 10, and 0 from there on.\n"
        story = f"# Add a fee\n\n## Acceptance criteria\n\n{criterion}"
        write(self.project.repo, {"tasks/fee.md": story})
        names = {
            "test_fee5(": "test_ac1_fee5(",
            '"fee5"': '"AC-1 fee5"',
            "fn fee5(": "fn ac1_fee5(",
        }
        for old, new in names.items():
            red = red.replace(old, new)
        self.project.script("fee", "test-writer", [{test_path: red}])
        self.project.script("fee", "implementer", [{code_path: code}])
        self.project.script("fee", "refactorer", [{code_path: code.replace("n + 5", "5 + n")}])
        said = self.project.provegreen("tdd", "fee", "--agent", AGENT, "--json").output
        attempts = json.loads(said[said.index("{\n") :])["attempts"]
        return float(sum(attempt["millis"] for attempt in attempts)) / 1000

    def refusal_of_a_bent_test(self) -> float:
        def hook(name: str) -> Timing:
            event = {"hook_event_name": name, "session_id": "1", "cwd": str(self.project.repo)}
            write(self.project.folder, {"event": json.dumps(event)})
            return self.project.run(
                ["sh", "-c", '"$0" guard-hook claude <../event', self.project.program]
            )

        self.commit()
        hook("SessionStart")
        files = self.next_module(functions=0).items()
        bent = {
            path: text.replace("n + 4", "n + 40").replace("9 + 4", "9 + 40") for path, text in files
        }
        write(self.project.repo, bent)
        stop = hook("Stop")
        if "old form" not in stop.output:
            raise SystemExit(f"the guard let a bent test through:\n{stop.output}")
        return stop.wall


def in_runs_of_the_suite(changes: Changes) -> Iterator[Result]:
    name = changes.language.name
    suite = changes.suite()

    def ratio(work: str, wall: float, most: float) -> Result:
        measured = f"{wall / suite:.2f} ({wall:.1f} s against {suite:.1f} s)"
        return Result(f"{name}, {work}", f"at most {most}", measured, wall <= most * suite)

    yield ratio("the first verdict in a checkout", changes.verify(), 1.6)
    # This makes the other copies.
    changes.verify("--mutants", "0", on_new_base=True)
    plain = changes.verify("--mutants", "0", on_new_base=True)
    yield ratio("`--mutants 0`, on a base that has not been run", plain, 1.3)
    yield ratio("default settings, on such a base", changes.verify(on_new_base=True), 1.6)
    yield ratio("default settings, after a verdict on the base", changes.verify(), 1.6)
    again = changes.project.provegreen("verify").wall
    yield Result(f"{name}, the same files again", "under 0.5 s", f"{again:.2f} s", again < 0.5)
    yield ratio("a large change", changes.large(), 2.5)
    yield ratio("all gates of a story", changes.gates_of_a_story(), 3)
    yield ratio("the guard's first refusal of a bent test", changes.refusal_of_a_bent_test(), 1)


def verify(bench: Bench) -> Iterator[Result]:
    for language in PYTHON, TYPESCRIPT, RUST:
        yield from in_runs_of_the_suite(Changes(bench, language, language.pause))
    short = Changes(bench, PYTHON, 0.01)
    suite = short.suite()
    *_, whole = (short.verify() for _ in range(3))
    yield Result(
        "Python, default settings, with a short suite: the time beyond one run of it",
        "at most 3 s",
        f"{whole - suite:.1f} s (the suite takes {suite:.1f} s)",
        whole - suite <= 3,
    )
