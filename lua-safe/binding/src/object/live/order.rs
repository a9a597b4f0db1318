//! `#` on a proxy, and `next` on one that is no list.
//!
//! A Rust map cannot go on from a key, least of all from one that has just been removed. So from
//! the second step of a traversal on, the proxy has a table with its keys in order.

use super::edit::load;
use super::parents::look;
use super::shape::{Container, Key};
use super::site::{Holder, Site};
use crate::raw::{Instance, Note, Place};
use crate::{ErrorKind, Local, Nil, Result, Scope, Table, Type};

/// The entries of the order table: keys by position, positions by key, and the first position.
const KEYS: u32 = 1;
const POSITIONS: u32 = 2;
const FIRST: u32 = 3;

/// A proxy with the operations of its type.
#[derive(Clone, Copy)]
pub(super) struct Proxied<'s> {
    pub(super) object: Instance<'s>,
    pub(super) container: &'static dyn Container,
}

/// Finds a length between `low`, which is 0 or has a value, and `high`, which has none.
fn border(
    mut low: usize,
    mut high: usize,
    mut has: impl FnMut(usize) -> Result<bool>,
) -> Result<usize> {
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        if has(middle)? { low = middle } else { high = middle }
    }
    Ok(low)
}

impl<'p> Proxied<'p> {
    pub(super) fn site<'s>(self, s: &mut Scope<'s>, key: Local<'s>) -> Result<Site> {
        Ok(Site { holder: Holder::Table(self.container), spot: self.container.spot(s, key)? })
    }

    /// `proxy[key]`. A key of the wrong type is not there.
    pub(super) fn get<'s>(self, s: &mut Scope<'s>, key: Local<'s>) -> Result<Local<'s>>
    where
        'p: 's,
    {
        match self.site(s, key) {
            Ok(site) => load(s, self.object, &site),
            Err(error) if error.kind() == ErrorKind::Conversion => s.create(Nil),
            Err(error) => Err(error),
        }
    }

    fn has<'s>(self, s: &mut Scope<'s>, key: Local<'s>) -> Result<bool> {
        match self.site(s, key) {
            Ok(site) => look(s, self.object, None, |whole| site.has_value(whole)),
            Err(error) if error.kind() == ErrorKind::Conversion => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// `#proxy`: as for a table, an index that has a value, and whose successor has none.
    pub(super) fn len(self, s: &mut Scope<'_>) -> Result<usize> {
        if let Some(list) = self.container.list() {
            return look(s, self.object, None, |whole| {
                let has = |index: usize| Ok(self.item(index - 1).has_value(whole));
                match list.len(whole) {
                    len if len == 0 || has(len)? => Ok(len),
                    len => border(0, len, has),
                }
            })?;
        }
        let mut has = |index: usize| {
            let s = &mut *s.scope();
            let key = s.create(index)?;
            self.has(s, key)
        };
        let (mut low, mut high) = (0, 1);
        while high < 1 << 30 && has(high)? {
            (low, high) = (high, 2 * high);
        }
        border(low, high, has)
    }

    /// The place of a list's item, counted from 0.
    pub(super) fn item(self, index: usize) -> Site {
        Site { holder: Holder::Table(self.container), spot: Key::at(index).into() }
    }

    /// Appends the keys that the order lacks, and gives its length.
    fn complete(
        self,
        s: &mut Scope<'_>,
        keys: Local<'_, Table>,
        positions: Local<'_, Table>,
    ) -> Result<usize> {
        let (mut len, is_new) = (s.len(keys)?, s.len(keys)? == 0);
        for push in look(s, self.object, None, |whole| self.container.keys(whole, usize::MAX))? {
            let s = &mut *s.scope();
            s.charge(4)?;
            push(&mut s.frame)?;
            let key: Local = s.pin_top();
            let is_plain = !matches!(s.type_of(key)?, Type::Table | Type::UserData);
            if s.raw_get::<Option<usize>>(positions, key)?.is_none() && (is_plain || is_new) {
                len += 1;
                s.raw_set(keys, len, key)?;
                s.raw_set(positions, key, len)?;
            }
        }
        Ok(len)
    }

    /// The key that follows `after`, among those that have a value.
    pub(super) fn next_key<'s>(
        self,
        s: &mut Scope<'s>,
        after: Local<'s>,
    ) -> Result<Option<Local<'s>>> {
        let is_first = s.type_of(after)? == Type::Nil;
        let known = s.note_table(self.object, Note::Order, false)?;
        if is_first && known.is_none() {
            let first = look(s, self.object, None, |whole| self.container.keys(whole, 1))?.pop();
            let Some(push) = first else { return Ok(None) };
            push(&mut s.frame)?;
            let key = s.pin_top();
            if self.has(s, key)? && !matches!(s.type_of(key)?, Type::Table | Type::UserData) {
                return Ok(Some(key));
            }
        }
        let order = match known {
            Some(order) => order,
            None => {
                let (order, keys, positions) =
                    (s.create_table()?, s.create_table()?, s.create_table()?);
                s.raw_set(order, KEYS, keys)?;
                s.raw_set(order, POSITIONS, positions)?;
                s.raw_set(order, FIRST, 1)?;
                self.complete(s, keys, positions)?;
                s.frame.set_note(self.object, Note::Order, Place::Slot(order.index))?;
                order
            }
        };
        let (keys, positions): (Local<Table>, Local<Table>) =
            (s.raw_get(order, KEYS)?, s.raw_get(order, POSITIONS)?);
        let first: usize = s.raw_get(order, FIRST)?;
        // A key with no position has been removed, like all before it.
        let mut position = s.raw_get::<Option<usize>>(positions, after)?.map_or(first, |at| at + 1);
        let (is_leading, mut len) = (position == first, s.len(keys)?);
        loop {
            if position > len {
                // The host may have added keys.
                len = self.complete(s, keys, positions)?;
                if position > len {
                    return Ok(None);
                }
            }
            {
                let s = &mut *s.scope();
                s.charge(1)?;
                let key: Local = s.raw_get(keys, position)?;
                if self.has(s, key)? {
                    break;
                } else if is_leading {
                    // So emptying a map with `next(map)` takes linear time.
                    s.raw_set(positions, key, Nil)?;
                    s.raw_set(order, FIRST, position + 1)?;
                }
            }
            position += 1;
        }
        s.raw_get(keys, position).map(Some)
    }
}
