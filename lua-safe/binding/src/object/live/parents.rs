//! Reaching the value of a parent, and the parts that it remembers.

use super::shape::Key;
use crate::borrow::wait;
use crate::raw::{Instance, Note, Place};
use crate::{Local, Result, Scope, Table};
use std::any::{Any, TypeId};

/// Runs `read` on the value of `object`. Like any borrow, it waits for a lock.
pub(super) fn look<R>(
    s: &mut Scope<'_>,
    object: Instance<'_>,
    class: Option<TypeId>,
    mut read: impl FnMut(&dyn Any) -> R,
) -> Result<R> {
    let mut since = None;
    loop {
        match s.frame.with_value(object, class, &mut read) {
            Ok(result) => return Ok(result),
            Err(refused) => wait(s, refused, &mut since)?,
        }
    }
}

/// The same for writing. The caller sees to `before_write` and `after_write`.
pub(super) fn change<R>(
    s: &mut Scope<'_>,
    object: Instance<'_>,
    class: Option<TypeId>,
    write: impl FnOnce(&mut dyn Any) -> R,
) -> Result<R> {
    let (mut since, mut write) = (None, Some(write));
    loop {
        match s
            .frame
            .with_value_mut(object, class, |value| write.take().expect("it runs once")(value))
        {
            Ok(result) => return Ok(result),
            Err(refused) => wait(s, refused, &mut since)?,
        }
    }
}

impl<'s> Scope<'s> {
    /// One of the tables in an object's notes. It is made if `make` is set.
    pub(super) fn note_table(
        &mut self,
        object: Instance<'_>,
        note: Note,
        make: bool,
    ) -> Result<Option<Local<'s, Table>>> {
        if !self.frame.push_note(object, note)? {
            if !make {
                return Ok(None);
            }
            self.frame.push_table(0, 0)?;
            self.frame.set_note(object, note, Place::Slot(self.frame.top() - 1))?;
        }
        Ok(Some(self.pin_top()))
    }

    /// The part that `parent` remembers for `key`.
    pub(super) fn remembered(
        &mut self,
        parent: Instance<'_>,
        key: &Key,
    ) -> Result<Option<Instance<'s>>> {
        let Some(parts) = self.note_table(parent, Note::Parts, false)? else { return Ok(None) };
        let part: Local = self.raw_get(parts, key.peek())?;
        Ok(self.frame.instance(part.index))
    }

    pub(super) fn remember(
        &mut self,
        parent: Instance<'_>,
        key: &Key,
        value: Option<Local<'_>>,
    ) -> Result<()> {
        match self.note_table(parent, Note::Parts, value.is_some())? {
            Some(parts) if *key != Key::Other => self.raw_set(parts, key.peek(), value),
            _ => Ok(()),
        }
    }

    pub(super) fn local_of(&mut self, object: Instance<'_>) -> Result<Local<'s>> {
        self.frame.push_instance(object)?;
        Ok(self.pin_top())
    }

    /// Lets `parent` be found by its address, and keeps the host's object that it lies in.
    pub(super) fn note_holder(&mut self, parent: Instance<'s>) -> Result<()> {
        let holders =
            self.registry_table(&self.frame.state().classes.registry.holders, Some("v"))?;
        let value = self.local_of(parent)?;
        self.raw_set(holders, parent.address() as f64, value)?;
        let mut top = parent.root();
        while let Some(outer) = self.frame.holder_of(top)? {
            top = outer.root();
        }
        self.anchor_if_hosted(top)
    }

    pub(super) fn holder_at(&mut self, address: usize) -> Result<Option<Instance<'s>>> {
        let Some(holders) = self.frame.state().classes.registry.holders.get() else {
            return Ok(None);
        };
        let value: Local = self.raw_get(holders, address as f64)?;
        Ok(self.frame.instance(value.index))
    }
}
