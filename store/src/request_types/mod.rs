//! Each case's request, vector and type, and each agent's catalogue of request types.

mod analyses;
mod assignments;
mod catalogue;
mod observations;

pub(crate) use analyses::forget_request;
pub use analyses::{Analysis, Unanalysed};
pub use assignments::{Member, Members, Standing};
pub use catalogue::{Catalogue, Entry, Freshness, Publication, Scope};
pub use observations::{Among, NearCase};

use crate::erasure::CASES_LOCK;
use crate::query::Transaction;
use crate::{Result, Store};

/// The key in `settings` of the id of the model whose vectors are current.
const MODEL_SETTING: &str = "embedding model";

impl Store {
    /// A transaction beside which no case is written or erased, and no other worker writes. These writes
    /// are brief, and touch many cases in no set order, which would otherwise deadlock with ingest.
    async fn begin_alone(&self) -> Result<Transaction> {
        let mut transaction = self.begin().await?;
        transaction.lock(CASES_LOCK).await?;
        Ok(transaction)
    }
}
