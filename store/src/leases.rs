//! Leases, which let one worker at a time do a job and pass it on when that worker dies.

use std::time::Duration;

use chrono::Utc;

use crate::query::query;
use crate::{Result, Store};

#[derive(Debug)]
#[must_use = "a lease that is not released blocks its job until it expires"]
pub struct Lease {
    name: String,
    holder: String,
}

impl Store {
    /// `None` while another holder's lease runs.
    pub async fn take_lease(&self, name: &str, term: Duration) -> Result<Option<Lease>> {
        let lease = Lease { name: name.into(), holder: format!("{:032x}", rand::random::<u128>()) };
        Ok(self.renew_lease(&lease, term).await?.then_some(lease))
    }

    /// False when it expired and another worker holds it now.
    pub async fn renew_lease(&self, lease: &Lease, term: Duration) -> Result<bool> {
        let now = Utc::now();
        let claim = query(
            "INSERT INTO leases (name, holder, expires_at) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
             WHERE leases.holder = excluded.holder OR leases.expires_at <= $4",
        );
        Ok(claim.bind(&lease.name).bind(&lease.holder).bind(now + term).bind(now).run(self).await? == 1)
    }

    pub async fn release_lease(&self, lease: Lease) -> Result<()> {
        let delete = query("DELETE FROM leases WHERE name = $1 AND holder = $2");
        delete.bind(lease.name).bind(lease.holder).run(self).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestDatabase;

    const HOUR: Duration = Duration::from_secs(3600);

    crate::on_both_engines! {
        async fn one_holder_at_a_time_until_release_or_expiry(db: TestDatabase) {
            let expired = db.take_lease("job", Duration::ZERO).await.unwrap().unwrap();
            let current = db.take_lease("job", HOUR).await.unwrap().unwrap();
            assert!(!db.renew_lease(&expired, HOUR).await.unwrap());
            db.release_lease(expired).await.unwrap();
            assert!(db.take_lease("job", HOUR).await.unwrap().is_none());

            assert!(db.renew_lease(&current, HOUR).await.unwrap());
            db.release_lease(current).await.unwrap();
            assert!(db.take_lease("job", HOUR).await.unwrap().is_some());
        }
    }
}
