//! The table that keeps values alive for the host. Only its array part is used.

use super::error::{Error, Result};
use super::ffi::{self, Operands};
use super::frame::Frame;
use super::layout::Slot;
use super::owned::claim::{Claim, Mailbox};
use super::owned::{Owned, Table, Value};
use super::slots;
use super::state::kept::{LazyTable, Reserved};
use super::state::meter::Entry;
use super::types::{Place, Scalar, Type};
use lua_sys::LUA_TTABLE;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering;

impl Frame<'_> {
    #[inline(always)]
    pub(super) fn kept(&self, id: u32) -> Slot {
        // SAFETY: the slot is within the table.
        self.state().kept.table.slot(id).map_or(Slot::NIL, |(_, slot)| unsafe { slots::load(slot) })
    }

    /// Stores the value at `from` under `id`, if the table has room for that id.
    #[inline]
    pub(crate) fn set_kept(&mut self, id: u32, from: Option<Place>) -> bool {
        let Some((table, slot)) = self.state().kept.table.slot(id) else { return false };
        let value = from.map_or(Slot::NIL, |from| self.value(from));
        // SAFETY: the slot is the table's.
        unsafe { slots::assign(self.l, table, slot, value) };
        true
    }

    /// Makes room for the ids up to `id`. Finalizers may run, and keep values themselves.
    #[cold]
    pub(crate) fn grow_kept(&mut self, id: u32) -> Result<()> {
        let kept = &self.state().kept.table;
        let mut guard = self.open();
        let frame = &mut guard.view().frame;
        let Some(table) = kept.0.get() else {
            frame.push_table(16, 0)?;
            let table = Place::Slot(frame.top() - 1);
            // The table is its own key in the registry, so it cannot replace one that a finalizer
            // has created meanwhile.
            frame.make_private(table)?;
            frame.push_registry()?;
            frame.push_copy(table)?;
            frame.push_copy(table)?;
            frame.assign(true)?;
            kept.0.set(kept.0.get().or(frame.value(table).object(LUA_TTABLE)));
            return Ok(());
        };
        let size = i32::try_from(u64::from(id) * 2).map_err(|_| Error::out_of_memory())?;
        frame.ensure(2)?;
        // SAFETY: there is room, the table is alive, and it is only ever made larger.
        unsafe {
            let payload = super::layout::Payload { object: table.cast() };
            slots::push(frame.l, Slot { payload, tag: LUA_TTABLE });
            ffi::lsafe_share_list(frame.l, table);
            let operands = &mut Operands::numbers(size.max((*table).array_size), 0);
            frame.protect(Entry::HostOperation, ffi::lsafe_op_resize, operands, (1, 1))
        }
    }
}

