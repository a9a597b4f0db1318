//! Coroutines, as the host drives them.

use super::boundary::end_overrun;
use super::error::Result;
use super::ffi::{self, Operands};
use super::frame::Frame;
use super::inspect::{Calls, name_at};
use super::layout::{Payload, Slot};
use super::slots;
use super::state::meter::Entry;
use super::types::{Place, ThreadStatus};
use lua_sys::{self as sys, LUA_TTHREAD, lua_State};
use std::ffi::c_int;
use std::ptr::{self, NonNull};

/// How a resume ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Returned,
    Yielded,
    Suspended,
    Preempted,
    Blocked,
    NotResumable,
}

/// Why the running callback cannot suspend its caller.
pub(crate) enum Blocker {
    NotResumedByHost,
    /// With the name of the function in the way, if it has one.
    NativeCall(Option<String>),
}

impl Frame<'_> {
    #[inline(always)]
    pub(super) fn thread(&self, place: Place) -> *mut lua_State {
        self.value(place).object(LUA_TTHREAD).expect("operand is no thread")
    }

    /// `[-1, +1, m]` Replaces a function by a coroutine that will run it.
    pub(crate) fn wrap_in_thread(&mut self) -> Result<()> {
        let operands = &mut Operands::numbers(0, 0);
        // SAFETY: it takes any value.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_thread, operands, (1, 1)) }
    }

    /// `[-arguments, +?, e]` The thread is in the slot below the arguments, and stays there.
    #[inline]
    pub(crate) fn resume(&mut self, arguments: u32) -> Result<Outcome> {
        let thread = self.thread(Place::Slot(self.operands(arguments.saturating_add(1))));
        self.ensure(1)?;
        // SAFETY: the operands are not pinned, and there is room.
        unsafe {
            let status = self.run_thread(thread, arguments);
            self.end_resume(thread, status)
        }
    }

    /// The thread must be anchored, the arguments must not be pinned, and one slot must be free.
    #[inline(always)]
    pub(super) unsafe fn run_thread(&mut self, thread: *mut lua_State, arguments: u32) -> c_int {
        self.begin_script(true);
        let resuming = &self.state().resuming.0;
        let outer = resuming.replace(NonNull::new(thread));
        // SAFETY: the core checks the thread's status, and never raises.
        let status = unsafe { ffi::lsafe_resume(self.l, thread, arguments as c_int) };
        resuming.set(outer);
        self.end_script();
        status
    }

    /// The thread must be anchored.
    pub(super) unsafe fn end_resume(
        &mut self,
        thread: *mut lua_State,
        status: c_int,
    ) -> Result<Outcome> {
        let (outcome, status) = match status {
            0 => (Outcome::Returned, 0),
            sys::LUA_YIELD => (Outcome::Yielded, 0),
            ffi::SUSPENDED => (Outcome::Suspended, 0),
            ffi::PREEMPTED => (Outcome::Preempted, 0),
            ffi::BLOCKED => (Outcome::Blocked, 0),
            ffi::NOT_RESUMABLE => (Outcome::NotResumable, 0),
            failed => {
                // SAFETY: the thread keeps the frames in which it failed.
                let calls = unsafe { Calls::new(thread) };
                self.state().failures.note(calls, self.is_aborting());
                if let Some(overrun) = end_overrun(self) {
                    self.pop(1);
                    return self.leave(0).and(Err(overrun));
                }
                (Outcome::Returned, failed)
            }
        };
        self.leave(status).map(|()| outcome)
    }

    /// `[-0, +1, m]` Pushes the thread that a suspension would reach.
    pub(crate) fn push_suspendable(&mut self) -> Result<Option<Blocker>> {
        self.ensure(1)?;
        let mut name = ptr::null();
        // SAFETY: it only reads frames, and a name is a C string that they keep alive. A thread
        // that is being resumed is anchored, and there is room.
        unsafe {
            Ok(match (ffi::lsafe_blocker(self.l, &mut name), self.state().resuming.0.get()) {
                (ffi::CAN_SUSPEND, Some(thread)) => {
                    let payload = Payload { object: thread.as_ptr().cast() };
                    slots::push(self.l, Slot { payload, tag: LUA_TTHREAD });
                    None
                }
                (ffi::ACROSS_NATIVE_CALL, Some(_)) => Some(Blocker::NativeCall(
                    (!name.is_null()).then(|| String::from_utf8_lossy(name_at(name)).into_owned()),
                )),
                _ => Some(Blocker::NotResumedByHost),
            })
        }
    }

    /// The address of the thread that a suspension would reach.
    #[inline]
    pub(crate) fn suspendable_address(&self) -> Option<usize> {
        // SAFETY: it only reads threads.
        let can_suspend =
            unsafe { ffi::lsafe_blocker(self.l, ptr::null_mut()) } == ffi::CAN_SUSPEND;
        self.state().resuming.0.get().filter(|_| can_suspend).map(|thread| thread.addr().get())
    }

    pub(crate) fn thread_status(&self, thread: Place) -> ThreadStatus {
        // SAFETY: it only reads the two threads.
        match unsafe { ffi::lsafe_thread_status(self.l, self.thread(thread)) } {
            ffi::THREAD_SUSPENDED => ThreadStatus::Suspended,
            ffi::THREAD_RUNNING => ThreadStatus::Running,
            ffi::THREAD_NORMAL => ThreadStatus::Normal,
            _ => ThreadStatus::Dead,
        }
    }

    pub(crate) fn claim(&mut self, thread: Place) {
        // SAFETY: it only sets a flag.
        unsafe { ffi::lsafe_claim(self.thread(thread)) }
    }

    pub(crate) fn cancel(&mut self, thread: Place) -> bool {
        // A thread with a host frame on it is running or normal, and never cancelled.
        match self.thread_status(thread) {
            ThreadStatus::Running | ThreadStatus::Normal => false,
            // SAFETY: never raises, and no frame of the host is on the thread.
            _ => unsafe { ffi::lsafe_cancel(self.thread(thread)) != 0 },
        }
    }
}

impl Frame<'_> {
    pub(crate) fn calls(&self) -> Calls<'_> {
        // SAFETY: the state stands still while `self` is borrowed.
        unsafe { Calls::new(self.l) }
    }

    pub(crate) fn calls_of(&self, thread: Place) -> Calls<'_> {
        // SAFETY: the state stands still while `self` is borrowed.
        unsafe { Calls::new(self.thread(thread)) }
    }
}
