//! With the real compiler, whose words Gradle passes on as they are.

use std::process::Command;

use super::super::compiler;
use super::*;
use crate::domain::Cause::{self, *};
use crate::stack::common::own_files::own_files;

const CODE: &str = "package com.acme.shop; public class Cart { public int size() { return 0; } }";

/// Compiles a test class for each piece of text, and gives the causes of each one's errors.
fn causes(texts: &[String], language: &str) -> Vec<Vec<Cause>> {
    let bench = Bench::with(&[("src/main/java/com/acme/shop/Cart.java", CODE)]);
    bench.write(&[("src/main/java/com/acme/pay/Card.java", "package com.acme.pay; class Card {}")]);
    let path = |number| format!("src/test/java/com/acme/shop/CartTest{number}.java");
    for (number, text) in texts.iter().enumerate() {
        let text = text.replace("class T", &format!("class CartTest{number}"));
        bench.write(&[(&path(number), &format!("package com.acme.shop;\n{text}"))]);
    }
    let files = own_files(&bench.root);
    let mut javac = Command::new("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", &format!("-J-Duser.language={language}")]);
    javac.arg("-J-Duser.country=CN").args(files.iter().map(|file| bench.root.join(file)));
    let printed =
        String::from_utf8(javac.env("LC_ALL", "C.UTF-8").output().unwrap().stderr).unwrap();
    println!("{printed}");
    let errors = compiler::errors(printed.lines().map(String::from), &bench.root, &files);
    let of = |number| {
        let own = errors.iter().filter(|error| error.file == Some(path(number)));
        let mut causes: Vec<_> = own.map(|error| error.cause.clone()).collect();
        causes.dedup();
        causes
    };
    (0..texts.len()).map(of).collect()
}

#[track_caller]
fn expect(samples: &[(&str, Cause)], language: &str, text: impl Fn(&str) -> String) {
    let texts: Vec<_> = samples.iter().map(|(sample, _)| text(sample)).collect();
    for ((sample, cause), found) in samples.iter().zip(causes(&texts, language)) {
        assert_eq!(found, std::slice::from_ref(cause), "{sample}");
    }
}

fn in_method(body: &str) -> String {
    format!("class T {{ void a(Cart cart) {{\n{body}\n}} }}")
}

#[test]
fn a_name_that_the_code_could_supply_is_told_from_a_slip() {
    let samples = [
        ("cart.total();", MissingOwnName),
        ("Cart.empty();", MissingOwnName),
        ("cart.size(1);", MissingOwnName),
        ("new Cart(1);", MissingOwnName),
        ("new Coupon();", MissingOwnName),
        ("Prices.of(1);", MissingOwnName),
        ("Object kind = Coupon.Kind.FLAT;", MissingOwnName),
        ("com.acme.tax.Rate.of(1);", MissingOwnName),
        ("crat.size();", UnknownName),
        ("assertEquals(1, 1);", UnknownName),
        ("List.of();", UnknownName),
        ("new Card();", UnknownName),
        ("@Mock Cart other;", UnknownName),
        ("\"a\".lenght();", UnknownName),
        ("org.fancy.Tool.use();", UnknownLibrary("org.fancy".into())),
        ("int one = \"1\";", Setup),
    ];
    expect(&samples, "en", in_method);
    expect(&samples, "zh", in_method);
}

#[test]
fn an_import_is_the_projects_own_or_a_librarys() {
    let samples = [
        ("com.acme.tax.Rate", MissingOwnName),
        ("com.acme.shop.Coupon", MissingOwnName),
        ("static com.acme.shop.Cart.empty", MissingOwnName),
        ("com.fancy.Tool", UnknownLibrary("com.fancy".into())),
        ("static org.fancy.Checks.check", UnknownLibrary("org.fancy".into())),
    ];
    expect(&samples, "en", |path| format!("import {path};\nclass T {{}}"));
}

#[test]
fn a_syntax_error_is_no_missing_name() {
    expect(
        &[("cart.total()", Syntax), ("f(\"a);", Syntax), ("if (true) {", Syntax)],
        "en",
        in_method,
    );
}
