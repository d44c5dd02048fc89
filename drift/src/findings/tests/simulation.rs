//! Five seeded weeks of an agent's traffic, with vectors in place of a model's.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use pawl_schemas::report::{AgentReport, Finding, TrafficCount};
use pawl_schemas::request_type::Observation;
use pawl_schemas::{Embedding, Judgement, Kind, Week};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{AgentData, Settings, analyse};

const WEEKS: i64 = 5;
/// Requests are drawn at this many times their usual pace, and then thinned to their `volume`.
const PEAK: f64 = 5.0;

#[derive(Clone, Copy)]
pub struct World {
    pub types: usize,
    /// The first type's requests in a week.
    pub requests: f64,
    /// The `n`th type has `n` to the power of `-skew` times as many.
    pub skew: f64,
    /// The standard deviation of each type's log volume from week to week.
    pub wobble: f64,
    /// The number of different texts of each type.
    pub wordings: u64,
    pub dimensions: usize,
    pub labelled: bool,
    /// Sends traffic counts.
    pub counted: bool,
}

pub const WORLD: World = World {
    types: 10,
    requests: 150.0,
    skew: 0.0,
    wobble: 0.05,
    wordings: 50,
    dimensions: 24,
    labelled: false,
    counted: false,
};

/// One request, before chance decides whether it is made, fails and is sent.
pub struct Request {
    pub kind: usize,
    /// Counted from the start of the week reported on, so negative in the baseline.
    pub day: i64,
    /// Uniform from 0 to 1, for a scenario's own choices.
    pub lot: f64,
    pub volume: f64,
    pub failure_rate: f64,
    pub success_sample_rate: f64,
    pub failure_sample_rate: f64,
    pub reported_after: TimeDelta,
    pub labelled: bool,
    pub prompt: &'static str,
    pub channel: &'static str,
    pub mode: &'static str,
}

pub fn week() -> Week {
    Week::containing(NaiveDate::from_ymd_opt(2026, 11, 23).unwrap())
}

pub fn day(day: i64) -> DateTime<Utc> {
    week().monday().and_time(NaiveTime::MIN).and_utc() + TimeDelta::days(day)
}

/// With default settings, long after the week. Gives only the findings that raise an alarm.
pub fn alarms(data: &AgentData) -> (AgentReport, Vec<Finding>) {
    let (report, mut findings) = analyse(data, &Settings::default(), week(), day(100));
    findings.retain(|finding| finding.verdict.is_alarm());
    (report, findings)
}

impl World {
    pub fn simulate(self, seed: u64, scenario: impl Fn(&mut Request)) -> AgentData {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut data = AgentData { agent: "support".into(), ..AgentData::default() };
        let mut counts: BTreeMap<(NaiveDate, usize), f64> = BTreeMap::new();
        for (kind, week) in (0..self.types).flat_map(|kind| (1 - WEEKS..=0).map(move |week| (kind, week))) {
            let normal: f64 = (0..12).map(|_| rng.random::<f64>() - 0.5).sum();
            let pace =
                PEAK * self.requests * (kind as f64 + 1.0).powf(-self.skew) * (self.wobble * normal).exp();
            let mut elapsed = 0.0;
            loop {
                elapsed -= rng.random::<f64>().ln() / pace;
                if elapsed >= 1.0 {
                    break;
                }
                let at = day(7 * week) + TimeDelta::seconds((elapsed * 7.0 * 86400.0) as i64);
                let mut request = self.usual_request(kind, 7 * week + (elapsed * 7.0) as i64, &mut rng);
                scenario(&mut request);
                if rng.random::<f64>() * PEAK >= request.volume {
                    continue;
                }
                *counts.entry((at.date_naive(), kind)).or_default() += 1.0;
                let id = data.observations.len();
                data.observations.extend(self.observe(&request, id, at, seed, &mut rng));
            }
        }
        data.observations.sort_by_key(|case| case.occurred_at);
        let count =
            |((day, kind), requests)| TrafficCount { request_type: format!("label-{kind}"), day, requests };
        data.traffic = counts.into_iter().filter(|_| self.counted).map(count).collect();
        data
    }

    fn usual_request(self, kind: usize, day: i64, rng: &mut Xoshiro256PlusPlus) -> Request {
        Request {
            kind,
            day,
            lot: rng.random(),
            volume: 1.0,
            failure_rate: 0.1,
            success_sample_rate: 0.15,
            failure_sample_rate: 1.0,
            reported_after: TimeDelta::zero(),
            labelled: self.labelled,
            prompt: "v1",
            channel: ["web", "web", "app", "phone"][rng.random_range(0..4)],
            mode: ["gave_up", "tool_error", "missing_write"][rng.random_range(0..3)],
        }
    }

    fn observe(
        self,
        request: &Request,
        id: usize,
        at: DateTime<Utc>,
        seed: u64,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Option<Observation> {
        let failed = rng.random_bool(request.failure_rate);
        let sample_rate = if failed { request.failure_sample_rate } else { request.success_sample_rate };
        if !rng.random_bool(sample_rate) {
            return None;
        }
        let (kind, wording) = (request.kind, rng.random_range(0..self.wordings));
        let direction = |seed: u64| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            (0..self.dimensions).map(move |_| rng.random_range(-1.0_f32..1.0))
        };
        let meaning = seed << 32 | kind as u64;
        let noise = direction((meaning + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ wording);
        let vector: Vec<f32> =
            direction(meaning).zip(noise).map(|(meaning, noise)| meaning + 0.8 * noise).collect();
        Some(Observation {
            case_id: format!("case-{id}"),
            occurred_at: at,
            failed_at: failed.then_some(at + request.reported_after),
            stored_at: at,
            kind: if failed { Kind::Rework } else { Kind::Success },
            sample_rate,
            judgement: Judgement::Unreviewed,
            label: request.labelled.then(|| format!("label-{kind}")),
            type_id: Some(format!("type-{kind}")),
            mode: failed.then(|| request.mode.into()),
            versions: BTreeMap::from([("prompt".into(), request.prompt.into())]).into(),
            segments: BTreeMap::from([("channel".into(), request.channel.into())]).into(),
            request: format!("{kind} {wording}"),
            embedding: Embedding::new(&vector),
        })
    }
}
