//! Running changed files again.

mod engine;
mod files;
mod values;
