//! The declarations of `vendor/src/lsafe.h`, whose parts have the contracts.

// Written by lua-sys/generate. Do not edit.

#![allow(dead_code, reason = "some of the header is used only by C")]

use super::*;

pub const MAX_SLOTS: u32 = 1000000;
pub const STARTS_LINE: u8 = 1;
pub const WATCHED: u8 = 128;
pub const INERT: u8 = 16;
pub const LIST: u8 = 64;
pub const STACK_MARGIN: usize = 98304;
pub const PATIENCE_SLOTS: usize = 1024;
pub const IS_WATCHED: u8 = 4;
pub const NO_CAPTURES: c_int = 0;
pub const CAPTURED_OBJECTS: c_int = 1;
pub const ALL_CAPTURES: c_int = 2;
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
pub const THREAD_SUSPENDED: c_int = 0;
pub const THREAD_RUNNING: c_int = 1;
pub const THREAD_NORMAL: c_int = 2;
pub const THREAD_DEAD: c_int = 3;
pub const CAN_SUSPEND: c_int = 0;
pub const NOT_RESUMED_BY_HOST: c_int = 1;
pub const ACROSS_NATIVE_CALL: c_int = 2;
pub const EVENT_LINE: c_int = 0;
pub const EVENT_REST_OF_LINE: c_int = 1;
pub const EVENT_ERROR: c_int = 2;
pub const EVENT_CAUGHT_ERROR: c_int = 3;
pub const EVENT_ATTENTION: c_int = 4;
pub const ATTEND: c_int = 1;
pub const REFUSE_SCRIPTS: c_int = 2;
pub const GO_ON: c_int = 0;
pub const STOP: c_int = 1;
pub const PREEMPT: c_int = 2;
pub const NOT_READ: c_int = 0;
pub const READ_FOR_NOW: c_int = 1;
pub const READ_FOR_A_WHILE: c_int = 2;
pub const NO_LIMIT: c_int = 0;
pub const OWN_LIMIT: c_int = 1;
pub const SHARED_LIMIT: c_int = 2;
pub const VECTOR_ADD: c_int = 1;
pub const VECTOR_SUBTRACT: c_int = 2;
pub const VECTOR_MULTIPLY: c_int = 4;
pub const VECTOR_DIVIDE: c_int = 8;
pub const VECTOR_NEGATE: c_int = 16;
pub const VECTOR_EQUAL: c_int = 32;
pub const LARGEST_BOX: c_int = 16;
pub const FORM_INLINE: c_int = 0;
pub const HEAD_SIZE: c_int = 16;
pub const MARK_READ_ONLY: c_int = 1;
pub const ONLY_ATTACHMENTS: c_int = 1;
pub const SANDBOX: c_int = 0;
pub const TRUSTED: c_int = 1;
pub const EVERYTHING: c_int = 2;
pub const NATIVE_BEGINS: c_int = 0;
pub const NATIVE_ENDS: c_int = 1;
pub const NATIVE_FAILS: c_int = 2;
pub const NATIVE_RAN_DRY: c_int = 3;
pub const SAMPLED_SCRIPT: c_int = 0;
pub const SAMPLED_PRIVATE: c_int = 1;
pub const SAMPLED_CALLBACK: c_int = 2;
pub const SAMPLED_NATIVE: c_int = 3;
pub const WALK_ALL: c_int = 0;
pub const WALK_SAVED: c_int = 1;
pub const WALK_OUTLINE: c_int = 2;
pub const HELD_FIELDS: c_int = 0;
pub const HELD_ATTACHMENTS: c_int = 1;
pub const HELD_ORDER: c_int = 2;
pub const HELD_PARENT: c_int = 3;
pub const HELD_PARTS: c_int = 4;
pub const HELD_NOTES: c_int = 5;
pub const HELD_COUNT: c_int = 6;
pub const EDGE_ROOT: c_int = 0;
pub const EDGE_FIELD: c_int = 1;
pub const EDGE_KEY: c_int = 2;
pub const EDGE_UPVALUE: c_int = 3;
pub const EDGE_LOCAL: c_int = 4;
pub const EDGE_CAPTURE: c_int = 5;
pub const EDGE_OTHER: c_int = 6;
pub const EDGE_LATE: c_int = 7;
pub const EDGE_INSIDE: c_int = 8;