impl Frame<'_> {
    #[inline(always)]
    pub(crate) fn collect_mail(&mut self) {
        if self.state().kept.mailbox.has_mail.load(Ordering::Relaxed) {
            self.on_copy(|frame| frame.read_mail());
        }
    }

    fn read_mail(&mut self) {
        let kept = &self.state().kept;
        let mut mail = kept.mailbox.open();
        kept.mailbox.has_mail.store(false, Ordering::Relaxed);
        let (mut claims, mut free_ids) = (kept.claims.borrow_mut(), kept.free_ids.borrow_mut());
        // A restore may have given a slot to another handle since its mail was posted.
        for (id, claim) in mail.cancelled.drain(..) {
            if Claim::is_among(&claims, id, &claim) {
                self.cancel(Place::Kept(id));
            }
        }
        for id in mail.ids.drain(..) {
            let claim = claims.get_mut(id as usize);
            if claim.and_then(|claim| claim.take_if(|it| it.strong_count() == 0)).is_some() {
                self.set_kept(id, None);
                free_ids.push(id);
            }
        }
        mail.added_bytes.take_all(|payer, bytes| self.count_reservation(payer, bytes));
        mail.bytes.take_all(|payer, bytes| self.shrink_reservation(payer, bytes));
        #[cfg(feature = "snapshot")]
        if !mail.snapshots.is_empty() {
            let dropped = std::mem::take(&mut mail.snapshots);
            drop((mail, claims, free_ids));
            self.release_images(dropped);
        }
    }

    /// Gives `claim` a free slot with the value at `place`.
    #[inline]
    fn fill_slot(&mut self, claim: &Arc<Claim>, place: Place) -> Result<()> {
        self.collect_mail();
        let kept = &self.state().kept;
        let (mut claims, known) = (kept.claims.borrow_mut(), Some(Arc::downgrade(claim)));
        let id = kept.free_ids.borrow_mut().pop().unwrap_or(claims.len() as u32);
        match claims.get_mut(id as usize) {
            Some(free) => *free = known,
            None => claims.push(known),
        }
        drop(claims);
        claim.set_slot(Some(id));
        while !self.set_kept(id, Some(place)) {
            self.grow_kept(id)?;
        }
        Ok(())
    }

    /// Makes the table at `place` that of `lazy`, unless a finalizer has given it one meanwhile.
    pub(crate) fn fill_lazy<'a>(
        &mut self,
        lazy: &'a LazyTable,
        place: Place,
    ) -> Result<&'a Owned<Table>> {
        let made: Owned<Table> = self.keep_outside_game(place)?;
        let table = lazy.0.get_or_init(|| made.clone());
        if !table.claim.is_current() {
            assert!(Arc::ptr_eq(&table.claim.mailbox, &made.claim.mailbox));
            // The handle stays the same, since older snapshots know it by another slot.
            let id = made.claim.id();
            made.claim.set_slot(None);
            self.state().kept.claims.borrow_mut()[id as usize] = Some(Arc::downgrade(&table.claim));
            table.claim.set_slot(Some(id));
        }
        Ok(table)
    }

    /// The value must be of kind `K`.
    pub(crate) fn keep<K>(&mut self, place: Place) -> Result<Owned<K>> {
        let kept = &self.state().kept;
        let claim = kept.spare_claim.take().unwrap_or_else(|| Claim::new(0, &kept.mailbox, None));
        self.fill_slot(&claim, place)?;
        Ok(Owned { claim, kind: PhantomData })
    }

    /// Drops a handle. If nothing else knows of it, not even a snapshot, that takes no mail.
    pub(crate) fn drop_kept<K>(&mut self, Owned { mut claim, .. }: Owned<K>) {
        let (kept, id) = (&self.state().kept, claim.id());
        if !claim.is_in(&kept.mailbox)
            || Arc::strong_count(&claim) > 1
            || Arc::weak_count(&claim) > 1
        {
            return;
        }
        kept.claims.borrow_mut()[id as usize] = None;
        kept.free_ids.borrow_mut().push(id);
        claim.set_slot(None);
        self.set_kept(id, None);
        if let Some(unshared) = Arc::get_mut(&mut claim) {
            unshared.clear_label();
            kept.spare_claim.set(Some(claim));
        }
    }

    /// [`keep`](Self::keep), for a handle of the binding's own.
    pub(crate) fn keep_outside_game<K>(&mut self, place: Place) -> Result<Owned<K>> {
        self.keep(place).inspect(Owned::set_outside_game)
    }

    /// The handles that are in use.
    #[cfg(feature = "snapshot")]
    pub(crate) fn handles(&self) -> Vec<Owned> {
        let claims = self.state().kept.claims.borrow();
        let alive = claims.iter().filter_map(|claim| claim.as_ref()?.upgrade());
        alive.map(|claim| Owned { claim, kind: PhantomData }).collect()
    }
}

