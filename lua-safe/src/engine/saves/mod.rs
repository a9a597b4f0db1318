//! Saves and network updates of script objects.
//!
//! `capture` turns the objects into a `format::Document`, `format` writes and reads its bytes, and
//! `restore` turns a document back into objects.

mod api;
mod capture;
mod format;
mod host_names;
mod meter;
mod path;
mod restore;
mod state;

pub use state::Saves;
