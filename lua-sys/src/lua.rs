//! The declarations of `lua.h`.

// Written by lua-sys/generate, with the text of its docs/lua.txt. Do not edit.

use crate::*;

pub(crate) mod macros;

/// The language's version, which scripts see as `_VERSION`.
pub const LUA_VERSION: &CStr = c"Lua 5.1";
/// The version with its patch level.
pub const LUA_RELEASE: &CStr = c"Lua 5.1.5";
/// The version as `100 * major + minor`.
pub const LUA_VERSION_NUM: c_int = 501;
/// Lua's copyright line.
pub const LUA_COPYRIGHT: &CStr = c"Copyright (C) 1994-2012 Lua.org, PUC-Rio";
/// Who wrote Lua.
pub const LUA_AUTHORS: &CStr = c"R. Ierusalimschy, L. H. de Figueiredo & W. Celes";
/// The first bytes of all bytecode.
pub const LUA_SIGNATURE: &CStr = c"\u{1b}Lua";
/// As the result count of a call: keep every result.
pub const LUA_MULTRET: c_int = -1;
/// Pseudo-index of the registry, a table for the host that scripts cannot name.
pub const LUA_REGISTRYINDEX: c_int = -10000;
/// Pseudo-index of the running C function's environment table.
pub const LUA_ENVIRONINDEX: c_int = -10001;
/// Pseudo-index of the thread's table of globals.
pub const LUA_GLOBALSINDEX: c_int = -10002;
/// Status: the coroutine is suspended. Success is 0, which has no name in 5.1.
pub const LUA_YIELD: c_int = 1;
/// Status: running code raised an error.
pub const LUA_ERRRUN: c_int = 2;
/// Status: the chunk did not compile.
pub const LUA_ERRSYNTAX: c_int = 3;
/// Status: an allocation failed.
pub const LUA_ERRMEM: c_int = 4;
/// Status: the error handler failed too.
pub const LUA_ERRERR: c_int = 5;
/// One thread of a state, with its stack. Only ever seen behind a pointer.
#[repr(C)]
#[derive(Debug)]
pub struct lua_State {
    _opaque: [u8; 0],
    _marker: core::marker::PhantomData<(*mut u8, core::marker::PhantomPinned)>,
}
/// A function that Lua can call. Its arguments are its whole stack; it returns how many values
/// at the top are results. See [writing a callback](crate#writing-a-callback).
pub type lua_CFunction = unsafe extern "C-unwind" fn(L: *mut lua_State) -> c_int;
/// Gives [`lua_load`] the next piece of a chunk and stores its size in `sz`. The piece must
/// last until the next call. Null or an empty piece ends the chunk.
pub type lua_Reader = unsafe extern "C-unwind" fn(
    L: *mut lua_State,
    ud: *mut c_void,
    sz: *mut usize,
) -> *const c_char;
/// Takes the next `sz` bytes from [`lua_dump`]. Any result but 0 stops the dump.
pub type lua_Writer = unsafe extern "C-unwind" fn(
    L: *mut lua_State,
    p: *const c_void,
    sz: usize,
    ud: *mut c_void,
) -> c_int;
/// Resizes the block `ptr` from `osize` to `nsize` bytes: a null `ptr` asks for a new block,
/// and an `nsize` of 0 frees. Null reports failure, which is forbidden when the block does not
/// grow.
pub type lua_Alloc = unsafe extern "C" fn(
    ud: *mut c_void,
    ptr: *mut c_void,
    osize: usize,
    nsize: usize,
) -> *mut c_void;
/// Type of an index that holds no value.
pub const LUA_TNONE: c_int = -1;
/// Type of `nil`.
pub const LUA_TNIL: c_int = 0;
/// Type of `true` and `false`.
pub const LUA_TBOOLEAN: c_int = 1;
/// Type of a bare pointer.
pub const LUA_TLIGHTUSERDATA: c_int = 2;
/// Type of a number.
pub const LUA_TNUMBER: c_int = 3;
/// Type of a string.
pub const LUA_TSTRING: c_int = 4;
/// Type of a table.
pub const LUA_TTABLE: c_int = 5;
/// Type of a Lua or C function.
pub const LUA_TFUNCTION: c_int = 6;
/// Type of a block of host memory that the collector owns.
pub const LUA_TUSERDATA: c_int = 7;
/// Type of a coroutine.
pub const LUA_TTHREAD: c_int = 8;
/// How many values a C function can push before it needs [`lua_checkstack`].
pub const LUA_MINSTACK: c_int = 20;
/// Every Lua number is one of these.
pub type lua_Number = f64;
/// The integer that the API converts numbers to and from: C's `ptrdiff_t`.
pub type lua_Integer = isize;

