//! The declarations of `lauxlib.h`.

// Written by lua-sys/generate, with the text of its docs/lauxlib.txt. Do not edit.

use crate::*;

pub(crate) mod macros;

unsafe extern "C-unwind" {
    /// As [`luaL_register`], and gives each function the top `nup` values as upvalues.
    ///
    /// `[-nup, +(0|1), e]` Can raise any error.
    #[link_name = symbol!("luaL_openlib")]
    pub fn luaL_openlib(L: *mut lua_State, libname: *const c_char, l: *const luaL_Reg, nup: c_int);
}

/// Status: [`luaL_loadfile`] could not open or read the file.
pub const LUA_ERRFILE: c_int = 6;
/// One function of a library. A list of them ends with an entry whose name is null.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct luaL_Reg {
    /// The field that the function is stored in.
    pub name: *const c_char,
    /// The function; `None` in the last entry.
    pub func: Option<lua_CFunction>,
}

unsafe extern "C-unwind" {
    /// Stores the functions of `l` in a table. With a null `libname` that is the one at the top.
    /// Otherwise it is the module of that name, which is made if need be, as a global and in
    /// `package.loaded`, and pushed.
    ///
    /// `[-0, +(0|1), e]` Can raise any error.
    #[link_name = symbol!("luaL_register")]
    pub fn luaL_register(L: *mut lua_State, libname: *const c_char, l: *const luaL_Reg);
    /// Pushes the field `e` of the value's metatable and returns 1, or returns 0 if there is none.
    ///
    /// `[-0, +(0|1), m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_getmetafield")]
    pub fn luaL_getmetafield(L: *mut lua_State, obj: c_int, e: *const c_char) -> c_int;
    /// Calls the value's metamethod `e` on it, pushes one result and returns 1. Returns 0 if there
    /// is none.
    ///
    /// `[-0, +(0|1), e]` Can raise any error.
    #[link_name = symbol!("luaL_callmeta")]
    pub fn luaL_callmeta(L: *mut lua_State, obj: c_int, e: *const c_char) -> c_int;
    /// Raises an error that says argument `narg` is not a `tname`. It never returns.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_typerror")]
    pub fn luaL_typerror(L: *mut lua_State, narg: c_int, tname: *const c_char) -> c_int;
    /// Raises an error that names the function and its argument `numarg`, and adds `extramsg`. It
    /// never returns.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_argerror")]
    pub fn luaL_argerror(L: *mut lua_State, numarg: c_int, extramsg: *const c_char) -> c_int;
    /// [`lua_tolstring`] of an argument, which has to be a string or a number.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_checklstring")]
    pub fn luaL_checklstring(L: *mut lua_State, numArg: c_int, l: *mut usize) -> *const c_char;
    /// As [`luaL_checklstring`], but an argument that is `nil` or absent gives `def`.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_optlstring")]
    pub fn luaL_optlstring(
        L: *mut lua_State,
        numArg: c_int,
        def: *const c_char,
        l: *mut usize,
    ) -> *const c_char;
    /// [`lua_tonumber`] of an argument, which has to be a number or read as one.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_checknumber")]
    pub fn luaL_checknumber(L: *mut lua_State, numArg: c_int) -> lua_Number;
    /// As [`luaL_checknumber`], but an argument that is `nil` or absent gives `def`.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_optnumber")]
    pub fn luaL_optnumber(L: *mut lua_State, nArg: c_int, def: lua_Number) -> lua_Number;
    /// [`lua_tointeger`] of an argument, which has to be a number or read as one.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_checkinteger")]
    pub fn luaL_checkinteger(L: *mut lua_State, numArg: c_int) -> lua_Integer;
    /// As [`luaL_checkinteger`], but an argument that is `nil` or absent gives `def`.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_optinteger")]
    pub fn luaL_optinteger(L: *mut lua_State, nArg: c_int, def: lua_Integer) -> lua_Integer;
    /// Makes room for `sz` more values, or raises an error that includes `msg`.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_checkstack")]
    pub fn luaL_checkstack(L: *mut lua_State, sz: c_int, msg: *const c_char);
    /// Raises unless the argument's type is the `LUA_T*` constant `t`.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_checktype")]
    pub fn luaL_checktype(L: *mut lua_State, narg: c_int, t: c_int);
    /// Raises if the argument is absent. `nil` counts as present.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_checkany")]
    pub fn luaL_checkany(L: *mut lua_State, narg: c_int);
    /// Pushes the registry's field `tname`, which is first set to a new table if it is `nil`.
    /// Returns 1 if it was.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_newmetatable")]
    pub fn luaL_newmetatable(L: *mut lua_State, tname: *const c_char) -> c_int;
    /// The block of an argument, which has to be a userdata whose metatable is the registry's field
    /// `tname`.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_checkudata")]
    pub fn luaL_checkudata(L: *mut lua_State, ud: c_int, tname: *const c_char) -> *mut c_void;
    /// Pushes `file:line: ` for the frame `lvl` calls out, or an empty string if it has no line.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_where")]
    pub fn luaL_where(L: *mut lua_State, lvl: c_int);
    /// Raises the caller's position, followed by what [`lua_pushfstring`] makes of `fmt`. It never
    /// returns.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_error")]
    pub fn luaL_error(L: *mut lua_State, fmt: *const c_char, ...) -> c_int;
    /// The position of a string argument in `lst`, which ends with null; it has to be there. Unless
    /// `def` is null, it stands for an argument that is `nil` or absent.
    ///
    /// `[-0, +0, v]` Raises on purpose.
    #[link_name = symbol!("luaL_checkoption")]
    pub fn luaL_checkoption(
        L: *mut lua_State,
        narg: c_int,
        def: *const c_char,
        lst: *const *const c_char,
    ) -> c_int;
    /// Pops a value into a free integer key of the table at `t`, and returns the key. `nil` gives
    /// [`LUA_REFNIL`].
    ///
    /// `[-1, +0, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_ref")]
    pub fn luaL_ref(L: *mut lua_State, t: c_int) -> c_int;
    /// Frees a key that [`luaL_ref`] gave. Freeing one twice makes later references share a key.
    ///
    /// `[-0, +0, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_unref")]
    pub fn luaL_unref(L: *mut lua_State, t: c_int, ref_: c_int);
    /// [`lua_load`] from a file, or from standard input if `filename` is null. It skips a first
    /// line that starts with `#`, and can also return [`LUA_ERRFILE`].
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_loadfile")]
    pub fn luaL_loadfile(L: *mut lua_State, filename: *const c_char) -> c_int;
    /// [`lua_load`] from the `sz` bytes at `buff`, with `name` as the chunk's name.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("luaL_loadbuffer")]
    pub fn luaL_loadbuffer(
        L: *mut lua_State,
        buff: *const c_char,
        sz: usize,
        name: *const c_char,
    ) -> c_int;
    /// [`lua_load`] from a C string, which is also the chunk's name.
    ///
    /// `[-0, +1, -]` Never raises.
    #[link_name = symbol!("luaL_loadstring")]
    pub fn luaL_loadstring(L: *mut lua_State, s: *const c_char) -> c_int;
    /// Makes a state with no libraries, the default allocator, and a panic function that prints the
    /// error. Null if there is no memory.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("luaL_newstate")]
    pub fn luaL_newstate() -> *mut lua_State;
    /// Pushes `s` with each `p` replaced by `r`, and returns its bytes. `p` is plain text, and must
    /// not be empty.
    ///
    /// `[-0, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_gsub")]
    pub fn luaL_gsub(
        L: *mut lua_State,
        s: *const c_char,
        p: *const c_char,
        r: *const c_char,
    ) -> *const c_char;
    /// Follows the dotted path `fname` from the table at `idx`, making the tables that are missing,
    /// the last with room for `szhint` fields. Pushes the last and returns null, or returns the
    /// rest of the path from a name that holds some other value.
    ///
    /// `[-0, +(0|1), e]` Can raise any error.
    #[link_name = symbol!("luaL_findtable")]
    pub fn luaL_findtable(
        L: *mut lua_State,
        idx: c_int,
        fname: *const c_char,
        szhint: c_int,
    ) -> *const c_char;
}

