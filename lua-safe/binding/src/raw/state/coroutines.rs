//! What a state knows of the coroutines that the host drives.

use lua_sys::lua_State;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ptr::NonNull;
use std::sync::Weak;

/// The thread of the innermost resume by the host that is still going on.
#[derive(Debug, Default)]
pub(crate) struct Resuming(pub(in crate::raw) Cell<Option<NonNull<lua_State>>>);

/// A future that can be dropped before the collector frees the function that holds it.
pub(crate) trait Abandon: Send + Sync {
    fn abandon(&self);
}

/// The future that each suspended coroutine waits for, by the coroutine's address.
#[derive(Default)]
pub(crate) struct Awaited(pub(crate) RefCell<HashMap<usize, Weak<dyn Abandon>>>);

/// The futures of the coroutines that have been cancelled, for as long as that can still be undone.
#[derive(Default)]
pub(crate) struct Cancelled(pub(in crate::raw) RefCell<Option<Vec<Weak<dyn Abandon>>>>);

impl Cancelled {
    /// Drops the future, now or when the undo is no longer possible.
    pub(crate) fn abandon(&self, future: Weak<dyn Abandon>) {
        if let Some(waiting) = &mut *self.0.borrow_mut() {
            return waiting.push(future);
        }
        future.upgrade().inspect(|future| future.abandon());
    }
}

impl Awaited {
    pub(crate) fn take(&self, thread: usize) -> Option<Weak<dyn Abandon>> {
        let mut futures = self.0.borrow_mut();
        if futures.is_empty() { None } else { futures.remove(&thread) }
    }
}
