//! What hooks, events and script objects have in common.
//!
//! A *handler* is a script's function that the engine calls: a hook, an event subscription, or a
//! method of a script object. The loops that call handlers, and the lists that hold them, are written
//! in Lua. That way a phase of the frame enters Lua only once, and the collector sees everything that
//! scripts have registered.
//!
//! Each part loads its Lua module with [`Dispatcher::load`], and calls into it with
//! [`Dispatcher::call`]. A module is a chunk that gets two arguments: `host`, a table of Rust
//! functions, and `modules`, the modules that were loaded before it.

mod arguments;
mod dispatcher;
mod errors;
mod host_functions;
mod owners;

pub(super) use arguments::{object, objects};
pub(super) use dispatcher::Dispatcher;
