//! One Lua value as a `Deserializer`.

use super::fault::{Fault, Outcome};
use super::reader::Reader;
use super::shapes::{Doubt, Shape, Shapes};
use super::tables::{Fields, Items, Variant};
use crate::convert::{FromLua, Nil};
use crate::raw::{Peek, Place, Scalar, Step, too_large};
use crate::{Error, ErrorKind, Local, Scope, Table, Type};
use serde::de::value::SeqDeserializer;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Visitor};
use std::any::type_name;
use std::marker::PhantomData;

/// What serde's own copy of a value takes, at the least.
const VALUE_SIZE: usize = 32;
/// All that is read again may be this many times the size that a conversion may have.
const MAX_REPEATS: usize = 8;

/// A value is copied once, however often it is read, so each attempt gets the allowance `before`
/// the first. The bytes used by failed attempts have a separate limit.
#[inline(never)]
fn begin_attempt(s: &Scope<'_>, shapes: &mut Shapes, before: &mut Option<usize>) -> Outcome<()> {
    let allowance = &s.frame.state().descent.allowance;
    let start = before.unwrap_or_else(|| s.frame.allowance());
    let left = allowance.replace(start);
    if before.replace(start).is_some() {
        shapes.repeated = shapes.repeated.saturating_add(start.saturating_sub(left));
        if shapes.repeated / MAX_REPEATS > s.frame.whole_allowance() {
            return Err(too_large().into());
        }
    }
    Ok(())
}

impl<'a, 's> Reader<'a, 's> {
    pub(super) fn root(s: &'a mut Scope<'s>, value: Local<'s>, shapes: &'a mut Shapes) -> Self {
        Reader { s, value, shapes, key: 0 }
    }

    /// Reads the value as one part of the whole.
    pub(super) fn read<'de, T: DeserializeSeed<'de>>(self, seed: T) -> Outcome<T::Value> {
        self.s.frame.count_copy(size_of::<T::Value>().max(VALUE_SIZE))?;
        seed.deserialize(self)
    }

    /// The same, and again with other [shapes](super::shapes) if that fails.
    pub(super) fn search<'de, T: Deserialize<'de>>(self) -> Outcome<T> {
        if self.lua_type() != Type::Table {
            return self.read(PhantomData).map_err(|fault| fault.error.into());
        }
        let Reader { s, value, shapes, key } = self;
        let mut before = None;
        shapes.search(s.address(value)?, |shapes| {
            begin_attempt(s, shapes, &mut before)?;
            Reader { s: &mut s.scope(), value, shapes, key }.read(PhantomData)
        })
    }

    fn place(&self) -> Place {
        Place::Slot(self.value.index)
    }

    fn lua_type(&self) -> Type {
        self.s.frame.type_of(self.place())
    }

    fn refuse<T>(&self, expected: &str) -> Outcome<T> {
        Err(self.s.frame.unexpected(expected, self.place()).into())
    }

    fn bytes(&mut self) -> Outcome<&'s [u8]> {
        let bytes: &[u8] = self.s.read(self.value)?;
        self.s.frame.count_copy(bytes.len())?;
        Ok(bytes)
    }

    fn descend<T>(
        self,
        read: impl FnOnce(Reader<'_, 's>, Local<'s, Table>) -> Outcome<T>,
    ) -> Outcome<T> {
        let Reader { s, value, shapes, key } = self;
        s.descend(value, |s, table| Ok(read(Reader { s, value, shapes, key }, table)))?
    }

    /// Reads an array, with `nil` for the items that it lacks of `at_least`.
    fn array<'de, V: Visitor<'de>>(self, at_least: usize, visitor: V) -> Outcome<V::Value> {
        self.descend(|reader, _| {
            let len = reader.s.array_len(reader.place())?;
            Items::visit(reader, len.max(at_least), visitor)
        })
    }

    fn any_table<'de, V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.descend(|reader, table| {
            let len = match reader.s.array_len(reader.place()) {
                Ok(len) => len,
                Err(error) if error.kind() != ErrorKind::Conversion => return Err(error.into()),
                Err(_) => return Fields::visit(reader, table, false, visitor),
            };
            let address = reader.s.address(table)?;
            match reader.shapes.choose(Doubt { key: reader.key, is_empty: len == 0, address }) {
                Shape::Array => Items::visit(reader, len, visitor),
                Shape::Map => Fields::visit(reader, table, false, visitor),
                Shape::Marker(number) => visitor.visit_f64(number),
            }
        })
    }
}

