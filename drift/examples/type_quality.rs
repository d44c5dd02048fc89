//! Measures request types against known labels: `type_quality LABELS CASES WEEKS SEED < requests.jsonl`.
//!
//! Each line is `{"text", "label"}`. It draws up to `CASES` requests of `LABELS` labels and feeds them to a
//! worker over `WEEKS` weeks, holding one label back until the last. The worker never sees the labels.

use std::collections::{BTreeMap, BTreeSet};
use std::io::stdin;

use chrono::{TimeDelta, Utc};
use pawl_drift::request_types::Worker;
use pawl_models::embedding::Settings;
use pawl_schemas::{Event, Kind, Message, Role};
use pawl_store::testing::TestDatabase;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

#[derive(serde::Deserialize)]
struct Request {
    text: String,
    label: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers: Vec<usize> =
        std::env::args().skip(1).map(|number| number.parse()).collect::<Result<_, _>>()?;
    let [labels, cases, weeks, seed] = numbers[..] else { return Err("give LABELS CASES WEEKS SEED".into()) };
    let mut requests: Vec<Request> =
        serde_json::Deserializer::from_reader(stdin().lock()).into_iter().collect::<Result<_, _>>()?;
    requests.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed as u64));
    let mut drawn = BTreeSet::new();
    requests.retain(|request| {
        drawn.contains(&request.label) || (drawn.len() < labels && drawn.insert(request.label.clone()))
    });
    requests.truncate(cases);
    let held_back = requests.first().ok_or("there are no requests")?.label.clone();

    let (db, now) = (TestDatabase::sqlite().await, Utc::now());
    let worker = Worker::new(db.store.clone(), Settings::default());
    // Each case's type id and name.
    let (mut earlier, mut latest) = (BTreeMap::new(), BTreeMap::new());
    let (mut compared, mut same_id, mut same_name) = (0, 0, 0);
    for week in 0..weeks {
        for (i, request) in requests.iter().enumerate().filter(|(i, _)| i % weeks == week) {
            if request.label != held_back || week == weeks - 1 {
                let messages = vec![Message::new(Role::User, &*request.text)];
                db.add(Event { messages, ..Event::new(i.to_string(), now, Kind::Failure) }).await;
            }
        }
        worker.catch_up().await?;
        let names: BTreeMap<_, _> =
            db.request_types("default").await?.types.into_iter().map(|t| (t.id, t.name)).collect();
        earlier = std::mem::take(&mut latest);
        for case in db.observations("default", now, now + TimeDelta::days(1)).await? {
            let type_id = case.type_id.ok_or("a case has no type")?;
            latest.insert(case.case_id.parse::<usize>()?, (names[&type_id].clone(), type_id));
        }
        for (case, (name, id)) in &earlier {
            compared += 1;
            same_id += u32::from(latest[case].1 == *id);
            same_name += u32::from(latest[case].0 == *name);
        }
    }

    let pairs: Vec<(&str, &str)> =
        latest.iter().map(|(&case, (name, _))| (&*requests[case].label, &**name)).collect();
    let old_ids: BTreeSet<_> = earlier.values().map(|(_, id)| id).collect();
    let in_new_type = latest
        .iter()
        .filter(|(case, _)| requests[**case].label == held_back)
        .map(|(_, (_, id))| !old_ids.contains(id));
    let in_new_type = counts(in_new_type);
    for ((label, name), count) in
        counts(pairs.iter().copied()).into_iter().filter(|(_, count)| *count >= 10.0)
    {
        eprintln!("{count:>5} {label}: {name}");
    }
    let (ari, nmi) = agreement(&pairs);
    let result = serde_json::json!({
        "cases": pairs.len(),
        "labels": counts(pairs.iter().map(|pair| pair.0)).len(),
        "types": counts(pairs.iter().map(|pair| pair.1)).len(),
        "ari": ari,
        "nmi": nmi,
        "strays": pairs.iter().filter(|pair| pair.1 == "Other requests").count(),
        "kept_id": f64::from(same_id) / f64::from(compared),
        "kept_name": f64::from(same_name) / f64::from(compared),
        "held_back_in_new_type": in_new_type.get(&true).unwrap_or(&0.0) / in_new_type.values().sum::<f64>(),
    });
    println!("{result}");
    Ok(())
}

/// The adjusted Rand index, and the mutual information over the mean of the two entropies.
fn agreement(pairs: &[(&str, &str)]) -> (f64, f64) {
    let n = pairs.len() as f64;
    let sizes =
        |key: for<'a> fn((&'a str, &'a str)) -> (&'a str, &'a str)| counts(pairs.iter().copied().map(key));
    let tables = [sizes(|pair| pair), sizes(|pair| (pair.0, "")), sizes(|pair| ("", pair.1))];
    let [both, left, right] =
        tables.each_ref().map(|table| table.values().map(|c| c * (c - 1.0)).sum::<f64>());
    let expected = left * right / (n * (n - 1.0));
    let ari = (both - expected) / (left.midpoint(right) - expected);
    let [both, left, right] = tables.map(|table| table.values().map(|c| -c / n * (c / n).ln()).sum::<f64>());
    (ari, (left + right - both) / left.midpoint(right))
}

fn counts<T: Ord>(values: impl Iterator<Item = T>) -> BTreeMap<T, f64> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1.0);
    counts
}
