//! Each macro does what its C expansion does: same result, same stack, same error.

use crate::observe::{SAMPLES, observe};
use lua_sys::LUA_REGISTRYINDEX;
use lua_sys::{
    LUA_GLOBALSINDEX, LUAL_BUFFERSIZE, lua_State, lua_close, lua_gettop, lua_newuserdata,
    lua_pushstring, lua_pushvalue, lua_rawgeti, lua_setfield, luaL_Buffer, luaL_Reg, luaL_buffinit,
    luaL_checknumber, luaL_prepbuffer, luaL_pushresult, luaL_ref,
};
use std::ffi::{CStr, CString, c_char, c_int, c_long};
use std::{mem::MaybeUninit, ptr};

/// Makes a test of each `name: for input in inputs => |l| body`. The body runs twice for each
/// input: `name` is the Rust function in one run, and the C expansion in the other.
macro_rules! cases {
    ($($name:ident: for $input:pat in $inputs:expr => |$l:pat_param| $body:expr;)*) => {
        /// The macros that have a case.
        pub const TESTED: &[&str] = &[$(stringify!($name)),*];

        mod does_what_c_does {
            use super::*;
            $(
                #[test]
                // `lua_upvalueindex` is unsafe only in C.
                #[allow(non_snake_case, unused_unsafe)]
                fn $name() {
                    for (number, $input) in $inputs.into_iter().enumerate() {
                        let in_rust = { use lua_sys::$name; observe(|$l| unsafe { $body }) };
                        let in_c = { use crate::c::$name; observe(|$l| unsafe { $body }) };
                        assert_eq!(in_rust, in_c, "input number {number}");
                    }
                }
            )*
        }
    };
}

cases! {
    lua_upvalueindex: for n in [1, 2, 255] => |_| lua_upvalueindex(n);
    lua_pop: for n in [0, 1, 5, SAMPLES] => |l| lua_pop(l, n);
    lua_newtable: for () in [()] => |l| lua_newtable(l);
    lua_register: for () in [()] => |l| lua_register(l, c"probe".as_ptr(), first_upvalue);
    lua_pushcfunction: for () in [()] => |l| lua_pushcfunction(l, first_upvalue);
    lua_strlen: for i in indices() => |l| lua_strlen(l, i);
    lua_isfunction: for i in indices() => |l| lua_isfunction(l, i);
    lua_istable: for i in indices() => |l| lua_istable(l, i);
    lua_islightuserdata: for i in indices() => |l| lua_islightuserdata(l, i);
    lua_isnil: for i in indices() => |l| lua_isnil(l, i);
    lua_isboolean: for i in indices() => |l| lua_isboolean(l, i);
    lua_isthread: for i in indices() => |l| lua_isthread(l, i);
    lua_isnone: for i in indices() => |l| lua_isnone(l, i);
    lua_isnoneornil: for i in indices() => |l| lua_isnoneornil(l, i);
    lua_pushliteral: for () in [()] => |l| lua_pushliteral(l, "a\0b");
    lua_setglobal: for () in [()] => |l| lua_setglobal(l, c"probe".as_ptr());
    lua_getglobal: for name in [c"print", c"absent"] => |l| lua_getglobal(l, name.as_ptr());
    lua_tostring: for i in indices() => |l| owned(lua_tostring(l, i));
    lua_open: for () in [()] => |_| {
        let fresh = lua_open();
        let found = (lua_gettop(fresh), lua_sys::lua_getgccount(fresh));
        lua_close(fresh);
        found
    };
    lua_getregistry: for () in [()] => |l| lua_getregistry(l);
    lua_getgccount: for kib in [0, 300] => |l| {
        lua_newuserdata(l, kib * 1024);
        lua_sys::lua_settop(l, SAMPLES);
        lua_getgccount(l)
    };

    luaL_getn: for i in indices() => |l| luaL_getn(l, i);
    luaL_setn: for n in [0, 7] => |l| (luaL_setn(l, 8, n), lua_sys::lua_objlen(l, 8));
    luaI_openlib: for n in [0, 2] => |l| luaI_openlib(l, c"probe".as_ptr(), LIBRARY.as_ptr(), n);
    luaL_argcheck: for ok in [0, 1, -7] => |l| luaL_argcheck(l, ok, 3, c"too big".as_ptr());
    luaL_checkstring: for i in indices() => |l| owned(luaL_checkstring(l, i));
    luaL_optstring: for i in indices() => |l| owned(luaL_optstring(l, i, c"default".as_ptr()));
    luaL_checkint: for i in indices() => |l| luaL_checkint(l, i);
    luaL_optint: for i in indices() => |l| luaL_optint(l, i, c_int::MIN);
    luaL_checklong: for i in indices() => |l| luaL_checklong(l, i);
    luaL_optlong: for i in indices() => |l| luaL_optlong(l, i, c_long::MIN);
    luaL_typename: for i in indices() => |l| owned(luaL_typename(l, i));
    luaL_dofile: for path in &script_files() => |l| luaL_dofile(l, path.as_ptr());
    luaL_dostring: for code in SCRIPTS => |l| luaL_dostring(l, code.as_ptr());
    luaL_getmetatable: for key in [c"known", c"absent"] => |l| luaL_getmetatable(l, key.as_ptr());
    luaL_opt: for i in indices() => |l| luaL_opt(l, luaL_checknumber, i, 0.25);
    luaL_addchar: for n in LENGTHS => |l| build(l, |b| bytes(n).for_each(|c| luaL_addchar(b, c)));
    luaL_putchar: for n in LENGTHS => |l| build(l, |b| bytes(n).for_each(|c| luaL_putchar(b, c)));
    luaL_addsize: for n in [0, 3, LUAL_BUFFERSIZE] => |l| build(l, |b| {
        luaL_prepbuffer(b).write_bytes(b'x', LUAL_BUFFERSIZE);
        luaL_addsize(b, n);
    });
    lua_ref: for lock in [0, 1, 2] => |l| {
        let key = lua_ref(l, lock);
        lua_rawgeti(l, LUA_REGISTRYINDEX, key);
        key
    };
    lua_unref: for () in [()] => |l| {
        let key = luaL_ref(l, LUA_REGISTRYINDEX);
        lua_unref(l, key);
        lua_rawgeti(l, LUA_REGISTRYINDEX, key);
        lua_setfield(l, LUA_GLOBALSINDEX, c"probe".as_ptr());
        lua_pushstring(l, c"takes the freed key".as_ptr());
        (key, luaL_ref(l, LUA_REGISTRYINDEX))
    };
    lua_getref: for () in [()] => |l| lua_getref(l, luaL_ref(l, LUA_REGISTRYINDEX));
}

