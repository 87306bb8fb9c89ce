use crate::domain::{Code, Weight};

#[test]
fn the_manual_explains_each_code_once_and_with_its_effect() {
    let rows =
        include_str!("../../../../docs/findings.md").lines().filter(|it| it.starts_with("| `"));
    let start =
        |row: &str| row.split('|').skip(1).take(2).map(str::trim).collect::<Vec<_>>().join(" ");
    let mut documented: Vec<_> = rows.map(start).collect();
    let effect = |code: &Code| match code.weight() {
        Weight::Note => "note",
        Weight::Question => "question",
        Weight::Failure => "failure",
        Weight::Tampering => "tampering",
    };
    let mut known: Vec<_> = Code::ALL.iter().map(|it| format!("`{it}` {}", effect(it))).collect();
    documented.sort();
    known.sort();
    assert_eq!(documented, known, "docs/findings.md needs one row for each code");
}
