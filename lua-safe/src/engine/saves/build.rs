//! Turns the tables and other values of a `Document` into those of the state.

use super::environments::{Environment, Environments};
use super::format::{
    self, Class, Content, Document, Entry, Party, Root, ScriptClass, TableKind, Value,
    array_length, damaged,
};
use super::host_names::HostNames;
use super::meter::Meter;
use super::state::{Saves, acting_for};
use crate::engine::objects::{is_attribute_name, replace_attributes};
use crate::engine::util::for_each_entry;
use crate::{Error, ErrorKind, Local, Nil, Result, Scope, Table};
use std::collections::BTreeMap;
use std::ops::Range;

/// Which entries of a table are set.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fill {
    /// All, and it has none yet.
    New,
    /// All, in place of those that it has.
    Again,
    /// Only those that are classes, which were not there the first time.
    Classes,
}

/// What a class is needed as. Each of these lets scripts get nearer to it than the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Use {
    Metatable,
    /// The `__index` of a metatable.
    Index,
    Value,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ClassState {
    /// Nothing that is being built refers to it.
    Unused,
    Wanted(Use),
    Found,
    LeftOut,
}

pub(super) struct Builder<'d, 's> {
    pub(super) saves: &'d Saves,
    pub(super) names: HostNames,
    pub(super) environments: Environments<'s>,
    pub(super) document: Document<'d>,
    pub(super) meter: Meter,
    /// Whether what the state lacks is left out, and is no error.
    pub(super) may_skip: bool,
    /// For each kind of thing and reason, how many have been left out.
    pub(super) left_out: BTreeMap<(&'static str, String), usize>,
    /// The list of live objects, if the document is a mod's kept data.
    pub(super) outside: Option<Local<'s, Table>>,
    /// The objects and storages that are being built.
    pub(super) roots: Vec<Root>,
    /// The tables that those reach.
    pub(super) reached: Vec<(Party, usize)>,
    pub(super) class_states: Vec<ClassState>,
    /// What the document's lists have become, each from 1.
    strings: Local<'s, Table>,
    foreign: Local<'s, Table>,
    pub(super) classes: Local<'s, Table>,
    pub(super) private_tables: Local<'s, Table>,
    pub(super) objects: Local<'s, Table>,
    pub(super) tables: Local<'s, Table>,
}

pub(super) fn missing(message: String) -> Error {
    Error::new(ErrorKind::Conversion, message)
}

impl<'d, 's> Builder<'d, 's> {
    pub(super) fn new(
        saves: &'d Saves,
        s: &mut Scope<'s>,
        document: Document<'d>,
        meter: Meter,
    ) -> Result<Self> {
        Ok(Builder {
            saves,
            names: saves.names(),
            environments: Environments::list(saves, s)?,
            meter,
            may_skip: false,
            left_out: BTreeMap::new(),
            outside: None,
            roots: Vec::new(),
            reached: Vec::new(),
            class_states: Vec::new(),
            strings: s.create_table_with_capacity(document.strings.len(), 0)?,
            foreign: s.create_table_with_capacity(document.foreign.len(), 0)?,
            classes: s.create_table()?,
            private_tables: s.create_table()?,
            objects: s.create_table_with_capacity(document.objects.len(), 0)?,
            tables: s.create_table_with_capacity(document.tables.len(), 0)?,
            document,
        })
    }

    /// Fails for something that the state lacks, or notes that it is left out.
    pub(super) fn lack(&mut self, kind: &'static str, reason: String) -> Result<()> {
        if !self.may_skip {
            return Err(missing(reason));
        }
        *self.left_out.entry((kind, reason)).or_default() += 1;
        Ok(())
    }

    pub(super) fn reachable(
        &mut self,
        s: &mut Scope<'_>,
        roots: &[Root],
    ) -> Result<Vec<(Party, usize)>> {
        format::reachable(&self.document, roots, &mut (&mut self.meter, s))
    }

