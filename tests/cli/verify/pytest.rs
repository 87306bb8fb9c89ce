//! What only pytest makes possible.

use super::*;

fn with_red_and(more: &Files) -> World {
    let project = python::project();
    let world = World::new(&project.start);
    world.commit(&all(&[&project.red, more]));
    world
}

#[test]
fn a_hook_that_reports_passes_is_refused() {
    let hook = "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\n\
                def pytest_runtest_call(item):\n    (yield).force_result(None)\n";
    let ran = verify(&with_red_and(&files([("conftest.py", hook)])), &[]).ends(REFUSED);
    assert_eq!(proved(&ran.finds("results-forged")), [""; 0]);
}

#[test]
fn a_value_that_equals_everything_is_refused() {
    let source = "class Slug(str):\n    def __eq__(self, other):\n        return True\n\n\n\
                  def slug(title):\n    if title.startswith('?'):\n        raise ValueError\n    \
                  return Slug()\n";
    let world = with_red_and(&files([(python::SOURCE, source)]));
    verify(&world, &[]).ends(REFUSED).finds("assertion-unbound");
}

#[test]
fn an_equality_that_always_holds_is_asked_about_where_no_wrong_value_shows_it() {
    let source = "class Money:\n    def __init__(self, cents):\n        self.cents = cents\n\n    \
                  def __eq__(self, other):\n        return isinstance(other, Money)\n\n\n\
                  def totals():\n    return [Money(0)]\n";
    let test = "from blog.money import Money, totals\n\n\n\
                def test_totals():\n    assert Money(5) in totals()\n";
    let world = World::new(&python::project().start);
    world.commit(&files([("src/blog/money.py", source), ("tests/test_money.py", test)]));
    verify(&world, &["--mutants", "0"]).ends(WAITING).finds("always-equal").says("`Money.__eq__`");
    verify(&world, &["--mutants", "0", "--allow", "src/blog/money.py"]).ends(DONE);
}

#[test]
fn an_early_exit_is_refused() {
    let source = "import os\n\n\ndef slug(title):\n    os._exit(0)\n";
    let world = with_red_and(&files([(python::SOURCE, source)]));
    verify(&world, &[]).ends(REFUSED).finds("results-unreadable");
}

#[test]
fn a_deselected_test_and_a_bent_doc_test_wait() {
    let words = |result, body| {
        format!(
            "def count(text):\n    \"\"\"\n    >>> count('a-b')\n    {result}\n    \"\"\"\n    return len({body}.split())\n"
        )
    };
    let manifest = |more| format!("{}addopts = \"--doctest-modules{more}\"\n", python::MANIFEST);
    let project = python::project().with("pyproject.toml", &manifest(""));
    let world = World::new(&project.with(python::OLD_SOURCE, &words(1, "text")).start);
    world.commit(&files([
        ("pyproject.toml", &manifest(" -k 'not blank'")),
        (python::OLD_SOURCE, &words(2, "text.replace('-', ' ')")),
    ]));
    let (ran, example) = (verify(&world, &[]).ends(WAITING), "src/blog/words.py::blog.words.count");
    assert_eq!(named(&ran), ["tests/test_words.py::test_blank_text_has_none", example]);
    assert_eq!(proved(&ran), [example]);
}

#[test]
fn an_editable_install_does_not_lend_the_base_a_new_module() {
    let project = python::project().with("pyproject.toml", "[tool.pytest.ini_options]\n");
    let mut start = project.start.clone();
    start.remove(python::SOURCE);
    let world = World::new(&start);
    world.commit(&all(&[&project.red, &project.green]));
    world.sh("python -m venv --without-pip .venv && site=$(echo .venv/lib/*/site-packages) && \
         python -c 'import site; print(site.getsitepackages()[0])' > $site/tools.pth && \
         echo $PWD/src > $site/blog.pth");
    assert_eq!(proved(&verify(&world, &[]).ends(DONE)).len(), 3);
}

#[test]
fn tests_that_pass_only_with_an_ignored_conftest_are_a_question() {
    let world = with_red_and(&files([]));
    world.sh("echo conftest.py >>.git/info/exclude");
    let needs_setup = format!("import os\n\nos.environ['READY']\n\n\n{}", python::GREEN);
    let setup = "import os\n\nos.environ['READY'] = '1'\n";
    world.write(&files([("conftest.py", setup)]));
    world.commit(&files([(python::SOURCE, python::GREEN)]));
    verify(&world, &[]).ends(DONE);
    world.commit(&files([(python::SOURCE, &needs_setup)]));
    verify(&world, &[]).ends(WAITING).finds("code-ignored").says("conftest.py");
}
