use crate::stack::source::with_docs_of;

#[test]
fn doc_comments_move_without_their_code_or_attributes() {
    let code = "//! Old.\n#![no_std]\n/// Old.\n#[inline]\nfn a() { 1 }\n#[cold]\nfn b() {}\n";
    let docs = "//! New.\n/// One.\n/// Two.\nfn a() { 2 }\n/// B.\nfn b() {}\n/// C.\nfn c() {}\n";
    assert_eq!(
        with_docs_of("src/lib.rs", code, docs),
        "//! New.\n#![no_std]\n/// One.\n/// Two.\n#[inline]\nfn a() { 1 }\n/// B.\n#[cold]\nfn b() {}\n"
    );
}

#[test]
fn docstrings_go_to_the_method_of_the_same_class() {
    let class = |name, body| format!("class {name}:\n    def f(self):\n        {body}\n");
    let code = class("A", "'old'") + &class("B", "return 1");
    let docs = class("B", "'>>> b'") + &class("A", "'>>> a'");
    assert_eq!(
        with_docs_of("a.py", &code, &docs),
        class("A", "'>>> a'") + &class("B", "'>>> b'\n        return 1")
    );
}
