//! Coroutines, driven by the host.

use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::raw::{Allowance, Blocker, Location, Meter, Outcome, Place, Trace};
use crate::{
    Budget, Error, ErrorKind, Function, Handle, Local, Result, Scope, Thread, ThreadStatus,
};

/// Why a resumed coroutine has given control back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resumed<T> {
    /// Its function returned these values.
    Returned(T),
    /// It yielded these values, by `coroutine.yield` or a callback's [`Yield`](crate::Yield).
    Yielded(T),
    /// A callback, in it or in a coroutine that it runs, answered [`Suspend`](crate::Suspend) with
    /// these values. Only the host can resume it.
    Suspended(T),
    /// Its turn was over: see [`Scope::resume_for`]. Resume it with no values.
    Preempted,
    /// It requires a module that another coroutine is in the middle of loading. Resume it with no
    /// values to try again.
    Blocked,
}

/// # Coroutines
impl<'s> Scope<'s> {
    /// Makes a coroutine that will run `function`.
    pub fn create_thread(
        &mut self,
        function: impl Handle<Kind = Function>,
    ) -> Result<Local<'s, Thread>> {
        let function = self.frame.place(function)?;
        self.restoring_top(|s, _| {
            s.frame.push_copy(function)?;
            s.frame.wrap_in_thread()?;
            Ok(s.pin_top())
        })
    }

    /// Starts or continues a coroutine. If it fails, the error has its traceback, and it is dead.
    ///
    /// ```
    /// # use lua_safe::{Lua, Resumed};
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// let body = s.compile("local n = ... ; return n + coroutine.yield(n * 2)")?;
    /// let thread = s.create_thread(body)?;
    /// assert_eq!(s.resume(thread, 5)?, Resumed::Yielded(10));
    /// assert_eq!(s.resume(thread, 1)?, Resumed::Returned(6));
    /// assert!(s.resume::<()>(thread, ()).is_err());
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline(always)]
    pub fn resume<R: FromLuaMulti<'s>>(
        &mut self,
        thread: impl Handle<Kind = Thread>,
        arguments: impl ToLuaMulti,
    ) -> Result<Resumed<R>> {
        self.resume_at(self.frame.place(thread)?, arguments)
    }

    #[inline(always)]
    fn resume_at<R: FromLuaMulti<'s>, A: ToLuaMulti>(
        &mut self,
        thread: Place,
        arguments: A,
    ) -> Result<Resumed<R>> {
        let start = self.frame.top();
        if let Some(count) = A::COUNT
            && !self.frame.state().meter.has_turn()
            && let Some(resumed) = self.frame.resume_with_scalars(
                thread,
                count,
                |slots| A::write_scalars(&arguments, slots),
                R::read_scalars,
            )
        {
            return match resumed {
                Ok((values, true)) => Ok(Resumed::Yielded(values)),
                Ok((values, false)) => Ok(Resumed::Suspended(values)),
                Err(outcome) => self
                    .frame
                    .on_copy_keeping_pins(|frame| frame.view().end_resume(thread, start, outcome)),
            };
        }
        self.resume_turn(thread, arguments, None)
    }

    /// Resumes a coroutine for one turn. When the turn is used up, it is
    /// [`Preempted`](Resumed::Preempted) at the first place where it could also have yielded. If it
    /// comes to none, it runs on until the state's [budget](Self::set_budget) stops it.
    pub fn resume_for<R: FromLuaMulti<'s>>(
        &mut self,
        turn: Budget,
        thread: impl Handle<Kind = Thread>,
        arguments: impl ToLuaMulti,
    ) -> Result<Resumed<R>> {
        self.resume_turn(self.frame.place(thread)?, arguments, Some(turn))
    }

    #[inline(never)]
    fn resume_turn<R: FromLuaMulti<'s>>(
        &mut self,
        thread: Place,
        arguments: impl ToLuaMulti,
        turn: Option<Budget>,
    ) -> Result<Resumed<R>> {
        self.restoring_top(|s, start| {
            let outcome = s.push_resumed(thread, arguments, turn)?;
            s.end_resume(thread, start, Ok(outcome))
        })
    }

    /// The thread is in slot `start`, and its values are above it.
    #[inline(never)]
    fn end_resume<R: FromLuaMulti<'s>>(
        &mut self,
        thread: Place,
        start: u32,
        outcome: Result<Outcome>,
    ) -> Result<Resumed<R>> {
        self.restoring_top_to(start, |s| {
            let wrap = match outcome? {
                Outcome::Returned => Resumed::Returned,
                Outcome::Yielded => Resumed::Yielded,
                Outcome::Suspended => Resumed::Suspended,
                Outcome::Preempted => return Ok(Resumed::Preempted),
                Outcome::Blocked => return Ok(Resumed::Blocked),
                Outcome::NotResumable => return Err(not_resumable(s.frame.thread_status(thread))),
            };
            s.read_results(start + 1).map(wrap)
        })
    }

    /// `[-0, +?, e]` Pushes the thread, and then the values that it gives.
    #[inline(always)]
    pub(crate) fn push_resumed(
        &mut self,
        thread: Place,
        arguments: impl ToLuaMulti,
        turn: Option<Budget>,
    ) -> Result<Outcome> {
        let start = self.frame.top();
        self.frame.push_copy(thread)?;
        self.frame.push_all(arguments)?;
        let count = self.frame.top() - start - 1;
        match turn.is_some() || self.frame.state().meter.has_turn() {
            true => self.resume_within(turn, count),
            false => self.frame.resume(count),
        }
    }

    /// A turn applies to its own resume only, so an outer one is set aside meanwhile.
    fn resume_within(&mut self, turn: Option<Budget>, arguments: u32) -> Result<Outcome> {
        struct EndTurn<'a>(&'a Meter, Option<Allowance>);
        impl Drop for EndTurn<'_> {
            fn drop(&mut self) {
                self.0.end_turn(self.1);
            }
        }
        self.as_one_call(|s| {
            let meter = &s.frame.state().meter;
            let (former, fuel) = meter.begin_turn(turn, s.frame.fuel());
            let _end = EndTurn(meter, former);
            s.frame.set_fuel(fuel);
            s.frame.resume(arguments)
        })
    }

    /// Where a coroutine stands.
    pub fn thread_status(&self, thread: impl Handle<Kind = Thread>) -> Result<ThreadStatus> {
        Ok(self.frame.thread_status(self.frame.place(thread)?))
    }

    /// Makes the host the only one that can resume a coroutine, as a scheduler needs. Scripts
    /// that get hold of it see it as "normal".
    #[doc(hidden)]
    pub fn claim_thread(&mut self, thread: impl Handle<Kind = Thread>) -> Result<()> {
        let thread = self.frame.place(thread)?;
        self.frame.claim(thread);
        Ok(())
    }

    /// Ends a coroutine where it waits, with those that it was running. No script runs, a future
    /// that it awaits is dropped, and a module that it was loading can be required again. Fails
    /// if it is running or normal.
    pub fn cancel_thread(&mut self, thread: impl Handle<Kind = Thread>) -> Result<()> {
        let thread = self.frame.place(thread)?;
        if !self.frame.cancel(thread) {
            return Err(Error::misuse("cannot cancel a coroutine that is running"));
        }
        let awaited = self.frame.state().awaited.take(self.frame.address(thread));
        awaited.into_iter().for_each(|future| self.frame.state().cancelled.abandon(future));
        Ok(())
    }

    /// The calls at which a coroutine waits, as `debug.traceback` shows them, from within the
    /// coroutines that it was running. Gives `None` if it has no calls.
    pub fn thread_traceback(&self, thread: impl Handle<Kind = Thread>) -> Result<Option<String>> {
        Ok(Trace::of(self.frame.calls_of(self.frame.place(thread)?)).map(|trace| trace.text))
    }

    /// The file and the line at which a coroutine waits.
    #[doc(hidden)]
    pub fn thread_location(&self, thread: impl Handle<Kind = Thread>) -> Result<Option<Location>> {
        let trace = Trace::of(self.frame.calls_of(self.frame.place(thread)?));
        Ok(trace.and_then(|trace| trace.location(b"")))
    }

    /// In a callback: the coroutine whose resume would return if the callback answered
    /// [`Suspend`](crate::Suspend). If it cannot, the error gives the reason.
    pub fn suspendable(&mut self) -> Result<Local<'s, Thread>> {
        match self.frame.push_suspendable()? {
            None => Ok(self.pin_top()),
            Some(blocker) => Err(not_suspendable(blocker)),
        }
    }

    /// The [`address`](Self::address) of what [`suspendable`](Self::suspendable) gives, unless that fails.
    #[doc(hidden)]
    #[inline]
    pub fn suspendable_address(&self) -> Option<usize> {
        self.frame.suspendable_address()
    }
}

#[cold]
fn not_suspendable(blocker: Blocker) -> Error {
    let reason = match blocker {
        Blocker::NotResumedByHost => "it is not in a coroutine that the host has resumed".to_owned(),
        Blocker::NativeCall(Some(name)) => {
            format!("it is under a call of '{name}', which cannot be suspended")
        }
        Blocker::NativeCall(None) => {
            "it is under a native call, such as table.sort, gsub or a host callback, which cannot be suspended"
                .to_owned()
        }
    };
    Error::new(ErrorKind::Runtime, reason)
}

#[cold]
pub(crate) fn not_resumable(status: ThreadStatus) -> Error {
    let what = if status == ThreadStatus::Dead { "dead" } else { "non-suspended" };
    Error::new(ErrorKind::Runtime, format!("cannot resume {what} coroutine"))
}
