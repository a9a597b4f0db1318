//! Work that is done in the middle of a call, and that none of its budgets hears of.

use super::{Allowance, Aside, Meter};
use crate::raw::state::budget::Budget;

impl Meter {
    /// Runs `work` under a budget of its own, or under none. It gets the fuel to start with, and
    /// afterwards the caller must put its own fuel back. `work` must not panic.
    pub(crate) fn set_aside<R>(
        &self,
        fuel: i64,
        budget: Option<Budget>,
        refuses_scripts: bool,
        work: impl FnOnce(i64) -> R,
    ) -> R {
        self.begin_polling();
        let (granted, now, from) = (self.granted.get(), self.clock.now(), self.work_done(fuel));
        let allowance = budget.map(|budget| Allowance { budget, from, started: Some(now) });
        let outer = self.aside.replace(Some(Aside { allowance, refuses_scripts }));
        // The first check polls.
        self.granted.set(from.saturating_sub(1));
        let result = work(-1);
        self.aside.set(outer);
        self.granted.set(granted);
        self.clock.set_back_to(now);
        result
    }

    /// `None` unless work is being done aside.
    #[cfg(feature = "observe")]
    pub(crate) fn refuses_scripts(&self) -> Option<bool> {
        self.aside.get().map(|aside| aside.refuses_scripts)
    }
}
