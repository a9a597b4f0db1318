//! Bytes to variants and maps. Nothing is allocated for a count, only for what has been read.

use super::buffer::fault;
use super::classes::ValueClasses;
use super::content::{Content, Form};
use super::encode::tag;
use super::{BYTES_PER_UNIT, VariantMap, VectorBuffer};
use crate::convert::MAX_DEPTH;
use crate::{Error, ErrorKind, Local, Result, Scope, Table};

/// The most bytes of a name that an error shows.
const LONGEST_NAME: usize = 64;

#[cold]
fn damaged(at: usize, what: std::fmt::Arguments<'_>) -> Error {
    fault(format_args!("damaged data at position {at}: {what}"))
}

/// Reads the number of some items, of which each takes at least `least` bytes.
fn count(buffer: &mut VectorBuffer, least: usize) -> Result<usize> {
    let (at, count) = (buffer.position(), buffer.read::<u32>()? as usize);
    if count > buffer.remaining() / least {
        return Err(damaged(
            at,
            format_args!("a count of {count} goes past the end of the buffer"),
        ));
    }
    Ok(count)
}

fn counted<'b>(s: &mut Scope<'_>, buffer: &'b mut VectorBuffer) -> Result<&'b [u8]> {
    let length = count(buffer, 1)?;
    s.charge(8 + length / BYTES_PER_UNIT)?;
    buffer.read_bytes(length)
}

/// Reads a variant that lies within `depth` containers.
pub(super) fn variant<'s>(
    s: &mut Scope<'s>,
    buffer: &mut VectorBuffer,
    depth: usize,
) -> Result<Local<'s>> {
    let at = buffer.position();
    let (form, payload) = match buffer.read::<u8>()? {
        tag::NONE => (Form::None, None),
        tag::BOOL => match buffer.read::<u8>()? {
            byte @ (0 | 1) => (Form::Bool(byte == 1), None),
            byte => return Err(damaged(at + 1, format_args!("{byte} is no Bool"))),
        },
        tag::INT => (Form::Int(buffer.read()?), None),
        tag::HASH => (Form::Hash(buffer.read()?), None),
        tag::FLOAT => (Form::Float(buffer.read()?), None),
        tag::DOUBLE => (Form::Double(buffer.read()?), None),
        tag @ (tag::STRING | tag::BUFFER) => {
            let bytes = counted(s, buffer)?;
            (if tag == tag::STRING { Form::String } else { Form::Buffer }, Some(s.create(bytes)?))
        }
        tag::STRING_VECTOR => (Form::StringVector, Some(strings(s, buffer)?)),
        tag::VARIANT_VECTOR => (Form::VariantVector, Some(variants(s, buffer, depth)?)),
        tag::VARIANT_MAP => (Form::VariantMap, Some(map(s, buffer, depth)?)),
        tag::VALUE => {
            let name = counted(s, buffer)?.to_vec();
            let bytes = counted(s, buffer)?;
            let value = value(s, &name, bytes)?;
            return super::content::new_variant(s, value);
        }
        other => return Err(damaged(at, format_args!("{other} is no type of Variant"))),
    };
    Content(form, payload).into_variant(s)
}

fn strings<'s>(s: &mut Scope<'s>, buffer: &mut VectorBuffer) -> Result<Local<'s>> {
    let strings = s.create_table()?;
    for index in 1..=count(buffer, 4)? {
        let string = counted(s, buffer)?;
        s.raw_set(strings, index, string)?;
    }
    Ok(strings.any())
}

fn variants<'s>(s: &mut Scope<'s>, buffer: &mut VectorBuffer, depth: usize) -> Result<Local<'s>> {
    let variants = s.create_table()?;
    fill(s, buffer, variants, depth, |s, buffer| {
        (1..=count(buffer, 1)?).try_for_each(|index| {
            let s = &mut *s.scope();
            let variant = variant(s, buffer, depth + 1)?;
            s.raw_set(variants, index, variant)
        })
    })?;
    Ok(variants.any())
}

/// Reads a map that lies within `depth` containers.
pub(super) fn map<'s>(
    s: &mut Scope<'s>,
    buffer: &mut VectorBuffer,
    depth: usize,
) -> Result<Local<'s>> {
    let map = VariantMap::create(s)?;
    let entries = s.attachments(map)?;
    fill(s, buffer, entries, depth, |s, buffer| {
        let mut last = None;
        (0..count(buffer, 5)?).try_for_each(|_| {
            let (at, key) = (buffer.position(), buffer.read::<u32>()?);
            if last.replace(key).is_some_and(|last| last >= key) {
                return Err(damaged(at, format_args!("the keys of a VariantMap are out of order")));
            }
            let s = &mut *s.scope();
            let variant = variant(s, buffer, depth + 1)?;
            s.raw_set(entries, key, variant)
        })
    })?;
    Ok(map)
}

/// Runs `read` one level further down.
fn fill(
    s: &mut Scope<'_>,
    buffer: &mut VectorBuffer,
    table: Local<Table>,
    depth: usize,
    read: impl FnOnce(&mut Scope<'_>, &mut VectorBuffer) -> Result<()>,
) -> Result<()> {
    if depth >= MAX_DEPTH {
        let at = buffer.position();
        return Err(damaged(
            at,
            format_args!("maps and vectors are nested more than {MAX_DEPTH} deep"),
        ));
    }
    s.descend(table, |s, _| read(s, buffer))
}

/// Makes a value of the class `name` from all of `bytes`.
pub(super) fn value<'s>(s: &mut Scope<'s>, name: &[u8], bytes: &[u8]) -> Result<Local<'s>> {
    let Some(class) = ValueClasses::named(s, name) else {
        let name = name[..name.len().min(LONGEST_NAME)].escape_ascii();
        return Err(fault(format_args!("the data has a '{name}', which is no value class here")));
    };
    let mut buffer = VectorBuffer::from(bytes.to_vec());
    let value = (class.read)(s, &mut buffer).map_err(|error| match error.kind() {
        ErrorKind::Conversion => error.context(format_args!("damaged data in a {}", class.name)),
        _ => error,
    })?;
    match buffer.remaining() {
        0 => Ok(value),
        left => {
            Err(fault(format_args!("damaged data in a {}: {left} bytes are left over", class.name)))
        }
    }
}
