//! The entries that a table has through `__index`.

use crate::convert::MAX_DEPTH;
use crate::raw::Place;
use crate::{Error, ErrorKind, Local, Result, Scope, Table, Type};

/// Gives `others` each of a struct's fields that a script sees in `table`, but is not its own.
pub(super) fn add_fields(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    names: &[&str],
    others: Local<'_, Table>,
) -> Result<()> {
    if !s.frame.has_metatable(Place::Slot(table.index)) {
        return Ok(());
    }
    names.iter().try_for_each(|name| {
        let s = &mut *s.scope();
        if s.raw_get::<Option<Local>>(table, *name)?.is_some() {
            return Ok(());
        }
        let value: Local = s.get(table, *name)?;
        s.raw_set(others, *name, value)
    })
}

/// Gives `others` all the data that `table` inherits from other tables. This is for where serde
/// names no fields. What is behind an `__index` function cannot be listed.
pub(super) fn add_data(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    others: Local<'_, Table>,
) -> Result<()> {
    let s = &mut *s.scope();
    let mut chain = vec![table];
    while let Some(base) = base_of(s, chain[chain.len() - 1])? {
        // A class can be its own `__index` and its own metatable.
        if chain.iter().any(|seen| matches!(s.raw_equal(*seen, base), Ok(true))) {
            break;
        }
        if chain.len() > MAX_DEPTH {
            let message = format!("a chain of '__index' tables is more than {MAX_DEPTH} long");
            return Err(Error::new(ErrorKind::Conversion, message));
        }
        add_unshadowed(s, base, &chain, others)?;
        chain.push(base);
    }
    Ok(())
}

pub(super) fn has_inherited_data(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<bool> {
    if !s.frame.has_metatable(Place::Slot(table.index)) {
        return Ok(false);
    }
    let s = &mut *s.scope();
    let others = s.create_table()?;
    add_data(s, table, others)?;
    let mut entries = s.entries(others);
    Ok(s.next::<Local, Local>(&mut entries)?.is_some())
}

fn base_of<'s>(s: &mut Scope<'s>, table: Local<'_, Table>) -> Result<Option<Local<'s, Table>>> {
    let Some(metatable) = s.metatable(table)? else { return Ok(None) };
    let index: Local = s.raw_get(metatable, "__index")?;
    (s.type_of(index)? == Type::Table).then(|| s.read(index)).transpose()
}

fn add_unshadowed(
    s: &mut Scope<'_>,
    base: Local<'_, Table>,
    nearer: &[Local<'_, Table>],
    others: Local<'_, Table>,
) -> Result<()> {
    let mut entries = s.entries(base);
    'entries: loop {
        let s = &mut *s.scope();
        let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else { return Ok(()) };
        s.frame.count_copy(16 * nearer.len())?;
        for table in nearer {
            if s.raw_get::<Option<Local>>(*table, key)?.is_some() {
                continue 'entries;
            }
        }
        let is_meta =
            s.frame.bytes(Place::Slot(key.index)).is_some_and(|key| key.starts_with(b"__"));
        if !is_meta && !is_code(s, value)? {
            s.raw_set(others, key, value)?;
        }
    }
}

/// Whether a value is a method, a class or a library, which a base has beside its data.
fn is_code(s: &mut Scope<'_>, value: Local<'_>) -> Result<bool> {
    match s.type_of(value)? {
        Type::Nil | Type::Boolean | Type::Number | Type::String => return Ok(false),
        Type::Table => {}
        _ => return Ok(true),
    }
    let table: Local<Table> = s.read(value)?;
    if s.raw_get::<Option<Local>>(table, "__index")?.is_some() {
        return Ok(true);
    }
    let mut entries = s.entries(table);
    loop {
        let s = &mut *s.scope();
        let Some((_, value)) = s.next::<Local, Local>(&mut entries)? else { return Ok(false) };
        if s.type_of(value)? == Type::Function {
            return Ok(true);
        }
    }
}
