//! The mapping for a table whose columns have the names that help desks and spreadsheets usually give them.

use std::collections::BTreeMap;

use super::{Mapping, Paths, Target};
use crate::formats::Notes;
use crate::formats::event::{FIELDS, RESOLUTION_FIELDS, check_spelling};
use crate::formats::fields::{listed, same_name};

/// Each field's usual columns, likeliest first. A column serves the first field that wants it.
const USUAL: [(&str, &str); 19] = [
    (
        "id",
        "case_id ticket_id conversation_id chat_id ticket_number case_number ticket_# ticket_no ticket id session_id case",
    ),
    (
        "occurred_at",
        "occurred_at message_time message_created_at sent_at timestamp created_at created_time created_date created \
         date_created created_on opened_at started_at date_time date time",
    ),
    ("kind", "kind outcome"),
    ("role", "role author_role author_type sender_role sender_type speaker sender author from"),
    ("text", "text message body content comment message_text message_body comment_body"),
    ("input", "input question request customer_message user_message first_message description prompt"),
    (
        "output",
        "output answer response bot_reply bot_response bot_answer assistant_reply ai_reply ai_response reply",
    ),
    ("position", "position sequence message_number turn"),
    ("subject_id", "subject_id customer_id requester_id contact_id user_id"),
    ("request_type", "request_type intent category topic"),
    ("reason", "reason escalation_reason rework_reason"),
    ("source_url", "source_url ticket_url url link"),
    ("segments.channel", "channel"),
    ("segments.locale", "locale language"),
    ("versions.model", "model"),
    ("versions.prompt", "prompt_version"),
    ("resolution.reply", "correct_reply corrected_reply expected_output human_reply staff_reply"),
    ("resolution.note", "resolution_note resolution_notes internal_note note notes resolution"),
    ("system", "system_prompt"),
];
/// Their cells are not stored, but teach the redactor whom the text is about.
const PERSONAL: &str = "personal_values customer customer_name customer_email customer_phone requester requester_name \
                        requester_email requester_phone contact_name contact_email contact_phone author_name author_email \
                        sender_name sender_email first_name last_name full_name email email_address phone phone_number \
                        assignee assignee_name agent_name";

/// `None` if no column is an id or none is a time, so that the row is no header.
pub(crate) fn mapping(columns: &[String], notes: &mut Notes) -> Result<Option<Mapping>, String> {
    let mut unused: Vec<&String> = columns.iter().filter(|column| !column.is_empty()).collect();
    let has = |name: &str| columns.iter().any(|column| same_name(column, name));
    let mut fields: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut take = |target: &str, name: &str| {
        let taken = unused.extract_if(.., |column| same_name(without_zone(column), name)).last();
        taken.map(|column| fields.entry(target.into()).or_default().push(column.clone())).is_some()
    };

    // As `pawl cases export` or a JSON-to-CSV tool would name them.
    let dotted = columns.iter().filter_map(|column| {
        let (outer, inner) = column.split_once(['.', '/'])?;
        let outer = outer.trim().to_lowercase();
        let known = RESOLUTION_FIELDS.iter().find(|known| outer == "resolution" && same_name(known, inner));
        let target = Target::try_from(format!(
            "{outer}.{}",
            known.map_or(inner.trim().to_lowercase(), |name| (*name).into())
        ));
        Some((target.ok()?.0, column))
    });
    dotted.for_each(|(target, column)| _ = take(&target, column));
    // In a help desk's export `Agent` is a person, `State` a status and `Messages` a count.
    let is_pawls = has("occurred_at") || has("kind");
    let own = if is_pawls {
        "agent state messages tools versions segments resolution sample_rate confirmed"
    } else {
        "sample_rate confirmed"
    };
    own.split(' ').for_each(|name| _ = take(name, name));
    if has("id") && has("occurred_at") && !has("role") {
        take("id", "id");
    }
    if has("date") && has("time") && !has("occurred_at") {
        ["date", "time"].iter().for_each(|name| _ = take("occurred_at", name));
    }
    take("messages", "transcript");
    PERSONAL.split_ascii_whitespace().for_each(|name| _ = take("personal_values", name));
    if !is_pawls {
        take("personal_values", "agent");
    }
    for (target, names) in USUAL {
        let is_taken = fields.contains_key(target);
        let column = |name: &str| unused.iter().position(|column| same_name(without_zone(column), name));
        if let Some(index) = names.split_ascii_whitespace().find_map(column).filter(|_| !is_taken) {
            fields.insert(target.into(), vec![unused.remove(index).clone()]);
        }
    }

    if fields.contains_key("id") || fields.contains_key("occurred_at") {
        let usual = ["input", "output"].into_iter().filter(|_| !fields.contains_key("text"));
        for absent in FIELDS.into_iter().chain(usual).filter(|name| !fields.contains_key(*name)) {
            let checked = check_spelling(absent, unused.iter().copied(), |note| _ = notes.insert(note));
            checked.map_err(|cause| cause.replace("field", "column"))?;
        }
    }
    if !fields.contains_key("id") || !fields.contains_key("occurred_at") {
        return Ok(None);
    }
    // A row is one message only if it says both who spoke and what was said.
    if !fields.contains_key("role") || !fields.contains_key("text") || fields.contains_key("output") {
        for target in ["role", "position", "text"] {
            let columns_of_target = fields.remove(target).unwrap_or_default();
            match target {
                "text" if !fields.contains_key("input") && !columns_of_target.is_empty() => {
                    _ = fields.insert("input".into(), columns_of_target)
                }
                _ => unused.extend(columns.iter().filter(|column| columns_of_target.contains(column))),
            }
        }
    } else if let Some(repeated) = fields.remove("input") {
        unused.extend(columns.iter().filter(|column| repeated.contains(column)));
    }
    if !["input", "text", "messages"].iter().any(|target| fields.contains_key(*target))
        && let Some(index) = unused.iter().position(|column| listed("subject title", column))
    {
        fields.insert("input".into(), vec![unused.remove(index).clone()]);
    }
    if !unused.is_empty() {
        let names: Vec<_> = unused.iter().map(|column| format!("{column:?}")).collect();
        notes.insert(format!(
            "these columns were not read: {}; `ingest.mappings` can name them",
            names.join(", ")
        ));
    }
    let fields =
        fields.into_iter().map(|(target, columns)| (Target(target), Paths::Several(columns))).collect();
    Ok(Some(Mapping { fields, ..Mapping::default() }))
}

/// `Created at (UTC)` is `Created at`.
fn without_zone(column: &str) -> &str {
    let (name, zone) = column.split_once(['(', '[']).unwrap_or((column, ""));
    if listed("utc) utc] gmt)", zone.trim()) { name.trim() } else { column }
}
