//! The plug-in, in apps with no window.

mod assets;
mod components;
mod game;
mod invaders;
mod life_cycle;
mod messages;
mod mods;
mod reloading;
mod snapshots;
mod swaps;
mod tools;