unsafe extern "C-unwind" {
    /// Makes a state with no libraries, whose memory comes from `f`. Null if that fails.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_newstate")]
    pub fn lua_newstate(f: lua_Alloc, ud: *mut c_void) -> *mut lua_State;
    /// Runs the remaining finalizers, and frees the state with all its threads.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_close")]
    pub fn lua_close(L: *mut lua_State);
    /// Pushes a new coroutine and returns it. The pointer does not keep it from being collected.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_newthread")]
    pub fn lua_newthread(L: *mut lua_State) -> *mut lua_State;
    /// Sets what runs on an error outside any protected call, just before the process exits.
    /// Returns the previous function.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_atpanic")]
    pub fn lua_atpanic(L: *mut lua_State, panicf: Option<lua_CFunction>) -> Option<lua_CFunction>;
    /// How many values the current frame holds, which is the index of the last.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_gettop")]
    pub fn lua_gettop(L: *mut lua_State) -> c_int;
    /// Makes `idx` the top, by dropping values or by pushing `nil`s.
    ///
    /// `[-?, +?, -]` Never raises.
    #[link_name = symbol!("lua_settop")]
    pub fn lua_settop(L: *mut lua_State, idx: c_int);
    /// Pushes the value at `idx` again.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_pushvalue")]
    pub fn lua_pushvalue(L: *mut lua_State, idx: c_int);
    /// Takes out the value at `idx` and closes the gap. No pseudo-indices.
    ///
    /// `[-1, +0, -]` Never raises.
    #[link_name = symbol!("lua_remove")]
    pub fn lua_remove(L: *mut lua_State, idx: c_int);
    /// Moves the top value down to `idx`, lifting those from there on. No pseudo-indices.
    ///
    /// `[-1, +1, -]` Never raises.
    #[link_name = symbol!("lua_insert")]
    pub fn lua_insert(L: *mut lua_State, idx: c_int);
    /// Pops a value and stores it at `idx`. [`LUA_ENVIRONINDEX`] is valid only inside a C function.
    ///
    /// `[-1, +0, -]` Never raises.
    #[link_name = symbol!("lua_replace")]
    pub fn lua_replace(L: *mut lua_State, idx: c_int);
    /// Makes room for `sz` more values. Returns 0 if the frame would pass its size limit.
    ///
    /// `[-0, +0, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_checkstack")]
    pub fn lua_checkstack(L: *mut lua_State, sz: c_int) -> c_int;
    /// Pops `n` values from `from` and pushes them on `to`, a thread of the same state that has
    /// room for them.
    ///
    /// `[-n, +n, -]` Never raises.
    #[link_name = symbol!("lua_xmove")]
    pub fn lua_xmove(from: *mut lua_State, to: *mut lua_State, n: c_int);
    /// 1 for a number or a string that reads as one, else 0.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_isnumber")]
    pub fn lua_isnumber(L: *mut lua_State, idx: c_int) -> c_int;
    /// 1 for a string or a number, else 0.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_isstring")]
    pub fn lua_isstring(L: *mut lua_State, idx: c_int) -> c_int;
    /// 1 for a C function, else 0.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_iscfunction")]
    pub fn lua_iscfunction(L: *mut lua_State, idx: c_int) -> c_int;
    /// 1 for a full or a light userdata, else 0.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_isuserdata")]
    pub fn lua_isuserdata(L: *mut lua_State, idx: c_int) -> c_int;
    /// The `LUA_T*` constant for the value at `idx`; [`LUA_TNONE`] above the top.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_type")]
    pub fn lua_type(L: *mut lua_State, idx: c_int) -> c_int;
    /// The name of the `LUA_T*` constant `tp`, as a static string.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_typename")]
    pub fn lua_typename(L: *mut lua_State, tp: c_int) -> *const c_char;
    /// Lua's `==`, with `__eq`. 0 if an index holds no value.
    ///
    /// `[-0, +0, e]` Can raise any error.
    #[link_name = symbol!("lua_equal")]
    pub fn lua_equal(L: *mut lua_State, idx1: c_int, idx2: c_int) -> c_int;
    /// Lua's `==`, without `__eq`. 0 if an index holds no value.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_rawequal")]
    pub fn lua_rawequal(L: *mut lua_State, idx1: c_int, idx2: c_int) -> c_int;
    /// Lua's `<`, with `__lt`. 0 if an index holds no value.
    ///
    /// `[-0, +0, e]` Can raise any error.
    #[link_name = symbol!("lua_lessthan")]
    pub fn lua_lessthan(L: *mut lua_State, idx1: c_int, idx2: c_int) -> c_int;
    /// The value of a number, or of a string that reads as one. Anything else gives 0.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_tonumber")]
    pub fn lua_tonumber(L: *mut lua_State, idx: c_int) -> lua_Number;
    /// As [`lua_tonumber`], made an integer. Do not rely on the result for a fraction or a number
    /// out of range.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_tointeger")]
    pub fn lua_tointeger(L: *mut lua_State, idx: c_int) -> lua_Integer;
    /// 0 for `nil`, `false` and no value, else 1.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_toboolean")]
    pub fn lua_toboolean(L: *mut lua_State, idx: c_int) -> c_int;
    /// The bytes of a string, with a NUL after them, valid while it stays on the stack. Stores
    /// their count unless `len` is null. A number is first turned into a string *in its slot*,
    /// which ruins a key of [`lua_next`]. Anything else gives null.
    ///
    /// `[-0, +0, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_tolstring")]
    pub fn lua_tolstring(L: *mut lua_State, idx: c_int, len: *mut usize) -> *const c_char;
    /// The length of a string or table, without `__len`, or the size of a userdata. A number is
    /// turned into a string in its slot, which is the only case that allocates. Anything else gives
    /// 0.
    ///
    /// `[-0, +0, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_objlen")]
    pub fn lua_objlen(L: *mut lua_State, idx: c_int) -> usize;
    /// The code of a C function, or `None` for any other value.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_tocfunction")]
    pub fn lua_tocfunction(L: *mut lua_State, idx: c_int) -> Option<lua_CFunction>;
    /// The block of a full userdata or the pointer of a light one, else null.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_touserdata")]
    pub fn lua_touserdata(L: *mut lua_State, idx: c_int) -> *mut c_void;
    /// The coroutine at `idx`, or null for any other value.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_tothread")]
    pub fn lua_tothread(L: *mut lua_State, idx: c_int) -> *mut lua_State;
    /// An address that identifies a table, function, thread or userdata, else null.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_topointer")]
    pub fn lua_topointer(L: *mut lua_State, idx: c_int) -> *const c_void;
    /// Pushes `nil`.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_pushnil")]
    pub fn lua_pushnil(L: *mut lua_State);
    /// Pushes `n`.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_pushnumber")]
    pub fn lua_pushnumber(L: *mut lua_State, n: lua_Number);
    /// Pushes `n` as a number, which rounds it beyond 2<sup>53</sup>.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_pushinteger")]
    pub fn lua_pushinteger(L: *mut lua_State, n: lua_Integer);
    /// Pushes a copy of the `l` bytes at `s`, which may include NULs.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_pushlstring")]
    pub fn lua_pushlstring(L: *mut lua_State, s: *const c_char, l: usize);
    /// Pushes a copy of a C string, or `nil` if `s` is null.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_pushstring")]
    pub fn lua_pushstring(L: *mut lua_State, s: *const c_char);
    /// As [`lua_pushfstring`], with arguments that C code has gathered in a [`va_list`].
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_pushvfstring")]
    pub fn lua_pushvfstring(L: *mut lua_State, fmt: *const c_char, argp: va_list) -> *const c_char;
    /// Pushes a formatted string and returns its bytes. `fmt` knows `%s`, `%d` and `%c` (of a
    /// `c_int`), `%f` (of a [`lua_Number`]), `%p` and `%%`, with no flags or widths.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_pushfstring")]
    pub fn lua_pushfstring(L: *mut lua_State, fmt: *const c_char, ...) -> *const c_char;
    /// Pops `n` values, at most 255, and pushes a function that has them as its upvalues.
    ///
    /// `[-n, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_pushcclosure")]
    pub fn lua_pushcclosure(L: *mut lua_State, fn_: lua_CFunction, n: c_int);
    /// Pushes `false` for 0, else `true`.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_pushboolean")]
    pub fn lua_pushboolean(L: *mut lua_State, b: c_int);
    /// Pushes a bare pointer, which Lua only ever compares.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_pushlightuserdata")]
    pub fn lua_pushlightuserdata(L: *mut lua_State, p: *mut c_void);
    /// Pushes `L` itself. Returns 1 if it is the state's main thread.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_pushthread")]
    pub fn lua_pushthread(L: *mut lua_State) -> c_int;
    /// Replaces the key at the top with what the value at `idx` has for it, with `__index`.
    ///
    /// `[-1, +1, e]` Can raise any error.
    #[link_name = symbol!("lua_gettable")]
    pub fn lua_gettable(L: *mut lua_State, idx: c_int);
    /// Pushes the field `k` of the value at `idx`, with `__index`.
    ///
    /// `[-0, +1, e]` Can raise any error.
    #[link_name = symbol!("lua_getfield")]
    pub fn lua_getfield(L: *mut lua_State, idx: c_int, k: *const c_char);
    /// As [`lua_gettable`], without `__index`. The value at `idx` must be a table.
    ///
    /// `[-1, +1, -]` Never raises.
    #[link_name = symbol!("lua_rawget")]
    pub fn lua_rawget(L: *mut lua_State, idx: c_int);
    /// Pushes element `n`, without `__index`. The value at `idx` must be a table.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_rawgeti")]
    pub fn lua_rawgeti(L: *mut lua_State, idx: c_int, n: c_int);
    /// Pushes an empty table with room for `narr` elements and `nrec` other fields.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_createtable")]
    pub fn lua_createtable(L: *mut lua_State, narr: c_int, nrec: c_int);
    /// Pushes a userdata and returns its `sz` uninitialised bytes. They never move, and are aligned
    /// for a C `double` or a pointer, but no more.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_newuserdata")]
    pub fn lua_newuserdata(L: *mut lua_State, sz: usize) -> *mut c_void;
    /// Pushes the value's metatable and returns 1, or returns 0 if it has none.
    ///
    /// `[-0, +(0|1), -]` Never raises.
    #[link_name = symbol!("lua_getmetatable")]
    pub fn lua_getmetatable(L: *mut lua_State, objindex: c_int) -> c_int;
    /// Pushes the environment of a function, thread or userdata; `nil` for any other value.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_getfenv")]
    pub fn lua_getfenv(L: *mut lua_State, idx: c_int);
    /// Pops a value and then a key, and stores them in the value at `idx`, with `__newindex`.
    ///
    /// `[-2, +0, e]` Can raise any error.
    #[link_name = symbol!("lua_settable")]
    pub fn lua_settable(L: *mut lua_State, idx: c_int);
    /// Pops a value into the field `k` of the value at `idx`, with `__newindex`.
    ///
    /// `[-1, +0, e]` Can raise any error.
    #[link_name = symbol!("lua_setfield")]
    pub fn lua_setfield(L: *mut lua_State, idx: c_int, k: *const c_char);
    /// As [`lua_settable`], without `__newindex`. The value at `idx` must be a table. It allocates,
    /// and a `nil` or NaN key is an error.
    ///
    /// `[-2, +0, e]` Can raise any error.
    #[link_name = symbol!("lua_rawset")]
    pub fn lua_rawset(L: *mut lua_State, idx: c_int);
    /// Pops a value into element `n`, without `__newindex`. The value at `idx` must be a table.
    ///
    /// `[-1, +0, m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_rawseti")]
    pub fn lua_rawseti(L: *mut lua_State, idx: c_int, n: c_int);
    /// Pops a table or `nil`, and makes it the value's metatable. Values other than tables and full
    /// userdata share one for their whole type. Returns 1.
    ///
    /// `[-1, +0, -]` Never raises.
    #[link_name = symbol!("lua_setmetatable")]
    pub fn lua_setmetatable(L: *mut lua_State, objindex: c_int) -> c_int;
    /// Pops a table, and makes it the environment of a function, thread or userdata. Returns 0 for
    /// any other value.
    ///
    /// `[-1, +0, -]` Never raises.
    #[link_name = symbol!("lua_setfenv")]
    pub fn lua_setfenv(L: *mut lua_State, idx: c_int) -> c_int;
    /// Calls the value below the top `nargs`, with those as arguments. Its results are cut or
    /// padded to `nresults`, unless that is [`LUA_MULTRET`].
    ///
    /// `[-(nargs+1), +nresults, e]` Can raise any error.
    #[link_name = symbol!("lua_call")]
    pub fn lua_call(L: *mut lua_State, nargs: c_int, nresults: c_int);
    /// As [`lua_call`], but returns a status: 0, or a `LUA_ERR*` with the error in place of the
    /// results. `errfunc` is 0, or the index of a function that rewrites an error where it is
    /// raised.
    ///
    /// `[-(nargs+1), +(nresults|1), -]` Never raises.
    #[link_name = symbol!("lua_pcall")]
    pub fn lua_pcall(L: *mut lua_State, nargs: c_int, nresults: c_int, errfunc: c_int) -> c_int;
    /// Calls `func` under protection, with `ud` as a light userdata argument, and drops its
    /// results. Returns 0, or a `LUA_ERR*` with the error pushed. Setting up the call is protected
    /// too.
    ///
    /// `[-0, +(0|1), -]` Never raises.
    #[link_name = symbol!("lua_cpcall")]
    pub fn lua_cpcall(L: *mut lua_State, func: lua_CFunction, ud: *mut c_void) -> c_int;
    /// Compiles what `reader` gives. Pushes the function and returns 0, or pushes a message and
    /// returns a `LUA_ERR*`. It takes bytecode too, which can corrupt memory unless you trust it.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("lua_load")]
    pub fn lua_load(
        L: *mut lua_State,
        reader: lua_Reader,
        dt: *mut c_void,
        chunkname: *const c_char,
    ) -> c_int;
    /// Hands the bytecode of the Lua function at the top to `writer`, whose errors pass through.
    /// Returns the writer's last result, or 1 for any other value.
    ///
    /// `[-0, +0, e]` Can raise any error.
    #[link_name = symbol!("lua_dump")]
    pub fn lua_dump(L: *mut lua_State, writer: lua_Writer, data: *mut c_void) -> c_int;
    /// Suspends the coroutine, handing the top `nresults` values to its resumer. Use it only as a C
    /// function's return value. It is an error where no yield is possible.
    ///
    /// `[-?, +?, v]` Raises on purpose.
    #[link_name = symbol!("lua_yield")]
    pub fn lua_yield(L: *mut lua_State, nresults: c_int) -> c_int;
    /// Starts the function below the top `narg` values of the coroutine `L`, or goes on from its
    /// yield with them. Returns [`LUA_YIELD`] or 0 with the values on its stack, or a `LUA_ERR*`
    /// with the error at its top. `L` must not be running or finished. See [`lua_setlevel`].
    ///
    /// `[-?, +?, -]` Never raises.
    #[link_name = symbol!("lua_resume")]
    pub fn lua_resume(L: *mut lua_State, narg: c_int) -> c_int;
    /// [`LUA_YIELD`] for a suspended thread, the `LUA_ERR*` that ended a failed one, else 0.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_status")]
    pub fn lua_status(L: *mut lua_State) -> c_int;
}

