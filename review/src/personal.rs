//! "This is personal data".

use pawl_builder::Builder;
use pawl_redact::Kind;
use pawl_store::audit::{Act, Deed};

use crate::{Error, Result};

pub const MAX_VALUE_CHARS: usize = 500;

/// Replaces `text` in the case, in every version of its tasks, in all else that derives from it, and in its later
/// events. The text itself is not kept, so this cannot be undone.
pub async fn mark(builder: &Builder, case_id: &str, text: &str, kind: Kind, by: &str) -> Result<()> {
    let (store, text) = (builder.store(), text.trim());
    if !(1..=MAX_VALUE_CHARS).contains(&text.chars().count()) {
        return Err(Error::Invalid(format!(
            "mark one value at a time, of at most {MAX_VALUE_CHARS} characters"
        )));
    }
    if !store.mark_personal(case_id, text, kind).await? {
        let causes = "it is a stand-in already, a single character, or only part of a word";
        return Err(Error::Invalid(format!("that cannot be replaced: {causes}")));
    }
    store.audit([Deed::new(by, Act::MarkedPersonal, case_id).with(kind)]).await?;
    // At once, so that the reviewer's next look is at the version that they can approve.
    Ok(builder.draft_case(case_id).await?)
}
