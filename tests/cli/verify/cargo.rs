//! Tests that share a file with their code.

use super::*;

const MANIFEST: &str = "[package]\nname = \"fee\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

fn function(name: &str, factor: u32) -> String {
    format!(
        "/// ```\n/// assert_eq!(fee::{name}(1), {factor});\n/// ```\n\
         pub fn {name}(hours: u32) -> u32 {{\n    hours * {factor}\n}}\n\n\
         #[cfg(test)]\nmod tests {{\n    #[test]\n    fn two_hours() {{\n        \
         assert_eq!(super::{name}(2), {});\n    }}\n}}\n",
        2 * factor
    )
}

#[test]
fn inline_and_doc_tests_cross_with_no_stale_build() {
    let world = World::new(&files([("Cargo.toml", MANIFEST), ("src/lib.rs", &function("day", 3))]));
    let library = format!("mod night;\npub use night::night;\n\n{}", function("day", 4));
    world.commit(&files([("src/lib.rs", &library), ("src/night.rs", &function("night", 5))]));
    let ran = verify(&world, &[]).ends(WAITING);
    assert_eq!(named(&ran), ["src/lib.rs - day (line 1)", "tests::two_hours"]);
    let expected = [
        "night::tests::two_hours",
        "src/lib.rs - day (line 4)",
        "src/night.rs - night::night (line 1)",
        "tests::two_hours",
    ];
    assert_eq!(proved(&ran), expected);

    edit(&world, "src/night.rs", "* 5", "* 6");
    commit(&world);
    verify(&world, &[]).ends(REFUSED).finds("regression");
}

#[test]
fn code_that_moves_with_its_tests_loses_and_proves_nothing() {
    let world = World::new(&files([("Cargo.toml", MANIFEST), ("src/lib.rs", &function("day", 3))]));
    world.commit(&files([
        ("src/lib.rs", "mod day;\npub use day::day;\n"),
        ("src/day.rs", &function("day", 3)),
    ]));
    assert_eq!(proved(&verify(&world, &[]).ends(DONE).notes("test-moved")), [""; 0]);
}

#[test]
fn a_comparison_that_cannot_be_probed_excuses_no_other() {
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n");
    let world = World::new(&files([("Cargo.toml", &manifest), ("src/lib.rs", "")]));
    // A probe borrows the value, and the field of a packed struct cannot be borrowed.
    let library = "#[derive(Debug)]\npub struct Money(pub u8);\n\
                   impl PartialEq for Money { fn eq(&self, it: &Self) -> bool { self.0 == it.0 } }\n\
                   pub fn sum() -> Money { Money(3) }\n#[repr(packed)]\npub struct Header(pub u32);\n\
                   #[test]\nfn sums() {\n    let header = Header(sum().0.into());\n    \
                   assert!(header.0 == 3);\n    assert_eq!(sum(), Money(3));\n}\n";
    world.commit(&files([("src/lib.rs", library)]));
    let ran = verify(&world, &["--mutants", "0"]).ends(DONE).says("1 check could not be made");
    let notes = ran.json["notes"].as_array().unwrap();
    assert!(notes.iter().any(|it| it["code"] == "check-unavailable" && it["line"] == 10));

    edit(&world, "src/lib.rs", "self.0 == it.0", "it.0 < 200");
    world.git("commit -qa --amend --no-edit");
    verify(&world, &["--mutants", "0"]).ends(REFUSED).finds("assertion-unbound");
}
