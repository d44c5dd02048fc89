//! Notices when most records are bad, which means a wrong topic or a broken producer, not a few bad records.

use std::collections::VecDeque;

use super::Error;

const WINDOW: usize = 1_000;
const FEWEST: usize = 100;

pub(super) struct Breaker {
    max_rejected_share: f64,
    /// Whether each of the latest records was rejected.
    latest: VecDeque<bool>,
}

impl Breaker {
    pub fn new(max_rejected_share: f64) -> Self {
        Self { max_rejected_share, latest: VecDeque::new() }
    }

    pub fn record(&mut self, rejected: impl IntoIterator<Item = bool>) -> Result<(), Error> {
        self.latest.extend(rejected);
        self.latest.drain(..self.latest.len().saturating_sub(WINDOW));
        let (rejected, records) =
            (self.latest.iter().filter(|rejected| **rejected).count(), self.latest.len());
        if records >= FEWEST && rejected as f64 > self.max_rejected_share * records as f64 {
            return Err(Error::MostlyRejected { rejected, records });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    #[test]
    fn trips_on_a_bad_majority_but_not_on_a_burst() {
        let mut breaker = Breaker::new(0.5);
        breaker.record(repeat_n(true, FEWEST - 1)).unwrap();
        breaker.record(repeat_n(false, 5 * WINDOW)).unwrap();
        breaker.record(repeat_n(true, WINDOW / 2)).unwrap();
        assert!(matches!(
            breaker.record([true]),
            Err(Error::MostlyRejected { rejected: 501, records: 1000 })
        ));
        Breaker::new(1.0).record(repeat_n(true, WINDOW)).unwrap();
    }
}
