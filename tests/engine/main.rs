//! The engine layer, through its public API.

mod debugging;
mod dispatch;
mod failures;
mod futures;
mod game_folder;
mod reload_engine;
mod reload_files;
mod reload_values;
mod resources;
mod saves;
mod scripts;
mod sink;
mod tasks;
mod values;
