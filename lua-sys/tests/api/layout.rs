//! What differs between targets agrees with this target's C compiler.

use crate::c;
use lua_sys::*;
use std::ffi::{CStr, c_char};
use std::mem::offset_of;

#[test]
fn lua_debug_is_laid_out_as_in_c() {
    let layout = [
        size_of::<lua_Debug>(),
        offset_of!(lua_Debug, name),
        offset_of!(lua_Debug, currentline),
        offset_of!(lua_Debug, short_src),
        offset_of!(lua_Debug, i_ci),
        LUA_IDSIZE,
    ];
    assert_eq!(layout, c::c_debug_layout);
}

#[test]
fn a_buffer_is_laid_out_as_in_c() {
    let layout = [
        size_of::<luaL_Buffer>(),
        offset_of!(luaL_Buffer, lvl),
        offset_of!(luaL_Buffer, L),
        offset_of!(luaL_Buffer, buffer),
        LUAL_BUFFERSIZE,
    ];
    assert_eq!(layout, c::c_buffer_layout);
}

#[test]
fn a_va_list_from_c_can_be_passed_on() {
    unsafe extern "C-unwind" fn push(l: *mut lua_State, format: *const c_char, list: va_list) {
        unsafe { lua_pushvfstring(l, format, list) };
    }

    unsafe {
        let l = luaL_newstate();
        // More arguments than any target passes in registers.
        let format = c"%s %f %d%d%d%d%d%d%d%d".as_ptr();
        c::c_with_va_list(push, l, format, c"hp".as_ptr(), 2.5, 1, 2, 3, 4, 5, 6, 7, 8);
        assert_eq!(CStr::from_ptr(lua_tostring(l, -1)), c"hp 2.5 12345678");
        lua_close(l);
    }
}
