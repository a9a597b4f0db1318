//! Links the system's Lua 5.1 or LuaJIT. Use it through the feature `system` of `lua-sys`.
//!
//! It is a crate of its own so that other users of `lua-sys` do not wait for a build script.
#![no_std]

/// Why nothing is linked, if so. `lua-sys` makes that a compile error where it needs the library.
pub const PROBLEM: Option<&str> = option_env!("LUA51_SYSTEM_PROBLEM");
