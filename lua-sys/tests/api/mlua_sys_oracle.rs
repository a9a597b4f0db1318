//! Signatures and constants agree with mlua-sys, whose declarations were written by hand.

use std::any::{type_name, type_name_of_val};
use std::ffi::CStr;
use std::hint::black_box;
use std::mem::offset_of;

/// A type's name without module paths, and with `isize` spelt as mlua-sys spells it.
fn plain(name: &str) -> String {
    let pieces = name.split_inclusive([' ', '(', '<']);
    let joined: String = pieces.map(|piece| piece.rsplit("::").next().unwrap()).collect();
    joined.replace("isize", &format!("i{}", isize::BITS))
}

/// Lists `(name, our type, their type)`. `as` gives their name where it is not C's.
macro_rules! signatures {
    ($(fn $parameters:tt: $($name:ident $(as $theirs:ident)?),+;)*) => {
        vec![$($(signatures!(@one $parameters $name $($theirs)? $name)),+),*]
    };
    (@one $parameters:tt $ours:ident $theirs:ident $($unused:ident)?) => {{
        // `black_box` makes the linker resolve the symbol.
        let ours = black_box(lua_sys::$ours as unsafe extern "C-unwind" fn $parameters -> _);
        let theirs = mlua_sys::$theirs as unsafe extern "C-unwind" fn $parameters -> _;
        (stringify!($ours), type_name_of_val(&ours), type_name_of_val(&theirs))
    }};
}

fn shared_functions() -> Vec<(&'static str, &'static str, &'static str)> {
    signatures! {
        fn():
            luaL_newstate;
        fn(_):
            lua_close, lua_newthread, lua_gettop, lua_pushnil, lua_pushthread, lua_status,
            lua_gethook, lua_gethookmask, lua_gethookcount, luaL_prepbuffer, luaL_addvalue,
            luaL_pushresult, luaopen_base, luaopen_table, luaopen_io, luaopen_os, luaopen_string,
            luaopen_math, luaopen_debug, luaopen_package, luaL_openlibs;
        fn(_, _):
            lua_newstate, lua_settop, lua_pushvalue, lua_remove, lua_insert, lua_replace,
            lua_checkstack, lua_isnumber, lua_isstring, lua_iscfunction, lua_isuserdata, lua_type,
            lua_typename, lua_tonumber, lua_tointeger as lua_tointeger_, lua_toboolean, lua_objlen,
            lua_tocfunction, lua_touserdata, lua_tothread, lua_topointer, lua_pushnumber,
            lua_pushinteger, lua_pushstring as lua_pushstring_, lua_pushboolean,
            lua_pushlightuserdata, lua_gettable as lua_gettable_, lua_rawget as lua_rawget_,
            lua_newuserdata, lua_getmetatable, lua_getfenv, lua_settable, lua_rawset,
            lua_setmetatable, lua_setfenv, lua_yield, lua_resume as lua_resume_, lua_next,
            lua_concat, lua_getallocf, luaL_checknumber, luaL_checkinteger, luaL_checkany,
            luaL_newmetatable as luaL_newmetatable_, luaL_where, luaL_ref, luaL_loadfile,
            luaL_loadstring, luaL_buffinit, luaL_addstring;
        fn(_, _, _):
            lua_xmove, lua_equal, lua_rawequal, lua_lessthan, lua_tolstring,
            lua_pushlstring as lua_pushlstring_, lua_pushcclosure, lua_getfield as lua_getfield_,
            lua_rawgeti as lua_rawgeti_, lua_createtable, lua_setfield, lua_rawseti as lua_rawseti_,
            lua_call, lua_cpcall, lua_dump as lua_dump_, lua_gc, lua_setallocf, lua_getstack,
            lua_getinfo, lua_getlocal, lua_setlocal, lua_getupvalue, lua_setupvalue, luaL_register,
            luaL_getmetafield as luaL_getmetafield_, luaL_callmeta, luaL_typerror, luaL_argerror,
            luaL_checklstring, luaL_optnumber, luaL_optinteger, luaL_checkstack as luaL_checkstack_,
            luaL_checktype, luaL_checkudata, luaL_unref, luaL_addlstring;
        fn(_, _, _, _):
            lua_pcall, lua_load, lua_sethook, luaL_optlstring, luaL_checkoption, luaL_loadbuffer,
            luaL_gsub, luaL_findtable;
        fn(_, _, ...):
            lua_pushfstring, luaL_error;
    }
}

