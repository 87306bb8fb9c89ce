//! Ruby stands for any language that is not parsed.

use super::*;
use crate::referee::rules::{Target, bounds, old_tests, suspicion, unread};

const CODE: &str = "module Blog\n  def self.count(text)\n    text.split.size\n  end\nend\n";
const SPEC: &str = "require 'blog'\n\ndescribe Blog do\n  it 'counts' do\n    \
                    expect(Blog.count('one two')).to eq(2)\n  end\nend\n";

fn edit(path: &str, before: &str, after: &str) -> Edit {
    let config = TestConfig { reports: vec!["junit.xml".into()], ..TestConfig::default() };
    Layout::new(&config, Vec::new()).edit(super::edit(path, before, after).change, |_, _| None)
}

fn with_method(body: &str) -> Edit {
    let method =
        format!("  end\n\n  # Empty if untitled.\n  def self.slug(title)\n{body}\n  end\n");
    edit("lib/blog.rb", CODE, &swap(CODE, "  end\n", &method))
}

#[test]
fn red_may_add_lines_without_logic_and_change_none() {
    let stub = with_method("raise NotImplementedError, 'for now'");
    assert!(bounds::check(std::slice::from_ref(&stub)).passes());
    let changed = edit("lib/blog.rb", CODE, &swap(CODE, "size", "size + 1"));
    let without_a_tool = super::edit("lib/blog.rb", CODE, stub.change.new_text());
    for edit in [with_method("title.downcase if title"), changed, without_a_tool] {
        assert_eq!(codes(&bounds::check(&[edit])), [Code::CodeInRed]);
    }
}

#[test]
fn an_old_file_may_gain_tests_and_assertions_but_nothing_that_acts_on_old_ones() {
    let asks = |old, new| {
        let edits = [edit("spec/blog_spec.rb", SPEC, &swap(SPEC, old, new))];
        !old_tests::amendments(&edits, &run([passed("spec/blog_spec.rb::counts")])).is_empty()
    };
    let test = "  end\n\n  it 'joins' do\n    a = 'A b'\n    expect(a).to eq(a) if a\n  end\n";
    assert!(!asks("  end\n", test));
    assert!(!asks("(2)\n", "(2)\n    expect(Blog.count('')).to eq(0)\n"));
    assert!(!asks("'blog'\n", "'blog'\nrequire 'slug'\n"));
    assert!(asks("eq(2)", "eq(3)"));
    for line in ["next", "skip 'later'", "Blog = Fake", "if false\n      1\n    end"] {
        assert!(asks("'counts' do\n", format!("'counts' do\n    {line}\n").leak()), "{line}");
    }
    assert!(asks("Blog do\n", "Blog do\n  before do\n    fake!\n  end\n"));
}

#[test]
fn code_that_quotes_a_test_is_suspect_unless_it_raises() {
    let tests = [("spec/blog_spec.rb".to_owned(), SPEC.to_owned())];
    let signs =
        |body| suspicion::by_heart_unparsed(&[with_method(body)], &tests, "").iter().count();
    assert_eq!(["2 if title == \"one two\"", "raise 'one two'", "'-'"].map(signs), [1, 0, 0]);
}

#[test]
fn a_test_is_labelled_by_the_comments_around_its_name() {
    let text = swap(SPEC, "  it", "  # AC-1\n  it") + "# AC-2\n";
    let edits = [edit("spec/blog_spec.rb", ABSENT, &text)];
    let target = Target::of(&passed("spec/blog_spec.rb::counts"));
    assert_eq!(unread::labels(&target, &edits), ["  # AC-1", "  it 'counts' do"]);
}
