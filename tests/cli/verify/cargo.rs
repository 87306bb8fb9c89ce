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
