//! Finds mods on disk, and starts and stops them in the order of their dependencies.

mod api;
mod discovery;
mod handle;
mod lifecycle;
mod limits;
mod manifest;
mod order;
mod rollback;
mod snapshot;
mod state;

pub use handle::{Mod, ModStatus};
pub(super) use snapshot::{Grants, SavedMods};
pub use state::Mods;
pub(super) use state::{Installer, ModList};
