//! A value that an object shares with the async calls that borrow it.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

/// A part's own value, which async calls share.
pub(super) struct Held {
    pub(super) value: NonNull<dyn Any>,
    /// A count of shared leases, or -1 for an exclusive one.
    pub(super) leases: AtomicIsize,
}

// SAFETY: a `Held` leaves its state only in a `Lease`, which checks that the value is `Send`, and
// that it is `Sync` as far as it is shared. The count keeps readers and writers apart.
unsafe impl Send for Held {}
// SAFETY: as above.
unsafe impl Sync for Held {}

impl Held {
    pub(super) fn new(value: Box<dyn Any>) -> Arc<Held> {
        Arc::new(Held { value: NonNull::from(Box::leak(value)), leases: AtomicIsize::new(0) })
    }

    pub(super) fn is_free(&self, write: bool) -> bool {
        let leases = self.leases.load(Ordering::Acquire);
        leases == 0 || (leases > 0 && !write)
    }

    /// The value, unless a lease still shares it.
    pub(super) fn into_value(self: Arc<Held>) -> Option<Box<dyn Any>> {
        let held = ManuallyDrop::new(Arc::into_inner(self)?);
        // SAFETY: it came from a box, and is not dropped there.
        Some(unsafe { Box::from_raw(held.value.as_ptr()) })
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: it came from a box.
        drop(unsafe { Box::from_raw(self.value.as_ptr()) });
    }
}
