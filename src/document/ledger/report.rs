//! The final report, and the outline of a post-mortem.

use super::page::{facts, header, row};
use super::rounds::{self, Conclusion};
use super::{Blocker, Entry, Judgement, Ledger, NotRun};
use crate::document::Language;
use crate::document::markup::escape;
use crate::document::tracker::Passage;
use crate::domain::{Bug, Priority, State};

/// What the files alone do not say.
pub struct Findings<'a> {
    pub version: &'a str,
    pub date: &'a str,
    /// The tally of the last full regression.
    pub regression: &'a str,
    pub blockers: &'a [Blocker],
    pub not_run: &'a [NotRun],
    pub other_text: &'a [(Passage, Judgement)],
}

impl Ledger {
    /// Writes the report anew, and outlines a post-mortem for each P0 that has none yet.
    pub fn conclude(&mut self, findings: &Findings) {
        let report = self.report_text(findings);
        self.report.replace(0..self.report.text.len(), &report);
        let language = self.tracker.language;
        let fixed =
            self.fixes().into_iter().filter(|entry| entry.priority == Priority::P0.to_string());
        for entry in fixed {
            let title = format!("## {} (Round {})", escape(&entry.bug), entry.round);
            if !self.post_mortem.lines().any(|line| line.starts_with(&title)) {
                let outline =
                    format!("{title}: {}\n\n{}", escape(&entry.summary), self.outline(&entry));
                self.post_mortem
                    .append(language.pick("Blameless post-mortems", "无责复盘"), &outline);
            }
        }
    }

    fn report_text(&self, findings: &Findings) -> String {
        let language = self.tracker.language;
        let say = |english, chinese| language.pick(english, chinese);
        let verdict =
            if findings.blockers.is_empty() { Conclusion::Ready } else { Conclusion::Blocked };
        let head = facts([
            (say("Verdict", "结论"), verdict.name(language)),
            (say("Version", "版本"), findings.version),
            (say("Date", "日期"), findings.date),
            (say("Rounds", "轮次"), &self.last_round().to_string()),
            (say("Last full regression", "最近一次全量回归"), findings.regression),
        ]);
        let in_state = |wanted: fn(&Bug) -> bool| {
            let bugs = self.tracker.bugs().iter().filter(|bug| wanted(bug));
            list(bugs.map(|bug| {
                format!(
                    "{} ({}, {}): {}",
                    bug.id,
                    bug.rank(),
                    language.state(bug.state),
                    bug.summary
                )
            }))
        };
        let waived = self.entries.iter().filter(|entry| !entry.waiver.is_empty());
        let has_p0 = self.fixes().iter().any(|entry| entry.priority == Priority::P0.to_string());
        let sections = [
            (
                say("What blocks the release", "阻塞项"),
                list(findings.blockers.iter().map(|it| it.describe(language))),
            ),
            (say("Rounds", "测试轮次"), rounds::table(&self.rounds(), language) + "\n"),
            (say("Fixes by priority", "按优先级统计的修复"), self.fixes_by_priority()),
            (
                say("Waived by a person", "人工豁免"),
                list(waived.map(|it| format!("{}: {}", it.bug, it.waiver))),
            ),
            (
                say("Known debt", "已知技术债"),
                in_state(|bug| !bug.is_serious() && !bug.state.is_settled()),
            ),
            (say("Product issues", "产品问题"), in_state(|bug| bug.state == State::ProductIssue)),
            (
                say("Specified cases that were not run", "未执行的用例"),
                list(findings.not_run.iter().map(|it| it.describe(language))),
            ),
            (
                say("Other text in the tracker", "追踪台中的其他文字"),
                list(
                    findings.other_text.iter().filter_map(|(text, it)| it.describe(text, language)),
                ),
            ),
            (say("Bugs found in that text", "其他文字中发现的问题"), self.unlisted_table()),
            (
                say("Post-mortem", "复盘"),
                list(has_p0.then(|| self.paths.post_mortem.clone()).into_iter()),
            ),
        ];
        let sections = sections.iter().filter(|(_, body)| !body.is_empty());
        let sections: String =
            sections.map(|(title, body)| format!("\n## {title}\n\n{body}")).collect();
        format!("# {}\n\n{head}{sections}", self.report_title())
    }

