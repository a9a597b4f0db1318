//! Turns the values that objects and storages hold into those of a `Document`.

use super::classes;
use super::environments::Environments;
use super::format::{
    self, Document, Entry, GAME, LONGEST_NAME, Object, Party, ScriptClass, TableKind, Value,
};
use super::host_names::HostNames;
use super::meter::Meter;
use super::path::{self, Faults, Paths};
use super::state::Saves;
use super::walk_classes::{ClassNames, Search};
use crate::engine::objects::is_attribute;
use crate::engine::util::for_each_entry;
use crate::{Error, Local, Result, Scope, Table, Type};
use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;

/// What is being written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Save,
    Update,
    PartialUpdate,
    /// One mod's storage, which refers to live objects by a list.
    Storage,
}

/// What a Lua value is to a save.
pub(super) enum Found {
    Value(Value),
    Nothing,
    Destroyed,
    Unfit(Cow<'static, str>),
}

pub(super) struct Walk<'a, 's> {
    pub(super) saves: &'a Saves,
    pub(super) names: HostNames,
    pub(super) environments: &'a Environments<'s>,
    pub(super) extent: Extent,
    pub(super) meter: Meter,
    pub(super) document: Document<'a>,
    pub(super) paths: Paths,
    /// Whose data is being walked.
    pub(super) party: Party,
    /// Whether only destroyed objects reach that data. What cannot be saved of it is left out.
    pub(super) is_in_destroyed: bool,
    /// The value in the document of each string, table and userdata so far, as its position. It also
    /// keeps them alive.
    pub(super) positions: Local<'s, Table>,
    /// The same for script objects, for those in `outside`, and for destroyed objects of any kind.
    pub(super) object_positions: Local<'s, Table>,
    pub(super) outside_positions: Local<'s, Table>,
    pub(super) destroyed_positions: Local<'s, Table>,
    /// The tables so far, from 1.
    tables: Local<'s, Table>,
    /// The tables that have yet to be filled, and the destroyed objects.
    waiting: VecDeque<usize>,
    pub(super) waiting_destroyed: VecDeque<(Party, usize)>,
    /// With `Extent::Storage`, the live objects that it refers to.
    pub(super) outside: Local<'s, Table>,
    pub(super) class_names: ClassNames<'a, 's>,
    /// The metatables that are written out as tables, by party and address.
    simple_metatables: HashMap<(Party, usize), Value>,
    /// See `saves.marks`.
    object_mark: Local<'s>,
    pub(super) destroyed_hosts: Local<'s, Table>,
    pub(super) faults: Faults,
}

impl<'a, 's> Walk<'a, 's> {
    pub(super) fn new(
        saves: &'a Saves,
        s: &mut Scope<'s>,
        environments: &'a Environments<'s>,
        extent: Extent,
    ) -> Result<Self> {
        let (object_mark, destroyed_hosts) = saves.call(s, ("saves", "marks"), ())?;
        Ok(Walk {
            saves,
            names: saves.names(),
            environments,
            extent,
            meter: Meter::default(),
            document: Document {
                is_partial: extent == Extent::PartialUpdate,
                ..Document::default()
            },
            paths: Paths::default(),
            party: GAME,
            is_in_destroyed: false,
            positions: s.create_table()?,
            object_positions: s.create_table()?,
            outside_positions: s.create_table()?,
            destroyed_positions: s.create_table()?,
            tables: s.create_table()?,
            waiting: VecDeque::new(),
            waiting_destroyed: VecDeque::new(),
            outside: s.create_table()?,
            class_names: ClassNames::new(saves, s, environments)?,
            simple_metatables: HashMap::new(),
            object_mark,
            destroyed_hosts,
            faults: Faults::default(),
        })
    }

    pub(super) fn add_object(
        &mut self,
        s: &mut Scope<'_>,
        object: Local<'_, Table>,
        is_only_mentioned: bool,
    ) -> Result<usize> {
        self.meter.take(s, size_of::<Object>() + size_of::<u64>(), 1)?;
        let (serial, class): (u64, Local) = self.saves.call(s, ("saves", "describe"), object)?;
        let id = if self.extent == Extent::Save { 0 } else { serial };
        let class = ScriptClass { name: self.name(s, class)?, ..ScriptClass::default() };
        let position = self.document.objects.len();
        s.raw_set(self.object_positions, object, position)?;
        self.paths.serials.push(serial);
        self.document.objects.push(Object { id, class, is_only_mentioned, ..Object::default() });
        Ok(position)
    }

