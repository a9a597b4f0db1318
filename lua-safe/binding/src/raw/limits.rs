//! The limits, as the core shares them with the host: fuel and the native stack.

pub(super) mod memory;

use super::boundary::check_not_aborting;
use super::error::{Error, ErrorKind, Result};
use super::ffi;
use super::frame::{Frame, state_of};
use super::inspect::{Calls, Lasting};
use super::slots;
use super::state::meter::{Entry, Meter, Reading, Verdict};
use super::types::Owner;
use lua_sys::lua_State;

#[inline(always)]
fn stack_position() -> usize {
    let here = std::mem::MaybeUninit::<u8>::uninit();
    here.as_ptr().addr()
}

/// The fuel is below zero. Refills it, unless the call is to stop. The frames of `l` must be whole,
/// and its state must wait.
pub(super) unsafe fn ask_meter(
    l: *mut lua_State,
    can_preempt: bool,
    in_script: impl Fn() -> bool,
) -> Verdict {
    // SAFETY: as the caller says. Only the shared fields and flags are written.
    unsafe {
        let poll = || {
            let (shared, find) = (slots::shared(l), |lasting| Calls::new(l).long_running(lasting));
            let switch_off = |owner: Owner, Lasting { shift, now, least }| {
                ffi::lsafe_switch_off(l, owner.index(), shift, now, least).try_into().ok()
            };
            let (verdict, fuel) =
                state_of(l).meter.poll((*shared).fuel, can_preempt, in_script, find, switch_off);
            (*shared).fuel = fuel;
            verdict
        };
        #[cfg(feature = "tools")]
        let poll = || super::sampling::around_poll(l, poll);
        poll()
    }
}

impl Frame<'_> {
    /// As [`enter`](Self::enter), just before a script is called or resumed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[cfg_attr(not(feature = "tools"), expect(unused_variables))]
    pub(super) fn begin_script(&mut self, is_resume: bool) {
        self.enter(Entry::Script);
        #[cfg(feature = "tools")]
        if self.is_outermost() {
            let calls_left = &self.state().timing.calls_left[usize::from(is_resume)];
            calls_left.set(calls_left.get().wrapping_sub(1));
            if calls_left.get() == 0 {
                self.on_copy(|frame| frame.start_clock(is_resume.into()));
            }
        }
    }

    /// Follows whatever may have run a script.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn end_script(&mut self) {
        #[cfg(feature = "tools")]
        if self.is_outermost() && self.state().timing.is_running.get() {
            self.on_copy(|frame| frame.stop_clock());
        }
    }

    /// Starts the budget and sets the native stack limit, if this is the host's outermost frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn enter(&mut self, entry: Entry) {
        if self.is_outermost() {
            // SAFETY: a frame's thread is alive.
            let (state, shared) = (self.state(), unsafe { slots::shared(self.l) });
            if let Some(fuel) = state.meter.enter(entry, self.fuel()) {
                // SAFETY: a frame's thread is alive.
                unsafe { (*shared).fuel = fuel }
            }
            let floor = stack_position().saturating_sub(state.native_stack.get());
            // SAFETY: a frame's thread is alive.
            unsafe { (*shared).stack_floor = floor }
        }
    }

    /// Whether the native stack has room for another level of a recursive conversion.
    pub(crate) fn has_native_stack(&self) -> bool {
        // SAFETY: a frame's thread is alive.
        self.is_outermost() || stack_position() >= unsafe { (*slots::shared(self.l)).stack_floor }
    }

    #[inline(always)]
    pub(crate) fn fuel(&self) -> i64 {
        // SAFETY: a frame's thread is alive.
        unsafe { (*slots::shared(self.l)).fuel }
    }

    #[inline(always)]
    pub(crate) fn set_fuel(&mut self, fuel: i64) {
        // SAFETY: a frame's thread is alive. The core does not count on any value, and this one
        // leaves it room to subtract.
        unsafe { (*slots::shared(self.l)).fuel = fuel.max(i64::MIN / 2) }
    }

    /// Subtracts work from the fuel. The budget is checked later.
    #[inline(always)]
    pub(crate) fn spend(&mut self, units: usize) {
        self.set_fuel(self.fuel().saturating_sub_unsigned(units as u64));
    }

    #[inline(always)]
    pub(crate) fn is_aborting(&self) -> bool {
        // SAFETY: a frame's thread is alive.
        unsafe { (*slots::shared(self.l)).aborting }
    }

    /// The owner that was acting when the last error was thrown.
    pub(crate) fn thrower(&self) -> Owner {
        // SAFETY: a frame's thread is alive.
        self.state().meter.ledger.owner(unsafe { (*slots::shared(self.l)).thrower })
    }

    pub(crate) fn set_aborting(&mut self, aborting: bool) {
        // SAFETY: a frame's thread is alive.
        unsafe { (*slots::shared(self.l)).aborting = aborting };
        if aborting {
            self.set_fuel(self.fuel().min(-1));
        }
    }
}

