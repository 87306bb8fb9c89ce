//! The words that trackers use for their columns, states and priorities.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::config::FixConfig;
use crate::document::markup::{self, Span, pattern, visible, words};
use crate::domain::{Field, Priority, State};

/// Within a field, the better name comes first.
const FIELDS: &[(Field, &str)] = &[
    (
        Field::Id,
        "id,bug id,issue key,key,issue id,defect id,ticket id,bug no,bug number,bugid,编号,缺陷编号,问题编号,\
        bug编号,bug 编号,缺陷id,问题id,ticket,ref,no,nr,number,#,序号,bug,issue,defect",
    ),
    (
        Field::Status,
        "status,bug status,current status,state,状态,当前状态,处理状态,修复状态,解决状态,缺陷状态,问题状态",
    ),
    (Field::Priority, "priority,prio,pri,p,优先级,优先级别"),
    (Field::Severity, "severity,sev,严重程度,严重级别,严重性,严重等级,级别,等级"),
    (
        Field::Summary,
        "summary,title,bug title,subject,问题描述,标题,缺陷标题,问题标题,缺陷描述,概述,摘要,问题,bug,issue,\
        defect,problem,bug description,issue description,name,description,描述",
    ),
    (Field::Layer, "layer,architecture layer,架构层,层级,层,分层"),
    (
        Field::Module,
        "module,modules,component,components,location,file,files,area,涉及模块,模块,所属模块,组件,位置",
    ),
    (
        Field::Steps,
        "steps,steps to reproduce,reproduction steps,repro steps,reproduction,repro,to reproduce,\
        复现步骤,重现步骤,步骤",
    ),
    (
        Field::Expected,
        "expected,expected result,expected behavior,expected behaviour,预期结果,期望结果,预期,期望",
    ),
    (
        Field::Actual,
        "actual,actual result,actual behavior,actual behaviour,symptom,error,现象 报错,现象,实际结果,报错",
    ),
    (
        Field::Date,
        "date,found,found on,date found,reported,reported on,created,发现日期,日期,创建时间",
    ),
    (Field::Notes, "notes,note,comments,comment,remarks,处理记录,备注"),
    (
        Field::Type,
        "issue type,issuetype,work item type,work type,type,kind,tracker,问题类型,事务类型,类型",
    ),
];

const OTHER_TYPES: &str = "story,user story,epic,initiative,task,sub task,subtask,feature,new feature,\
    feature request,enhancement,improvement,suggestion,product backlog item,chore,spike,question,test,\
    test case,需求,任务,子任务,故事,用户故事,史诗,新功能,改进";

const STATES: &[(State, &str)] = &[
    (
        State::Open,
        "open,opened,new,todo,to do,reported,confirmed,reopened,re opened,reopen,active,unresolved,\
        not fixed,unfixed,not started,backlog,triaged,triage,pending,assigned,未解决,未修复,待修复,待处理,未处理,\
        待解决,新建,打开,激活,已确认,待确认,重新打开,🔴,🆕",
    ),
    (
        State::Fixing,
        "fixing,in progress,inprogress,wip,doing,investigating,in review,in testing,ready for qa,\
        partially fixed,修复中,处理中,进行中,解决中,待验证,待回归,部分修复,🔄,🚧,🟡",
    ),
    (
        State::VerificationFailed,
        "fixing verification failed,verification failed,修复中 验证失败,验证失败,回归失败",
    ),
    (
        State::NeedsHuman,
        "needs human,blocked,on hold,needs info,needs decision,需人工介入,阻塞,挂起",
    ),
    (
        State::CannotReproduce,
        "cannot reproduce,cant reproduce,can not reproduce,could not reproduce,\
        not reproducible,无法复现,无法重现,不能复现",
    ),
    (
        State::KnownDebt,
        "known debt,tech debt,technical debt,known issue,deferred,postponed,已知技术债,技术债,延期,暂缓",
    ),
    (State::ProductIssue, "product issue,产品问题"),
    (
        State::Fixed,
        "fixed,fixed locally,resolved,done,closed,complete,completed,released,shipped,merged,已修复,\
        已解决,已关闭,关闭,已完成,完成,已发布,已上线,✅,✔",
    ),
    (State::Verified, "verified,回归通过,已验证,验证通过"),
    (
        State::Dismissed,
        "wont fix,wontfix,will not fix,not a bug,not bugs,closed not a bug,closed wont fix,closed duplicate,\
        duplicate,invalid,rejected,by design,works as intended,obsolete,cancelled,canceled,不修复,不予修复,\
        不是问题,非缺陷,非 bug,重复,已拒绝,设计如此",
    ),
];

