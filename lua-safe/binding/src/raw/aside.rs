//! Work under a budget of its own.

use super::boundary::end_abort;
use super::error::Result;
use super::state::budget::Budget;
use super::view::Scope;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl Scope<'_> {
    /// Runs `work` under `budget`, and charges no other. If that is used up, only `work` fails.
    pub(crate) fn aside<R>(
        &mut self,
        budget: Option<Budget>,
        refuses_scripts: bool,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let (meter, fuel) = (&self.frame.state().meter, self.frame.fuel());
        let outcome = meter.set_aside(fuel, budget, refuses_scripts, |start| {
            self.frame.set_fuel(start);
            catch_unwind(AssertUnwindSafe(|| {
                let result = work(self);
                end_abort(&mut self.frame).map_or(result, Err)
            }))
        });
        self.frame.set_fuel(fuel);
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
