//! Each model call repeats the conversation so far and the tools on offer. A case keeps them once.

use pawl_schemas::case::{Fragment, Opening};
use pawl_schemas::{CaseHistory, Message};

/// How many of the latest transcripts a new one is compared with.
const CANDIDATES: usize = 8;

/// Adds a fragment that holds its whole transcript.
pub(crate) fn add(history: Option<CaseHistory>, mut fragment: Fragment) -> CaseHistory {
    let Some(mut history) = history else { return CaseHistory::from_fragment(fragment) };
    let (fragments, event) = (history.fragments(), &mut fragment.event);
    if event.messages.len() > 1 {
        let has_history = |&index: &usize| fragments[index].step.inputs > 0;
        let opening = |of| {
            let alike = transcript(fragments, of)
                .into_iter()
                .zip(&event.messages)
                .take_while(|(one, other)| one == other);
            Opening { of, length: alike.count() }
        };
        let openings = (0..fragments.len()).rev().filter(has_history).take(CANDIDATES).map(opening);
        fragment.opening = openings.max_by_key(|opening| opening.length).filter(|opening| opening.length > 0);
        event.messages.drain(..fragment.opening.map_or(0, |opening| opening.length));
    }
    event.tools.retain(|tool| !fragments.iter().any(|earlier| earlier.event.tools.contains(tool)));
    history.add_fragment(fragment);
    history
}

/// The fragments as they were added, each with its whole transcript.
pub(crate) fn unshared(history: &CaseHistory) -> impl Iterator<Item = Fragment> {
    history.fragments().iter().enumerate().map(|(index, fragment)| {
        let mut whole = Fragment { opening: None, ..fragment.clone() };
        whole.event.messages = transcript(history.fragments(), index).into_iter().cloned().collect();
        whole
    })
}

pub(super) fn transcript(fragments: &[Fragment], index: usize) -> Vec<&Message> {
    let (mut stretches, mut next) = (Vec::new(), Some(Opening { of: index, length: usize::MAX }));
    while let Some(Opening { of, length }) = next {
        let Fragment { opening, event, .. } = &fragments[of];
        let own = length.saturating_sub(opening.map_or(0, |opening| opening.length));
        stretches.push(&event.messages[..own.min(event.messages.len())]);
        next = opening.map(|earlier| Opening { length: earlier.length.min(length), ..earlier });
    }
    stretches.into_iter().rev().flatten().collect()
}
