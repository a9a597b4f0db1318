//! Running a changed file again while the game keeps its state. `docs/reloading.md` has the model.
//!
//! The work is done in Lua, on plain tables, so that it counts against the memory limit, goes back
//! with a snapshot and can be written into one.
//!
//! | Folder | Does |
//! |---|---|
//! | `record/` | records what each file's top level reads, writes and makes |
//! | `replay/` | runs edited files again on the state of their time, and pairs new objects with old |
//! | `merge/` | brings the differences into the game |
//! | `parts/` | connects hooks, subscriptions, script objects and tasks |

mod files;
mod integration;
mod journal;
mod program;
mod reloader;
mod report;
mod snapshot;
#[cfg(feature = "watch")]
mod watcher;

pub use journal::{Journal, JournalPage};
pub use reloader::Reloader;
pub use report::{ReloadNote, ReloadReport};
#[cfg(feature = "watch")]
pub use watcher::Watcher;
