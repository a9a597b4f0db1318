//! `derive(ToLua, FromLua)`.

mod describe;
mod live;
mod read;
mod shape;
mod write;

pub use live::live;
pub use read::from_lua;
pub use write::to_lua;
