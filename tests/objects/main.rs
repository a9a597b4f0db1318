//! Rust objects in scripts.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate test_in_node;

mod builder;
mod cells;
mod classes;
mod collections;
mod derived;
mod futures;
mod heap;
mod iteration;
mod lifetimes;
mod ownership;
mod pointers;
mod soundness;
mod stand_ins;
mod worlds;
mod writes;
