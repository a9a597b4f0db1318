//! A `Serializer` that makes a Lua value.

use super::fault::{Fault, Outcome};
use crate::convert::Nil;
use crate::convert::descent::Level;
use crate::convert::maps::same_key;
use crate::raw::{Place, Step};
use crate::{Error, Local, Scope, Table, Type};
use serde::ser::{self, Serialize, Serializer};

/// A length is only a hint, so a table starts with no more room than this.
const MOST_RESERVED: usize = 1 << 16;

pub(super) struct Writer<'a, 's>(pub(super) &'a mut Scope<'s>);

/// A table that is being filled.
pub(super) struct Filling<'a, 's> {
    s: &'a mut Scope<'s>,
    table: Local<'s, Table>,
    /// The variant that the table is the data of.
    variant: Option<&'static str>,
    items: usize,
    /// The slot of a key that waits for its value. It is not pinned, so that it can be popped.
    key: Option<u32>,
    _levels: [Option<Level<'s>>; 2],
}

impl<'a, 's> Writer<'a, 's> {
    fn table(
        self,
        variant: Option<&'static str>,
        items: usize,
        fields: usize,
    ) -> Outcome<Filling<'a, 's>> {
        let s = self.0;
        let _levels =
            [Some(s.frame.open_level(0)?), variant.map(|_| s.frame.open_level(0)).transpose()?];
        let table =
            s.create_table_with_capacity(items.min(MOST_RESERVED), fields.min(MOST_RESERVED))?;
        Ok(Filling { s, table, variant, items: 0, key: None, _levels })
    }

    fn wrapped<T: Serialize + ?Sized>(self, inner: &T) -> Outcome<Local<'s>> {
        let _wrapper = self.0.frame.open_wrapper()?;
        inner.serialize(self)
    }
}

/// `{ [name] = data }`, or the name alone if there is no data to hold it.
fn variant<'s>(s: &mut Scope<'s>, name: &str, data: Local<'s>) -> Outcome<Local<'s>> {
    if s.type_of(data)? == Type::Nil {
        return Ok(s.create(name)?);
    }
    let table = s.create_table_with_capacity(0, 1)?;
    s.raw_set(table, name, data)?;
    Ok(table.any())
}

impl<'s> Filling<'_, 's> {
    fn put<T: Serialize + ?Sized>(
        &mut self,
        push_key: impl FnOnce(&mut Scope<'_>) -> crate::Result<()>,
        value: &T,
    ) -> Outcome<()> {
        let mut s = self.s.scope();
        s.charge(1)?;
        push_key(&mut s)?;
        let key: Local = s.pin_top();
        let outcome = match s.raw_get::<Option<Local>>(self.table, key)? {
            Some(_) => Err(same_key().into()),
            None => value.serialize(Writer(&mut s)),
        };
        let value = outcome.map_err(|fault| {
            let fault = fault.map(|error| error.at(Step(s.frame.peek(Place::Slot(key.index)))));
            match self.variant {
                Some(name) => fault.map(|error| error.at_field(name)),
                None => fault,
            }
        })?;
        Ok(s.raw_set(self.table, key, value)?)
    }

    fn append<T: Serialize + ?Sized>(&mut self, item: &T) -> Outcome<()> {
        self.items += 1;
        let index = self.items;
        self.put(|s| s.frame.push(index), item)
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Outcome<()> {
        self.put(|s| s.frame.push(name), value)
    }

    fn finish(self) -> Outcome<Local<'s>> {
        match self.variant {
            Some(name) => variant(self.s, name, self.table.any()),
            None => Ok(self.table.any()),
        }
    }
}

macro_rules! plain {
    ($($method:ident $Type:ty,)*) => {$(
        fn $method(self, value: $Type) -> Outcome<Local<'s>> {
            Ok(self.0.create(value)?)
        }
    )*};
}

