//! Running a changed file again while the game keeps its state.
//!
//! When a file first runs, the initial value of each of its variables is recorded (`initial_values`).
//! A reload backs up the scripts' state (`backup`), runs the new text in place, compares each
//! variable's new initial value with its old one (`merge`), and updates every reference so that it
//! points at the value that is kept (`replace`).

mod backup;
mod initial_values;
mod integration;
mod key;
mod merge;
mod once;
mod recording;
mod reloader;
mod replace;
mod run;
mod script;
mod side_effects;
mod update;
mod walk;
#[cfg(feature = "watch")]
mod watcher;

pub use reloader::Reloader;
#[cfg(feature = "watch")]
pub use watcher::Watcher;
