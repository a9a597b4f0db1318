//! Maps each shared or keyed host value to one Lua object, and anchors objects that must not be
//! collected.
//!
//! A host object is found again through a weak table, so one that no script has is collected. Once
//! it has fields or attachments it is anchored, until a sweep finds that the host no longer holds
//! the value. An object that a script has made with `Class:new()` is anchored until it is deleted, or
//! the owner for whom it was made is closed.

use super::class::UserData;
use crate::raw::{Form, HostValue, Instance, LazyTable, Mark, Place, Registry, SerialMap};
use crate::{Local, Owned, Owner, Result, Scope, Table};
use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::hash::Hash;

/// A sweep is due when a table has doubled, and has at least this many more entries.
const SWEEP_SLACK: usize = 64;

/// Entries whose objects have been collected stay until the next sweep.
#[derive(Clone)]
struct Serials<K> {
    of: HashMap<K, u64>,
    sweep_at: usize,
}

impl<K: Clone + Send + 'static> SerialMap for Serials<K> {
    fn copy(&self) -> Box<dyn SerialMap> {
        Box::new(self.clone())
    }
}

impl Registry {
    fn serials<Tag: 'static, K: Clone + Send + 'static, R>(
        &self,
        work: impl FnOnce(&mut Serials<K>) -> R,
    ) -> R {
        let mut all = self.serials.borrow_mut();
        let new = || Box::new(Serials::<K> { of: HashMap::new(), sweep_at: SWEEP_SLACK }) as _;
        let serials: &mut dyn Any = &mut **all.entry(TypeId::of::<(Tag, K)>()).or_insert_with(new);
        work(serials.downcast_mut().expect("the key's type is in the id"))
    }
}

