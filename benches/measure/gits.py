"""Which git commands a run's time goes to, by git's own trace."""

import json
from collections import Counter
from pathlib import Path

#: They keep running, and wait for most of their time.
LONG_LIVED = {"cat-file", "mktree", "update-ref"}
MOST_NAMED = 5


def profile(trace: Path) -> str:
    """The starts, and the costliest commands."""
    names: dict[str, str] = {}
    seconds: dict[str, float] = {}
    for event in map(json.loads, trace.read_text().splitlines()):
        if event["event"] == "cmd_name":
            names[event["sid"]] = event["name"]
        elif event["event"] == "exit" and names.get(event["sid"]) not in {None, *LONG_LIVED}:
            name = names[event["sid"]]
            seconds[name] = seconds.get(name, 0) + event["t_abs"]
    starts = Counter(names.values())
    costliest = sorted(seconds, key=seconds.__getitem__, reverse=True)[:MOST_NAMED]
    each = ", ".join(f"`{it}` {seconds[it] * 1000:,.0f} ({starts[it]})" for it in costliest)
    return f"{sum(seconds.values()) * 1000:,.0f} ms ({len(names)} starts): {each}"