const PRIORITIES: &[(Priority, &str)] = &[
    (Priority::P0, "p0,critical,blocker,highest,urgent,showstopper,致命,紧急,阻塞,最高"),
    (Priority::P1, "p1,high,major,严重,高,重要"),
    (Priority::P2, "p2,medium,med,moderate,normal,一般,中,中等,普通"),
    (Priority::P3, "p3,p4,low,lowest,minor,trivial,cosmetic,轻微,低,最低,建议"),
];

/// The built-in words, after a project's own.
pub(super) struct Vocabulary {
    fields: Vec<(String, Field)>,
    states: BTreeMap<String, State>,
    priorities: BTreeMap<String, Priority>,
    /// As the project wrote them. These are never doubted.
    own_states: BTreeMap<String, State>,
}

impl Vocabulary {
    pub fn of(config: &FixConfig) -> Self {
        // A mapping for "Fixed?" must not change what "Fixed" means.
        let built_in: BTreeMap<_, _> = entries(&BTreeMap::new(), STATES).collect();
        let mut by_start = config.states.clone();
        by_start
            .retain(|name, _| key(name) == spelling(name) || !built_in.contains_key(&key(name)));
        Self {
            fields: entries(&config.columns, FIELDS).collect(),
            states: entries(&by_start, STATES).rev().collect(),
            priorities: entries(&config.priorities, PRIORITIES).rev().collect(),
            own_states: config.states.iter().map(|(name, it)| (spelling(name), *it)).collect(),
        }
    }

    /// The field of each label. Of several labels for one field, the best name gets it.
    pub fn fields(&self, labels: &[String]) -> Vec<Option<Field>> {
        let names: Vec<_> = labels.iter().map(|label| label_key(label)).collect();
        let mut fields = vec![None; labels.len()];
        for (name, field) in &self.fields {
            if let Some(at) = names.iter().position(|it| it == name)
                && !fields.contains(&Some(*field))
            {
                fields[at].get_or_insert(*field);
            }
        }
        fields
    }

    pub fn field(&self, label: &str) -> Option<Field> {
        let name = label_key(label);
        self.fields.iter().find(|(known, _)| *known == name).map(|(_, field)| *field)
    }

    /// A state may have a remark after it, unless that casts doubt on a bug being settled.
    pub fn state(&self, value: &str) -> Option<State> {
        let shown = visible(value);
        let checkbox = match shown.as_str() {
            "[ ]" => Some(State::Open),
            "[x]" | "[X]" => Some(State::Fixed),
            _ => None,
        };
        if let Some(state) = self.own_states.get(&spelling(&shown)).copied().or(checkbox) {
            return Some(state);
        }
        let (state, remark) = self.leading_state(value)?;
        let claims_a_fix = state.is_settled() && state != State::Dismissed;
        (!claims_a_fix || !casts_doubt(&shown, &remark)).then_some(state)
    }

    /// The state that `value` begins with, and the words after its name.
    pub fn leading_state(&self, value: &str) -> Option<(State, String)> {
        longest_start(&self.states, &key(&visible(value)))
    }

    /// `span` without the remark after its state, which an update has to leave. A person's remark
    /// on their own fix stays a part of it, since it may take the fix back.
    pub fn name_of_state(&self, text: &str, span: Span) -> Span {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            let stamp = "(?i:round [0-9]|verification failed|验证失败|跳过上线)";
            let remark = r"[(（,，;；:：。—–]|\.\s|\s-+\s|\s(?:(?:in|on|since) )?v?[0-9]|$";
            pattern(&format!(r"^(?<name>.*?)(?:(?<stamp>[(（]{stamp}[^()（）]*[)）])|{remark})"))
        });
        let whole = &text[span.clone()];
        let end = NAME.captures(whole).and_then(|it| {
            let end = it.name("stamp").or(it.name("name"))?.end();
            let state = self.state(&whole[..end])?;
            let is_by_hand = is_closed_by_hand(state) && it.name("stamp").is_none();
            (!is_by_hand && self.state(whole).is_none_or(|it| it == state)).then_some(end)
        });
        markup::trimmed(text, span.start..end.map_or(span.end, |end| span.start + end))
    }

    /// As [`Self::name_of_state`], for a remark that no mark sets off: `Blocked by Ann`.
    pub fn without_further_words(&self, text: &str, span: Span) -> Span {
        const MOST_WORDS: usize = 40;
        let whole = &text[span.clone()];
        let Some((state, remark)) = self.leading_state(whole) else { return span };
        let ends = whole.match_indices(|c: char| c.is_whitespace() || "/-→+&".contains(c));
        let end = ends.take(MOST_WORDS).map(|(at, _)| at).find(|at| {
            !remark.is_empty()
                && !is_closed_by_hand(state)
                && self.leading_state(&whole[..*at]) == Some((state, String::new()))
                && words(&visible(&whole[*at..])) == remark
        });
        span.start..end.map_or(span.end, |end| span.start + end)
    }

    /// The states that are named anywhere among `words`.
    pub fn states_in(&self, words: &str) -> Vec<State> {
        let spaced = format!(" {words} ");
        let is_named = |name: &str| {
            words.contains(name) && (!name.is_ascii() || spaced.contains(&format!(" {name} ")))
        };
        self.states.iter().filter(|(name, _)| is_named(name)).map(|(_, state)| *state).collect()
    }

    /// `P1 (High)` is P1, and `P0/P1` is nothing.
    pub fn priority(&self, value: &str) -> Option<Priority> {
        let (priority, remark) = longest_start(&self.priorities, &key(&visible(value)))?;
        let is_coded = |word: &str| word.starts_with('p') && word.len() == 2;
        let starts_coded = words(value).split(' ').next().is_some_and(is_coded);
        let mut others = remark.split(' ').filter(|word| is_coded(word) || !starts_coded);
        others
            .all(|word| self.priorities.get(word).is_none_or(|it| *it == priority))
            .then_some(priority)
    }
}

