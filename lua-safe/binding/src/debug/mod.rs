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
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod sampling;
mod upvalues;

pub use crate::raw::Location;
pub use frames::{CallFrame, CallKind, Variable};
pub use upvalues::Upvalue;

use crate::{Local, Result, Scope};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};

/// Where in the registry `vendor/src/host/inspect.c` looks for the hook.
const HOOK: &str = "lua-safe.line-hook";

type Hook = Arc<Mutex<dyn FnMut(&mut Scope<'_>, &CallFrame) -> Result<()> + Send>>;

/// The host's hook, which lies outside the heap so that no snapshot covers it.
#[derive(Default)]
struct LineHook {
    current: Mutex<Option<Hook>>,
    was_set: AtomicBool,
}

impl LineHook {
    fn get(&self) -> Option<Hook> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn replace(&self, mut hook: Option<Hook>) {
        self.was_set.store(true, Ordering::Relaxed);
        std::mem::swap(
            &mut *self.current.lock().unwrap_or_else(PoisonError::into_inner),
            &mut hook,
        );
    }
}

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
        self.put_line_hook(true)?;
        self.singleton::<LineHook>().replace(Some(Arc::new(Mutex::new(hook))));
        Ok(())
    }

    /// Takes the line hook away, so that scripts run at full speed again.
    pub fn clear_line_hook(&mut self) -> Result<()> {
        self.singleton::<LineHook>().replace(None);
        self.put_line_hook(false)
    }

    /// Makes the threads call the host's hook, or no longer. Does nothing if that is so already.
    fn put_line_hook(&mut self, on: bool) -> Result<()> {
        let mut s = self.scope();
        let registry = s.registry()?;
        if s.raw_get::<Option<Local>>(registry, HOOK)?.is_some() == on {
            return Ok(());
        }
        let current = s.singleton::<LineHook>();
        let call = move |s: &mut Scope| -> Result<()> {
            let Some((hook, frame)) = current.get().zip(s.frame_at(0)) else { return Ok(()) };
            match hook.try_lock() {
                Ok(mut hook) => hook(s, &frame),
                Err(TryLockError::Poisoned(hook)) => hook.into_inner()(s, &frame),
                // It has resumed a coroutine, which has a hook of its own.
                Err(TryLockError::WouldBlock) => Ok(()),
            }
        };
        let function = on.then(|| s.create_function(call)).transpose()?;
        s.raw_set(registry, HOOK, function)?;
        s.frame.hook_lines(on);
        Ok(())
    }

    /// The hook is the host's, so a restore must neither bring one back nor take one away.
    #[cfg(feature = "snapshot")]
    pub(crate) fn keep_line_hook(&mut self) {
        let hook = self.singleton::<LineHook>();
        if hook.was_set.load(Ordering::Relaxed) {
            let limit = self.memory_limit();
            self.set_memory_limit(None);
            // It can fail only if the system has no memory, and then the next restore tries again.
            self.put_line_hook(hook.get().is_some()).ok();
            self.set_memory_limit(limit);
        }
    }
}
