"""Turns off whatever hides a result, rewrites an expectation, waits or litters."""

from __future__ import annotations

import os
import subprocess
from functools import wraps
from typing import Any

from .project import HOME, PLAN

_NEUTRAL: dict[str, object] = {
    # Runs that stop early or leave tests out.
    "maxfail": 0,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "testmon": False,
    "continue_on_collection_errors": True,
    # Runs that wait or try again.
    "looponfail": False,
    "usepdb": False,
    "trace": False,
    "reruns": 0,
    "force_reruns": 0,
    # Snapshot plugins.
    "update_snapshots": False,
    "snapshot_update": False,
    "update_goldens": False,
    "force_regen": False,
    "regen_all": False,
    "inline_snapshot": "disable",
    # Reports. A coverage threshold would also fail a run whose tests all pass.
    "no_cov": True,
    "xmlpath": None,
    "htmlpath": None,
}
_ONE_PROCESS: dict[str, object] = {"numprocesses": 0, "dist": "no", "distload": False, "tx": []}
# syrupy 4 takes the snapshots of tests that we left out for unused ones, and fails the run.
_SOME_TESTS: dict[str, object] = {"warn_unused_snapshots": True}


def neutralise(options: object) -> None:
    whole = PLAN["files"] is None and not PLAN["coverage"]
    chosen = {} if PLAN["files"] is None and PLAN["ids"] is None else _SOME_TESTS
    for name, value in {**_NEUTRAL, **chosen, **({} if whole else _ONE_PROCESS)}.items():
        if hasattr(options, name):
            setattr(options, name, value)


def guard_python_children() -> None:
    """A child with an environment of its own must not read old bytecode or the checkout either."""
    start = subprocess.Popen.__init__
    prefix = os.environ.get("PYTHONPYCACHEPREFIX", "")

    @wraps(start)
    def start_guarded(self: Any, *args: Any, **options: Any) -> None:
        if options.get("env") is not None and _is_python(args[0] if args else options.get("args")):
            env = options["env"] = {"PYTHONPYCACHEPREFIX": prefix, **options["env"]}
            path = os.fsdecode(env.get("PYTHONPATH", ""))
            if (PLAN["origin"] or PLAN["coverage"]) and HOME not in path:
                env["PYTHONPATH"] = os.pathsep.join(filter(None, [HOME, path]))
        start(self, *args, **options)

    subprocess.Popen.__init__ = start_guarded  # type: ignore[method-assign]


def _is_python(command: object) -> bool:
    program = command[0] if isinstance(command, (list, tuple)) and command else command
    return os.path.basename(str(program).partition(" -")[0]).startswith(("python", "pypy"))