/// For [`lua_gc`]: stop collecting automatically.
pub const LUA_GCSTOP: c_int = 0;
/// For [`lua_gc`]: collect automatically again.
pub const LUA_GCRESTART: c_int = 1;
/// For [`lua_gc`]: run a whole cycle.
pub const LUA_GCCOLLECT: c_int = 2;
/// For [`lua_gc`]: return the memory in use, in whole KiB.
pub const LUA_GCCOUNT: c_int = 3;
/// For [`lua_gc`]: return the bytes that [`LUA_GCCOUNT`] leaves over.
pub const LUA_GCCOUNTB: c_int = 4;
/// For [`lua_gc`]: do work in proportion to `data`, and return 1 if that ended a cycle.
pub const LUA_GCSTEP: c_int = 5;
/// For [`lua_gc`]: start a cycle at `data` percent of the last one's live memory. Returns the
/// old setting.
pub const LUA_GCSETPAUSE: c_int = 6;
/// For [`lua_gc`]: collect at `data` percent of the pace of allocation. Returns the old
/// setting.
pub const LUA_GCSETSTEPMUL: c_int = 7;

unsafe extern "C-unwind" {
    /// Controls the collector; `what` is a `LUA_GC*` constant. Collecting runs finalizers.
    ///
    /// `[-0, +0, e]` Can raise any error.
    #[link_name = symbol!("lua_gc")]
    pub fn lua_gc(L: *mut lua_State, what: c_int, data: c_int) -> c_int;
    /// Raises the value at the top. It never returns; its type lets a callback end with it.
    ///
    /// `[-1, +0, v]` Raises on purpose.
    #[link_name = symbol!("lua_error")]
    pub fn lua_error(L: *mut lua_State) -> c_int;
    /// Pops a key (`nil` to begin) and pushes the next key and value of the table at `idx`. Returns
    /// 0, with nothing pushed, at the end. A key that is not in the table is an error.
    ///
    /// `[-1, +(2|0), e]` Can raise any error.
    #[link_name = symbol!("lua_next")]
    pub fn lua_next(L: *mut lua_State, idx: c_int) -> c_int;
    /// Replaces the top `n` values with their `..`, with `__concat`. None give an empty string.
    ///
    /// `[-n, +1, e]` Can raise any error.
    #[link_name = symbol!("lua_concat")]
    pub fn lua_concat(L: *mut lua_State, n: c_int);
    /// The state's allocator. Stores its data pointer unless `ud` is null.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_getallocf")]
    pub fn lua_getallocf(L: *mut lua_State, ud: *mut *mut c_void) -> lua_Alloc;
    /// Swaps the allocator. The new one is handed the blocks of the old one too.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_setallocf")]
    pub fn lua_setallocf(L: *mut lua_State, f: lua_Alloc, ud: *mut c_void);
    /// Copies the depth of nested C calls from `from` to `to`. Call it before [`lua_resume`], so
    /// that resumes within resumes stay bounded.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_setlevel")]
    pub fn lua_setlevel(from: *mut lua_State, to: *mut lua_State);
}

