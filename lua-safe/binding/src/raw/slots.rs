//! The inline fast path: what cannot raise, done on the core's structs with no call into C.
//! `reference_impl.rs` does the same on the public C API, and a property test compares the two.
//!
//! Every function requires that its thread, table or value is alive, and that nothing else uses
//! its state meanwhile. A pointer that one returns is good until the state next allocates.

use super::ffi;
use super::layout::{Node, Payload, Shared, Slot, Table, Text, Thread};
use super::types::{Peek, Scalar};
use lua_sys::{LUA_TBOOLEAN, LUA_TNIL, LUA_TNUMBER, LUA_TSTRING, lua_State};
use std::mem::offset_of;
use std::ptr;

/// Tells the compiler that the path through here is the slow one.
#[cold]
#[inline(always)]
pub(crate) fn rarely() {}

impl Slot {
    pub const NIL: Slot = Slot { payload: Payload { number: 0.0 }, tag: LUA_TNIL };

    #[inline(always)]
    pub fn of(scalar: Scalar) -> Slot {
        match scalar {
            Scalar::Nil => Slot::NIL,
            Scalar::Boolean(b) => {
                Slot { payload: Payload { boolean: b.into() }, tag: LUA_TBOOLEAN }
            }
            Scalar::Number(number) => Slot { payload: Payload { number }, tag: LUA_TNUMBER },
        }
    }

    #[inline(always)]
    pub fn scalar(self) -> Option<Scalar> {
        // SAFETY: the tag says which field is set.
        unsafe {
            match self.tag {
                LUA_TNUMBER => Some(Scalar::Number(self.payload.number)),
                LUA_TBOOLEAN => Some(Scalar::Boolean(self.payload.boolean != 0)),
                LUA_TNIL => Some(Scalar::Nil),
                _ => None,
            }
        }
    }

    /// The object, if the value has the collectable type `tag`.
    #[inline(always)]
    pub fn object<T>(self, tag: i32) -> Option<*mut T> {
        debug_assert!(tag >= LUA_TSTRING);
        // SAFETY: the payload of a collectable type is a pointer.
        (self.tag == tag).then(|| unsafe { self.payload.object.cast() })
    }
}

/// Reads field by field, as the core writes: one wide load after two narrow stores stalls.
#[inline(always)]
pub unsafe fn load(slot: *const Slot) -> Slot {
    // SAFETY: the caller gives a live slot.
    unsafe { Slot { payload: (*slot).payload, tag: (*slot).tag } }
}

#[inline(always)]
pub unsafe fn store(slot: *mut Slot, value: Slot) {
    // SAFETY: the caller gives a live slot.
    unsafe {
        (*slot).payload = value.payload;
        (*slot).tag = value.tag;
    }
}

#[inline(always)]
pub unsafe fn shared(l: *mut lua_State) -> *mut Shared {
    // SAFETY: the thread is alive.
    unsafe { (*l.cast::<Thread>()).shared }
}

#[inline(always)]
pub unsafe fn globals(l: *mut lua_State) -> Slot {
    // SAFETY: the thread is alive.
    unsafe { load(&raw const (*l.cast::<Thread>()).globals) }
}

/// How many values the running frame holds.
#[inline(always)]
pub unsafe fn top(l: *mut lua_State) -> u32 {
    let l = l.cast::<Thread>();
    // SAFETY: both point into the thread's stack, in this order.
    unsafe { (*l).top.offset_from_unsigned((*l).base) as u32 }
}

/// `count` must not be above the top.
#[inline(always)]
pub unsafe fn truncate(l: *mut lua_State, count: u32) {
    let l = l.cast::<Thread>();
    // SAFETY: the new top is within the frame.
    unsafe { (*l).top = (*l).base.add(count as usize) }
}

/// `index` counts from 0, and must be below the top.
#[inline(always)]
pub unsafe fn slot(l: *mut lua_State, index: u32) -> *mut Slot {
    // SAFETY: the slot is within the frame.
    unsafe { (*l.cast::<Thread>()).base.add(index as usize) }
}

#[inline(always)]
pub unsafe fn has_room(l: *mut lua_State, count: u32) -> bool {
    let l = l.cast::<Thread>();
    // SAFETY: both point into the thread's stack.
    unsafe { (*(*l).call).limit.offset_from((*l).top) as i64 >= i64::from(count) }
}

/// There must be room.
#[inline(always)]
pub unsafe fn push(l: *mut lua_State, value: Slot) {
    let l = l.cast::<Thread>();
    // SAFETY: the caller has made room. A stack needs no barrier.
    unsafe {
        let top = (*l).top;
        store(top, value);
        (*l).top = top.add(1);
    }
}

