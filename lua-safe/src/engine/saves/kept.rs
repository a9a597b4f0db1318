//! One mod's data as it is kept in the state, between the save that had it and the next.

use super::environments::Environment;
use super::format::{self, Allowance, Document, Owner, Purpose, damaged};
use super::state::Saves;
use crate::{Local, Result, Scope, Table};

/// A `Kept` of `environments.lua`.
pub(super) struct Kept<'s> {
    pub(super) table: Local<'s, Table>,
    /// A save with one owner.
    bytes: &'s [u8],
    /// The live objects that it refers to.
    pub(super) outside: Local<'s, Table>,
}

impl<'s> Kept<'s> {
    pub(super) fn new(s: &mut Scope<'s>, bytes: &[u8], outside: Local<'_, Table>) -> Result<Self> {
        let table = s.create_table()?;
        s.raw_set(table, "bytes", bytes)?;
        s.raw_set(table, "outside", outside)?;
        Kept::of(s, table)
    }

    pub(super) fn of(s: &mut Scope<'s>, table: Local<'s, Table>) -> Result<Self> {
        Ok(Kept { table, bytes: s.raw_get(table, "bytes")?, outside: s.raw_get(table, "outside")? })
    }

    /// What the list `kept` or `initial` has for a mod.
    pub(super) fn find(
        saves: &Saves,
        s: &mut Scope<'s>,
        list: &str,
        name: &str,
    ) -> Result<Option<Self>> {
        let table: Option<_> = saves.call(s, ("environments", "get"), (list, name))?;
        table.map(|table| Kept::of(s, table)).transpose()
    }

    pub(super) fn read(&self, allowance: &mut impl Allowance) -> Result<(Document<'s>, Owner)> {
        let document = format::read(Purpose::Save, self.bytes, allowance)?;
        let owner = document.owners.first().cloned();
        Ok((document, owner.ok_or_else(|| damaged("a mod's data has no owner"))?))
    }
}

/// Whether an environment has anything in its storage.
pub(super) fn has_storage(
    saves: &Saves,
    s: &mut Scope<'_>,
    environment: &Environment<'_>,
) -> Result<bool> {
    let s = &mut *s.scope();
    let storage: Option<Local<Table>> =
        saves.call(s, ("environments", "storage"), environment.table)?;
    let Some(storage) = storage else { return Ok(false) };
    let mut entries = s.entries(storage);
    Ok(s.next::<Local, Local>(&mut entries)?.is_some())
}
