//! Reads the clock at the core's stops, and takes the samples that are due.

use super::natives::{Natives, Patience};
use super::pacer::Pacer;
use super::stack::{Recorder, Stack};
use crate::raw::frame::{Frame, state_of};
use crate::raw::state::State;
use crate::raw::state::meter::Verdict;
use crate::raw::{ffi, slots};
use lua_sys::lua_State;
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::time::Duration;
use web_time::Instant;

/// A call's head ends at the meter's first poll after this much work.
const HEAD: i64 = 8_192;
/// Calls that come more often than this, in nanoseconds, are not all timed.
const CALL_SPACING: f64 = 12_000.0;
const MOST_CALLS_PER_TIMED: f64 = 128.0;
/// No check pays more than this in advance. More is owed for a large string or table.
const LARGEST_CHECK: i64 = 160;
/// An operation that pays this much at once is about to take long.
const LARGE_CHARGE: i64 = 2_048;
/// The time that builds up before it is given to a handler, in nanoseconds.
const HANDLER_STEP: f64 = 20_000.0;
/// Within this many nanoseconds of a sample, readings are so dense that their own time matters.
const NEAR: f64 = 8_000.0;

/// Where the clock is read, which says what the time before went to.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    /// The slice has run out.
    Slice,
    BeforeNative,
    AfterNative,
    /// A callback raises, which may or may not have been timed.
    Failure,
    /// Before a step of the collector, or at the end of a head.
    Anywhere,
    AfterCollector,
}

struct Sampler {
    patience: Patience,
    progress: RefCell<Option<Progress>>,
}

/// Times are nanoseconds since `epoch`, without those of observers' events.
struct Progress {
    recorder: Arc<dyn Recorder>,
    pacer: Pacer,
    natives: Natives,
    epoch: Instant,
    /// What a reading adds to the time between two.
    reading_time: f64,
    /// The time and the work at the last reading.
    last: (f64, i64),
    /// The work at which the slice ends. Between calls it is what is left of the slice.
    slice_end: i64,
    /// While the call is in its head, how many calls that stands for.
    head_weight: Option<f64>,
    /// When the last timed call began, and how many calls the next one stands for.
    last_call: (f64, u32),
    /// The recent time from one call to the next.
    call_spacing: f64,
    /// Where a large charge was paid, whose work comes before the next reading.
    paid_at: Option<u32>,
    for_handlers: f64,
}

impl Progress {
    fn new(recorder: Arc<dyn Recorder>) -> Progress {
        let epoch = Instant::now();
        let readings = [(); 16].map(|()| Instant::now());
        let least = readings.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or_default();
        Progress {
            recorder,
            pacer: Pacer::default(),
            natives: Natives::default(),
            epoch,
            reading_time: 1.5 * least.as_nanos() as f64,
            last: (0.0, 0),
            slice_end: 0,
            head_weight: None,
            last_call: (0.0, 1),
            call_spacing: 4.0 * CALL_SPACING,
            paid_at: None,
            for_handlers: 0.0,
        }
    }

    fn now(&self, state: &State) -> f64 {
        let time = self.epoch.elapsed();
        let nanoseconds =
            |time: Duration| time.as_secs() as f64 * 1e9 + f64::from(time.subsec_nanos());
        nanoseconds(time) - nanoseconds(state.meter.clock.time_aside())
    }

    fn weight(&self) -> f64 {
        self.head_weight.unwrap_or(1.0)
    }

    fn start(&mut self, state: &State, work: i64, head_weight: Option<f64>) {
        state.timing.is_running.set(true);
        (self.head_weight, self.slice_end) = (head_weight, work.wrapping_add(self.slice_end));
        self.last = (self.now(state), work);
    }

    /// Counts the time since the last reading. A timed native call stands only for itself.
    fn pass(&mut self, state: &State, work: i64, stop: Stop) {
        let now = self.now(state);
        let time = (now - self.last.0 - self.reading_time).max(0.0);
        if !matches!(stop, Stop::AfterNative | Stop::Failure | Stop::AfterCollector) {
            self.pacer.note_pace(time, work.wrapping_sub(self.last.1));
        }
        let time = if stop == Stop::AfterNative { time } else { time * self.weight() };
        self.last = (now, work);
        self.pacer.pass(time);
        self.for_handlers += time;
    }

    fn sample(&mut self, state: &State, stack: &Stack<'_>, place: Option<u32>) {
        let begun = self.last.0;
        let place = place.unwrap_or_else(|| self.recorder.locate(stack));
        self.recorder.add(place, Duration::from_nanos(self.pacer.take_samples() as u64));
        self.last.0 = self.now(state);
        self.pacer.recording_time =
            (self.last.0 - begun).min(2.0 * self.pacer.recording_time + 100.0);
    }

