//! Running a callback under `catch_unwind`, and turning its outcome into a status for C.

use super::boundary::{Raised, raise};
use super::error::{Error, Result};
use super::ffi;
use super::frame::Frame;
use super::slots;
use super::types::Exit;
use super::view::Scope;
use lua_sys::lua_State;
use std::any::Any;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

/// Runs `body` in the running C call frame, and returns the status that `lsafe_Callback` specifies.
#[inline(always)]
pub(super) unsafe fn run(
    l: *mut lua_State,
    name: &Option<Box<str>>,
    body: impl FnOnce(&mut Scope<'_>) -> Result<Exit>,
) -> c_int {
    let anchor = std::mem::MaybeUninit::<u8>::uninit();
    let identity = anchor.as_ptr().cast();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: the frames beneath are all in a call to the core. Nothing that borrows from
        // this frame outlives `body`, so its slots may be rearranged afterwards.
        unsafe {
            match body(Frame::new(l, identity).view()) {
                Ok(exit) => answer(l, exit),
                Err(error) => fail(l, identity, name.as_deref(), error),
            }
        }
    }));
    // SAFETY: as above.
    outcome.unwrap_or_else(|panic| unsafe { keep_panic(l, panic) })
}

/// Ends a callback. Here and in the next three functions, the callback's frame must be the running
/// one, and nothing may use it any more.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn answer(l: *mut lua_State, exit: Exit) -> c_int {
    // SAFETY: as the caller says.
    unsafe {
        match exit {
            Exit::Return(count) => count.min(slots::top(l)) as c_int,
            Exit::Yield(count) => keep_only(l, count, ffi::YIELD),
            Exit::Suspend(count) => keep_only(l, count, ffi::SUSPEND),
        }
    }
}

#[cold]
pub(super) unsafe fn keep_panic(l: *mut lua_State, panic: Box<dyn Any + Send>) -> c_int {
    // SAFETY: the callback is over, so this is the only frame.
    let mut frame = unsafe { Frame::new(l, ptr::from_ref(&l).cast()) };
    frame.state().keep_panic(panic);
    frame.set_aborting(true);
    ffi::RAISE_ABORT
}

/// Leaves the frame with its top `count` values alone.
#[inline]
unsafe fn keep_only(l: *mut lua_State, count: u32, answer: c_int) -> c_int {
    // SAFETY: both ranges are within the frame.
    unsafe {
        let top = slots::top(l);
        assert!((1..=top).contains(&count), "a yield needs its continuation");
        for index in 0..count {
            slots::store(slots::slot(l, index), slots::load(slots::slot(l, top - count + index)));
        }
        slots::truncate(l, count);
    }
    answer
}

#[cold]
pub(super) unsafe fn fail(
    l: *mut lua_State,
    identity: *const (),
    name: Option<&str>,
    error: Error,
) -> c_int {
    // SAFETY: the callback is over, so this is the only frame.
    let mut frame = unsafe { Frame::new(l, identity) };
    let top = frame.top();
    match raise(frame.view(), name, error) {
        Raised::Value if frame.top() > top => ffi::RAISE,
        Raised::Abort => ffi::RAISE_ABORT,
        _ => ffi::RAISE_MEMORY,
    }
}
