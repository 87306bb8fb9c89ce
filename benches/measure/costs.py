"""What a story costs in runs of the suite, in bytes and in waiting."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from . import stories
from .bench import AGENT, HERE, Bench, Result
from .server import reply, serving

SLOW_TEST = """import os
import time


def test_slow():
    with open(os.environ["BENCH"] + "/runs", "a") as runs:
        assert runs.write("x") == 1
    time.sleep(20)
"""
PLAIN_SCRIPT = """export PROVEGREEN_TASK=slug
for call in test-writer:1 implementer:1 implementer:2 implementer:3 refactorer:1; do
  PROVEGREEN_ROLE=${call%:*} PROVEGREEN_ATTEMPT=${call#*:} sh "$0"
  python -m pytest
done
"""
AGENT_WAITS = 6


def story(bench: Bench) -> Iterator[Result]:
    first, second = stories.python("slug"), stories.python("handle")
    files = {**stories.PYTHON, **first.start, **second.start, "tests/test_slow.py": SLOW_TEST}
    ours, plain = bench.project("ours", files), bench.project("plain", files)
    for project in ours, plain:
        first.script(project, misses=2)
        second.script(project, misses=2)
    # Both sleep nearly all the time, so they share the clock.
    with ThreadPoolExecutor() as pool:
        control = pool.submit(plain.run, ["sh", "-c", PLAIN_SCRIPT, str(HERE / "agent.sh")])
        wall = ours.provegreen("tdd", first.name, "--agent", AGENT).wall
        runs = len((ours.folder / "runs").read_text())
        ours.provegreen("tdd", second.name, "--agent", AGENT)
        further = len((ours.folder / "runs").read_text()) - runs
    baseline = control.result().wall
    yield Result(
        "Whole-suite runs for a story with two failed green attempts, and for the next",
        "at most 3 and 2",
        f"{runs} and {further}",
        runs <= 3 and further <= 2,
    )
    yield Result(
        "That story's time with a suite of 20 s, against a script that runs it after each call",
        "at most 0.55",
        f"{wall / baseline:.2f} ({wall:.0f} s against {baseline:.0f} s)",
        wall <= 0.55 * baseline,
    )


def request_size(bench: Bench) -> Iterator[Result]:
    slug, largest = stories.python("slug"), []
    for count in 5, 5000:
        files = {**stories.PYTHON, **slug.start, **stories.bulk(count - 1, "py")}
        project = bench.project(f"{count:04}", files)
        with serving(project, [*map(reply, [slug.red, slug.green, slug.refactored])]) as sizes:
            project.provegreen("tdd", slug.name, "--agent", "openai:scripted", "--exam", "never")
        largest.append(max(sizes))
    few, many = largest
    work = "A story's largest request, with 5 source files and with 5,000"
    yield Result(work, "the same", f"{few:,} and {many:,} bytes", few == many)


def jobs(bench: Bench) -> Iterator[Result]:
    tasks = [stories.javascript(f"slug{letter}") for letter in "ABCDEFGH"]
    files = {path: text for task in tasks for path, text in task.start.items()}
    walls = []
    for flags in [], ["--jobs", "8"]:
        project = bench.project(
            str(len(flags)), {**stories.JAVASCRIPT, **files, **stories.old_tests(1)}
        )
        project.variables["AGENT_WAITS"] = str(AGENT_WAITS)
        for task in tasks:
            task.script(project)
        names = [task.name for task in tasks]
        walls.append(project.provegreen("tdd", *names, "--agent", AGENT, *flags).wall)
    in_turn, at_once = walls
    yield Result(
        f"8 stories whose agents wait {AGENT_WAITS} s a call: `--jobs 8` against one at a time",
        "at least 5 times as fast",
        f"{in_turn / at_once:.1f} times ({at_once:.0f} s against {in_turn:.0f} s)",
        in_turn >= 5 * at_once,
    )
