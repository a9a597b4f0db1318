//! Counts a save's working memory against the cap, and its work against the budget.

use super::format::Allowance;
use crate::limits::Reservation;
use crate::{Result, Scope};

/// Memory is reserved this far ahead, so that most entries cost one addition.
const STEP: usize = 4096;

#[derive(Default)]
pub(super) struct Meter {
    used: usize,
    held: Reservation,
}

impl Meter {
    pub(super) fn take(&mut self, s: &mut Scope<'_>, bytes: usize, work: usize) -> Result<()> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.held.bytes() {
            self.held.resize(s, self.used.saturating_add(STEP))?;
        }
        s.charge(work)
    }
}

impl Allowance for (&mut Meter, &mut Scope<'_>) {
    fn take(&mut self, bytes: usize, work: usize) -> Result<()> {
        self.0.take(self.1, bytes, work)
    }
}
