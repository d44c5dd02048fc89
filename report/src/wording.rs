//! Findings and figures in words. All of it is plain text, which each format escapes in its own way.

use pawl_schemas::report::{
    AgentReport, Comparison, Concentration, Denominator, Dimension, Estimate, Figures, Finding, LinkedType,
    RateSplit, Verdict,
};

pub fn verdict(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Regression => "Regression",
        Verdict::FailureGrowth => "More failures",
        Verdict::NewDemand => "New demand",
        Verdict::DemandGrowth => "Growing demand",
        Verdict::Watch => "Watch",
    }
}

pub fn names<'a>(types: impl IntoIterator<Item = &'a LinkedType>) -> String {
    let names: Vec<&str> = types.into_iter().map(|linked| linked.name.as_str()).collect();
    match names.len() {
        0..=3 => names.join("; "),
        all => format!("{}; and {} more", names[..3].join("; "), all - 3),
    }
}

/// What happened, in a sentence or two.
pub fn summary(finding: &Finding) -> String {
    let (failures, expected) = (count(&finding.current.failures), count(&finding.expected_failures));
    let against = format!("{failures} failures, against {expected} expected");
    let rates = finding.baseline.failure_rate.zip(finding.current.failure_rate);
    match (finding.verdict, rates, finding.traffic_ratio) {
        (Verdict::Regression, Some((before, now)), _) => {
            format!(
                "The failure rate rose from {} to {}: {against}.",
                percent(&before.value),
                percent(&now.value)
            )
        }
        (Verdict::DemandGrowth, _, Some(traffic)) => {
            format!(
                "Its share of requests is {:.1} times the usual, and it fails at about its usual rate: {against}.",
                traffic.value
            )
        }
        (Verdict::NewDemand, ..) => {
            format!("Earlier weeks hardly had this kind of request. It failed {failures} times.")
        }
        (Verdict::FailureGrowth, ..) => format!("{against}. The traffic data does not say why."),
        _ => format!("{against}."),
    }
}

/// When it began and where it is concentrated, as far as the data shows.
pub fn clues(finding: &Finding) -> Vec<String> {
    let onset = finding.onset.map(|day| format!("It began on {}.", day.format("%A %-d %B")));
    onset.into_iter().chain(finding.concentrations.iter().map(concentration)).collect()
}

fn concentration(found: &Concentration) -> String {
    let place = match found.dimension {
        Dimension::Mode => format!("the failure mode “{}”", mode(&found.value)),
        Dimension::Version | Dimension::Segment => format!("{} {}", found.name, found.value),
    };
    format!(
        "{} of its cases have {place}, where {} would be usual.",
        percent(&found.share),
        percent(&found.usual_share)
    )
}

pub fn mode(name: &str) -> String {
    name.replace('_', " ")
}

/// The rows of a finding's table: a label, the week's figure, and the baseline's.
pub fn evidence(finding: &Finding) -> Vec<[String; 3]> {
    let weeks = finding.weekly.len().saturating_sub(1).max(1) as f64;
    let (now, before) = (&finding.current, &finding.baseline);
    let mut rows = vec![["Failures".into(), count(&now.failures), count(&(before.failures / weeks))]];
    if now.requests.is_some() {
        rows.push([
            "Requests".into(),
            requests(now),
            before.requests.map_or(DASH.into(), |all| count(&(all / weeks))),
        ]);
        rows.push(["Failure rate".into(), rate_with_interval(now), rate_with_interval(before)]);
    }
    rows
}

pub fn strength(finding: &Finding) -> String {
    let ratios = [
        ("failures", finding.failure_ratio),
        ("share of requests", finding.traffic_ratio),
        ("rate", finding.rate_ratio),
    ];
    let ratio = |(name, ratio): (&str, Option<Estimate>)| {
        ratio.map(|r| format!("{name} ×{:.1} ({:.1}–{:.1})", r.value, r.low, r.high))
    };
    let p = match finding.adjusted_p_value {
        ..0.001 => "adjusted p < 0.001".into(),
        p => format!("adjusted p = {p:.3}"),
    };
    ratios.into_iter().filter_map(ratio).chain([p]).collect::<Vec<_>>().join(" · ")
}

pub fn judgements(figures: &Figures) -> String {
    let Figures { confirmed, unreviewed, right, dismissed, .. } = figures;
    let dismissed = if *dismissed > 0 { format!(", {dismissed} dismissed") } else { String::new() };
    format!("{confirmed} confirmed, {unreviewed} unreviewed, {right} where the agent was right{dismissed}")
}

/// What a reader must know before trusting an agent's figures.
pub fn caveats(agent: &AgentReport) -> Vec<String> {
    let comparison = match agent.comparison {
        Comparison::Made => None,
        Comparison::NoBaseline => Some("There are no earlier weeks to compare this one with yet."),
        Comparison::TooLittleData => Some("There are too few cases to tell a change from chance."),
    };
    let denominator = (agent.denominator == Denominator::None).then_some(
        "Only failures are known, so there are no rates. Send a sample of successes, or traffic counts, to tell demand from regression.",
    );
    let provisional = agent
        .provisional
        .then_some("The figures are provisional: more of this week's failures may yet be reported.");
    let fixed = [comparison, denominator, provisional].into_iter().flatten().map(String::from);
    fixed.chain(agent.notes.iter().map(ToString::to_string)).collect()
}

pub fn baseline(agent: &AgentReport) -> String {
    match &agent.baseline_weeks[..] {
        [] => "no baseline".into(),
        [only] => format!("baseline {only}"),
        [first, .., last] => format!("baseline {first} to {last}"),
    }
}

pub fn split(split: &RateSplit) -> String {
    format!(
        "The failure rate went from {} to {}: {} points from the mix of known requests, {} from new kinds of request, \
         and {} from known kinds failing more or less often.",
        percent(&split.baseline_rate),
        percent(&split.current_rate),
        points(split.mix),
        points(split.new_types),
        points(split.within_types),
    )
}

const DASH: &str = "–";

pub fn percent(fraction: &f64) -> String {
    let digits = match fraction.abs() {
        0.0 | 1.0 => 0,
        ..0.01 => 2,
        _ => 1,
    };
    format!("{:.digits$}%", fraction * 100.0)
}

pub fn optional_percent(fraction: &Option<f64>) -> String {
    fraction.as_ref().map_or(DASH.into(), percent)
}

pub fn points(change: f64) -> String {
    format!("{:+.2}", change * 100.0).replace("-0.00", "+0.00").replace('-', "−")
}

pub fn count(amount: &f64) -> String {
    let digits = format!("{amount:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn requests(figures: &Figures) -> String {
    figures.requests.as_ref().map_or(DASH.into(), count)
}

pub fn rate(figures: &Figures) -> String {
    optional_percent(&figures.failure_rate.map(|rate| rate.value))
}

pub fn rate_with_interval(figures: &Figures) -> String {
    let text =
        |rate: Estimate| format!("{} ({}–{})", percent(&rate.value), percent(&rate.low), percent(&rate.high));
    figures.failure_rate.map_or(DASH.into(), text)
}
