//! The values that the host keeps alive, and the ids that are free for more.

use crate::raw::layout::{Slot, Table};
use crate::raw::owned::Mailbox;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// The table, once there is one. The registry keeps it alive.
#[derive(Debug, Default)]
pub(crate) struct KeptTable(pub(in crate::raw) Cell<Option<*mut Table>>);

impl KeptTable {
    #[inline(always)]
    pub(in crate::raw) fn slot(&self, id: u32) -> Option<(*mut Table, *mut Slot)> {
        let table = self.0.get()?;
        // SAFETY: the table lives as long as the core, and the index is checked.
        unsafe {
            (id < (*table).array_size as u32).then(|| (table, (*table).array.add(id as usize)))
        }
    }
}

/// A state's kept values.
#[derive(Default)]
pub(crate) struct Kept {
    pub(crate) table: KeptTable,
    pub(crate) mailbox: Arc<Mailbox>,
    pub(in crate::raw) free_ids: RefCell<Vec<u32>>,
    pub(in crate::raw) next_id: Cell<u32>,
}
