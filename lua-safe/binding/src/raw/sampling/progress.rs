//! Reads the clock, and takes the samples that are due.

use super::natives::{Natives, Patience};
use super::pacer::Pacer;
use super::stack::{Recorder, Stack};
use crate::raw::state::State;
use std::sync::Arc;
use std::time::Duration;
use web_time::Instant;

/// A call's head ends at the meter's first poll after this much work.
pub(super) const HEAD: i64 = 8_192;
/// Calls that come more often than this, in nanoseconds, are not all timed.
const CALL_SPACING: f64 = 100_000.0;
const MOST_CALLS_PER_TIMED: f64 = 512.0;
/// No check pays more than this in advance. More is owed for a large string or table.
const LARGEST_CHECK: i64 = 160;
/// An operation that pays this much at once is about to take long.
const LARGE_CHARGE: i64 = 2_048;
/// The time that builds up before it is given to a handler, in nanoseconds.
const HANDLER_STEP: f64 = 40_000.0;
/// Within this many nanoseconds of a sample, readings are so dense that their own time matters.
const NEAR: f64 = 8_000.0;

/// Between readings with no more work than this, most of the time is their own.
const LITTLE_WORK: i64 = 100;
/// This share of those times is taken to be all the reading's.
const READING_QUANTILE: f64 = 0.4;
/// No reading takes more nanoseconds than this, even in a debug build.
const LONGEST_READING: f64 = 1_500.0;

/// A slice of Lua code that is late by this many nanoseconds has most likely waited for another process.
const STALL: f64 = 500_000.0;
/// A native call or a large operation that takes longer than this is always timed, and so has its own stalls.
const LONG_CALL: f64 = 25_000.0;

/// Where the clock is read, which says what the time before went to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    /// The slice has run out.
    Slice,
    BeforeNative,
    AfterNative,
    /// A callback raises, which may or may not have been timed.
    Failure,
    /// Before a step of the collector, or at the end of a head.
    Anywhere,
    AfterCollector,
    /// The host's call has ended.
    End,
}

/// The host's calls of one kind.
#[derive(Clone, Copy)]
pub(super) struct Calls {
    /// When the last timed one began.
    last: f64,
    /// How many the next timed one stands for.
    pub(super) count: u32,
    /// The recent time from one to the next.
    spacing: f64,
}

impl Calls {
    /// A timed call begins. Chooses the next.
    pub(super) fn begin(&mut self, now: f64, pacer: &mut Pacer) {
        let spacing = ((now - self.last) / f64::from(self.count)).min(16.0 * CALL_SPACING);
        (self.last, self.spacing) = (now, self.spacing + (spacing - self.spacing) / 16.0);
        let mean = (CALL_SPACING / self.spacing).min(MOST_CALLS_PER_TIMED);
        self.count = (mean * (0.5 + pacer.random.below(1.0))).max(1.0) as u32;
    }
}

/// Times are nanoseconds since `epoch`, without those of observers' events.
pub(super) struct Progress {
    recorder: Arc<dyn Recorder>,
    pub(super) pacer: Pacer,
    pub(super) natives: Natives,
    epoch: Instant,
    /// What a reading adds to the time between two.
    reading_time: f64,
    /// The least time between two readings, less that of the work between them.
    shortest_gap: f64,
    /// The time and the work at the last reading.
    pub(super) last: (f64, i64),
    /// The work at which the slice ends. Between calls it is what is left of the slice.
    pub(super) slice_end: i64,
    /// While the call is in its head, how many calls that stands for.
    pub(super) head_weight: Option<f64>,
    pub(super) calls: [Calls; 2],
    /// Where a large charge was paid, whose work comes before the next reading.
    paid_at: Option<u32>,
    for_handlers: f64,
    /// The time of a stall. The slice's end is a random place by work and not by time, so it goes to
    /// the next sample.
    stalled: f64,
}

impl Progress {
    pub(super) fn new(recorder: Arc<dyn Recorder>) -> Progress {
        let epoch = Instant::now();
        let readings = [(); 16].map(|()| Instant::now());
        let least = readings.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or_default();
        Progress {
            recorder,
            pacer: Pacer::default(),
            natives: Natives::default(),
            epoch,
            reading_time: 1.5 * least.as_nanos() as f64,
            shortest_gap: LONGEST_READING,
            last: (0.0, 0),
            slice_end: 0,
            head_weight: None,
            calls: [Calls { last: 0.0, count: 1, spacing: 4.0 * CALL_SPACING }; 2],
            paid_at: None,
            for_handlers: 0.0,
            stalled: 0.0,
        }
    }

    pub(super) fn now(&self, state: &State) -> f64 {
        self.time_of(state, Instant::now())
    }

    fn time_of(&self, state: &State, instant: Instant) -> f64 {
        let time = instant - self.epoch;
        let nanoseconds =
            |time: Duration| time.as_secs() as f64 * 1e9 + f64::from(time.subsec_nanos());
        nanoseconds(time) - nanoseconds(state.meter.clock.time_aside())
    }

    pub(super) fn weight(&self) -> f64 {
        self.head_weight.unwrap_or(1.0)
    }

    pub(super) fn start(&mut self, state: &State, work: i64, head_weight: Option<f64>) {
        state.timing.is_running.set(true);
        (self.head_weight, self.slice_end) = (head_weight, work.wrapping_add(self.slice_end));
        self.last = (self.now(state), work);
    }

