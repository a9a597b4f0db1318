//! A native module that another host loads with `require "distance"`. `try.lua` uses it.

use lua_sys::*;
use std::ffi::c_int;
use std::slice;

/// How many bytes have to be inserted, removed or replaced to turn `from` into `to`. `row` is
/// scratch space, one longer than `to`.
fn count_edits(from: &[u8], to: &[u8], row: &mut [usize]) -> usize {
    row.iter_mut().zip(0..).for_each(|(cell, length)| *cell = length);
    for (done, a) in from.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], done + 1);
        for (at, b) in to.iter().enumerate() {
            let best = (diagonal + usize::from(a != b)).min(row[at].min(row[at + 1]) + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[to.len()]
}

/// `distance.edits(from, to)`
unsafe extern "C-unwind" fn edits(l: *mut lua_State) -> c_int {
    // SAFETY: both strings and the scratch space stay on the stack while they are used, a userdata is
    // aligned for a `usize`, and nothing that needs dropping is alive at the calls that can raise.
    unsafe {
        let mut length = 0;
        let from = slice::from_raw_parts(luaL_checklstring(l, 1, &mut length).cast(), length);
        let to = slice::from_raw_parts(luaL_checklstring(l, 2, &mut length).cast(), length);
        let cells = to.len() + 1;
        let row = lua_newuserdata(l, cells.saturating_mul(size_of::<usize>())).cast::<usize>();
        row.write_bytes(0, cells);
        let count = count_edits(from, to, slice::from_raw_parts_mut(row, cells));
        lua_pushnumber(l, count as lua_Number);
    }
    1
}

/// What `require "distance"` calls.
///
/// # Safety
///
/// Only Lua may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn luaopen_distance(l: *mut lua_State) -> c_int {
    // SAFETY: Lua calls this in protected mode, with room for two values.
    unsafe {
        lua_newtable(l);
        lua_pushcfunction(l, edits);
        lua_setfield(l, -2, c"edits".as_ptr());
    }
    1
}
