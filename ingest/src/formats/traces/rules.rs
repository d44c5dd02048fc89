//! Which score, tool or attribute means that a conversation failed. No trace says so by itself.

use std::sync::LazyLock;

use pawl_grade::access;
use pawl_schemas::Kind;
use pawl_schemas::task::Access;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Value, json};

use crate::formats::fields::{letters, same_name, text, truth};

/// How OTLP and Langfuse traces become cases.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TraceSettings {
    /// What marks an outcome. For each score, tool or attribute, the first rule that matches decides.
    pub rules: Vec<Rule>,
    /// Whether the built-in rules follow yours.
    pub built_in_rules: bool,
    /// The span attributes that name a conversation, best first. A trace with none is a case of its own.
    pub conversation_attributes: Vec<String>,
    /// Whether a Langfuse session is one case. By default each trace is.
    pub langfuse_sessions: bool,
    /// The share of successful traces that your sampler lets through, if it does not say so in `tracestate`.
    #[serde(deserialize_with = "chance")]
    pub success_sample_rate: f64,
}

impl Default for TraceSettings {
    fn default() -> Self {
        Self {
            rules: Vec::new(),
            built_in_rules: true,
            conversation_attributes: ["pawl.id", "gen_ai.conversation.id", "session.id"]
                .map(String::from)
                .into(),
            langfuse_sessions: false,
            success_sample_rate: 1.0,
        }
    }
}

fn chance<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    let chance = f64::deserialize(input)?;
    if chance > 0.0 && chance <= 1.0 {
        Ok(chance)
    } else {
        Err(de::Error::custom("expected a share above 0 and at most 1"))
    }
}

/// With no condition, a rule matches any score or call of that name, and any attribute that is not false.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What it looks at: `score`, `tool` or `attribute`.
    pub on: Signal,
    /// Its name, in which `*` stands for anything. Letter case and separators do not matter.
    pub name: String,
    /// It matches only these values or labels.
    #[serde(default)]
    pub equals: Vec<Value>,
    /// It matches only numbers below this.
    pub below: Option<f64>,
    /// It matches only numbers above this.
    pub above: Option<f64>,
    /// The outcome. `success` silences later rules.
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// A Langfuse score, or an OpenTelemetry evaluation result.
    Score,
    Tool,
    /// An attribute of a span or log record, or a Langfuse trace's metadata.
    Attribute,
}

/// Only names and labels whose meaning is plain: for `toxicity` a low score is good, and for `helpfulness` bad.
static BUILT_IN: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rules = |on: &str, names: &str, condition: Value, kind: Kind| {
        let rule = |name| {
            let mut rule = condition.clone();
            (rule["on"], rule["name"], rule["kind"]) = (json!(on), json!(name), json!(kind));
            serde_json::from_value(rule).expect("a built-in rule is valid")
        };
        names.split(' ').map(rule).collect::<Vec<Rule>>()
    };
    let (feedback, escalated) = ("user_feedback thumbs* user_thumbs*", "escalated escalation human_handoff");
    [
        rules(
            "tool",
            "*to_human* *to_a_human* *human_agent* *human_hand* *live_agent* *escalate* *转人工*",
            json!({}),
            Kind::Escalation,
        ),
        rules("score", escalated, json!({"above": 0.5}), Kind::Escalation),
        rules("score", escalated, json!({"equals": ["true", "yes"]}), Kind::Escalation),
        rules("score", "thumbs_down", json!({"above": 0.5}), Kind::Failure),
        rules("score", "thumbs_down", json!({}), Kind::Success),
        rules("score", "*", json!({"equals": ["fail", "failed", "incorrect", "thumbs_down"]}), Kind::Failure),
        rules("score", feedback, json!({"below": 0.5}), Kind::Failure),
        rules("score", feedback, json!({"equals": ["down", "negative", "bad", "dislike"]}), Kind::Failure),
        rules("score", "correctness correct", json!({"below": 0.5}), Kind::Failure),
    ]
    .concat()
});

