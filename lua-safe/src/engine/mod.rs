//! What a game builds on a binding: tasks, hooks, events, script objects and script files.

#![forbid(unsafe_code)]

mod sink;

pub use sink::{ErrorSink, Failure};