impl<'a, 's> Serializer for Writer<'a, 's> {
    type Ok = Local<'s>;
    type Error = Fault;
    type SerializeSeq = Filling<'a, 's>;
    type SerializeTuple = Filling<'a, 's>;
    type SerializeTupleStruct = Filling<'a, 's>;
    type SerializeTupleVariant = Filling<'a, 's>;
    type SerializeMap = Filling<'a, 's>;
    type SerializeStruct = Filling<'a, 's>;
    type SerializeStructVariant = Filling<'a, 's>;

    plain! {
        serialize_bool bool,
        serialize_i8 i8,
        serialize_i16 i16,
        serialize_i32 i32,
        serialize_i64 i64,
        serialize_i128 i128,
        serialize_u8 u8,
        serialize_u16 u16,
        serialize_u32 u32,
        serialize_u64 u64,
        serialize_u128 u128,
        serialize_f32 f32,
        serialize_f64 f64,
        serialize_char char,
        serialize_str &str,
        serialize_bytes &[u8],
    }

    fn serialize_none(self) -> Outcome<Local<'s>> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Local<'s>> {
        self.wrapped(value)
    }

    fn serialize_unit(self) -> Outcome<Local<'s>> {
        Ok(self.0.create(Nil)?)
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome<Local<'s>> {
        self.table(None, 0, 0)?.finish()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Outcome<Local<'s>> {
        self.serialize_str(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Outcome<Local<'s>> {
        self.wrapped(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        data: &T,
    ) -> Outcome<Local<'s>> {
        let _level = self.0.frame.open_level(0)?;
        let data = data
            .serialize(Writer(self.0))
            .map_err(|fault| fault.map(|error| error.at_field(name)))?;
        variant(self.0, name, data)
    }

    fn serialize_seq(self, len: Option<usize>) -> Outcome<Filling<'a, 's>> {
        self.table(None, len.unwrap_or(0), 0)
    }

    fn serialize_tuple(self, len: usize) -> Outcome<Filling<'a, 's>> {
        self.table(None, len, 0)
    }

    fn serialize_tuple_struct(self, _: &str, len: usize) -> Outcome<Filling<'a, 's>> {
        self.table(None, len, 0)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Outcome<Filling<'a, 's>> {
        self.table(Some(name), len, 0)
    }

    fn serialize_map(self, len: Option<usize>) -> Outcome<Filling<'a, 's>> {
        self.table(None, 0, len.unwrap_or(0))
    }

    fn serialize_struct(self, _: &str, len: usize) -> Outcome<Filling<'a, 's>> {
        self.table(None, 0, len)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Outcome<Filling<'a, 's>> {
        self.table(Some(name), 0, len)
    }
}

macro_rules! fills {
    ($($Trait:ident::$method:ident($($key:ident)?) => $add:ident,)*) => {$(
        impl<'s> ser::$Trait for Filling<'_, 's> {
            type Ok = Local<'s>;
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Outcome<()> {
                self.$add($($key,)? value)
            }

            fn end(self) -> Outcome<Local<'s>> {
                self.finish()
            }
        }
    )*};
}
fills! {
    SerializeSeq::serialize_element() => append,
    SerializeTuple::serialize_element() => append,
    SerializeTupleStruct::serialize_field() => append,
    SerializeTupleVariant::serialize_field() => append,
    SerializeStruct::serialize_field(name) => field,
    SerializeStructVariant::serialize_field(name) => field,
}

impl<'s> ser::SerializeMap for Filling<'_, 's> {
    type Ok = Local<'s>;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome<()> {
        let slot = self.s.frame.top();
        self.s.frame.push_built(|frame| match key.serialize(Writer(frame.view())) {
            Ok(key) => frame.place(key),
            Err(fault) => Err(fault.error.about("bad key")),
        })?;
        self.key = Some(slot);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        let slot = self
            .key
            .take()
            .ok_or_else(|| Error::misuse("a `Serialize` gave a value before its key"))?;
        let outcome = self.put(|s| s.frame.push_copy(Place::Slot(slot)), value);
        self.s.frame.truncate(slot);
        outcome
    }

    fn end(self) -> Outcome<Local<'s>> {
        self.finish()
    }
}
