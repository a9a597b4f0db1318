//! All of `lua-safe` but its engine layer. Depend on that crate, which exports everything here.
//!
//! This one declares the core's functions and does not link them. So Cargo compiles it while the C
//! compiler is still at work on the core.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
pub mod api;
mod by_name;
mod call;
pub mod callback;
mod chunk;
mod collector;
pub mod convert;
pub mod debug;
mod error;
#[cfg(feature = "async")]
pub mod future;
mod handle;
mod lend;
pub mod limits;
mod lua;
#[cfg(feature = "glam")]
mod math;
mod mods;
mod modules;
mod nearest;
pub mod object;
mod owned;
mod print;
mod raw;
mod scope;
mod stack;
mod state;
mod table;
mod thread;
mod value;

/// The C API of the same core.
pub use lua_sys as sys;

pub use callback::{Callback, NotSend, Reply, Stateful, Suspend, Yield};
pub use chunk::Chunk;
pub use convert::{FromLua, Nil, ToLua, Variadic};
pub use error::{Error, ErrorKind, Result};
pub use handle::{Any, Function, Handle, Kind, Local, LuaString, Table, Thread};
pub use lend::ContextBody;
pub use limits::Budget;
pub use lua::{Builder, LocalLua, Lua};
#[cfg(feature = "derive")]
pub use lua_safe_macros::{FromLua, ToLua, UserData, export, methods};
pub use modules::{ModuleSource, SearchPath};
pub use object::{Class, Keyed, Object, Resident, UserData};
pub use owned::Owned;
pub use raw::{Context, Ref, RefMut, Scope, Stack};
pub use scope::ScopeGuard;
pub use stack::StackGuard;
pub use table::Entries;
pub use thread::{Resumed, ThreadStatus};
pub use value::{Type, Value};
