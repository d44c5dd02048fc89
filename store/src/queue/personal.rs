//! Personal data that the redactor missed and a person has found.

use pawl_redact::Kind;

use crate::case_writes::CaseWrite;
use crate::query::{Pool, query, to_json};
use crate::report_names::NameWords;
use crate::{Error, Result, Store};

impl Store {
    /// Gives `value` a stand-in in the case, in all that derives from it, and in its later events. False, with
    /// nothing changed, when the redactor would not replace it where it stands: one character, part of a word,
    /// or a stand-in.
    pub async fn mark_personal(&self, case_id: &str, value: &str, kind: Kind) -> Result<bool> {
        loop {
            let record = self.case_records(vec![case_id.into()]).await?.remove(case_id);
            let record = record.ok_or(Error::NotFound("case"))?;
            let (base, mut ledger, before) = (record.base(), record.ledger, to_json(&record.history));
            if !self.redactor.learn(case_id, &mut ledger, value, kind)? {
                return Ok(false);
            }
            let history = self.redactor.rescan_history(record.history, &mut ledger)?;
            if before.contains(value) && to_json(&history) == before {
                return Ok(false);
            }
            if self.write_cases(vec![CaseWrite::new(history, ledger, Some(base))]).await?.is_empty() {
                break;
            }
        }
        let mut transaction = self.begin().await?;
        NameWords::read(&mut transaction).await?.forget(&mut transaction, &[value.into()]).await?;
        transaction.commit().await?;
        if matches!(self.pool, Pool::Sqlite(_)) {
            // The write-ahead log still holds the value.
            query("PRAGMA wal_checkpoint(TRUNCATE)").run(self).await?;
        }
        Ok(true)
    }
}
