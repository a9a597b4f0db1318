//! Tasks: script functions that can wait for time, frames or a signal.
//!
//! `schedule` has the lists of waiting tasks, `run` resumes their coroutines, and `script` has the
//! functions that scripts call. The host's methods are in `start`, `control`, `owner`, `environment`
//! and `list`.

mod clock;
mod control;
#[cfg(feature = "debugger")]
mod debugging;
mod definitions;
mod environment;
mod gate;
mod handle;
mod list;
mod owner;
mod resume;
mod rollback;
mod run;
mod schedule;
mod scheduler;
mod script;
mod signal;
mod signal_waiters;
mod snapshot;
mod start;
mod suspend;
mod task;
mod tracker;
mod wait_queue;

pub use list::{TaskInfo, Waiting};
pub use scheduler::Tasks;
pub use task::{Task, TaskStatus};
pub(super) use tracker::{Call, CallTracker};
