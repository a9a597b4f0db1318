//! Saves and network updates of script objects.
//!
//! `capture` turns the objects into a `format::Document`, with `walk` for the values in them, and
//! `format` writes and reads its bytes. `build` turns a document back into values and objects, and
//! `restore` runs their methods, with `leftovers.lua` for what those leave behind. `free_hooks.lua`
//! lists hooks, and `parting.lua` and `seats.lua` hold what `Stop` does to them against that list.
//! `waits.lua` lists waits, and `signals.lua` keeps the signals of `Stop` from moving tasks on.
//! `aliases` lists the variables that hold tables of `storage`, with `table_map` to find them, and `rejoin`
//! has them hold those again.
//! `mod_data` keeps the data of the mods that are off.
//!
//! All that scripts can change is in the Lua modules, so a snapshot or an undo covers it.

mod aliases;
mod api;
mod build;
mod build_classes;
mod build_objects;
mod capture;
mod claims;
mod classes;
mod contents;
mod environments;
mod first_seen;
mod format;
mod host_functions;
mod host_names;
mod kept;
mod meter;
mod mod_data;
mod path;
mod references;
mod rejoin;
mod restore;
mod state;
mod table_map;
mod walk;
mod walk_classes;
mod walk_objects;

pub use state::Saves;
