//! What the core and the host's calls tell the profiler.

use super::natives::{Natives, Patience};
use super::progress::{HEAD, Progress, Stop};
use super::stack::{Recorder, Stack};
use crate::raw::frame::{Frame, state_of};
use crate::raw::state::State;
use crate::raw::state::meter::Verdict;
use crate::raw::{ffi, slots};
use lua_sys::lua_State;
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::sync::Arc;
use web_time::Instant;

struct Sampler {
    patience: Patience,
    progress: RefCell<Option<Progress>>,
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

/// The collector has ended a step of its own. The frames of `l` must be whole, and its state must wait.
#[inline]
pub(in crate::raw) unsafe fn after_collector(l: *mut lua_State, step: [Instant; 2]) {
    // SAFETY: as the caller says.
    unsafe {
        if state_of(l).timing.is_running.get() {
            with_progress(l, |progress, state, patience, work| {
                progress.read_step(state, patience, Stack::new(l), work, step);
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
        Natives::time_all(&sampler.patience);
        let former = sampler.progress.replace(recorder.map(Progress::new));
        state.timing.is_on.set(is_on);
        state.meter.clock.time_pauses();
        state.timing.calls_left.iter().for_each(|left| left.set(is_on.into()));
        let patience = if is_on { sampler.patience.as_ptr() } else { std::ptr::null() };
        // SAFETY: the counters are cells, in a box that outlives the core.
        unsafe { ffi::lsafe_time_natives(self.l, patience.cast_mut().cast(), on_native) };
        drop(former);
    }

    /// The host's call that is about to begin is one of those that are timed.
    #[cold]
    pub(in crate::raw) fn start_clock(&mut self, kind: usize) {
        if !self.state().timing.is_on.get() {
            return;
        }
        self.stop_clock();
        self.state().timing.calls_left[kind].set(1);
        // SAFETY: a frame's thread is alive, and nothing else runs.
        unsafe {
            with_progress(self.l, |progress, state, _, work| {
                let count = progress.calls[kind].count;
                progress.start(state, work, Some(count.into()));
                progress.calls[kind].begin(progress.last.0, &mut progress.pacer);
                state.timing.calls_left[kind].set(progress.calls[kind].count);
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
                progress.pass(progress.now(state), work, Stop::End);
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
