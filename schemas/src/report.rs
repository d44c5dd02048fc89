//! Findings, and the weekly report that holds them.
//!
//! A report holds ids, counts and type names, never quotations, and is the same for the same data and
//! clock. Rates and shares are fractions of 1. Intervals are 95% intervals.

use std::collections::HashSet;

use chrono::{DateTime, NaiveDate, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Week;
use crate::run::SuiteHealth;

/// What changed in one week, for every agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub week: Week,
    /// Most urgent first: by verdict, then by excess failures.
    pub findings: Vec<Finding>,
    /// The zone in which weeks and days begin.
    pub time_zone: String,
    /// The largest adjusted p-value that raises an alarm.
    pub false_discovery_rate: f64,
    /// By name.
    pub agents: Vec<AgentReport>,
    #[serde(default)]
    pub suite_health: SuiteHealth,
}

impl Report {
    /// Gives each finding the key of the earlier finding about the same change, if there is one: a change's
    /// cases may come to lie mostly in another type as the week fills.
    pub fn keep_keys(&mut self, earlier: &[Finding]) {
        let mut unclaimed: Vec<&Finding> = earlier.iter().collect();
        let mut new = Vec::new();
        let mut taken: HashSet<String> = HashSet::new();
        for finding in &mut self.findings {
            match unclaimed.iter().position(|earlier| finding.continues(earlier)) {
                Some(position) => {
                    finding.key.clone_from(&unclaimed.remove(position).key);
                    taken.insert(finding.key.clone());
                }
                None => new.push(finding),
            }
        }
        for finding in new {
            finding.make_key_distinct(&mut taken);
        }
    }
}

/// One change: a set of the week's failed cases, which need not be exactly one request type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The same for the same change on each check of its week, such as `2026-W48-3fa9c1d2`.
    pub key: String,
    pub agent: String,
    pub verdict: Verdict,
    /// What it is about, from the names of its types.
    #[serde(default)]
    pub title: String,
    /// What to do about it, in a sentence.
    pub action: String,
    /// A regression over all types, or over all but those that have findings of their own.
    pub spread: bool,
    /// The types that its cases belong to, most cases first.
    pub types: Vec<LinkedType>,
    /// Every failed case of the week that it counts.
    pub case_ids: Vec<String>,
    /// A few of them, most typical first.
    pub example_case_ids: Vec<String>,
    pub current: Figures,
    /// The baseline weeks together, each at the week's age.
    pub baseline: Figures,
    /// The failures that the week would have had without the change.
    pub expected_failures: f64,
    /// Failures against those expected; null when the baseline had none.
    pub failure_ratio: Option<Estimate>,
    /// Share of all requests against the baseline's; null without traffic data in both.
    pub traffic_ratio: Option<Estimate>,
    /// Failure rate against the baseline's; null without traffic data in both.
    pub rate_ratio: Option<Estimate>,
    /// Adjusted for the whole search that found it.
    pub adjusted_p_value: f64,
    /// The baseline weeks, then the week.
    pub weekly: Vec<WeekFigures>,
    /// Each observed day of those weeks.
    pub daily: Vec<DayFigures>,
    /// The day on which a regression or failure growth began, when the data shows one.
    pub onset: Option<NaiveDate>,
    /// Where a regression or failure growth is concentrated, strongest first.
    pub concentrations: Vec<Concentration>,
}

impl Finding {
    pub fn excess_failures(&self) -> f64 {
        self.current.failures - self.expected_failures
    }

    /// Numbers the key if another finding has it, and adds it to those taken.
    pub fn make_key_distinct(&mut self, taken: &mut HashSet<String>) {
        let stem = self.key.clone();
        let mut number = 1;
        while !taken.insert(self.key.clone()) {
            number += 1;
            self.key = format!("{stem}-{number}");
        }
    }

    fn continues(&self, earlier: &Finding) -> bool {
        let kind =
            |finding: &Finding| (finding.verdict.blames_agent(), finding.verdict.is_alarm(), finding.spread);
        if self.agent != earlier.agent || kind(self) != kind(earlier) {
            return false;
        }
        let cases: HashSet<&String> = self.case_ids.iter().collect();
        let shared = earlier.case_ids.iter().filter(|id| cases.contains(id)).count();
        2 * shared > cases.len().min(earlier.case_ids.len())
    }
}

