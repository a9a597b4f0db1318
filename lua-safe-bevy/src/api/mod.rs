//! What scripts call: `world`, and the methods of entities.

mod components;
mod entity;
pub(crate) mod messages;
pub(crate) mod query;
pub(crate) mod reload;
pub(crate) mod world;
