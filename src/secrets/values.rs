//! Which values are secrets. A false one garbles prompts and refuses honest work, so a value has
//! to look like a secret as well as be named like one.

use std::path::Path;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

const SHORTEST: usize = 6;
const LONGEST_WORD: usize = 15;
/// Hiding a word this short wherever it stands would garble too much.
const LONGEST_COMMON_WORD: usize = 9;
const SETTING_WORDS: &str = "deprecated unnecessary unavailable environment interactive";

/// A name that ends in one of these holds a secret, even one that a person made up.
const SECRET_ENDINGS: &str = "SECRET TOKEN PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS \
    APIKEY ACCESSKEY ACCOUNTKEY APPKEY ENCRYPTIONKEY MASTERKEY PRIVATEKEY SECRETKEY SIGNINGKEY";
const SECRET_LAST_WORDS: &str = "PASS PWD PW";
/// A name with one of these, or with one of the above in its middle, may hold one.
const SUSPECT_WORDS: &str =
    "KEY KEYS SECRETS AUTH AUTHORIZATION PAT SALT DSN COOKIE WEBHOOK PRIVATE";
/// What stand-ins for secrets are made of, as in `dev-secret-key` and `password123`.
const PLACEHOLDER_WORDS: &str = "a abc admin api app change changeme default dev development dummy \
    example fake here in insecure is jwt key local me mock my needed no none not pass password \
    placeholder postgres prod production replace root sample secret sk some super test testing the \
    this todo token user value xxx your";

static URL_LOGIN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"://([^\s/:@]*)(?::([^\s/]+|[^\s@]+))?@").ok());
/// In a URL's query, a connection string or a list of options.
static SETTING: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"([\w.-]+)=["']?([^\s;&"']+)"#).ok());

pub(super) struct Variable {
    pub name: String,
    pub value: String,
    /// `None` for the environment.
    pub file: Option<String>,
}

/// A text to look for.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Needle {
    pub text: String,
    /// How many bytes at each end only show where the secret stands, and are no part of it.
    pub margin: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suspicion {
    None,
    /// A value that looks random is a secret.
    Some,
    /// Any value is, unless it is an ordinary one.
    Strong,
}

impl Variable {
    pub fn secrets(&self) -> Vec<Needle> {
        let least = if self.file.is_some() { Suspicion::Some } else { Suspicion::None };
        secrets_in(self.value.trim(), suspicion_of(&self.name).max(least))
    }
}

fn secrets_in(value: &str, suspicion: Suspicion) -> Vec<Needle> {
    if let Ok(Value::Object(fields)) = serde_json::from_str(value) {
        let in_field = |(name, field): (&String, &Value)| {
            let text = field.as_str().map_or_else(|| field.to_string(), str::to_owned);
            secrets_in(text.trim(), suspicion_of(name).max(suspicion.min(Suspicion::Some)))
        };
        return fields.iter().flat_map(in_field).collect();
    }
    let mut found = logins(value);
    let settings = SETTING.iter().flat_map(|it| it.captures_iter(value)).map(|it| it.extract().1);
    let settings = settings.filter(|[name, value]| is_secret(value, suspicion_of(name)));
    found.extend(settings.map(|[_, value]| bare(value)));
    if let Some((_, address)) = value.split_once("://") {
        // A webhook's address has its secret in the path.
        let parts =
            address.split(['/', '?', '&', '=']).skip(1).filter(|it| it.len() > LONGEST_WORD);
        let parts = parts.filter(|part| is_secret(part, suspicion.min(Suspicion::Some)));
        found.extend(parts.map(bare));
    } else if found.is_empty() || !value.contains([';', ' ']) {
        let value = value.trim_start_matches("Bearer ").trim_start_matches("Basic ");
        found.extend(is_secret(value, suspicion).then(|| bare(value)));
    }
    found.dedup();
    found
}

/// What stands before the `@` of each URL in `value`.
fn logins(value: &str) -> Vec<Needle> {
    let mut found = Vec::new();
    for login in URL_LOGIN.iter().flat_map(|it| it.captures_iter(value)) {
        let [user, password] = [1, 2].map(|group| login.get(group).map_or("", |it| it.as_str()));
        found.extend((user.len() > LONGEST_WORD && looks_random(user)).then(|| bare(user)));
        if is_secret(password, Suspicion::Strong) {
            found.extend([bare(password), bare(&percent_decode_str(password).decode_utf8_lossy())]);
        } else if password != user && !is_placeholder(password) {
            // An ordinary word is a secret only where it stands as a password.
            found.push(Needle { text: format!(":{password}@"), margin: 1 });
        }
    }
    found
}

fn bare(text: &str) -> Needle {
    Needle { text: text.to_owned(), margin: 0 }
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

fn suspicion_of(name: &str) -> Suspicion {
    let name = name.to_uppercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()).collect();
    let (joined, mut endings) = (words.concat(), SECRET_ENDINGS.split(' '));
    let is_suspect = |word: &&str| lists(SUSPECT_WORDS, word) || lists(SECRET_LAST_WORDS, word);
    if endings.clone().any(|ending| joined.ends_with(ending))
        || words.last().is_some_and(|word| lists(SECRET_LAST_WORDS, word))
    {
        Suspicion::Strong
    } else if endings.any(|ending| joined.contains(ending)) || words.iter().any(is_suspect) {
        Suspicion::Some
    } else {
        Suspicion::None
    }
}

fn is_secret(value: &str, suspicion: Suspicion) -> bool {
    let is_telling = match suspicion {
        Suspicion::None => false,
        Suspicion::Some => looks_random(value),
        Suspicion::Strong => true,
    };
    is_telling && value.len() >= SHORTEST && !is_ordinary(value)
}

fn is_ordinary(value: &str) -> bool {
    let is_word = lists(SETTING_WORDS, &value.to_lowercase())
        || value.len() <= LONGEST_COMMON_WORD && value.chars().all(char::is_alphabetic);
    // Ports, addresses, versions and dates.
    let is_number = value
        .split(|c| ".:-+TZ ".contains(c))
        .all(|part| part.len() <= 10 && part.chars().all(|c| c.is_ascii_digit()));
    is_word || is_number || is_path(value) || is_placeholder(value)
}

fn is_path(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || "_./-".contains(c));
    // Base64 has slashes too, and never a dot.
    let is_real = || Path::new(value).ancestors().any(|it| it.parent().is_some() && it.exists());
    is_rooted && (value.contains('.') || is_real())
        || (is_rooted || is_plain && value.contains('/')) && !looks_random(value)
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty());
    let mut numbers = lower.split(|c: char| !c.is_ascii_digit());
    let is_filler = |word: &str| word.len() > 2 && word.chars().all(|c| c == 'x');
    words.all(|word| lists(PLACEHOLDER_WORDS, word) || is_filler(word))
        && numbers.all(|number| "1234567890".starts_with(number))
        || value.starts_with('<') && value.ends_with('>')
}

/// Whether some stretch of it reads like no name, word or number.
fn looks_random(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let pairs = || run.bytes().zip(run.bytes().skip(1));
        let mixes = pairs().filter(|(a, b)| a.is_ascii_digit() != b.is_ascii_digit()).count();
        let humps = pairs().filter(|(a, b)| a.is_ascii_lowercase() && b.is_ascii_uppercase());
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        match run.len() {
            0..8 => false,
            8..12 => mixes >= 3,
            // A name may hold a year or a date.
            12..24 => mixes >= 3 || mixes >= 1 && digits > 8 || humps.count() >= 4,
            _ => true,
        }
    })
}
