//! The macros of `lauxlib.h`, in its order. Each passes its caller's promises on to the API.

use crate::*;
use core::ptr;

/// [`lua_objlen`], cast to a `c_int`.
///
/// `[-0, +0, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn luaL_getn(L: *mut lua_State, idx: c_int) -> c_int {
    unsafe { lua_objlen(L, idx) as c_int }
}

/// Does nothing: since 5.1 a table does not store its length.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn luaL_setn(_L: *mut lua_State, _idx: c_int, _n: c_int) {}

/// Another name of [`luaL_openlib`].
///
/// `[-nup, +(0|1), e]` Can raise any error.
#[inline]
pub unsafe fn luaI_openlib(
    L: *mut lua_State,
    libname: *const c_char,
    l: *const luaL_Reg,
    nup: c_int,
) {
    unsafe { luaL_openlib(L, libname, l, nup) }
}

/// Calls [`luaL_argerror`] if `cond` is `false` or 0.
///
/// `[-0, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn luaL_argcheck(
    L: *mut lua_State,
    cond: impl Into<c_int>,
    narg: c_int,
    extramsg: *const c_char,
) {
    if cond.into() == 0 {
        unsafe { luaL_argerror(L, narg, extramsg) };
    }
}

/// [`luaL_checklstring`] without the length.
///
/// `[-0, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn luaL_checkstring(L: *mut lua_State, narg: c_int) -> *const c_char {
    unsafe { luaL_checklstring(L, narg, ptr::null_mut()) }
}

/// [`luaL_optlstring`] without the length.
///
/// `[-0, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn luaL_optstring(L: *mut lua_State, narg: c_int, def: *const c_char) -> *const c_char {
    unsafe { luaL_optlstring(L, narg, def, ptr::null_mut()) }
}

/// [`luaL_checkinteger`], cast to a `c_int`: a value that does not fit wraps.
///
/// `[-0, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn luaL_checkint(L: *mut lua_State, narg: c_int) -> c_int {
    unsafe { luaL_checkinteger(L, narg) as c_int }
}

/// [`luaL_optinteger`], cast to a `c_int`: a value that does not fit wraps.
///
/// `[-0, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn luaL_optint(L: *mut lua_State, narg: c_int, def: c_int) -> c_int {
    unsafe { luaL_optinteger(L, narg, def as lua_Integer) as c_int }
}

/// [`luaL_checkinteger`], cast to a `c_long`: a value that does not fit wraps.
///
/// `[-0, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn luaL_checklong(L: *mut lua_State, narg: c_int) -> c_long {
    unsafe { luaL_checkinteger(L, narg) as c_long }
}

/// [`luaL_optinteger`], cast to a `c_long`: a value that does not fit wraps.
///
/// `[-0, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn luaL_optlong(L: *mut lua_State, narg: c_int, def: c_long) -> c_long {
    unsafe { luaL_optinteger(L, narg, def as lua_Integer) as c_long }
}

/// The name of the type of the value at `idx`, as a static string.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn luaL_typename(L: *mut lua_State, idx: c_int) -> *const c_char {
    unsafe { lua_typename(L, lua_type(L, idx)) }
}

/// Loads and runs a file. Returns 0 with its results pushed, or 1 (not a status) with the error
/// pushed.
///
/// `[-0, +?, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn luaL_dofile(L: *mut lua_State, filename: *const c_char) -> c_int {
    unsafe { c_int::from(luaL_loadfile(L, filename) != 0 || lua_pcall(L, 0, LUA_MULTRET, 0) != 0) }
}

/// Loads and runs a C string. Returns 0 with its results pushed, or 1 (not a status) with the
/// error pushed.
///
/// `[-0, +?, -]` Never raises.
#[inline]
pub unsafe fn luaL_dostring(L: *mut lua_State, s: *const c_char) -> c_int {
    unsafe { c_int::from(luaL_loadstring(L, s) != 0 || lua_pcall(L, 0, LUA_MULTRET, 0) != 0) }
}

/// Pushes the registry's field `tname`, where [`luaL_newmetatable`] keeps its table.
///
/// `[-0, +1, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn luaL_getmetatable(L: *mut lua_State, tname: *const c_char) {
    unsafe { lua_getfield(L, LUA_REGISTRYINDEX, tname) }
}

/// Gives `def` for an argument that is `nil` or absent, and otherwise what `check`, such as
/// [`luaL_checknumber`], makes of it.
///
/// `[-0, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn luaL_opt<T: Copy>(
    L: *mut lua_State,
    check: unsafe extern "C-unwind" fn(*mut lua_State, c_int) -> T,
    narg: c_int,
    def: T,
) -> T {
    unsafe { if lua_isnoneornil(L, narg) != 0 { def } else { check(L, narg) } }
}

/// Appends one byte.
///
/// `[-?, +?, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn luaL_addchar(B: *mut luaL_Buffer, c: c_char) {
    unsafe {
        let end = (&raw mut (*B).buffer).cast::<c_char>().add(LUAL_BUFFERSIZE);
        if (*B).p >= end {
            luaL_prepbuffer(B);
        }
        (*B).p.write(c);
        luaL_addsize(B, 1);
    }
}

/// The older name of [`luaL_addchar`].
///
/// `[-?, +?, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn luaL_putchar(B: *mut luaL_Buffer, c: c_char) {
    unsafe { luaL_addchar(B, c) }
}

/// Appends the `n` bytes that were written where [`luaL_prepbuffer`] pointed.
///
/// `[-0, +0, -]` Never raises.
#[inline]
pub unsafe fn luaL_addsize(B: *mut luaL_Buffer, n: usize) {
    unsafe { (*B).p = (*B).p.add(n) }
}

/// [`luaL_ref`] in the registry. A `lock` of `false` or 0 once asked for a weak reference, and
/// is now an error.
///
/// `[-1, +0, v]` Raises on purpose.
#[inline]
pub unsafe fn lua_ref(L: *mut lua_State, lock: impl Into<c_int>) -> c_int {
    unsafe {
        if lock.into() == 0 {
            lua_pushliteral(L, "unlocked references are obsolete");
            return lua_error(L);
        }
        luaL_ref(L, LUA_REGISTRYINDEX)
    }
}

/// [`luaL_unref`] in the registry.
///
/// `[-0, +0, m]` Can raise, since it allocates.
#[inline]
pub unsafe fn lua_unref(L: *mut lua_State, reference: c_int) {
    unsafe { luaL_unref(L, LUA_REGISTRYINDEX, reference) }
}

/// Pushes the value that [`lua_ref`] stored.
///
/// `[-0, +1, -]` Never raises.
#[inline]
pub unsafe fn lua_getref(L: *mut lua_State, reference: c_int) {
    unsafe { lua_rawgeti(L, LUA_REGISTRYINDEX, reference) }
}

/// The older name of [`luaL_Reg`].
pub type luaL_reg = luaL_Reg;
