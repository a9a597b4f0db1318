//! The declarations of `lualib.h`.

// Written by lua-sys/generate, with the text of its docs/lualib.txt. Do not edit.

use crate::*;

/// The registry field that holds the metatable of `io` files.
pub const LUA_FILEHANDLE: &CStr = c"FILE*";
/// The global that holds the coroutine library.
pub const LUA_COLIBNAME: &CStr = c"coroutine";

unsafe extern "C-unwind" {
    /// Opens the basic functions and `coroutine`. Like each `luaopen_*`, it is a [`lua_CFunction`]:
    /// have Lua call it, with the name of the library as its argument.
    ///
    /// `[-0, +2, e]` Can raise any error.
    #[link_name = symbol!("luaopen_base")]
    pub fn luaopen_base(L: *mut lua_State) -> c_int;
}

/// The global that holds the table library.
pub const LUA_TABLIBNAME: &CStr = c"table";

unsafe extern "C-unwind" {
    /// Opens `table`. Call it through Lua, as [`luaopen_base`] says.
    ///
    /// `[-0, +1, e]` Can raise any error.
    #[link_name = symbol!("luaopen_table")]
    pub fn luaopen_table(L: *mut lua_State) -> c_int;
}

/// The global that holds the io library.
pub const LUA_IOLIBNAME: &CStr = c"io";

unsafe extern "C-unwind" {
    /// Opens `io`. Call it through Lua, as [`luaopen_base`] says.
    ///
    /// `[-0, +1, e]` Can raise any error.
    #[link_name = symbol!("luaopen_io")]
    pub fn luaopen_io(L: *mut lua_State) -> c_int;
}

/// The global that holds the os library.
pub const LUA_OSLIBNAME: &CStr = c"os";

unsafe extern "C-unwind" {
    /// Opens `os`. Call it through Lua, as [`luaopen_base`] says.
    ///
    /// `[-0, +1, e]` Can raise any error.
    #[link_name = symbol!("luaopen_os")]
    pub fn luaopen_os(L: *mut lua_State) -> c_int;
}

/// The global that holds the string library.
pub const LUA_STRLIBNAME: &CStr = c"string";

unsafe extern "C-unwind" {
    /// Opens `string`. Call it through Lua, as [`luaopen_base`] says.
    ///
    /// `[-0, +1, e]` Can raise any error.
    #[link_name = symbol!("luaopen_string")]
    pub fn luaopen_string(L: *mut lua_State) -> c_int;
}

/// The global that holds the math library.
pub const LUA_MATHLIBNAME: &CStr = c"math";

unsafe extern "C-unwind" {
    /// Opens `math`. Call it through Lua, as [`luaopen_base`] says.
    ///
    /// `[-0, +1, e]` Can raise any error.
    #[link_name = symbol!("luaopen_math")]
    pub fn luaopen_math(L: *mut lua_State) -> c_int;
}

/// The global that holds the debug library.
pub const LUA_DBLIBNAME: &CStr = c"debug";

unsafe extern "C-unwind" {
    /// Opens `debug`. Call it through Lua, as [`luaopen_base`] says.
    ///
    /// `[-0, +1, e]` Can raise any error.
    #[link_name = symbol!("luaopen_debug")]
    pub fn luaopen_debug(L: *mut lua_State) -> c_int;
}

/// The global that holds the package library.
pub const LUA_LOADLIBNAME: &CStr = c"package";

unsafe extern "C-unwind" {
    /// Opens `package`, `require` and `module`. Call it through Lua, as [`luaopen_base`] says.
    ///
    /// `[-0, +1, e]` Can raise any error.
    #[link_name = symbol!("luaopen_package")]
    pub fn luaopen_package(L: *mut lua_State) -> c_int;
    /// Opens every standard library, with no sandbox.
    ///
    /// `[-0, +0, e]` Can raise any error.
    #[link_name = symbol!("luaL_openlibs")]
    pub fn luaL_openlibs(L: *mut lua_State);
}
