//! Rust objects in scripts.

mod builder;
mod classes;
mod collections;
mod derived;
mod futures;
mod heap;
mod iteration;
mod lifetimes;
mod ownership;
mod soundness;
mod worlds;
mod writes;
