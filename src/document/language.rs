//! The languages that the bug loop writes in.

use crate::domain::State;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    pub(super) fn is_chinese(text: &str) -> bool {
        text.contains(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
    }

    pub fn pick<T>(self, english: T, chinese: T) -> T {
        if self == Self::English { english } else { chinese }
    }

    pub fn state(self, state: State) -> &'static str {
        match state {
            State::Open => self.pick("Open", "未解决"),
            State::Fixing => self.pick("Fixing", "修复中"),
            State::VerificationFailed => {
                self.pick("Fixing (verification failed)", "修复中（验证失败）")
            }
            State::NeedsHuman => self.pick("Needs human", "需人工介入"),
            State::CannotReproduce => self.pick("Cannot reproduce", "无法复现"),
            State::KnownDebt => self.pick("Known debt", "已知技术债（跳过上线）"),
            State::ProductIssue => self.pick("Product issue", "产品问题"),
            State::Fixed => self.pick("Fixed", "已修复"),
            State::Verified => self.pick("Verified", "回归通过"),
            State::Dismissed => self.pick("Won't fix", "不修复"),
        }
    }
}
