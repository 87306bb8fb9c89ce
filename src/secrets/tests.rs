use proptest::prelude::*;
use serde_json::{Value, json};

use super::search::Secrets;
use super::values::Variable;
use super::{env_file, is_env_file, json};

const TOKEN: &str = "ghp_madeUp0a1b2c3d4e5f6g7h8i9j";
const AWKWARD: &str = "n0t \"real\" <ä&ö>\\9";

fn variable(name: &str, value: &str) -> Variable {
    Variable { name: name.into(), value: value.into(), file: None }
}

fn secrets() -> Secrets {
    let url = variable("DATABASE_URL", "mysql://app:swordfish@db/app");
    Secrets::new([variable("CI_TOKEN", TOKEN), variable("DB_PASSWORD", AWKWARD), url], |_| false)
}

fn found_in(env_file: &str) -> Vec<String> {
    let variables = env_file::parse(env_file, ".env");
    variables.iter().flat_map(Variable::secrets).map(|needle| needle.text).collect()
}

#[test]
fn the_text_of_json_is_sealed_just_as_its_values_are() {
    let (secrets, field) = (secrets(), "swordfish");
    let mut value = json!({field: [AWKWARD, 1.5, null, "é\":", field], TOKEN: {"": TOKEN}});
    let text = serde_json::to_string_pretty(&value).unwrap();
    let sealed = json::with_changed_strings(&text, &|it| secrets.seal(it));
    assert!(!sealed.contains(TOKEN));
    json::change_strings(&mut value, &|it| secrets.seal(it));
    assert_eq!(serde_json::from_str::<Value>(&sealed).unwrap(), value);
    assert_eq!(json::with_changed_strings(&sealed, &|it| secrets.unseal(it)), text);
    assert_eq!(json::with_changed_strings(r#"["a", "b"#, &str::to_uppercase), r#"["A", "b"#);
}

#[test]
fn ordinary_values_are_no_secrets_whatever_their_name() {
    let values = "true localhost 5432 127.0.0.1 2031-02-28T10:00:00Z postgres Production /etc/ssl/a.pem \
                  ./keys/dev certs/dev.pem dev-secret-key password123 <fill-in> your_api_key_here \
                  sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxx postgres://postgres:postgres@localhost:5432/app \
                  https://login.example.com/oauth/token";
    for value in values.split(' ') {
        assert_eq!(found_in(&format!("API_TOKEN={value}")), [""; 0], "{value}");
    }
    let settings = "MODEL=claude-sonnet-4-5-20250929\nREGION=us-east-1\nSORT_KEY=created_at\nBUCKET=acme2024uploads\n\
                    PASSWORD_RESET_SUBJECT='Reset your password'\nSETTINGS=shop.settings.local";
    assert_eq!(found_in(settings), [""; 0]);
    assert_eq!(variable("GITHUB_SHA", "9f8e7d6c5b4a39281706f5e4d3c2b1a0").secrets(), []);
}

#[test]
fn secrets_are_found_by_name_by_look_and_inside_other_values() {
    for (line, secret) in [
        ("PGPASSWORD=hunter2", "hunter2"),
        ("ADMIN_PASSWORD=Butterflies", "Butterflies"),
        ("export SMTP_PASS=\"correct horse battery\" # mail", "correct horse battery"),
        ("STRIPE=sk_live_madeup0123456789", "sk_live_madeup0123456789"),
        ("# OLD_TOKEN=made-up-7", "made-up-7"),
        ("PASSWORD=pa$word-of-mine", "pa$word-of-mine"),
        ("NOTE=it's open\nPASSWORD=hunter2", "hunter2"),
        ("AWS_SECRET_ACCESS_KEY=/madeUp9/K7MDENG1bPxRfiCY", "/madeUp9/K7MDENG1bPxRfiCY"),
        ("DB=postgres://app:p%40ss-w0rd@db/app", "p@ss-w0rd"),
        ("DB=redis://:swordfish@cache", ":swordfish@"),
        ("DB=Server=db;User Id=sa;Password=Made-Up-7;", "Made-Up-7"),
        ("HOOK=https://chat.example.com/services/T01/madeUp0a1b2c3d4e5f", "madeUp0a1b2c3d4e5f"),
        (r#"ACCOUNT='{"type": "service", "private_key": "made-up-7"}'"#, "made-up-7"),
        ("SIGNING_KEY=\"first line 1\nsecond line 2\"", "first line 1\nsecond line 2"),
    ] {
        assert!(found_in(line).iter().any(|it| it == secret), "{line}: {:?}", found_in(line));
    }
    assert!(["a/.env", ".env.local", "prod.env", ".envrc"].into_iter().all(is_env_file));
    assert!(![".env/a.py", ".environment", "env.js"].into_iter().any(is_env_file));
}

#[test]
fn a_secret_is_hidden_when_escaped_or_cut() {
    let secrets = secrets();
    for (text, shown) in [
        (format!("a {TOKEN}{TOKEN}."), "a $CI_TOKEN$CI_TOKEN."),
        (format!("got {}…", &TOKEN[..7]), "got $CI_TOKEN…"),
        (format!("'{}...{}' != 1", &TOKEN[..9], &TOKEN[24..]), "'$CI_TOKEN...$CI_TOKEN' != 1"),
        (format!("{}\n{}", &TOKEN[..15], &TOKEN[15..]), "$CI_TOKEN\n$CI_TOKEN"),
        (json!(json!(AWKWARD).to_string()).to_string(), r#""\"$DB_PASSWORD\"""#),
        (r#"n0t \"real\" <\u00e4&\u00f6>\\9"#.into(), "$DB_PASSWORD"),
        ("n0t &quot;real&quot; &lt;ä&amp;ö&gt;\\9".into(), "$DB_PASSWORD"),
        ("a swordfish at app:swordfish@db".into(), "a swordfish at app:$DATABASE_URL@db"),
        ("it begins with ghp_made".into(), "it begins with ghp_made"),
    ] {
        assert_eq!(secrets.redact(&text), shown);
    }
}

#[test]
fn what_the_project_holds_is_left_alone_even_as_a_part_of_a_secret() {
    let variables = [variable("A_TOKEN", "vendor-api03-x7Kq9"), variable("B_TOKEN", "fixture-77")];
    let secrets = Secrets::new(variables, |text| "vendor-api03-abc fixture-77".contains(text));
    let text = "vendor-api03-abc fixture-77 vendor-api03-x7Kq9";
    assert_eq!(secrets.redact(text), "vendor-api03-abc fixture-77 $A_TOKEN");
}

#[test]
fn a_short_secret_is_not_seen_in_an_id() {
    let secrets = Secrets::new([variable("PIN_PASSWORD", "4fe9a1")], |_| false);
    assert_eq!(secrets.redact("004fe9a177 4fe9a1"), "004fe9a177 $PIN_PASSWORD");
}

#[test]
fn a_line_of_json_stays_json_where_a_secret_begins_inside_an_escape() {
    let line = format!("{}\n", json!({"said": format!("\n{}", &AWKWARD[1..]), TOKEN: AWKWARD}));
    let redacted: Value = serde_json::from_slice(&secrets().redact_line(line.as_bytes())).unwrap();
    assert_eq!(redacted, json!({"said": "\n$DB_PASSWORD", "$CI_TOKEN": "$DB_PASSWORD"}));
}

proptest! {
    #[test]
    fn sealing_hides_a_secret_and_can_be_undone(parts in prop::collection::vec((0..6_usize, 0..30_usize), 0..8)) {
        let texts = [TOKEN, AWKWARD, ":swordfish@", "…", "$CI_TOKEN", "é\\\""];
        let part = |(which, cut): &(usize, usize)| match cut % 3 {
            0 => texts[*which].to_owned(),
            1 => texts[*which].chars().take(*cut).collect(),
            _ => texts[*which].chars().skip(*cut).collect(),
        };
        let (secrets, text) = (secrets(), parts.iter().map(part).collect::<String>());
        let sealed = secrets.seal(&text);
        prop_assert!(!sealed.contains(&TOKEN[10..24]) && !sealed.contains(AWKWARD));
        prop_assert_eq!(secrets.unseal(&sealed), text.as_str());
        prop_assert_eq!(secrets.redact(&sealed), secrets.redact(&text));
    }
}
