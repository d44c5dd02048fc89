//! Near-duplicates and splits.
//!
//! Two tasks are near-duplicates when they fail in the same way and the customer says much the same, names,
//! ids and figures aside.

use std::collections::{BTreeSet, HashSet};

use pawl_grade::calls::Call;
use pawl_grade::effects::{Mismatch, mismatches};
use pawl_grade::wording::Text;
use pawl_grade::wording::speech::turns;
use pawl_redact::Ledger;
use pawl_schemas::task::{Split, Task};
use pawl_schemas::{Event, Role};

use crate::draft::remarks;

/// The share of their words that two near-duplicates have in common, at least.
const OVERLAP: f64 = 0.7;
const SKETCHED_WORDS: usize = 192;

#[derive(Debug, Clone, PartialEq)]
pub struct Likeness {
    /// A hash of how the task fails.
    pub signature: String,
    /// Sorted 16-bit hashes of its words, too short to tell which words they were.
    pub sketch: Vec<u8>,
}

impl Likeness {
    pub fn of(task: &Task, event: &Event, ledger: &Ledger) -> Self {
        let calls = Call::in_environment(&event.messages, &task.environment);
        let required = task.success.effects.as_deref().unwrap_or_default();
        let mut parts: Vec<String> = (mismatches(required, &calls).iter())
            .map(|mismatch| match mismatch {
                Mismatch::Missing(effect) => format!("missing {}", effect.name),
                Mismatch::Repeated(call) => format!("repeated {}", call.action.name),
                Mismatch::Unexpected(call) => format!("unexpected {}", call.action.name),
                Mismatch::Altered { effect, differences, .. } => {
                    format!(
                        "altered {} {:?}",
                        effect.name,
                        differences.iter().map(|found| &found.argument).collect::<BTreeSet<_>>()
                    )
                }
            })
            .collect();
        parts.extend(required.iter().map(|effect| format!("required {}", effect.name)));
        parts.extend(task.environment.faults.iter().map(|fault| format!("fault {}", fault.tool)));
        parts.sort();
        let mode = task.diagnosis.as_ref().and_then(|diagnosis| diagnosis.mode);
        let checks: Vec<bool> = task.proof.checks.iter().map(|check| check.holds).collect();
        let how = (
            &task.source.agent,
            task.role,
            mode,
            task.success.hand_off,
            task.success.must_tell.len(),
            checks,
            parts,
        );
        let signature = blake3::hash(serde_json::json!(how).to_string().as_bytes()).to_hex()[..32].to_owned();

        let stand_ins: Vec<Text> = ledger.stand_ins().map(|(stand_in, _)| Text::new(stand_in)).collect();
        let personal: HashSet<&str> = stand_ins.iter().flat_map(Text::words).collect();
        let mut said: Vec<Text> =
            turns(&event.messages, Role::User).map(|(_, text)| Text::new(&text)).collect();
        // Until there is a reference, the note is all that says what went wrong.
        said.extend(remarks(event).filter(|_| task.reference.is_none()).map(Text::new));
        said.extend(task.success.must_tell.iter().map(|fact| Text::new(fact)));
        let words = said
            .iter()
            .flat_map(Text::words)
            .filter(|word| !personal.contains(word) && !word.contains(|c: char| c.is_ascii_digit()));
        let hashes: BTreeSet<[u8; 2]> = words
            .map(|word| *blake3::hash(word.as_bytes()).as_bytes())
            .map(|hash| [hash[0], hash[1]])
            .collect();
        Self { signature, sketch: hashes.into_iter().take(SKETCHED_WORDS).flatten().collect() }
    }

    /// Whether the task with this `sketch`, and the same signature, is a near-duplicate.
    pub fn is_near(&self, sketch: &[u8]) -> bool {
        let (own, other) = (self.sketch.as_chunks::<2>().0, sketch.as_chunks::<2>().0);
        let shared = own.iter().filter(|hash| other.binary_search(hash).is_ok()).count();
        shared as f64 >= OVERLAP * (own.len() + other.len() - shared) as f64
    }
}

/// One customer's cases fall on one side. Duplicates and controls follow their relatives instead.
pub fn split(event: &Event, holdout_percent: u8) -> Split {
    let hash = blake3::derive_key("pawl split", event.subject_id.as_ref().unwrap_or(&event.id).as_bytes());
    let draw = u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]]) % 100;
    if draw < holdout_percent.into() { Split::Holdout } else { Split::Dev }
}
