//! Converts the objects that the host passes to hooks, events and script objects.

use crate::{Error, Local, Result, Scope, Table, ToLua, Type};

/// Converts a value that has to have an identity.
pub(in crate::engine) fn object<'s>(s: &mut Scope<'s>, value: impl ToLua) -> Result<Local<'s>> {
    let value = s.create(value)?;
    match s.type_of(value)? {
        Type::Table | Type::UserData => Ok(value),
        other => Err(Error::mismatch("a host object or a script object", other)),
    }
}

/// An array of objects, and its length.
pub(in crate::engine) fn objects<'s, T: ToLua + Clone>(
    s: &mut Scope<'s>,
    values: &[T],
) -> Result<(Local<'s, Table>, usize)> {
    let array = s.create_table_with_capacity(values.len(), 0)?;
    for (value, index) in values.iter().zip(1..) {
        let s = &mut *s.scope();
        let value = object(s, value.clone()).map_err(|error| error.at_index(index))?;
        s.raw_set(array, index, value)?;
    }
    Ok((array, values.len()))
}
