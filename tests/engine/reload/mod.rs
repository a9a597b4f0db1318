//! Running changed files again.

mod cases;
mod engine;
mod files;
mod limits;
mod scenarios;
mod snapshots;
mod values;
mod watcher;
