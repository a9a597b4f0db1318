//! Turns a save or an update into script objects.
//!
//! All that the data can get wrong is found by [`Restore::build`], before any method runs.

use super::format::{self, Document, Entry, Object, Purpose, Value, array_length, damaged};
use super::host_names::HostNames;
use super::meter::Meter;
use super::state::Saves;
use crate::engine::objects::{copy_fields, is_attribute_name, put_back, replace_attributes};
use crate::engine::sink::Failure;
use crate::engine::util::for_each_entry;
use crate::engine::values::VectorBuffer;
use crate::{Error, ErrorKind, Local, Result, Scope, Table, Type};
use std::cell::RefCell;
use std::collections::BTreeMap;

struct Restore<'a, 's> {
    saves: &'a Saves,
    names: &'a HostNames,
    purpose: Purpose,
    document: &'a Document<'a>,
    /// The Lua side's part.
    record: Local<'s, Table>,
    /// For each object that was there before, the fields that it had.
    former_fields: Local<'s, Table>,
    /// What the document's lists have become, each from 1.
    strings: Local<'s, Table>,
    foreign: Local<'s, Table>,
    objects: Local<'s, Table>,
    tables: Local<'s, Table>,
    attributes: Local<'s, Table>,
    left_out: &'a LeftOut,
}

/// Why objects have been left out, with how many each reason stands for.
type LeftOut = RefCell<BTreeMap<String, usize>>;

pub(super) fn apply(saves: &Saves, s: &mut Scope<'_>, purpose: Purpose, data: &[u8]) -> Result<()> {
    let dispatcher = &saves.objects.0;
    let (record, former_fields) = (saves.call(s, "begin", ())?, s.create_table()?);
    let left_out = &LeftOut::default();
    let applied = dispatcher.all_or_nothing(s, |s| {
        dispatcher.enter(s, |s| {
            let mut meter = Meter::default();
            let document = &format::read(purpose, data, &mut (&mut meter, &mut *s))?;
            let restore = Restore {
                saves,
                names: &saves.names(),
                purpose,
                document,
                record,
                former_fields,
                left_out,
                strings: s.create_table_with_capacity(document.strings.len(), 0)?,
                foreign: s.create_table_with_capacity(document.foreign.len(), 0)?,
                objects: s.create_table_with_capacity(document.objects.len(), 0)?,
                tables: s.create_table_with_capacity(document.tables.len(), 0)?,
                attributes: s.create_table_with_capacity(document.objects.len(), 0)?,
            };
            restore.build(s)?;
            restore.run(s).map(|()| document.is_partial)
        })
    });
    let is_partial = applied.or_else(|error| {
        let undone = for_each_entry(s, former_fields, |s, object, fields| {
            let (object, fields): (Local<Table>, _) = (s.read(object)?, s.read(fields)?);
            put_back(s, object, fields)
        });
        undone.and(Err(error))
    })?;
    for (reason, count) in left_out.take() {
        saves.sink.report(Failure::new(
            format!("the restore, without {count} of its objects"),
            missing(reason),
        ));
    }
    let finish = match purpose {
        Purpose::Save => "finish_restore",
        Purpose::Update => "finish_update",
    };
    // The new objects are in place by now, so a `Stop` that runs away does not fail this call.
    if let Err(error) = saves.call::<()>(s, finish, (record, is_partial)) {
        saves.sink.report(Failure::new("the ending of replaced objects", error));
    }
    Ok(())
}

