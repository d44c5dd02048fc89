//! Turns the result files of Inspect AI, promptfoo and Google ADK into verdict lines.
//!
//! An exported folder leaves Pawl's whole line in each result. Where that is missing, because the trial broke
//! before it was graded or a team scores it in its own way, the harness's own verdict stands.

use pawl_schemas::run::Harness;
use serde_json::{Value, json};

type Line = Result<Value, String>;

/// `None` when the record is not a harness's.
pub fn lines(record: &Value) -> Option<(Harness, Vec<Line>)> {
    let items = |pointer: &str| record.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
    if record["task_id"].is_string() {
        None
    } else if record["eval"].is_object() {
        Some((Harness::Inspect, inspect_log(record)))
    } else if record["results"]["results"].is_array() {
        Some((Harness::Promptfoo, promptfoo_rows(items("/results/results").collect())))
    } else if record["testCase"].is_object() {
        Some((Harness::Promptfoo, vec![promptfoo_row(record)]))
    } else if record["eval_case_results"].is_array() {
        Some((Harness::Adk, items("/eval_case_results").map(adk_case).collect()))
    } else {
        None
    }
}

fn inspect_log(log: &Value) -> Vec<Line> {
    let samples = log["samples"].as_array().into_iter().flatten();
    let mut lines: Vec<Line> = samples.map(|sample| inspect_sample(sample, &log["eval"]["model"])).collect();
    if log["status"] != "success" {
        lines.push(Err("Inspect did not finish this log, so trials may be missing".into()));
    }
    lines
}

fn inspect_sample(sample: &Value, model: &Value) -> Line {
    let scores = &sample["scores"];
    let mut line = match &scores["pawl_grade"]["metadata"] {
        graded if graded["verdict"].is_string() => graded.clone(),
        _ if !sample["error"].is_null() => json!({"verdict": "error", "breakdown": "crash"}),
        _ => {
            let verdict = |score: &Value| match (&score["value"], score["value"].as_f64()) {
                (value, number) if value == "C" || value == true || number == Some(1.0) => Some(true),
                (value, number) if value.is_string() || value == false || number.is_some() => Some(false),
                _ => None,
            };
            let verdicts: Option<Vec<bool>> =
                scores.as_object().and_then(|all| all.values().map(verdict).collect());
            own_verdict(verdicts.filter(|all| !all.is_empty()).map(|all| !all.contains(&false)))
        }
    };
    line["task_id"] = sample["id"].as_str().map_or_else(|| sample["id"].to_string(), Into::into).into();
    line["trial"] = sample["epoch"].clone();
    line["seconds"] = sample["working_time"].clone();
    let usages = sample["model_usage"].as_object().into_iter().flat_map(|usages| usages.values());
    line["cost"] = usages.filter_map(|usage| usage["total_cost"].as_f64()).reduce(|a, b| a + b).into();
    line["versions"] = model.is_string().then(|| json!({"model": model})).into();
    Ok(line)
}

fn promptfoo_rows(mut rows: Vec<&Value>) -> Vec<Line> {
    if rows.iter().any(|row| row["promptIdx"] != rows[0]["promptIdx"]) {
        return vec![Err("it compares several providers or prompts; evaluate one for each file".into())];
    }
    rows.sort_by_key(|row| row["testIdx"].as_u64());
    rows.into_iter().map(promptfoo_row).collect()
}

fn promptfoo_row(row: &Value) -> Line {
    /// promptfoo's `failureReason` when the provider broke, rather than an assertion.
    const PROVIDER_ERROR: u64 = 2;
    let task_id =
        row["testCase"]["metadata"]["task_id"].as_str().ok_or("its test has no `metadata.task_id`")?;
    let ran = &row["response"]["metadata"]["pawl"];
    let mut line = match row["success"].as_bool() {
        _ if ran["verdict"].is_string() => ran.clone(),
        _ if row["failureReason"] == PROVIDER_ERROR => json!({"verdict": "error", "breakdown": "crash"}),
        success => {
            let mut line = own_verdict(success);
            line["seconds"] = row["latencyMs"].as_f64().map(|milliseconds| milliseconds / 1e3).into();
            line["cost"] = row["cost"].as_f64().filter(|&cost| cost > 0.0).into();
            line
        }
    };
    line["task_id"] = task_id.into();
    // Repeats are numbered as they come.
    line["trial"] = Value::Null;
    Ok(line)
}

