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

impl Awaited {
    pub(crate) fn take(&self, thread: usize) -> Option<Weak<dyn Abandon>> {
        let mut futures = self.0.borrow_mut();
        if futures.is_empty() { None } else { futures.remove(&thread) }
    }
}