    /// Makes the tables that the roots reach, empty, unless `tables` has them already.
    pub(super) fn create_tables(&mut self, s: &mut Scope<'_>) -> Result<()> {
        self.reached =
            format::reachable(&self.document, &self.roots, &mut (&mut self.meter, &mut *s))?;
        for &(party, at) in &self.reached {
            let s = &mut *s.scope();
            s.charge(8)?;
            if s.raw_get::<Option<Local>>(self.tables, at + 1)?.is_some() {
                continue;
            }
            let saved = &self.document.tables[at];
            let table = match saved.kind {
                TableKind::Destroyed(class) => self.new_destroyed(s, class)?,
                _ => {
                    let items = array_length(&self.document.entries[saved.entries.clone()]);
                    let fields = saved.entries.len() - items;
                    let owner = self.environments.0[party].owner;
                    acting_for(s, owner, |s| s.create_table_with_capacity(items, fields))?
                }
            };
            s.raw_set(self.tables, at + 1, table)?;
        }
        Ok(())
    }

    fn new_destroyed<'n>(
        &self,
        s: &mut Scope<'n>,
        class: Option<ScriptClass>,
    ) -> Result<Local<'n, Table>> {
        let name = |string| self.document.name(string);
        let environment = class.and_then(|it| self.environments.named(it.environment.map(name)));
        let names = (class.and_then(|it| it.file).map(name), class.map(|it| name(it.name)));
        self.saves.call(s, ("saves", "destroyed"), (environment.map(|it| it.table), names))
    }

    pub(super) fn environment_of(&self, class: &Class) -> Option<&Environment<'s>> {
        self.environments.named(class.environment.as_deref())
    }

    /// Whether a table is an instance of a class that has been left out.
    fn is_left_out(&self, table: usize) -> bool {
        let TableKind::Instance { metatable, .. } = self.document.tables[table].kind else {
            return false;
        };
        let class = self.document.class_behind(metatable);
        class.is_some_and(|class| self.class_states[class] == ClassState::LeftOut)
    }

    /// Gives nothing for what is destroyed, left out or not there yet.
    pub(super) fn value<'n>(&self, s: &mut Scope<'n>, value: Value) -> Result<Option<Local<'n>>> {
        match value {
            Value::Boolean(truth) => s.create(truth).map(Some),
            Value::Number(number) => s.create(number).map(Some),
            Value::String(at) => {
                cached(s, self.strings, at, |s| s.create(&*self.document.strings[at]).map(Some))
            }
            Value::Table(at) if self.document.is_destroyed(value) || self.is_left_out(at) => {
                Ok(None)
            }
            Value::Table(at) => s.raw_get(self.tables, at + 1),
            Value::Object(at) => s.raw_get(self.objects, at + 1),
            Value::Foreign(at) => cached(s, self.foreign, at, |s| self.new_foreign(s, at)),
            Value::Class(at) => s.raw_get(self.classes, at + 1),
        }
    }

    fn new_foreign<'n>(&self, s: &mut Scope<'n>, at: usize) -> Result<Option<Local<'n>>> {
        let saved = &self.document.foreign[at];
        let (Content::Outside(member), Some(list)) = (&saved.content, self.outside) else {
            return self.names.create(s, saved).map(Some);
        };
        let Some(object) = s.raw_get::<Option<Local>>(list, *member as f64 + 1.0)? else {
            return Ok(None);
        };
        let is_gone: bool = self.saves.call(s, ("saves", "is_gone"), object)?;
        Ok((!is_gone).then_some(object))
    }

    /// What stands in a list for a value that `value` does not give.
    pub(super) fn destroyed<'n>(
        &self,
        s: &mut Scope<'n>,
        value: Value,
    ) -> Result<Local<'n, Table>> {
        match value {
            Value::Table(at) if self.document.is_destroyed(value) => s.raw_get(self.tables, at + 1),
            _ => self.new_destroyed(s, None),
        }
    }

    fn fill_entries(
        &self,
        s: &mut Scope<'_>,
        table: Local<'_, Table>,
        range: &Range<usize>,
        fill: Fill,
    ) -> Result<()> {
        let entries = &self.document.entries[range.clone()];
        let items = array_length(entries);
        let is_class = |value: &Value| matches!(value, Value::Class(_));
        for (at, (key, value)) in entries.iter().enumerate() {
            if fill == Fill::Classes && !is_class(key) && !is_class(value) {
                continue;
            }
            let s = &mut *s.scope();
            let Some(built_key) = self.value(s, *key)? else { continue };
            // Two names may have come to mean one class, and two ids one object.
            let is_unique =
                fill != Fill::Classes && !matches!(key, Value::Class(_) | Value::Foreign(_));
            if is_unique && s.raw_get::<Option<Local>>(table, built_key)?.is_some() {
                return Err(damaged("a table has the same key twice"));
            }
            match self.value(s, *value)? {
                Some(value) => s.raw_set(table, built_key, value)?,
                None if at < items => {
                    let destroyed = self.destroyed(s, *value)?;
                    s.raw_set(table, built_key, destroyed)?;
                }
                None => {}
            }
        }
        Ok(())
    }

    /// A new table with the attributes of an object.
    pub(super) fn attributes<'n>(
        &self,
        s: &mut Scope<'n>,
        range: &Range<usize>,
    ) -> Result<Local<'n, Table>> {
        let is_private = |(key, _): &Entry| match *key {
            Value::String(at) => !is_attribute_name(&self.document.strings[at]),
            _ => false,
        };
        if self.document.entries[range.clone()].iter().any(is_private) {
            return Err(damaged("it sets a field that is no attribute"));
        }
        let attributes = s.create_table_with_capacity(0, range.len())?;
        self.fill_entries(s, attributes, range, Fill::New).map(|()| attributes)
    }

    /// Fills tables. The memory is that of their parties, and the work the caller's.
    pub(super) fn fill(
        &self,
        s: &mut Scope<'_>,
        tables: impl IntoIterator<Item = (Party, usize)>,
        fill: Fill,
    ) -> Result<()> {
        for (party, at) in tables {
            let s = &mut *s.scope();
            s.charge(8 * (1 + self.document.tables[at].entries.len()))?;
            acting_for(s, self.environments.0[party].owner, |s| {
                self.fill_table(s, party, at, fill)
            })?;
        }
        Ok(())
    }

    fn fill_table(&self, s: &mut Scope<'_>, party: Party, at: usize, fill: Fill) -> Result<()> {
        let (saved, table): (_, Local<Table>) =
            (&self.document.tables[at], s.raw_get(self.tables, at + 1)?);
        if matches!(saved.kind, TableKind::Destroyed(_)) && fill != Fill::Classes {
            let attributes = self.attributes(s, &saved.entries)?;
            return replace_attributes(s, table, attributes);
        } else if fill == Fill::Again {
            for_each_entry(s, table, |s, key, _| s.raw_set(table, key, Nil))?;
        }
        self.fill_entries(s, table, &saved.entries, fill)?;

        let TableKind::Instance { metatable, private } = &saved.kind else { return Ok(()) };
        let class = self.document.class_behind(*metatable);
        let built: Option<Local> = match *metatable {
            Value::Class(class) => s.raw_get(self.classes, class + 1)?,
            simple => {
                // A mod is shown no metatable that leads to the class of another.
                let holder = class.and_then(|it| self.environment_of(&self.document.classes[it]));
                let built = self.value(s, simple)?;
                if holder.is_none_or(|holder| holder.party == party) {
                    let arguments = (self.environments.0[party].record, built);
                    self.saves.call::<()>(s, ("class_paths", "show"), arguments)?;
                }
                built
            }
        };
        s.set_metatable(table, built)?;
        let tables = class.map_or(Ok(None), |class| s.raw_get(self.private_tables, class + 1))?;
        tables.map_or(Ok(()), |tables| self.fill_private(s, table, tables, private))
    }

    /// What is saved under a name that the class no longer has is dropped.
    fn fill_private(
        &self,
        s: &mut Scope<'_>,
        instance: Local<'_, Table>,
        tables: Local<'_, Table>,
        private: &Range<usize>,
    ) -> Result<()> {
        for (name, value) in &self.document.entries[private.clone()] {
            let s = &mut *s.scope();
            let Some(name) = self.value(s, *name)? else { continue };
            if let Some(table) = s.raw_get::<Option<Local<Table>>>(tables, name)? {
                let value = self.value(s, *value)?;
                s.raw_set(table, instance, value)?;
            }
        }
        Ok(())
    }
}

/// The member of a list, which is made when it is first asked for.
fn cached<'n>(
    s: &mut Scope<'n>,
    list: Local<'_, Table>,
    at: usize,
    make: impl FnOnce(&mut Scope<'n>) -> Result<Option<Local<'n>>>,
) -> Result<Option<Local<'n>>> {
    if let Some(value) = s.raw_get(list, at + 1)? {
        return Ok(Some(value));
    }
    let value = make(s)?;
    s.raw_set(list, at + 1, value).map(|()| value)
}
