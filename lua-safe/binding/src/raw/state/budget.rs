//! The unit in which time limits are given.

use std::time::Duration;

/// How much one call from the host may do, with all its coroutines, callbacks and finalizers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// Time on the wall clock. It starts to run after the call's first 512 units of work, so that
    /// a short call does not read the clock at all.
    Time(Duration),
    /// Units of work, each about one simple instruction. The same script on the same input stops
    /// at the same place on every run of one build, as replays and tests need.
    Work(u64),
}