#[repr(C)]
pub struct Written {
    pub problem: *const c_char,
    pub node: u32,
    pub head: *const c_uchar,
    pub body: *const c_uchar,
    pub head_size: usize,
    pub body_size: usize,
    pub owners: *const c_uint,
    pub owner_count: usize,
}

#[repr(C)]
pub struct Reading {
    pub bytes: *const c_uchar,
    pub size: usize,
    pub owners: *const c_uint,
    pub owner_count: usize,
    pub captures: *const c_uchar,
    pub external_count: usize,
}

#[repr(C)]
pub struct Callback {
    pub call: unsafe extern "C" fn(l: *mut lua_State, self_: *mut Callback) -> c_int,
    pub shortcut: Option<
        unsafe extern "C" fn(
            l: *mut lua_State,
            self_: *mut Callback,
            function: *mut lua_TValue,
            count: c_int,
        ) -> c_int,
    >,
    pub quiet_round: c_uint,
}

pub type Operation = unsafe extern "C" fn(l: *mut lua_State, data: OperationData);

#[repr(C)]
pub struct Observer {
    pub on_event: unsafe extern "C" fn(l: *mut lua_State, event: c_int),
    pub on_load: unsafe extern "C" fn(l: *mut lua_State, code: *mut Proto),
    pub on_refuel: unsafe extern "C" fn(l: *mut lua_State) -> c_int,
}

#[repr(C)]
pub struct Code {
    pub name: *const c_char,
    pub name_size: usize,
    pub lines: *const c_int,
    pub size: c_int,
    pub first_line: c_int,
    pub inner_count: c_int,
    pub has_breakpoints: c_int,
}

#[repr(C)]
pub struct Call {
    pub code: *mut Proto,
    pub line: c_int,
    pub tail_calls: c_int,
    pub is_new: c_int,
}

#[repr(C)]
pub struct Host {
    pub poll: unsafe extern "C" fn(l: *mut lua_State, can_preempt: c_int) -> c_int,
    pub on_error: unsafe extern "C" fn(l: *mut lua_State, status: c_int),
    pub on_finalizer_error: unsafe extern "C" fn(l: *mut lua_State, status: c_int),
    pub on_free: unsafe extern "C" fn(l: *mut lua_State, object: *mut GCObject) -> usize,
    pub pause_clock: unsafe extern "C" fn(l: *mut lua_State) -> c_uint,
    pub resume_clock: unsafe extern "C" fn(l: *mut lua_State, excused: c_int),
    pub load_file: unsafe extern "C" fn(l: *mut lua_State, path: *const c_char) -> c_int,
    pub on_switch: unsafe extern "C" fn(l: *mut lua_State, owner: c_uint) -> u64,
    pub end_abort: unsafe extern "C" fn(l: *mut lua_State, catcher: c_int) -> c_int,
    pub read_budget:
        unsafe extern "C" fn(l: *mut lua_State, owner: c_uint, used: *mut f64) -> c_int,
}

#[repr(C)]
pub struct Shared {
    pub fuel: i64,
    pub host: *const Host,
    pub host_data: *mut c_void,
    pub memory_limit: usize,
    pub stack_floor: usize,
    pub hash_seed: u64,
    pub aborting: Flag,
    pub allow_bytecode: Flag,
    pub thrower: c_uint,
}

#[repr(C)]
pub struct Span {
    pub start: *mut c_void,
    pub size: usize,
}

#[repr(C)]
pub struct Native {
    pub object: *mut Udata,
    pub metatable: *mut Table,
    pub size: usize,
    pub stamp: c_uint,
    pub is_file: Flag,
}

