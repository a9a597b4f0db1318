//! The declarations of `vendor/src/lsafe.h` and `host_ops.c`, which document them.

use super::layout::{Header, Slot, Table, UserData};
use lua_sys::lua_State;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;

pub const GO_ON: c_int = 0;
pub const STOP: c_int = 1;
pub const PREEMPT: c_int = 2;

pub const RAISE: c_int = -1;
pub const RAISE_MEMORY: c_int = -2;
pub const RAISE_ABORT: c_int = -3;
pub const YIELD: c_int = -4;
pub const SUSPEND: c_int = -5;
pub const DECLINED: c_int = -6;
pub const IN_PLACE: c_int = -7;

pub const SUSPENDED: c_int = 16;
pub const PREEMPTED: c_int = 17;
pub const BLOCKED: c_int = 18;
pub const NOT_RESUMABLE: c_int = 19;

pub const WATCHED: u8 = 0x80;
pub const INERT: u8 = 0x10;
pub const MAX_SLOTS: u32 = 1_000_000;

#[repr(C)]
pub struct Host {
    pub poll: unsafe extern "C" fn(*mut lua_State, c_int) -> c_int,
    pub on_error: unsafe extern "C" fn(*mut lua_State, c_int),
    pub on_finalizer_error: unsafe extern "C" fn(*mut lua_State, c_int),
    pub on_free: unsafe extern "C" fn(*mut c_void, *mut Header) -> usize,
    pub load_file: unsafe extern "C" fn(*mut lua_State, *const c_char) -> c_int,
}

#[repr(C)]
pub struct Operands {
    pub pointer: *const c_void,
    pub name: *const c_char,
    pub size: usize,
    pub first: c_int,
    pub second: c_int,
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

/// Only ever handed to [`lsafe_protect`]: called from Rust, it could `longjmp`.
pub type Operation = unsafe extern "C" fn(*mut lua_State, *mut Operands);

unsafe extern "C" {
    pub fn lsafe_layout(count: *mut usize) -> *const usize;
    pub fn lsafe_newstate(host: *const Host, data: *mut c_void, seed: u64) -> *mut lua_State;
    pub fn lsafe_finalize_all(l: *mut lua_State);
    pub fn lsafe_seed_random(l: *mut lua_State, seed: u64);

    pub fn lsafe_reserve(l: *mut lua_State, size: usize) -> c_int;
    pub fn lsafe_release(l: *mut lua_State, size: usize);
    pub fn lsafe_memory_used(l: *mut lua_State) -> usize;
    pub fn lsafe_hold_collector(l: *mut lua_State, hold: c_int);
    pub fn lsafe_open_field(
        l: *mut lua_State,
        table: *mut Table,
        key: *const c_char,
        length: usize,
        hash: u32,
        found: *mut Slot,
    ) -> *mut Slot;
    pub fn lsafe_stored(l: *mut lua_State, table: *mut Table, value: *const Slot);
    pub fn lsafe_new_object(l: *mut lua_State, size: usize, metatable: *mut Table) -> *mut c_void;
    pub fn lsafe_set_environment(l: *mut lua_State, object: *mut UserData, table: *mut Table);
    pub fn lsafe_freeze(table: *mut Table) -> c_int;
    pub fn lsafe_push_memory_message(l: *mut lua_State);

    pub fn lsafe_call(l: *mut lua_State, arguments: c_int, results: c_int) -> c_int;
    pub fn lsafe_protect(
        l: *mut lua_State,
        body: Operation,
        data: *mut Operands,
        taken: c_int,
    ) -> c_int;
    pub fn lsafe_grow(l: *mut lua_State, count: c_int) -> c_int;

    pub fn lsafe_resume(l: *mut lua_State, thread: *mut lua_State, arguments: c_int) -> c_int;
    pub fn lsafe_claim(thread: *mut lua_State);
    pub fn lsafe_cancel(thread: *mut lua_State) -> c_int;
    pub fn lsafe_thread_status(l: *mut lua_State, thread: *mut lua_State) -> c_int;
    pub fn lsafe_open_frame(l: *mut lua_State, function: *mut Slot, count: c_int);
    pub fn lsafe_try_table(l: *mut lua_State, items: c_int, fields: c_int) -> c_int;
    pub fn lsafe_try_object(l: *mut lua_State, size: usize, metatable: *mut Table) -> *mut c_void;
    pub fn lsafe_inner(thread: *mut lua_State) -> *mut lua_State;
    pub fn lsafe_blocker(l: *mut lua_State, name: *mut *const c_char) -> c_int;

    pub fn lsafe_op_string(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_table(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_resize(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_thread(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_closure(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_callback(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_get(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_set(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_set_field(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_next(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_compare(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_concat(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_tostring(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_tonumber(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_load(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_gc(l: *mut lua_State, data: *mut Operands);
    pub fn lsafe_op_openlibs(l: *mut lua_State, data: *mut Operands);

    pub fn fflush(stream: *mut c_void) -> c_int;
}

unsafe extern "C-unwind" {
    pub fn lsafe_pcall_with_handler(l: *mut lua_State) -> c_int;
}
