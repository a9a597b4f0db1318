//! What the code of `derive(ToLua, FromLua)` calls. Each field is a call rather than inline code,
//! which keeps the frames of a recursive type small.

use super::{FromLua, ToLua};
use crate::api::{Class, Definition, Field, LuaType};
use crate::raw::{Peek, Place, Scalar, Step};
use crate::{Error, ErrorKind, Local, Result, Scope, Table, Type, nearest};

/// A message lists no more names than this.
const MOST_LISTED: usize = 12;

/// Makes a table as one level of a conversion.
pub fn write_table<'s>(
    s: &mut Scope<'s>,
    items: usize,
    fields: usize,
    fill: impl FnOnce(&mut Scope<'s>, Local<'s, Table>) -> Result<()>,
) -> Result<Local<'s>> {
    let _level = s.frame.open_level(0)?;
    let table = s.create_table_with_capacity(items, fields)?;
    fill(s, table)?;
    Ok(table.any())
}

/// Writes one field.
#[inline]
pub fn write_field<T: ToLua, K: ToLua>(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    key: K,
    value: T,
) -> Result<()> {
    if !matches!(T::__peek(&value), Peek::Other) {
        return store(s, table, key, value);
    }
    let mut s = s.scope();
    let value = s.create(value).map_err(|error| error.at(Step(K::__peek(&key))))?;
    store(&mut s, table, key, value)
}

/// In a debug build this needs much native stack, so it stays out of the recursion.
#[inline]
fn store(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    key: impl ToLua,
    value: impl ToLua,
) -> Result<()> {
    s.raw_set(table, key, value)
}

/// Writes what a newtype holds.
pub fn write_wrapped<'s, T: ToLua>(s: &mut Scope<'s>, inner: T) -> Result<Local<'s>> {
    let _wrapper = s.frame.open_wrapper()?;
    s.create(inner)
}

/// Reads what a newtype holds.
pub fn read_wrapped<'s, T: FromLua>(s: &mut Scope<'s>, value: Local<'s>) -> Result<T> {
    let _wrapper = s.frame.open_wrapper()?;
    T::from_lua(value, s)
}

/// Reads one field as a script would, so that it may be inherited.
#[inline]
pub fn read_field<T: FromLua, K: ToLua>(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    key: K,
) -> Result<T> {
    s.get(table, key)
}

/// Reads a field that has a default.
#[inline]
pub fn read_optional_field<T: FromLua, K: ToLua>(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    key: K,
) -> Result<Option<T>> {
    s.get(table, key)
}

/// Fails if the table itself has any key but `names` and the indices up to `items`.
pub fn check_keys(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    names: &[&str],
    items: usize,
) -> Result<()> {
    let (table, mut position) = (s.frame.place(table)?, 0);
    s.restoring_top(|s, index| {
        while s.frame.push_entry(table, &mut position)? {
            match s.frame.peek(Place::Slot(index)) {
                Peek::Bytes(key) if names.iter().any(|name| name.as_bytes() == key) => {}
                Peek::Scalar(Scalar::Number(key))
                    if key.fract() == 0.0 && (1.0..=items as f64).contains(&key) => {}
                Peek::Bytes(key) => return Err(unknown("field", key, names)),
                Peek::Other => {
                    let kind = s.frame.type_of(Place::Slot(index));
                    return Err(refusal(format!("unexpected key that is a {kind}")));
                }
                key if items > 0 => {
                    return Err(refusal(format!(
                        "unexpected key {}; expected {items} items",
                        Step(key)
                    )));
                }
                key => {
                    return Err(refusal(format!("unexpected key {}{}", Step(key), listing(names))));
                }
            }
            s.frame.truncate(index);
        }
        Ok(())
    })
}

/// Which of `names` the value is, or has in its field `tag`.
pub fn read_variant<'s>(
    s: &mut Scope<'s>,
    value: Local<'s>,
    tag: Option<&str>,
    names: &[&str],
) -> Result<usize> {
    let find = |s: &Scope<'_>, name: Local<'_>| {
        let place = s.frame.place(name)?;
        let given =
            s.frame.bytes(place).ok_or_else(|| s.frame.unexpected(&one_of(names), place))?;
        let found = names.iter().position(|name| name.as_bytes() == given);
        found.ok_or_else(|| unknown("variant", given, names))
    };
    match (tag, s.type_of(value)?) {
        (None, _) | (_, Type::String) => find(s, value),
        (Some(tag), Type::Table) => {
            let mut s = s.scope();
            let table: Local<Table> = s.read(value)?;
            let name = s.get(table, tag)?;
            find(&s, name).map_err(|error| error.at_field(tag))
        }
        (Some(tag), other) => {
            Err(Error::mismatch(format_args!("a table with the field '{tag}'"), other))
        }
    }
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Conversion, message)
}

fn one_of(names: &[&str]) -> String {
    let shown = names[..names.len().min(MOST_LISTED)].join("', '");
    match names.len() {
        0 => "none".to_owned(),
        1 => format!("'{shown}'"),
        2..=MOST_LISTED => format!("one of '{shown}'"),
        _ => format!("one of '{shown}', ..."),
    }
}

fn listing(names: &[&str]) -> String {
    format!("; expected {}", one_of(names))
}

/// The error for a field or a variant that is none of `names`.
#[cold]
pub(super) fn unknown(what: &str, given: &[u8], names: &[&str]) -> Error {
    let hint = nearest::hint(given, names.iter().copied());
    let advice = if hint.is_empty() { listing(names) } else { hint };
    let step = Step(Peek::Bytes(given)).to_string();
    refusal(match step.strip_prefix('.') {
        Some(name) => format!("unknown {what} '{name}'{advice}"),
        None => format!("unknown {what} {}{advice}", &step[1..step.len() - 1]),
    })
}

/// The definition of a struct with named fields.
pub fn table_definition(doc: &str, is_open: bool, fields: Vec<Field>) -> Definition {
    Definition::Class(Class { doc: doc.to_owned(), is_open, fields, ..Class::default() })
}

/// The name of one instance of a generic type, such as `Page_string`.
pub fn generic_name(name: &str, arguments: &[LuaType]) -> String {
    arguments.iter().fold(name.to_owned(), |name, argument| {
        let argument = argument.to_string().replace("[]", "_array").replace('?', "_optional");
        format!("{name}_{argument}")
    })
}
