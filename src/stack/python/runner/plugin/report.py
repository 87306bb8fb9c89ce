"""Streams what becomes of each test as JSON lines. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from json import JSONEncoder
from typing import Any

from . import project
from .project import PLAN

# Unbuffered and appending: xdist's workers share it, and any process may die at any time.
_report = open(PLAN["report"], "ab", buffering=0)  # noqa: SIM115
_encode = JSONEncoder(ensure_ascii=False).encode


def emit(event: str, **fields: object) -> None:
    _report.write(_encode({"event": event, **fields}).encode(errors="replace") + b"\n")


def lacks_coverage() -> bool:
    return bool(PLAN["coverage"]) and "coverage" not in sys.modules


def opened() -> None:
    measures = PLAN["coverage"] and not lacks_coverage()
    emit("opened", measuring_python=sys.executable if measures else None)


def unloadable(file: str, fault: dict[str, Any]) -> None:
    """Without a file, it is the whole project that does not load."""
    emit("unloadable", file=project.relative(file), **fault)


def doubt_a_foreign_copy() -> None:
    why = project.foreign_copy()
    if why:
        emit("unsound", why=why)


def mark(test: str | None) -> None:
    """Tells the mutants' switch, if any, whom the code that runs next is owed to. None is all."""
    switch = vars(sys).get("provegreen_switch")
    if switch and switch.records and "PYTEST_XDIST_WORKER" not in os.environ:
        switch.mark(">" if test is None or "\n" in test else f"= {test}")
