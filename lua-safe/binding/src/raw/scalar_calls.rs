//! The fast path for a call or a resume whose arguments and results are all scalars, as in most
//! calls that a game makes every frame. It checks for stack space once, and moves the top once.

use super::error::Result;
use super::frame::Frame;
use super::layout::{Slot, Thread};
use super::threads::Outcome;
use super::types::{Place, Scalar};
use super::{ffi, slots};
use lua_sys::{LUA_TTHREAD, LUA_YIELD};
use std::ffi::c_int;
use std::mem::MaybeUninit;

/// Free slots, to be filled with arguments or results.
#[derive(Debug)]
pub struct Arguments<'a>(std::slice::IterMut<'a, MaybeUninit<Slot>>);

impl<'a> Arguments<'a> {
    #[inline(always)]
    pub(super) fn new(slots: &'a mut [MaybeUninit<Slot>]) -> Self {
        Arguments(slots.iter_mut())
    }

    /// How many are not written yet. They are the last.
    #[inline(always)]
    pub(super) fn left(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub(crate) fn write(&mut self, scalar: Scalar) -> Option<()> {
        // SAFETY: the slot is borrowed.
        self.0.next().map(|slot| unsafe { slots::store(slot.as_mut_ptr(), Slot::of(scalar)) })
    }
}

/// The results of a call.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "no user can name it")]
pub struct Results<'a>(&'a [Slot]);

impl Results<'_> {
    /// A missing result is `nil`.
    #[inline(always)]
    pub(crate) fn scalar(self, index: usize) -> Option<Scalar> {
        self.0.get(index).map_or(Some(Scalar::Nil), |slot| slot.scalar())
    }
}

impl Frame<'_> {
    /// `[-0, +(count + 1), -]` Pushes `lead` and then what `write` gives, if that is `count` values
    /// and there are `spare` more free slots. Otherwise it pushes nothing.
    #[inline(always)]
    fn push_batch(
        &mut self,
        lead: Slot,
        count: u16,
        spare: u16,
        write: impl FnOnce(&mut Arguments<'_>) -> Option<()>,
    ) -> Option<()> {
        let (l, slots) = (self.l.cast::<Thread>(), usize::from(count));
        // SAFETY: there is room, `write` cannot reach the state, and the top moves only over slots
        // that were written.
        unsafe {
            if !slots::has_room(self.l, 1 + u32::from(count) + u32::from(spare)) {
                return None;
            }
            let top = (*l).top;
            slots::store(top, lead);
            let mut arguments =
                Arguments::new(std::slice::from_raw_parts_mut(top.add(1).cast(), slots));
            write(&mut arguments).filter(|()| arguments.left() == 0)?;
            (*l).top = top.add(1 + slots);
        }
        Some(())
    }

    /// `[-0, +(0|results), e]` Calls `function`, or gives `None` and does nothing if `write` does.
    /// The results stay on the stack unless `read` takes them.
    #[inline(always)]
    pub(crate) fn call_with_scalars<R>(
        &mut self,
        function: Place,
        (arguments, results): (u16, u16),
        write: impl FnOnce(&mut Arguments<'_>) -> Option<()>,
        read: impl FnOnce(Results<'_>) -> Option<R>,
    ) -> Option<Result<Option<R>>> {
        self.push_batch(self.value(function), arguments, results, write)?;
        self.begin_script(false);
        // SAFETY: the function and its arguments were just pushed, and the call is protected.
        let status =
            unsafe { ffi::lsafe_call(self.l, c_int::from(arguments), c_int::from(results)) };
        // SAFETY: a call that succeeds leaves this many results, above the floor.
        Some(self.leave(status).map(|()| unsafe { self.take_results(results.into(), 0, read) }))
    }

    /// `[-0, +?, e]` The same for a resume. Unless `read` takes the values of a yield or a
    /// suspension, the thread stays, and above it what it gave. With those values comes whether it was a yield.
    #[inline(always)]
    pub(crate) fn resume_with_scalars<R>(
        &mut self,
        thread: Place,
        arguments: u16,
        write: impl FnOnce(&mut Arguments<'_>) -> Option<()>,
        read: impl FnOnce(Results<'_>) -> Option<R>,
    ) -> Option<Result<(R, bool), Result<Outcome>>> {
        let (start, value) = (self.top(), self.value(thread));
        let thread = value.object(LUA_TTHREAD)?;
        self.push_batch(value, arguments, 1, write)?;
        // SAFETY: the thread and its arguments were just pushed, with a slot to spare. A resume
        // that succeeds leaves the thread where it is.
        unsafe {
            let status = self.run_thread(thread, arguments.into());
            if status == LUA_YIELD || status == ffi::SUSPENDED {
                if self.is_outermost() {
                    self.run_deferred();
                }
                let count = (self.top() - start - 1) as usize;
                if let Some(values) = self.take_results(count, 1, read) {
                    return Some(Ok((values, status == LUA_YIELD)));
                }
            }
            slots::rarely();
            Some(Err(self.on_copy(|frame| frame.end_resume(thread, status))))
        }
    }

    /// Reads the top `count` values, and if that works pops them and `below` more. None of them
    /// may be pinned.
    #[inline(always)]
    unsafe fn take_results<R>(
        &mut self,
        count: usize,
        below: usize,
        read: impl FnOnce(Results<'_>) -> Option<R>,
    ) -> Option<R> {
        let l = self.l.cast::<Thread>();
        // SAFETY: the slots are within the frame, and `read` cannot reach the state.
        unsafe {
            let first = (*l).top.sub(count);
            let value = read(Results(std::slice::from_raw_parts(first, count)))?;
            (*l).top = first.sub(below);
            Some(value)
        }
    }
}
