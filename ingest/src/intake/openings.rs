//! Each model call repeats the conversation so far. When the calls come together, that is redacted once.

use pawl_schemas::{Event, Message};

/// The longest transcript so far among one case's fragments, raw and redacted.
#[derive(Default)]
pub(super) struct Openings<'a> {
    raw: &'a [Message],
    redacted: Vec<Message>,
}

impl<'a> Openings<'a> {
    /// Has `redact` see only what is new in `raw`. A value that it learns there may still stand in the opening,
    /// as it may in the fragments before: the caller rescans them all.
    pub fn redact(
        &mut self,
        raw: &'a Event,
        redact: impl FnOnce(Event) -> Result<Event, pawl_redact::Error>,
    ) -> Result<Event, pawl_redact::Error> {
        let shared = self.raw.iter().zip(&raw.messages).take_while(|(one, other)| one == other).count();
        // The last is read again, since it may be the question that shows what the next one is.
        let skipped = shared.saturating_sub(1);
        let mut new = raw.clone();
        new.messages.drain(..skipped);
        let mut event = redact(new)?;
        event.messages.splice(..shared - skipped, self.redacted[..shared].iter().cloned());
        if raw.messages.len() >= self.raw.len() {
            (self.raw, self.redacted) = (&raw.messages, event.messages.clone());
        }
        Ok(event)
    }
}
