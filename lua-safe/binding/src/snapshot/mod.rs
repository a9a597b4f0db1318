//! Snapshots of all that scripts can observe.
//!
//! ```
//! let mut lua = lua_safe::Lua::new()?;
//! lua.scope().run("count = coroutine.wrap(function() for i = 1, 9 do coroutine.yield(i) end end)")?;
//!
//! let start = lua.snapshot()?;
//! assert_eq!(lua.scope().eval::<i32>("count()  return count()")?, 2);
//! lua.restore(&start)?;
//! assert_eq!(lua.scope().eval::<i32>("return count()")?, 1);
//! # Ok::<(), lua_safe::Error>(())
//! ```

mod memory;
mod parts;

pub use memory::Snapshot;
pub use parts::Rollback;
