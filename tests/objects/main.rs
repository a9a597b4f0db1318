//! Rust objects in scripts.

mod builder;
mod classes;
mod derived;
mod lifetimes;
mod ownership;
mod soundness;
mod worlds;
mod writes;
