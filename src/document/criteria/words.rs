//! The words by which stories mark their parts, in the languages that are read.

/// What the lines under a heading or a label are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Criteria,
    /// Its items stand in for criteria when the story has none.
    Requirements,
    /// Never criteria, whatever ids they mention.
    Aside,
    /// What was withdrawn, or a review of the work. Not even a heading under it opens criteria.
    Past,
    Other,
}

const CRITERIA: &str = "acceptance criteria|acceptance criterion|acceptance scenarios|\
    acceptance tests|acceptance conditions|acceptance|criteria|ac|acs|done when|\
    conditions of satisfaction|критерії приймання|критерії прийняття|критерії прийому|\
    критерії прийнятності|приймальні критерії|критерии приемки|критерии приёмки|\
    критерии приема|критерии принятия|验收标准|验收条件|验收准则|验收场景|接受标准|驗收標準|驗收條件|\
    受け入れ基準|受け入れ条件|受入基準|受入条件|受入れ基準|受入れ条件|인수 조건|인수 기준|수용 기준|\
    akzeptanzkriterien|abnahmekriterien|critères d'acceptation|criteres d'acceptation|\
    critères d'acceptance|critères de recette|criterios de aceptación|criterios de aceptacion|\
    critérios de aceitação|critérios de aceite|criteri di accettazione|kryteria akceptacji|\
    acceptatiecriteria";
const REQUIREMENTS: &str = "requirements|functional requirements|expected behaviour|\
    expected behavior|scenarios|invariants|вимоги|требования|需求|要件|anforderungen|exigences|requisitos";
const ASIDES: &str = "definition of done|dod|definition of ready|tasks|subtasks|task list|todo|\
    to do|steps|plan|notes|note|out of scope|non-goals|metrics|success criteria|\
    measurable outcomes|questions|references|links|dependencies|assumptions|risks|change log|\
    changelog|dev agent record|traceability|requirements traceability|traceability matrix|\
    acceptance criteria coverage|ac coverage|requirements coverage|open questions|\
    outstanding questions|known risks|external dependencies|задачі|завдання|примітки|нотатки|\
    визначення готовності|задачи|примечания|заметки|определение готовности|任务|备注|完成定义|完成的定义|\
    タスク|備考|完了の定義|aufgaben|hinweise|notizen|tâches|remarques|définition de terminé|tareas|notas|\
    definición de hecho|definición de terminado";
const PAST: &str = "removed requirements|renamed requirements|deprecated requirements|\
    withdrawn requirements|removed scenarios|removed acceptance criteria|senior developer review|\
    qa results";
/// A table with such a column reports on criteria, and does not set them.
const VERDICTS: &str = "status|result|verdict|evidence|verified|covered|coverage|met";
/// What a review says about a criterion.
const MARKS: &str =
    "pass|passed|fail|failed|met|not met|implemented|covered|verified|partial|missing";
/// What may come before an aside's name. After another word, as in "Free plan", it names a feature.
const QUALIFIERS: &str = "technical|tech|implementation|dev|developer|development|engineering|\
    design|architecture|ux|security|test|testing|qa|verification|validation|review|release|rollout|\
    rollback|deployment|migration|execution|action|completion|reproduction|repro|success|key|next|\
    follow-up|future|related|useful|additional|further|general|other";
const GROUPS: &str = "requirement|user story|story|us|req|вимога|требование|需求|用户故事|要件|\
    anforderung|exigence|requisito";
const SCENARIOS: &str = "scenario outline|scenario template|scenario|example|сценарій|сценарий|\
    структура сценарію|структура сценария|场景大纲|场景|場景|シナリオ|szenariogrundriss|szenario|\
    plan du scénario|scénario|esquema del escenario|escenario|cenário";
const PREAMBLES: &str = "feature|background|rule|передумова|предыстория|контекст|背景|grundlage|\
    contexte|antecedentes";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Given,
    When,
    Then,
    And,
}

