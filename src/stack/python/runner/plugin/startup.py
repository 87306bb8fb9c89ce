"""Runs first in each Python process of a run that needs it, by way of `sitecustomize`."""

from __future__ import annotations

import atexit
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

from .project import HOME, ORIGIN, PLAN, UNITTEST_VARIABLE, counterpart, foreign_copy


class WorktreeFinder:
    """Sends to the worktree each import that an editable install would take from the checkout."""

    def __init__(self) -> None:
        # Other finders may delegate in turn.
        self._seeking: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._seeking:
            return None
        self._seeking.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec = next(filter(None, specs), None)
        finally:
            self._seeking.discard(name)
        return spec and _moved(spec)


def _moved(spec: ModuleSpec) -> ModuleSpec | None:
    if spec.origin and spec.has_location:
        file = counterpart(spec.origin)
        if file and not os.path.exists(file):
            raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
        return spec_from_file_location(spec.name, file) if file else spec
    folders = list(spec.submodule_search_locations or [])
    if any(map(counterpart, folders)):
        spec.submodule_search_locations = [counterpart(path) or path for path in folders]
    return spec


def _import_from_the_worktree() -> None:
    for index, entry in enumerate(sys.path):
        moved = counterpart(entry)
        if moved and os.path.exists(moved):
            sys.path[index] = moved
    sys.meta_path.insert(0, WorktreeFinder())


def _measure_coverage() -> None:
    # A child may be another interpreter, one without coverage.py.
    with suppress(ImportError):
        import coverage

        os.environ["COVERAGE_PROCESS_START"] = PLAN["coverage"]
        coverage.process_startup()


def _report_a_foreign_copy() -> None:
    why = foreign_copy()
    if why:
        with open(PLAN["report"], "a", encoding="utf-8") as report:
            report.write(why)


def _keep_a_plain_run_to_the_tree() -> None:
    # Other runs leave this to the plugin, and need not pay for the import in every process.
    from .options import guard_python_children

    guard_python_children()
    atexit.register(_report_a_foreign_copy)


def _run_the_hidden_sitecustomize() -> None:
    others = [entry for entry in sys.path if os.path.realpath(entry) != HOME]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(module)


if ORIGIN:
    _import_from_the_worktree()
if PLAN["coverage"]:
    _measure_coverage()
if PLAN["plain"]:
    _keep_a_plain_run_to_the_tree()
if UNITTEST_VARIABLE in os.environ:
    from . import unittest_hooks  # noqa: F401
_run_the_hidden_sitecustomize()
