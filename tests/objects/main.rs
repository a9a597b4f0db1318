//! Rust objects in scripts.

mod builder;
mod classes;