fn adk_case(case: &Value) -> Line {
    let metrics = case["overall_eval_metric_results"].as_array().map_or(&[][..], Vec::as_slice);
    let rubrics = metrics.iter().filter_map(|metric| metric["details"]["rubric_scores"].as_array()).flatten();
    let graded = (rubrics.filter(|rubric| rubric["rubric_id"] == "pawl_verdict_line"))
        .find_map(|rubric| serde_json::from_str::<Value>(rubric["rationale"].as_str()?).ok());
    let mut line = match (graded.filter(Value::is_object), case["final_eval_status"].as_u64()) {
        (Some(graded), _) => graded,
        // ADK calls a case failed when its agent raised, and runs no metric.
        _ if metrics.is_empty() => json!({"verdict": "error", "breakdown": "crash"}),
        (_, Some(status @ (1 | 2))) => own_verdict(Some(status == 1)),
        _ => own_verdict(None),
    };
    line["task_id"] = case["eval_id"].clone();
    line["trial"] = case["repetition_index"].as_u64().map(|index| index.saturating_add(1)).into();
    Ok(line)
}

fn own_verdict(passed: Option<bool>) -> Value {
    json!({"verdict": passed.map_or("error", |passed| if passed { "pass" } else { "fail" })})
}

#[cfg(test)]
mod tests {
    use pawl_schemas::run::Class::{self, Crash, Error, Pass, Undecided, WrongAnswer};

    use super::*;
    use crate::results::ResultFile;

    fn read(record: &Value) -> (Vec<(u64, Class)>, usize) {
        let file = ResultFile::read(format!("{record:#}").as_bytes(), true).unwrap();
        (
            file.results.iter().map(|result| (result.graded.trial, result.class())).collect(),
            file.rejected.len(),
        )
    }

    #[test]
    fn an_inspect_sample_that_broke_is_not_a_wrong_answer() {
        let mut log = json!({"status": "success", "eval": {"model": "m"}, "samples": [
            {"id": "t", "epoch": 1, "scores": {"pawl_grade": {"value": "N", "metadata": {"verdict": "unknown"}}}},
            {"id": "t", "epoch": 2, "error": {"message": "refused"}, "scores": {}},
            {"id": "t", "epoch": 3, "scores": {"own": {"value": "C"}}},
            {"id": 7, "epoch": 1, "scores": {"own": {"value": "C"}, "other": {"value": 0.5}}},
            {"id": 7, "epoch": 2},
        ]});
        assert_eq!(
            read(&log),
            (vec![(1, Undecided), (2, Crash), (3, Pass), (1, WrongAnswer), (2, Error)], 0)
        );
        log["status"] = "cancelled".into();
        assert_eq!(read(&log).1, 1);
    }

    #[test]
    fn promptfoo_repeats_are_trials_but_two_providers_are_not() {
        let row = |success: bool, reason: u64, column: u64| {
            let test = json!({"metadata": {"task_id": "t"}});
            json!({"testCase": test, "success": success, "failureReason": reason, "promptIdx": column})
        };
        let file = |rows: &[Value]| json!({"results": {"results": rows}});
        let repeats = file(&[row(true, 0, 0), row(false, 1, 0), row(false, 2, 0)]);
        assert_eq!(read(&repeats), (vec![(1, Pass), (2, WrongAnswer), (3, Crash)], 0));
        assert_eq!(read(&file(&[row(true, 0, 0), row(false, 1, 1)])), (vec![], 1));
    }

    #[test]
    fn an_adk_case_without_metrics_crashed() {
        let case = |status: u64, metrics: usize| json!({"eval_id": "t", "final_eval_status": status, "overall_eval_metric_results": vec![json!({}); metrics]});
        let file = json!({"eval_case_results": [case(1, 1), case(2, 1), case(2, 0), case(3, 1)]});
        assert_eq!(read(&file), (vec![(1, Pass), (2, WrongAnswer), (3, Crash), (4, Error)], 0));
    }
}
