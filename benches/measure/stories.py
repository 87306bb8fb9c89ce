"""One small story in Python and in JavaScript, under any name, with the work of each role."""

from typing import NamedTuple

from .bench import Files, Project

CASES = {
    "Winter Garden": "winter-garden",
    "Ready, steady!": "ready-steady",
    "  two   gaps ": "two-gaps",
    "Route 66": "route-66",
    "a & b": "a-b",
    "UPPER": "upper",
}
PYTHON = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\n',
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
}
JAVASCRIPT = {"package.json": '{"type": "module", "scripts": {"test": "node --test test/"}}\n'}
NODE_TEST = 'import assert from "node:assert/strict";\nimport test from "node:test";\n'


class Story(NamedTuple):
    name: str
    start: Files
    red: Files
    wrong: Files
    green: Files
    refactored: Files

    def script(self, project: Project, misses: int = 0) -> None:
        project.script(self.name, "test-writer", [self.red])
        project.script(self.name, "implementer", [*[self.wrong] * misses, self.green])
        project.script(self.name, "refactorer", [self.refactored])


def task(name: str) -> Files:
    criterion = f"- AC-1: `{name}(title)` joins a title's words, in lower case, with hyphens.\n"
    return {f"tasks/{name}.md": f"# Make a slug\n\n## Acceptance criteria\n\n{criterion}"}


def python(name: str) -> Story:
    def code(body: str) -> Files:
        return {f"src/{name}.py": f"import re\n\n\ndef {name}(title):\n    {body}\n"}

    words = 're.findall(r"[a-z0-9]+", title.lower())'
    tests = "".join(
        f"\n\ndef test_ac1_case_{number}():\n    assert {name}({title!r}) == {slug!r}\n"
        for number, (title, slug) in enumerate(CASES.items())
    )
    return Story(
        name,
        start={**task(name), **code("raise NotImplementedError")},
        red={f"tests/test_{name}.py": f"from {name} import {name}\n{tests}"},
        wrong=code('return "-".join(title.lower().split())'),
        green=code(f'return "-".join({words})'),
        refactored=code(
            f'return "-".join(_words(title))\n\n\ndef _words(title):\n    return {words}'
        ),
    )


def javascript(name: str) -> Story:
    def code(body: str, rest: str = "") -> Files:
        return {f"src/{name}.js": f"export function {name}(title) {{\n  {body};\n}}\n{rest}"}

    words = "title.toLowerCase().match(/[a-z0-9]+/g)"
    tests = "".join(
        f'test("AC-1 case {number}", () => assert.equal({name}("{title}"), "{slug}"));\n'
        for number, (title, slug) in enumerate(CASES.items())
    )
    head = f'{NODE_TEST}import {{ {name} }} from "../src/{name}.js";\n\n'
    return Story(
        name,
        start={**task(name), **code('throw new Error("not implemented")')},
        red={f"test/{name}.test.js": head + tests},
        wrong=code("return title"),
        green=code(f'return {words}.join("-")'),
        refactored=code('return words(title).join("-")', f"\nconst words = (title) => {words};\n"),
    )


def old_tests(count: int, file: int = 0) -> Files:
    tests = "".join(
        f'test("old {n}", () => assert.equal(Math.abs(-{n}), {n}));\n' for n in range(count)
    )
    return {f"test/old{file}.test.js": NODE_TEST + tests}


def bulk(count: int, extension: str) -> Files:
    """Source files that no story concerns, a hundred to a folder."""
    line = {"py": "def other{0}(x):\n    return x + {0}\n", "js": "export const other{0} = {0};\n"}
    return {f"src/p{n // 100}/m{n}.{extension}": line[extension].format(n) for n in range(count)}