#[repr(C)]
pub struct Vector {
    pub metatable: *mut Table,
    pub made: *const c_void,
    pub count: c_uchar,
    pub is_double: c_uchar,
    pub operators: c_uchar,
    pub places: [c_uchar; 4usize],
}

#[repr(C)]
pub struct Boxes {
    pub metatable: *mut Table,
    pub fill: Option<
        unsafe extern "C" fn(
            of: *const c_void,
            value: *const lua_TValue,
            body: *mut c_void,
        ) -> c_int,
    >,
    pub size: usize,
    pub entries: *const c_void,
}

#[repr(C)]
pub struct Class {
    pub members: *mut Table,
    pub vector: Vector,
    pub boxes: Boxes,
}

#[repr(C)]
pub struct Head {
    pub of: *const Class,
    pub borrows: c_int,
    pub form: c_uchar,
    pub marks: c_uchar,
    pub count: c_ushort,
}

#[repr(C)]
pub struct Field {
    pub get: Option<
        unsafe extern "C" fn(
            self_: *const Field,
            object: *mut c_void,
            out: *mut lua_TValue,
        ) -> c_int,
    >,
    pub set: Option<
        unsafe extern "C" fn(
            self_: *const Field,
            object: *mut c_void,
            value: *const lua_TValue,
        ) -> c_int,
    >,
}

#[repr(C)]
pub struct Operands {
    pub pointer: *const c_void,
    pub name: *const c_char,
    pub size: usize,
    pub first: c_int,
    pub second: c_int,
}

pub type OnNative = unsafe extern "C" fn(
    l: *mut lua_State,
    event: c_int,
    frameless: *const c_void,
    slot: c_int,
    begun: u64,
) -> u64;

#[repr(C)]
pub struct Sampled {
    pub kind: c_int,
    pub identity: *const c_void,
    pub chunk: *const c_char,
    pub holder: *const c_char,
    pub name: *const c_char,
    pub first_line: c_int,
    pub line: c_int,
    pub owner: c_uint,
    pub is_method: Flag,
    pub is_starting: Flag,
}

#[repr(C)]
pub struct WalkRequest {
    pub mode: c_int,
    pub roots: *const lua_TValue,
    pub root_count: c_int,
    pub early_count: c_int,
    pub named: *const lua_TValue,
    pub captures: *const c_uchar,
    pub named_count: c_int,
    pub described: *mut Table,
    pub held: unsafe extern "C" fn(l: *mut lua_State, payload: *mut c_void, out: *mut lua_TValue),
}

#[repr(C)]
pub struct Edge {
    pub kind: c_int,
    pub number: c_int,
    pub name: *const c_char,
    pub key: *const lua_TValue,
    pub value: *const lua_TValue,
}

#[repr(C)]
pub struct Node {
    pub object: *mut GCObject,
    pub parent: u32,
    pub payer: c_uint,
    pub size: usize,
}

