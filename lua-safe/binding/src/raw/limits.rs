//! The limits, as the core shares them with the host: fuel, memory and the native stack.

use super::{Frame, ffi, slots};
use crate::limits::Entry;
use crate::{Error, Result};

/// `LSAFE_STACK_MARGIN`: what the core may use beyond the floor while it raises.
pub(crate) const STACK_MARGIN: usize = 96 * 1024;

#[inline(always)]
fn stack_position() -> usize {
    let here = std::mem::MaybeUninit::<u8>::uninit();
    here.as_ptr().addr()
}

impl Frame<'_> {
    /// Starts the budget and bounds the native stack, if this is the host's way into the core.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn enter(&mut self, entry: Entry) {
        if self.is_outermost() {
            // SAFETY: a frame's thread is alive.
            let (state, shared) = (self.state(), unsafe { slots::shared(self.l) });
            if let Some(fuel) = state.meter.enter(entry) {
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

    /// Charges work for the next check to see.
    #[inline(always)]
    pub(crate) fn spend(&mut self, units: usize) {
        self.set_fuel(self.fuel().saturating_sub_unsigned(units as u64));
    }

    #[inline(always)]
    pub(crate) fn is_aborting(&self) -> bool {
        // SAFETY: a frame's thread is alive.
        unsafe { (*slots::shared(self.l)).aborting }
    }

    pub(crate) fn set_aborting(&mut self, aborting: bool) {
        // SAFETY: a frame's thread is alive.
        unsafe { (*slots::shared(self.l)).aborting = aborting };
        if aborting {
            self.set_fuel(self.fuel().min(-1));
        }
    }

    /// Counts `size` bytes against the cap. May collect, but runs no script.
    #[inline]
    pub(crate) fn reserve(&mut self, size: usize) -> Result<()> {
        let reserved = &self.state().reserved;
        let total = reserved.get().checked_add(size).filter(|total| *total <= isize::MAX as usize);
        self.enter(Entry::Chore);
        // SAFETY: never raises, and every value that a frame can reach is anchored.
        if total.is_none() || unsafe { ffi::lsafe_reserve(self.l, size) } == 0 {
            return Err(self.allocation_failure());
        }
        reserved.set(reserved.get() + size);
        Ok(())
    }

    /// The core gives up on an allocation without collecting when the budget has run out.
    #[cold]
    pub(super) fn allocation_failure(&mut self) -> Error {
        crate::error::check_not_aborting(self).err().unwrap_or_else(Error::out_of_memory)
    }

    #[inline]
    pub(crate) fn release(&mut self, size: usize) {
        let size = self.state().unreserve(size);
        // SAFETY: no more is released than was reserved.
        unsafe { ffi::lsafe_release(self.l, size) }
    }

    pub(crate) fn memory_used(&self) -> usize {
        // SAFETY: it only reads a counter.
        unsafe { ffi::lsafe_memory_used(self.l) }
    }

    pub(crate) fn memory_limit(&self) -> usize {
        // SAFETY: a frame's thread is alive.
        unsafe { (*slots::shared(self.l)).memory_limit }
    }

    pub(crate) fn set_memory_limit(&mut self, limit: usize) {
        // SAFETY: a frame's thread is alive, and the core takes any limit.
        unsafe { (*slots::shared(self.l)).memory_limit = limit }
    }
}