/// Hook event: a function has been entered.
pub const LUA_HOOKCALL: c_int = 0;
/// Hook event: a function is about to return.
pub const LUA_HOOKRET: c_int = 1;
/// Hook event: a new line is about to run, or a loop goes round.
pub const LUA_HOOKLINE: c_int = 2;
/// Hook event: the set number of instructions has run.
pub const LUA_HOOKCOUNT: c_int = 3;
/// Hook event: the return of a function whose frame a tail call took over.
pub const LUA_HOOKTAILRET: c_int = 4;
/// Asks [`lua_sethook`] for [`LUA_HOOKCALL`].
pub const LUA_MASKCALL: c_int = 1;
/// Asks [`lua_sethook`] for [`LUA_HOOKRET`] and [`LUA_HOOKTAILRET`].
pub const LUA_MASKRET: c_int = 2;
/// Asks [`lua_sethook`] for [`LUA_HOOKLINE`].
pub const LUA_MASKLINE: c_int = 4;
/// Asks [`lua_sethook`] for [`LUA_HOOKCOUNT`].
pub const LUA_MASKCOUNT: c_int = 8;
/// Facts about a call frame or a function. All zeros is a valid start. Each field names the
/// letter that makes [`lua_getinfo`] fill it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct lua_Debug {
    /// In a hook, the `LUA_HOOK*` event.
    pub event: c_int,
    /// `n`: the name that the caller used, or null.
    pub name: *const c_char,
    /// `n`: `global`, `local`, `upvalue`, `field`, `method`, or empty.
    pub namewhat: *const c_char,
    /// `S`: `Lua`, `C`, `main` for a chunk, or `tail` for a frame lost to a tail call.
    pub what: *const c_char,
    /// `S`: the chunk's name, in full.
    pub source: *const c_char,
    /// `l`: the line that is running, or -1.
    pub currentline: c_int,
    /// `u`: the number of upvalues.
    pub nups: c_int,
    /// `S`: the function's first line.
    pub linedefined: c_int,
    /// `S`: the function's last line.
    pub lastlinedefined: c_int,
    /// `S`: the chunk's name as messages show it, ended by a NUL.
    pub short_src: [c_char; LUA_IDSIZE],
    /// Lua's own note of which frame this is. Leave it alone.
    pub i_ci: c_int,
}
/// A debug hook. `ar` has its `event`, and can be passed to [`lua_getinfo`] for the rest.
pub type lua_Hook = unsafe extern "C-unwind" fn(L: *mut lua_State, ar: *mut lua_Debug);

