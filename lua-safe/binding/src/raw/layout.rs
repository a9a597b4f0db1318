//! Mirrors of the core's structs. Most hold only the leading fields, so they are reached through
//! raw pointers, field by field, and never copied or borrowed whole.

use std::ffi::{c_int, c_void};
use std::mem::{offset_of, size_of};

#[repr(C)]
#[derive(Clone, Copy)]
pub union Payload {
    pub object: *mut Header,
    pub pointer: *mut c_void,
    pub number: f64,
    pub boolean: c_int,
}

/// A `TValue`. The tag says which field of the payload is set.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slot {
    pub payload: Payload,
    pub tag: c_int,
}

/// What every collectable object starts with, and the two bytes that its type may use.
#[repr(C)]
pub struct Header {
    pub next: *mut Header,
    pub hash: u32,
    pub tag: u8,
    pub marked: u8,
    own: u8,
    /// Of a table: whether every store into it is an error.
    pub frozen: u8,
}

/// The bytes follow it.
#[repr(C)]
pub struct Text {
    pub header: Header,
    pub length: usize,
    align: [f64; 0],
}

#[repr(C)]
pub struct Table {
    pub header: Header,
    pub metatable: *mut Table,
    pub array: *mut Slot,
    pub nodes: *mut Node,
    gray_link: *mut Header,
    pub array_size: c_int,
    pub node_mask: u32,
    /// Its top three bits are the salt that `values/table.h` describes.
    pub last_free: u32,
}

#[repr(C)]
pub struct Node {
    pub value: Slot,
    pub key: Payload,
    pub key_tag: c_int,
    /// The distance to the next node of the chain, or 0.
    pub next: c_int,
}

/// The payload follows it.
#[repr(C)]
pub struct UserData {
    header: Header,
    pub metatable: *mut Table,
    pub environment: *mut Table,
    size: usize,
    align: [f64; 0],
}

#[repr(C)]
pub struct Closure {
    header: Header,
    gray_link: *mut Header,
    environment: *mut Table,
    function: *const c_void,
    pub first_upvalue: Slot,
}

#[repr(C)]
pub struct CallInfo {
    base: *mut Slot,
    function: *mut Slot,
    pub limit: *mut Slot,
    position: *const (),
    pub wanted_results: c_int,
}

#[repr(C)]
pub struct Thread {
    header: Header,
    flags: [u8; 2],
    /// 0 unless it is running as a coroutine.
    pub resumer: u8,
    pub top: *mut Slot,
    pub base: *mut Slot,
    pub shared: *mut Shared,
    pub call: *mut CallInfo,
    pub globals: Slot,
    stacks: [*mut c_void; 4],
    sizes: [c_int; 2],
    calls_and_modes: [u8; 8],
    pub hook_mask: u8,
    hook_counts: [c_int; 2],
    hook: *const c_void,
    environment: Slot,
    links: [*mut c_void; 4],
    /// The thread that has resumed it, while it has a `resumer`.
    pub outer: *mut Thread,
}

/// In `hook_mask`: the thread may be running a top level that is recorded.
pub const MASK_RECORDING: u8 = 0x40;

#[repr(C)]
pub struct Shared {
    pub fuel: i64,
    host: *const c_void,
    pub host_data: *mut c_void,
    pub memory_limit: usize,
    pub stack_floor: usize,
    pub hash_seed: u64,
    pub aborting: bool,
    pub allow_bytecode: bool,
    pub thrower: u32,
}

/// In the order of `vendor/src/host/layout.c`.
pub(super) fn mirrored(host_size: usize) -> Vec<usize> {
    vec![
        size_of::<Slot>(),
        offset_of!(Slot, tag),
        offset_of!(Header, hash),
        offset_of!(Header, tag),
        offset_of!(Header, marked),
        offset_of!(Text, length),
        size_of::<Text>(),
        offset_of!(Header, frozen),
        offset_of!(Table, metatable),
        offset_of!(Table, array),
        offset_of!(Table, nodes),
        offset_of!(Table, array_size),
        offset_of!(Table, node_mask),
        offset_of!(Table, last_free),
        size_of::<Node>(),
        offset_of!(Node, key),
        offset_of!(Node, key_tag),
        offset_of!(Node, next),
        offset_of!(UserData, metatable),
        offset_of!(UserData, environment),
        size_of::<UserData>(),
        offset_of!(Closure, first_upvalue),
        offset_of!(CallInfo, limit),
        offset_of!(CallInfo, wanted_results),
        offset_of!(Thread, top),
        offset_of!(Thread, base),
        offset_of!(Thread, shared),
        offset_of!(Thread, call),
        offset_of!(Thread, globals),
        offset_of!(Thread, resumer),
        offset_of!(Thread, hook_mask),
        offset_of!(Thread, outer),
        MASK_RECORDING.into(),
        0,
        offset_of!(Shared, memory_limit),
        offset_of!(Shared, hash_seed),
        offset_of!(Shared, allow_bytecode),
        offset_of!(Shared, thrower),
        host_size,
    ]
}
