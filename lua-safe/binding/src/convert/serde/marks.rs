//! What a table cannot say of the value that it was made of: whether that was a list or a map, and
//! where its nulls were.
//!
//! A mark is no metatable and no key, so scripts can neither see nor change it. A list has a bit in
//! its header. Anything more is in one table of the state with weak keys, and most tables need no
//! entry there: a map with string keys and no nulls speaks for itself.
//!
//! | Entry | The table was made of |
//! |---|---|
//! | `true` | a map that is empty or has number keys |
//! | `false` | a unit struct |
//! | a *note* | a list or a map with nulls |
//!
//! A note is a table. Under a key of the marked table it has `true` for a null, or the name that
//! stands there for a variant whose data is null. That of a list has its length instead of its nulls.

use crate::convert::lists::Indices;
use crate::raw::{Place, Scalar};
use crate::{Local, Owner, Result, Scope, Table, ToLua, Type};

/// The keys, in a list's note, of its length and of the last index that was not null.
const LENGTH: i32 = 0;
const LAST: i32 = -1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    List,
    Map,
    Unit,
}

fn entry<'s>(s: &mut Scope<'s>, table: Local<'_, Table>) -> Result<Option<Local<'s>>> {
    match s.frame.state().classes.registry.marks.get() {
        Some(marks) => s.raw_get(marks, table),
        None => Ok(None),
    }
}

/// All mods share the table of marks, so its memory is the game's. Otherwise the mod that made it
/// grow would pay for the marks of the others.
fn set_entry(s: &mut Scope<'_>, table: Local<'_, Table>, entry: impl ToLua) -> Result<()> {
    s.switched_to(Owner::GAME, |s| store_entry(s, table, entry))
}

fn store_entry(s: &mut Scope<'_>, table: Local<'_, Table>, entry: impl ToLua) -> Result<()> {
    let marks = s.registry_table(&s.frame.state().classes.registry.marks, Some("k"))?;
    s.raw_set(marks, table, entry)
}

/// What the host made a table of, unless its keys tell or a script made it.
pub(super) fn of(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<Option<Mark>> {
    if s.frame.is_marked_as_list(Place::Slot(table.index)) {
        return Ok(Some(Mark::List));
    }
    let s = &mut *s.scope();
    Ok(entry(s, table)?.map(|entry| match s.frame.scalar(Place::Slot(entry.index)) {
        Some(Scalar::Boolean(false)) => Mark::Unit,
        _ => Mark::Map,
    }))
}

#[inline(never)]
pub(super) fn note<'s>(
    s: &mut Scope<'s>,
    table: Local<'_, Table>,
) -> Result<Option<Local<'s, Table>>> {
    match entry(s, table)? {
        Some(entry) if s.type_of(entry)? == Type::Table => s.read(entry).map(Some),
        _ => Ok(None),
    }
}

fn add_to_note(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    key: impl ToLua,
    value: impl ToLua,
) -> Result<()> {
    let s = &mut *s.scope();
    if let Some(note) = note(s, table)? {
        return s.raw_set(note, key, value);
    }
    let note = s.create_table_with_capacity(0, 1)?;
    s.raw_set(note, key, value)?;
    set_entry(s, table, note)
}

pub(super) fn set_map(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<()> {
    let s = &mut *s.scope();
    if entry(s, table)?.is_none() { set_entry(s, table, true) } else { Ok(()) }
}

pub(super) fn set_unit(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<()> {
    set_entry(s, table, false)
}

pub(super) fn set_null(s: &mut Scope<'_>, map: Local<'_, Table>, key: Local<'_>) -> Result<()> {
    add_to_note(s, map, key, true)
}

/// Gives `others` each key of a null that neither it nor `map` has a value for. The value is
/// `others` itself.
pub(super) fn add_nulls(
    s: &mut Scope<'_>,
    map: Local<'_, Table>,
    note: Local<'_, Table>,
    others: Local<'_, Table>,
) -> Result<()> {
    let mut entries = s.entries(note);
    loop {
        let s = &mut *s.scope();
        let Some((key, what)) = s.next::<Local, Local>(&mut entries)? else { return Ok(()) };
        if s.type_of(what)? == Type::Boolean
            && s.raw_get::<Option<Local>>(map, key)?.is_none()
            && s.raw_get::<Option<Local>>(others, key)?.is_none()
        {
            s.raw_set(others, key, others)?;
        }
    }
}

pub(super) fn set_null_variant(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    key: impl ToLua,
    name: Local<'_>,
) -> Result<()> {
    add_to_note(s, table, key, name)
}

pub(super) fn is_null_variant(
    s: &mut Scope<'_>,
    note: Local<'_, Table>,
    key: impl ToLua,
    value: Local<'_>,
) -> Result<bool> {
    if s.type_of(value)? != Type::String {
        return Ok(false);
    }
    let s = &mut *s.scope();
    let name: Local = s.raw_get(note, key)?;
    s.raw_equal(name, value)
}

/// Records the length of a list that has nulls, and the last index that has none.
pub(super) fn set_length(
    s: &mut Scope<'_>,
    list: Local<'_, Table>,
    length: usize,
    last: usize,
) -> Result<()> {
    add_to_note(s, list, LENGTH, length)?;
    add_to_note(s, list, LAST, last)
}

/// How many items a list has, with the nulls at its end unless a script has shortened it. Fails if
/// a script has made it too sparse.
#[inline(never)]
pub(super) fn list_len(s: &mut Scope<'_>, list: Local<'_, Table>, keys: Indices) -> Result<usize> {
    let s = &mut *s.scope();
    if s.frame.is_marked_as_list(Place::Slot(list.index))
        && let Some(note) = note(s, list)?
        && let Some(length) = s.raw_get::<Option<usize>>(note, LENGTH)?
        && keys.last <= length as f64
    {
        let is_shortened = keys.last < s.raw_get::<f64>(note, LAST)?;
        return Ok(if is_shortened { keys.last as usize } else { length });
    }
    keys.array_len()
}
