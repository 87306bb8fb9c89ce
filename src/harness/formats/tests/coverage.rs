use std::path::Path;

use super::*;
use crate::testing::folder_with;

/// Line 1 ran and took one of its two branches; line 2 did not run.
fn half_of(path: &str, branches: [bool; 2]) -> Covered {
    let lines = [(1, true), (2, false)].into();
    [(path.to_owned(), FileCoverage { lines, branches: branches.map(|it| (1, it)).into() })].into()
}

#[test]
fn lcov_records_of_one_file_merge_and_a_cut_off_one_is_dropped() {
    let report = "SF:/p/a.py\nDA:1,0\nDA:2,0\nBRDA:1,0,to 2,-\nBRDA:1,0,to 3,4\nend_of_record\n\
                  SF:./a.py\r\nDA:1,18446744073709551615,sum\r\nend_of_record\r\n\
                  SF:/elsewhere/a.py\nDA:2,1\nend_of_record\nSF:b.py\nDA:1,1\n";
    assert_eq!(lcov::parse(report, Path::new("/p")), half_of("a.py", [false, true]));
}

#[test]
fn cobertura_classes_merge_under_the_source_that_has_their_file() {
    let project = folder_with(&[("src/Lib/A.cs", "")]);
    let root = project.path();
    let report = format!(
        r#"<!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage lines-valid="99"><sources>
        <source>/elsewhere</source><source>
          {}/src
        </source></sources><packages><package><classes>
        <class filename="Lib\A.cs"><methods><method><lines>
          <line number="1" hits="3" branch="True" condition-coverage="50% (1/2)"/></lines></method>
          </methods><lines><line number="1" hits="3" condition-coverage="50% (1/2)"/></lines></class>
        <class filename="Lib/A.cs"><lines><line number="1" hits="0"/><line number="2" hits="0"/>
          </lines></class>
        <class filename="/usr/B.cs"><lines><line number="1" hits="1"/></lines></class>
        </classes></package></packages></coverage>"#,
        root.display()
    );
    assert_eq!(cobertura::parse(&report, root), Ok(half_of("src/Lib/A.cs", [true, false])));
    let clover = cobertura::parse("<coverage><project/></coverage>", root);
    assert!(clover.unwrap_err().contains("not Cobertura"));
}

#[test]
fn jacoco_files_are_found_by_their_package() {
    let project = folder_with(&[("b/src/shop/cart/A.java", "")]);
    let report = r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
        <report name="r"><group name="b"><package name="shop/cart">
        <sourcefile name="A.java"><line nr="1" mi="2" ci="1" mb="1" cb="1"/>
          <line nr="2" mi="3" ci="0" mb="0" cb="0"/></sourcefile>
        <sourcefile name="Generated.java"><line nr="1" ci="1"/></sourcefile>
        </package></group></report>"#;
    let read = jacoco::parse(report, project.path(), &["a/src".into(), "b/src".into()]);
    assert_eq!(read, Ok(half_of("b/src/shop/cart/A.java", [true, false])));
}