/// Unless it has the loop's stamp.
fn is_closed_by_hand(state: State) -> bool {
    matches!(state, State::Fixed | State::Verified | State::Dismissed)
}

/// Whether a mark in `shown`, or one of the words of `remark`, takes back that a bug is fixed. This
/// only stops a run early: any remark that gets by is read as free text before a release.
fn casts_doubt(shown: &str, remark: &str) -> bool {
    static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(not|but|except|only|still|re ?open\w*|open|partial\w*|partly|fail\w*|regress(ed|es)|revert\w*|pending|needs?|await\w*|un(verified|tested|confirmed|merged|resolved)|maybe|broken?|cannot|cant|doesnt|didnt|isnt|todo|wip|in progress)\b|[未待但仍]|失败|部分|不通过|重新|无法|回退",
        )
    });
    shown.contains(['?', '？', '%', '❌', '🔴']) || DOUBT.is_match(remark)
}

pub(super) fn is_other_type(value: &str) -> bool {
    let value = words(&visible(value));
    OTHER_TYPES.split(',').any(|it| it == value)
}

/// Whether a column with this value holds types of issues, and not kinds of bugs such as "UI".
pub(super) fn is_issue_type(value: &str) -> bool {
    ["bug", "defect", "story", "epic", "缺陷", "故障"].contains(&&*words(&visible(value)))
}

pub(super) fn is_bug_type(value: &str) -> bool {
    static BUG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:bug|defect|crash|regression|vulnerability|security|performance|incident|problem|error|fault|failure)|缺陷|故障|漏洞|安全|性能",
        )
    });
    BUG.is_match(value)
}

/// Reads a priority as a model gives it.
pub fn priority(value: &str) -> Option<Priority> {
    Vocabulary::of(&FixConfig::default()).priority(value)
}

fn entries<'a, T: Copy>(
    own: &'a BTreeMap<String, T>,
    built_in: &'a [(T, &str)],
) -> impl DoubleEndedIterator<Item = (String, T)> {
    let own = own.iter().map(|(name, meaning)| (key(name), *meaning));
    let names =
        |(meaning, names): &'a (T, &str)| names.split(',').map(|name| (name.to_owned(), *meaning));
    own.chain(built_in.iter().flat_map(names))
}

/// The value's words or, if it has none, its symbols.
fn key(value: &str) -> String {
    let words = words(value);
    if words.is_empty() { value.trim().replace('\u{fe0f}', "") } else { words }
}

fn spelling(value: &str) -> String {
    value.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn label_key(label: &str) -> String {
    key(visible(label).split(['(', '（']).next().unwrap_or_default())
}

/// The meaning of the longest run of words that `key` starts with, and the words after those.
fn longest_start<T: Copy>(known: &BTreeMap<String, T>, key: &str) -> Option<(T, String)> {
    const LONGEST_NAME: usize = 200;
    let ends = key.rmatch_indices(' ').map(|(at, _)| at).filter(|at| *at < LONGEST_NAME);
    let meaning = |end: usize| Some((*known.get(&key[..end])?, key[end..].trim().to_owned()));
    [key.len()].into_iter().chain(ends).find_map(meaning)
}