unsafe extern "C-unwind" {
    /// Points `ar` at the frame `level` calls out from the running one. Returns 0 if there is none.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_getstack")]
    pub fn lua_getstack(L: *mut lua_State, level: c_int, ar: *mut lua_Debug) -> c_int;
    /// Fills the fields of `ar` that the letters of `what` name. `f` pushes the function, and `L` a
    /// table of its lines. With a leading `>` it pops a function and describes that. Returns 0 for
    /// an unknown letter.
    ///
    /// `[-(0|1), +(0|1|2), m]` Can raise, since it allocates.
    #[link_name = symbol!("lua_getinfo")]
    pub fn lua_getinfo(L: *mut lua_State, what: *const c_char, ar: *mut lua_Debug) -> c_int;
    /// Pushes local `n` of the frame `ar`, counted from 1, and returns its name. Null if there is
    /// none.
    ///
    /// `[-0, +(0|1), -]` Never raises.
    #[link_name = symbol!("lua_getlocal")]
    pub fn lua_getlocal(L: *mut lua_State, ar: *const lua_Debug, n: c_int) -> *const c_char;
    /// Pops a value into local `n` of the frame `ar`, and returns its name. Null if there is none.
    ///
    /// `[-1, +0, -]` Never raises.
    #[link_name = symbol!("lua_setlocal")]
    pub fn lua_setlocal(L: *mut lua_State, ar: *const lua_Debug, n: c_int) -> *const c_char;
    /// Pushes a function's upvalue `n`, counted from 1, and returns its name, which is empty for C
    /// functions. Null if there is none.
    ///
    /// `[-0, +(0|1), -]` Never raises.
    #[link_name = symbol!("lua_getupvalue")]
    pub fn lua_getupvalue(L: *mut lua_State, funcindex: c_int, n: c_int) -> *const c_char;
    /// Pops a value into a function's upvalue `n`, and returns its name. Null, with nothing popped,
    /// if there is none.
    ///
    /// `[-(0|1), +0, -]` Never raises.
    #[link_name = symbol!("lua_setupvalue")]
    pub fn lua_setupvalue(L: *mut lua_State, funcindex: c_int, n: c_int) -> *const c_char;
    /// Sets the thread's hook for the `LUA_MASK*` events in `mask`; `count` is the period of
    /// [`LUA_MASKCOUNT`]. `None` or an empty mask removes it. Returns 1.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_sethook")]
    pub fn lua_sethook(
        L: *mut lua_State,
        func: Option<lua_Hook>,
        mask: c_int,
        count: c_int,
    ) -> c_int;
    /// The thread's hook.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_gethook")]
    pub fn lua_gethook(L: *mut lua_State) -> Option<lua_Hook>;
    /// The `mask` of the thread's hook.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_gethookmask")]
    pub fn lua_gethookmask(L: *mut lua_State) -> c_int;
    /// The `count` of the thread's hook.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("lua_gethookcount")]
    pub fn lua_gethookcount(L: *mut lua_State) -> c_int;
}