crate::word_enum! {
    /// What a change means. Ordered by urgency.
    pub enum Verdict {
        /// The same type fails more often, per request.
        Regression,
        /// The same type has more failures, and no traffic data says why.
        FailureGrowth,
        /// A request type that the baseline weeks hardly had.
        NewDemand,
        /// More of a known type, failing at its usual rate.
        DemandGrowth,
        /// More failures than usual, but chance could explain them. Raises no alarm.
        Watch,
    }
}

impl Verdict {
    pub fn is_alarm(self) -> bool {
        self != Self::Watch
    }

    /// Whether it calls for a fix and regression tasks, rather than for capability tasks.
    pub fn blames_agent(self) -> bool {
        matches!(self, Self::Regression | Self::FailureGrowth)
    }

    pub fn action(self) -> &'static str {
        match self {
            Self::Regression => "Fix the agent, and add regression tasks from these cases.",
            Self::FailureGrowth => {
                "Treat it as a regression. To be sure, send more sampled successes, or traffic counts."
            }
            Self::NewDemand => "Add capability tasks for this new kind of request.",
            Self::DemandGrowth => "Give this kind of request more weight in the capability set.",
            Self::Watch => "Nothing yet; see whether it lasts.",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LinkedType {
    pub id: String,
    pub name: String,
    /// How many of the finding's cases are of this type.
    pub cases: u64,
}

/// A value and its interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// The cases of some period, counted and then weighed by their sample rates.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    /// Stored failed cases: the sum of the next four.
    pub failed_cases: u64,
    pub confirmed: u64,
    pub unreviewed: u64,
    /// The agent behaved rightly, as in a proper escalation.
    pub right: u64,
    pub dismissed: u64,
    /// Stored successes.
    pub success_cases: u64,
    /// The failures that the failed cases stand for.
    pub failures: f64,
    /// The requests that the cases or traffic counts stand for; null without traffic data.
    pub requests: Option<f64>,
    /// Failures per request, over the time that has traffic data; null without any.
    pub failure_rate: Option<Estimate>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WeekFigures {
    pub week: Week,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DayFigures {
    pub day: NaiveDate,
    pub failures: f64,
    pub requests: Option<f64>,
}

/// A version, segment or failure mode that holds more than its share of a finding's excess failures.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Concentration {
    pub dimension: Dimension,
    /// Such as `prompt` or `channel`; `mode` for a failure mode.
    pub name: String,
    /// Such as `v18`, `web` or `error_ignored`.
    pub value: String,
    /// How many of the finding's cases have it.
    pub cases: u64,
    /// Their share of the finding's cases.
    pub share: f64,
    /// The share that would be usual.
    pub usual_share: f64,
    /// Adjusted for the number of values tried.
    pub adjusted_p_value: f64,
}

crate::word_enum! {
    pub enum Dimension {
        Version,
        Segment,
        Mode,
    }
}

/// One agent's week, beside its findings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentReport {
    pub agent: String,
    /// The version of the agent's request types that names and ids refer to.
    pub types_version: i64,
    /// Oldest first.
    pub baseline_weeks: Vec<Week>,
    pub comparison: Comparison,
    pub denominator: Denominator,
    /// The week is not over, or failures of it are still likely to be reported.
    pub provisional: bool,
    /// The data covers only part of the week.
    pub part_week: bool,
    /// What a reader should know about the data. Each displays as a sentence.
    pub notes: Vec<Note>,
    pub current: Figures,
    /// The baseline weeks together, each at the week's age.
    pub baseline: Figures,
    /// The baseline weeks, then the week.
    pub weekly: Vec<WeekFigures>,
    /// Null without traffic data in both the week and its baseline.
    pub rate_split: Option<RateSplit>,
    /// Most failures first.
    pub modes: Vec<ModeFigures>,
    /// Most failures first.
    pub types: Vec<TypeFigures>,
    /// Most under-represented type first.
    pub capability_refresh: Vec<Coverage>,
}

/// Whether the week could be compared with its baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    Made,
    NoBaseline,
    TooLittleData,
}

