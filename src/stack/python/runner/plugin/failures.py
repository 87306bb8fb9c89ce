"""An exception as a short failure: the statement, the two values and the message."""

from __future__ import annotations

import ast
import doctest
import os
import re
from functools import lru_cache
from importlib.util import decode_source
from typing import Any, Tuple

from . import project
from .causes import FAILED_CHECK, UNKNOWN_FIXTURE, cause_of, frames, unwrap

# The operator and operands of the comparison that an `assert` last found false.
Comparison = Tuple[str, object, object]

_LIMIT = 2000
_EXPECTED_NAME = re.compile(r"expect|want|golden|snapshot|approx|^exp$", re.IGNORECASE)
_BUILDERS = {"bytes", "dict", "float", "frozenset", "list", "range", "set", "tuple"}
_UNITTEST_OPERANDS = [("first", "second"), ("expr1", "expr2"), ("a", "b"), ("d1", "d2")]
_UNITTEST_OPERANDS += [(f"{kind}1", f"{kind}2") for kind in ("list", "tuple", "set", "seq")]


def describe(
    raised: BaseException,
    file: str,
    in_body: bool = False,
    compared: Comparison | None = None,
) -> dict[str, Any]:
    """The cause and failure of `raised`, as seen from the test file `file`."""
    error = unwrap(raised)
    failure: dict[str, Any] = {"file": project.relative(file) or ""}
    try:
        cause = cause_of(error, file, in_body)
        failure["message"] = _message(error)
        if isinstance(raised, (doctest.DocTestFailure, doctest.UnexpectedException)):
            failure.update(_example(raised))
        elif isinstance(error, doctest.DocTestFailure):
            failure.update(_example(error))
        else:
            failure.update(_details(error, file, compared))
    except Exception:
        # The test's own objects and patches can break any step above.
        cause = "raised" if in_body else "setup"
        failure.setdefault("message", type(error).__name__)
    cut = {key: part[:_LIMIT] if isinstance(part, str) else part for key, part in failure.items()}
    return {"cause": cause, "failure": cut}


@lru_cache(maxsize=32)
def parse(file: str) -> tuple[list[str], ast.Module]:
    """The lines and syntax of a file, which are empty where they cannot be had."""
    lines: list[str] = []
    try:
        with open(file, "rb") as source:
            lines = decode_source(source.read()).split("\n")
        return lines, ast.parse("\n".join(lines))
    except (OSError, SyntaxError, ValueError, Warning):
        return lines, ast.parse("")


def _message(error: BaseException) -> str:
    if isinstance(error, UNKNOWN_FIXTURE):
        return f"fixture {vars(error)['argname']!r} not found"
    text = str(error)[:_LIMIT]
    if isinstance(error, FAILED_CHECK):
        # unittest puts the test's own message last, after a diff of any length.
        given = _unittest_locals(error).get("msg")
        if isinstance(given, str) and given and str(error).endswith(f" : {given}"):
            return f"{given}\n{str(error)[: -len(given) - 3]}"
        return text or "AssertionError"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _example(error: doctest.DocTestFailure | doctest.UnexpectedException) -> dict[str, Any]:
    start, example = error.test.lineno, error.example
    part: dict[str, Any] = {
        "line": None if start is None else start + example.lineno + 1,
        "assertion": example.source,
        "expected": example.want,
    }
    if isinstance(error, doctest.DocTestFailure):
        part.update(actual=error.got, message="the example gives other output")
    return part


def _details(error: BaseException, file: str, compared: Comparison | None) -> dict[str, Any]:
    stack = [(frame.f_code.co_filename, line) for frame, line in frames(error)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        stack.append((error.filename, error.lineno))
    ours = [place for place in stack if project.relative(place[0])]
    in_file = [place for place in ours if project.relative(place[0]) == project.relative(file)]
    shown = in_file or [place for place in ours if project.is_test(place[0])] or ours
    if not shown:
        return {}
    path, line = shown[-1]
    details: dict[str, Any] = {
        "file": project.relative(path),
        "line": line,
        "assertion": _statement(path, line)[1],
    }
    if ours[-1] != shown[-1]:
        origin = f"{project.relative(ours[-1][0])}:{ours[-1][1]}"
        details["message"] = f"{_message(error)[:500]} (at {origin})"
    details.update(_values(error, _statement(*ours[-1])[0], compared))
    return details


def _statement(file: str, line: int) -> tuple[ast.stmt | None, str]:
    """The innermost statement at `line`, and its text without any block that it opens."""
    lines, tree = parse(os.path.abspath(file))
    found = None
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop(0)
        if isinstance(node, ast.stmt):
            if not node.lineno <= line <= (node.end_lineno or 0):
                continue
            found = node
        waiting.extend(ast.iter_child_nodes(node))
    first = last = line
    if found and not hasattr(found, "body"):
        first, last = found.lineno, found.end_lineno or line
    return found, " ".join(text.strip() for text in lines[first - 1 : last])


def _values(
    error: BaseException, statement: ast.stmt | None, compared: Comparison | None
) -> dict[str, str]:
    unraised = re.match(r"DID NOT RAISE (.+)|(\w+) not raised", str(error))
    if unraised:
        return {"expected": unraised[1] or unraised[2], "actual": "no exception"}
    if not isinstance(error, AssertionError) or statement is None:
        return {}
    if compared and isinstance(statement, ast.Assert):
        operator, left, right = compared
        tests = [node for node in ast.walk(statement.test) if isinstance(node, ast.Compare)]
        return _sides(
            operator, left, right, [tests[0].left, *tests[0].comparators] if tests else []
        )
    given = _unittest_locals(error)
    for left, right in _UNITTEST_OPERANDS:
        if left in given and right in given:
            call = getattr(statement, "value", None)
            operator = _unittest_operator(getattr(getattr(call, "func", None), "attr", ""))
            return _sides(operator, given[left], given[right], getattr(call, "args", []))
    return {}


def _unittest_locals(error: BaseException) -> dict[str, Any]:
    """The arguments of the `assert…` method that failed."""
    for frame, _ in frames(error):
        if "__unittest" in frame.f_globals and frame.f_code.co_name.startswith("assert"):
            return dict(frame.f_locals)
    return {}


def _unittest_operator(method: str) -> str:
    words = {"Not": "!=", "GreaterEqual": ">=", "Greater": ">", "LessEqual": "<=", "Less": "<"}
    return next((operator for word, operator in words.items() if word in method), "==")


def _sides(operator: str, left: object, right: object, operands: list[ast.expr]) -> dict[str, str]:
    if len(operands) >= 2 and _expectedness(operands[0]) > _expectedness(operands[1]):
        mirror = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "in": "has", "not in": "lacks"}
        operator, left, right = mirror.get(operator, operator), right, left
    relation = "" if operator in ("==", "is") else f"{operator} "
    return {"expected": relation + _show(right), "actual": _show(left)}


def _expectedness(operand: ast.expr) -> int:
    """How much an operand looks like the answer that the test's author wrote down."""
    nodes = list(ast.walk(operand))
    names = [node.id for node in nodes if isinstance(node, ast.Name) and node.id not in _BUILDERS]
    callee = getattr(getattr(operand, "func", None), "attr", "")
    if not names:
        return 3
    if _EXPECTED_NAME.search(names[0]) or callee == "approx":
        return 2
    is_display = isinstance(operand, (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.JoinedStr))
    return 1 if is_display or names[0].isupper() else 0


def _show(value: object) -> str:
    try:
        return repr(value)[:_LIMIT]
    except Exception:
        return f"<{type(value).__name__}>"