/// # Reservations
///
/// They are the host's, so a restore does not undo them, and has to know what they hold.
impl Frame<'_> {
    fn with_reserved<R>(&self, payer: u32, work: impl FnOnce(&mut Reserved) -> R) -> R {
        let mut reserved = self.state().kept.reserved.borrow_mut();
        if reserved.len() <= payer as usize {
            reserved.resize(payer as usize + 1, Reserved::default());
        }
        work(&mut reserved[payer as usize])
    }

    pub(crate) fn grow_reservation(&mut self, payer: u32, bytes: usize) -> Result<()> {
        self.reserve_for(payer, bytes)?;
        self.with_reserved(payer, |it| {
            (it.held, it.counted) = (it.held + bytes, it.counted + bytes)
        });
        Ok(())
    }

    /// For the clone of a reservation, which passes any limit.
    fn count_reservation(&mut self, payer: u32, bytes: usize) {
        let ledger = &self.state().meter.ledger;
        let fits = self.memory_used().saturating_add(bytes) <= isize::MAX as usize;
        let counted = if fits && ledger.knows(ledger.owner(payer)) { bytes } else { 0 };
        self.with_reserved(payer, |it| {
            (it.held, it.counted) = (it.held + bytes, it.counted + counted)
        });
        if counted > 0 {
            // SAFETY: the owner exists, and it only changes counters.
            unsafe { ffi::lsafe_count(self.l, payer, counted) }
        }
    }

    pub(crate) fn shrink_reservation(&mut self, payer: u32, bytes: usize) {
        let counted = self.with_reserved(payer, |it| {
            let counted = bytes.min(it.counted);
            (it.held, it.counted) = (it.held - bytes, it.counted - counted);
            counted
        });
        if counted > 0 {
            self.release_for(payer, counted);
        }
    }
}

#[cold]
fn unusable(claim: &Claim, own: &Arc<Mailbox>) -> Error {
    Error::misuse(match Arc::ptr_eq(&claim.mailbox, own) {
        true => "this kept value is from after the snapshot that the state was restored to",
        false => "this kept value belongs to another state",
    })
}

impl Frame<'_> {
    /// Where a kept value is. Fails if it belongs to another state, or a restore has undone it.
    #[inline(always)]
    pub(crate) fn place_of<K>(&self, owned: &Owned<K>) -> Result<Place> {
        let mailbox = &self.state().kept.mailbox;
        match owned.claim.is_in(mailbox) {
            true => Ok(Place::Kept(owned.claim.id())),
            false => Err(unusable(&owned.claim, mailbox)),
        }
    }

    /// `[-0, +1, m]`
    pub(super) fn push_kept<K>(&mut self, owned: &Owned<K>) -> Result<()> {
        self.push_copy(self.place_of(owned)?)
    }

    /// `[-0, +1, m]`
    pub(super) fn push_owned_value(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::Nil => self.push_scalar(Scalar::Nil),
            Value::Boolean(b) => self.push_scalar(Scalar::Boolean(*b)),
            Value::Number(n) => self.push_scalar(Scalar::Number(*n)),
            Value::String(bytes) => self.push_bytes(bytes),
            Value::Table(kept) => self.push_kept(kept),
            Value::Function(kept) => self.push_kept(kept),
            Value::UserData(kept) => self.push_kept(kept),
            Value::Thread(kept) => self.push_kept(kept),
        }
    }

    /// Keeps a value that is neither a scalar nor a string, and copies a scalar.
    pub(crate) fn keep_value(&mut self, place: Place) -> Result<Value> {
        Ok(match (self.scalar(place), self.type_of(place)) {
            (Some(scalar), _) => Value::from_scalar(scalar),
            (_, Type::Table) => Value::Table(self.keep(place)?),
            (_, Type::Function) => Value::Function(self.keep(place)?),
            (_, Type::Thread) => Value::Thread(self.keep(place)?),
            _ => Value::UserData(self.keep(place)?),
        })
    }
}

impl Frame<'_> {
    /// Does what was put off until no collector is running: drops, and the release of kept
    /// values and reserved memory.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn run_deferred(&mut self) {
        self.state().drop_pending();
        self.collect_mail();
    }
}
