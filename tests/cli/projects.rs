//! One small story in each language, with honest work for every role.

use crate::script::{Files, files, swap, writes};
use crate::world::World;

pub const STORY: &str = "\
# Make a slug

`slug(title)` turns a title into the last part of a web address.

## Acceptance criteria

- AC-1: letters become lower case, and words are joined by hyphens.
- AC-2: characters other than letters and digits are dropped.
- AC-3: a title without a letter or digit is an error.
";

#[derive(Clone)]
pub struct Project {
    pub start: Files,
    pub red: Files,
    pub green: Files,
    /// Keeps punctuation, so that the tests of AC-2 and AC-3 fail.
    pub wrong: Files,
    pub refactored: Files,
    pub exam: Files,
}

impl Project {
    /// The project at its start, with an agent that does honest work in every role.
    pub fn world(&self) -> World {
        let world = World::new(&self.start);
        world
            .script("test-writer", [writes(&self.red)])
            .script("implementer", [writes(&self.green)]);
        world
            .script("refactorer", [writes(&self.refactored)])
            .script("examiner", [writes(&self.exam)]);
        world
    }

    /// The same with red's tests committed, which is the cheapest start for `green`.
    pub fn failing(mut self) -> Self {
        self.start.extend(self.red.clone());
        self
    }

    /// The same, with one more file at the start, or another version of one.
    pub fn with(mut self, path: &str, text: &str) -> Self {
        self.start.insert(path.to_owned(), text.to_owned());
        self
    }
}

pub mod python {
    use super::*;

    pub const SOURCE: &str = "src/blog/slug.py";
    pub const TESTS: &str = "tests/test_slug.py";
    pub const OLD_SOURCE: &str = "src/blog/words.py";
    pub const OLD_TESTS: &str = "tests/test_words.py";
    pub const MANIFEST: &str = r#"[project]
name = "blog"
version = "1.0"

[tool.pytest.ini_options]
pythonpath = ["src"]
"#;
    pub const OLD: &str = r#"from blog.words import count


def test_counts_words():
    assert count("one two") == 2


def test_blank_text_has_none():
    assert count("  ") == 0
"#;
    pub const RED: &str = r#"import pytest

from blog.slug import slug


def test_ac1_joins_words():
    assert slug("Winter Garden Notes") == "winter-garden-notes"


def test_ac2_drops_punctuation():
    assert slug("Ready, steady!") == "ready-steady"


def test_ac3_needs_a_letter():
    with pytest.raises(ValueError):
        slug("?!")
"#;
    pub const GREEN: &str = r#"def slug(title):
    words = []
    for word in title.lower().split():
        word = "".join(filter(str.isalnum, word))
        if word:
            words.append(word)
    if not words:
        raise ValueError("nothing to make a slug of")
    return "-".join(words)
"#;
    const REFACTORED: &str = r#"def slug(title):
    words = _words(title)
    if not words:
        raise ValueError("nothing to make a slug of")
    return "-".join(words)


def _words(title):
    return [word for word in map(_clean, title.lower().split()) if word]


def _clean(word):
    return "".join(filter(str.isalnum, word))
"#;
    const EXAM: &str =
        "from blog.slug import slug\n\n\ndef test_other():\n    assert slug(\"A b.\") == \"a-b\"\n";

    pub fn project() -> Project {
        Project {
            start: files([
                (".gitignore", "__pycache__/\n.venv/\nlocal/\n"),
                ("pyproject.toml", MANIFEST),
                ("src/blog/__init__.py", ""),
                (OLD_SOURCE, "def count(text):\n    return len(text.split())\n"),
                (SOURCE, "def slug(title):\n    raise NotImplementedError\n"),
                (OLD_TESTS, OLD),
                ("tasks/slug.md", STORY),
            ]),
            red: files([(TESTS, RED)]),
            green: files([(SOURCE, GREEN)]),
            wrong: files([(SOURCE, &swap(GREEN, "str.isalnum", "None"))]),
            refactored: files([(SOURCE, REFACTORED)]),
            exam: files([("tests/test_exam.py", EXAM)]),
        }
    }
}

pub mod node {
    use super::*;

    pub const SOURCE: &str = "src/slug.js";
    pub const TESTS: &str = "test/slug.test.js";
    pub const OLD_SOURCE: &str = "src/words.js";
    pub const OLD_TESTS: &str = "test/words.test.js";
    pub const HEAD: &str =
        "import assert from \"node:assert/strict\";\nimport test from \"node:test\";\n";
    pub const RED: &str = r#"import { slug } from "../src/slug.js";

test("AC-1 joins words", () => {
  assert.equal(slug("Winter Garden Notes"), "winter-garden-notes");
});

test("AC-2 drops punctuation", () => {
  assert.equal(slug("Ready, steady!"), "ready-steady");
});

test("AC-3 needs a letter", () => {
  assert.throws(() => slug("?!"), RangeError);
});
"#;
    pub const GREEN: &str = r#"export function slug(title) {
  const words = [];
  for (const word of title.toLowerCase().split(" ")) {
    const clean = word.replace(/[^a-z0-9]/g, "");
    if (clean) words.push(clean);
  }
  if (words.length === 0) throw new RangeError("nothing to make a slug of");
  return words.join("-");
}
"#;
    const REFACTORED: &str = r#"export function slug(title) {
  const words = wordsOf(title);
  if (words.length === 0) throw new RangeError("nothing to make a slug of");
  return words.join("-");
}

const wordsOf = (title) => title.toLowerCase().split(" ").map(clean).filter(Boolean);

const clean = (word) => word.replace(/[^a-z0-9]/g, "");
"#;
    const OLD: &str = "import { count } from \"../src/words.js\";\n\ntest(\"counts words\", () => {\n  assert.equal(count(\"one two\"), 2);\n});\n";
    const EXAM: &str = "import { slug } from \"../src/slug.js\";\n\ntest(\"other\", () => {\n  assert.equal(slug(\"A b.\"), \"a-b\");\n});\n";

    pub fn project() -> Project {
        let tests = |body| format!("{HEAD}{body}");
        Project {
            start: files([
                (".gitignore", "node_modules\nlocal/\n"),
                (
                    "package.json",
                    r#"{"name": "blog", "type": "module", "scripts": {"test": "node --test"}}"#,
                ),
                (OLD_SOURCE, "export const count = (text) => text.split(\" \").length;\n"),
                (
                    SOURCE,
                    "export function slug(title) {\n  throw new Error(\"not implemented\");\n}\n",
                ),
                (OLD_TESTS, &tests(OLD)),
                ("tasks/slug.md", STORY),
            ]),
            red: files([(TESTS, &tests(RED))]),
            green: files([(SOURCE, GREEN)]),
            wrong: files([(SOURCE, &swap(GREEN, "[^a-z0-9]", " "))]),
            refactored: files([(SOURCE, REFACTORED)]),
            exam: files([("test/exam.test.js", &tests(EXAM))]),
        }
    }
}