    /// Gives a storage its position. Its own metatable is the scripts' affair.
    pub(super) fn add_storage(
        &mut self,
        s: &mut Scope<'_>,
        storage: Local<'_, Table>,
        owner: String,
    ) -> Result<usize> {
        if let Some(position) = s.raw_get(self.positions, storage)? {
            return Ok(position);
        }
        let nowhere = (Value::Boolean(false), Value::Boolean(false));
        let position = self.add_table(s, Some(storage), TableKind::Plain, nowhere)?;
        self.paths.storages.insert(position, owner);
        s.raw_set(self.positions, storage, position).map(|()| position)
    }

    pub(super) fn add_table(
        &mut self,
        s: &mut Scope<'_>,
        table: Option<Local<'_, Table>>,
        kind: TableKind,
        place: Entry,
    ) -> Result<usize> {
        self.meter.take(s, size_of::<Entry>() + size_of::<format::Table>(), 8)?;
        let position = self.document.tables.len();
        self.document.tables.push(format::Table { entries: 0..0, kind });
        self.paths.holders.push(place);
        s.raw_set(self.tables, position + 1, table).map(|()| position)
    }

    /// Fills a table that has a position, and all that are met on the way.
    pub(super) fn fill_from(&mut self, s: &mut Scope<'_>, first: Option<usize>) -> Result<()> {
        self.waiting.extend(first);
        while let Some(position) = self.waiting.pop_front() {
            let s = &mut *s.scope();
            let (holder, table) = (Value::Table(position), s.raw_get(self.tables, position + 1)?);
            self.document.tables[position].entries = self.entries(s, table, holder)?;
            if let TableKind::Instance { metatable, .. } = self.document.tables[position].kind {
                let private = self.private_entries(s, table, holder, metatable)?;
                self.document.tables[position].kind = TableKind::Instance { metatable, private };
            }
        }
        Ok(())
    }

    /// Comes last, so that all that live objects reach is saved whole.
    pub(super) fn fill_destroyed(&mut self, s: &mut Scope<'_>) -> Result<()> {
        self.is_in_destroyed = true;
        while let Some((party, position)) = self.waiting_destroyed.pop_front() {
            self.party = party;
            self.fill_from(s, Some(position))?;
        }
        self.is_in_destroyed = false;
        Ok(())
    }

    pub(super) fn entries(
        &mut self,
        s: &mut Scope<'_>,
        table: Local<'_, Table>,
        holder: Value,
    ) -> Result<Range<usize>> {
        let is_object = matches!(holder, Value::Object(_)) || self.document.is_destroyed(holder);
        let (mut entries, mut length) = (Vec::new(), None);
        for_each_entry(s, table, |s, key, value| {
            self.meter.take(s, size_of::<Entry>(), 8)?;
            if is_object && !is_attribute(s, key)? {
                return Ok(());
            }
            // A table that is a key has no key of its own to be named by.
            let key = match self.value(s, key, (holder, Value::Table(0)))? {
                Found::Value(key) => key,
                Found::Unfit(what) => {
                    self.fault(holder, None, &format!("has a key that is {what}"));
                    return Ok(());
                }
                Found::Nothing | Found::Destroyed => return Ok(()),
            };
            match self.value(s, value, (holder, key))? {
                Found::Value(value) => entries.push((key, value)),
                Found::Unfit(what) => self.fault(holder, Some(key), &format!("is {what}")),
                Found::Destroyed if is_in_list(s, table, key, &mut length)? => {
                    entries.push((key, self.destroyed(s, value, (holder, key))?));
                }
                Found::Nothing | Found::Destroyed => {}
            }
            Ok(())
        })?;
        Ok(self.document.add_entries(entries))
    }

