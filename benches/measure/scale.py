"""provegreen's own time and memory as a project grows."""

import json
from collections.abc import Iterator
from statistics import median

from . import gits, stories
from .bench import AGENT, Bench, Result

SLUG = stories.javascript("slug")
#: A confined runner cannot note its time, so mutants would count as provegreen's own.
STORY = ["tdd", SLUG.name, "--agent", AGENT, "--mutants", "0", "--exam", "never"]
MOST_GROWTH = 12
START_AGAIN = ["sh", "-c", "git reset -q --hard start && sleep 1 && git status"]
#: A tracker's name, its header, and one bug.
TRACKERS = [
    (
        "table.md",
        "| ID | Summary | Priority | Layer | Status |\n|---|---|---|---|---|\n",
        "| {} | {} | {} | {} | {} |\n",
    ),
    (
        "headings.md",
        "# Bugs\n",
        "\n## {}: {}\n- **Priority**: {}\n- **Layer**: {}\n- **Status**: {}\n",
    ),
    ("sheet.csv", "ID,Summary,Priority,Layer,Status\n", '{},"{}",{},{},"{}"\n'),
]


def own_time(bench: Bench, count: int, limit: float) -> Iterator[Result]:
    files = {
        **stories.JAVASCRIPT,
        **SLUG.start,
        **stories.old_tests(1),
        **stories.bulk(count, "js"),
    }
    project = bench.project("project", files)
    SLUG.script(project)
    project.run(["git", "tag", "start"])
    look = median(project.run(["git", "status"]).wall for _ in range(5))
    wrapper = project.wrapper_cost()

    def phase() -> float:
        project.run(START_AGAIN)
        timing = project.provegreen(*STORY)
        phases = timing.own_by_call()
        return (sum(phases) - wrapper * len(timing.children)) / len(phases)

    own = median(phase() for _ in range(5))
    yield Result(
        f"Own time for a phase, outside agents and runners, at {count:,} files",
        f"under {limit * 1000:,.0f} ms",
        f"{own * 1000:,.0f} ms, or {own / look:.0f} times `git status`",
        own < limit,
    )
    trace = bench.folder / "trace"
    project.run(START_AGAIN)
    project.variables["GIT_TRACE2_EVENT"] = str(trace)
    project.provegreen(*STORY)
    yield Result("Git's time in the three phases together", "", gits.profile(trace), None)


def own_time_at_a_thousand(bench: Bench) -> Iterator[Result]:
    return own_time(bench, 1000, 0.150)


def own_time_at_a_hundred_thousand(bench: Bench) -> Iterator[Result]:
    return own_time(bench, 100_000, 1.0)


def growth(work: str, small: tuple[float, float], large: tuple[float, float]) -> Result:
    """Each side is a time and a peak of memory."""
    time, memory = large[0] / small[0], large[1] / small[1]
    measured = f"{time:.1f} and {memory:.1f} times ({large[0]:.2f} s, {large[1]:.0f} MiB)"
    return Result(work, f"at most {MOST_GROWTH} times", measured, max(time, memory) <= MOST_GROWTH)


def tests(bench: Bench) -> Iterator[Result]:
    def green_among(thousands: int) -> tuple[float, float]:
        files = {**stories.JAVASCRIPT, **SLUG.start, **SLUG.red}
        for file in range(thousands):
            files |= stories.old_tests(1000, file)
        project = bench.project(str(thousands), files)
        project.script("", "implementer", [SLUG.green])
        timing = project.provegreen("green", "--agent", AGENT)
        return sum(timing.own_by_call()), timing.peak_mib

    work = "Own time and memory of `green`, from 5,000 tests to 50,000"
    few, (time, peak) = green_among(5), green_among(50)
    yield growth(work, few, (time, peak))
    yield Result("Its peak memory at 50,000 tests", "under 100 MiB", f"{peak:.0f} MiB", peak < 100)

    def story_in_a_file_of(count: int) -> tuple[float, float]:
        [(path, new)], [old] = SLUG.red.items(), stories.old_tests(count).values()
        project = bench.project(f"file-{count}", {**stories.JAVASCRIPT, **SLUG.start, path: old})
        SLUG._replace(red={path: new + old.removeprefix(stories.NODE_TEST)}).script(project)
        timing = project.provegreen(*STORY)
        return sum(timing.own_by_call()), timing.peak_mib

    work = "Own time and memory of a story that adds to one file, from 1,000 tests in it to 10,000"
    yield growth(work, story_in_a_file_of(1000), story_in_a_file_of(10_000))


def bug(layout: str, number: int) -> str:
    """Half of the bugs are P0 or P1, and four in five are open."""
    summary = f"saving order {number} twice loses its last line, and shows no error"
    state = "Open" if number % 5 else "Fixed (round 1, 2030-01-02)"
    return layout.format(f"BUG-{number}", summary, f"P{number % 4}", f"L{number % 7}", state)


def tracker(bench: Bench) -> Iterator[Result]:
    project = bench.project("project", stories.JAVASCRIPT)

    def plan(name: str, header: str, layout: str, count: int) -> tuple[float, float]:
        (project.repo / name).write_text(header + "".join(bug(layout, n) for n in range(count)))
        runs = [project.provegreen("fix", "--plan", "--json", "--tracker", name) for _ in range(5)]
        answer = json.loads(runs[0].output[runs[0].output.index("{") :])
        if len(answer["queue"]) != count * 2 // 5:
            raise SystemExit(f"{name} was misread: {answer['findings']}")
        return median(run.wall for run in runs), max(run.peak_mib for run in runs)

    for form in TRACKERS:
        work = f"Time and memory of `fix --plan` on `{form[0]}`, from 1,000 bugs to 10,000"
        yield growth(work, plan(*form, 1000), plan(*form, 10_000))
