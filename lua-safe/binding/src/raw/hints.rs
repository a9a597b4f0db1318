//! A cache of the hash node in which each of the host's string keys was last found. A lookup goes
//! straight to that node, despite collisions and for any hash seed. A hint is only a guess: the key
//! in that node is compared.

use super::layout::{Node, Slot, Table};
use super::slots;
use super::types::Peek;
use lua_sys::{LUA_TSTRING, lua_State};
use std::cell::Cell;

const COUNT: usize = 128;

/// For a key, the bits in which its node's index differs from its hash under the default seed. Most
/// keys are in their main node, and so agree on 0 whatever table they are in.
#[derive(Debug)]
pub(crate) struct Hints([Cell<u32>; COUNT]);

impl Default for Hints {
    fn default() -> Self {
        Hints([const { Cell::new(0) }; COUNT])
    }
}

impl Hints {
    /// Does what [`slots::find`] does, and requires the same.
    #[inline(always)]
    pub(super) unsafe fn find(
        &self,
        l: *mut lua_State,
        table: *mut Table,
        key: Peek<'_>,
    ) -> Option<*mut Slot> {
        // SAFETY: the index is masked. A key's payload is read only under its tag, and a dead key
        // has no such tag.
        unsafe {
            let key = match key {
                Peek::Bytes(key) if key.len() <= slots::LONGEST_INLINE_KEY => key,
                other => return slots::find(l, table, other),
            };
            let hash = slots::hash_text(0, key);
            let hint = &self.0[(hash >> 16) as usize % COUNT];
            let guess = hash ^ hint.get();
            let node = (*table).nodes.add((guess & (*table).node_mask) as usize);
            if (*node).key_tag == LUA_TSTRING && slots::has_bytes((*node).key.object.cast(), key) {
                return Some(&raw mut (*node).value);
            }
            Some(search(l, table, key, guess, hint))
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn search(
    l: *mut lua_State,
    table: *mut Table,
    key: &[u8],
    guess: u32,
    hint: &Cell<u32>,
) -> *mut Slot {
    // SAFETY: the thread and the table are alive, and a node starts with its value.
    unsafe {
        let (seed, hash) = ((*slots::shared(l)).hash_seed, guess ^ hint.get());
        let own_hash = if seed == 0 { hash } else { slots::hash_text(seed, key) };
        let slot = slots::find_text(table, key, own_hash);
        if !slot.is_null() {
            // In a veiled table the node is not among `nodes`, and the hint is of no use.
            let offset = slot.addr().wrapping_sub((*table).nodes.addr());
            let index = (offset / size_of::<Node>()) as u32 & (*table).node_mask;
            hint.set((own_hash & !(*table).node_mask | index) ^ hash);
        }
        slot
    }
}
