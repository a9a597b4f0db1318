//! The classes of a state, and its bookkeeping for objects.
//!
//! A class refers to its state, so this lower layer stores classes as untyped pointers. Only
//! `object/class.rs` adds or reads them, and each points to a `ClassInfo`.

use super::kept::LazyTable;
use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ptr::NonNull;
use std::rc::Rc;

/// A `TypeId` is a hash already.
#[derive(Default)]
pub(in crate::raw) struct TypeHasher(u64);

impl Hasher for TypeHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.0 = self.0.rotate_left(8) ^ u64::from(*byte));
    }

    #[inline]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

pub(in crate::raw) type ByType = HashMap<TypeId, NonNull<()>, BuildHasherDefault<TypeHasher>>;

/// The classes of a state. One is freed only with the state, or by a restore to before it was made.
#[derive(Default)]
pub(crate) struct Classes {
    pub(in crate::raw) all: RefCell<Vec<Rc<dyn Any>>>,
    pub(in crate::raw) by_type: RefCell<ByType>,
    /// Classes of `by_type` that were looked up lately, each at the hash of its type.
    pub(in crate::raw) recent: [Cell<Option<NonNull<()>>>; 16],
    pub(crate) registry: Registry,
}

/// The serial numbers of the host objects with one type of pointer or key.
pub(crate) trait SerialMap: Any + Send {
    fn copy(&self) -> Box<dyn SerialMap>;
}

impl Clone for Box<dyn SerialMap> {
    fn clone(&self) -> Self {
        self.copy()
    }
}

pub(in crate::raw) type SerialMaps = HashMap<TypeId, Box<dyn SerialMap>>;

/// What a state knows of its objects, beside their classes.
#[derive(Default)]
pub(crate) struct Registry {
    /// From serial numbers to host objects, weakly.
    pub(crate) by_serial: LazyTable,
    pub(crate) last_serial: Cell<u64>,
    pub(crate) serials: RefCell<SerialMaps>,
    /// From each anchored object to the owner who was acting when it was anchored.
    pub(crate) anchors: LazyTable,
    pub(crate) anchors_until_sweep: Cell<usize>,
    /// Has the objects that may have grown since they were measured as its keys, weakly.
    pub(crate) stale: LazyTable,
    pub(crate) has_stale: Cell<bool>,
    /// Whether an object may have grown past the cap, and the state has not been seen below it since.
    pub(crate) is_over_limit: Cell<bool>,
    /// The bytes that scripts have handed to Rust since an object was last measured.
    pub(crate) passed: Cell<usize>,
    /// From addresses to the objects that hold a part in a second place, weakly.
    pub(crate) holders: LazyTable,
    /// From tables to what `serde` has made them of, weakly.
    #[cfg(feature = "serde")]
    pub(crate) marks: LazyTable,
    /// The types whose classes are being declared.
    pub(crate) declaring: RefCell<Vec<TypeId>>,
    /// Whether the addresses of new tables and objects are being added to `copies`.
    pub(crate) is_copying: Cell<bool>,
    pub(crate) copies: RefCell<Vec<usize>>,
}

impl Registry {
    #[inline(always)]
    pub(crate) fn is_copying(&self) -> bool {
        self.is_copying.get()
    }
}