unsafe extern "C" {
    pub fn lsafe_write(walk: *mut c_void, out: *mut Written) -> c_int;
    pub fn lsafe_op_read(l: *mut lua_State, data: OperationData);
    pub fn lsafe_hold_finalizers(l: *mut lua_State, hold: c_int);
    pub fn lsafe_exchange_serial(l: *mut lua_State, serial: u64) -> u64;
    pub fn lsafe_source_text(function: *const lua_TValue, size: *mut usize) -> *const c_char;
    pub fn lsafe_open_frame(l: *mut lua_State, function: *mut lua_TValue, count: c_int);
    pub fn lsafe_call(l: *mut lua_State, nargs: c_int, nresults: c_int) -> c_int;
    pub fn lsafe_protect(
        l: *mut lua_State,
        body: Operation,
        data: OperationData,
        nargs: c_int,
    ) -> c_int;
    pub fn lsafe_grow(l: *mut lua_State, count: c_int) -> c_int;
    pub fn lsafe_resume(l: *mut lua_State, thread: *mut lua_State, nargs: c_int) -> c_int;
    pub fn lsafe_claim(thread: *mut lua_State);
    pub fn lsafe_cancel(thread: *mut lua_State) -> c_int;
    pub fn lsafe_thread_status(l: *mut lua_State, thread: *mut lua_State) -> c_int;
    pub fn lsafe_inner(thread: *mut lua_State) -> *mut lua_State;
    pub fn lsafe_failed_inner(thread: *mut lua_State, level: c_int) -> *mut lua_State;
    pub fn lsafe_blocker(l: *mut lua_State, name: *mut *const c_char) -> c_int;
    pub fn lsafe_observe(l: *mut lua_State, observer: *const Observer, errors: c_int);
    pub fn lsafe_describe_code(code: *const Proto, out: *mut Code);
    pub fn lsafe_inner_code(code: *const Proto, index: c_int) -> *mut Proto;
    pub fn lsafe_next_code(l: *mut lua_State, after: *mut Proto) -> *mut Proto;
    pub fn lsafe_find_lines(code: *const Proto, notes: *mut c_uchar);
    pub fn lsafe_set_breakpoints(code: *mut Proto, notes: *mut c_uchar);
    pub fn lsafe_swap_breakpoint_version(l: *mut lua_State, version: u64) -> u64;
    pub fn lsafe_depth(thread: *mut lua_State) -> c_int;
    pub fn lsafe_describe_call(thread: *mut lua_State, depth: c_int, out: *mut Call);
    pub fn lsafe_is_callback(thread: *mut lua_State, depth: c_int) -> c_int;
    pub fn lsafe_outer(thread: *mut lua_State) -> *mut lua_State;
    pub fn lsafe_image_size(l: *mut lua_State) -> usize;
    pub fn lsafe_take_image(l: *mut lua_State, image: *mut c_void);
    pub fn lsafe_release_image(l: *mut lua_State, image: *const c_void);
    pub fn lsafe_restore_image(
        l: *mut lua_State,
        image: *const c_void,
        kept: *const Span,
        count: usize,
    );
    pub fn lsafe_hosted_objects(l: *mut lua_State) -> *mut GCObject;
    pub fn lsafe_native_userdata(l: *mut lua_State, out: *mut Native, room: usize) -> usize;
    pub fn lsafe_finalize_native(l: *mut lua_State, object: *mut Udata);
    pub fn lsafe_empty_native(l: *mut lua_State, object: *mut Udata);
    pub fn lsafe_hook_lines(l: *mut lua_State, on: c_int);
    pub fn lsafe_flag_newer(l: *mut lua_State);
    pub fn lsafe_push_frame_function(l: *mut lua_State, thread: *mut lua_State, level: c_int);
    pub fn lsafe_push_local(
        l: *mut lua_State,
        thread: *mut lua_State,
        level: c_int,
        index: c_int,
    ) -> *const c_char;
    pub fn lsafe_set_local(
        thread: *mut lua_State,
        level: c_int,
        index: c_int,
        value: *const lua_TValue,
    ) -> c_int;
    pub fn lsafe_shared_local(thread: *mut lua_State, level: c_int, index: c_int) -> *mut UpVal;
    pub fn lsafe_push_vararg(
        l: *mut lua_State,
        thread: *mut lua_State,
        level: c_int,
        index: c_int,
    ) -> c_int;
    pub fn lsafe_function_source(function: *const lua_TValue, line: *mut c_int) -> *const c_char;
    pub fn lsafe_function_hashes(function: *const lua_TValue, name: *mut c_uint) -> c_uint;
    pub fn lsafe_is_outer(function: *const lua_TValue, fetched: *mut u32) -> c_int;
    pub fn lsafe_parameter(function: *const lua_TValue, index: c_int) -> *const c_char;
    pub fn lsafe_upvalue(
        function: *const lua_TValue,
        index: c_int,
        name: *mut *const c_char,
    ) -> *mut UpVal;
    pub fn lsafe_push_upvalue(l: *mut lua_State, upvalue: *const UpVal);
    pub fn lsafe_set_upvalue(l: *mut lua_State, upvalue: *mut UpVal, value: *const lua_TValue);
    pub fn lsafe_join_upvalue(
        l: *mut lua_State,
        function: *const lua_TValue,
        index: c_int,
        shared: *mut UpVal,
    );
    pub fn lsafe_reserve(l: *mut lua_State, owner: c_uint, size: usize) -> c_int;
    pub fn lsafe_count(l: *mut lua_State, owner: c_uint, size: usize);
    pub fn lsafe_release(l: *mut lua_State, owner: c_uint, size: usize);
    pub fn lsafe_payer_of(l: *mut lua_State, object: *mut GCObject) -> c_uint;
    pub fn lsafe_share_list(l: *mut lua_State, table: *mut Table);
    pub fn lsafe_is_over_limit(l: *mut lua_State) -> c_int;
    pub fn lsafe_memory_used(l: *mut lua_State) -> usize;
    pub fn lsafe_memory_of(l: *mut lua_State, owner: c_uint) -> usize;
    pub fn lsafe_memory_reserved(l: *mut lua_State) -> usize;
    pub fn lsafe_set_memory_limit(l: *mut lua_State, limit: usize);
    pub fn lsafe_set_memory_limit_of(l: *mut lua_State, owner: c_uint, limit: usize);
    pub fn lsafe_memory_limit_of(l: *mut lua_State, owner: c_uint) -> usize;
    pub fn lsafe_last_refusal(l: *mut lua_State, owner: *mut c_uint) -> c_int;
    pub fn lsafe_forget_refusal(l: *mut lua_State);
    pub fn lsafe_hold_collector(l: *mut lua_State, hold: c_int);
    pub fn lsafe_push_memory_message(l: *mut lua_State);
    pub fn lsafe_new_object(l: *mut lua_State, size: usize, metatable: *mut Table) -> *mut c_void;
    pub fn lsafe_try_object(l: *mut lua_State, size: usize, metatable: *mut Table) -> *mut c_void;
    pub fn lsafe_set_environment(l: *mut lua_State, object: *mut Udata, table: *mut Table);
    pub fn lsafe_op_owner(l: *mut lua_State, data: OperationData);
    pub fn lsafe_owner_of_value(l: *mut lua_State, value: *const lua_TValue) -> c_int;
    pub fn lsafe_push_environment_of(l: *mut lua_State, owner: c_uint);
    pub fn lsafe_push_plain_environment(l: *mut lua_State, of_top: c_int);
    pub fn lsafe_name_owner(l: *mut lua_State, owner: c_uint, name: *const c_char);
    pub fn lsafe_close_owner(l: *mut lua_State, owner: c_uint);
    pub fn lsafe_set_acting(l: *mut lua_State, owner: c_uint, plain: c_int);
    pub fn lsafe_long_running(l: *mut lua_State, shift: c_int, now: u32, least: u32) -> c_uint;
    pub fn lsafe_switch_off(
        l: *mut lua_State,
        owner: c_uint,
        shift: c_int,
        now: u32,
        least: u32,
    ) -> c_int;
    pub fn lsafe_is_games_literal(l: *mut lua_State) -> c_int;
    pub fn lsafe_make_private(l: *mut lua_State);
    pub fn lsafe_newest_acting(l: *mut lua_State) -> c_uint;
    pub fn lsafe_mark_receiver(l: *mut lua_State);
    pub fn lsafe_find_receiver(l: *mut lua_State, skipped: c_int) -> c_int;
    pub fn lsafe_running_chunks(l: *mut lua_State) -> c_int;
    pub fn lsafe_op_string(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_table(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_resize(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_thread(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_closure(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_callback(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_get(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_set(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_set_field(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_next(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_compare(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_concat(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_tostring(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_tonumber(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_load(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_gc(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_openlibs(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_open_mod(l: *mut lua_State, data: OperationData);
    pub fn lsafe_op_recording_library(l: *mut lua_State, data: OperationData);
    pub fn lsafe_layout(count: *mut usize) -> *const usize;
    pub fn lsafe_newstate(
        host: *const Host,
        host_data: *mut c_void,
        hash_seed: u64,
    ) -> *mut lua_State;
    pub fn lsafe_finalize_all(l: *mut lua_State);
    pub fn lsafe_seed_random(l: *mut lua_State, seed: u64);
    pub fn lsafe_get_random(l: *mut lua_State, owner: c_uint, words: *mut u64);
    pub fn lsafe_set_random(l: *mut lua_State, owner: c_uint, words: *const u64);
    pub fn lsafe_try_table(l: *mut lua_State, items: c_int, fields: c_int) -> c_int;
    pub fn lsafe_open_field(
        l: *mut lua_State,
        table: *mut Table,
        text: *const c_char,
        length: usize,
        hash: u32,
        found: *mut lua_TValue,
    ) -> *mut lua_TValue;
    pub fn lsafe_salted_node(table: *const Table, hash: u32) -> *mut lua_TValue;
    pub fn lsafe_salted_item(l: *mut lua_State, table: *const Table, key: f64) -> *mut lua_TValue;
    pub fn lsafe_unveil_table(table: *mut Table);
    pub fn lsafe_stored(l: *mut lua_State, table: *mut Table, value: *const lua_TValue);
    pub fn lsafe_freeze(table: *mut Table) -> c_int;
    pub fn lsafe_watch_stores(table: *mut Table, watch: c_int);
    pub fn lsafe_log_stores(l: *mut lua_State, log: *mut Table, with_contents: c_int);
    pub fn lsafe_number_of(l: *mut lua_State, object: *mut GCObject) -> u32;
    pub fn lsafe_time_natives(l: *mut lua_State, patience: *mut c_int, on_native: OnNative);
    pub fn lsafe_describe_sample(thread: *mut lua_State, depth: c_int, out: *mut Sampled);
    pub fn lsafe_called_as(thread: *mut lua_State, depth: c_int) -> *const c_char;
    pub fn lsafe_running_thread(l: *mut lua_State) -> *mut lua_State;
    pub fn lsafe_native_identity(function: *const lua_TValue) -> *const c_void;
    pub fn lsafe_count_lines(
        l: *mut lua_State,
        count: unsafe extern "C" fn(counters: *const c_void, pc: c_int),
    );
    pub fn lsafe_set_counters(code: *mut Proto, counters: *const c_void);
    pub fn lsafe_find_counted(code: *const Proto, lines: *mut c_int);
    pub fn lsafe_collect_quietly(l: *mut lua_State);
    pub fn lsafe_walk(l: *mut lua_State, request: *const WalkRequest) -> *mut c_void;
    pub fn lsafe_walk_free(walk: *mut c_void);
    pub fn lsafe_walk_count(walk: *const c_void) -> u32;
    pub fn lsafe_walk_find(walk: *const c_void, object: *const c_void) -> u32;
    pub fn lsafe_walk_node(walk: *const c_void, node: u32, out: *mut Node);
    pub fn lsafe_walk_is_external(walk: *const c_void, node: u32) -> c_int;
    pub fn lsafe_walk_edges(
        walk: *mut c_void,
        node: u32,
        visit: unsafe extern "C" fn(data: *mut c_void, edge: *const Edge),
        data: *mut c_void,
    );
    pub fn lsafe_walk_push_externals(walk: *mut c_void) -> c_int;
}

unsafe extern "C-unwind" {
    pub fn lsafe_accelerate(l: *mut lua_State) -> c_int;
    pub fn lsafe_trampoline(l: *mut lua_State) -> c_int;
    pub fn lsafe_pcall_with_handler(l: *mut lua_State) -> c_int;
    pub fn lsafe_pcall_as_owner(l: *mut lua_State) -> c_int;
    pub fn lsafe_openlibs(l: *mut lua_State, level: c_int);
}