/// The string must stay reachable for `'a`.
#[inline(always)]
pub unsafe fn bytes<'a>(text: *mut Text) -> &'a [u8] {
    // SAFETY: the bytes follow the header, and never change or move.
    unsafe { std::slice::from_raw_parts(text.add(1).cast(), (*text).length) }
}

/// Whether the string has just these bytes.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn has_bytes(text: *mut Text, key: &[u8]) -> bool {
    /// The seven bytes before those of a short string are then zeros: the upper ones of its length.
    const FOLLOWS_ZEROS: bool = cfg!(target_endian = "little")
        && size_of::<usize>() == 8
        && offset_of!(Text, length) + 8 == size_of::<Text>();
    // SAFETY: the word that ends with the string's last byte lies within its length and its bytes.
    unsafe {
        if !FOLLOWS_ZEROS || !(1..=8).contains(&key.len()) {
            return bytes(text) == key;
        }
        let last = || text.add(1).byte_add(key.len()).cast::<u64>().sub(1).read_unaligned();
        (*text).length == key.len() && last() == word(key) << (64 - 8 * key.len())
    }
}

// The hash functions of `vendor/src/values/hash.h`.
const HASH_A: u64 = 0x9E37_79B9_7F4A_7C15;
const HASH_B: u64 = 0xD6E8_FEB8_6659_FD93;
pub const LONGEST_INLINE_KEY: usize = 128;

#[inline(always)]
fn mix(state: u64, word: u64) -> u64 {
    let state = (state ^ word).wrapping_mul(HASH_A);
    (state ^ (state >> 32)).wrapping_mul(HASH_B)
}

/// For a literal key and the default seed, the compiler folds this to a constant.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn hash_text(seed: u64, text: &[u8]) -> u32 {
    if seed == 0 { hash_words(0, text) } else { hash_with_own_seed(seed, text) }
}

#[inline(never)]
fn hash_with_own_seed(seed: u64, text: &[u8]) -> u32 {
    hash_words(seed, text)
}

#[inline(always)]
fn hash_words(seed: u64, mut text: &[u8]) -> u32 {
    let mut state = seed.wrapping_add((text.len() as u64).wrapping_mul(HASH_B));
    while let Some((word, rest @ [_, ..])) = text.split_first_chunk() {
        state = mix(state, u64::from_le_bytes(*word));
        text = rest;
    }
    (mix(state, word(text)) >> 32) as u32
}

/// At most 8 bytes as a little-endian word.
#[inline(always)]
fn word(text: &[u8]) -> u64 {
    let length = text.len();
    match (text.first_chunk(), text.last_chunk()) {
        (Some(low), Some(high)) => {
            u64::from(u32::from_le_bytes(*low))
                | u64::from(u32::from_le_bytes(*high)) << (8 * (length - 4))
        }
        _ if length == 0 => 0,
        _ => {
            let byte = |at: usize| u64::from(text[at]) << (8 * at);
            byte(0) | byte(length / 2) | byte(length - 1)
        }
    }
}

const SALT_BITS: u32 = 7 << 29;

/// Whether only the core knows where the keys are: the table has a salt, or the collector has veiled it.
#[inline(always)]
unsafe fn is_salted(table: *mut Table) -> bool {
    // SAFETY: the table is alive.
    unsafe { (*table).last_free & SALT_BITS != 0 }
}

/// Comes before going through the slots of a table that may be weak.
#[inline(always)]
pub unsafe fn unveil(table: *mut Table) {
    // SAFETY: the table is alive, and the call neither raises nor allocates.
    unsafe {
        if is_salted(table) {
            ffi::lsafe_unveil_table(table);
        }
    }
}

#[cold]
unsafe fn salted_node(table: *mut Table, hash: u32) -> *mut Node {
    // SAFETY: the table is alive, and a node starts with its value.
    unsafe { ffi::lsafe_salted_node(table, hash).cast() }
}

#[cold]
unsafe fn salted_item(l: *mut lua_State, table: *mut Table, key: f64) -> *mut Slot {
    // SAFETY: the thread and the table are alive, and the call never raises.
    unsafe { ffi::lsafe_salted_item(l, table, key) }
}

#[inline(always)]
unsafe fn search(table: *mut Table, hash: u32, matches: impl Fn(*mut Node) -> bool) -> *mut Slot {
    // SAFETY: a table has `node_mask + 1` nodes, and their chains stay among them.
    unsafe {
        let mut node = if is_salted(table) {
            salted_node(table, hash)
        } else {
            (*table).nodes.add((hash & (*table).node_mask) as usize)
        };
        while !matches(node) {
            match (*node).next {
                0 => return ptr::null_mut(),
                next => node = node.offset(next as isize),
            }
        }
        &raw mut (*node).value
    }
}

