//! What the binding has recorded about the heap: handles, owners, classes, errors and reservations.

use crate::raw::error::Error;
use crate::raw::ffi;
use crate::raw::frame::Frame;
use crate::raw::layout::Table;
use crate::raw::owned::claim::{Claim, Claims};
use crate::raw::owned::copying::Woken;
use crate::raw::owned::shares::Shares;
use crate::raw::state::State;
use crate::raw::state::classes::{ByType, SerialMaps};
use crate::raw::state::coroutines::Abandon;
use crate::raw::state::ledger::Account;
use crate::raw::state::pointees::{ByAddress, Pointees};
use std::any::Any;
use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;
use std::sync::{Arc, Weak};

#[derive(Clone)]
pub(super) struct Records {
    kept_table: Option<*mut Table>,
    pub(super) claims: Rc<Claims>,
    free_ids: Vec<u32>,
    /// By payer, the bytes of reservations that the core's counters include.
    counted: Vec<usize>,
    guests: ByAddress<Shares>,
    pointees: Pointees,
    raised: ByAddress<(Error, usize)>,
    awaited: HashMap<usize, Weak<dyn Abandon>>,
    accounts: Vec<Account>,
    classes: Vec<Rc<dyn Any>>,
    by_type: ByType,
    serials: SerialMaps,
    last_serial: u64,
    anchors_until_sweep: usize,
    has_stale: bool,
    is_over_limit: bool,
    passed: usize,
    copies: Vec<usize>,
}

impl Records {
    pub(super) fn of(state: &State) -> Records {
        let (kept, registry) = (&state.kept, &state.classes.registry);
        Records {
            kept_table: kept.table.0.get(),
            claims: Rc::new(kept.claims.borrow().clone()),
            free_ids: kept.free_ids.borrow().clone(),
            counted: kept.reserved.borrow().iter().map(|bytes| bytes.counted).collect(),
            guests: state.guests.borrow().clone(),
            pointees: state.pointees.borrow().clone(),
            raised: state.failures.raised.borrow().clone(),
            awaited: state.awaited.0.borrow().clone(),
            accounts: state.meter.ledger.accounts.borrow().clone(),
            classes: state.classes.all.borrow().clone(),
            by_type: state.classes.by_type.borrow().clone(),
            serials: registry.serials.borrow().clone(),
            last_serial: registry.last_serial.get(),
            anchors_until_sweep: registry.anchors_until_sweep.get(),
            has_stale: registry.has_stale.get(),
            is_over_limit: registry.is_over_limit.get(),
            passed: registry.passed.get(),
            copies: registry.copies.borrow().clone(),
        }
    }

    pub(super) fn size(&self) -> usize {
        size_of_val(&**self.claims) + size_of_val(&*self.free_ids) + size_of_val(&*self.accounts)
    }

    /// Their image must just have been restored. `limits` is what `memory_limits` gave before that.
    pub(super) unsafe fn put_back(
        self,
        frame: &mut Frame<'_>,
        woken: &Woken,
        limits: &[Option<usize>],
    ) {
        let state = frame.state();
        let (kept, classes, registry) = (&state.kept, &state.classes, &state.classes.registry);
        kept.table.0.set(self.kept_table);
        kept.free_ids.replace(self.free_ids);
        put_back_claims(state, Rc::unwrap_or_clone(self.claims), woken);
        for (payer, bytes) in kept.reserved.borrow_mut().iter_mut().enumerate() {
            bytes.counted = self.counted.get(payer).copied().unwrap_or(0);
        }

        state.guests.replace(self.guests);
        state.pointees.replace(self.pointees);
        for (error, _) in state.failures.raised.replace(self.raised).into_values() {
            state.drop_later(Box::new(error));
        }
        state.failures.rethrown.take();
        state.awaited.0.replace(self.awaited);

        let newer = classes.all.replace(self.classes).into_iter();
        newer.filter(|it| Rc::strong_count(it) == 1).for_each(|it| state.drop_later(Box::new(it)));
        classes.by_type.replace(self.by_type);
        classes.recent.iter().for_each(|class| class.set(None));
        state.drop_later(Box::new(registry.serials.replace(self.serials)));
        registry.last_serial.set(self.last_serial);
        registry.anchors_until_sweep.set(self.anchors_until_sweep);
        registry.has_stale.set(self.has_stale);
        registry.is_over_limit.set(self.is_over_limit);
        registry.passed.set(self.passed);
        registry.copies.replace(self.copies);

        // SAFETY: as the caller says.
        unsafe { put_back_owners(frame, self.accounts, limits) }
    }
}

