//! Lines a week up with its baseline: which weeks, which part of them, and at what age.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use pawl_schemas::Week;
use pawl_schemas::report::{Denominator, Note};
use pawl_schemas::request_type::Observation;

use super::{AgentData, Settings, delay, denominator};

/// A baseline week with less than this share of a typical one's cases is a trial run or stray events.
const LEAST_WEEK_SHARE: f64 = 0.2;
/// The data ends early if the rest of the week usually brings this many cases, and this share of its cases.
const MISSING_CASES: f64 = 7.0;
const MISSING_SHARE: f64 = 0.02;
/// A week is provisional while this share of its failures is still to be expected.
const LATE_SHARE: f64 = 0.02;
/// How far the share of labelled cases may differ between weeks, and between failures and successes.
const LABELLED_SHARE_RANGE: f64 = 0.25;

/// A case as it stood at the week's age, or the successes of one traffic count.
#[derive(Debug, Clone)]
pub struct Record<'a> {
    pub case: Option<&'a Observation>,
    /// The producer's `request_type`, if it can be compared across the weeks.
    pub label: Option<&'a str>,
    pub type_id: Option<&'a str>,
    /// An index into [`Window::weeks`].
    pub week: usize,
    /// Whether that is the week reported on.
    pub current: bool,
    pub day: NaiveDate,
    pub failed: bool,
    /// The requests that it stands for.
    pub weight: f64,
    /// The variance that it adds to a sum of weights.
    pub variance: f64,
    /// Whether its time and type have traffic data, so that it counts in rates.
    pub rated: bool,
}

pub struct Window<'a> {
    /// The baseline weeks, then the week.
    pub weeks: Vec<Week>,
    /// Cases in order of time, then traffic counts.
    pub records: Vec<Record<'a>>,
    /// How much of each week is compared.
    pub length: TimeDelta,
    pub denominator: Denominator,
    /// The clock is inside the week, which will be checked again.
    pub in_progress: bool,
    pub part_week: bool,
    pub provisional: bool,
    pub notes: Vec<Note>,
}

impl<'a> Window<'a> {
    pub fn new(data: &'a AgentData, settings: &Settings, week: Week, now: DateTime<Utc>) -> Self {
        let (bounds, period) = (settings.bounds(week), settings.period_read(week));
        let known = |case: &&Observation| period.contains(&case.occurred_at) && case.occurred_at <= now;
        let cases: Vec<&Observation> = data.observations.iter().filter(known).collect();
        let weeks = compared_weeks(&cases, settings, week);
        let starts: Vec<_> = weeks.iter().map(|&week| settings.bounds(week).start).collect();
        let placed = |case: &'a Observation| {
            let index = weeks.binary_search(&settings.week_containing(case.occurred_at)).ok()?;
            Some((case, index, case.occurred_at - starts[index]))
        };
        let cases: Vec<_> = cases.into_iter().filter_map(placed).collect();
        let last = weeks.len() - 1;

        // The data's own clock: an export may have been made long before now.
        let reported = delay::reported_at(&cases.iter().map(|&(case, ..)| case).collect::<Vec<_>>());
        let times = cases.iter().map(|(case, ..)| case.occurred_at).chain(reported.iter().copied());
        let latest = times.chain(data.last_later_case).filter(|&at| at <= now).max();
        let age = latest.unwrap_or(bounds.start) - bounds.start;
        let baseline = || cases.iter().filter(|&&(_, index, _)| index < last);
        let missing = baseline().filter(|&&(.., offset)| offset > age).count() as f64;
        let ends_early =
            missing >= (MISSING_CASES * last as f64).max(MISSING_SHARE * baseline().count() as f64);
        let has_begun = cases.last().is_some_and(|&(_, index, _)| index == last);
        let in_progress = now < bounds.end;
        let part_week = has_begun && (in_progress || last > 0 && ends_early);

