//! The functions, types and constants of the core's `lsafe.h`.
//!
//! bindgen writes the declarations. This file gives it the Rust side of `lsafe/types.h`.

mod generated;

pub use generated::*;

use super::layout::{Header as GCObject, Slot as lua_TValue, Table, UserData as Udata};
use lua_sys::lua_State;
use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ushort, c_void};
use std::ptr;

const _: () = assert!(
    lua_sys::IS_OWN_CORE,
    "lua-safe runs only on its own core, but a crate turns on `system` or `module` of lua-sys"
);

type Flag = bool;
type OperationData = *mut Operands;
/// Rust never looks inside these two.
type UpVal = c_void;
pub type Proto = c_void;

impl Vector {
    pub const NONE: Vector = Vector {
        metatable: ptr::null_mut(),
        made: ptr::null(),
        count: 0,
        is_double: 0,
        operators: 0,
        places: [0; 4],
    };
}

impl Boxes {
    pub const NONE: Boxes =
        Boxes { metatable: ptr::null_mut(), fill: None, size: 0, entries: ptr::null() };
}

impl Operands {
    #[inline]
    pub fn numbers(first: c_int, second: c_int) -> Self {
        Operands { pointer: ptr::null(), name: ptr::null(), size: 0, first, second }
    }

    #[inline]
    pub fn bytes(bytes: &[u8], first: c_int) -> Self {
        Operands { pointer: bytes.as_ptr().cast(), size: bytes.len(), ..Self::numbers(first, 0) }
    }
}