    fn private_entries(
        &mut self,
        s: &mut Scope<'_>,
        instance: Local<'_, Table>,
        holder: Value,
        metatable: Value,
    ) -> Result<Range<usize>> {
        let Some(class) = self.document.class_behind(metatable) else { return Ok(0..0) };
        let tables: Local<Table> = s.raw_get(self.class_names.private_tables, class + 1)?;
        let mut entries = Vec::new();
        for_each_entry(s, tables, |s, name, table| {
            let table: Local<Table> = s.read(table)?;
            let Some(value) = s.raw_get::<Option<Local>>(table, instance)? else { return Ok(()) };
            self.meter.take(s, size_of::<Entry>(), 8)?;
            let key = Value::String(self.string(s, name)?);
            match self.value(s, value, (holder, key))? {
                Found::Value(value) => entries.push((key, value)),
                Found::Unfit(what) => self.fault(holder, Some(key), &format!("is {what}")),
                Found::Nothing | Found::Destroyed => {}
            }
            Ok(())
        })?;
        Ok(self.document.add_entries(entries))
    }

    pub(super) fn value(
        &mut self,
        s: &mut Scope<'_>,
        value: Local<'_>,
        place: Entry,
    ) -> Result<Found> {
        Ok(match s.type_of(value)? {
            Type::Nil => Found::Nothing,
            Type::Boolean => Found::Value(Value::Boolean(s.read(value)?)),
            Type::Number => Found::Value(Value::Number(s.read(value)?)),
            Type::String => Found::Value(Value::String(self.string(s, value)?)),
            Type::Table => {
                let table = s.read(value)?;
                self.table(s, table, place)?
            }
            Type::UserData | Type::LightUserData => self.foreign(s, value, place)?,
            Type::Function => Found::Unfit("a function".into()),
            Type::Thread => Found::Unfit("a coroutine".into()),
        })
    }

