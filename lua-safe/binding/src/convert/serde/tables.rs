//! The parts of a table, for a `Visitor`.

use super::fault::{Fault, Outcome};
use super::reader::{Reader, Role};
use super::{inherited, marks};
use crate::convert::Nil;
use crate::convert::maps::same_key;
use crate::raw::{Number, Place, Step};
use crate::{Entries, Error, Local, Result, Scope, Table, Type};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess,
    Visitor,
};

pub(super) struct Items<'a, 's> {
    array: Reader<'a, 's>,
    note: Option<Local<'s, Table>>,
    done: usize,
    len: usize,
    /// The items of a tuple are its fields, and so may be inherited.
    is_tuple: bool,
}

impl<'a, 's> Items<'a, 's> {
    pub(super) fn visit<'de, V: Visitor<'de>>(
        array: Reader<'a, 's>,
        table: Local<'s, Table>,
        len: usize,
        is_tuple: bool,
        visitor: V,
    ) -> Outcome<V::Value> {
        let note = marks::note(array.s, table)?;
        let mut items = Items { array, note, done: 0, len, is_tuple };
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
        let (value, role) = item_at(&mut s, self.array.value, self.done, self.is_tuple, self.note)?;
        let item = Reader {
            s: &mut s,
            value,
            shapes: self.array.shapes,
            key: self.array.key.wrapping_add(1),
            role,
        };
        read(item).map(Some).map_err(|fault| fault.map(|error| error.at_index(self.done)))
    }
}

/// An item and its role, in a function of its own for the same reason as [`field`].
#[inline(never)]
fn item_at<'s>(
    s: &mut Scope<'s>,
    array: Local<'_>,
    index: usize,
    is_tuple: bool,
    note: Option<Local<'_, Table>>,
) -> Outcome<(Local<'s>, Role)> {
    let value = s.get_at(Place::Slot(array.index), index, !is_tuple)?;
    Ok((value, role_of(s, note, index, value)?))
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

/// Whether `value` is still the string that was written under `key` for a variant.
#[inline(never)]
fn role_of(
    s: &mut Scope<'_>,
    note: Option<Local<'_, Table>>,
    key: impl crate::ToLua,
    value: Local<'_>,
) -> Result<Role> {
    Ok(match note {
        Some(note) if marks::is_null_variant(s, note, key, value)? => Role::NullVariant,
        _ => Role::Plain,
    })
}

/// The entries that a table has besides its own: those that it inherits, and its nulls. A null has
/// the result itself as its value.
#[inline(never)]
fn other_entries<'s>(
    s: &mut Scope<'s>,
    table: Local<'s, Table>,
    note: Option<Local<'s, Table>>,
    names: Option<&[&str]>,
) -> Result<Option<Local<'s, Table>>> {
    if note.is_none() && !s.frame.has_metatable(Place::Slot(table.index)) {
        return Ok(None);
    }
    let others = s.create_table()?;
    match names {
        Some(names) => inherited::add_fields(s, table, names, others)?,
        None => inherited::add_data(s, table, others)?,
    }
    if let Some(note) = note {
        marks::add_nulls(s, table, note, others)?;
    }
    Ok(Some(others))
}

/// The text that stands for a number key of the table in slot `table`.
pub(super) fn key_as_text(s: &mut Scope<'_>, table: u32, key: f64) -> Result<String> {
    let text = Number(key + 0.0).to_string();
    match s.scope().get_at::<Option<Local>, _>(Place::Slot(table), text.as_str(), true)? {
        Some(_) => Err(same_key()),
        None => Ok(text),
    }
}

/// The name and the data of a variant that is a table.
#[inline(never)]
pub(super) fn only_entry<'s>(
    s: &mut Scope<'s>,
    table: Local<'s, Table>,
    expected: &str,
) -> Result<(Local<'s>, Local<'s>, Role)> {
    let note = marks::note(s, table)?;
    let (mut entries, mut others) = (s.entries(table), None);
    let mut first = s.next::<Local, Local>(&mut entries)?;
    if first.is_none() {
        others = other_entries(s, table, note, None)?;
        entries = s.entries(others.unwrap_or(table));
        first = s.next(&mut entries)?;
    }
    let Some((name, mut data)) = first else {
        return Err(Error::mismatch(expected, "an empty table"));
    };
    if s.next::<Local, Local>(&mut entries)?.is_some() {
        return Err(Error::mismatch(expected, "a table with several keys"));
    }
    if s.type_of(name)? != Type::String {
        return Err(Error::mismatch(expected, format_args!("the key {}", step(s, name))));
    }
    if let Some(others) = others
        && s.raw_equal(data, others)?
    {
        data = s.create(Nil)?;
    }
    Ok((name, data, role_of(s, note, name, data)?))
}

