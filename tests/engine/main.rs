//! The engine layer, through its public API.

mod failures;
mod sink;
mod tasks;
