//! Hooks, events and script objects. The loops and the bookkeeping are in the `.lua` files beside
//! this one, so that a phase enters Lua once, and the collector sees all that scripts have made.

mod callers;
mod dispatcher;
mod draw;
mod events;
mod hooks;
mod host;
mod objects;
mod staging;

pub(super) use dispatcher::Dispatcher;
pub use draw::{DrawBuffer, DrawCommand};
pub use events::{Events, Subscription};
pub use hooks::Hooks;
pub(super) use hooks::objects;
pub use objects::{ObjectInfo, ScriptClass, ScriptObjects};
