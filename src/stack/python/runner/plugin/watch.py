"""Watches what a test runs and reads."""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
import threading
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Iterator

from . import project
from .hidden import functions_at

_STARTS_A_PROCESS = {"fork", "fork_exec", "forkpty", "posix_spawn", "posix_spawnp", "system"}
# These open source files to run them or to quote them in a message.
_READS_FOR_ITSELF = ("importlib", "runpy", "pkgutil", "traceback", "warnings", "logging")
# What Python puts into every module, and what leads to its source text.
_MACHINERY = {*vars(ModuleType("")), "__builtins__", "__cached__", "__file__", "__path__"}
# A test that expects one of these is about a name that still works, with no call to see.
_EXPECTS_NO_CALL = {"AttributeError", "ImportError", "ModuleNotFoundError"}
_EXPECTS_NO_CALL |= {"catch_warnings", "deprecated_call", "warns"}
_LOOKUPS = {"dir", "find_spec", "getattr", "hasattr", "vars"}


class Watch:
    """One test, fixture or import. Its profiler leaves as soon as nothing more can be learnt."""

    def __init__(self, inspecting: bool) -> None:
        self.inspecting = inspecting
        self.ran_code = False
        self.read_source = False
        # Another profiler, or a thread that is running already, hides what happens.
        self.blind = False
        self.entered_body = False
        self.body: set[CodeType] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        if sys.getprofile() is not None and not _watches:
            self.blind = self.entered_body = True
            yield
            return
        self.blind |= self.inspecting and any(map(may_run_code, threading.enumerate()))
        if self.inspecting:
            linecache.clearcache()
        _watches.append(self)
        _follow(_on_event)
        try:
            yield
        finally:
            _watches.remove(self)
            if not _watches and sys.getprofile() in (_on_event, None):
                _follow(None)

    def wants_more(self) -> bool:
        return (self.inspecting and not self.ran_code) or bool(self.body and not self.entered_body)


_watches: list[Watch] = []
# Filled as files are met: whether each holds the project's code.
_is_code: dict[str, bool] = {}


def may_run_code(thread: threading.Thread) -> bool:
    module = str(getattr(getattr(thread, "_target", None), "__module__", ""))
    return thread is not threading.current_thread() and not module.startswith("pytest_")


def _follow(profiler: Any) -> None:
    threading.setprofile(profiler)
    sys.setprofile(profiler)


def _on_event(frame: FrameType, event: str, callee: Any) -> None:
    if event == "call":
        code = frame.f_code
        for watch in _watches:
            if code in watch.body:
                watch.entered_body = True
            elif watch.inspecting and _holds_code(code.co_filename):
                watch.ran_code = True
        if not any(watch.wants_more() for watch in _watches):
            sys.setprofile(None)
    elif event == "c_call" and getattr(callee, "__name__", "") in _STARTS_A_PROCESS:
        for watch in _watches:
            watch.ran_code = True


def _holds_code(file: str) -> bool:
    if file not in _is_code:
        _is_code[file] = True
        # Looking at the disk can fail under a test's patches.
        with suppress(Exception):
            _is_code[file] = project.is_code(file)
    return _is_code[file]


def on_audit(event: str, details: tuple[Any, ...]) -> None:
    if event != "open" or not _watches or not str(details[0]).endswith(".py"):
        return
    if "w" in str(details[1]) or not _holds_code(str(details[0])):
        return
    frame = sys._getframe().f_back
    while frame and not project.is_test(frame.f_code.co_filename):
        file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        by_a_tool = "-packages/" in file or module.lstrip("_").startswith(_READS_FOR_ITSELF)
        if by_a_tool or file == project.__file__ or "importlib" in file or _holds_code(file):
            return
        frame = frame.f_back
    for watch in _watches if frame else []:
        watch.read_source = True


def bodies(function: object) -> set[CodeType]:
    """The code of a test function, and of the decorators around it."""
    layers = [function]
    while hasattr(layers[-1], "__wrapped__") and len(layers) < 16:
        layers.append(getattr(layers[-1], "__wrapped__"))  # noqa: B009
    codes = (getattr(layer, "__code__", None) for layer in layers)
    return {code for code in codes if isinstance(code, CodeType)}


def may_use_project_data(test: Any, cls: type | None, has_table: bool = False) -> bool:
    """Whether a test may rest on a constant, a class or a result made at import time.

    None of those needs a call that a profiler would see.
    """
    modules = project.own_modules()
    if not modules:
        return False
    function = inspect.unwrap(test)
    scope = function.__globals__
    names = _names_in(function.__code__, scope)
    values = [scope[name] for name in names & set(scope)]
    if any(issubclass(type(v), ModuleType) and project.is_own_object(v) for v in values):
        values += [vars(m)[n] for m in modules for n in (names - _MACHINERY) & set(vars(m))]
    if cls:
        values += [inspect.getattr_static(cls, name) for name in names & set(dir(cls))]
    if names & _EXPECTS_NO_CALL or _looks_up_a_name(function.__code__, modules):
        return True
    return (has_table and _has_computed_table(function.__code__)) or any(map(_is_data, values))


def _looks_up_a_name(code: CodeType, modules: list[Any]) -> bool:
    """Whether it asks for something by a string, and the project has that: it may have to go."""
    nodes = (n for f in functions_at(code.co_filename, code.co_firstlineno) for n in ast.walk(f))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)} - _MACHINERY
    is_there = any(texts & {*vars(module), module.__name__} for module in modules)
    return is_there and bool(_LOOKUPS.intersection(code.co_names))


def _has_computed_table(code: CodeType) -> bool:
    """Whether its parameters may be anything but literals written above it."""
    functions = functions_at(code.co_filename, code.co_firstlineno)
    nodes = (node for f in functions for mark in f.decorator_list for node in ast.walk(mark))
    return {node.id for node in nodes if isinstance(node, ast.Name)} != {"pytest"}


def _is_data(value: object) -> bool:
    if issubclass(type(value), (FunctionType, ModuleType)):
        return False
    home = sys.modules.get(getattr(value, "__module__", ""))
    return not callable(value) or any(map(project.relative, project.places(home)))


def _names_in(code: CodeType, scope: dict[str, Any]) -> set[str]:
    """Also those in the helpers of the same file that it names."""
    names: set[str] = set()
    pending = [code]
    while pending:
        code = pending.pop()
        new = [scope.get(name) for name in set(code.co_names) - names]
        names.update(code.co_names)
        pending += [f.__code__ for f in new if type(f) is FunctionType and f.__globals__ is scope]
        pending += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return names
