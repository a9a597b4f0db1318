//! The engine layer, through its public API. The modules follow the folders of `lua-safe/src/engine`.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate test_in_node;

#[path = "../scripts/files.rs"]
mod files;

mod debugging;
mod draw;
mod events;
mod frame;
mod futures;
mod handlers;
mod hooks;
mod imports;
mod loader;
mod memory;
mod mods;
mod objects;
#[cfg(not(target_family = "wasm"))]
mod reload;
mod resources;
mod rollback;
mod saves;
mod scripts;
mod sink;
mod snapshots;
mod support;
mod tasks;
mod tools;
mod tracebacks;
mod values;