/// Where the number of requests comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Denominator {
    SampledSuccesses,
    TrafficCounts,
    /// Only failures are known, so there are no rates.
    None,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Note {
    /// Failures kept arriving while successes did not. Rates leave that time out.
    SuccessFeedOutage { from: DateTime<Utc>, to: DateTime<Utc> },
    /// Successes of every type fell or rose together while failures kept their pace.
    SuccessFeedShift { ratio: f64 },
    /// Failures of the baseline that were reported later than the week's could have been, and are left out.
    LateFailuresLeftOut { cases: u64 },
    /// The mean sample rate of successes differs from the baseline's.
    SampleRateChanged { baseline: f64, current: f64 },
    /// The data ends before the week does. The baseline weeks are cut at the same point.
    PartWeek { last_day: NaiveDate },
    /// Too few failures carry the `request_type`s that traffic was counted for, in the week or its baseline.
    TrafficCountsUnused,
    /// The share of cases with a `request_type` varies so much that comparing labels would mislead.
    LabelsUneven,
}

impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::SuccessFeedOutage { from, to } => {
                let [from, to] = [from, to].map(|at| at.format("%Y-%m-%d %H:%M"));
                write!(f, "No successes arrived from {from} to {to} UTC, so rates leave that time out.")
            }
            Self::SuccessFeedShift { ratio } => write!(
                f,
                "Successes of all types came at {ratio:.2} times their usual pace while failures kept theirs. \
                 Check the success feed and its sample_rate."
            ),
            Self::LateFailuresLeftOut { cases } => write!(
                f,
                "To compare weeks at equal age, the baseline leaves out failures that were reported late: {cases}."
            ),
            Self::SampleRateChanged { baseline, current } => write!(
                f,
                "The sample rate of successes went from {baseline:.3} to {current:.3}; the figures allow for it."
            ),
            Self::TrafficCountsUnused => f.write_str(
                "Traffic counts were not used: they must cover the week and its baseline, \
                 and match the request_type of the failures.",
            ),
            Self::LabelsUneven => f.write_str(
                "Cases do not carry a request_type evenly in all weeks, so changes were sought in their text.",
            ),
            Self::PartWeek { last_day } => {
                write!(
                    f,
                    "The data ends on {last_day}, so it is compared with the same part of earlier weeks."
                )
            }
        }
    }
}

/// The change of the overall failure rate: `baseline_rate + mix + new_types + within_types = current_rate`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RateSplit {
    pub baseline_rate: f64,
    /// From traffic moving between known types.
    pub mix: f64,
    /// From requests that the baseline hardly had.
    pub new_types: f64,
    /// From known types failing more or less often.
    pub within_types: f64,
    pub current_rate: f64,
}

/// One failure mode, across all types.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModeFigures {
    pub mode: String,
    pub failed_cases: u64,
    /// Its share of the week's failures.
    pub share: f64,
    /// Null when the baseline has no failures.
    pub baseline_share: Option<f64>,
    /// The types that it hurts, most cases first.
    pub types: Vec<LinkedType>,
    pub example_case_ids: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TypeFigures {
    pub id: String,
    pub name: String,
    pub current: Figures,
    pub baseline: Figures,
}

/// How well the approved tasks cover one type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub type_id: String,
    pub name: String,
    /// Its share of the week's requests, or of its failures when there is no traffic data.
    pub traffic_share: f64,
    pub approved_tasks: u64,
    /// Its share of the approved tasks; 0 when there are none.
    pub task_share: f64,
    /// Cases of the week whose tasks would close the gap: confirmed ones first, typical and unlike each other.
    pub add_case_ids: Vec<String>,
}

/// How many requests of one of the producer's types an agent had in one day, failed ones included.
#[derive(Debug, Clone, PartialEq)]
pub struct TrafficCount {
    pub request_type: String,
    /// In the report's time zone.
    pub day: NaiveDate,
    pub requests: f64,
}
