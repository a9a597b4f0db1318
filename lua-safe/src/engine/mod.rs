//! What a game builds on a binding: tasks, hooks, events, script objects and script files.

#![forbid(unsafe_code)]

mod resources;
mod sink;
mod tasks;

#[cfg(feature = "zip")]
pub use resources::ZipPackage;
pub use resources::{Embedded, Folder, PendingCall, Resource, Resources, ScriptFunction, Source};
pub use sink::{ErrorSink, Failure};
pub use tasks::{Task, TaskInfo, TaskStatus, Tasks, Waiting};
