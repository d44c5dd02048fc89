//! What a mapped record is: a whole event, one message of a ticket, or one write of the back office.

use pawl_schemas::case::{Part, Step};
use pawl_schemas::{Event, Kind, Message, Resolution, Role};
use serde_json::{Map, Value, json};

use super::Mapping;
use crate::assembly::hand_over;
use crate::formats::fields::{Fields, listed, same_name, spelt};
use crate::formats::transcript::{call, role_named};
use crate::formats::{Item, Reading, event};
use crate::json::unwrapped;
use crate::record::Body;

const STAFF: &str = "staff human_agent live_agent support_agent operator admin teammate support employee";
const NOTES: &str = "note internal internal_note private_note";

enum Speaker {
    Party(Role),
    Staff,
    /// What staff write to one another.
    Note,
}

pub(super) fn read(
    mapping: &Mapping,
    mut fields: Map<String, Value>,
    reading: &Reading,
) -> Result<Item, String> {
    let maps = |target| mapping.fields.contains_key(target) || mapping.constants.contains_key(target);
    let names = ["role", "text", "position", "action", "arguments", "change"];
    let row: Map<_, _> = names.into_iter().filter_map(|name| fields.remove_entry(name)).collect();
    if maps("action") {
        let kind = reading.formats.defaults.kind.unwrap_or(Kind::Rework);
        fields.entry("kind").or_insert(kind.to_string().into());
        let mut event = event::read(fields, reading)?;
        let part = audit_entry(mapping, &row, &mut event)?;
        fragment(part, &row, event::check(event)?, reading)
    } else if maps("text") && maps("messages") {
        let turns = fields.remove("messages").unwrap_or_default();
        let mut event = event::read(fields, reading)?;
        conversation(mapping, &unwrapped(&turns), &mut event, reading)?;
        Ok(Item::new(None, event::check(event)?))
    } else if maps("text") {
        // The outcome is often on a ticket's last row only.
        if maps("kind") && reading.formats.defaults.kind.is_none() {
            fields.entry("kind").or_insert(Kind::Success.to_string().into());
        }
        let mut event = event::read(fields, reading)?;
        let part = message(&row, &mut event, reading)?;
        fragment(part, &row, event, reading)
    } else {
        Ok(Item::new(None, event::read(fields, reading)?))
    }
}

fn fragment(part: Part, row: &Map<String, Value>, event: Event, reading: &Reading) -> Result<Item, String> {
    let repeat = if let Body::Row(row) = &reading.record.body { row.repeat } else { 0 };
    let position = row.text("position").map(|number| number.trim().parse()).transpose();
    let position = position.map_err(|_| "`position`: expected a whole number")?;
    // A later export of the ticket may differ in its other columns, and still hold the same message.
    let said = match part {
        Part::Addition | Part::Reversal => {
            json!(event.resolution.as_ref().map(|resolution| &resolution.actions))
        }
        Part::Remark => json!(event),
        _ => json!(event.messages),
    };
    let name = reading.step_name(&json!([event.occurred_at, said, position, repeat]).to_string());
    let step = reading.step(part, event.occurred_at);
    Ok(Item::new(Some(Step { name, position: position.unwrap_or(step.position), ..step }), event))
}

fn message(row: &Map<String, Value>, event: &mut Event, reading: &Reading) -> Result<Part, String> {
    let Some(text) = row.field("text").map(spelt) else { return Ok(Part::Remark) };
    let (part, role) =
        match speaker(row.field("role"), reading).map_err(|cause| format!("`role`: {cause}"))? {
            Speaker::Party(role) => (Part::Message, role),
            Speaker::Staff => (Part::StaffMessage, Role::Assistant),
            Speaker::Note => {
                event.resolution.get_or_insert_default().note = Some(text.into());
                return Ok(Part::Remark);
            }
        };
    event.messages = vec![Message::new(role, text)];
    Ok(part)
}

/// A list of messages with field names of their own.
fn conversation(
    mapping: &Mapping,
    turns: &Value,
    event: &mut Event,
    reading: &Reading,
) -> Result<(), String> {
    let turns =
        if turns.is_null() { &Vec::new() } else { turns.as_array().ok_or("`messages`: expected a list")? };
    let mut said = Vec::new();
    for (index, turn) in turns.iter().enumerate() {
        let Some(text) = mapping.value("text", turn) else { continue };
        let message = |role| Message::new(role, spelt(&text));
        match speaker(mapping.value("role", turn).as_ref(), reading)
            .map_err(|cause| format!("`messages[{index}].role`: {cause}"))?
        {
            Speaker::Party(role) => said.push((false, message(role))),
            Speaker::Staff => said.push((true, message(Role::Assistant))),
            Speaker::Note => {
                let note = &mut event.resolution.get_or_insert_default().note;
                *note = Some(note.take().map_or(String::new(), |earlier| earlier + "\n") + &spelt(&text));
            }
        }
    }
    let (transcript, continuation) = hand_over(said);
    event.messages = transcript;
    if !continuation.is_empty() {
        event.resolution.get_or_insert_default().messages = continuation;
    }
    Ok(())
}

fn speaker(role: Option<&Value>, reading: &Reading) -> Result<Speaker, &'static str> {
    let role = role.map(spelt).unwrap_or_default();
    let translated = reading.formats.settings.roles.iter().find(|(theirs, _)| same_name(theirs, role.trim()));
    match translated.map_or(role.trim(), |(_, ours)| ours) {
        // To a help desk an agent is a person, and to a model's log a human is the customer.
        role if listed("agent human", role) => {
            Err("`agent` and `human` could mean the AI, the customer or your staff; say which with --roles \
             (or `ingest.roles`), such as agent=staff or agent=assistant")
        }
        role if listed(STAFF, role) => Ok(Speaker::Staff),
        role if listed(NOTES, role) => Ok(Speaker::Note),
        role => role_named(role).map(Speaker::Party).ok_or(
            "expected user, assistant, staff, note or system; translate other words with --roles \
             (or `ingest.roles`)",
        ),
    }
}

fn audit_entry(mapping: &Mapping, row: &Map<String, Value>, event: &mut Event) -> Result<Part, String> {
    let operation = row.text("action").ok_or("missing field `action`")?;
    let undone =
        mapping.undoes.iter().find(|(undoing, _)| same_name(undoing, &operation)).map(|(_, tool)| tool);
    let part = match row.text("change") {
        _ if undone.is_some() => Part::Reversal,
        Some(change) if listed("reversal reverse reversed undo undone", change.trim()) => Part::Reversal,
        Some(change) if !listed("addition add added", change.trim()) => {
            return Err("`change`: expected addition or reversal; translate other words in the mapping's `values.change`".into());
        }
        _ => Part::Addition,
    };
    let action = call(
        "",
        undone.map_or(operation.trim(), |tool| tool),
        row.field("arguments").unwrap_or(&Value::Null),
    )
    .action();
    if !action.arguments.is_object() {
        return Err("`arguments`: expected an object".into());
    }
    event.resolution =
        Some(Resolution { actions: Some(vec![action]), ..event.resolution.take().unwrap_or_default() });
    Ok(part)
}