        let mut late = 0;
        let mut records = Vec::with_capacity(cases.len());
        for (&(case, index, offset), reported) in cases.iter().zip(reported) {
            if part_week && offset > age {
                continue;
            }
            let is_late = case.kind.is_failure() && has_begun && reported - starts[index] > age.max(offset);
            late += u64::from(is_late && index < last);
            let weight = 1.0 / case.sample_rate;
            records.push(Record {
                case: Some(case),
                label: case.label.as_deref(),
                type_id: case.type_id.as_deref(),
                week: index,
                current: index == last,
                day: settings.day_containing(case.occurred_at),
                failed: case.kind.is_failure() && !is_late,
                weight,
                variance: weight * weight,
                rated: true,
            });
        }

        let baseline_failures = records.iter().filter(|record| record.failed && !record.current).count();
        let mut window = Self {
            weeks,
            records,
            length: if part_week { age } else { bounds.end - bounds.start },
            denominator: Denominator::None,
            in_progress,
            part_week,
            provisional: in_progress || part_week || late as f64 > LATE_SHARE * baseline_failures as f64,
            notes: Vec::new(),
        };
        if part_week {
            window.notes.push(Note::PartWeek { last_day: settings.day_containing(bounds.start + age) });
        }
        if late > 0 {
            window.notes.push(Note::LateFailuresLeftOut { cases: late });
        }
        window.drop_incomparable_labels();
        denominator::choose(&mut window, &data.traffic, settings);
        window
    }

    pub fn baseline_weeks(&self) -> &[Week] {
        &self.weeks[..self.weeks.len() - 1]
    }

    pub fn week(&self) -> Week {
        self.weeks[self.weeks.len() - 1]
    }

    pub fn select<'s>(&'s self, indices: &'s [usize]) -> impl Iterator<Item = &'s Record<'a>> + Clone {
        indices.iter().map(|&index| &self.records[index])
    }

    /// A producer that begins to label its cases, or some of them, must not look like new demand.
    fn drop_incomparable_labels(&mut self) {
        let mut cells = vec![(0.0, 0.0); 2 * self.weeks.len()];
        for record in &self.records {
            let (labelled, all) = &mut cells[2 * record.week + usize::from(record.sent_as_failure())];
            *labelled += f64::from(record.label.is_some());
            *all += 1.0;
        }
        let shares = || cells.iter().filter(|(_, all)| *all >= 10.0).map(|(labelled, all)| labelled / all);
        let (least, most) = (shares().fold(1.0, f64::min), shares().fold(0.0, f64::max));
        let is_uneven = most - least > LABELLED_SHARE_RANGE;
        if is_uneven {
            self.notes.push(Note::LabelsUneven);
        }
        if is_uneven || least < 0.95 {
            let oldest = self.records.iter().filter(|record| record.week == 0 && !is_uneven);
            let lasting: std::collections::HashSet<&str> = oldest.filter_map(|record| record.label).collect();
            for record in &mut self.records {
                record.label = record.label.filter(|label| lasting.contains(label));
            }
        }
    }
}

impl<'a> Record<'a> {
    /// The case, if it is one of the week's failures.
    pub fn current_failure(&self) -> Option<&'a Observation> {
        self.case.filter(|_| self.failed && self.current)
    }

    /// The case, if it was sent as a success. A failure that was reported late is not one.
    pub fn sampled_success(&self) -> Option<&'a Observation> {
        self.case.filter(|case| !case.kind.is_failure())
    }

    fn sent_as_failure(&self) -> bool {
        self.case.is_some_and(|case| case.kind.is_failure())
    }
}

fn compared_weeks(cases: &[&Observation], settings: &Settings, week: Week) -> Vec<Week> {
    // Successes count for weeks that have no failure; their sample rate may change tenfold.
    let mut sizes = std::collections::BTreeMap::<Week, [f64; 2]>::new();
    for case in cases {
        let size = sizes.entry(settings.week_containing(case.occurred_at)).or_default();
        size[usize::from(case.kind.is_failure())] += 1.0 / case.sample_rate;
    }
    sizes.remove(&week);
    let typical = [0, 1].map(|class| {
        let mut sizes: Vec<f64> = sizes.values().map(|size| size[class]).collect();
        sizes.sort_by(f64::total_cmp);
        sizes.get(sizes.len() / 2).copied().unwrap_or_default()
    });
    sizes
        .retain(|_, size| size.iter().zip(typical).any(|(&size, typical)| size > LEAST_WEEK_SHARE * typical));
    sizes.into_keys().chain([week]).collect()
}
