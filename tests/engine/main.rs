//! The engine layer, through its public API. The modules follow the folders of `lua-safe/src/engine`.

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
mod reload;
mod resources;
mod rollback;
mod saves;
mod scripts;
mod sink;
mod support;
mod tasks;
mod tracebacks;
mod values;
