//! What the clones of an `Owned` share, and how it tells its state that it has been dropped.

use super::shares::Shares;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// The right to one slot of the table of kept values. Only the state writes its fields.
pub(crate) struct Claim {
    id: AtomicU32,
    /// The address of the mailbox while the slot is this claim's, and 0 while the state is restored
    /// to a snapshot that did not have it.
    home: AtomicUsize,
    pub(crate) mailbox: Arc<Mailbox>,
    /// Of a [dormant](super::copying) one: the claim that it stands for.
    pub(super) original: Option<Weak<Claim>>,
    /// Stands for `Label::Outside`, which most claims get, without the lock.
    is_outside: AtomicBool,
    label: Mutex<Label>,
}

/// What becomes of a handle in a snapshot as bytes.
#[derive(Clone, Default)]
pub(crate) enum Label {
    #[default]
    Undecided,
    Outside,
    /// The layer that writes snapshots knows the type.
    #[cfg(feature = "snapshot")]
    Named(Arc<dyn std::any::Any + Send + Sync>),
}

/// The claim of each id that is not free.
pub(in crate::raw) type Claims = Vec<Option<Weak<Claim>>>;

impl Claim {
    /// One that has no slot yet.
    #[inline]
    pub(in crate::raw) fn new(
        id: u32,
        mailbox: &Arc<Mailbox>,
        original: Option<Weak<Claim>>,
    ) -> Arc<Claim> {
        let (mailbox, label) = (Arc::clone(mailbox), Mutex::default());
        let (id, home, is_outside) = (id.into(), 0.into(), false.into());
        Arc::new(Claim { id, home, mailbox, original, is_outside, label })
    }

    pub(crate) fn label(&self) -> Label {
        match self.is_outside.load(Ordering::Relaxed) {
            true => Label::Outside,
            false => self.label.lock().unwrap_or_else(PoisonError::into_inner).clone(),
        }
    }

    #[inline]
    pub(crate) fn set_label(&self, label: Label) {
        let is_outside = matches!(label, Label::Outside);
        if !is_outside {
            *self.label.lock().unwrap_or_else(PoisonError::into_inner) = label;
        }
        self.is_outside.store(is_outside, Ordering::Relaxed);
    }

    pub(in crate::raw) fn clear_label(&mut self) {
        (self.is_outside, self.label) = Default::default();
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> u32 {
        self.id.load(Ordering::Relaxed)
    }

    /// Whether it has a slot in the state of `mailbox`.
    #[inline(always)]
    pub(crate) fn is_in(&self, mailbox: &Mailbox) -> bool {
        self.home.load(Ordering::Relaxed) == ptr::from_ref(mailbox).addr()
    }

    /// Whether it has a slot in its own state.
    #[inline(always)]
    pub(crate) fn is_current(&self) -> bool {
        self.home.load(Ordering::Relaxed) != 0
    }

    #[inline]
    pub(in crate::raw) fn set_slot(&self, id: Option<u32>) {
        self.id.store(id.unwrap_or(self.id()), Ordering::Relaxed);
        self.home.store(id.map_or(0, |_| Arc::as_ptr(&self.mailbox).addr()), Ordering::Relaxed);
    }

    pub(in crate::raw) fn is_among(claims: &Claims, id: u32, claim: &Weak<Claim>) -> bool {
        matches!(claims.get(id as usize), Some(Some(known)) if known.ptr_eq(claim))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_current() {
            self.mailbox.post(|mail| mail.ids.push(self.id()));
        }
    }
}

/// A queue through which handles that are dropped, on any thread, notify their state.
#[derive(Debug, Default)]
pub(crate) struct Mailbox {
    pub(in crate::raw) has_mail: AtomicBool,
    mail: Mutex<Mail>,
}

#[derive(Debug, Default)]
pub(crate) struct Mail {
    /// The slots whose claims may have been dropped.
    pub(in crate::raw) ids: Vec<u32>,
    /// Kept coroutines whose calls have been dropped.
    pub(crate) cancelled: Vec<(u32, Weak<Claim>)>,
    /// What the clones of reservations hold.
    pub(crate) added_bytes: Shares,
    /// What dropped reservations held.
    pub(crate) bytes: Shares,
    /// The numbers of the snapshots that have been dropped.
    #[cfg(feature = "snapshot")]
    pub(in crate::raw) snapshots: Vec<u64>,
}

impl Mailbox {
    pub(in crate::raw) fn open(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn post(&self, write: impl FnOnce(&mut Mail)) {
        let mut mail = self.open();
        write(&mut mail);
        self.has_mail.store(true, Ordering::Relaxed);
    }
}
