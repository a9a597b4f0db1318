//! Counting what is behind the `Rc`s and `Arc`s in objects.
//!
//! A pointee is the scripts' while all references to it are in objects, in other such pointees, or in
//! snapshots. It then counts once. Any other is the host's, and so is all behind it.
//!
//! A write surveys the pointers of its own object. Once the writes have paid for it, by their number or
//! by their bytes, a *sweep* surveys those of all objects. Only that finds what several share, what has
//! grown further in, and what the host has taken a reference to.

use super::form::Mark;
use super::instance::Instance;
use super::survey::Survey;
use super::walk::{BYTES_PER_ITEM, Reach, Walk};
use crate::raw::ffi;
use crate::raw::frame::{Frame, state_of};
use crate::raw::state::pointees::{Holder, Pointees};
use lua_sys::lua_State;

/// Brings the core's counters up to date, and does nothing else. The thread must be alive.
#[inline]
pub(in crate::raw) unsafe fn settle(l: *mut lua_State) {
    // SAFETY: as the caller says. The bytes are those of values that exist or have existed, and no
    // payer gets back more than it has been charged.
    unsafe {
        let Pointees { charges, refunds, .. } = &mut *state_of(l).pointees.borrow_mut();
        charges.take_all(|payer, bytes| ffi::lsafe_count(l, payer, bytes));
        refunds.take_all(|payer, bytes| ffi::lsafe_release(l, payer, bytes));
    }
}

impl Frame<'_> {
    /// Counts what the pointers of a new object lead to, even past the cap. `walk` has visited it.
    #[inline]
    pub(super) fn follow_new_pointers(&mut self, object: Instance<'_>, walk: &Walk) {
        if walk.pointers != 0 {
            self.survey(&[object], Reach::Deep, Some(self.payer()));
            self.pay_for_sweep(0);
        }
    }

    /// The same after a write, for which the script has handed `passed` bytes to Rust.
    #[inline]
    pub(super) fn follow_pointers(&mut self, object: Instance<'_>, walk: &Walk, passed: usize) {
        let mut table = self.state().pointees.borrow_mut();
        let known = table.holders.get_mut(&object.address()).map(|holder| {
            holder.writer = self.payer();
            (holder.digest, holder.is_watched)
        });
        drop(table);
        if (known.is_none() && walk.pointers == 0) || !object.is_script_owned() {
            return;
        }
        let (digest, is_watched) = known.unwrap_or_default();
        if is_watched || (walk.reach == Reach::Deep && walk.pointers != digest) {
            self.survey(&[object], walk.reach, Some(self.payer()));
        }
        self.pay_for_sweep(passed);
    }

    fn pay_for_sweep(&mut self, bytes: usize) {
        let mut table = self.state().pointees.borrow_mut();
        table.pay(1 + bytes / BYTES_PER_ITEM);
        let is_due = table.credit >= table.work;
        drop(table);
        if is_due {
            self.sweep_pointers();
        }
    }

    fn sweep_pointers(&mut self) {
        // The references in these would look like the host's.
        self.state().drop_pending();
        // SAFETY: an object is forgotten before its userdata is freed, and a survey runs no collector.
        let at = |holder: &Holder| unsafe { Instance::at(holder.head.cast()) };
        let all: Vec<_> = self.state().pointees.borrow().holders.values().map(at).collect();
        self.survey(&all, Reach::Deep, None);
    }

    /// An undo takes the records back, but not what has been put behind a pointer.
    #[cfg(feature = "snapshot")]
    pub(in crate::raw) fn follow_pointers_after_undo(&mut self) {
        if self.state().pointees.borrow().has_cells {
            self.sweep_pointers();
            self.state().classes.registry.is_over_limit.update(|it| it || self.is_over_limit());
        }
    }

    fn survey(&mut self, objects: &[Instance<'_>], reach: Reach, writer: Option<u32>) {
        let state = self.state();
        let (mut table, copies) = (state.pointees.borrow_mut(), state.copied_pointers.borrow());
        let work = Survey::new(&mut table, &copies, writer).run(objects, reach);
        drop(table);
        self.spend(work);
        // SAFETY: the thread is alive.
        unsafe { settle(self.l) }
    }

    /// The value of `object` has been replaced by a clone that is within `parent`.
    pub(super) fn hand_over_pointers(&mut self, object: Instance<'_>, parent: Instance<'_>) {
        match parent.chain().last().filter(|top| top.is_script_owned() && top.is(Mark::Measured)) {
            Some(top) => {
                let heir = (top.address(), top.head.as_ptr().cast());
                self.state().pointees.borrow_mut().hand_over(object.address(), heir);
            }
            None => self.forget_pointers(object),
        }
    }

    /// The object no longer has a value of its own.
    pub(super) fn forget_pointers(&mut self, object: Instance<'_>) {
        self.state().pointees.borrow_mut().forget(object.address());
        // SAFETY: the thread is alive.
        unsafe { settle(self.l) }
    }
}