    /// Reads the clock, takes what is due, and plans the next slice.
    fn read(
        &mut self,
        state: &State,
        patience: &Patience,
        mut stack: Stack<'_>,
        work: i64,
        stop: Stop,
    ) {
        let paid = if stop == Stop::Slice { work.wrapping_sub(self.slice_end).max(0) } else { 0 };
        self.pass(state, work, stop);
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
        let is_over = stop == Stop::Slice && self.pacer.is_last_slice;
        if self.pacer.due <= 0.0 || is_over {
            if stop == Stop::Slice && paid_at.is_none() && weight == 1.0 {
                self.pacer.note_overshoot(weight);
                Natives::note_overshoot(patience, &self.pacer);
            }
            self.sample(state, &stack, paid_at);
        }
        let mut slice = if weight == 0.0 { HEAD } else { self.pacer.next_slice(weight, paid) };
        if paid > LARGE_CHARGE && weight > 0.0 && self.pacer.could_reach_sample(paid, weight) {
            (self.paid_at, self.pacer.is_last_slice) = (Some(self.recorder.locate(&stack)), false);
            (slice, has_taken_long) = (0, true);
        } else if slice < 0 {
            self.sample(state, &stack, None);
            slice = self.pacer.next_slice(weight, 0);
        }
        self.slice_end = work.wrapping_add(slice);
        self.natives.prepare(patience, &self.pacer);
        if has_taken_long {
            self.last.0 = self.now(state);
        }
    }
}

fn sampler(state: &State) -> &Sampler {
    let sampler = state.timing.sampler.get_or_init(|| {
        let patience = [const { Cell::new(0) }; ffi::PATIENCE_SLOTS];
        Box::new(Sampler { patience, progress: RefCell::new(None) })
    });
    sampler.downcast_ref().expect("only this module sets it")
}

/// Runs `act` if a profiler is on and no observer's event is, with the work so far. Then leaves the core
/// only the fuel of the profiler's slice. `l` must be a live thread of a state that waits.
unsafe fn with_progress<R>(
    l: *mut lua_State,
    act: impl FnOnce(&mut Progress, &State, &Patience, i64) -> R,
) -> Option<R> {
    // SAFETY: as the caller says. Only the shared fields are written.
    unsafe {
        let (state, shared) = (state_of(l), slots::shared(l));
        // Whoever gives fuel without end may put the old amount back.
        if state.meter.refuses_scripts().is_some() || (*shared).fuel > i64::from(u32::MAX) {
            return None;
        }
        let (sampler, work) = (sampler(state), state.meter.work((*shared).fuel));
        let mut progress = sampler.progress.try_borrow_mut().ok()?;
        let progress = progress.as_mut()?;
        let result = act(progress, state, &sampler.patience, work);
        if !(*shared).aborting {
            let is_running = state.timing.is_running.get();
            let most = if is_running { progress.slice_end.wrapping_sub(work) } else { i64::MAX };
            (*shared).fuel = state.meter.hold_back((*shared).fuel, most.max(0));
        }
        Some(result)
    }
}

/// The fuel has run out. Calls `poll` unless it was only the profiler's slice that has.
/// The frames of `l` must be whole, and its state must wait.
#[inline]
pub(in crate::raw) unsafe fn around_poll(
    l: *mut lua_State,
    poll: impl FnOnce() -> Verdict,
) -> Verdict {
    // SAFETY: as the caller says. Only the shared fields are written.
    unsafe {
        let (state, shared) = (state_of(l), slots::shared(l));
        if !state.timing.is_on.get() || state.meter.refuses_scripts().is_some() {
            return poll();
        }
        (*shared).fuel = state.meter.hold_back((*shared).fuel, i64::MAX);
        let (is_meters, done) = ((*shared).fuel < 0, state.meter.work_done((*shared).fuel));
        let verdict = if is_meters { poll() } else { Verdict::GoOn };
        if matches!(verdict, Verdict::Stop) {
            return verdict;
        }
        with_progress(l, |progress, state, patience, work| {
            let (stack, ends_head) = (Stack::new(l), is_meters && done >= HEAD);
            let ends_head = ends_head && progress.head_weight.is_some();
            if !state.timing.is_running.get() {
                if is_meters && done >= HEAD && !stack.is_empty() {
                    progress.start(state, work, None);
                }
            } else if ends_head && progress.weight() != 1.0 {
                progress.read(state, patience, stack, work, Stop::Anywhere);
                progress.head_weight = None;
                progress.slice_end = work.wrapping_add(progress.pacer.next_slice(1.0, 0));
            } else if work.wrapping_sub(progress.slice_end) > 0 {
                progress.read(state, patience, stack, work, Stop::Slice);
            }
        });
        verdict
    }
}