/// The name of every function whose address this executable takes from lua-sys.
pub fn linked_functions() -> Vec<&'static str> {
    let others = black_box([
        // mlua-sys lacks these,
        ("lua_pushvfstring", lua_sys::lua_pushvfstring as *const ()),
        ("lua_setlevel", lua_sys::lua_setlevel as *const ()),
        ("luaL_openlib", lua_sys::luaL_openlib as *const ()),
        // wraps this one,
        ("lua_error", lua_sys::lua_error as *const ()),
        // and does not allow for the null that this one returns for a new state.
        ("lua_atpanic", lua_sys::lua_atpanic as *const ()),
    ]);
    let shared = shared_functions().into_iter().map(|(name, ..)| name);
    shared.chain(others.map(|(name, _)| name)).collect()
}

#[test]
fn functions_have_the_same_signatures() {
    for (name, ours, theirs) in shared_functions() {
        assert_eq!(plain(ours), plain(theirs), "{name}");
    }
}

#[test]
fn aliases_name_the_same_types() {
    macro_rules! same {
        ($($name:ident),*) => {$(
            assert_eq!(plain(type_name::<lua_sys::$name>()), plain(type_name::<mlua_sys::$name>()));
        )*};
    }
    same! { lua_Number, lua_Integer, lua_CFunction, lua_Reader, lua_Writer, lua_Alloc, lua_Hook }
}

#[test]
fn structs_have_the_same_layout() {
    macro_rules! same {
        ($($name:ident: $($field:ident),+;)*) => {$(
            assert_eq!(size_of::<lua_sys::$name>(), size_of::<mlua_sys::$name>());
            $(assert_eq!(offset_of!(lua_sys::$name, $field), offset_of!(mlua_sys::$name, $field));)+
        )*};
    }
    same! {
        lua_Debug: event, name, namewhat, what, source, currentline, nups, linedefined,
            lastlinedefined, short_src;
        luaL_Reg: name, func;
        luaL_Buffer: p, lvl, L, buffer;
    }
}

#[test]
fn numbers_have_the_same_values() {
    macro_rules! same {
        ($($name:ident),*;) => {$(
            assert_eq!(lua_sys::$name, mlua_sys::$name, stringify!($name));
        )*};
    }
    same! {
        LUA_MULTRET, LUA_REGISTRYINDEX, LUA_ENVIRONINDEX, LUA_GLOBALSINDEX, LUA_YIELD, LUA_ERRRUN,
        LUA_ERRSYNTAX, LUA_ERRMEM, LUA_ERRERR, LUA_TNONE, LUA_TNIL, LUA_TBOOLEAN,
        LUA_TLIGHTUSERDATA, LUA_TNUMBER, LUA_TSTRING, LUA_TTABLE, LUA_TFUNCTION, LUA_TUSERDATA,
        LUA_TTHREAD, LUA_MINSTACK, LUA_GCSTOP, LUA_GCRESTART, LUA_GCCOLLECT, LUA_GCCOUNT,
        LUA_GCCOUNTB, LUA_GCSTEP, LUA_GCSETPAUSE, LUA_GCSETSTEPMUL, LUA_HOOKCALL, LUA_HOOKRET,
        LUA_HOOKLINE, LUA_HOOKCOUNT, LUA_MASKCALL, LUA_MASKRET, LUA_MASKLINE, LUA_MASKCOUNT,
        LUA_ERRFILE, LUA_NOREF, LUA_REFNIL, LUAL_BUFFERSIZE;
    }
    assert_eq!(lua_sys::LUA_HOOKTAILRET, mlua_sys::LUA_HOOKTAILCALL);
}

#[test]
fn strings_have_the_same_values() {
    macro_rules! same {
        ($($name:ident),*;) => {$(
            assert_eq!(lua_sys::$name, unsafe { CStr::from_ptr(mlua_sys::$name) });
        )*};
    }
    same! {
        LUA_COLIBNAME, LUA_TABLIBNAME, LUA_IOLIBNAME, LUA_OSLIBNAME, LUA_STRLIBNAME,
        LUA_MATHLIBNAME, LUA_DBLIBNAME, LUA_LOADLIBNAME;
    }
    assert_eq!(lua_sys::LUA_SIGNATURE.to_bytes(), mlua_sys::LUA_SIGNATURE);
}
