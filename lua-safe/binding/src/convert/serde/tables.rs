//! The parts of a table, for a `Visitor`.

use super::fault::{Fault, Outcome};
use super::reader::Reader;
use crate::raw::{Place, Step};
use crate::{Entries, Error, Local, Scope, Table, Type};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess,
    Visitor,
};

pub(super) struct Items<'a, 's> {
    array: Reader<'a, 's>,
    done: usize,
    len: usize,
}

impl<'a, 's> Items<'a, 's> {
    pub(super) fn visit<'de, V: Visitor<'de>>(
        array: Reader<'a, 's>,
        len: usize,
        visitor: V,
    ) -> Outcome<V::Value> {
        let mut items = Items { array, done: 0, len };
        let value = visitor.visit_seq(&mut items)?;
        if items.done < len {
            return Err(Error::mismatch(format_args!("{} items", items.done), len).into());
        }
        Ok(value)
    }

    fn item<T>(&mut self, read: impl FnOnce(Reader<'_, '_>) -> Outcome<T>) -> Outcome<Option<T>> {
        if self.done == self.len {
            return Ok(None);
        }
        self.done += 1;
        let mut s = self.array.s.scope();
        let value = s.get_at(Place::Slot(self.array.value.index), self.done, true)?;
        let item = Reader {
            s: &mut s,
            value,
            shapes: self.array.shapes,
            key: self.array.key.wrapping_add(1),
        };
        read(item).map(Some).map_err(|fault| fault.map(|error| error.at_index(self.done)))
    }
}

impl<'de> SeqAccess<'de> for Items<'_, '_> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        self.item(|reader| reader.read(seed))
    }

    fn next_element<T: Deserialize<'de>>(&mut self) -> Outcome<Option<T>> {
        self.item(|reader| reader.search())
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.done)
    }
}

pub(super) struct Fields<'a, 's> {
    table: Reader<'a, 's>,
    is_struct: bool,
    /// Before the entry whose key was given last, and after it.
    before: Entries<Local<'s, Table>>,
    after: Entries<Local<'s, Table>>,
}

impl<'a, 's> Fields<'a, 's> {
    pub(super) fn visit<'de, V: Visitor<'de>>(
        reader: Reader<'a, 's>,
        table: Local<'s, Table>,
        is_struct: bool,
        visitor: V,
    ) -> Outcome<V::Value> {
        let start = reader.s.entries(table);
        visitor.visit_map(Fields { table: reader, is_struct, before: start.clone(), after: start })
    }

    fn value<T>(&mut self, read: impl FnOnce(Reader<'_, '_>) -> Outcome<T>) -> Outcome<T> {
        let mut s = self.table.s.scope();
        let Some((name, value)) = s.next::<Local, Local>(&mut self.before.clone())? else {
            return Err(Error::misuse("a `Deserialize` asked for a value past the last key").into());
        };
        let key = match s.address(name)? {
            0 => self.table.key.wrapping_add(1),
            address => address,
        };
        let outcome = read(Reader { s: &mut s, value, shapes: self.table.shapes, key });
        outcome.map_err(|fault| fault.map(|error| error.at(step(&s, name))))
    }
}

fn step(s: &Scope<'_>, key: Local<'_>) -> String {
    Step(s.frame.peek(Place::Slot(key.index))).to_string()
}

impl<'de> MapAccess<'de> for Fields<'_, '_> {
    type Error = Fault;

    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        let mut s = self.table.s.scope();
        self.before = self.after.clone();
        let Some((key, _)) = s.next::<Local, Local>(&mut self.after)? else { return Ok(None) };
        // Serde would take a number for the field at that position.
        if self.is_struct && s.type_of(key)? != Type::String {
            let got = format!("the key {}", step(&s, key));
            return Err(Error::mismatch("a table of named fields", got).into());
        }
        match Reader::root(&mut s, key, self.table.shapes).read(seed) {
            Err(fault) if !self.is_struct => {
                Err(fault.map(|error| error.about("bad key").at(step(&s, key))))
            }
            outcome => outcome.map(Some),
        }
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<T::Value> {
        self.value(|reader| reader.read(seed))
    }

    fn next_entry<K: Deserialize<'de>, V: Deserialize<'de>>(&mut self) -> Outcome<Option<(K, V)>> {
        let Some(key) = self.next_key()? else { return Ok(None) };
        Ok(Some((key, self.next_value()?)))
    }

    fn next_value<T: Deserialize<'de>>(&mut self) -> Outcome<T> {
        self.value(|reader| reader.search())
    }
}

/// A variant's name, and its data or `nil`.
pub(super) struct Variant<'a, 's> {
    pub(super) name: Local<'s>,
    pub(super) data: Reader<'a, 's>,
}

impl<'s> Variant<'_, 's> {
    fn data<T>(self, read: impl FnOnce(Reader<'_, 's>) -> Outcome<T>) -> Outcome<T> {
        let Reader { s, value, shapes, key } = self.data;
        let _wrapper = s.frame.open_wrapper()?;
        let outcome = read(Reader { s, value, shapes, key });
        outcome.map_err(|fault| fault.map(|error| error.at(step(s, self.name))))
    }
}

impl<'de> EnumAccess<'de> for Variant<'_, '_> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Outcome<(T::Value, Self)> {
        let variant = seed.deserialize(Reader::root(self.data.s, self.name, self.data.shapes))?;
        Ok((variant, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, '_> {
    type Error = Fault;

    fn unit_variant(self) -> Outcome<()> {
        self.data(|data| data.search())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Outcome<T::Value> {
        self.data(|data| data.read(seed))
    }

    fn newtype_variant<T: Deserialize<'de>>(self) -> Outcome<T> {
        self.data(|data| data.search())
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Outcome<V::Value> {
        self.data(|data| data.deserialize_tuple(len, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.data(|data| data.deserialize_struct("", names, visitor))
    }
}