unsafe extern "C" fn on_native(
    l: *mut lua_State,
    event: c_int,
    frameless: *const c_void,
    slot: c_int,
    begun: u64,
) -> u64 {
    let slot = slot as usize;
    // SAFETY: the core gives a live thread whose frames are whole, and waits.
    unsafe {
        if event == ffi::NATIVE_BEGINS {
            sampler(state_of(l)).patience[slot].set(0);
        }
        let act = |progress: &mut Progress, state: &State, patience: &Patience, work: i64| {
            let (stack, is_running) =
                (Stack::new(l).with_frameless(frameless), state.timing.is_running.get());
            match event {
                ffi::NATIVE_BEGINS if !is_running => progress.start(state, work, Some(0.0)),
                _ if !is_running => {}
                ffi::NATIVE_BEGINS => {
                    progress.read(state, patience, stack, work, Stop::BeforeNative)
                }
                ffi::NATIVE_ENDS => {
                    let (before, total) = (progress.last.0, progress.pacer.total);
                    progress.read(state, patience, stack, work, Stop::AfterNative);
                    let duration = before - f64::from_bits(begun) + progress.pacer.total - total;
                    patience[slot].set(progress.natives.learn(slot, duration, &mut progress.pacer));
                }
                ffi::NATIVE_FAILS => progress.read(state, patience, stack, work, Stop::Failure),
                _ if work.wrapping_sub(progress.slice_end) > 0 => {
                    progress.read(state, patience, stack, work, Stop::Slice);
                }
                _ => {}
            }
            progress.last.0.to_bits()
        };
        with_progress(l, act).unwrap_or(0)
    }
}

/// The collector begins or ends a step of its own. The frames of `l` must be whole, and its state must wait.
#[inline]
pub(in crate::raw) unsafe fn around_collector(l: *mut lua_State, has_ended: bool) {
    let stop = if has_ended { Stop::AfterCollector } else { Stop::Anywhere };
    // SAFETY: as the caller says.
    unsafe {
        if state_of(l).timing.is_running.get() {
            with_progress(l, |progress, state, patience, work| {
                progress.read(state, patience, Stack::new(l), work, stop);
            });
        }
    }
}

impl Frame<'_> {
    /// Starts a profile in the place of any other, or with `None` ends it.
    pub(crate) fn set_recorder(&mut self, recorder: Option<Arc<dyn Recorder>>) {
        self.stop_clock();
        let (state, is_on) = (self.state(), recorder.is_some());
        let sampler = sampler(state);
        sampler.patience.iter().for_each(|slot| slot.set(0));
        let former = sampler.progress.replace(recorder.map(Progress::new));
        state.timing.is_on.set(is_on);
        state.timing.calls_left.set(is_on.into());
        let patience = if is_on { sampler.patience.as_ptr() } else { std::ptr::null() };
        // SAFETY: the counters are cells, in a box that outlives the core.
        unsafe { ffi::lsafe_time_natives(self.l, patience.cast_mut().cast(), on_native) };
        drop(former);
    }

    /// The host's call that is about to begin is one of those that are timed.
    #[cold]
    pub(in crate::raw) fn start_clock(&mut self) {
        if !self.state().timing.is_on.get() {
            return;
        }
        self.stop_clock();
        self.state().timing.calls_left.set(1);
        // SAFETY: a frame's thread is alive, and nothing else runs.
        unsafe {
            with_progress(self.l, |progress, state, _, work| {
                let (former, count) = progress.last_call;
                progress.start(state, work, Some(count.into()));
                let spacing =
                    ((progress.last.0 - former) / f64::from(count)).min(16.0 * CALL_SPACING);
                progress.call_spacing += (spacing - progress.call_spacing) / 16.0;
                let mean = (CALL_SPACING / progress.call_spacing).min(MOST_CALLS_PER_TIMED);
                let next = (mean * (0.5 + progress.pacer.random.below(1.0))).max(1.0) as u32;
                progress.last_call = (progress.last.0, next);
                state.timing.calls_left.set(next);
                if count > 1 {
                    let slice = progress.pacer.next_slice(count.into(), 0);
                    progress.slice_end =
                        work.wrapping_add(slice.min(progress.slice_end.wrapping_sub(work)));
                }
            });
        }
    }

    /// The host's call has ended. What is left of the slice goes on in the next.
    #[cold]
    pub(in crate::raw) fn stop_clock(&mut self) {
        if !self.state().timing.is_running.replace(false) {
            return;
        }
        // SAFETY: a frame's thread is alive, and nothing else runs.
        unsafe {
            with_progress(self.l, |progress, state, _, work| {
                progress.pass(state, work, Stop::Slice);
                let weight = progress.weight().max(1.0);
                let left = progress.slice_end.wrapping_sub(work).max(0);
                progress.slice_end = match progress.pacer.is_last_slice {
                    true => left,
                    false => progress.pacer.next_slice(weight, 0).min(left),
                };
            });
        }
        // An abort, or an observer's event, has left it held.
        self.set_fuel(self.state().meter.hold_back(self.fuel(), i64::MAX));
    }
}
