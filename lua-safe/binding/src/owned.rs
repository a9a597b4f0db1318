//! Values that the host keeps beyond any guard.

use crate::handle::sealed;
use crate::raw::{Frame, KeptTable, Place};
use crate::{Any, Error, Handle, Kind, Result};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A Lua value that stays alive until this handle and its clones are dropped.
///
/// It is inert: pass `&owned` to a [`Scope`](crate::Scope) wherever that takes a handle or a value.
/// It can be stored, sent and dropped anywhere, also after its state has closed. Given to another
/// state, it is an error.
///
/// The collector cannot see through Rust values. A callback that holds an `Owned` of something that
/// refers back to it lives until the state closes; give it
/// [captures](crate::Scope::create_function_with) instead.
///
/// ```
/// use lua_safe::{Function, Lua, Owned};
///
/// let mut lua = Lua::new()?;
/// let double: Owned<Function> = lua.scope().eval("return function(n) return 2 * n end")?;
/// for frame in 0..3 {
///     assert_eq!(lua.scope().call::<i32>(&double, frame)?, 2 * frame);
/// }
/// # Ok::<(), lua_safe::Error>(())
/// ```
pub struct Owned<K = Any> {
    pub(crate) claim: Arc<Claim>,
    kind: PhantomData<fn() -> K>,
}

pub(crate) struct Claim {
    pub(crate) id: u32,
    pub(crate) mailbox: Arc<Mailbox>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.mailbox.post(|mail| mail.ids.push(self.id));
    }
}

/// Where handles that are dropped, on any thread, tell their state so.
#[derive(Debug, Default)]
pub(crate) struct Mailbox {
    has_mail: AtomicBool,
    mail: Mutex<Mail>,
}

#[derive(Debug, Default)]
pub(crate) struct Mail {
    ids: Vec<u32>,
    /// Kept coroutines whose calls have been dropped.
    pub(crate) cancelled: Vec<u32>,
    pub(crate) bytes: usize,
}

impl Mailbox {
    fn open(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn post(&self, write: impl FnOnce(&mut Mail)) {
        let mut mail = self.open();
        write(&mut mail);
        self.has_mail.store(true, Ordering::Relaxed);
    }
}

/// A state's kept values.
#[derive(Default)]
pub(crate) struct Kept {
    pub(crate) table: KeptTable,
    pub(crate) mailbox: Arc<Mailbox>,
    free_ids: RefCell<Vec<u32>>,
    next_id: Cell<u32>,
}

impl Frame<'_> {
    #[inline(always)]
    pub(crate) fn collect_mail(&mut self) {
        if self.state().kept.mailbox.has_mail.load(Ordering::Relaxed) {
            self.aside(|frame| frame.read_mail());
        }
    }

    fn read_mail(&mut self) {
        let kept = &self.state().kept;
        let mut mail = kept.mailbox.open();
        kept.mailbox.has_mail.store(false, Ordering::Relaxed);
        for id in mail.cancelled.drain(..) {
            self.cancel(Place::Kept(id));
        }
        for id in &mail.ids {
            self.set_kept(*id, None);
        }
        kept.free_ids.borrow_mut().append(&mut mail.ids);
        self.release(std::mem::take(&mut mail.bytes));
    }

    /// The value must be of kind `K`.
    pub(crate) fn keep<K>(&mut self, place: Place) -> Result<Owned<K>> {
        self.collect_mail();
        let kept = &self.state().kept;
        let reused = kept.free_ids.borrow_mut().pop();
        let id = reused.unwrap_or_else(|| kept.next_id.replace(kept.next_id.get() + 1));
        let claim = Claim { id, mailbox: Arc::clone(&kept.mailbox) };
        while !self.set_kept(id, Some(place)) {
            self.grow_kept(id)?;
        }
        Ok(Owned { claim: Arc::new(claim), kind: PhantomData })
    }
}

impl<K> Owned<K> {
    /// The same value, with its kind forgotten.
    pub fn any(self) -> Owned {
        Owned { claim: self.claim, kind: PhantomData }
    }
}

impl<K> Clone for Owned<K> {
    fn clone(&self) -> Self {
        Owned { claim: Arc::clone(&self.claim), kind: PhantomData }
    }
}

impl<K> fmt::Debug for Owned<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Owned").field("id", &self.claim.id).finish_non_exhaustive()
    }
}

impl<K: Kind> Handle for &Owned<K> {
    type Kind = K;
}

impl<K> sealed::Handle for &Owned<K> {
    #[inline(always)]
    fn place(this: &Self, frame: &Frame<'_>) -> Result<Place> {
        match Arc::ptr_eq(&this.claim.mailbox, &frame.state().kept.mailbox) {
            true => Ok(Place::Kept(this.claim.id)),
            false => Err(foreign_owned()),
        }
    }

    fn erase<'a>(this: Self) -> sealed::AnyHandle<'a>
    where
        Self: 'a,
    {
        sealed::AnyHandle::Owned(this.clone().any())
    }
}

#[cold]
fn foreign_owned() -> Error {
    Error::misuse("this kept value belongs to another state")
}
