"""The time for each mutant of a published file, beside mutmut, Stryker and cargo-mutants."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .bench import Bench, Files, Project, Result, write

SETTINGS = '[test]\ncoverage = false\n[mutants]\nlimit = 1000\ntime = "10m"\n'
#: The tools that take long for each mutant get a sample.
SAMPLE = 20


class Pace(NamedTuple):
    seconds: float
    mutants: int

    @property
    def each(self) -> float:
        return self.seconds / self.mutants

    def __str__(self) -> str:
        return f"{self.each * 1000:.0f} ms for each of {self.mutants}"


def read(folder: Path, *patterns: str) -> dict[str, str]:
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def adding(bench: Bench, name: str, start: Files, added: Files) -> Project:
    """A project whose work tree adds a file and its tests. Nothing in it is timed by a wrapper."""
    project = bench.project(name, {"provegreen.toml": SETTINGS, **start})
    write(project.repo, added)
    project.variables["PATH"] = os.environ["PATH"]
    return project


def ours(project: Project, *options: str) -> Pace:
    """What mutants add to `verify`, once both copies are there."""
    project.provegreen("verify", "--mutants", "1")
    without = project.provegreen("verify", "--mutants", "0").wall
    timing = project.provegreen("verify", "--json", *options)
    report, _ = json.JSONDecoder().raw_decode(timing.output[timing.output.index("{") :])
    score = report["mutants"]
    return Pace(timing.wall - without, score["total"] + score["did_not_build"])


def compared(work: str, own: Pace, peer: str, other: Pace) -> Result:
    return Result(
        f"Time for each mutant of {work}, against {peer}'s",
        "below 1",
        f"{own.each / other.each:.2f} ({own}; {peer} {other})",
        own.each < other.each,
    )


def against_mutmut(bench: Bench) -> Iterator[Result]:
    environment, source = bench.peers / "mutmut", "toolz/dicttoolz.py"
    files = read(bench.peers / "toolz", source, "toolz/utils.py")
    tests = read(bench.peers / "toolz", "toolz/tests/test_dicttoolz.py").popitem()[1]
    start = {
        "pyproject.toml": f'[tool.pytest.ini_options]\n[tool.mutmut]\nsource_paths = ["toolz"]\n'
        f'only_mutate = ["{source}"]\n',
        ".gitignore": "__pycache__/\n.pytest_cache/\n",
        "toolz/__init__.py": "",
        "toolz/functoolz.py": "def identity(x):\n    return x\n",
        "toolz/utils.py": files["toolz/utils.py"],
    }
    added = {source: files[source], "tests/test_dicttoolz.py": tests}
    project = adding(bench, "toolz", start, added)
    project.variables["PATH"] = f"{environment}/bin:{os.environ['PATH']}"
    own, wall = ours(project), project.run(["mutmut", "run"]).wall
    fates = json.loads((project.repo / f"mutants/{source}.meta").read_text())["exit_code_by_key"]
    yield compared(f"`{source}`, with pytest", own, "mutmut", Pace(wall, len(fates)))


def javascript(bench: Bench, runner: str, command: str) -> Result:
    packages = bench.peers / "stryker/node_modules"
    manifest = {
        "scripts": {"test": command},
        "mocha": {"spec": "spec/*.spec.js"},
    }
    stryker = {
        "testRunner": runner,
        "mutate": ["index.js"],
        "reporters": ["json"],
        # The tests `require` the code, which Vitest does not take for a relation.
        "vitest": {"related": False},
    }
    start = {
        "package.json": json.dumps(manifest),
        "stryker.conf.json": json.dumps(stryker),
        "vitest.config.mjs": "export default { test: { globals: true } };\n",
        ".gitignore": "node_modules\n",
        # Its fixtures are no more to be mutated than they are by Stryker.
        "provegreen.toml": SETTINGS.replace("[test]\n", '[test]\npaths = ["spec/**"]\n'),
    }
    added = read(packages / "json-schema-traverse", "index.js", "spec/**/*.js")
    project = adding(bench, runner, start, added)
    (project.repo / "node_modules").symlink_to(packages)
    own, wall = ours(project), project.run(["node_modules/.bin/stryker", "run"]).wall
    report = json.loads((project.repo / "reports/mutation/mutation.json").read_text())
    other = Pace(wall, len(report["files"]["index.js"]["mutants"]))
    return compared(f"`json-schema-traverse/index.js`, with {runner}", own, "Stryker", other)


def against_cargo_mutants(bench: Bench) -> Iterator[Result]:
    start = {
        "Cargo.toml": '[package]\nname = "strsim"\nversion = "0.11.1"\n',
        "src/lib.rs": "",
        ".gitignore": "/target\n/Cargo.lock\n",
    }
    added = read((bench.peers / "strsim").resolve(), "src/lib.rs", "tests/*.rs")
    project = adding(bench, "strsim", start, added)
    # The toolchain itself, since rustup would look for it in the empty home folder.
    project.variables["PATH"] = f"{bench.peers}/toolchain/bin:{os.environ['PATH']}"
    own = ours(project, "--mutants", str(SAMPLE))
    program = [str(bench.peers / "cargo-mutants/bin/cargo-mutants"), "mutants"]
    shards = len(project.run([*program, "--list"]).output.splitlines()) // SAMPLE
    sample = ["--shard", f"0/{shards}", "--sharding", "round-robin"]
    # It exits with 2 or 3 if a mutant survives or hangs.
    timing = project.run(["sh", "-c", '"$@"; [ $? -le 3 ]', "sh", *program, *sample])
    outcomes = json.loads((project.repo / "mutants.out/outcomes.json").read_text())
    other = Pace(timing.wall, outcomes["total_mutants"])
    yield compared("`strsim/src/lib.rs`, with cargo", own, "cargo-mutants", other)


def against_stryker(bench: Bench) -> Iterator[Result]:
    yield javascript(bench, "vitest", "vitest run")
    yield javascript(bench, "mocha", "mocha")
