//! Fuel that the profiler holds back, so that it is called sooner. The meter itself is polled at the
//! same places as without a profiler, and counts the same work.

use super::Meter;

impl Meter {
    /// Gives the fuel to go on with: all that is left of the slice, but at most `most`.
    pub(crate) fn hold_back(&self, fuel: i64, most: i64) -> i64 {
        let all = fuel.saturating_add(self.held_back.get());
        let kept = all.min(most);
        self.held_back.set(all - kept);
        self.granted.set(self.granted.get().saturating_add(kept - fuel));
        kept
    }

    /// The work of all calls so far. Only differences mean anything.
    pub(crate) fn work(&self, fuel: i64) -> i64 {
        self.all_work(fuel)
    }
}
