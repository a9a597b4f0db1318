//! The values that the host keeps alive, and the ids that are free for more.

use crate::raw::layout::{Slot, Table};
use crate::raw::owned::claim::{Claim, Claims, Mailbox};
use crate::raw::owned::{self, Owned};
use std::cell::{Cell, OnceCell, RefCell};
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
    pub(in crate::raw) claims: RefCell<Claims>,
    /// One that has been dropped, for the next value.
    pub(in crate::raw) spare_claim: Cell<Option<Arc<Claim>>>,
    /// By payer.
    pub(in crate::raw) reserved: RefCell<Vec<Reserved>>,
}

/// The bytes of one payer's reservations.
#[derive(Clone, Copy, Default)]
pub(in crate::raw) struct Reserved {
    pub(in crate::raw) held: usize,
    /// What the core knows of. It is less only once a restore has undone the payer.
    pub(in crate::raw) counted: usize,
}

/// A table of the binding's own that is made on first use, and again if a restore has undone that.
#[derive(Default)]
pub(crate) struct LazyTable(pub(in crate::raw) OnceCell<Owned<owned::Table>>);

impl LazyTable {
    #[inline]
    pub(crate) fn get(&self) -> Option<&Owned<owned::Table>> {
        self.0.get().filter(|table| table.claim.is_current())
    }
}
