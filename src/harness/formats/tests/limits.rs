use std::fs::File;

use super::*;
use crate::testing::folder_with;

#[test]
fn a_missing_or_huge_file_is_refused_unread() {
    let folder = folder_with(&[]);
    let path = folder.path().join("report.xml");
    assert_eq!(read(&path), Err("was not written".into()));
    File::create(&path).unwrap().set_len((file::LARGEST_MIB << 20) + 1).unwrap();
    assert_eq!(read(&path), Err("is larger than the limit of 128 MiB".into()));
    assert_eq!(read(folder.path()), Err("is not a regular file".into()));
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| results(&("<testsuite>".repeat(depth) + &"</testsuite>".repeat(depth)));
    assert!(nested(xml::DEEPEST).is_ok());
    for depth in [xml::DEEPEST + 1, 50_000] {
        assert_eq!(nested(depth), Err("is nested deeper than the limit of 100 elements".into()));
    }
}

#[test]
fn what_is_no_report_is_named_for_what_it_is() {
    let entities = "<!DOCTYPE testsuite [<!ENTITY a 'b'>]><testsuite name='&a;'/>";
    for (text, why) in [("", "empty"), ("<html/>", "<html>"), (entities, "entities")] {
        assert!(results(text).unwrap_err().contains(why), "{text}");
    }
}
