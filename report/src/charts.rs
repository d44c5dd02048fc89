//! Charts as inline SVG. They carry classes and no styles, so they follow the page's colours.

use askama::Template;
use askama::filters::HtmlSafe;
use pawl_schemas::Week;
use pawl_schemas::report::{Finding, RateSplit};

use crate::wording::{count, percent, points};

const WIDTH: f64 = 460.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = 138.0;

#[derive(Template)]
#[template(path = "bars.svg")]
pub struct BarChart {
    description: String,
    bars: Vec<Bar>,
    labels: Vec<Label>,
}

impl HtmlSafe for BarChart {}

struct Bar {
    class: &'static str,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    tooltip: String,
}

struct Label {
    class: &'static str,
    x: f64,
    y: f64,
    text: String,
}

/// Places bars in equal columns, on a scale from 0 to `highest`.
struct Plot {
    chart: BarChart,
    column: f64,
    highest: f64,
}

impl Plot {
    fn new(description: String, columns: usize, highest: f64) -> Self {
        let chart = BarChart { description, bars: Vec::new(), labels: Vec::new() };
        Self { chart, column: WIDTH / columns.max(1) as f64, highest: highest.max(f64::MIN_POSITIVE) }
    }

    fn y(&self, value: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * value.max(0.0) / self.highest
    }

    fn bar(&mut self, column: usize, (from, to): (f64, f64), class: &'static str, tooltip: String) {
        let (y, base) = (self.y(from.max(to)), self.y(from.min(to)));
        let (x, width) = (self.column * (column as f64 + 0.14), self.column * 0.72);
        let height = (base - y).max(1.0);
        self.chart.bars.push(Bar { class, x, y: base - height, width, height, tooltip });
    }

    fn label(&mut self, column: f64, y: f64, class: &'static str, text: String) {
        self.chart.labels.push(Label { class, x: self.column * (column + 0.5), y, text });
    }
}

/// A finding's failures day by day, over its baseline and its week.
pub fn trend(finding: &Finding) -> BarChart {
    let highest = finding.daily.iter().map(|day| day.failures).fold(1.0, f64::max);
    let totals: Vec<_> =
        finding.weekly.iter().map(|w| format!("{} in {}", count(&w.figures.failures), w.week)).collect();
    let mut plot =
        Plot::new(format!("Failures a day. In all: {}.", totals.join(", ")), 7 * totals.len(), highest);
    for (index, week) in finding.weekly.iter().enumerate() {
        let class = if index + 1 == totals.len() { "current" } else { "earlier" };
        for day in &finding.daily {
            if let weekday @ 0..7 = (day.day - week.week.monday()).num_days() {
                let tooltip = format!("{}: {} failures", day.day.format("%a %-d %b"), count(&day.failures));
                plot.bar(7 * index + weekday as usize, (0.0, day.failures), class, tooltip);
            }
        }
        let name = week.week.monday().format("W%V");
        plot.label(
            7.0 * index as f64 + 3.0,
            BOTTOM + 17.0,
            "axis",
            format!("{name}: {}", count(&week.figures.failures)),
        );
    }
    if let Some(tallest) = plot.chart.bars.iter().min_by(|a, b| a.y.total_cmp(&b.y)) {
        let (x, y) = (tallest.x + tallest.width / 2.0, tallest.y - 6.0);
        plot.chart.labels.push(Label { class: "value", x, y, text: count(&highest) });
    }
    plot.chart
}

/// Failures a week, with the last week marked.
pub fn by_week(weeks: &[(Week, f64)]) -> BarChart {
    let highest = weeks.iter().map(|(_, failures)| *failures).fold(1.0, f64::max);
    let totals: Vec<_> =
        weeks.iter().map(|(week, failures)| format!("{} in {week}", count(failures))).collect();
    let mut plot = Plot::new(format!("Failures a week: {}.", totals.join(", ")), weeks.len(), highest);
    for (column, ((week, failures), tooltip)) in weeks.iter().zip(totals).enumerate() {
        plot.bar(
            column,
            (0.0, *failures),
            if column + 1 == weeks.len() { "current" } else { "earlier" },
            tooltip,
        );
        plot.label(column as f64, plot.y(*failures) - 6.0, "value", count(failures));
        plot.label(column as f64, BOTTOM + 17.0, "axis", week.monday().format("W%V").to_string());
    }
    plot.chart
}

/// From the baseline's failure rate to the week's, one cause at a time.
pub fn waterfall(split: &RateSplit) -> BarChart {
    let total = |name, rate: f64| (name, (0.0, rate), "earlier", percent(&rate));
    let mut level = split.baseline_rate;
    let mut step = |name, change: f64, class| {
        level += change;
        (name, (level - change, level), if change < 0.0 { "better" } else { class }, points(change))
    };
    let columns = [
        total("Baseline", split.baseline_rate),
        step("Mix", split.mix, "demand"),
        step("New types", split.new_types, "demand"),
        step("Within types", split.within_types, "worse"),
        total("This week", split.current_rate),
    ];
    let highest = columns.iter().map(|(_, (_, to), ..)| *to).fold(0.0, f64::max);
    let mut plot = Plot::new(crate::wording::split(split), columns.len(), highest);
    for (column, (name, (from, to), class, value)) in columns.into_iter().enumerate() {
        plot.bar(column, (from, to), class, format!("{name}: {value}"));
        plot.label(column as f64, plot.y(from.max(to)) - 6.0, "value", value);
        plot.label(column as f64, BOTTOM + 17.0, "axis", name.into());
    }
    plot.chart
}
