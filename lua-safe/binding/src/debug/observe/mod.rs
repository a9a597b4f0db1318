//! What the debugger and line coverage are built on: breakpoints that cost other code nothing.

mod objects;

use super::frames::CallFrame;
use crate::raw::Place;
use crate::{Budget, Function, Handle, Local, Result, Scope, Thread};
use std::sync::Arc;

pub use crate::raw::observe::{Attention, Code, Errors, Event, Lines, Observer, Position};
#[cfg(feature = "tools")]
pub use crate::raw::observe::{CountedLine, Counters};

impl<'s> Scope<'s> {
    /// Adds an observer for as long as the state lives, and refreshes all.
    #[doc(hidden)]
    pub fn add_observer(&mut self, observer: Arc<dyn Observer>) {
        self.frame.add_observer(observer);
        self.frame.refresh_observers();
    }

    /// Asks the observers anew which errors and which lines they want. It looks through the whole
    /// heap for functions.
    #[doc(hidden)]
    pub fn refresh_observers(&mut self) {
        self.frame.refresh_observers();
    }

    /// Has chunks compiled from now on so that [`Counters`] are exact.
    #[cfg(feature = "tools")]
    #[doc(hidden)]
    pub fn prepare_counting(&mut self) {
        self.frame.prepare_counting();
    }

    /// A handle that gets this state's observers called.
    #[doc(hidden)]
    pub fn attention(&self) -> Attention {
        self.frame.attention()
    }

    /// Shows `visit` the code of every function that has lines. Some may be garbage.
    #[doc(hidden)]
    pub fn visit_code(&self, visit: impl FnMut(Code<'_>)) {
        self.frame.visit_code(visit);
    }

    /// In an observer's event: runs `work` under `budget`. If that is used up, only `work` fails.
    #[doc(hidden)]
    pub fn under_own_budget<R>(
        &mut self,
        budget: Budget,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        self.frame.check_in_event()?;
        self.aside(Some(budget), false, work)
    }

    /// The same, but it is an error to enter a function written in Lua, other than one that `work`
    /// calls itself.
    #[doc(hidden)]
    pub fn without_scripts<R>(
        &mut self,
        budget: Budget,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        self.frame.check_in_event()?;
        self.aside(Some(budget), true, work)
    }

    /// The calls of a thread that have lines, innermost first, each with its level for
    /// [`thread_frame_at`](Self::thread_frame_at).
    #[doc(hidden)]
    pub fn positions<H: Handle<Kind = Thread>>(
        &self,
        thread: H,
    ) -> Result<Vec<(u32, Position<'_>)>> {
        Ok(self.frame.positions(self.frame.place(thread)?).collect())
    }

    /// The [name of the chunk](Code::chunk_name) that a function written in Lua is from.
    #[doc(hidden)]
    pub fn chunk_name(&self, function: impl Handle<Kind = Function>) -> Result<Vec<u8>> {
        let source = self.frame.function_source(self.frame.place(function)?);
        Ok(source.map(|(name, _)| name.to_vec()).unwrap_or_default())
    }

    /// The running thread, the one that has resumed it, and so on to the main one.
    #[doc(hidden)]
    pub fn running_threads(&mut self) -> Result<Vec<Local<'s, Thread>>> {
        self.chain(None)
    }

    /// The coroutines that were running inside a suspended thread, innermost first, and then itself.
    #[doc(hidden)]
    pub fn suspended_threads(
        &mut self,
        thread: impl Handle<Kind = Thread>,
    ) -> Result<Vec<Local<'s, Thread>>> {
        let chain = self.chain(Some(self.frame.place(thread)?))?;
        Ok(chain.into_iter().rev().collect())
    }

    fn chain(&mut self, suspended: Option<Place>) -> Result<Vec<Local<'s, Thread>>> {
        let start = self.frame.top();
        self.frame.push_chain(suspended)?;
        let end = self.pin_top::<Thread>().index;
        Ok((start..=end).map(|index| Local::at(&self.frame, index)).collect())
    }

    /// Makes an upvalue of `function` the very variable at `position` of [`locals`](Self::locals),
    /// if closures share that already. Says whether they do.
    #[doc(hidden)]
    pub fn join_local(
        &mut self,
        function: impl Handle<Kind = Function>,
        upvalue: u32,
        frame: &CallFrame,
        position: usize,
    ) -> Result<bool> {
        let (thread, index) = (self.thread_of(frame)?, self.local_index(frame, position)?);
        let own = (self.frame.place(function)?, upvalue);
        Ok(self.frame.join_local(own, thread, frame.level, index))
    }

    /// The values of a frame's `...`.
    #[doc(hidden)]
    pub fn varargs(&mut self, frame: &CallFrame) -> Result<Vec<Local<'s>>> {
        let (thread, mut values) = (self.thread_of(frame)?, Vec::new());
        while self.frame.push_vararg(thread, frame.level, values.len() as u32)? {
            values.push(self.pin_top());
        }
        Ok(values)
    }
}
