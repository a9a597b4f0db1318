//! The table that keeps values alive for the host. Only its array part is used.

use super::ffi::{self, Operands};
use super::layout::{Slot, Table};
use super::{Frame, Place, slots};
use crate::Result;
use crate::limits::Entry;
use lua_sys::LUA_TTABLE;
use std::cell::Cell;

/// The table, once there is one. The registry keeps it alive.
#[derive(Debug, Default)]
pub(crate) struct KeptTable(Cell<Option<*mut Table>>);

impl KeptTable {
    #[inline(always)]
    fn slot(&self, id: u32) -> Option<(*mut Table, *mut Slot)> {
        let table = self.0.get()?;
        // SAFETY: the table lives as long as the core, and the index is checked.
        unsafe {
            (id < (*table).array_size as u32).then(|| (table, (*table).array.add(id as usize)))
        }
    }
}

impl Frame<'_> {
    #[inline(always)]
    pub(super) fn kept(&self, id: u32) -> Slot {
        // SAFETY: the slot is within the table.
        self.state().kept.table.slot(id).map_or(Slot::NIL, |(_, slot)| unsafe { slots::load(slot) })
    }

    /// Stores the value at `from` under `id`, if the table has room for that id.
    #[inline]
    pub(crate) fn set_kept(&mut self, id: u32, from: Option<Place>) -> bool {
        let Some((table, slot)) = self.state().kept.table.slot(id) else { return false };
        let value = from.map_or(Slot::NIL, |from| self.value(from));
        // SAFETY: the slot is the table's.
        unsafe { slots::assign(self.l, table, slot, value) };
        true
    }

    /// Makes room for the ids up to `id`. Finalizers may run, and keep values themselves.
    #[cold]
    pub(crate) fn grow_kept(&mut self, id: u32) -> Result<()> {
        let kept = &self.state().kept.table;
        let mut guard = self.open();
        let frame = &mut guard.view().frame;
        let Some(table) = kept.0.get() else {
            frame.push_table(16, 0)?;
            let table = Place::Slot(frame.top() - 1);
            // Each candidate is its own key, so that one made meanwhile by a finalizer stays.
            frame.push_registry()?;
            frame.push_copy(table)?;
            frame.push_copy(table)?;
            frame.assign(true)?;
            kept.0.set(kept.0.get().or(frame.value(table).object(LUA_TTABLE)));
            return Ok(());
        };
        let size = i32::try_from(u64::from(id) * 2).map_err(|_| crate::Error::out_of_memory())?;
        frame.ensure(2)?;
        // SAFETY: there is room, the table is alive, and it is only ever made larger.
        unsafe {
            let payload = super::layout::Payload { object: table.cast() };
            slots::push(frame.l, Slot { payload, tag: LUA_TTABLE });
            let operands = &mut Operands::numbers(size.max((*table).array_size), 0);
            frame.protect(Entry::Chore, ffi::lsafe_op_resize, operands, (1, 1))
        }
    }
}