    pub(super) fn copy(&mut self, s: &mut Scope<'_>, bytes: &[u8]) -> Result<Cow<'static, [u8]>> {
        self.meter.take(s, bytes.len() + size_of::<Cow<[u8]>>(), bytes.len() / 64)?;
        Ok(bytes.to_vec().into())
    }

    pub(super) fn string(&mut self, s: &mut Scope<'_>, string: Local<'_>) -> Result<usize> {
        if let Some(position) = s.raw_get(self.positions, string)? {
            return Ok(position);
        }
        let (position, bytes) = (self.document.strings.len(), s.read::<&[u8]>(string)?);
        let copy = self.copy(s, bytes)?;
        self.document.strings.push(copy);
        s.raw_set(self.positions, string, position).map(|()| position)
    }

    pub(super) fn name(&mut self, s: &mut Scope<'_>, name: Local<'_>) -> Result<usize> {
        let text: &str = s.read(name).map_err(|error| error.context("a class's name or file"))?;
        check_name(text)?;
        self.string(s, name)
    }

    /// The name of the environment at a position of the list.
    pub(super) fn environment_name(
        &mut self,
        s: &mut Scope<'_>,
        at: usize,
    ) -> Result<Option<usize>> {
        let name =
            self.environments.0[at].name.as_deref().map(|name| s.create(name)).transpose()?;
        name.map(|name| self.name(s, name)).transpose()
    }

    pub(super) fn table(
        &mut self,
        s: &mut Scope<'_>,
        table: Local<'_, Table>,
        place: Entry,
    ) -> Result<Found> {
        if let Some(position) = s.raw_get(self.positions, table)? {
            return Ok(Found::Value(Value::Table(position)));
        }
        let metatable = s.metatable(table)?;
        if let Some(metatable) = metatable
            && s.raw_get::<Option<Local>>(metatable, self.object_mark)?.is_some()
        {
            return self.object(s, table);
        }
        if classes::is_saved_by_name(s, &self.environments.0[self.party], table)?
            && let Some(class) = self.class_to_hold(s, table)?
        {
            return Ok(Found::Value(Value::Class(class)));
        }
        let kind = match metatable.map(|it| self.metatable(s, it, place)).transpose()? {
            None => TableKind::Plain,
            Some(Some(metatable)) => TableKind::Instance { metatable, private: 0..0 },
            Some(None) => {
                let what = "a table with a metatable that no global or module holds, and that \
                            `NameClass` has not named";
                return Ok(Found::Unfit(what.into()));
            }
        };
        let position = self.add_table(s, Some(table), kind, place)?;
        self.waiting.push_back(position);
        s.raw_set(self.positions, table, position)?;
        Ok(Found::Value(Value::Table(position)))
    }

    /// The position of a class. A mod's data may name another's only if that one's data, or the
    /// game's, reaches it too, which is checked at the end.
    fn class(&mut self, s: &mut Scope<'_>, class: Local<'_, Table>) -> Result<Option<usize>> {
        let is_checked = self.extent != Extent::Storage && !self.is_in_destroyed;
        let search = if is_checked { Search::All } else { Search::Own };
        self.class_names.position(s, (self.party, search), class, &mut self.document.classes)
    }

    fn class_to_hold(
        &mut self,
        s: &mut Scope<'_>,
        class: Local<'_, Table>,
    ) -> Result<Option<usize>> {
        Ok(self.class(s, class)?.filter(|class| self.class_names.found[*class].1))
    }

    /// A metatable by its name, or else as a table if it is as simple as `{ __index = Class }`.
    fn metatable(
        &mut self,
        s: &mut Scope<'_>,
        metatable: Local<'_, Table>,
        place: Entry,
    ) -> Result<Option<Value>> {
        let key = (self.party, s.address(metatable)?);
        if let Some(table) = self.simple_metatables.get(&key) {
            return Ok(Some(*table));
        } else if !classes::is_simple_metatable(s, metatable)? {
            return Ok(self.class(s, metatable)?.map(Value::Class));
        }
        // Each instance may have one of its own, and updates come too often to search for those.
        let is_update = matches!(self.extent, Extent::Update | Extent::PartialUpdate);
        let search = (self.party, if is_update { Search::Known } else { Search::Own });
        let named = self.class_names.position(s, search, metatable, &mut self.document.classes)?;
        if named.is_some() {
            return Ok(named.map(Value::Class));
        }
        let mut entries = Vec::new();
        if let Some(index) = classes::table_field(s, metatable, "__index")? {
            let Some(class) = self.class_to_hold(s, index)? else {
                return Ok(self.class(s, metatable)?.map(Value::Class));
            };
            let key = s.create("__index")?;
            entries.push((Value::String(self.string(s, key)?), Value::Class(class)));
        }
        if let Some(mode) = s.raw_get::<Option<Local>>(metatable, "__mode")? {
            let key = s.create("__mode")?;
            entries
                .push((Value::String(self.string(s, key)?), Value::String(self.string(s, mode)?)));
        }
        let position = self.add_table(s, Some(metatable), TableKind::Plain, place)?;
        self.document.tables[position].entries = self.document.add_entries(entries);
        self.simple_metatables.insert(key, Value::Table(position));
        Ok(Some(Value::Table(position)))
    }

    pub(super) fn fault(&mut self, holder: Value, key: Option<Value>, problem: &str) {
        if !self.is_in_destroyed {
            let path = || path::describe(&self.document, &self.paths, holder, key);
            self.faults.add(|| format!("{} {problem}", path()));
        }
    }
}

pub(super) fn check_name(name: &str) -> Result<()> {
    if name.len() > LONGEST_NAME {
        let expected = format!("a name of at most {LONGEST_NAME} bytes");
        return Err(Error::mismatch(expected, format_args!("\"{name:.40}...\"")));
    }
    Ok(())
}

/// Whether a table has all keys from 1 to this one. `length` remembers how far it has them.
fn is_in_list(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    key: Value,
    length: &mut Option<usize>,
) -> Result<bool> {
    let Value::Number(index @ 1.0..) = key else { return Ok(false) };
    if length.is_none() {
        let mut count = 0;
        while s.scope().raw_get::<Option<Local>>(table, count + 1)?.is_some() {
            count += 1;
        }
        *length = Some(count);
    }
    Ok(index.fract() == 0.0 && length.is_some_and(|length| index <= length as f64))
}
