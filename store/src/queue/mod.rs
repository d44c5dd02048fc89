//! The review queue: what comes next for whom, each reviewer's verdicts, and how well they agree.

mod agreement;
mod claims;
mod lists;
mod personal;
mod reviews;

pub use agreement::{JudgeCheck, JudgeRecord, SecondReview, Transcript};
pub use claims::Claim;
pub use lists::{List, QueueFilter, QueueSize, QueuedTask, SuiteTasks};
pub use reviews::{NewReview, Review, Reviewed, Ruling, TaskVersion};

use crate::{Error, Result};

/// SQL conditions on `t`, the `tasks` table, for the reviewer `$1`.
mod condition {
    pub const CHANGES_ASKED: &str = "EXISTS (SELECT 1 FROM task_reviews r
        WHERE r.task_id = t.id AND r.version = t.version AND r.verdict = 'changes')";
    pub const REVIEWED: &str = "EXISTS (SELECT 1 FROM task_reviews r
        WHERE r.task_id = t.id AND r.version = t.version AND r.reviewer = $1)";
    pub const DRAWN: &str = "NOT t.withdrawn AND EXISTS (SELECT 1 FROM second_reviews s
        WHERE s.task_id = t.id AND s.version = t.version AND s.second_verdict IS NULL)";
}

fn word<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| Error::Corrupt("review"))
}
