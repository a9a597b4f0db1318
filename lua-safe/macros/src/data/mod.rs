//! `derive(ToLua, FromLua)`.

mod describe;
mod read;
mod shape;
mod write;

pub use read::from_lua;
pub use write::to_lua;