/// Where `table` keeps the value of the string with this hash, or null.
#[inline(always)]
pub unsafe fn find_text(table: *mut Table, key: &[u8], hash: u32) -> *mut Slot {
    // SAFETY: a key's payload is read only under its tag, and a dead key has no such tag.
    unsafe {
        search(table, hash, |node| {
            (*node).key_tag == LUA_TSTRING && {
                let text = (*node).key.object.cast::<Text>();
                (*text).header.hash == hash && key == bytes(text)
            }
        })
    }
}

/// Where `table` keeps the value of `key`: null if nowhere, `None` if only the core can tell.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn find(l: *mut lua_State, table: *mut Table, key: Peek<'_>) -> Option<*mut Slot> {
    // SAFETY: a key's payload is read only under its tag, and a dead key has no such tag. The
    // array index is checked.
    unsafe {
        let seed = (*shared(l)).hash_seed;
        match key {
            Peek::Bytes(key) if key.len() <= LONGEST_INLINE_KEY => {
                Some(find_text(table, key, hash_text(seed, key)))
            }
            Peek::Scalar(Scalar::Number(key)) => {
                let index = key as u32;
                if f64::from(index) == key && index.wrapping_sub(1) < (*table).array_size as u32 {
                    return Some((*table).array.add(index as usize - 1));
                }
                if is_salted(table) {
                    return Some(salted_item(l, table, key));
                }
                let hash = (mix(seed, (key + 0.0).to_bits()) >> 32) as u32;
                Some(search(table, hash, |node| {
                    (*node).key_tag == LUA_TNUMBER && (*node).key.number == key
                }))
            }
            _ => None,
        }
    }
}

/// A slot for a field that has no value, for which [`find`] gave `found`. Null if that would take
/// an allocation. Storing `nil` adds none.
#[inline(always)]
pub unsafe fn open_field(
    l: *mut lua_State,
    table: *mut Table,
    key: &[u8],
    found: *mut Slot,
    value: Slot,
) -> *mut Slot {
    if value.tag == LUA_TNIL {
        return found;
    }
    // SAFETY: the key is short enough for this hash, since `find` took it. The call never raises.
    unsafe {
        let hash = hash_text((*shared(l)).hash_seed, key);
        ffi::lsafe_open_field(l, table, key.as_ptr().cast(), key.len(), hash, found)
    }
}

/// Stores into `slot`, which belongs to `table`, and tells the collector if it has to know.
#[inline(always)]
pub unsafe fn assign(l: *mut lua_State, table: *mut Table, slot: *mut Slot, value: Slot) {
    // SAFETY: the slot is the table's, and the barrier never raises.
    unsafe {
        store(slot, value);
        if value.tag >= LUA_TSTRING {
            ffi::lsafe_stored(l, table, slot);
        }
    }
}

/// The first entry at or after `*position`, which is moved past it. The order is that of `next`.
#[inline]
pub unsafe fn entry(table: *mut Table, position: &mut u32) -> Option<(Slot, Slot)> {
    // SAFETY: each position is checked against the table's present size. An entry with a value
    // has a live key.
    unsafe {
        unveil(table);
        let array_size = (*table).array_size as u32;
        while *position < array_size {
            let value = load((*table).array.add(*position as usize));
            *position += 1;
            if value.tag != LUA_TNIL {
                return Some((Slot::of(Scalar::Number(f64::from(*position))), value));
            }
        }
        while *position - array_size <= (*table).node_mask {
            let node = (*table).nodes.add((*position - array_size) as usize);
            *position += 1;
            if (*node).value.tag != LUA_TNIL {
                let key = Slot { payload: (*node).key, tag: (*node).key_tag };
                return Some((key, load(&raw const (*node).value)));
            }
        }
        None
    }
}

/// `bytes` as text, if they are at most 16 and all ASCII, as most of a game's strings are.
#[inline(always)]
pub(crate) fn short_ascii(bytes: &[u8]) -> Option<&str> {
    let bits = match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(first), Some(last)) if bytes.len() <= 16 => {
            u64::from_le_bytes(*first) | u64::from_le_bytes(*last)
        }
        (Some(_), _) => return None,
        _ => word(bytes),
    };
    // SAFETY: ASCII is UTF-8.
    (bits & 0x8080_8080_8080_8080 == 0).then(|| unsafe { str::from_utf8_unchecked(bytes) })
}
