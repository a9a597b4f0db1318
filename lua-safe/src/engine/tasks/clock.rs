//! Game time, and how much of a budget a task has used.

use crate::{Budget, Error, ErrorKind, Result, Scope};
use std::time::Duration;
use web_time::Instant;

/// The clock counts in units this small, so that the steps of a long game add up without drift.
const ATTOSECONDS: f64 = 1e18;
/// Due times are rounded to picoseconds, so that `0.1 + 0.2` is due together with `0.3`.
const GRAIN: u128 = 1_000_000;
/// A task wakes up to a nanosecond early, so that sixty steps of `1/60` make a second.
const SLACK: u128 = 1_000;
const LONGEST_STEP: f64 = 1e15;
const UNKNOWN_BUDGET: &str = "the binding is of this very version, and has no other kind of budget";

/// A point in game time, in picoseconds.
pub(super) type Due = u128;

#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    /// In attoseconds.
    pub(super) elapsed: u128,
    pub(super) frame: u64,
}

fn rounded(attoseconds: u128) -> Due {
    attoseconds.saturating_add(GRAIN / 2) / GRAIN
}

impl Clock {
    pub(super) fn advance(&mut self, seconds: f64) -> Result<()> {
        if !(0.0..=LONGEST_STEP).contains(&seconds) {
            let message = format!("expected a time step from 0 to 1e15 seconds, got {seconds:?}");
            return Err(Error::new(ErrorKind::Conversion, message));
        }
        self.elapsed = self.elapsed.saturating_add((seconds * ATTOSECONDS) as u128);
        self.frame += 1;
        Ok(())
    }

    pub(super) fn now(&self) -> Due {
        rounded(self.elapsed)
    }

    /// The latest time that counts as having come.
    pub(super) fn horizon(&self) -> Due {
        self.now() + SLACK
    }

    /// A negative wait is over now, and one that the clock cannot count is never over.
    pub(super) fn after(&self, seconds: f64) -> Option<Due> {
        let end = self.elapsed.saturating_add((seconds * ATTOSECONDS) as u128);
        (end < u128::MAX).then(|| rounded(end))
    }

    pub(super) fn seconds_until(&self, due: Option<Due>) -> f64 {
        due.map_or(f64::INFINITY, |due| due.saturating_sub(self.now()) as f64 / 1e12)
    }
}

/// Measures from some point of the host's current call, in the units of either kind of budget.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stopwatch {
    work: u64,
    time: Option<Instant>,
}

impl Stopwatch {
    /// Reads the wall clock only if the state's budget or `turn` goes by it.
    #[inline(always)]
    pub(super) fn start(s: &Scope<'_>, turn: Option<Budget>) -> Stopwatch {
        let goes_by_time = |limit| matches!(limit, Some(Budget::Time(_)));
        let is_timed = goes_by_time(s.budget()) || goes_by_time(turn);
        Stopwatch { work: s.work_done(), time: is_timed.then(|| s.budget_clock()) }
    }

    /// The part of `budget` that has gone since the start, where 1 is all of it.
    pub(super) fn share_of(&self, s: &Scope<'_>, budget: Budget) -> f64 {
        let used = match budget {
            Budget::Work(_) => Budget::Work(s.work_done().saturating_sub(self.work)),
            Budget::Time(_) => {
                Budget::Time(self.time.map_or(Duration::ZERO, |at| s.budget_clock() - at))
            }
            _ => unreachable!("{UNKNOWN_BUDGET}"),
        };
        ratio(used, budget).unwrap_or(0.0)
    }

    /// What is left of `budget`, if anything.
    pub(super) fn rest_of(&self, s: &Scope<'_>, budget: Budget) -> Option<Budget> {
        let left = 1.0 - self.share_of(s, budget);
        (left > 0.0).then(|| match budget {
            Budget::Work(units) => Budget::Work((units as f64 * left) as u64),
            Budget::Time(time) => {
                Budget::Time(Duration::try_from_secs_f64(time.as_secs_f64() * left).unwrap_or(time))
            }
            _ => unreachable!("{UNKNOWN_BUDGET}"),
        })
    }
}

/// Gives `None` for budgets of different kinds.
pub(super) fn ratio(part: Budget, whole: Budget) -> Option<f64> {
    match (part, whole) {
        (Budget::Work(part), Budget::Work(whole)) => Some(part as f64 / whole.max(1) as f64),
        (Budget::Time(part), Budget::Time(whole)) => {
            Some(part.as_secs_f64() / whole.as_secs_f64().max(1e-9))
        }
        _ => None,
    }
}