/// Calls `visit` with each member and its index from 1, in a scope of its own.
fn for_each<T>(
    s: &mut Scope<'_>,
    list: &[T],
    mut visit: impl FnMut(&mut Scope<'_>, usize, &T) -> Result<()>,
) -> Result<()> {
    list.iter().zip(1..).try_for_each(|(member, index)| {
        s.charge(8)?;
        visit(&mut s.scope(), index, member)
    })
}

fn missing(message: String) -> Error {
    Error::new(ErrorKind::Conversion, message)
}

impl Restore<'_, '_> {
    fn build(&self, s: &mut Scope<'_>) -> Result<()> {
        let Document { strings, foreign, objects, tables, entries, .. } = self.document;
        for_each(s, strings, |s, index, string| s.raw_set(self.strings, index, &**string))?;
        for_each(s, foreign, |s, index, foreign| {
            let value = self.names.create(s, foreign)?;
            s.raw_set(self.foreign, index, value)
        })?;
        // One that is only mentioned may be the node of one that comes before it.
        for is_only_mentioned in [true, false] {
            for_each(s, objects, |s, index, saved| match saved.is_only_mentioned {
                is if is != is_only_mentioned => Ok(()),
                true => self.find_object(s, index, saved),
                false => self.add_object(s, index, saved),
            })?;
        }
        for_each(s, tables, |s, index, range| {
            let items = array_length(&entries[range.clone()]);
            let table = s.create_table_with_capacity(items, range.len() - items)?;
            s.raw_set(self.tables, index, table)
        })?;
        for_each(s, tables, |s, index, range| {
            let table = s.raw_get(self.tables, index)?;
            self.fill(s, table, &entries[range.clone()])
        })?;
        for_each(s, objects, |s, index, saved| {
            let entries = &entries[saved.attributes.clone()];
            let is_private = |(key, _): &Entry| matches!(*key, Value::String(at) if !is_attribute_name(&strings[at]));
            if entries.iter().any(is_private) {
                return Err(damaged("it sets a field that is no attribute"));
            }
            let attributes = s.create_table_with_capacity(0, entries.len())?;
            self.fill(s, attributes, entries)?;
            s.raw_set(self.attributes, index, attributes)
        })
    }

    fn value<'s>(&self, s: &mut Scope<'s>, value: Value) -> Result<Local<'s>> {
        match value {
            Value::Boolean(truth) => s.create(truth),
            Value::Number(number) => s.create(number),
            Value::String(position) => s.raw_get(self.strings, position + 1),
            Value::Table(position) => s.raw_get(self.tables, position + 1),
            Value::Object(position) => s.raw_get(self.objects, position + 1),
            Value::Foreign(position) => s.raw_get(self.foreign, position + 1),
        }
    }

    fn fill(&self, s: &mut Scope<'_>, table: Local<'_, Table>, entries: &[Entry]) -> Result<()> {
        for_each(s, entries, |s, _, (key, value)| {
            let (key, value) = (self.value(s, *key)?, self.value(s, *value)?);
            if s.type_of(key)? == Type::Nil {
                // It is an object that has been left out.
                return Ok(());
            }
            let earlier: Local = s.raw_get(table, key)?;
            match s.type_of(earlier)? {
                Type::Nil => s.raw_set(table, key, value),
                _ => Err(damaged("a table has the same key twice")),
            }
        })
    }

    fn find_object(&self, s: &mut Scope<'_>, index: usize, saved: &Object<'_>) -> Result<()> {
        let (id, class) = (saved.id, self.document.name(saved.class));
        let object: Option<Local> = self.saves.call(s, "linked", (id, class))?;
        let unknown =
            || missing(format!("it refers to {class} #{id}, which no update has brought"));
        s.raw_set(self.objects, index, object.ok_or_else(unknown)?)
    }

    fn add_object(&self, s: &mut Scope<'_>, index: usize, saved: &Object<'_>) -> Result<()> {
        let name = |string| self.document.name(string);
        let (class, file) = (name(saved.class), saved.file.map(name));
        let node = saved.node.map(|node| self.value(s, node)).transpose()?;
        let may_skip = self.names.skips_missing && self.purpose == Purpose::Save;
        let lack = |message: String| {
            if !may_skip {
                return Err(missing(message));
            }
            *self.left_out.borrow_mut().entry(message).or_default() += 1;
            Ok(())
        };
        if may_skip && node.is_some_and(|node| matches!(s.type_of(node), Ok(Type::Nil))) {
            return lack(format!("the node of an object of class {class} is left out"));
        }
        let environment: Local<Table> = match saved.environment.map(name) {
            None => s.globals()?,
            Some(name) => match self.names.environment(name) {
                Some(environment) => s.read(environment)?,
                None => {
                    return lack(format!(
                        "the class {class} is of the environment '{name}', which is not here"
                    ));
                }
            },
        };
        let mut found: Option<Local<Table>> = None;
        if self.purpose == Purpose::Update {
            let arguments = (self.record, saved.id, environment, node, file, class);
            found = self.saves.call(s, "counterpart", arguments)?;
        }
        let object = match found {
            Some(object) => {
                let fields = copy_fields(s, object)?;
                s.raw_set(self.former_fields, object, fields).map(|()| object)?
            }
            None => {
                let runs_file =
                    !self.saves.call::<bool>(s, "has_class", (environment, file, class))?;
                if runs_file && let Some(file) = file.filter(|file| !self.names.allows(file)) {
                    return lack(format!(
                        "no script object class '{class}': run '{file}' first, or see `allow_files`"
                    ));
                } else if runs_file && may_skip && !self.declare(s, environment, file, class)? {
                    return lack(format!("no script object class '{class}'"));
                }
                let had = saved.had_delayed_start;
                let arguments = (self.record, environment, node, file, class, runs_file, had);
                self.saves.call(s, "add", arguments)?
            }
        };
        if self.purpose == Purpose::Update {
            let links: Local<Table> = s.raw_get(self.record, "links")?;
            s.raw_set(links, saved.id, object)?;
        }
        s.raw_set(self.objects, index, object)
    }

    fn declare(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        file: Option<&str>,
        class: &str,
    ) -> Result<bool> {
        file.map_or(Ok(false), |file| self.saves.call(s, "declare", (environment, file, class)))
    }

    /// Each step is done for all objects before the next, so a method finds the others as far along.
    fn run(&self, s: &mut Scope<'_>) -> Result<()> {
        let saves = self.saves;
        saves.call::<()>(s, "begin_starting", self.record)?;
        self.for_each_object(s, |s, object, _, _| {
            let started = saves.objects.start(s, object);
            started.map_err(|error| saves.blame(s, object, "Start", error))
        })?;
        saves.call::<()>(s, "end_starting", self.record)?;

        self.for_each_object(s, |s, object, index, saved| {
            s.charge(saved.attributes.len())?;
            let attributes = s.raw_get(self.attributes, index)?;
            replace_attributes(s, object, attributes)
        })?;
        let reader = match self.purpose {
            Purpose::Save => "Load",
            Purpose::Update => "ReadNetworkUpdate",
        };
        self.for_each_object(s, |s, object, _, saved| {
            if s.get::<Option<Local>>(object, reader)?.is_none() {
                return Ok(());
            }
            let data = saved.data.as_deref().unwrap_or_default().to_vec();
            saves.call_method(s, object, reader, VectorBuffer::from(data).read_only())
        })?;
        self.for_each_object(s, |s, object, _, _| {
            saves.call_method(s, object, "ApplyAttributes", ())
        })
    }

    fn for_each_object(
        &self,
        s: &mut Scope<'_>,
        mut visit: impl FnMut(&mut Scope<'_>, Local<'_, Table>, usize, &Object<'_>) -> Result<()>,
    ) -> Result<()> {
        for_each(s, &self.document.objects, |s, index, saved| {
            let object: Option<_> = s.raw_get(self.objects, index)?;
            let object = object.filter(|_| !saved.is_only_mentioned);
            object.map_or(Ok(()), |object| visit(s, object, index, saved))
        })
    }
}
