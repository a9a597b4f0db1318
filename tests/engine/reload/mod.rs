//! Running changed files again.

mod cases;
mod engine;
mod files;
mod journal;
mod limits;
mod scenarios;
mod snapshots;
mod values;
mod watcher;
