//! Links `macros.c`. It is a crate of its own so that only lua-sys's tests compile it.
#![no_std]

// Puts the core after `macros.c` on the linker's command line.
use lua_vendor as _;
