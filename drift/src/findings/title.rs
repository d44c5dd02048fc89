//! What a finding is called.

use std::collections::HashSet;

use pawl_schemas::report::LinkedType;
use pawl_schemas::request_type::{NameSource, Observation, RequestTypes};

use super::describe::Scope;
use super::window::{Record, Window};
use crate::request_types::{NAMELESS, key_phrase_names};

/// The name of its main type, if it is much the same as that type or someone chose the name. Otherwise that name
/// would mislead, and the finding's own key phrases serve. `cases` are its failures of the week.
pub fn title(
    scope: &Scope,
    linked: &[LinkedType],
    cases: &[&Observation],
    window: &Window,
    types: &RequestTypes,
) -> String {
    let (main, rest) = match (scope, linked) {
        (Scope::AllTypes, _) => return "All request types".into(),
        (Scope::Segment(name, value), _) => return format!("All request types with {name} = {value}"),
        (Scope::Local, []) => return "Requests that have no type yet".into(),
        (Scope::Local, [main, rest @ ..]) => (main, rest),
    };
    let failures = || window.records.iter().filter_map(Record::current_failure);
    let is_most_of = |whole: usize| 3 * main.cases as usize >= 2 * whole;
    let fills_type = is_most_of(failures().filter(|case| case.type_id.as_ref() == Some(&main.id)).count());
    let misleads = match types.types.iter().find(|known| known.id == main.id).map(|known| &known.named_by) {
        Some(NameSource::KeyPhrases) => !(fills_type && is_most_of(cases.len())),
        Some(NameSource::Pawl) => true,
        _ => false,
    };

    if misleads {
        let inside: HashSet<&str> = cases.iter().map(|case| case.case_id.as_str()).collect();
        let (own, others): (Vec<_>, Vec<_>) = failures().partition(|case| inside.contains(&*case.case_id));
        let requests = [&own, &others].map(|cases| (cases.iter().map(|case| &*case.request).collect(), ""));
        let phrases = key_phrase_names(&requests).swap_remove(0);
        if phrases != NAMELESS {
            return phrases;
        }
    }
    match rest.len() {
        more if more == 0 || is_most_of(cases.len()) => main.name.clone(),
        1 => format!("{} (and 1 more type)", main.name),
        more => format!("{} (and {more} more types)", main.name),
    }
}
