//! Snapshots as bytes, which another process can go on from, and the checksum of a state.
//!
//! ```
//! use lua_safe::{Lua, Result};
//!
//! fn new_game() -> Result<Lua> {
//!     let mut lua = Lua::new()?;
//!     lua.scope().register("double", |n: i32| 2 * n)?;
//!     Ok(lua)
//! }
//!
//! let mut lua = new_game()?;
//! lua.scope().run("count = coroutine.wrap(function() for i = 1, 9 do coroutine.yield(double(i)) end end)")?;
//! assert_eq!(lua.scope().eval::<i32>("return count()")?, 2);
//! let bytes = lua.scope().write_snapshot(b"")?;
//!
//! let mut later = new_game()?;
//! later.scope().read_snapshot(&bytes)?;
//! assert_eq!(later.scope().checksum()?, lua.scope().checksum()?);
//! assert_eq!(later.scope().eval::<i32>("return count()")?, 4);
//! # Ok::<(), lua_safe::Error>(())
//! ```
//!
//! A snapshot has all that scripts can reach, and of what is the host's only a name.
//!
//! | Of the host's | Is written as | Once the host has called |
//! |---|---|---|
//! | function or class | its name | [`register`](crate::Scope::register) or the like, or [`name_value`](crate::Scope::name_value) |
//! | object that Lua owns | its value | [`add_snapshot_class`](crate::Scope::add_snapshot_class) |
//! | shared or keyed object | its id | [`add_snapshot_ids`](crate::Scope::add_snapshot_ids) |
//! | [`Owned`](crate::Owned) | its name and its value | [`name_handle`](crate::Scope::name_handle) |
//! | mod | its name and its globals | [`set_owner_name`](crate::Scope::set_owner_name), or else by its order |

mod catalog;
mod codecs;
mod compare;
mod document;
mod externals;
mod graph;
mod handles;
mod mods;
mod names;
mod outline;
mod parts;
mod paths;
mod read;
mod revive;
mod survey;
mod wire;
mod write;

pub use compare::Difference;
pub use document::host_data;
#[doc(hidden)]
pub use graph::{Graph, Reference, Via};
pub use mods::{SavedMod, saved_mods};
pub use outline::Outline;
#[doc(hidden)]
pub use parts::{Export, Import, Part};
#[doc(hidden)]
pub use paths::Path;
