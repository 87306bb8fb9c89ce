//! Just enough of the shell's grammar to find a runner in a script, and leave the rest as typed.

use crate::paths;
use crate::pattern::is_one_of;
use crate::text::is_name_character;

/// A word with its quotes, so that the shell still expands it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word(pub String);

impl Word {
    pub fn quoting(text: &str) -> Self {
        Self(format!("'{}'", text.replace('\'', r"'\''")))
    }

    pub fn value(&self) -> String {
        shlex::split(&self.0).map_or_else(|| self.0.clone(), |parts| parts.join(" "))
    }

    /// The program that it names, without folder or extension.
    pub fn program(&self) -> String {
        let value = self.value();
        let name = paths::file_name(&value);
        name.split(['.', '@']).next().unwrap_or_default().to_owned()
    }

    /// Whether its last part is `name`, as in `bin/name` or `"$HOME/name"`.
    pub fn ends_in(&self, name: &str) -> bool {
        let is_joined = |c: char| c == ' ' || is_name_character(c);
        self.value().strip_suffix(name).is_some_and(|start| !start.ends_with(is_joined))
    }

    pub fn is_assignment(&self) -> bool {
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.0.split_once('=').is_some_and(|(name, _)| !name.is_empty() && is_name(name))
    }

    fn is_redirection(&self) -> bool {
        self.0.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&').starts_with(['>', '<'])
    }
}

pub fn join(words: &[Word]) -> String {
    words.iter().map(|word| word.0.as_str()).collect::<Vec<_>>().join(" ")
}

/// One step of a script.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Its first command, without redirections. What follows `|` or `||` could hide a failure.
    pub words: Vec<Word>,
    /// All of it, as typed.
    pub text: String,
}

impl Step {
    /// What is inside, if the whole step is in parentheses.
    pub fn subshell(&self) -> Option<&str> {
        let [word] = &self.words[..] else { return None };
        let inner = word.0.strip_prefix('(')?.strip_suffix(')')?;
        // Two parentheses are arithmetic.
        (word.0 == self.text && !inner.starts_with('(')).then_some(inner)
    }
}

pub fn steps(script: &str) -> Vec<Step> {
    let tokens = tokens(script);
    let read = |tokens: &[Word]| {
        let mut command = tokens.iter().take_while(|word| !["|", "||", "|&"].contains(&&*word.0));
        let mut words = Vec::new();
        while let Some(word) = command.next() {
            if !word.is_redirection() {
                words.push(word.clone());
            } else if word.0.ends_with(['>', '<']) {
                command.next();
            }
        }
        Step { words, text: join(tokens) }
    };
    let steps = tokens.split(|word| ["&&", ";", "&", "\n"].contains(&&*word.0)).map(read);
    steps.filter(|step| !step.words.is_empty()).collect()
}

/// Whether a step of `script` can fail while the script succeeds.
pub fn hides_status(script: &str) -> bool {
    tokens(script.trim()).iter().any(|word| ["|", "||", "|&", ";", "&", "\n"].contains(&&*word.0))
}

/// Each character, and whether the shell reads it outside any quotes, brackets and escapes.
pub fn scan(script: &str) -> Vec<(char, bool)> {
    let (mut closers, mut is_escaped) = (Vec::new(), false);
    let read = |c: char| {
        let is_bare = closers.is_empty() && !is_escaped;
        match (closers.last(), c) {
            _ if is_escaped => is_escaped = false,
            (Some(closer), _) if *closer == c => drop(closers.pop()),
            (Some('\''), _) => {}
            (_, '\\') => is_escaped = true,
            (Some('"'), _) => {}
            (_, '(') => closers.push(')'),
            (_, '\'' | '"' | '`') => closers.push(c),
            _ => {}
        }
        (c, is_bare)
    };
    script.replace("\\\n", "").chars().map(read).collect()
}

/// Words and operators. Quotes and brackets keep what is in them in one word.
pub fn tokens(script: &str) -> Vec<Word> {
    let (mut tokens, mut word) = (Vec::new(), String::new());
    let mut chars = scan(script).into_iter().peekable();
    while let Some((c, is_bare)) = chars.next() {
        let is_redirection =
            c == '&' && (word.ends_with('>') || matches!(chars.peek(), Some(('>', _))));
        if !is_bare || is_redirection || !(c.is_whitespace() || "&|;".contains(c)) {
            word.push(c);
            continue;
        }
        tokens.push(std::mem::take(&mut word));
        if c == '\n' || !c.is_whitespace() {
            let second = chars.next_if(|(next, _)| "&|".contains(c) && "&|".contains(*next));
            tokens.push([c].into_iter().chain(second.map(|it| it.0)).collect());
        }
    }
    tokens.into_iter().chain([word]).filter(|token| !token.is_empty()).map(Word).collect()
}

/// Flags that are taken out of a project's own command, each list separated by spaces. A name
/// also stands for its `=value` and `.option` forms.
pub struct Unwanted {
    pub switches: &'static str,
    pub with_value: &'static str,
    pub with_values: &'static str,
}

impl Unwanted {
    pub fn remove_from(&self, args: &[Word]) -> Vec<Word> {
        let mut kept = Vec::new();
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next() {
            let value = arg.value();
            let name = value.split(['=', '.']).next().unwrap_or_default();
            let is_in = |names| is_one_of(name, names);
            let is_value = |next: &&Word| !value.contains('=') && !next.0.starts_with('-');
            if is_in(self.with_values) {
                while args.next_if(is_value).is_some() {}
            } else if is_in(self.with_value) || is_in(self.switches) && value.contains('.') {
                args.next_if(is_value);
            } else if is_in(self.switches) {
                args.next_if(|next| {
                    ["true", "false"].contains(&&*next.0) || next.0.parse::<u32>().is_ok()
                });
            } else if value != "--" {
                kept.push(arg.clone());
            }
        }
        kept
    }
}

/// A script without its blank lines, comment lines and trailing spaces.
pub fn without_layout(script: &str) -> String {
    let is_comment = |line: &str| line.trim_start().starts_with('#') && !line.starts_with("#!");
    let kept = script.lines().map(str::trim_end).filter(|l| !l.is_empty() && !is_comment(l));
    kept.collect::<Vec<_>>().join("\n")
}

/// `text` as one word for the shell.
pub fn quote(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// Shell text for these words.
pub fn line(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
