//! A state's snapshots, and the Rust state that takes part in them.

use super::kept::LazyTable;
use crate::raw::error::Result;
use crate::raw::error::failures::AddressHasher;
use crate::raw::types::Owner;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasherDefault;
use std::rc::{Rc, Weak};

/// Rust state that goes back with the heap.
pub(crate) trait Part: Send {
    fn is_alive(&self) -> bool;
    /// `None` once the part has been dropped.
    fn save(&self) -> Option<Result<Box<dyn SavedPart>>>;
}

/// What a [`Part`] had at one time.
pub(crate) trait SavedPart: Any + Send {
    fn copy(&self) -> Box<dyn SavedPart>;
    fn put_back(self: Box<Self>);
}

pub(in crate::raw) struct AddedPart {
    pub(in crate::raw) number: u64,
    pub(in crate::raw) part: Box<dyn Part>,
    /// For the snapshots from before it was added.
    pub(in crate::raw) initial: Box<dyn SavedPart>,
}

/// Takes the value of an object that snapshots keep by reference, while the state has no such object.
pub(in crate::raw) type Locker = Cell<Option<Box<dyn Any>>>;

#[derive(Default)]
pub(in crate::raw) struct Snapshots {
    /// Counts snapshots and parts together, so their numbers tell which came first.
    last_number: Cell<u64>,
    /// Each is an `Image`, which is of a higher layer.
    pub(in crate::raw) images: RefCell<BTreeMap<u64, Rc<dyn Any>>>,
    /// The bytes of a dropped one, for the next. Fresh memory takes longer to touch than to fill.
    pub(in crate::raw) spare: Cell<Vec<u8>>,
    /// Whether those are kept also while there is no snapshot.
    pub(in crate::raw) keeps_spare: Cell<bool>,
    pub(in crate::raw) parts: RefCell<Vec<Rc<AddedPart>>>,
    /// By the addresses of the objects that still have their values.
    pub(in crate::raw) lockers:
        RefCell<HashMap<usize, Weak<Locker>, BuildHasherDefault<AddressHasher>>>,
}

impl Snapshots {
    pub(in crate::raw) fn next_number(&self) -> u64 {
        self.last_number.update(|number| number + 1);
        self.last_number.get()
    }

    /// The object at `address` is giving up its value.
    #[inline]
    pub(in crate::raw) fn take_locker(&self, address: usize) -> Option<Rc<Locker>> {
        let mut lockers = self.lockers.borrow_mut();
        if lockers.is_empty() { None } else { lockers.remove(&address)?.upgrade() }
    }
}

/// The values that a snapshot as bytes has only the names of.
#[derive(Default)]
pub(crate) struct Names {
    /// From names to values, weakly.
    pub(crate) all: LazyTable,
    /// The same for those that their names keep alive.
    pub(crate) held: LazyTable,
    /// Whose the names are that are given now, if the host has said so.
    pub(crate) owner: Cell<Option<Owner>>,
}