/// A table's own entries, and then its [others](other_entries).
pub(super) struct Fields<'a, 's> {
    reader: Reader<'a, 's>,
    table: Local<'s, Table>,
    note: Option<Local<'s, Table>>,
    /// Those of a struct's fields.
    names: Option<&'static [&'static str]>,
    is_past_own: bool,
    /// Before the entry whose key was given last, and after it.
    before: Entries<Local<'s, Table>>,
    after: Entries<Local<'s, Table>>,
}

impl<'a, 's> Fields<'a, 's> {
    pub(super) fn visit<'de, V: Visitor<'de>>(
        reader: Reader<'a, 's>,
        table: Local<'s, Table>,
        names: Option<&'static [&'static str]>,
        visitor: V,
    ) -> Outcome<V::Value> {
        let note = marks::note(reader.s, table)?;
        let (before, after) = (reader.s.entries(table), reader.s.entries(table));
        visitor.visit_map(Fields { reader, table, note, names, is_past_own: false, before, after })
    }

    /// Moves to the next entry, and says whether there is one.
    #[inline(never)]
    fn advance(&mut self) -> Result<bool> {
        loop {
            self.before = self.after.clone();
            if self.reader.s.scope().next::<Local, Local>(&mut self.after)?.is_some() {
                return Ok(true);
            }
            if std::mem::replace(&mut self.is_past_own, true) {
                return Ok(false);
            }
            let s = &mut *self.reader.s;
            let Some(others) = other_entries(s, self.table, self.note, self.names)? else {
                return Ok(false);
            };
            self.after = s.entries(others);
        }
    }

    fn value<T>(&mut self, read: impl FnOnce(Reader<'_, '_>) -> Outcome<T>) -> Outcome<T> {
        let mut s = self.reader.s.scope();
        let (name, value, address, role) =
            field(&mut s, &self.before, self.is_past_own, self.note)?;
        let key = if address == 0 { self.reader.key.wrapping_add(1) } else { address };
        let outcome = read(Reader { s: &mut s, value, shapes: self.reader.shapes, key, role });
        outcome.map_err(|fault| fault.map(|error| error.at(step(&s, name))))
    }
}

/// The entry that `before` is in front of.
#[inline(never)]
fn entry<'s>(
    s: &mut Scope<'s>,
    before: &Entries<Local<'_, Table>>,
    is_past_own: bool,
) -> Result<(Local<'s>, Local<'s>)> {
    let Some((key, value)) = s.next::<Local, Local>(&mut before.clone())? else {
        return Err(Error::misuse("a `Deserialize` asked for a value past the last key"));
    };
    let is_null = is_past_own && s.raw_equal(value, before.table)?;
    Ok((key, if is_null { s.create(Nil)? } else { value }))
}

/// That entry, the address of its key, and the role of its value. A debug build would otherwise
/// keep each step's result on the native stack while the value is read.
#[inline(never)]
fn field<'s>(
    s: &mut Scope<'s>,
    before: &Entries<Local<'_, Table>>,
    is_past_own: bool,
    note: Option<Local<'_, Table>>,
) -> Outcome<(Local<'s>, Local<'s>, usize, Role)> {
    let (name, value) = entry(s, before, is_past_own)?;
    Ok((name, value, s.address(name)?, role_of(s, note, name, value)?))
}

fn step(s: &Scope<'_>, key: Local<'_>) -> String {
    Step(s.frame.peek(Place::Slot(key.index))).to_string()
}

impl<'de> MapAccess<'de> for Fields<'_, '_> {
    type Error = Fault;

    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        if !self.advance()? {
            return Ok(None);
        }
        let mut s = self.reader.s.scope();
        let (key, _) = entry(&mut s, &self.before, false)?;
        // Serde would take a number for the field at that position.
        if self.names.is_some() && s.type_of(key)? != Type::String {
            let got = format!("the key {}", step(&s, key));
            return Err(Error::mismatch("a table of named fields", got).into());
        }
        let (shapes, role) = (&mut *self.reader.shapes, Role::KeyOf(self.table.index));
        let reader = Reader { s: &mut s, value: key, shapes, key: self.reader.key, role };
        match reader.read(seed) {
            Err(fault) if self.names.is_none() => {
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
        let Reader { s, value, shapes, key, role } = self.data;
        let _wrapper = s.frame.open_wrapper()?;
        let outcome = read(Reader { s, value, shapes, key, role });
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