    /// Counts the time since the last reading. A timed native call stands only for itself.
    /// Gives that time.
    pub(super) fn pass(&mut self, now: f64, work: i64, stop: Stop) -> f64 {
        let (gap, done) = (now - self.last.0, work.wrapping_sub(self.last.1));
        let mut time = (gap - self.reading_time).max(0.0);
        if !matches!(stop, Stop::AfterNative | Stop::Failure | Stop::AfterCollector) {
            let likely = self.pacer.time_for(done);
            let is_explained =
                self.paid_at.is_some() || work.wrapping_sub(self.slice_end) > LARGE_CHARGE;
            if time > STALL + 8.0 * likely
                && !is_explained
                && self.stalled == 0.0
                && stop != Stop::End
            {
                (self.stalled, self.for_handlers, time) =
                    (time - likely, self.for_handlers + time - likely, likely);
            }
            self.pacer.note_pace(time, done);
            // If slices that are shorter than the error of `reading_time` counted for nothing, a
            // sample would never come due in them, and would go to the next slow call.
            time = time.max(likely.min(self.reading_time) / 2.0);
            let own = gap - likely.min(gap / 2.0);
            if done <= LITTLE_WORK && stop == Stop::Slice {
                self.note_reading(own);
            }
        }
        let time = if stop == Stop::AfterNative { time } else { time * self.weight() };
        self.last = (now, work);
        self.pacer.pass(time);
        self.for_handlers += time;
        time
    }

    /// Moves `reading_time` towards the usual time of a reading. The least would be too little, and
    /// the rest would count for whichever code does the most work.
    fn note_reading(&mut self, own: f64) {
        self.shortest_gap = self.shortest_gap.min(own);
        let step = if own > self.reading_time { READING_QUANTILE } else { READING_QUANTILE - 1.0 };
        self.reading_time = (self.reading_time * (1.0 + step / 32.0)).min(2.0 * self.shortest_gap);
    }

    fn sample(&mut self, state: &State, stack: &Stack<'_>, place: Option<u32>, more: f64) {
        let begun = self.now(state);
        let place = place.unwrap_or_else(|| self.recorder.locate(stack));
        self.recorder.add(place, Duration::from_nanos((self.pacer.take_samples() + more) as u64));
        self.last.0 = self.now(state);
        self.pacer.recording_time =
            (self.last.0 - begun).min(2.0 * self.pacer.recording_time + 100.0);
    }

    /// Reads the clock, takes what is due, and plans the next slice.
    pub(super) fn read(
        &mut self,
        state: &State,
        patience: &Patience,
        stack: Stack<'_>,
        work: i64,
        stop: Stop,
    ) {
        self.read_at(state, patience, stack, (self.now(state), work), stop);
    }

    /// The same before and after a step of the collector. Far from a sample it is part of the slice.
    pub(super) fn read_step(
        &mut self,
        state: &State,
        patience: &Patience,
        stack: Stack<'_>,
        work: i64,
        step: [Instant; 2],
    ) {
        let end = self.time_of(state, step[1]);
        let passed = end - self.last.0;
        if passed < STALL / 4.0
            && passed * self.weight() < self.pacer.due / 3.0
            && self.paid_at.is_none()
        {
            return;
        }
        let start = self.time_of(state, step[0]);
        self.read_at(state, patience, stack, (start, work), Stop::Anywhere);
        self.last.0 = start;
        self.read_at(state, patience, stack, (end, work), Stop::AfterCollector);
    }

    fn read_at(
        &mut self,
        state: &State,
        patience: &Patience,
        mut stack: Stack<'_>,
        (now, work): (f64, i64),
        stop: Stop,
    ) {
        let paid = if stop == Stop::Slice { work.wrapping_sub(self.slice_end).max(0) } else { 0 };
        let (stalled, time) = (self.stalled, self.pass(now, work, stop));
        if self.stalled != stalled {
            Natives::time_all(patience);
        }
        let (weight, paid_at) = (self.weight(), self.paid_at.take());
        match stop {
            Stop::BeforeNative => stack = stack.without_top(),
            Stop::AfterCollector => stack = stack.collecting(),
            Stop::Slice if paid > LARGEST_CHECK && stack.is_starting() => {
                stack = stack.without_top()
            }
            _ => {}
        }
        let mut has_taken_long = self.pacer.due < NEAR;
        if self.for_handlers >= HANDLER_STEP {
            let time = Duration::from_nanos(std::mem::take(&mut self.for_handlers) as u64);
            self.recorder.add_to_handler(&stack, time);
            has_taken_long |= stop == Stop::BeforeNative || stop == Stop::Anywhere;
        }
        let is_over = stop == Stop::Slice && self.pacer.has_arrived();
        if self.pacer.due <= 0.0 || is_over {
            if stop == Stop::Slice && paid_at.is_none() && weight == 1.0 {
                self.pacer.note_overshoot(weight);
                Natives::note_overshoot(patience, &self.pacer);
            }
            let is_long_call = (stop != Stop::Slice || paid_at.is_some()) && time > LONG_CALL;
            let stalled = if is_long_call { 0.0 } else { std::mem::take(&mut self.stalled) };
            self.sample(state, &stack, paid_at, stalled);
        }
        let mut slice = if weight == 0.0 { HEAD } else { self.pacer.next_slice(weight, paid) };
        if paid > LARGE_CHARGE && weight > 0.0 && self.pacer.could_reach_sample(paid, weight) {
            (self.paid_at, self.pacer.is_last_slice) = (Some(self.recorder.locate(&stack)), false);
            (slice, has_taken_long) = (0, true);
        } else if slice < 0 {
            let stalled = std::mem::take(&mut self.stalled);
            self.sample(state, &stack, None, stalled);
            slice = self.pacer.next_slice(weight, 0);
        }
        self.slice_end = work.wrapping_add(slice);
        self.natives.prepare(patience, &self.pacer);
        if has_taken_long {
            self.last.0 = self.now(state);
        }
    }
}
