//! Reflected values in Lua, and Lua's values as reflected ones.

pub(crate) mod build;
pub(crate) mod entity;
pub(crate) mod opaque;
pub(crate) mod plain;
pub(crate) mod read;
pub(crate) mod reference;
pub(crate) mod reflected;
pub(crate) mod related;
pub(crate) mod swap;
pub(crate) mod vectors;
pub(crate) mod write;
