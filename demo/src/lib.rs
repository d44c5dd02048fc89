//! Five weeks of an appliance-rental company's support chat, in English and Chinese. All people are invented.
//!
//! No outcome is scripted. A rule-based [`Agent`] answers generated customers against a small back end, and a
//! conversation fails when its writes differ from what the customer wanted. In the last week customers begin
//! to ask about buying their appliance, repair requests triple, and a new prompt breaks pickup dates.

mod agent;
mod back_end;
mod calendar;
mod customer;
mod requests;
mod traffic;

pub use agent::Agent;
pub use traffic::{AGENT_NAME, Conversation, conversations, last_week};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Language {
    English,
    Chinese,
}

impl Language {
    fn pick<T>(self, english: T, chinese: T) -> T {
        if self == Self::English { english } else { chinese }
    }
}