impl<'s> Scope<'s> {
    /// The table that `cell` keeps, which is made on first use, with `mode` as its `__mode`.
    pub(crate) fn registry_table(
        &mut self,
        cell: &'s LazyTable,
        mode: Option<&str>,
    ) -> Result<&'s Owned<Table>> {
        if let Some(table) = cell.get() {
            return Ok(table);
        }
        let mut s = self.scope();
        let table = s.create_table()?;
        if let Some(mode) = mode {
            let metatable = s.create_table()?;
            s.raw_set(metatable, "__mode", mode)?;
            s.set_metatable(table, metatable)?;
        }
        s.frame.fill_lazy(cell, Place::Slot(table.index))
    }

    /// The object that stands for `key` among the keys of `Tag`, if there is one.
    pub(super) fn find_hosted<Tag: 'static, K>(&mut self, key: &K) -> Result<Option<Local<'s>>>
    where
        K: Clone + Eq + Hash + Send + 'static,
    {
        let registry = &self.frame.state().classes.registry;
        let serial = registry.serials::<Tag, K, _>(|serials| serials.of.get(key).copied());
        let (Some(serial), Some(table)) = (serial, registry.by_serial.get()) else {
            return Ok(None);
        };
        let found: Option<Local> = self.raw_get(table, serial)?;
        let is_current = |found: &Local| {
            self.frame.peek_instance(Place::Slot(found.index)).is_some_and(|it| !it.has_ended())
        };
        Ok(found.filter(is_current))
    }

    /// The object that stands for `key`, which is made if there is none.
    pub(super) fn hosted<T: UserData, Tag: 'static, K>(
        &mut self,
        key: K,
        host_value: impl FnOnce(&K) -> HostValue,
    ) -> Result<Local<'s>>
    where
        K: Clone + Eq + Hash + Send + 'static,
    {
        // These two can run finalizers, which may give the same object to Lua. Nothing later can.
        let class = self.frame.declared::<T>()?;
        let registry = &self.frame.state().classes.registry;
        let table = self.registry_table(&registry.by_serial, Some("v"))?;
        if let Some(found) = self.find_hosted::<Tag, K>(&key)? {
            let object = self.instance(found)?;
            self.anchor_again(object)?;
            return Ok(found);
        }
        self.frame.push_hosted(class, host_value(&key))?;
        let made: Local = self.pin_top();
        let serial = registry.last_serial.get() + 1;
        registry.last_serial.set(serial);
        self.raw_set(table, serial, made)?;
        let table = self.frame.place(table)?;
        let swept = registry.serials::<Tag, K, _>(|serials| {
            serials.of.insert(key, serial);
            let count = serials.of.len();
            if count < serials.sweep_at {
                return 0;
            }
            serials.of.retain(|_, serial| {
                self.frame.scalar_hit(table, crate::ToLua::__peek(serial), true).is_none()
            });
            serials.sweep_at = 2 * serials.of.len() + SWEEP_SLACK;
            serials.of.shrink_to(serials.sweep_at);
            count
        });
        self.frame.spend(swept);
        let object = self.instance(made)?;
        if object.is(Mark::Measured) {
            self.frame.measure(object, 0)?;
        }
        Ok(made)
    }

    /// Anchors an object again when the host gets it back, since a sweep may have released it.
    pub(super) fn anchor_again(&mut self, object: Instance<'_>) -> Result<()> {
        if object.is(Mark::HasLuaValues) { self.anchor(object, true) } else { Ok(()) }
    }

    /// An object is about to get Lua values that must last as long as its Rust value does.
    pub(super) fn anchor_if_hosted(&mut self, root: Instance<'_>) -> Result<()> {
        if matches!(root.form(), Form::Shared | Form::Keyed) {
            self.anchor(root, true)?;
            root.mark(Mark::HasLuaValues, true);
        }
        Ok(())
    }

    pub(super) fn anchor(&mut self, object: Instance<'_>, on: bool) -> Result<()> {
        if object.is(Mark::Anchored) == on {
            return Ok(());
        }
        let registry = &self.frame.state().classes.registry;
        let anchors = self.registry_table(&registry.anchors, None)?;
        if on {
            match registry.anchors_until_sweep.get() {
                0 => self.sweep_anchors()?,
                left => registry.anchors_until_sweep.set(left - 1),
            }
        }
        self.restoring_top(|s, _| {
            let owner = s.acting_owner();
            s.frame.push(anchors)?;
            s.frame.push_instance(object)?;
            s.frame.push(on.then_some(owner))?;
            s.frame.assign(true)
        })?;
        object.mark(Mark::Anchored, on);
        Ok(())
    }

    /// Makes `object` a key of `set`, or takes it out.
    pub(crate) fn set_membership(
        &mut self,
        set: &Owned<Table>,
        object: Instance<'_>,
        on: bool,
    ) -> Result<()> {
        self.restoring_top(|s, _| {
            s.frame.push(set)?;
            s.frame.push_instance(object)?;
            s.frame.push(on.then_some(true))?;
            s.frame.assign(true)
        })
    }

    pub(crate) fn for_each_key(
        &mut self,
        set: &LazyTable,
        mut visit: impl FnMut(&mut Scope<'_>, Instance<'_>, Place) -> Result<()>,
    ) -> Result<()> {
        let Some(set) = set.get() else { return Ok(()) };
        let (set, mut position) = (self.frame.place(set)?, 0);
        loop {
            let mut s = self.scope();
            let index = s.frame.top();
            if !s.frame.push_entry(set, &mut position)? {
                return Ok(());
            }
            if let Some(object) = s.frame.instance(index) {
                visit(&mut s, object, Place::Slot(index))?;
            }
        }
    }

    pub(crate) fn sweep_anchors(&mut self) -> Result<()> {
        let mut left = 0;
        let anchors = &self.frame.state().classes.registry.anchors;
        self.for_each_key(anchors, |s, object, _| {
            let owner: Local = s.pin_top();
            let owner: Owner = s.read(owner)?;
            if (object.is_script_owned() && !s.is_owner_closed(owner))
                || object.is_held_by_host(&s.frame)
            {
                left += 1;
                return Ok(());
            }
            s.anchor(object, false)
        })?;
        self.frame.state().classes.registry.anchors_until_sweep.set(left + SWEEP_SLACK);
        Ok(())
    }

    /// Brings the bookkeeping up to date, before a full collection.
    pub(crate) fn sweep_objects(&mut self) -> Result<()> {
        self.measure_stale()?;
        self.sweep_anchors()
    }
}
