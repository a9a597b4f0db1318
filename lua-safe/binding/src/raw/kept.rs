//! The table that keeps values alive for the host. Only its array part is used.

use super::error::{Error, Result};
use super::ffi::{self, Operands};
use super::frame::Frame;
use super::layout::Slot;
use super::owned::{Claim, Owned, Value};
use super::slots;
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
        for id in mail.cancelled.drain(..) {
            self.cancel(Place::Kept(id));
        }
        for id in &mail.ids {
            self.set_kept(*id, None);
        }
        kept.free_ids.borrow_mut().append(&mut mail.ids);
        mail.bytes.take_all(|payer, bytes| self.release_for(payer, bytes));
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

#[cold]
fn foreign_owned() -> Error {
    Error::misuse("this kept value belongs to another state")
}

impl Frame<'_> {
    /// Where a kept value is. Fails if it belongs to another state.
    #[inline(always)]
    pub(crate) fn place_of<K>(&self, owned: &Owned<K>) -> Result<Place> {
        match Arc::ptr_eq(&owned.claim.mailbox, &self.state().kept.mailbox) {
            true => Ok(Place::Kept(owned.claim.id)),
            false => Err(foreign_owned()),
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
