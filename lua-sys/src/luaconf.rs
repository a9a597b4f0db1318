//! What the other headers take from `luaconf.h` and from the C library.

use core::ffi::c_void;

/// The size of [`lua_Debug::short_src`](crate::lua_Debug::short_src).
pub const LUA_IDSIZE: usize = 60;

/// The size of [`luaL_Buffer::buffer`](crate::luaL_Buffer::buffer). It is the `BUFSIZ` of the C
/// library that the core was compiled for, so it differs between targets.
pub const LUAL_BUFFERSIZE: usize = BUFSIZ;

// Naming lua-vendor links it, which another host's Lua has no use for.
#[cfg(all(feature = "link", not(any(feature = "system", feature = "module"))))]
const BUFSIZ: usize = lua_vendor::BUFFER_SIZE;

/// With no C compiler to ask, it is known for the common C libraries.
#[cfg(any(not(feature = "link"), feature = "system", feature = "module"))]
const BUFSIZ: usize = if cfg!(windows) {
    512
} else if cfg!(all(target_os = "linux", target_env = "gnu")) {
    8192
} else if cfg!(any(target_env = "musl", target_vendor = "apple")) {
    1024
} else {
    panic!("on this target, lua-sys needs its `link` feature, and no other")
};

/// C's `va_list`, as a function's parameter.
///
/// Stable Rust cannot make one. A function that C calls can receive one, and pass it on to
/// [`lua_pushvfstring`](crate::lua_pushvfstring), once. That works because the C ABIs of Rust's
/// major targets pass it as one pointer: to the list, or to the next argument.
#[repr(transparent)]
#[derive(Debug)]
pub struct va_list(*mut c_void);