/// A whole number is given as an integer, which serde takes for a float too.
fn any_number<'de, V: Visitor<'de>>(number: f64, visitor: V) -> Outcome<V::Value> {
    let scalar = Scalar::Number(number);
    match (u64::__from_scalar(scalar), i64::__from_scalar(scalar)) {
        (Some(whole), _) if number.is_sign_positive() => visitor.visit_u64(whole),
        (None, Some(whole)) => visitor.visit_i64(whole),
        _ => visitor.visit_f64(number),
    }
}

macro_rules! plain {
    ($($method:ident $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            visitor.$visit(self.s.read(self.value)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_, '_> {
    type Error = Fault;

    plain! {
        deserialize_bool visit_bool,
        deserialize_i8 visit_i8,
        deserialize_i16 visit_i16,
        deserialize_i32 visit_i32,
        deserialize_i64 visit_i64,
        deserialize_i128 visit_i128,
        deserialize_u8 visit_u8,
        deserialize_u16 visit_u16,
        deserialize_u32 visit_u32,
        deserialize_u64 visit_u64,
        deserialize_u128 visit_u128,
        deserialize_f32 visit_f32,
        deserialize_f64 visit_f64,
        deserialize_char visit_char,
        deserialize_str visit_string,
        deserialize_string visit_string,
        deserialize_bytes visit_byte_buf,
        deserialize_byte_buf visit_byte_buf,
    }

    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        match self.s.frame.peek(self.place()) {
            Peek::Scalar(Scalar::Nil) => visitor.visit_unit(),
            Peek::Scalar(Scalar::Boolean(value)) => visitor.visit_bool(value),
            Peek::Scalar(Scalar::Number(number)) => any_number(number, visitor),
            Peek::Bytes(_) => {
                let bytes = self.bytes()?;
                match str::from_utf8(bytes) {
                    Ok(text) => visitor.visit_str(text),
                    Err(_) => visitor.visit_bytes(bytes),
                }
            }
            Peek::Other if self.lua_type() == Type::Table => self.any_table(visitor),
            Peek::Other => self.refuse("plain data"),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_any(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if self.lua_type() == Type::Nil {
            return visitor.visit_none();
        }
        let _wrapper = self.s.frame.open_wrapper()?;
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        let _wrapper = self.s.frame.open_wrapper()?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if self.lua_type() == Type::Nil { visitor.visit_unit() } else { self.refuse("nil") }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        let table = self.s.read(self.value)?;
        crate::convert::derived::check_keys(self.s, table, &[], 0)?;
        visitor.visit_unit()
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        // Serde asks for a `Vec<u8>` as for any list, and no other list may be made of a string.
        if self.lua_type() == Type::String && type_name::<V::Value>() == type_name::<Vec<u8>>() {
            return visitor.visit_seq(SeqDeserializer::new(self.bytes()?.iter().copied()));
        }
        self.array(0, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Outcome<V::Value> {
        self.array(len, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Outcome<V::Value> {
        self.array(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.descend(|reader, table| Fields::visit(reader, table, false, visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.descend(|reader, table| Fields::visit(reader, table, true, visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Outcome<V::Value> {
        const EXPECTED: &str = "a variant's name, or a table with that as its one key";
        match self.lua_type() {
            Type::String => {
                let (name, nil) = (self.value, self.s.create(Nil)?);
                visitor.visit_enum(Variant { name, data: Reader { value: nil, ..self } })
            }
            Type::Table => self.descend(|reader, table| {
                let mut entries = reader.s.entries(table);
                let Some((name, data)) = reader.s.next::<Local, Local>(&mut entries)? else {
                    return Err(Error::mismatch(EXPECTED, "an empty table").into());
                };
                if reader.s.next::<Local, Local>(&mut entries)?.is_some() {
                    return Err(Error::mismatch(EXPECTED, "a table with several keys").into());
                }
                if reader.s.type_of(name)? != Type::String {
                    let key = Step(reader.s.frame.peek(Place::Slot(name.index)));
                    return Err(Error::mismatch(EXPECTED, format_args!("the key {key}")).into());
                }
                let key = reader.s.address(name)?;
                visitor.visit_enum(Variant { name, data: Reader { value: data, key, ..reader } })
            }),
            _ => self.refuse(EXPECTED),
        }
    }
}
