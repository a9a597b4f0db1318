//! What the other headers take from `luaconf.h` and from the C library.

use core::ffi::c_void;

/// The size of [`lua_Debug::short_src`](crate::lua_Debug::short_src).
pub const LUA_IDSIZE: usize = 60;

/// The size of [`luaL_Buffer::buffer`](crate::luaL_Buffer::buffer). It is the `BUFSIZ` of the C
/// library that the core was compiled for, so it differs between targets.
pub const LUAL_BUFFERSIZE: usize = lua_vendor::BUFFER_SIZE;

/// C's `va_list`, as a function's parameter.
///
/// Stable Rust cannot make one. A function that C calls can receive one, and pass it on to
/// [`lua_pushvfstring`](crate::lua_pushvfstring), once. That works because the C ABIs of Rust's
/// major targets pass it as one pointer: to the list, or to the next argument.
#[repr(transparent)]
#[derive(Debug)]
pub struct va_list(*mut c_void);
