//! One Lua value as a `Deserializer`.

use super::fault::{Fault, Outcome};
use super::inherited::has_inherited_data;
use super::marks::{self, Mark};
use super::reader::{Reader, Role};
use super::shapes::{Doubt, Kind, Shape, Shapes};
use super::tables::{Fields, Items, Variant, key_as_text, only_entry};
use crate::convert::{FromLua, Nil};
use crate::raw::{Peek, Place, Scalar, too_large};
use crate::{ErrorKind, Local, Scope, Table, Type};
use serde::de::value::{MapDeserializer, SeqDeserializer};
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
        Reader { s, value, shapes, key: 0, role: Role::Plain }
    }

    /// Reads the value as one part of the whole.
    pub(super) fn read<'de, T: DeserializeSeed<'de>>(mut self, seed: T) -> Outcome<T::Value> {
        self.open_collection()?;
        self.s.frame.count_copy(size_of::<T::Value>().max(VALUE_SIZE))?;
        seed.deserialize(self)
    }

    /// The same, and again with other [shapes](super::shapes) if that fails.
    pub(super) fn search<'de, T: Deserialize<'de>>(mut self) -> Outcome<T> {
        self.open_collection()?;
        if self.lua_type() != Type::Table {
            return self.read(PhantomData).map_err(|fault| fault.error.into());
        }
        let Reader { s, value, shapes, key, role } = self;
        let mut before = None;
        shapes.search(s.address(value)?, |shapes| {
            begin_attempt(s, shapes, &mut before)?;
            Reader { s: &mut s.scope(), value, shapes, key, role }.read(PhantomData)
        })
    }

    /// An object's collection is read as the table that it stands for.
    fn open_collection(&mut self) -> Outcome<()> {
        let index = self.s.as_table(self.value.index)?;
        self.value = Local::at(&self.s.frame, index);
        Ok(())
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
        let Reader { s, value, shapes, key, role } = self;
        s.descend(value, |s, table| {
            Ok(read(Reader { s, value: table.any(), shapes, key, role }, table))
        })?
    }

    /// Reads a list, or a tuple of so many items.
    fn array<'de, V: Visitor<'de>>(self, tuple: Option<usize>, visitor: V) -> Outcome<V::Value> {
        self.descend(|reader, table| {
            let indices = reader.s.indices(reader.place())?;
            let len = marks::list_len(reader.s, table, indices)?;
            Items::visit(reader, table, len.max(tuple.unwrap_or(0)), tuple.is_some(), visitor)
        })
    }

    fn any_table<'de, V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.descend(|mut reader, table| match reader.form(table)? {
            Form::Array(len) => Items::visit(reader, table, len, false, visitor),
            Form::Map => Fields::visit(reader, table, None, visitor),
            Form::Unit => visitor.visit_unit(),
            Form::Marker(number) => visitor.visit_f64(number),
        })
    }

    /// What a table is where serde does not say what it wants.
    #[inline(never)]
    fn form(&mut self, table: Local<'s, Table>) -> Outcome<Form> {
        let mark = marks::of(self.s, table)?;
        if mark == Some(Mark::Map) {
            return Ok(Form::Map);
        }
        let indices = match self.s.indices(self.place()) {
            Ok(indices) => indices,
            Err(error) if error.kind() == ErrorKind::Conversion => return Ok(Form::Map),
            Err(error) => return Err(error.into()),
        };
        let len = match marks::list_len(self.s, table, indices) {
            Ok(len) => len,
            Err(error) if error.kind() == ErrorKind::Conversion => return Ok(Form::Map),
            Err(error) => return Err(error.into()),
        };
        let kind = match mark {
            Some(Mark::List) => return Ok(Form::Array(len)),
            _ if len == 0 && has_inherited_data(self.s, table)? => return Ok(Form::Map),
            Some(Mark::Unit) if len == 0 => return Ok(Form::Unit),
            _ if len == 0 => Kind::Empty,
            _ if len > indices.count || self.s.frame.array_has_holes(self.place()) => Kind::Holes,
            _ => Kind::List,
        };
        let address = self.s.address(table)?;
        Ok(match self.shapes.choose(Doubt { key: self.key, kind, address }) {
            Shape::Array => Form::Array(len),
            Shape::Map => Form::Map,
            Shape::Marker(number) => Form::Marker(number),
        })
    }

    #[inline(never)]
    fn any_number<'de, V: Visitor<'de>>(self, number: f64, visitor: V) -> Outcome<V::Value> {
        match self.role {
            Role::KeyOf(table)
                if self
                    .shapes
                    .has_text_keys(self.key, self.s.frame.address(Place::Slot(table))) =>
            {
                self.deserialize_string(visitor)
            }
            _ => visit_number(number, visitor),
        }
    }

    #[inline(never)]
    fn any_string<'de, V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        let bytes = self.bytes()?;
        match str::from_utf8(bytes) {
            Ok(name) if self.role == Role::NullVariant => {
                visitor.visit_map(MapDeserializer::new(std::iter::once((name, ()))))
            }
            Ok(text) => visitor.visit_str(text),
            Err(_) => visitor.visit_bytes(bytes),
        }
    }
}

enum Form {
    Array(usize),
    Map,
    Unit,
    Marker(f64),
}

/// A whole number is given as an integer, which serde takes for a float too.
fn visit_number<'de, V: Visitor<'de>>(number: f64, visitor: V) -> Outcome<V::Value> {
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
        deserialize_bytes visit_byte_buf,
        deserialize_byte_buf visit_byte_buf,
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_string(visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_string(match (self.role, self.s.frame.scalar(self.place())) {
            (Role::KeyOf(table), Some(Scalar::Number(key))) => key_as_text(self.s, table, key)?,
            _ => self.s.read(self.value)?,
        })
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.s.frame.peek(self.place()) {
            Peek::Scalar(Scalar::Nil) => visitor.visit_unit(),
            Peek::Scalar(Scalar::Boolean(value)) => visitor.visit_bool(value),
            Peek::Scalar(Scalar::Number(number)) => self.any_number(number, visitor),
            Peek::Bytes(_) => self.any_string(visitor),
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
        if self.lua_type() != Type::Nil {
            let table = self.s.read(self.value)?;
            crate::convert::derived::check_keys(self.s, table, &[], 0)?;
        }
        visitor.visit_unit()
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        // Serde asks for a `Vec<u8>` as for any list, and no other list may be made of a string.
        if self.lua_type() == Type::String && type_name::<V::Value>() == type_name::<Vec<u8>>() {
            return visitor.visit_seq(SeqDeserializer::new(self.bytes()?.iter().copied()));
        }
        self.array(None, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Outcome<V::Value> {
        self.array(Some(len), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Outcome<V::Value> {
        self.array(Some(len), visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.descend(|reader, table| Fields::visit(reader, table, None, visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.descend(|reader, table| Fields::visit(reader, table, Some(names), visitor))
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
                visitor.visit_enum(Variant {
                    name,
                    data: Reader { value: nil, role: Role::Plain, ..self },
                })
            }
            Type::Table => self.descend(|reader, table| {
                let (name, data, role) = only_entry(reader.s, table, EXPECTED)?;
                let key = reader.s.address(name)?;
                visitor
                    .visit_enum(Variant { name, data: Reader { value: data, key, role, ..reader } })
            }),
            _ => self.refuse(EXPECTED),
        }
    }
}
