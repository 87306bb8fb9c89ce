//! The style sheet that all writers of a target get, so that their files read alike.

use serde::Serialize;

use crate::agent::Brief;
use crate::domain::Report;
use crate::stack::common::conventions::TestStyle;
use crate::stack::source;

#[derive(Clone, Serialize)]
pub(super) struct Style {
    imports: String,
    fixtures: String,
    clock_name: String,
    clock_start: String,
    naming: String,
}

impl Style {
    pub fn for_file(path: &str) -> Self {
        let TestStyle { naming, fixtures, clock_name } = source::conventions(path).tests.style;
        Self {
            imports: "the standard library, then other packages, then the project; each sorted"
                .into(),
            fixtures: format!("{fixtures}; nothing is shared between tests"),
            clock_name: clock_name.into(),
            clock_start: "2030-01-01T00:00:00Z".into(),
            naming: naming.into(),
        }
    }

    /// With what the analyzer found the project to do differently.
    pub fn fitted_to(mut self, report: &Report) -> Self {
        let found = report.table("style");
        for (key, rule) in self.rules() {
            *rule = found.get(key).and_then(|it| it.first()).unwrap_or(rule).clone();
        }
        self
    }

    pub fn tell(&self, brief: Brief) -> Brief {
        let lines = self.clone().rules().map(|(key, rule)| format!("- {key}: {rule}\n")).concat();
        brief.part("style", self, "Style sheet", &lines)
    }

    fn rules(&mut self) -> [(&'static str, &mut String); 5] {
        [
            ("imports", &mut self.imports),
            ("fixtures", &mut self.fixtures),
            ("clock_name", &mut self.clock_name),
            ("clock_start", &mut self.clock_start),
            ("naming", &mut self.naming),
        ]
    }
}
