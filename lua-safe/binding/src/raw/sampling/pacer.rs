//! When samples are due, and how much fuel may be used before the clock is read again.
//!
//! Times are nanoseconds of the scripts' time. That is cut into *periods*, and each period has one
//! sample at a random point, which stands for all of it.

use super::random::Random;

/// These three are divided by the caution. Within this much work of a sample, slices are *steps*. They
/// go by the pace of the last slice, since steps of equal work would favour the quicker code.
const LAST_STRETCH: f64 = 2_400.0;
/// The time of a step. Much less would mostly be that of reading the clock.
const STEP: f64 = 2_000.0;
/// The most work of a step, which could otherwise pass over a short piece of slow code.
const LONGEST_STEP: f64 = 1_100.0;
const SHORTEST_STEP: f64 = 30.0;
/// A slice has run far past its sample if it is late by this much work, divided by the caution.
const OVERSHOOT: f64 = 100.0;
/// A slice that ends less than this after its sample has been misled only by the clock.
const JITTER: f64 = 150.0;
/// A last slice that ends more than this before its sample has come into quicker code, and is not the
/// last after all. Otherwise the code after a slow piece would get its samples.
const EARLY: f64 = 100.0;
/// Far from a sample, slices take this long on average. The handlers' times rest on those readings.
const USUAL_SLICE: f64 = 100_000.0;
/// About how much work the pace is taken over.
const RECENT_WORK: f64 = 250_000.0;
/// The bounds of [`Pacer::caution`].
const LEAST_CAUTION: f64 = 2.0;
const MOST_CAUTION: f64 = 14.0;
/// Caution wears off with each sample, quickly enough that mere interrupts do not keep it up. It takes
/// more readings, and each slows the code after it.
const CAUTION_KEPT: f64 = 0.988;
/// Closing in on a sample takes some microseconds, above all among native calls.
const USUAL_PERIOD: f64 = 3_300_000.0;
/// The first periods are short, so that a short run has samples too.
const FIRST_PERIOD: f64 = 10_000.0;
/// A period is at least this many times as long as it took to record the last sample.
const PERIOD_PER_RECORDING: f64 = 250.0;
const LONGEST_PERIOD: f64 = 4_000_000.0;

pub(super) struct Pacer {
    pub(super) total: f64,
    /// The time until the next sample.
    pub(super) due: f64,
    /// The period of that sample, and how much of it comes after the sample.
    period: (f64, f64),
    /// Recent time and work, whose ratio is the pace of the running code.
    recent: (f64, f64),
    /// The time for a unit of work in the last slice.
    last_pace: f64,
    /// A slice ends before the sample is due unless its code is this many times slower than that.
    caution: f64,
    /// Whether the sample is to be taken where the present slice ends.
    pub(super) is_last_slice: bool,
    pub(super) recording_time: f64,
    pub(super) random: Random,
}

impl Default for Pacer {
    fn default() -> Pacer {
        Pacer {
            total: 0.0,
            due: FIRST_PERIOD / 2.0,
            period: (FIRST_PERIOD, FIRST_PERIOD / 2.0),
            recent: (2_000.0, 1_000.0),
            last_pace: 2.0,
            caution: 6.0,
            is_last_slice: false,
            recording_time: 0.0,
            random: Random::default(),
        }
    }
}

impl Pacer {
    pub(super) fn pass(&mut self, time: f64) {
        self.total += time;
        self.due -= time;
    }

    pub(super) fn note_pace(&mut self, time: f64, work: i64) {
        let (times, works) = (self.recent.0 + time, self.recent.1 + work.max(0) as f64);
        if work > 0 {
            let pace = (times / works).max(f64::MIN_POSITIVE);
            self.last_pace = (time / work as f64).clamp(pace / 8.0, pace * 8.0);
        }
        let kept = if works > RECENT_WORK { 0.5 } else { 1.0 };
        self.recent = (times * kept, works * kept);
    }

    /// How much work is likely to be done until the sample is due, if time counts `weight` times.
    pub(super) fn work_until_due(&self, weight: f64) -> f64 {
        self.due * self.recent.1 / (self.recent.0 * weight).max(1.0)
    }

    /// How long `work` is likely to take.
    pub(super) fn time_for(&self, work: i64) -> f64 {
        work as f64 * self.recent.0 / self.recent.1
    }

    /// Whether `work` could last until the sample is due.
    pub(super) fn could_reach_sample(&self, work: i64, weight: f64) -> bool {
        work as f64 * MOST_CAUTION >= self.work_until_due(weight)
    }

    /// Whether a slice that has just run out has come to the sample.
    pub(super) fn has_arrived(&self) -> bool {
        self.is_last_slice && self.due < EARLY
    }

    /// A slice has run past the sample, so its code was slower than it was taken to be.
    pub(super) fn note_overshoot(&mut self, weight: f64) {
        let is_far = self.due < -JITTER && self.work_until_due(weight) < -OVERSHOOT / self.caution;
        if is_far {
            self.caution = (self.caution * 1.3).min(MOST_CAUTION);
        }
    }

    /// Goes on to the next sample that is not due yet. Gives the time that those before stand for.
    pub(super) fn take_samples(&mut self) -> f64 {
        self.is_last_slice = false;
        self.caution = (self.caution * CAUTION_KEPT).max(LEAST_CAUTION);
        let length = (self.recording_time * PERIOD_PER_RECORDING)
            .clamp(USUAL_PERIOD, LONGEST_PERIOD)
            .min(FIRST_PERIOD + self.total / 5.0);
        let mut time = 0.0;
        loop {
            time += self.period.0;
            let point = self.random.below(length);
            self.due += self.period.1 + point;
            self.period = (length, length - point);
            if self.due > 0.0 {
                return time;
            }
        }
    }

    /// The work until the next reading. Code pays before it runs, so `paid` of it has been charged
    /// already. If the result is below zero, the sample falls within that.
    pub(super) fn next_slice(&mut self, weight: f64, paid: i64) -> i64 {
        let work = self.work_until_due(weight).max(0.0);
        if work * self.caution <= LAST_STRETCH {
            let work = (self.due / (self.last_pace * weight)).max(0.0);
            let step =
                ((STEP / self.last_pace).min(LONGEST_STEP) / self.caution).max(SHORTEST_STEP);
            self.is_last_slice = work <= 1.5 * step;
            return if self.is_last_slice { work as i64 - paid } else { step as i64 };
        }
        self.is_last_slice = false;
        let usual = USUAL_SLICE / 2.0 + self.random.below(USUAL_SLICE);
        (work * (usual * weight / self.due).min(1.0 / self.caution)).max(SHORTEST_STEP) as i64
    }
}