const SCRIPTS: [&CStr; 4] = [c"", c"return 1, nil, 'x'", c"return (", c"error('no')"];

const LENGTHS: [usize; 5] = [0, 1, LUAL_BUFFERSIZE, LUAL_BUFFERSIZE + 1, 3 * LUAL_BUFFERSIZE + 7];

const LIBRARY: [luaL_Reg; 2] = [
    luaL_Reg { name: c"first".as_ptr(), func: Some(first_upvalue) },
    luaL_Reg { name: ptr::null(), func: None },
];

/// Every sample from both ends of the stack, and one index above them.
fn indices() -> impl Iterator<Item = c_int> {
    (-SAMPLES..=SAMPLES + 1).filter(|&i| i != 0)
}

/// The paths of a file for each of [`SCRIPTS`], and of one that is missing.
fn script_files() -> Vec<CString> {
    let path = |name: &str| format!("{}/dofile_{name}.lua", env!("CARGO_TARGET_TMPDIR"));
    let mut paths = vec![path("missing")];
    for (number, code) in SCRIPTS.iter().enumerate() {
        let file = path(&number.to_string());
        std::fs::write(&file, code.to_bytes()).unwrap();
        paths.push(file);
    }
    paths.into_iter().map(|path| CString::new(path).unwrap()).collect()
}

fn bytes(count: usize) -> impl Iterator<Item = c_char> {
    (0..count).map(|i| (i % 251) as c_char)
}

unsafe extern "C-unwind" fn first_upvalue(l: *mut lua_State) -> c_int {
    unsafe { lua_pushvalue(l, LUA_GLOBALSINDEX - 1) };
    1
}

unsafe fn owned(text: *const c_char) -> Option<CString> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_owned())
}

/// Pushes the string that `fill` builds. Gives the pieces and the bytes that it left pending.
unsafe fn build(l: *mut lua_State, fill: impl Fn(*mut luaL_Buffer)) -> (c_int, isize) {
    let mut buffer = MaybeUninit::<luaL_Buffer>::uninit();
    let b = buffer.as_mut_ptr();
    unsafe {
        luaL_buffinit(l, b);
        fill(b);
        let pending = ((*b).lvl, (*b).p.offset_from((&raw const (*b).buffer).cast()));
        luaL_pushresult(b);
        pending
    }
}
