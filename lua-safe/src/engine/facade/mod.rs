//! [`Engine`], which holds all the other parts. None of them imports it.

mod engine;
mod frame;
mod loader;
mod mods;

pub use engine::Engine;