/// The budget of one conversion, which ends when this is dropped.
pub(crate) struct SharedBudget<'s>(&'s Meter);

impl Drop for SharedBudget<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.is_grouped.set(false);
        self.0.reading.set(Reading::No);
    }
}

impl<'s> Frame<'s> {
    /// Puts the metamethods and finalizers that a conversion sets off under one budget, unless one
    /// is running. The script chooses how many items there are, so they must not get one each.
    #[inline]
    pub(crate) fn share_budget(&self) -> Option<SharedBudget<'s>> {
        let meter = &self.state().meter;
        (self.is_outermost() && !meter.is_grouped.replace(true)).then(|| {
            meter.reading.set(Reading::NotEntered);
            SharedBudget(meter)
        })
    }

    #[inline]
    pub(crate) fn charge(&mut self, units: usize) -> Result<()> {
        self.spend(units);
        if self.fuel() < 0 { self.refuel() } else { Ok(()) }
    }

    #[cold]
    fn refuel(&mut self) -> Result<()> {
        let state = self.state();
        let (is_own_work, reading) = (self.is_outermost(), state.meter.reading.get());
        if is_own_work && (!state.meter.is_grouped.get() || reading == Reading::NotEntered) {
            self.set_fuel(state.meter.grant_freely(self.fuel()));
        } else if is_own_work && reading == Reading::Entered {
            // Only scripts are stopped, so the next script that runs pays for this work.
        } else if !self.is_aborting() {
            // SAFETY: the state waits for this frame.
            if let Verdict::Stop = unsafe { ask_meter(self.l, false, || true) } {
                self.set_aborting(true);
                state.failures.note(self.calls(), true);
            }
        }
        check_not_aborting(self)
    }
}

impl Frame<'_> {
    /// Counts slots that are looked at and not copied. The time budget does not apply to the host's
    /// own conversions, so the size limit has to stop them. The next copy fails if they were too
    /// many.
    #[inline]
    pub(crate) fn count_scan(&mut self, slots: usize) {
        let allowance = &self.state().descent.allowance;
        allowance.set(allowance.get().saturating_sub(slots));
        self.spend(slots);
    }

    /// Counts bytes that a conversion is about to make, against its size and against the budget.
    #[inline]
    pub(crate) fn count_copy(&mut self, bytes: usize) -> Result<()> {
        self.state().classes.registry.passed.update(|passed| passed.saturating_add(bytes));
        let descent = &self.state().descent;
        if !descent.open.borrow().is_empty() {
            descent
                .allowance
                .set(descent.allowance.get().checked_sub(bytes).ok_or_else(too_large)?);
        }
        self.charge(bytes / 16)
    }
}

pub(crate) const BASE_ALLOWANCE: usize = 32 << 20;

pub(crate) const ALLOWANCE_PER_BYTE_IN_USE: usize = 4;

#[cold]
pub(crate) fn too_large() -> Error {
    Error::new(
        ErrorKind::Conversion,
        format!(
            "the value is too large to copy: with each shared part counted every time, it takes more than \
         {} MiB plus {ALLOWANCE_PER_BYTE_IN_USE} times the memory of the state",
            BASE_ALLOWANCE >> 20
        ),
    )
}
