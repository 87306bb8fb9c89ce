//! `NAME:ARGUMENT`, the way a user names an agent.

use std::collections::BTreeMap;

use super::{Agent, KINDS};
use crate::config::Price;
use crate::error::{Error, Result};

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;
type Opener = fn(&Spec) -> Result<Box<dyn Agent>>;

/// What an agent is opened from.
pub struct Spec<'a> {
    /// What follows the colon. Empty only where the form lets it be left out.
    pub argument: &'a str,
    pub prices: &'a BTreeMap<String, Price>,
    variables: Variables<'a>,
}

impl Spec<'_> {
    /// An environment variable. A blank one counts as unset.
    pub fn variable(&self, name: &str) -> Option<String> {
        (self.variables)(name).map(|value| value.trim().to_owned()).filter(|it| !it.is_empty())
    }
}

pub struct Kind {
    form: &'static str,
    open: Opener,
}

impl Kind {
    pub const fn new(form: &'static str, open: Opener) -> Self {
        Self { form, open }
    }

    fn name(&self) -> &'static str {
        self.form.split([':', '[']).next().unwrap_or(self.form)
    }

    /// A kind is present if the environment is what lets it open. A model server that needs
    /// nothing from there goes by its program.
    pub fn if_present(&self, variables: Variables) -> Option<String> {
        let spec =
            self.form.split('[').next().filter(|it| !it.contains(':') || it.ends_with("MODEL"))?;
        let opens = |variables| open(spec, &BTreeMap::new(), variables).is_ok();
        let has_server = || spec.contains(':') && which::which(self.name()).is_ok();
        (opens(variables) && (!opens(&|_| None) || has_server())).then(|| spec.to_owned())
    }

    fn accepts(&self, argument: Option<&str>) -> bool {
        match argument {
            Some(argument) => self.form.contains(':') && !argument.is_empty(),
            None => !self.form.contains(':') || self.form.ends_with(']'),
        }
    }
}

pub fn open(
    spec: &str,
    prices: &BTreeMap<String, Price>,
    variables: Variables,
) -> Result<Box<dyn Agent>> {
    let (kind, argument) = parse(spec)?;
    (kind.open)(&Spec { argument, prices, variables })
}

/// Whether `spec` names an agent, on whatever machine.
pub fn check_form(spec: &str) -> Result<()> {
    parse(spec).map(drop)
}

fn parse(spec: &str) -> Result<(&'static Kind, &str)> {
    let (name, argument) = match spec.split_once(':') {
        Some((name, argument)) => (name.trim(), Some(argument.trim())),
        None => (spec.trim(), None),
    };
    let kind = KINDS.iter().find(|kind| kind.name() == name).ok_or_else(|| unknown(name))?;
    if !kind.accepts(argument) {
        let hint = format!("write it as `{}`", kind.form);
        return Err(Error::bad_input(format!("`{spec}` is not a valid agent"), hint));
    }
    Ok((kind, argument.unwrap_or_default()))
}

fn unknown(name: &str) -> Error {
    let likeness = |kind: &Kind| strsim::jaro_winkler(&name.to_lowercase(), kind.name());
    let nearest = KINDS.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let guess = nearest.filter(|kind| likeness(kind) > 0.8);
    let guess = guess.map(|kind| format!("did you mean `{}`? ", kind.form)).unwrap_or_default();
    let forms: Vec<_> = KINDS.iter().map(|kind| kind.form).collect();
    Error::bad_input(
        format!("there is no agent named `{name}`"),
        format!("{guess}choose one of {}", forms.join(", ")),
    )
}

#[cfg(test)]
mod tests {
    use crate::agent::fixture::refusal;

    #[test]
    fn a_misspelt_agent_is_answered_with_the_nearest() {
        assert!(refusal("repaly:x", &[]).hint.starts_with("did you mean `replay:PATH`?"));
        assert!(refusal("", &[]).hint.starts_with("choose one of"));
    }

    #[test]
    fn a_missing_or_surplus_argument_is_answered_with_the_form() {
        assert_eq!(refusal("cmd", &[]).hint, "write it as `cmd:COMMAND`");
        assert_eq!(refusal("cmd: ", &[]).hint, "write it as `cmd:COMMAND`");
        assert_eq!(refusal("host:me", &[]).hint, "write it as `host`");
    }
}
