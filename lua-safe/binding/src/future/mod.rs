//! Async functions that scripts call, and calls of scripts as futures. No runtime is assumed.
//!
//! An `async fn` or an async closure is registered like any [callback](crate::callback). To the
//! script it is a plain function, which suspends the whole call, through `pcall`, metamethods and
//! the script's own coroutines, until its future is ready.
//!
//! ```
//! use lua_safe::{Lua, Result};
//!
//! async fn fetch(level: String) -> Result<usize> {
//!     tokio::task::yield_now().await;
//!     Ok(level.len())
//! }
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<()> {
//!     let mut lua = Lua::new()?;
//!     lua.scope().register("fetch", fetch)?;
//!     let size: usize = lua.eval_async("return fetch('cave') + fetch('keep')").await?;
//!     assert_eq!(size, 8);
//!     Ok(())
//! }
//! ```
//!
//! # Async callbacks
//!
//! The parameters are owned and the future is `Send + 'static`, so no guard or borrow lives across
//! an `await`. An async closure is cloned for each call. A callback that needs a
//! [`Scope`](crate::Scope) or a `&str` first is a plain one that returns [`Await`].
//!
//! # Who can call one
//!
//! | Caller | The future is polled |
//! |---|---|
//! | [`Lua::call_async`](crate::Lua::call_async), [`Lua::eval_async`](crate::Lua::eval_async) | when it wakes its executor |
//! | an [`AsyncCall`], of which several can be in flight | at each [`poll`](AsyncCall::poll) |
//! | a task of the engine | once a frame |
//! | a coroutine that the host has resumed | at each resume |
//!
//! Anywhere else, and under a native call such as `table.sort`, the script gets an error, and the
//! future is never polled. Each poll is one call, with a [budget](crate::Budget) of its own.

mod call;
mod callback;

pub use call::{AsyncCall, LuaFuture};
pub use callback::Await;
