//! A `Serializer` that makes a Lua value.

use super::fault::{Fault, Outcome};
use super::marks;
use crate::convert::Nil;
use crate::convert::descent::Level;
use crate::convert::maps::same_key;
use crate::raw::{Place, Step};
use crate::{Error, Local, Scope, Table, ToLua, Type};
use serde::ser::{self, Serialize, Serializer};

/// A length is only a hint, so a table starts with no more room than this.
const MOST_RESERVED: usize = 1 << 16;

pub(super) fn root<'s, T: Serialize>(s: &mut Scope<'s>, value: &T) -> Outcome<Local<'s>> {
    let Written { value, null_variant_of } = value.serialize(Writer::new(s))?;
    match null_variant_of {
        // No table holds the name, so none can say what it stands for. That is lost only if the
        // value is read without its enum, as when an untagged one wraps it.
        Some(name) if name != outermost_type::<T>() => {
            let table = s.create_table()?;
            marks::set_null(s, table, value)?;
            Ok(table.any())
        }
        _ => Ok(value),
    }
}

/// The name of `T`, or of what it points to or holds as an option.
fn outermost_type<T: ?Sized>() -> &'static str {
    let paths = std::any::type_name::<T>().split(['<', '>', ',']);
    let mut names = paths.filter_map(|path| path.rsplit([':', '&', ' ']).next());
    names.find(|name| !["Option", "Box", "Rc", "Arc", "Cow"].contains(name)).unwrap_or_default()
}

struct Writer<'a, 's> {
    s: &'a mut Scope<'s>,
    is_in_some: bool,
}

struct Written<'s> {
    value: Local<'s>,
    /// The enum, or a newtype of it, if the value is the name of a variant whose data is null.
    null_variant_of: Option<&'static str>,
}

impl<'s> From<Local<'s>> for Written<'s> {
    fn from(value: Local<'s>) -> Self {
        Written { value, null_variant_of: None }
    }
}

/// A table that is being filled.
struct Filling<'a, 's> {
    s: &'a mut Scope<'s>,
    table: Local<'s, Table>,
    /// The variant that the table is the data of.
    variant: Option<&'static str>,
    is_list: bool,
    items: usize,
    /// How many entries are not null, and the index of the last such item.
    stored: usize,
    last: usize,
    has_number_key: bool,
    /// The slot of a key that waits for its value. It is not pinned, so that it can be popped.
    key: Option<u32>,
    _levels: [Option<Level<'s>>; 2],
}

/// What a table is made of, and how many parts that has.
#[derive(Clone, Copy)]
enum Source {
    List(usize),
    Map(usize),
}

impl<'a, 's> Writer<'a, 's> {
    fn new(s: &'a mut Scope<'s>) -> Self {
        Writer { s, is_in_some: false }
    }

    fn table(self, variant: Option<&'static str>, source: Source) -> Outcome<Filling<'a, 's>> {
        let s = self.s;
        let _levels =
            [Some(s.frame.open_level(0)?), variant.map(|_| s.frame.open_level(0)).transpose()?];
        let table = match source {
            Source::List(len) => s.create_table_with_capacity(len.min(MOST_RESERVED), 0)?,
            Source::Map(len) => s.create_table_with_capacity(0, len.min(MOST_RESERVED))?,
        };
        Ok(Filling {
            s,
            table,
            variant,
            is_list: matches!(source, Source::List(_)),
            items: 0,
            stored: 0,
            last: 0,
            has_number_key: false,
            key: None,
            _levels,
        })
    }

    fn wrapped<T: Serialize + ?Sized>(self, inner: &T) -> Outcome<Written<'s>> {
        let _wrapper = self.s.frame.open_wrapper()?;
        inner.serialize(self)
    }
}

/// `{ [name] = data }`.
fn variant<'s>(s: &mut Scope<'s>, name: &str, data: Written<'s>) -> Outcome<Written<'s>> {
    let table = s.create_table_with_capacity(0, 1)?;
    store(s, table, name, data)?;
    Ok(table.any().into())
}

