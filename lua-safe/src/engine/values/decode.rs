//! Bytes to variants and maps. Nothing is allocated for a count, only for what has been read.

use super::buffer::{VectorBuffer, fault};
use super::classes::ValueClasses;
use super::common::BYTES_PER_UNIT;
use super::content::{Content, Form, new_variant};
use super::encode::tag;
use super::map::VariantMap;
use super::walk::{Level, Walk, walk};
use crate::{Error, ErrorKind, Local, Result, Scope};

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

fn block<'b>(s: &mut Scope<'_>, buffer: &'b mut VectorBuffer) -> Result<&'b [u8]> {
    let length = count(buffer, 1)?;
    s.charge(8 + length / BYTES_PER_UNIT)?;
    buffer.read_bytes(length)
}

/// Reads a variant.
pub(super) fn variant<'s>(s: &mut Scope<'s>, buffer: &mut VectorBuffer) -> Result<Local<'s>> {
    let mut decoder = Decoder { buffer, open: Vec::new() };
    let (variant, level) = decoder.variant(s)?;
    walk(s, &mut decoder, level).map(|()| variant)
}

/// Reads a map.
pub(super) fn map<'s>(s: &mut Scope<'s>, buffer: &mut VectorBuffer) -> Result<Local<'s>> {
    let mut decoder = Decoder { buffer, open: Vec::new() };
    let (map, level) = decoder.map(s)?;
    walk(s, &mut decoder, level).map(|()| map)
}

/// A container that is being read.
enum Open {
    Vector,
    Map { last_key: Option<u32> },
}

/// A value, and its level if its items are still to be read.
type Begun<'s> = (Local<'s>, Option<Level<'s>>);

struct Decoder<'b> {
    buffer: &'b mut VectorBuffer,
    open: Vec<Open>,
}

impl Decoder<'_> {
    fn variant<'s>(&mut self, s: &mut Scope<'s>) -> Result<Begun<'s>> {
        let (buffer, mut level) = (&mut *self.buffer, None);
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
                let bytes = block(s, buffer)?;
                (
                    if tag == tag::STRING { Form::String } else { Form::Buffer },
                    Some(s.create(bytes)?),
                )
            }
            tag::STRING_VECTOR => (Form::StringVector, Some(strings(s, buffer)?)),
            tag::VARIANT_VECTOR => {
                let (variants, count) = (s.create_table()?, count(buffer, 1)?);
                self.open.push(Open::Vector);
                level = Some(Level { from: variants, to: variants, count });
                (Form::VariantVector, Some(variants.any()))
            }
            tag::VARIANT_MAP => {
                let map;
                (map, level) = self.map(s)?;
                (Form::VariantMap, Some(map))
            }
            tag::VALUE => {
                let name = block(s, buffer)?.to_vec();
                let bytes = block(s, buffer)?;
                let value = value(s, &name, bytes)?;
                return Ok((new_variant(s, value)?, None));
            }
            other => return Err(damaged(at, format_args!("{other} is no type of Variant"))),
        };
        Ok((Content(form, payload).into_variant(s)?, level))
    }

    fn map<'s>(&mut self, s: &mut Scope<'s>) -> Result<Begun<'s>> {
        let (count, map) = (count(self.buffer, 5)?, VariantMap::create(s)?);
        let entries = s.attachments(map)?;
        self.open.push(Open::Map { last_key: None });
        Ok((map, Some(Level { from: entries, to: entries, count })))
    }
}

impl Walk for Decoder<'_> {
    fn visit<'s>(
        &mut self,
        s: &mut Scope<'s>,
        level: Level<'_>,
        index: usize,
    ) -> Result<Option<Level<'s>>> {
        let key = match self.open.last_mut() {
            Some(Open::Map { last_key }) => {
                let (at, key) = (self.buffer.position(), self.buffer.read::<u32>()?);
                if last_key.replace(key).is_some_and(|last| last >= key) {
                    return Err(damaged(
                        at,
                        format_args!("the keys of a VariantMap are out of order"),
                    ));
                }
                key as usize
            }
            _ => index,
        };
        let (variant, inner) = self.variant(s)?;
        s.raw_set(level.to, key, variant).map(|()| inner)
    }

    fn leave(&mut self, _: &mut Scope<'_>, _: Level<'_>) -> Result<()> {
        self.open.pop();
        Ok(())
    }
}

fn strings<'s>(s: &mut Scope<'s>, buffer: &mut VectorBuffer) -> Result<Local<'s>> {
    let strings = s.create_table()?;
    for index in 1..=count(buffer, 4)? {
        let string = block(s, buffer)?;
        s.raw_set(strings, index, string)?;
    }
    Ok(strings.any())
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
