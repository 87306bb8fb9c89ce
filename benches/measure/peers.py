"""The same work by provegreen, aider and micro-agent, against the same scripted model."""

from collections.abc import Iterator
from statistics import median

from . import stories
from .bench import AGENT, Bench, Result, Timing
from .server import reply, serving

SLUG = stories.python("slug")
(SOURCE,), (TESTS,) = SLUG.green, SLUG.red
PYTEST = "python -m pytest"
FLOOD = """import os


def test_prints_a_gibibyte(capfd):
    with capfd.disabled():
        assert sum(os.write(1, (b"x" * 1023 + b"\\n") * 1024) for _ in range(1024)) == 1 << 30
"""


def commands(bench: Bench) -> dict[str, list[str]]:
    aider = (
        "--model openai/gpt-4o --edit-format whole --yes-always --no-auto-commits --no-analytics "
        f"--no-check-update --no-show-release-notes --auto-test --file {SOURCE} --read {TESTS}"
    )
    task = ["--test-cmd", PYTEST, "--message", "Make the tests pass."]
    micro_agent = bench.peers / "micro-agent/node_modules/.bin/micro-agent"
    return {
        "provegreen": [str(bench.program), "green", "--agent", "openai:scripted"],
        "aider": [str(bench.peers / "aider/bin/aider"), *aider.split(), *task],
        "micro-agent": [str(micro_agent), SOURCE, "--test", PYTEST, "--test-file", TESTS],
    }


def make_green(bench: Bench, tool: str) -> tuple[Timing, int]:
    """The second of two runs, when the tool's caches are warm, and its request bytes."""
    project = bench.project(tool, {**stories.PYTHON, **SLUG.start, **SLUG.red})
    project.variables["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    replies = [reply(SLUG.wrong), reply(SLUG.green)]
    if tool == "micro-agent":
        replies = [text.removeprefix(f"{SOURCE}\n") for text in replies]
    project.run(["git", "tag", "start"])
    for _ in range(2):
        project.run(["git", "reset", "--hard", "start"])
        with serving(project, replies) as sizes:
            timing = project.run(commands(bench)[tool])
        project.run(PYTEST.split())
        if len(sizes) != len(replies):
            raise SystemExit(f"{tool} made {len(sizes)} requests:\n{timing.output}")
    return timing, sum(sizes)


def green(bench: Bench) -> Iterator[Result]:
    (ours, sent), (aider, by_aider), (micro, by_micro) = (
        make_green(bench, tool) for tool in commands(bench)
    )
    fewest = min(by_aider, by_micro)
    yield Result(
        "`green` on a stub with 6 tests, one wrong reply and a right one: time against aider's",
        "below 1",
        f"{ours.wall / aider.wall:.2f} ({ours.wall:.1f} s and {ours.peak_mib:.0f} MiB; aider "
        f"{aider.wall:.1f} s and {aider.peak_mib:.0f} MiB; micro-agent {micro.wall:.1f} s)",
        ours.wall < aider.wall,
    )
    yield Result(
        "Its request bytes, against the more frugal peer's",
        "below 1",
        f"{sent / fewest:.2f} ({sent:,}; aider {by_aider:,}; micro-agent {by_micro:,})",
        sent < fewest,
    )


def start_up(bench: Bench) -> Iterator[Result]:
    project = bench.project("quiet", {**stories.PYTHON, **SLUG.start})
    ours = median(project.provegreen("--version").wall for _ in range(51))
    aider = median(project.run([commands(bench)["aider"][0], "--version"]).wall for _ in range(3))
    measured = f"{ours * 1000:.1f} ms, {ours / aider:.4f} of aider's {aider:.1f} s"
    yield Result("Start-up (`--version`)", "under 10 ms", measured, ours < 0.010)

    SLUG.script(project)
    quiet = project.provegreen("tdd", SLUG.name, "--agent", AGENT).peak_mib
    project = bench.project("loud", {**stories.PYTHON, "tests/test_flood.py": FLOOD})
    loud = project.provegreen("refactor", "nothing", "--agent", AGENT).peak_mib
    if (
        max(log.stat().st_size for log in project.repo.glob(".git/provegreen/runs/*/logs/*"))
        < 1 << 30
    ):
        raise SystemExit("the test's output did not reach provegreen's log")
    yield Result(
        "Peak memory in a story, and when a test prints 1 GiB",
        "under 50 MiB",
        f"{quiet:.0f} and {loud:.0f} MiB",
        max(quiet, loud) < 50,
    )
