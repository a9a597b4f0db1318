//! A debugger for scripts, which editors drive through the Debug Adapter Protocol.
//!
//! It works in the sandbox and under the limits, and scripts need no line for it. The manual's page
//! on debugging has the settings for editors.
//!
//! ```no_run
//! use lua_safe::Lua;
//! use lua_safe::debugger::Debugger;
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! Debugger::listen(&mut s, 4711)?;
//! s.run_file("main.lua")?;
//! # Ok::<(), lua_safe::Error>(())
//! ```

// Two threads take part. The client's thread reads requests (`listener`, `server`), and answers those
// that need no Lua. It hands the others to the game's thread (`session`), which runs inside an event
// of the state (`watcher`, `stop`).

mod breakpoints;
mod evaluate;
mod handle;
mod listener;
mod secret;
mod server;
mod session;
mod sources;
mod steps;
mod stop;
mod threads;
mod values;
mod variables;
mod watcher;
mod wire;

pub use handle::Debugger;
#[doc(hidden)]
pub use session::{Launch, Launcher};