/// Builds a string piece by piece. It points into itself, so it must not move after
/// [`luaL_buffinit`]. It keeps pieces on the stack, so leave the top where its last call left
/// it.
#[repr(C)]
#[derive(Debug)]
pub struct luaL_Buffer {
    /// Where in `buffer` the next byte goes.
    pub p: *mut c_char,
    /// How many pieces are on the stack.
    pub lvl: c_int,
    /// The thread whose stack holds the pieces.
    pub L: *mut lua_State,
    /// The bytes that are not yet in a piece.
    pub buffer: [c_char; LUAL_BUFFERSIZE],
}

unsafe extern "C-unwind" {
    /// Starts an empty string in `B`, which may be uninitialised.
    ///
    /// `[-0, +0, -]` Never raises.
    #[link_name = symbol!("luaL_buffinit")]
    pub fn luaL_buffinit(L: *mut lua_State, B: *mut luaL_Buffer);
    /// Returns room for [`LUAL_BUFFERSIZE`] bytes. Say how many you wrote with [`luaL_addsize`].
    ///
    /// `[-?, +?, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_prepbuffer")]
    pub fn luaL_prepbuffer(B: *mut luaL_Buffer) -> *mut c_char;
    /// Appends the `l` bytes at `s`.
    ///
    /// `[-?, +?, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_addlstring")]
    pub fn luaL_addlstring(B: *mut luaL_Buffer, s: *const c_char, l: usize);
    /// Appends a C string.
    ///
    /// `[-?, +?, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_addstring")]
    pub fn luaL_addstring(B: *mut luaL_Buffer, s: *const c_char);
    /// Pops a string or a number, pushed since the buffer's last call, and appends it.
    ///
    /// `[-?, +?, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_addvalue")]
    pub fn luaL_addvalue(B: *mut luaL_Buffer);
    /// Ends the buffer, and leaves the whole string in place of its pieces.
    ///
    /// `[-?, +1, m]` Can raise, since it allocates.
    #[link_name = symbol!("luaL_pushresult")]
    pub fn luaL_pushresult(B: *mut luaL_Buffer);
}

/// A key that [`luaL_ref`] never gives, and [`luaL_unref`] ignores.
pub const LUA_NOREF: c_int = -2;
/// What [`luaL_ref`] gives for `nil`.
pub const LUA_REFNIL: c_int = -1;