    pub(super) fn report_title(&self) -> &'static str {
        self.tracker.language.pick("Final test report", "最终测试报告")
    }

    /// Each bug's last entry, unless that still waits in a pull request.
    fn fixes(&self) -> Vec<Entry> {
        self.last_entries().into_iter().filter(|entry| entry.pull_request.is_empty()).collect()
    }

    fn fixes_by_priority(&self) -> String {
        let fixes = self.fixes();
        let line = |priority: Priority| {
            let priority = priority.to_string();
            let alike =
                fixes.iter().filter(|entry| entry.priority == priority && entry.waiver.is_empty());
            let ids: Vec<_> = alike.map(|entry| entry.bug.as_str()).collect();
            row(&[priority, ids.len().to_string(), ids.join(", ")]) + "\n"
        };
        let labels =
            self.tracker.language.pick(["Priority", "Fixed", "Bugs"], ["优先级", "已修复", "问题"]);
        format!("{}\n{}", header(&labels), Priority::ALL.map(line).concat())
    }

    fn outline(&self, entry: &Entry) -> String {
        let say = |english, chinese| self.tracker.language.pick(english, chinese);
        let first = self.rounds().into_iter().find(|round| round.serious.contains(&entry.bug));
        let known = facts([
            (say("Module", "涉及模块"), entry.module.as_str()),
            (
                say("First seen open", "首次记录"),
                &first.map(|it| format!("Round {}, {}", it.number, it.date)).unwrap_or_default(),
            ),
            (say("Closed", "关闭"), &format!("Round {}, {}", entry.round, entry.date)),
            (say("Symptom", "现象"), &entry.failure),
            (say("Root cause", "根因"), &entry.root_cause),
            (say("Change", "改动"), &entry.change),
            (say("Now guarded by", "防护测试"), &entry.tests.join(", ")),
            (say("Commits", "提交"), &entry.commits),
        ]);
        let questions = say(
            "For the team, about the system and not about people:\n\n1. Who was affected, and for how long?\n\
             2. What let the fault in, and what kept it from being seen?\n3. What will change, and by when?",
            "请团队补充（对事不对人）：\n\n1. 影响了谁，持续了多久？\n2. 问题是如何引入的，为什么没有更早发现？\n3. 改进措施和期限是什么？",
        );
        format!("{known}\n{questions}")
    }
}

impl Blocker {
    pub fn describe(&self, language: Language) -> String {
        let (english, chinese) = match self {
            Self::Open(id, state) => return format!("{id}: {}", language.state(*state)),
            Self::Unproved(id) => (
                format!(
                    "{id} was open in a round, and the fix log has no red and green evidence for it that still holds"
                ),
                format!("{id} 曾处于未解决状态，修复记录中没有仍然成立的先失败后通过的证据"),
            ),
            Self::Failing(test) => (
                format!("{test} fails, and no bug explains it"),
                format!("{test} 未通过，且没有对应的问题"),
            ),
            Self::Uncovered(case) => (
                format!("{case} is in the test specification, and no test covers it"),
                format!("测试规格中的 {case} 没有对应的测试"),
            ),
            Self::NoCases(path) => {
                (format!("no case was found in {path}"), format!("{path} 中没有找到用例"))
            }
            Self::Unread(passage) => {
                let (place, opening) = (passage.place(), &passage.opening);
                (
                    format!(
                        "nobody has read {place} of the tracker, which could hold a bug: {opening}"
                    ),
                    format!("追踪台中有无人读过的文字（{place}）：{opening}"),
                )
            }
            Self::Unlisted(found) => {
                let bug = format!("{} ({})", found.bug.summary, found.name());
                (
                    format!("the tracker's text reports what its list of bugs lacks: {bug}"),
                    format!("追踪台的文字提到了未登记的问题：{bug}"),
                )
            }
            Self::Untested => (
                "the code changed after the last full regression".into(),
                "最近一次全量回归之后代码又有改动".into(),
            ),
        };
        language.pick(english, chinese)
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {}\n", escape(&item))).collect()
}
