//! The production run beside the reference: what they share, where they part, and which calls differ.

use pawl_grade::arguments::{Difference, differences, satisfies};
use pawl_grade::calls::Call;
use pawl_grade::effects::{Mismatch, mismatches};
use pawl_schemas::task::{Effect, Task};
use pawl_schemas::{Message, Role};

use super::format;
use super::marked::Marker;
use super::transcript::{ShownCall, Steps};

/// The shared steps before these last few are folded.
const SHARED_IN_VIEW: usize = 4;

pub struct Comparison {
    pub earlier: Steps,
    pub shared: Steps,
    pub production: Steps,
    pub reference: Steps,
}

impl Comparison {
    pub fn new(task: &Task, recorded: &[Message], marker: &Marker) -> Self {
        let right = task.reference.as_ref().map_or(&task.input.messages, |reference| &reference.messages);
        let (mut production, mut reference) = (production(task, recorded, marker), Steps::new(right, marker));
        if let Some(effects) = &task.success.effects {
            let calls = [recorded, right].map(|messages| Call::in_environment(messages, &task.environment));
            mark_calls(effects, &calls, [&mut production, &mut reference]);
        }

        production.steps.retain(|step| step.role != Role::System);
        let spoken = recorded.iter().filter(|message| message.role != Role::System);
        let shared = spoken.zip(&task.input.messages).take_while(|(one, other)| one == other).count();
        let (production_rest, mut reference) = (production.split_off(shared), reference.split_off(shared));
        // The reference has no system prompt, but both sides should count on from the same step.
        let next = production.steps.last().map_or(0, |step| step.index + 1);
        reference.steps.iter_mut().zip(next..).for_each(|(step, index)| step.index = index);
        let in_view =
            production.split_off(if shared > SHARED_IN_VIEW + 2 { shared - SHARED_IN_VIEW } else { 0 });
        Self { earlier: production, shared: in_view, production: production_rest, reference }
    }
}

/// The whole production run, with its first wrong step marked.
pub fn production(task: &Task, recorded: &[Message], marker: &Marker) -> Steps {
    let mut steps = Steps::new(recorded, marker);
    if let Some(found) = &task.diagnosis {
        let certainty = if found.sure { "First wrong step" } else { "Probably the first wrong step" };
        steps.mark_wrong(found.step, format!("{certainty} · {}", format::words(found.stage)));
    }
    steps
}

/// Marks by the graders' own pairing, so that the page never shows a difference that they would let pass.
fn mark_calls(effects: &[Effect], [made, right]: &[Vec<Call>; 2], [production, reference]: [&mut Steps; 2]) {
    let mut production: Vec<_> = production.steps.iter_mut().flat_map(|step| &mut step.calls).collect();
    let mut reference: Vec<_> = reference.steps.iter_mut().flat_map(|step| &mut step.calls).collect();
    let mut wrong = |call: &Call, remark, differences: &[Difference]| {
        if let Some(at) = made.iter().position(|other| std::ptr::eq(other, call)) {
            mark(production[at], ("bad", remark), differences);
        }
    };
    let mut due = |effect: &Effect, remark, differences: &[Difference]| {
        if let Some(at) = right.iter().rposition(|call| satisfies(effect, &call.action)) {
            mark(reference[at], ("good", remark), differences);
        }
    };
    for mismatch in mismatches(effects, made) {
        match mismatch {
            Mismatch::Altered { effect, call, differences } => {
                wrong(call, "Wrong arguments", &differences);
                due(effect, "Right arguments", &differences);
            }
            Mismatch::Missing(effect) => {
                let attempt =
                    made.iter().rfind(|call| call.action.name == effect.name && call.outcome.is_error());
                let differences = attempt.map(|call| differences(effect, &call.action)).unwrap_or_default();
                attempt.into_iter().for_each(|call| wrong(call, "Did not go through", &differences));
                due(effect, "Missing in production", &differences);
            }
            Mismatch::Repeated(call) => wrong(call, "Repeated", &[]),
            Mismatch::Unexpected(call) => wrong(call, "Not in the reference", &[]),
        }
    }
}

fn mark(call: &mut ShownCall, remark: (&'static str, &'static str), differences: &[Difference]) {
    call.remark = Some(remark);
    for argument in &mut call.arguments {
        argument.differs = differences.iter().any(|difference| difference.argument == argument.name);
    }
}
