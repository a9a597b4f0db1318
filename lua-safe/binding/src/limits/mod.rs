//! Bounds on time, memory and the native stack.
//!
//! In the sandbox, with a memory limit and a budget set, whatever a script does, the host gets an
//! `Ok` or an `Err` in bounded time and memory, and the state goes on working.
//!
//! | Limit | Default | Set with | When it is hit |
//! |---|---|---|---|
//! | memory | none | [`Scope::set_memory_limit`] | [`ErrorKind::Memory`], which scripts can catch |
//! | time | none | [`Scope::set_budget`] | [`ErrorKind::TimeLimit`], which they cannot |
//! | interrupt | | [`Scope::interrupter`] | [`ErrorKind::Interrupted`], which they cannot |
//! | native stack | 736 KiB | [`Scope::set_native_stack_limit`] | "C stack overflow", which they can |
//!
//! The host's own code is outside these limits until it reports to them: a callback that loops
//! calls [`Scope::charge`], and one that stores what a script gave it holds a [`Reservation`].
//!
//! [`ErrorKind::Memory`]: crate::ErrorKind::Memory
//! [`ErrorKind::TimeLimit`]: crate::ErrorKind::TimeLimit
//! [`ErrorKind::Interrupted`]: crate::ErrorKind::Interrupted

mod memory;
mod time;

pub use crate::raw::Budget;
pub use memory::Reservation;
pub use time::Interrupter;

use crate::Scope;
use crate::raw::STACK_MARGIN;

impl Scope<'_> {
    /// Says how many bytes of the native stack are free where the host calls into Lua. The default
    /// is 736 KiB, which suits a thread of 1 MiB.
    ///
    /// Recursion through callbacks, metamethods and the compiler fails with "C stack overflow"
    /// when all but 96 KiB of it is in use. That rest is for handling the error, and for the frame
    /// of the callback that crosses the line. A value under 128 KiB counts as 128 KiB.
    pub fn set_native_stack_limit(&mut self, bytes: usize) {
        self.frame.state().native_stack.set(bytes.max(128 * 1024) - STACK_MARGIN);
    }
}
