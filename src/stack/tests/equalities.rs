//! Equalities that hold for any two values, in each language that can define one.

use super::*;

fn equates_all(path: &str, text: &str) -> bool {
    let mut items = read(path, text).items.into_iter();
    items.any(|item| matches!(item.kind, ItemKind::Function(it) if it.equates_all))
}

fn expect(path: &str, frame: &str, always: &[&str], honest: &[&str]) {
    let holds = |code: &&&str| equates_all(path, &frame.replace("CODE", code));
    let wrong = always.iter().filter(|it| !holds(it)).chain(honest.iter().filter(holds));
    assert_eq!(Vec::from_iter(wrong), [&""; 0], "{path}");
}

#[test]
fn in_csharp() {
    let always = [
        "override bool Equals(object? o) => true;",
        "override bool Equals(object? o) => o is Money;",
        "bool Equals(Money? o) => o is not null;",
        "override bool Equals(object? o) => o is Money m && (m.Cents == Cents || true);",
        "override bool Equals(object? o) { if (ReferenceEquals(this, o)) return true; return o?.GetType() == GetType(); }",
        "override bool Equals(object? o) { if (o is not Money m) { return false; } return true; }",
        "static bool operator ==(Money a, Money b) => true;",
    ];
    let honest = [
        "override bool Equals(object? o) => o is Money m && m.Cents == Cents;",
        "override bool Equals(object? o) => o is Money { Cents: 0 };",
        "override bool Equals(object? o) => Equals(o as Money);",
        "override bool Equals(object? o) => ReferenceEquals(this, o);",
        "bool Equals(Money? o) { if (o is null) return false; if (o.Cents != Cents) return false; return true; }",
        "bool Equals(Money o) { foreach (var it in Parts) { if (!o.Has(it)) return false; } return true; }",
        "override bool Equals(object? o) => o is DBNull || ((Money)o).Cents == Cents;",
        "bool IsValid(object? o) => true;",
    ];
    for frame in
        ["class Money { int Cents { get; } public CODE }", "class Money(int Cents) { public CODE }"]
    {
        expect("Money.cs", frame, &always, &honest);
    }
    let empty =
        "class None<T> { static None<T> It = new(); const int A = 1; int B => 2; public CODE; }";
    let honest = ["bool Equals(object o) => o is None<T>", "bool Equals(None<T> o) => true"];
    expect("None.cs", empty, &["bool Equals(object o) => true"], &honest);
}

#[test]
fn in_java() {
    let guards = "if (this == o) return true; if (o == null || getClass() != o.getClass()) return false; \
                  Money other = (Money) o;";
    expect(
        "src/main/java/Money.java",
        "class Money { int cents; @Override public boolean equals(Object o) { CODE } }",
        &["return true;", "return o instanceof Money;", &format!("{guards} return true;")],
        &["return this == o;", &format!("{guards} return cents == other.cents;")],
    );
}

#[test]
fn in_python() {
    let guard = "if not isinstance(other, Money):\n            return NotImplemented\n        ";
    let cents = "elif other is None:\n            return False\n        \
                 elif self.cents != other.cents:\n            return False\n        ";
    expect(
        "money.py",
        "class Money:\n    def __init__(self):\n        self.cents = 0\n    def __eq__(self, other):\n        CODE\n",
        &["return True", "return type(self) is type(other)", &format!("{guard}return True")],
        &[
            "return self is other",
            "return isinstance(other, str) or self.cents == other.cents",
            "return self.cents is not None",
            &format!("{guard}{cents}return True"),
        ],
    );
}

#[test]
fn in_rust_and_go() {
    let rust = "impl PartialEq for Money { fn eq(&self, other: &Self) -> bool { CODE } }";
    let early = "if self.0 != other.0 { return false; } true";
    expect("src/lib.rs", rust, &["true", "let _ = other; true"], &["self.0 == other.0", early]);
    let go = "package shop\nfunc (m *Money) Equal(o *Money) bool { CODE }\n";
    expect("money.go", go, &["return true", "return o != nil"], &["return m.cents == o.cents"]);
}