const STEPS: [(Step, &str); 4] = [
    (
        Step::Given,
        "given|дано|нехай|припустимо|допустим|假如|假设|给定|前提|angenommen|gegeben|\
                   étant donné|étant donnée|soit|dado|dada",
    ),
    (Step::When, "when|коли|якщо|когда|если|当|もし|wenn|quand|lorsque|cuando|quando"),
    (Step::Then, "then|тоді|то|тогда|那么|则|ならば|dann|alors|entonces|então"),
    (Step::And, "and|but|і|та|але|и|но|而且|并且|但是|かつ|und|aber|et|mais|y|pero"),
];

/// Lower case, without emphasis and without a leading emoji or section number.
fn bare(text: &str) -> String {
    let text = text.to_lowercase().replace('’', "'").replace(['*', '_'], "");
    let words = text.trim_start_matches(|c: char| !c.is_alphabetic()).split_whitespace();
    words.collect::<Vec<_>>().join(" ")
}

/// What follows whichever of `words` opens `text`.
fn after<'a>(words: &str, text: &'a str) -> Option<&'a str> {
    // Chinese and Japanese put no space after a word.
    let is_spaced = |word: &str| word.chars().all(|c| c < '\u{3000}');
    words.split('|').find_map(|word| {
        let rest = text.strip_prefix(word)?;
        (!is_spaced(word) || !rest.starts_with(char::is_alphabetic)).then_some(rest.trim_start())
    })
}

pub fn topic(title: &str) -> Topic {
    let title = bare(title);
    let title = title.split(" for ").next().unwrap_or_default();
    let ends_name = |c: char| !c.is_alphanumeric() && !matches!(c, ' ' | '\'' | '-');
    let name = title.split(ends_name).next().and_then(|name| name.split(" - ").next());
    let name = name.unwrap_or_default().trim();
    let is = |words: &str| words.split('|').any(|word| word == name);
    let is_qualified_aside = name.split_once(' ').is_some_and(|(first, rest)| {
        QUALIFIERS.split('|').any(|it| it == first) && ASIDES.split('|').any(|it| it == rest)
    });
    match () {
        () if is(PAST) => Topic::Past,
        () if is(CRITERIA) => Topic::Criteria,
        () if is(REQUIREMENTS) => Topic::Requirements,
        () if is(ASIDES) || is_qualified_aside => Topic::Aside,
        () => Topic::Other,
    }
}

pub fn names_verdict(column: &str) -> bool {
    let column = bare(column);
    VERDICTS.split('|').any(|it| it == column.trim_end_matches('?'))
}

pub fn is_mark(cell: &str) -> bool {
    cell.starts_with(['✅', '✔', '✓', '❌']) || after(MARKS, &bare(cell)).is_some()
}

/// The 2 of `Requirement 2` or `US-002`.
pub fn group_number(title: &str) -> Option<String> {
    let title = bare(title);
    let rest = after(GROUPS, &title)?.trim_start_matches(['-', '#']).trim_start_matches('0');
    let number = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_matches('.');
    (!number.is_empty()).then(|| number.to_owned())
}

fn is_keyword_line(words: &str, text: &str) -> bool {
    let is_numbering = |c: char| c.is_ascii_digit() || " .#".contains(c);
    after(words, &bare(text)).is_some_and(|rest| {
        rest.trim_start_matches(is_numbering).starts_with([':', '：', '—', '–'])
    })
}

pub fn is_scenario(text: &str) -> bool {
    is_keyword_line(SCENARIOS, text)
}

/// Gherkin that belongs to no single scenario.
pub fn is_preamble(text: &str) -> bool {
    is_keyword_line(PREAMBLES, text)
}

pub fn step(text: &str) -> Option<Step> {
    let is_quoted = text.trim_start_matches(['*', '_']).starts_with(|c: char| !c.is_alphabetic());
    let text = bare(text);
    STEPS
        .iter()
        .find(|(_, words)| !is_quoted && after(words, &text).is_some())
        .map(|(step, _)| *step)
}

/// Whether a step leaves what it has to say to a list, as `**Then**:` does.
pub fn announces_list(text: &str) -> bool {
    let text = bare(text);
    let rest = STEPS.iter().find_map(|(_, words)| after(words, &text));
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with([':', '：']))
}

/// Whether a line goes on to its own outcome, as in `Given a, when b, then c`.
pub fn has_outcome(text: &str) -> bool {
    text.split([' ', ',', '，']).any(|word| step(word) == Some(Step::Then))
}
