//! Where the scripts' time goes: by function, line, mod and callback, and by handler in each frame.
//!
//! ```
//! use lua_safe::profiler::Profiler;
//! use lua_safe::{Chunk, Lua};
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! let profiler = Profiler::start(&mut s)?;
//! s.run(Chunk::new("function think() for i = 1, 1e6 do end end think()").name("ai.lua"))?;
//! assert_eq!(profiler.profile().lines()[0].name, "ai.lua:1");
//! # Ok::<(), lua_safe::Error>(())
//! ```

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod files;
mod functions;
mod profile;
mod records;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub use files::Format;
pub use profile::{Cost, Profile};

use crate::{Result, Scope};
use functions::Functions;
use records::Records;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// Samples what one state runs. Clones share the samples, and any thread can read them.
///
/// It counts time on the wall clock, and only during the host's calls of scripts. It changes neither
/// what scripts see nor the work that budgets count, and a restored snapshot takes none of it back.
#[derive(Clone)]
pub struct Profiler(Arc<Records>);

/// The records that the state is sampled for.
#[derive(Default)]
struct Current(Mutex<Weak<Records>>);

fn current<R>(s: &Scope<'_>, work: impl FnOnce(&mut Weak<Records>) -> R) -> R {
    work(&mut s.singleton::<Current>().0.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Profiler {
    /// Starts to sample, and stops any other profiler of the state.
    pub fn start(s: &mut Scope<'_>) -> Result<Profiler> {
        let records = Arc::new(Records::new(Functions::with_libraries(s)?));
        current(s, |current| *current = Arc::downgrade(&records));
        s.set_recorder(Some(records.clone()));
        Ok(Profiler(records))
    }

    /// Stops sampling. The samples so far stay.
    pub fn stop(&self, s: &mut Scope<'_>) {
        if current(s, |current| current.as_ptr() == Arc::as_ptr(&self.0)) {
            current(s, std::mem::take);
            s.set_recorder(None);
        }
    }

    /// All that has been sampled since the start, or since [`clear`](Self::clear).
    pub fn profile(&self) -> Profile {
        self.0.profile()
    }

    /// Forgets the samples so far, such as those of loading.
    pub fn clear(&self) {
        self.0.clear();
    }

    /// The handlers of the last frame that has ended, costliest first.
    ///
    /// A handler is a function that the host or the engine has called: a hook, a subscription, a
    /// method or a task. It pays for all that it calls. Time is handed out in steps of some 75 µs, so
    /// a handler that takes less shows only in some frames.
    pub fn last_frame(&self) -> Vec<Cost> {
        self.0.last_frame()
    }

    /// Ends a frame. An engine does that itself, after its `post_update`.
    pub fn end_frame(&self) {
        self.0.end_frame();
    }
}

/// Ends the frame of the state's profiler, if it has one.
#[cfg(feature = "engine")]
pub(crate) fn end_frame(s: &Scope<'_>) {
    if let Some(records) = current(s, |current| current.upgrade()) {
        records.end_frame();
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler").finish_non_exhaustive()
    }
}