impl TraceSettings {
    /// The failure that a signal means, if any. `values` are its number, its label or both.
    pub(super) fn failure(&self, signal: Signal, name: &str, values: &[Value]) -> Option<Kind> {
        // `list_escalated_tickets` hands nothing over.
        let is_built_in_fit = |_: &&Rule| signal != Signal::Tool || access::guess(name, None) != Access::Read;
        let matches = |rule: &&Rule| rule.on == signal && is_like(name, &rule.name) && rule.holds_for(values);
        let built_in =
            || BUILT_IN.iter().find(matches).filter(is_built_in_fit).filter(|_| self.built_in_rules);
        self.rules
            .iter()
            .find(matches)
            .or_else(built_in)
            .map(|rule| rule.kind)
            .filter(|kind| kind.is_failure())
    }

    pub(super) fn reads_attributes(&self) -> bool {
        self.rules.iter().any(|rule| rule.on == Signal::Attribute)
    }
}

impl Rule {
    fn holds_for(&self, values: &[Value]) -> bool {
        if self.equals.is_empty() && self.below.is_none() && self.above.is_none() {
            return self.on != Signal::Attribute
                || values.iter().any(|value| !value.is_null() && truth(value) != Some(false));
        }
        values.iter().any(|value| {
            let number = number(value);
            let equals = |wanted: &Value| match (number, self::number(wanted)) {
                (Some(number), Some(wanted)) => number == wanted,
                _ => text(wanted)
                    .zip(text(value))
                    .is_some_and(|(wanted, text)| same_name(&wanted, text.trim())),
            };
            (self.equals.is_empty() || self.equals.iter().any(equals))
                && self.below.is_none_or(|limit| number.is_some_and(|number| number < limit))
                && self.above.is_none_or(|limit| number.is_some_and(|number| number > limit))
        })
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from)).or_else(|| value.as_str()?.trim().parse().ok())
}

fn is_like(name: &str, pattern: &str) -> bool {
    if !pattern.contains('*') {
        return same_name(name, pattern);
    }
    let [name, pattern] = [name, pattern].map(|text| letters(text).collect::<String>());
    let mut pieces = pattern.split('*');
    let (first, last) = (pieces.next().unwrap_or_default(), pieces.next_back().unwrap_or_default());
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_hand_off_to_a_person_is_an_escalation() {
        let failure = |name| TraceSettings::default().failure(Signal::Tool, name, &[]);
        for name in ["transfer_to_human_agents", "escalateTicket", "mcp__desk__request_live_agent", "转人工"]
        {
            assert_eq!(failure(name), Some(Kind::Escalation), "{name}");
        }
        for name in
            ["transfer_to_agent", "transfer_to_billing_agent", "list_escalated_tickets", "transfer_funds"]
        {
            assert_eq!(failure(name), None, "{name}");
        }
    }

    #[test]
    fn a_score_means_failure_only_where_its_direction_is_known() {
        let own = json!({"rules": [
            {"on": "score", "name": "tox*", "above": 0.7, "kind": "failure"},
            {"on": "score", "name": "correctness", "kind": "success"},
        ]});
        let (built_in, own): (_, TraceSettings) =
            (TraceSettings::default(), serde_json::from_value(own).unwrap());
        for (name, value, by_default, by_own_rules) in [
            ("User Feedback", json!(0), true, true),
            ("user-feedback", json!(true), false, false),
            ("thumbs_down", json!(false), false, false),
            ("Groundedness", json!("FAIL"), true, true),
            ("sentiment", json!("negative"), false, false),
            ("toxicity", json!(0), false, false),
            ("toxicity", json!(0.8), false, true),
            ("correctness", json!(0), true, false),
        ] {
            let fails = |settings: &TraceSettings| {
                settings.failure(Signal::Score, name, std::slice::from_ref(&value)).is_some()
            };
            assert_eq!((fails(&built_in), fails(&own)), (by_default, by_own_rules), "{name} {value}");
        }
    }
}
