//! What `c-macros/macros.c` defines.

use c_macros as _;
use lua_sys::{lua_CFunction, lua_Number, lua_State, luaL_Buffer, luaL_Reg, va_list};
use std::ffi::{c_char, c_int, c_long};

unsafe extern "C-unwind" {
    #[link_name = "c_lua_upvalueindex"]
    pub fn lua_upvalueindex(n: c_int) -> c_int;
    #[link_name = "c_lua_pop"]
    pub fn lua_pop(l: *mut lua_State, n: c_int);
    #[link_name = "c_lua_newtable"]
    pub fn lua_newtable(l: *mut lua_State);
    #[link_name = "c_lua_register"]
    pub fn lua_register(l: *mut lua_State, name: *const c_char, f: lua_CFunction);
    #[link_name = "c_lua_pushcfunction"]
    pub fn lua_pushcfunction(l: *mut lua_State, f: lua_CFunction);
    #[link_name = "c_lua_strlen"]
    pub fn lua_strlen(l: *mut lua_State, idx: c_int) -> usize;
    #[link_name = "c_lua_isfunction"]
    pub fn lua_isfunction(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_lua_istable"]
    pub fn lua_istable(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_lua_islightuserdata"]
    pub fn lua_islightuserdata(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_lua_isnil"]
    pub fn lua_isnil(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_lua_isboolean"]
    pub fn lua_isboolean(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_lua_isthread"]
    pub fn lua_isthread(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_lua_isnone"]
    pub fn lua_isnone(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_lua_isnoneornil"]
    pub fn lua_isnoneornil(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_lua_setglobal"]
    pub fn lua_setglobal(l: *mut lua_State, name: *const c_char);
    #[link_name = "c_lua_getglobal"]
    pub fn lua_getglobal(l: *mut lua_State, name: *const c_char);
    #[link_name = "c_lua_tostring"]
    pub fn lua_tostring(l: *mut lua_State, idx: c_int) -> *const c_char;
    #[link_name = "c_lua_open"]
    pub fn lua_open() -> *mut lua_State;
    #[link_name = "c_lua_getregistry"]
    pub fn lua_getregistry(l: *mut lua_State);
    #[link_name = "c_lua_getgccount"]
    pub fn lua_getgccount(l: *mut lua_State) -> c_int;
    #[link_name = "c_luaL_getn"]
    pub fn luaL_getn(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_luaI_openlib"]
    pub fn luaI_openlib(l: *mut lua_State, name: *const c_char, list: *const luaL_Reg, n: c_int);
    #[link_name = "c_luaL_argcheck"]
    pub fn luaL_argcheck(l: *mut lua_State, ok: c_int, idx: c_int, text: *const c_char);
    #[link_name = "c_luaL_checkstring"]
    pub fn luaL_checkstring(l: *mut lua_State, idx: c_int) -> *const c_char;
    #[link_name = "c_luaL_optstring"]
    pub fn luaL_optstring(l: *mut lua_State, idx: c_int, def: *const c_char) -> *const c_char;
    #[link_name = "c_luaL_checkint"]
    pub fn luaL_checkint(l: *mut lua_State, idx: c_int) -> c_int;
    #[link_name = "c_luaL_optint"]
    pub fn luaL_optint(l: *mut lua_State, idx: c_int, def: c_int) -> c_int;
    #[link_name = "c_luaL_checklong"]
    pub fn luaL_checklong(l: *mut lua_State, idx: c_int) -> c_long;
    #[link_name = "c_luaL_optlong"]
    pub fn luaL_optlong(l: *mut lua_State, idx: c_int, def: c_long) -> c_long;
    #[link_name = "c_luaL_typename"]
    pub fn luaL_typename(l: *mut lua_State, idx: c_int) -> *const c_char;
    #[link_name = "c_luaL_dofile"]
    pub fn luaL_dofile(l: *mut lua_State, path: *const c_char) -> c_int;
    #[link_name = "c_luaL_dostring"]
    pub fn luaL_dostring(l: *mut lua_State, code: *const c_char) -> c_int;
    #[link_name = "c_luaL_getmetatable"]
    pub fn luaL_getmetatable(l: *mut lua_State, name: *const c_char);
    #[link_name = "c_luaL_addchar"]
    pub fn luaL_addchar(b: *mut luaL_Buffer, c: c_char);
    #[link_name = "c_luaL_putchar"]
    pub fn luaL_putchar(b: *mut luaL_Buffer, c: c_char);
    #[link_name = "c_luaL_addsize"]
    pub fn luaL_addsize(b: *mut luaL_Buffer, n: usize);
    #[link_name = "c_lua_ref"]
    pub fn lua_ref(l: *mut lua_State, lock: c_int) -> c_int;
    #[link_name = "c_lua_unref"]
    pub fn lua_unref(l: *mut lua_State, key: c_int);
    #[link_name = "c_lua_getref"]
    pub fn lua_getref(l: *mut lua_State, key: c_int);
    /// Pushes the literal `"a\0b"`.
    pub fn c_lua_pushliteral(l: *mut lua_State);
    #[link_name = "c_luaL_setn"]
    pub fn luaL_setn(l: *mut lua_State, idx: c_int, n: c_int);
    #[link_name = "c_luaL_opt"]
    pub fn luaL_opt(
        l: *mut lua_State,
        check: unsafe extern "C-unwind" fn(*mut lua_State, c_int) -> lua_Number,
        idx: c_int,
        def: lua_Number,
    ) -> lua_Number;

    pub fn c_with_va_list(
        next: unsafe extern "C-unwind" fn(*mut lua_State, *const c_char, va_list),
        l: *mut lua_State,
        format: *const c_char,
        ...
    );
    pub safe static c_debug_layout: [usize; 6];
    pub safe static c_buffer_layout: [usize; 5];
}

pub unsafe fn lua_pushliteral(l: *mut lua_State, literal: &str) {
    assert_eq!(literal, "a\0b", "C can only push the literal that it was compiled with");
    unsafe { c_lua_pushliteral(l) }
}
