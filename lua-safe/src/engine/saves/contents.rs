//! Digests of what tables hold, and of the texts that variables are declared in.

use super::classes::table_field;
use super::format::{digest_bytes, mix};
use super::references::{for_each_reference, plain_digest};
use super::table_map::{Edge, Id, Kind, TableMap};
use crate::engine::util::for_each_entry;
use crate::engine::values::value_classes;
use crate::{Function, Local, Result, Scope, Table, Type};
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::mem;

/// A difference counts for the contents of a table up to this many references away.
const DEEPEST: usize = 16;

/// That of an empty table.
pub(super) const EMPTY: u64 = 0;

impl TableMap {
    /// A digest of what each of these tables holds, with the tables in it.
    pub(super) fn contents(
        &self,
        s: &mut Scope<'_>,
        tables: impl IntoIterator<Item = Id>,
    ) -> Result<HashMap<Id, u64>> {
        let (mut own, mut waiting) = (HashMap::new(), Vec::from_iter(tables));
        while let Some(id) = waiting.pop() {
            if let Entry::Vacant(entry) = own.entry(id) {
                entry.insert(self.own_digest(&mut s.scope(), id)?);
                waiting.extend(self.inner(id).map(|it| it.to));
            }
        }
        let mut digests = own.clone();
        for _ in 0..DEEPEST {
            let deeper = |(id, own): (&Id, &u64)| {
                let edges = self.inner(*id);
                (*id, edges.map(|it| mix(it.word, digests[&it.to])).fold(*own, u64::wrapping_add))
            };
            let next = own.iter().map(deeper).collect();
            if mem::replace(&mut digests, next) == digests {
                break;
            }
        }
        Ok(digests)
    }

    fn own_digest(&self, s: &mut Scope<'_>, id: Id) -> Result<u64> {
        let table = self.value(s, id)?;
        let (table, mut sum): (Local<Table>, _) = (s.read(table)?, EMPTY);
        for_each_entry(s, table, |s, key, value| {
            let is_object = s.type_of(value)? == Type::UserData;
            let bytes =
                if is_object { value_classes::encode(s, value).ok().flatten() } else { None };
            let value =
                bytes.map_or_else(|| plain_digest(s, value), |it| Ok(digest_bytes(&it.1)))?;
            sum = sum.wrapping_add(mix(plain_digest(s, key)?, value));
            Ok(())
        })?;
        Ok(sum)
    }

    /// The address of what a table inherits from, or 0.
    pub(super) fn class_of(&self, s: &mut Scope<'_>, id: Id) -> Result<usize> {
        let s = &mut *s.scope();
        let table = self.value(s, id)?;
        let Some(metatable) = s.metatable(table)? else { return Ok(0) };
        table_field(s, metatable, "__index")?.map_or(Ok(0), |class| s.address(class))
    }

    /// Whether a place is a variable or a module's field, and so is in no table of plain data.
    pub(super) fn is_in_code(&self, edge: &Edge) -> bool {
        self.nodes[edge.from].kind == Kind::Variables || self.nodes[edge.from].has_functions
    }

    /// By the names of these places, a digest of the files that they are in, if they are in code. For
    /// a global or a field, those are the files of the functions beside it.
    pub(super) fn texts<'e>(
        &self,
        s: &mut Scope<'_>,
        places: impl IntoIterator<Item = &'e Edge>,
    ) -> Result<HashMap<u64, u32>> {
        let (mut by_name, mut by_holder, mut by_file) = Default::default();
        for edge in places.into_iter().filter(|edge| self.is_in_code(edge)) {
            let text = match HashMap::<Id, u32>::entry(&mut by_holder, edge.from) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(self.text_of(s, edge.from, &mut by_file)?),
            };
            let least = HashMap::entry(&mut by_name, self.name_of(edge)).or_insert(text);
            *least = text.min(*least);
        }
        Ok(by_name)
    }

    /// It is 0 if there is none.
    fn text_of(&self, s: &mut Scope<'_>, holder: Id, known: &mut Files) -> Result<u32> {
        let (s, mut texts) = (&mut *s.scope(), BTreeSet::new());
        let holder = self.value(s, holder)?;
        let mut add = |s: &mut Scope<'_>, value: Local<'_>| {
            if s.type_of(value)? == Type::Function && self.find(s, value)?.is_some() {
                let function = s.read(value)?;
                texts.insert(checksum_of_file(s, function, known)?);
            }
            Ok(())
        };
        match s.type_of(holder)? {
            Type::Function => add(s, holder)?,
            _ => for_each_reference(s, holder, |s, _, value| add(s, value))?,
        }
        Ok(texts.into_iter().fold(0, u32::wrapping_add))
    }
}

/// By the chunk's name, or by a function's code if that has none.
type Files = HashMap<(String, u32), u32>;

fn checksum_of_file(
    s: &mut Scope<'_>,
    function: Local<'_, Function>,
    known: &mut Files,
) -> Result<u32> {
    let file = s.defined_at(function)?.map(|place| place.file).unwrap_or_default();
    let code = if file == "[string]" { s.function_hashes(function)?.0 } else { 0 };
    Ok(match known.entry((file, code)) {
        Entry::Occupied(known) => *known.get(),
        Entry::Vacant(new) => {
            *new.insert(crc32fast::hash(&s.source_text(function)?.unwrap_or_default()))
        }
    })
}
