"""Runs each batch of tests in a fork. It knows no test framework. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
from json import dumps
from os import _exit, write
from time import monotonic, sleep
from typing import Any, Callable, Iterable, NoReturn

FOLDER = os.environ.pop("PROVEGREEN_STANDBY")
# Whether to wait before the project is imported, and not after.
IS_BARE = os.path.basename(FOLDER) == "bare"
_ORDERLY = 77
vars(sys)["provegreen_runner"] = True

with open(os.path.join(FOLDER, "tests.json"), encoding="utf-8") as _file:
    _PLAN = json.load(_file)
IDS: dict[int, str] = {test["number"]: test["id"] for test in _PLAN["tests"]}
_events = os.open(os.path.join(FOLDER, "events.jsonl"), os.O_WRONLY | os.O_APPEND)
_reach = os.open(_PLAN["reach"], os.O_WRONLY | os.O_APPEND)


def _emit(event: str, **fields: object) -> None:
    write(_events, dumps({"event": event, **fields}).encode() + b"\n")


def _switch() -> Any:
    return vars(sys).get("provegreen_switch")


class Batch:
    """What one fork is to do. Tests are known by their numbers in `IDS`."""

    def __init__(self, tests: list[int], survey: bool) -> None:
        self.tests = tests
        self.is_survey = survey
        self._began = 0.0

    def mark(self, tests: Iterable[int]) -> None:
        """What runs from now on is owed to these tests."""
        line = " ".join([">", *map(str, tests)]) if self.is_survey else ""
        if line and _switch():
            _switch().mark(line)
        elif line:
            write(_reach, f"{line}\n".encode())

    def start(self, test: int) -> None:
        self.mark([test])
        _emit("started", test=test)
        self._began = monotonic()

    def end(self, test: int, passed: bool) -> None:
        _emit("ended", test=test, passed=passed, seconds=monotonic() - self._began)

    def leave(self, crashed: bool = False) -> NoReturn:
        self.mark([])
        _exit(1 if crashed else _ORDERLY)


def serve(may_run_code: Callable[[threading.Thread], bool]) -> Batch:
    """Returns in each fork, and never in the process that called it."""
    # A fork has no other threads, and code that has run cannot become a mutant any more.
    if any(map(may_run_code, threading.enumerate())) or (IS_BARE and _switch()):
        _exit(1)
    # A collection in a fork would copy every page.
    gc.freeze()
    _emit("ready")
    while True:
        batch = _next_order()
        fork = os.fork()
        if fork == 0:
            if _switch():
                _switch().read()
            return batch
        _, status = os.waitpid(fork, 0)
        _emit("done", crashed=not os.WIFEXITED(status) or os.WEXITSTATUS(status) != _ORDERLY)


def _next_order() -> Batch:
    path = os.path.join(FOLDER, "order.json")
    while not os.path.exists(path):
        sleep(0.0005)
    with open(path, encoding="utf-8") as file:
        order = json.load(file)
    os.remove(path)
    return Batch(**order)
