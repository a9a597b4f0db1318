//! Which calls of native functions are timed. A function's *patience* is how many are left out
//! before the next one. Times are in nanoseconds.

use super::pacer::Pacer;
use crate::raw::ffi::PATIENCE_SLOTS;
use std::cell::Cell;
use std::ffi::c_int;

/// About what it costs to time a call.
const TIMING_COST: f64 = 250.0;
/// A function that takes longer than this is always timed.
const SLOW: f64 = 100.0 * TIMING_COST;
/// The calls of one notable function that are left out in a row take about this long together.
const UNTIMED: f64 = 400.0 * TIMING_COST;
/// The same for other functions.
const UNTIMED_QUICK: f64 = 2400.0 * TIMING_COST;
/// How near a sample has to be for each notable call to be timed.
const NEAR: f64 = 10_000.0;
/// This share of all time may go to timing calls that look quick, since any of them may not be.
const SPARE_SHARE: f64 = 0.001;
const MOST_SPARE: f64 = 500.0 * TIMING_COST;
/// Slices cannot close in on a call that takes longer than this, so near a sample each is timed.
const NOTABLE: f64 = 400.0;

/// The counters that the core lowers. Functions that share a slot count as one.
pub(super) type Patience = [Cell<c_int>; PATIENCE_SLOTS];

pub(super) struct Natives {
    /// For each slot, about the longest of its recent calls.
    durations: Vec<f64>,
    /// The notable slots that have patience left.
    waiting: Vec<usize>,
    /// The time that has been spent on calls that look quick, less what was there to begin with.
    spent: f64,
}

impl Default for Natives {
    fn default() -> Natives {
        Natives { durations: vec![0.0; PATIENCE_SLOTS], waiting: Vec::new(), spent: -MOST_SPARE }
    }
}

impl Natives {
    /// A call has been timed. Gives its function's new patience.
    pub(super) fn learn(&mut self, slot: usize, duration: f64, pacer: &mut Pacer) -> c_int {
        let duration = duration.max(self.durations[slot] * 0.9).max(10.0);
        self.durations[slot] = duration;
        if duration > SLOW || (duration > NOTABLE && pacer.due < NEAR) {
            return 0;
        }
        let earned = pacer.total * SPARE_SHARE;
        if self.spent < earned {
            self.spent = self.spent.max(earned - MOST_SPARE) + TIMING_COST;
            return 0;
        }
        if duration > NOTABLE && !self.waiting.contains(&slot) {
            self.waiting.push(slot);
        }
        let untimed = if duration > NOTABLE { UNTIMED } else { UNTIMED_QUICK };
        (untimed / duration * (0.5 + pacer.random.below(1.0))) as c_int
    }

    /// Has each call of the notable functions timed, if a sample is near.
    pub(super) fn prepare(&mut self, patience: &Patience, pacer: &Pacer) {
        if pacer.due < NEAR && !self.waiting.is_empty() {
            self.waiting.drain(..).for_each(|slot| patience[slot].set(0));
        }
    }

    /// After a slice has run far past its sample: some function has become slow, so all are timed again.
    pub(super) fn note_overshoot(patience: &Patience, pacer: &Pacer) {
        if pacer.due < -2.0 * SLOW {
            Natives::time_all(patience);
        }
    }

    /// Has the next call of each function timed.
    pub(super) fn time_all(patience: &Patience) {
        patience.iter().for_each(|slot| slot.set(0));
    }
}
