//! The macros of `lua.h`, in its order. Each passes its caller's promises on to the API.

use crate::*;
use core::ptr;

/// The pseudo-index of the running C function's upvalue `i`, counted from 1.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub const fn lua_upvalueindex(i: c_int) -> c_int {
    LUA_GLOBALSINDEX - i
}

/// Drops the top `n` values.
///
/// `[-n, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_pop(L: *mut lua_State, n: c_int) {
    unsafe { lua_settop(L, -n - 1) }
}

/// Pushes an empty table.
///
/// `[-0, +1, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn lua_newtable(L: *mut lua_State) {
    unsafe { lua_createtable(L, 0, 0) }
}

/// Sets the global `name` to `f`.
///
/// `[-0, +0, e]` Can raise any error.
#[inline]
pub unsafe fn lua_register(L: *mut lua_State, name: *const c_char, f: lua_CFunction) {
    unsafe {
        lua_pushcfunction(L, f);
        lua_setglobal(L, name);
    }
}

/// Pushes `f`, with no upvalues.
///
/// `[-0, +1, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn lua_pushcfunction(L: *mut lua_State, f: lua_CFunction) {
    unsafe { lua_pushcclosure(L, f, 0) }
}

/// The older name of [`lua_objlen`].
///
/// `[-0, +0, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn lua_strlen(L: *mut lua_State, idx: c_int) -> usize {
    unsafe { lua_objlen(L, idx) }
}

/// 1 for a Lua or C function, else 0.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_isfunction(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { c_int::from(lua_type(L, idx) == LUA_TFUNCTION) }
}

/// 1 for a table, else 0.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_istable(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { c_int::from(lua_type(L, idx) == LUA_TTABLE) }
}

/// 1 for a light userdata, else 0.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_islightuserdata(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { c_int::from(lua_type(L, idx) == LUA_TLIGHTUSERDATA) }
}

/// 1 for `nil`, else 0.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_isnil(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { c_int::from(lua_type(L, idx) == LUA_TNIL) }
}

/// 1 for a boolean, else 0.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_isboolean(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { c_int::from(lua_type(L, idx) == LUA_TBOOLEAN) }
}

/// 1 for a coroutine, else 0.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_isthread(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { c_int::from(lua_type(L, idx) == LUA_TTHREAD) }
}

/// 1 for an index that holds no value, else 0.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_isnone(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { c_int::from(lua_type(L, idx) == LUA_TNONE) }
}

/// 1 for `nil` or an index that holds no value, else 0.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_isnoneornil(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { c_int::from(matches!(lua_type(L, idx), LUA_TNONE | LUA_TNIL)) }
}

/// Pushes a copy of a string or byte string, with any NULs in it.
///
/// `[-0, +1, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn lua_pushliteral(L: *mut lua_State, s: &(impl AsRef<[u8]> + ?Sized)) {
    let bytes = s.as_ref();
    unsafe { lua_pushlstring(L, bytes.as_ptr().cast(), bytes.len()) }
}

/// Pops a value into the global `name`, with `__newindex`.
///
/// `[-1, +0, e]` Can raise any error.
#[inline]
pub unsafe fn lua_setglobal(L: *mut lua_State, name: *const c_char) {
    unsafe { lua_setfield(L, LUA_GLOBALSINDEX, name) }
}

/// Pushes the global `name`, with `__index`.
///
/// `[-0, +1, e]` Can raise any error.
#[inline]
pub unsafe fn lua_getglobal(L: *mut lua_State, name: *const c_char) {
    unsafe { lua_getfield(L, LUA_GLOBALSINDEX, name) }
}

/// [`lua_tolstring`] without the length.
///
/// `[-0, +0, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn lua_tostring(L: *mut lua_State, idx: c_int) -> *const c_char {
    unsafe { lua_tolstring(L, idx, ptr::null_mut()) }
}

/// The older name of [`luaL_newstate`].
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_open() -> *mut lua_State {
    unsafe { luaL_newstate() }
}

/// Pushes the registry.
///
/// `[-0, +1, -]` Never raises.
#[inline]
pub unsafe fn lua_getregistry(L: *mut lua_State) {
    unsafe { lua_pushvalue(L, LUA_REGISTRYINDEX) }
}

/// The memory in use, in whole KiB.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn lua_getgccount(L: *mut lua_State) -> c_int {
    unsafe { lua_gc(L, LUA_GCCOUNT, 0) }
}

/// The older name of [`lua_Reader`].
pub type lua_Chunkreader = lua_Reader;

/// The older name of [`lua_Writer`].
pub type lua_Chunkwriter = lua_Writer;
