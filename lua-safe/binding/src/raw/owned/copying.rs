//! How handles and reservations are cloned into a snapshot, and out of it again.
//!
//! A snapshot clones Rust values, and with them the `Owned`s in them. Ordinary clones would keep
//! their Lua values alive in the game that goes on, so weak tables and the collector's pace would
//! depend on which snapshots exist. So while a snapshot is taken, a clone is *dormant*: it only
//! remembers the handle that it stands for. Cloning it during a restore gives a working one again.

#![cfg_attr(not(feature = "snapshot"), allow(dead_code))]

use super::claim::{Claim, Claims, Mailbox};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

thread_local! {
    /// The mailbox of the state whose values this thread is cloning, or null.
    static STATE: Cell<*const Mailbox> = const { Cell::new(ptr::null()) };
    /// Set if it is for a restore.
    static WAKING: RefCell<Option<Waking>> = const { RefCell::new(None) };
}

struct Waking {
    /// Of the snapshot.
    claims: Rc<Claims>,
    woken: Woken,
}

/// By their ids, the new handles that take the place of those that have been dropped.
pub(in crate::raw) type Woken = BTreeMap<u32, Arc<Claim>>;

/// Runs `copy`, whose clones are for a restore if there are `claims`, and else for a snapshot.
pub(in crate::raw) fn copying<R>(
    mailbox: &Mailbox,
    claims: Option<Rc<Claims>>,
    copy: impl FnOnce() -> R,
) -> (R, Woken) {
    struct Outer(*const Mailbox, Option<Waking>);
    impl Drop for Outer {
        fn drop(&mut self) {
            STATE.set(self.0);
            drop(WAKING.replace(self.1.take()));
        }
    }
    let waking = claims.map(|claims| Waking { claims, woken: Woken::new() });
    let _outer = Outer(STATE.replace(mailbox), WAKING.replace(waking));
    let result = copy();
    (result, WAKING.take().map(|waking| waking.woken).unwrap_or_default())
}

/// Whether what this thread clones now, of the state of `mailbox`, goes into a snapshot.
pub(crate) fn is_for_snapshot(mailbox: &Mailbox) -> bool {
    ptr::eq(STATE.get(), mailbox) && WAKING.with_borrow(Option::is_none)
}

#[inline]
pub(super) fn clone_claim(claim: &Arc<Claim>) -> Arc<Claim> {
    if STATE.get() == Arc::as_ptr(&claim.mailbox) { copy_claim(claim) } else { Arc::clone(claim) }
}

#[cold]
fn copy_claim(claim: &Arc<Claim>) -> Arc<Claim> {
    let (id, mailbox) = (claim.id(), &claim.mailbox);
    let alike = |original| {
        let copy = Claim::new(id, mailbox, original);
        copy.set_label(claim.label());
        copy
    };
    WAKING.with_borrow_mut(|waking| match (waking, &claim.original) {
        (None, None) => alike(Some(Arc::downgrade(claim))),
        (Some(Waking { claims, woken }), Some(original)) => match original.upgrade() {
            Some(original) => original,
            None if Claim::is_among(claims, id, original) => {
                Arc::clone(woken.entry(id).or_insert_with(|| alike(None)))
            }
            None => Arc::clone(claim),
        },
        _ => Arc::clone(claim),
    })
}
