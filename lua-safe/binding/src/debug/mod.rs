//! What a debugger needs, for the host alone: scripts get no `debug` library by it.
//!
//! A [line hook](Scope::set_line_hook) runs before each line of every coroutine. From there, or
//! from any callback, [`Scope::frame_at`] describes the calls that are going on, and
//! [`Scope::locals`] and [`Scope::upvalues`] read their variables.
//!
//! ```
//! use lua_safe::{Chunk, Lua};
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! let (seen, shown) = std::sync::mpsc::channel();
//! s.set_line_hook(move |s, frame| {
//!     if (frame.file(), frame.line()) == ("door.lua", Some(2)) {
//!         for local in s.locals(frame)? {
//!             seen.send(format!("{} = {}", local.name, s.to_string(local.value)?)).ok();
//!         }
//!     }
//!     Ok(())
//! })?;
//! s.run(Chunk::new("local key = 'brass'\nopened_with = key").name("door.lua"))?;
//! assert_eq!(shown.try_iter().collect::<Vec<_>>(), ["key = brass"]);
//! # Ok::<(), lua_safe::Error>(())
//! ```
//!
//! Only functions written in Lua show their variables. Those of the host and of C show none.

mod frames;
#[cfg(feature = "observe")]
#[doc(hidden)]
pub mod observe;
mod products;
mod upvalues;

pub use crate::raw::Location;
pub use frames::{CallFrame, CallKind, Variable};
#[doc(hidden)]
pub use products::{NamedGlobal, Products, SharedLocal};
pub use upvalues::Upvalue;

use crate::{Nil, Result, Scope};
use std::cell::RefCell;

/// Where in the registry `vendor/src/host/inspect.c` looks for the hook.
const HOOK: &str = "lua-safe.line-hook";

/// # The line hook
impl Scope<'_> {
    /// Calls `hook` before each line that a script runs, and each time that a loop goes round, in
    /// every coroutine, present or future. It replaces the hook that was set before.
    ///
    /// The hook is a callback like any other. Its error is raised at that line, its panic goes on
    /// in the host's call, and its time counts against the budget. What it runs itself is not
    /// hooked.
    pub fn set_line_hook(
        &mut self,
        hook: impl FnMut(&mut Scope<'_>, &CallFrame) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let hook = RefCell::new(hook);
        let mut s = self.scope();
        let function = s.create_function(move |s: &mut Scope| -> Result<()> {
            // It is busy if it has resumed a coroutine, which has a hook of its own.
            match (hook.try_borrow_mut(), s.frame_at(0)) {
                (Ok(mut hook), Some(frame)) => hook(s, &frame),
                _ => Ok(()),
            }
        })?;
        let registry = s.registry()?;
        s.raw_set(registry, HOOK, function)?;
        s.frame.hook_lines(true);
        Ok(())
    }

    /// Takes the line hook away, so that scripts run at full speed again.
    pub fn clear_line_hook(&mut self) -> Result<()> {
        let mut s = self.scope();
        s.frame.hook_lines(false);
        let registry = s.registry()?;
        s.raw_set(registry, HOOK, Nil)
    }
}
