//! All of `lua-safe` but its engine layer. Depend on that crate, which exports everything here.
//!
//! This one declares the core's functions and does not link them. So Cargo compiles it while the C
//! compiler is still at work on the core.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
pub mod api;
mod borrow;
mod call;
pub mod callback;
mod chunk;
mod collector;
pub mod convert;
pub mod debug;
mod export;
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
mod owners;
#[cfg(feature = "snapshot")]
pub mod persist;
mod print;
mod raw;
mod recording;
mod scope;
#[cfg(feature = "snapshot")]
pub mod snapshot;
mod stack;
mod table;
mod thread;

/// The C API of the same core.
pub use lua_sys as sys;

pub use callback::{Callback, NotSend, Reply, Stateful, Suspend, Yield};
pub use chunk::Chunk;
pub use convert::{FromLua, Nil, ToLua, Variadic};
pub use handle::{Entries, Handle, Kind};
pub use lend::ContextBody;
pub use limits::Budget;
pub use lua::{LocalLua, Lua};
#[cfg(feature = "derive")]
pub use lua_safe_macros::{FromLua, ToLua, UserData, export, methods};
pub use modules::{ModuleSource, SearchPath};
pub use object::{Class, Keyed, Object, Resident, UserData};
pub use raw::{
    Any, Builder, Context, Error, ErrorKind, Function, Local, LuaString, Owned, Owner, Ref, RefMut,
    Result, Scope, Stack, Table, Thread, ThreadStatus, Type, Value,
};
pub use scope::{ScopeGuard, StackGuard};
pub use thread::Resumed;