fn store(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    key: impl ToLua + Copy,
    written: Written<'_>,
) -> crate::Result<()> {
    s.raw_set(table, key, written.value)?;
    match written.null_variant_of {
        Some(_) => marks::set_null_variant(s, table, key, written.value),
        None => Ok(()),
    }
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
            None => value.serialize(Writer::new(&mut s)),
        };
        let written = outcome.map_err(|fault| {
            let fault = fault.map(|error| error.at(Step(s.frame.peek(Place::Slot(key.index)))));
            match self.variant {
                Some(name) => fault.map(|error| error.at_field(name)),
                None => fault,
            }
        })?;
        self.has_number_key |= s.frame.type_of(Place::Slot(key.index)) == Type::Number;
        if s.frame.type_of(Place::Slot(written.value.index)) != Type::Nil {
            (self.stored, self.last) = (self.stored + 1, self.items);
            Ok(store(&mut s, self.table, key, written)?)
        } else if self.is_list {
            Ok(())
        } else {
            Ok(marks::set_null(&mut s, self.table, key)?)
        }
    }

    fn append<T: Serialize + ?Sized>(&mut self, item: &T) -> Outcome<()> {
        self.items += 1;
        let index = self.items;
        self.put(|s| s.frame.push(index), item)
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Outcome<()> {
        self.put(|s| s.frame.push(name), value)
    }

    fn finish(self) -> Outcome<Written<'s>> {
        if self.is_list {
            self.s.frame.mark_as_list(Place::Slot(self.table.index));
            if self.stored < self.items {
                marks::set_length(self.s, self.table, self.items, self.last)?;
            }
        } else if self.stored == 0 || self.has_number_key {
            marks::set_map(self.s, self.table)?;
        }
        match self.variant {
            Some(name) => variant(self.s, name, self.table.any().into()),
            None => Ok(self.table.any().into()),
        }
    }
}

macro_rules! plain {
    ($($method:ident $Type:ty,)*) => {$(
        fn $method(self, value: $Type) -> Outcome<Written<'s>> {
            Ok(self.s.create(value)?.into())
        }
    )*};
}

impl<'a, 's> Serializer for Writer<'a, 's> {
    type Ok = Written<'s>;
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

    fn serialize_none(self) -> Outcome<Written<'s>> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Written<'s>> {
        Writer { is_in_some: true, ..self }.wrapped(value)
    }

    fn serialize_unit(self) -> Outcome<Written<'s>> {
        Ok(self.s.create(Nil)?.into())
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome<Written<'s>> {
        // As a null, it would turn the `Some` around it into `None`.
        if self.is_in_some {
            return self.table(None, Source::Map(0))?.finish();
        }
        let table = self.s.create_table()?;
        marks::set_unit(self.s, table)?;
        Ok(table.any().into())
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Outcome<Written<'s>> {
        self.serialize_str(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Outcome<Written<'s>> {
        let mut written = self.wrapped(value)?;
        if written.null_variant_of.is_some_and(|inner| inner == outermost_type::<T>()) {
            written.null_variant_of = Some(name);
        }
        Ok(written)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        enum_name: &'static str,
        _: u32,
        name: &str,
        data: &T,
    ) -> Outcome<Written<'s>> {
        let _level = self.s.frame.open_level(0)?;
        let data = data
            .serialize(Writer::new(self.s))
            .map_err(|fault| fault.map(|error| error.at_field(name)))?;
        // Scripts could not tell `{ [name] = nil }` from another variant.
        if self.s.type_of(data.value)? == Type::Nil {
            return Ok(Written { value: self.s.create(name)?, null_variant_of: Some(enum_name) });
        }
        variant(self.s, name, data)
    }

    fn serialize_seq(self, len: Option<usize>) -> Outcome<Filling<'a, 's>> {
        self.table(None, Source::List(len.unwrap_or(0)))
    }

    fn serialize_tuple(self, len: usize) -> Outcome<Filling<'a, 's>> {
        self.table(None, Source::List(len))
    }

    fn serialize_tuple_struct(self, _: &str, len: usize) -> Outcome<Filling<'a, 's>> {
        self.table(None, Source::List(len))
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Outcome<Filling<'a, 's>> {
        self.table(Some(name), Source::List(len))
    }

    fn serialize_map(self, len: Option<usize>) -> Outcome<Filling<'a, 's>> {
        self.table(None, Source::Map(len.unwrap_or(0)))
    }

    fn serialize_struct(self, _: &str, len: usize) -> Outcome<Filling<'a, 's>> {
        self.table(None, Source::Map(len))
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Outcome<Filling<'a, 's>> {
        self.table(Some(name), Source::Map(len))
    }
}

macro_rules! fills {
    ($($Trait:ident::$method:ident($($key:ident)?) => $add:ident,)*) => {$(
        impl<'s> ser::$Trait for Filling<'_, 's> {
            type Ok = Written<'s>;
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Outcome<()> {
                self.$add($($key,)? value)
            }

            fn end(self) -> Outcome<Written<'s>> {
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
    type Ok = Written<'s>;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome<()> {
        let slot = self.s.frame.top();
        self.s.frame.push_built(|frame| match key.serialize(Writer::new(frame.view())) {
            Ok(key) => frame.place(key.value),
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

    fn end(self) -> Outcome<Written<'s>> {
        self.finish()
    }
}
