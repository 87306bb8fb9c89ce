"""Faults of a test that an earlier, fair failure keeps a run from reaching."""

from __future__ import annotations

import ast
import inspect
import re
from typing import TYPE_CHECKING, Any, Iterator

from . import project
from .causes import MISSING
from .failures import describe, parse

if TYPE_CHECKING:
    import pytest

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def functions_at(file: str, line: int | None) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """The function whose definition or decorator starts at `line`. With no line, every one."""
    functions = [node for node in ast.walk(parse(file)[1]) if isinstance(node, _FUNCTIONS)]
    return [f for f in functions if line in (None, *(n.lineno for n in (f, *f.decorator_list)))]


def bad_imports(file: str, line: int | None = None) -> Iterator[dict[str, Any]]:
    """Tries each unconditional import of `file`, or of its function at `line`, on its own."""
    inner = [statement for function in functions_at(file, line) for statement in function.body]
    for statement in inner if line else parse(file)[1].body + inner:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            yield from _try_import(statement, file)


def _try_import(statement: ast.Import | ast.ImportFrom, file: str) -> Iterator[dict[str, Any]]:
    if getattr(statement, "level", 0):
        return
    for alias in statement.names:
        single = type(statement)(**{**vars(statement), "names": [alias]})
        try:
            exec(compile(ast.Module([single], []), file, "exec"), {})
        except ImportError as error:
            fault = describe(error, file)
            if fault["cause"] != MISSING:
                yield fault
        except BaseException:
            # The run itself reports it, once the import is reached.
            continue


def unknown_fixtures(file: str, session: pytest.Session) -> Iterator[dict[str, Any]]:
    """The parameters of tests in `file` that surely nothing provides."""
    lines, tree = parse(file)
    nodes = list(ast.walk(tree))
    mentioned = {name for node in nodes for name in _may_provide(node)}
    known = _fixture_names(session)
    if not known or mentioned & {"*", "pytest_generate_tests", "pytest_plugins"}:
        return
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef) and not node.bases]
    scopes = [c.body for c in classes if c.name.startswith("Test") and _only_marked(c)]
    for test in (node for scope in (tree.body, *scopes) for node in scope):
        if not (isinstance(test, _FUNCTIONS) and test.name.startswith("test")):
            continue
        required = test.args.args[: len(test.args.args) - len(test.args.defaults)]
        for name in (arg.arg for arg in required if _only_marked(test)):
            if name not in known and name not in mentioned | {"self", "cls", "request"}:
                yield unknown_fixture(name, file, test.lineno, lines[test.lineno - 1])


def _fixture_names(session: pytest.Session) -> set[str]:
    """Empty where they cannot be known: pytest has no public list, and a hook may add any."""
    generators = session.config.hook.pytest_generate_tests.get_hookimpls()
    if any(project.relative(inspect.getfile(hook.function)) for hook in generators):
        return set()
    tables = vars(session._fixturemanager).items()
    return {name for key, table in tables if re.match("_arg2.*fixturedefs", key) for name in table}


def unknown_fixture(name: str, file: str, line: int | None, text: str = "") -> dict[str, Any]:
    failure = {"file": project.relative(file), "line": line, "assertion": text}
    failure["message"] = f"fixture {name!r} not found"
    return {"cause": "unknown_name", "failure": failure}


def _may_provide(node: ast.AST) -> list[str]:
    """Definitions, imports, and words in strings such as those that `parametrize` takes."""
    if isinstance(node, _FUNCTIONS):
        return [node.name]
    if isinstance(node, ast.alias):
        return [node.asname or node.name]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return [node.id]
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return re.findall(r"\w+", node.value) if re.fullmatch(r"[\w, ]+", node.value) else []
    return []


def _only_marked(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    """Other decorators, such as `patch` and `given`, may supply arguments."""
    return all("'mark'" in ast.dump(decorator) for decorator in node.decorator_list)
