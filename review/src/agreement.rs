//! How far reviewers agree with each other, and with a model judge.

use pawl_builder::Builder;
use pawl_schemas::trial::{Grader, Trial, Verdict};
use pawl_store::Store;
use pawl_store::audit::{Act, Deed};
use pawl_store::queue::{JudgeCheck, JudgeRecord, Ruling, SecondReview, Transcript};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::find;
use crate::{Error, Result};

const DISAGREEMENTS_SHOWN: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Agreement {
    /// Versions that have had a blind second review.
    pub pairs: i64,
    /// Those on which both gave the same verdict.
    pub agreed: i64,
    /// Cohen's kappa between the first and the second verdict. Null while every verdict is the same one.
    pub kappa: Option<f64>,
    /// Versions that were drawn, and wait for their second review.
    pub due: i64,
    /// The latest hundred, newest first.
    pub disagreements: Vec<SecondReview>,
    pub judge: JudgeRecord,
}

/// Only blind pairs count: the approvals of a quorum are given in sight of each other, and never follow a rejection.
pub async fn measure(store: &Store) -> Result<Agreement> {
    let pairs = store.second_reviews().await?;
    let verdicts: Vec<_> = pairs.iter().map(|pair| (pair.first_verdict, pair.second_verdict)).collect();
    let disagreements = pairs.into_iter().filter(|pair| pair.first_verdict != pair.second_verdict);
    Ok(Agreement {
        pairs: verdicts.len() as i64,
        agreed: verdicts.iter().filter(|(first, second)| first == second).count() as i64,
        kappa: kappa(&verdicts),
        due: store.second_reviews_due().await?,
        disagreements: disagreements.take(DISAGREEMENTS_SHOWN).collect(),
        judge: store.judge_record().await?,
    })
}

/// Records whether a person would pass one of a task's transcripts on its rubric, beside what the judge says.
pub async fn check_judge(
    builder: &Builder,
    id: &str,
    version: i64,
    transcript: Transcript,
    passes: bool,
    by: &str,
) -> Result<()> {
    let store = builder.store();
    let task = find(store, id).await?.task;
    if task.version != version {
        return Err(Error::Changed(task.version));
    }
    let messages = match transcript {
        Transcript::Production => store.case(&task.source.case_id).await?.map(|case| case.event.messages),
        Transcript::Reference => task.reference.clone().map(|reference| reference.messages),
    };
    let messages = messages.filter(|messages| !messages.is_empty());
    let messages =
        messages.ok_or_else(|| Error::Invalid(format!("the task has no {transcript} transcript")))?;
    let graded = builder.grade(&task, &Trial::new(id, 1, messages)).await?;
    let judged =
        graded.graders.iter().find(|grade| grade.grader == Grader::Rubric).map(|grade| grade.verdict);
    let Some(judged @ (Verdict::Pass | Verdict::Fail)) = judged else {
        return Err(Error::Invalid("no judge has passed or failed this transcript".into()));
    };
    let check = JudgeCheck { transcript, judge_passes: judged == Verdict::Pass, reviewer_passes: passes };
    store.record_judge_check(id, version, by, check).await?;
    Ok(store
        .audit([Deed::new(by, Act::CheckedJudge, id).with(format!("version {version}, {transcript}"))])
        .await?)
}

fn kappa(pairs: &[(Ruling, Ruling)]) -> Option<f64> {
    let count =
        |holds: &dyn Fn(&(Ruling, Ruling)) -> bool| pairs.iter().filter(|pair| holds(pair)).count() as f64;
    let all = pairs.len() as f64;
    let by_chance = |verdict| count(&|pair| pair.0 == verdict) * count(&|pair| pair.1 == verdict);
    let chance: f64 = [Ruling::Approve, Ruling::Changes, Ruling::Reject].map(by_chance).iter().sum();
    (chance < all * all).then(|| (all * count(&|pair| pair.0 == pair.1) - chance) / (all * all - chance))
}

#[cfg(test)]
mod tests {
    use Ruling::{Approve, Reject};

    use super::*;

    #[test]
    fn kappa_discounts_the_agreement_that_chance_gives() {
        let table = [
            ((Approve, Approve), 20),
            ((Approve, Reject), 5),
            ((Reject, Approve), 10),
            ((Reject, Reject), 15),
        ];
        let pairs: Vec<_> = table.into_iter().flat_map(|(pair, times)| vec![pair; times]).collect();
        // They agree on 0.7, where chance gives 0.5 × 0.6 + 0.5 × 0.4.
        assert_eq!(kappa(&pairs), Some(0.4));
        assert_eq!(kappa(&[(Approve, Reject), (Reject, Approve)]), Some(-1.0));
        assert_eq!(kappa(&[(Approve, Approve); 3]), None);
        assert_eq!(kappa(&[]), None);
    }
}
