//! A copy of the scripts' tables and upvalues, taken before a file's new text runs. It shows what
//! that text has written, and can undo it.

use super::key::Key;
use super::walk::{Side, walk};
use crate::engine::util::for_each_entry;
use crate::{Function, Local, Owned, Result, Scope, Table, Type, Value};
use std::collections::HashSet;

pub(super) struct Backup {
    /// For each object three items: itself, a copy of its entries or upvalues, and its metatable.
    items: Owned<Table>,
    count: usize,
    /// The tables, functions and userdata that scripts could reach.
    pub(super) addresses: HashSet<usize>,
}

/// An entry that is not as it was.
pub(super) struct Write {
    pub(super) table: Owned<Table>,
    /// `None` if the key is an object.
    pub(super) key: Option<Key>,
    object_key: Value,
    pub(super) before: Value,
    pub(super) after: Value,
}

impl Backup {
    pub(super) fn take(s: &mut Scope<'_>, roots: &[Value]) -> Result<Backup> {
        let mut s = s.scope();
        let (items, mut count) = (s.create_table()?, 0);
        let addresses = walk(&mut s, roots, |s, object, side| {
            if side == Side::Library {
                return Ok(());
            }
            copy_into(s, items, count, object)?;
            count += 1;
            Ok(())
        })?;
        Ok(Backup { items: s.keep(items)?, count, addresses })
    }

    /// A copy of these tables alone.
    pub(super) fn of_tables(s: &mut Scope<'_>, tables: &[Owned<Table>]) -> Result<Backup> {
        let mut s = s.scope();
        let items = s.create_table()?;
        for (position, table) in tables.iter().enumerate() {
            let mut s = s.scope();
            let table = s.read(table)?;
            copy_into(&mut s, items, position, table)?;
        }
        Ok(Backup { items: s.keep(items)?, count: tables.len(), addresses: HashSet::new() })
    }

    /// What has been written to the tables since, in a fixed order.
    pub(super) fn writes(&self, s: &mut Scope<'_>) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        for position in 0..self.count {
            let mut s = s.scope();
            let object: Local = s.raw_get(&self.items, 3 * position + 1)?;
            if s.type_of(object)? != Type::Table {
                continue;
            }
            let table: Local<Table> = s.read(object)?;
            let copy: Local<Table> = s.raw_get(&self.items, 3 * position + 2)?;
            let mut note = |s: &mut Scope<'_>, key: Option<Local>, before: Local, after: Local| {
                if !is_same(s, before, after)? {
                    writes.push(Write {
                        table: s.keep(table)?,
                        key: key.map_or(Ok(Some(Key::Metatable)), |key| Key::of(s, key))?,
                        object_key: key.map_or(Ok(Value::Nil), |key| s.read(key))?,
                        before: s.read(before)?,
                        after: s.read(after)?,
                    });
                }
                Ok(())
            };
            for_each_entry(&mut s, table, |s, key, after| {
                let before = s.raw_get(copy, key)?;
                note(s, Some(key), before, after)
            })?;
            for_each_entry(&mut s, copy, |s, key, before| {
                let after = s.raw_get(table, key)?;
                if s.type_of(after)? == Type::Nil {
                    note(s, Some(key), before, after)
                } else {
                    Ok(())
                }
            })?;
            let (before, after) = (s.raw_get(&self.items, 3 * position + 3)?, s.metatable(table)?);
            let after = s.create(after)?;
            note(&mut s, None, before, after)?;
        }
        Ok(writes)
    }

    pub(super) fn restore(&self, s: &mut Scope<'_>) -> Result<()> {
        for write in self.writes(s)? {
            match write.key {
                Some(key) => key.set(s, &write.table, &write.before)?,
                None => s.raw_set(&write.table, write.object_key, write.before)?,
            }
        }
        for position in 0..self.count {
            let mut s = s.scope();
            let object: Local = s.raw_get(&self.items, 3 * position + 1)?;
            if s.type_of(object)? == Type::Function {
                let function: Local<Function> = s.read(object)?;
                let copy: Local<Table> = s.raw_get(&self.items, 3 * position + 2)?;
                for index in 0..s.upvalues(function)?.len() {
                    let before: Local = s.raw_get(copy, index + 1)?;
                    s.set_upvalue(function, index, before)?;
                }
            }
        }
        Ok(())
    }
}

fn copy_into(
    s: &mut Scope<'_>,
    items: Local<'_, Table>,
    position: usize,
    object: Local<'_>,
) -> Result<()> {
    let copy = s.create_table()?;
    let mut metatable = None;
    if s.type_of(object)? == Type::Table {
        let table: Local<Table> = s.read(object)?;
        for_each_entry(s, table, |s, key, value| s.raw_set(copy, key, value))?;
        metatable = s.metatable(table)?;
    } else {
        let function: Local<Function> = s.read(object)?;
        for (index, upvalue) in s.upvalues(function)?.iter().enumerate() {
            s.raw_set(copy, index + 1, upvalue.value)?;
        }
    }
    s.raw_set(items, 3 * position + 1, object)?;
    s.raw_set(items, 3 * position + 2, copy)?;
    s.raw_set(items, 3 * position + 3, metatable)?;
    Ok(())
}

/// `rawequal`, except that NaN is itself.
fn is_same(s: &Scope<'_>, left: Local<'_>, right: Local<'_>) -> Result<bool> {
    Ok(s.raw_equal(left, right)? || !(s.raw_equal(left, left)? || s.raw_equal(right, right)?))
}
