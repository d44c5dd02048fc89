//! Reads a file of results, whichever harness wrote it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read};
use std::ops::ControlFlow;

use pawl_ingest::files::{self, Place};
use pawl_ingest::json;
use pawl_schemas::run::{Harness, TrialResult};
use pawl_schemas::trial::Graded;
use serde_json::Value;

use super::harnesses;

/// How a zip archive, such as Inspect's `.eval` log, begins.
const ARCHIVE: &[u8] = b"PK\x03\x04";

#[derive(Debug, Default)]
pub struct ResultFile {
    /// `None` when it holds verdict lines.
    pub harness: Option<Harness>,
    pub results: Vec<TrialResult>,
    /// The records that could not be used. No cause quotes its record.
    pub rejected: Vec<(Place, String)>,
    taken: HashSet<(String, u64)>,
    /// The greatest trial number of each task.
    last: HashMap<String, u64>,
}

impl ResultFile {
    /// Without `transcripts`, memory grows only with the number of trials.
    pub fn read(mut input: impl Read, transcripts: bool) -> io::Result<Self> {
        let mut start = Vec::new();
        input.by_ref().take(ARCHIVE.len() as u64).read_to_end(&mut start)?;
        if start == ARCHIVE {
            let advice =
                "it is an archive; for an Inspect log, use `inspect log dump FILE` or `--log-format json`";
            return Err(io::Error::new(io::ErrorKind::InvalidData, advice));
        }
        let mut file = Self::default();
        files::read_json(start.chain(input), |place, record: Result<Value, String>| {
            let lines = match record.map(|record| (harnesses::lines(&record), record)) {
                Ok((Some((harness, lines)), _)) => {
                    file.harness = Some(harness);
                    lines
                }
                Ok((None, line)) => vec![Ok(line)],
                Err(cause) => vec![Err(cause)],
            };
            let several = lines.len() > 1;
            for (number, line) in (1..).zip(lines) {
                if let Err(cause) = line.and_then(|line| file.add(line, transcripts)) {
                    file.rejected
                        .push((place, if several { format!("result {number}: {cause}") } else { cause }));
                }
            }
            ControlFlow::Continue(())
        })?;
        Ok(file)
    }

    /// What all of its trials say alike.
    pub fn versions(&self) -> BTreeMap<String, String> {
        let mut stated =
            self.results.iter().map(|result| &result.versions).filter(|versions| !versions.is_empty());
        let mut shared = stated.next().cloned().unwrap_or_default();
        stated.for_each(|versions| shared.retain(|name, value| versions.get(name) == Some(value)));
        shared
    }

    fn add(&mut self, mut line: Value, transcripts: bool) -> Result<(), String> {
        let fields = line.as_object_mut().ok_or("expected an object")?;
        fields.retain(|name, value| {
            !value.is_null() && (transcripts || !matches!(&**name, "messages" | "unrecorded" | "state"))
        });
        let numbered = fields.contains_key("trial");
        let line = line.to_string().into_bytes();
        // A flattened field's error does not name the field, so the verdict's part is tried alone.
        let mut result: TrialResult =
            json::parse(&line).map_err(|cause| json::parse::<Graded>(&line).err().unwrap_or(cause))?;
        if [result.cost, result.seconds].iter().flatten().any(|&amount| amount < 0.0) {
            return Err("`cost` and `seconds` cannot be negative".into());
        }
        let graded = &mut result.graded;
        let last = self.last.entry(graded.task_id.clone()).or_default();
        if !numbered {
            graded.trial = last.saturating_add(1);
        }
        *last = graded.trial.max(*last);
        if !self.taken.insert((graded.task_id.clone(), graded.trial)) {
            return Err(format!("trial {} of this task is given twice; the first is used", graded.trial));
        }
        self.results.push(result);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_unnumbered_trials_and_rejects_repeats_without_quoting() {
        let lines = r#"{"task_id": "a", "verdict": "pass"}
            {"task_id": "a", "verdict": "fail", "trial": null, "graders": null}
            {"task_id": "a", "verdict": "pass", "trial": 2}
            {"task_id": "b", "verdict": "Ann Lee"}
            {"task_id": "b", "verdict": "pass", "cost": -1}"#;
        let file = ResultFile::read(lines.as_bytes(), false).unwrap();
        assert_eq!(file.results.iter().map(|result| result.graded.trial).collect::<Vec<_>>(), [1, 2]);
        let places: Vec<_> = file.rejected.iter().map(|(place, _)| *place).collect();
        assert_eq!(places, [3, 4, 5].map(Place::Line));
        assert!(!format!("{:?}", file.rejected).contains("Ann"));
    }
}