/// Each slot goes back to the handle that had it. If that has been dropped, the slot is freed with
/// the next mail.
fn put_back_claims(state: &State, mut claims: Claims, woken: &Woken) {
    for (id, claim) in woken {
        claims[*id as usize] = Some(Arc::downgrade(claim));
    }
    let mut present = state.kept.claims.borrow_mut();
    let with_ids = |claims| -> Vec<(u32, &Weak<Claim>)> {
        (0..).zip::<&Claims>(claims).filter_map(|(id, it)| Some((id, it.as_ref()?))).collect()
    };
    for (id, claim) in with_ids(&present) {
        if !Claim::is_among(&claims, id, claim) {
            claim.upgrade().inspect(|claim| claim.set_slot(None));
        }
    }
    let mut dropped = Vec::new();
    for (id, claim) in with_ids(&claims) {
        if !Claim::is_among(&present, id, claim) {
            match claim.upgrade() {
                Some(claim) => claim.set_slot(Some(id)),
                None => dropped.push(id),
            }
        }
    }
    *present = claims;
    state.kept.mailbox.post(|mail| mail.ids.append(&mut dropped));
}

/// An owner that the present has too keeps its limits, which are the host's, and what it has used.
unsafe fn put_back_owners(
    frame: &mut Frame<'_>,
    mut accounts: Vec<Account>,
    limits: &[Option<usize>],
) {
    let ledger = &frame.state().meter.ledger;
    ledger.era.update(|era| era.wrapping_add(1));
    let mut present = ledger.accounts.take().into_iter().zip(limits);
    for (id, account) in (0..).zip(&mut accounts) {
        // SAFETY: the core has this owner again. Its account keeps the name in place.
        unsafe {
            if let Some((now, &limit)) = present.next().filter(|(now, _)| now.era == account.era) {
                let (name, is_closed) = (account.name.take(), account.is_closed);
                *account = now;
                (account.name, account.is_closed) = (name, is_closed);
                if let Some(limit) =
                    limit.filter(|it| *it != ffi::lsafe_memory_limit_of(frame.l, id))
                {
                    ffi::lsafe_set_memory_limit_of(frame.l, id, limit);
                }
            }
            let name = account.name.as_ref().map_or(ptr::null(), |name| name.as_ptr());
            ffi::lsafe_name_owner(frame.l, id, name);
        }
    }
    ledger.accounts.replace(accounts);
}

impl Frame<'_> {
    /// Of each owner that is not closed. A closed one loses its limit with its memory.
    pub(super) fn memory_limits(&self) -> Vec<Option<usize>> {
        let accounts = self.state().meter.ledger.accounts.borrow();
        // SAFETY: the ledger has only owners that the core has.
        let limit = |id| unsafe { ffi::lsafe_memory_limit_of(self.l, id) };
        (0..).zip(accounts.iter()).map(|(id, it)| (!it.is_closed).then(|| limit(id))).collect()
    }

    /// Makes the core count what the reservations hold now. Where they are as they were when the
    /// image was taken, its counters are not touched.
    pub(super) fn recount_reservations(&mut self) {
        let kept = &self.state().kept;
        let mut reserved = kept.reserved.borrow_mut();
        let mut mail = kept.mailbox.open();
        mail.added_bytes.take_all(|payer, bytes| reserved[payer as usize].held += bytes);
        mail.bytes.take_all(|payer, bytes| reserved[payer as usize].held -= bytes);
        let owners = self.state().meter.ledger.accounts.borrow().len();
        for (payer, bytes) in (0..).zip(reserved.iter_mut().take(owners)) {
            match bytes.held.checked_sub(bytes.counted) {
                Some(0) => {}
                // SAFETY: the owner exists, and it only changes counters.
                Some(more) => unsafe { ffi::lsafe_count(self.l, payer, more) },
                None => self.release_for(payer, bytes.counted - bytes.held),
            }
            bytes.counted = bytes.held;
        }
    }
}
