"""Measures the chosen rows, and prints them as a Markdown table."""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

from . import costs, dotnet, mutants, peers, scale, verdicts
from .bench import Bench

ROWS = {
    "verify": verdicts.verify,
    "dotnet": dotnet.verify,
    "story": costs.story,
    "peers": peers.green,
    "own": scale.own_time_at_a_thousand,
    "huge": scale.own_time_at_a_hundred_thousand,
    "start": peers.start_up,
    "request": costs.request_size,
    "jobs": costs.jobs,
    "tests": scale.tests,
    "tracker": scale.tracker,
    "mutmut": mutants.against_mutmut,
    "stryker": mutants.against_stryker,
    "cargo-mutants": mutants.against_cargo_mutants,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="benches/run")
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no row is named {', '.join(unknown)}; there are: {', '.join(ROWS)}")

    print(f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.\n")
    print("| Row | Work | Target | Measured | Met |\n|---|---|---|---|---|")
    began, missed = time.monotonic(), 0
    for name in args.rows or ROWS:
        with tempfile.TemporaryDirectory(prefix="provegreen-bench-") as folder:
            for it in ROWS[name](Bench(Path(folder), args.program.resolve(), args.peers.resolve())):
                cells = [
                    f"`{name}`",
                    it.work,
                    it.target,
                    it.measured,
                    {True: "yes", False: "**no**", None: ""}[it.met],
                ]
                print(f"| {' | '.join(cells)} |", flush=True)
                missed += it.met is False
    print(f"{missed} missed, in {time.monotonic() - began:.0f} s", file=sys.stderr)
    return int(missed > 0)


sys.exit(main())
