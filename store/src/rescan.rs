//! Keeping everything that derives from a case in step with the case's ledger.

use pawl_redact::{Ledger, Redacted};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::case_writes::CaseWrite;
use crate::query::Transaction;
use crate::{Error, Result, Store};

impl Store {
    /// Redacts a draft, an edit or a model's text with the stand-ins of its case. A personal value that is
    /// new to the case joins its ledger, and is replaced in all that the case has stored.
    pub async fn redact_for_case<T>(&self, case_id: &str, value: T) -> Result<Redacted<T>>
    where
        T: Clone + Serialize + DeserializeOwned,
    {
        loop {
            let record = self.case_records(vec![case_id.into()]).await?.remove(case_id);
            let record = record.ok_or(Error::NotFound("case"))?;
            let (base, mut ledger) = (record.base(), record.ledger);
            let known = ledger.clone();
            let redacted = self.redactor.rescan(case_id, &mut ledger, value.clone())?;
            if ledger == known {
                return Ok(redacted);
            }
            let history = self.redactor.rescan_history(record.history, &mut ledger)?;
            if self.write_cases(vec![CaseWrite::new(history, ledger, Some(base))]).await?.is_empty() {
                return Ok(redacted);
            }
        }
    }

    /// Called in the transaction in which a case learns a personal value.
    pub(crate) async fn rescan_derived(
        &self,
        transaction: &mut Transaction,
        case_id: &str,
        ledger: Ledger,
    ) -> Result<()> {
        crate::request_types::forget_request(transaction, case_id).await?;
        self.rescan_reviews(transaction, case_id, ledger.clone()).await?;
        self.rescan_trials(transaction, case_id, ledger.clone()).await?;
        self.rescan_tasks(transaction, case_id, ledger).await
    }
}
