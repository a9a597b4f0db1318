//! The calls of threads by their depth, the threads that are running, and the locals that closures share.

use super::code::Code;
use crate::raw::error::Result;
use crate::raw::frame::Frame;
use crate::raw::layout::{Payload, Slot};
use crate::raw::types::Place;
use crate::raw::variables::clamped;
use crate::raw::{ffi, slots};
use lua_sys::{LUA_TTHREAD, lua_State};
use std::iter::successors;

/// Where one call of a function with lines stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Position<'a> {
    /// What it runs.
    pub code: Code<'a>,
    /// The line that it is at.
    pub line: u32,
    /// The [address](crate::Scope::address) of its thread.
    pub thread: usize,
    /// How many frames its thread has up to it, from 1.
    pub depth: u32,
    /// How many calls it has replaced.
    pub tail_calls: u32,
    /// Whether it has only just begun. This is false if its function begins with a `while` or the like.
    pub is_new: bool,
}

/// The frame at `depth` must exist, and stay during `'a`. Gives its tail calls too.
pub(super) unsafe fn position<'a>(
    thread: *mut lua_State,
    depth: i32,
) -> (Option<Position<'a>>, u32) {
    let mut call = ffi::Call { code: std::ptr::null_mut(), line: 0, tail_calls: 0, is_new: 0 };
    // SAFETY: the frame exists, and keeps its code alive.
    let code = unsafe {
        ffi::lsafe_describe_call(thread, depth, &mut call);
        if call.code.is_null() { None } else { Code::new(call.code) }
    };
    let (line, tail_calls) = (call.line.max(0) as u32, call.tail_calls as u32);
    let (thread, depth, is_new) = (thread.addr(), depth as u32, call.is_new != 0);
    (code.map(|code| Position { code, line, thread, depth, tail_calls, is_new }), tail_calls)
}

impl Frame<'_> {
    /// The calls of a thread that have lines, innermost first, each with its level.
    pub(crate) fn positions(&self, thread: Place) -> impl Iterator<Item = (u32, Position<'_>)> {
        let (thread, mut next_level) = (self.thread(thread), 0_u32);
        // SAFETY: the thread is anchored, and stands still while `self` is borrowed.
        (1..=unsafe { ffi::lsafe_depth(thread) }).rev().filter_map(move |depth| {
            // SAFETY: as above.
            let ((found, tail_calls), level) = (unsafe { position(thread, depth) }, next_level);
            next_level = level.saturating_add(1 + tail_calls);
            Some((level, found?))
        })
    }

    /// `[-0, +?, m]` Pushes the running thread and those that have resumed it, or else a suspended
    /// thread and those that it was running.
    pub(crate) fn push_chain(&mut self, suspended: Option<Place>) -> Result<()> {
        let step = if suspended.is_some() { ffi::lsafe_inner } else { ffi::lsafe_outer };
        // SAFETY: both only read a live thread.
        let next = |thread: &*mut _| Some(unsafe { step(*thread) }).filter(|next| !next.is_null());
        let chain: Vec<_> = successors(Some(self.thread_or_running(suspended)), next).collect();
        self.ensure(chain.len() as u32)?;
        for thread in chain {
            let value = Slot { payload: Payload { object: thread.cast() }, tag: LUA_TTHREAD };
            // SAFETY: there is room. Each of these is running, or is held by the one before.
            unsafe { slots::push(self.l, value) };
        }
        Ok(())
    }

    /// Makes an upvalue of `function` that very local, if closures share it already.
    pub(crate) fn join_local(
        &mut self,
        (function, upvalue): (Place, u32),
        thread: Option<Place>,
        level: u32,
        index: u32,
    ) -> bool {
        let thread = self.thread_or_running(thread);
        // SAFETY: the level and the index are checked, and both upvalues exist.
        unsafe {
            let shared = ffi::lsafe_shared_local(thread, clamped(level), clamped(index));
            let can_join = !shared.is_null() && self.upvalue(function, upvalue).is_some();
            if can_join {
                ffi::lsafe_join_upvalue(self.l, &self.value(function), clamped(upvalue), shared);
            }
            can_join
        }
    }

    /// `[-0, +(0|1), m]` Pushes one of the values of a frame's `...`.
    pub(crate) fn push_vararg(
        &mut self,
        thread: Option<Place>,
        level: u32,
        index: u32,
    ) -> Result<bool> {
        self.ensure(1)?;
        let thread = self.thread_or_running(thread);
        // SAFETY: there is room, and the level and the index are checked.
        Ok(unsafe { ffi::lsafe_push_vararg(self.l, thread, clamped(level), clamped(index)) } != 0)
    }
}
