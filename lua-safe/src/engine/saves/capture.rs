//! Turns script objects into a `Document`.

use super::format::{
    self, Content, Document, Entry, Foreign, LONGEST_NAME, Object, Purpose, Value,
};
use super::host_names::HostNames;
use super::meter::Meter;
use super::path;
use super::state::Saves;
use crate::engine::objects::is_attribute;
use crate::engine::util::for_each_entry;
use crate::engine::values::VectorBuffer;
use crate::{Error, ErrorKind, Local, Result, Scope, Table, Type};
use std::borrow::Cow;
use std::ops::Range;

/// An error lists this many fields, and counts the rest.
const MOST_FAULTS: usize = 10;

/// What a Lua value is to a save.
enum Found {
    Value(Value),
    /// `nil`, or an object that has been destroyed.
    Nothing,
    Unfit(Cow<'static, str>),
}

struct Capture<'a, 's> {
    saves: &'a Saves,
    names: &'a HostNames,
    purpose: Purpose,
    meter: Meter,
    document: Document<'a>,
    /// The position of each string, table and userdata so far. It also keeps them alive.
    positions: Local<'s, Table>,
    /// The same for script objects.
    object_positions: Local<'s, Table>,
    /// The tables so far, from 1.
    tables: Local<'s, Table>,
    /// For each table, the holder and the key by which it was first reached.
    holders: Vec<Entry>,
    serials: Vec<u64>,
    faults: Vec<String>,
    fault_count: usize,
}

/// Writes the objects of the array `chosen`, or all.
pub(super) fn capture(
    saves: &Saves,
    s: &mut Scope<'_>,
    purpose: Purpose,
    chosen: Option<Local<'_, Table>>,
    host_data: &[u8],
) -> Result<Vec<u8>> {
    let written = run_writers(saves, s, purpose, chosen)?;
    // Those methods may have created and destroyed objects.
    let objects = alive(saves, s, chosen)?;
    let mut capture = Capture {
        saves,
        names: &saves.names(),
        purpose,
        meter: Meter::default(),
        document: Document { is_partial: chosen.is_some(), host_data, ..Document::default() },
        positions: s.create_table()?,
        object_positions: s.create_table()?,
        tables: s.create_table()?,
        holders: Vec::new(),
        serials: Vec::new(),
        faults: Vec::new(),
        fault_count: 0,
    };
    capture.walk(s, objects, written)?;
    capture.check_faults()?;
    let allowance = &mut (&mut capture.meter, s);
    format::put_in_order(&mut capture.document, allowance)?;
    format::write(purpose, &capture.document, allowance)
}

/// An array of the objects that are alive, oldest first and each once.
fn alive<'s>(
    saves: &Saves,
    s: &mut Scope<'s>,
    chosen: Option<Local<'_, Table>>,
) -> Result<Local<'s, Table>> {
    let Some(chosen) = chosen else { return saves.call(s, "alive", ()) };
    let mut serials = Vec::new();
    for index in 1..=s.len(chosen)? {
        let s = &mut *s.scope();
        let object: Local = s.raw_get(chosen, index)?;
        let serial = saves.call::<Option<u64>>(s, "serial", object)?;
        let refusal = || Error::mismatch("a script object", "another table").at_index(index);
        serials.push((serial.ok_or_else(refusal)?, index));
    }
    serials.sort_unstable();
    serials.dedup_by_key(|(serial, _)| *serial);
    let objects = s.create_table()?;
    for (_, index) in serials.into_iter().filter(|(serial, _)| *serial > 0) {
        let s = &mut *s.scope();
        let object: Local = s.raw_get(chosen, index)?;
        s.append(objects, object)?;
    }
    Ok(objects)
}

/// Runs `Save` or `WriteNetworkUpdate`, and gives a table of what each object wrote, as a string.
fn run_writers<'s>(
    saves: &Saves,
    s: &mut Scope<'s>,
    purpose: Purpose,
    chosen: Option<Local<'_, Table>>,
) -> Result<Local<'s, Table>> {
    let method = match purpose {
        Purpose::Save => "Save",
        Purpose::Update => "WriteNetworkUpdate",
    };
    let (objects, written) = (alive(saves, s, chosen)?, s.create_table()?);
    for index in 1..=s.len(objects)? {
        let s = &mut *s.scope();
        let object: Local<Table> = s.raw_get(objects, index)?;
        if s.get::<Option<Local>>(object, method)?.is_some() {
            let serializer = s.create(VectorBuffer::new())?;
            saves.call_method(s, object, method, serializer)?;
            let buffer: VectorBuffer = s.read(serializer)?;
            s.raw_set(written, object, buffer.as_bytes())?;
        }
    }
    Ok(written)
}

impl Capture<'_, '_> {
    fn walk(
        &mut self,
        s: &mut Scope<'_>,
        objects: Local<'_, Table>,
        written: Local<'_, Table>,
    ) -> Result<()> {
        let count = s.len(objects)?;
        for index in 1..=count {
            let s = &mut *s.scope();
            let object = s.raw_get(objects, index)?;
            self.add_object(s, object, false)?;
        }
        for position in 0..count {
            let s = &mut *s.scope();
            let object = s.raw_get(objects, position + 1)?;
            self.fill_object(s, object, position, written)?;
        }
        while self.document.tables.len() < self.holders.len() {
            let s = &mut *s.scope();
            let position = self.document.tables.len();
            let table = s.raw_get(self.tables, position + 1)?;
            let entries = self.entries(s, table, Value::Table(position))?;
            self.document.tables.push(entries);
        }
        Ok(())
    }

    fn add_object(
        &mut self,
        s: &mut Scope<'_>,
        object: Local<'_, Table>,
        is_only_mentioned: bool,
    ) -> Result<usize> {
        self.meter.take(s, size_of::<Object>() + size_of::<u64>(), 1)?;
        let (serial, class): (u64, Local) = self.saves.call(s, "describe", object)?;
        let id = if self.purpose == Purpose::Update { serial } else { 0 };
        let (class, position) = (self.name(s, class)?, self.document.objects.len());
        s.raw_set(self.object_positions, object, position)?;
        self.serials.push(serial);
        self.document.objects.push(Object { id, class, is_only_mentioned, ..Object::default() });
        Ok(position)
    }

    fn fill_object(
        &mut self,
        s: &mut Scope<'_>,
        object: Local<'_, Table>,
        position: usize,
        written: Local<'_, Table>,
    ) -> Result<()> {
        let (_, _, file, environment, node, had_delayed_start): (
            Local,
            Local,
            Option<Local>,
            Local<Table>,
            Local,
            bool,
        ) = self.saves.call(s, "describe", object)?;
        let holder = Value::Object(position);
        let file = file.map(|file| self.name(s, file)).transpose()?;

        let (globals, names) = (s.globals()?, self.names);
        let environment = match names.environment_name(s, environment)? {
            Some(name) => {
                let name = s.create(name)?;
                Some(self.name(s, name)?)
            }
            None if s.raw_equal(environment, globals)? => None,
            None => {
                self.fault(
                    holder,
                    None,
                    "is of an environment that `add_environment` has not named",
                );
                None
            }
        };
        let node = match self.value(s, node, (holder, holder))? {
            _ if s.type_of(node)? == Type::Nil => None,
            Found::Value(node) if self.is_node(node) => Some(node),
            Found::Unfit(what) => self.bad_node(holder, &what),
            Found::Nothing => self.bad_node(holder, "gone"),
            Found::Value(_) => self.bad_node(holder, "neither a host object nor a script object"),
        };
        let data = s.raw_get::<Option<&[u8]>>(written, object)?.filter(|data| !data.is_empty());
        let data = data.map(|data| self.copy(s, data)).transpose()?;
        let attributes = self.entries(s, object, holder)?;
        let saved = &mut self.document.objects[position];
        *saved = Object { file, environment, node, had_delayed_start, attributes, data, ..*saved };
        Ok(())
    }

    fn is_node(&self, value: Value) -> bool {
        match value {
            Value::Foreign(at) => matches!(self.document.foreign[at].content, Content::HostId(_)),
            other => matches!(other, Value::Object(_)),
        }
    }

    fn bad_node(&mut self, object: Value, what: &str) -> Option<Value> {
        self.fault(object, None, &format!("has a node that is {what}"));
        None
    }

    fn entries(
        &mut self,
        s: &mut Scope<'_>,
        table: Local<'_, Table>,
        holder: Value,
    ) -> Result<Range<usize>> {
        let start = self.document.entries.len();
        for_each_entry(s, table, |s, key, value| {
            self.meter.take(s, size_of::<Entry>(), 8)?;
            if matches!(holder, Value::Object(_)) && !is_attribute(s, key)? {
                return Ok(());
            }
            // A table that is a key has no key of its own to be named by.
            match self.value(s, key, (holder, Value::Table(0)))? {
                Found::Value(key) => match self.value(s, value, (holder, key))? {
                    Found::Value(value) => self.document.entries.push((key, value)),
                    Found::Unfit(what) => self.fault(holder, Some(key), &format!("is {what}")),
                    Found::Nothing => {}
                },
                Found::Unfit(what) => {
                    self.fault(holder, None, &format!("has a key that is {what}"))
                }
                Found::Nothing => {}
            }
            Ok(())
        })?;
        Ok(start..self.document.entries.len())
    }

    fn value(&mut self, s: &mut Scope<'_>, value: Local<'_>, place: Entry) -> Result<Found> {
        Ok(match s.type_of(value)? {
            Type::Nil => Found::Nothing,
            Type::Boolean => Found::Value(Value::Boolean(s.read(value)?)),
            Type::Number => Found::Value(Value::Number(s.read(value)?)),
            Type::String => Found::Value(Value::String(self.string(s, value)?)),
            Type::Table => {
                let table = s.read(value)?;
                self.table(s, table, place)?
            }
            Type::UserData | Type::LightUserData => self.foreign(s, value)?,
            Type::Function => Found::Unfit("a function".into()),
            Type::Thread => Found::Unfit("a coroutine".into()),
        })
    }

    fn copy(&mut self, s: &mut Scope<'_>, bytes: &[u8]) -> Result<Cow<'static, [u8]>> {
        self.meter.take(s, bytes.len() + size_of::<Cow<[u8]>>(), bytes.len() / 64)?;
        Ok(bytes.to_vec().into())
    }

    fn string(&mut self, s: &mut Scope<'_>, string: Local<'_>) -> Result<usize> {
        if let Some(position) = s.raw_get(self.positions, string)? {
            return Ok(position);
        }
        let (position, bytes) = (self.document.strings.len(), s.read::<&[u8]>(string)?);
        let copy = self.copy(s, bytes)?;
        self.document.strings.push(copy);
        s.raw_set(self.positions, string, position).map(|()| position)
    }

    fn name(&mut self, s: &mut Scope<'_>, name: Local<'_>) -> Result<usize> {
        let text: &str = s.read(name).map_err(|error| error.context("a class's name or file"))?;
        if text.len() > LONGEST_NAME {
            let expected = format!("a name of at most {LONGEST_NAME} bytes");
            return Err(Error::mismatch(expected, format_args!("\"{text:.40}...\"")));
        }
        self.string(s, name)
    }

    fn table(&mut self, s: &mut Scope<'_>, table: Local<'_, Table>, place: Entry) -> Result<Found> {
        if s.metatable(table)?.is_some() {
            return self.object(s, table);
        }
        if let Some(position) = s.raw_get(self.positions, table)? {
            return Ok(Found::Value(Value::Table(position)));
        }
        self.meter.take(s, size_of::<Entry>() + size_of::<Range<usize>>(), 8)?;
        let position = self.holders.len();
        self.holders.push(place);
        s.raw_set(self.tables, position + 1, table)?;
        s.raw_set(self.positions, table, position)?;
        Ok(Found::Value(Value::Table(position)))
    }

    fn object(&mut self, s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<Found> {
        if let Some(position) = s.raw_get(self.object_positions, table)? {
            return Ok(Found::Value(Value::Object(position)));
        }
        Ok(match self.saves.call::<Option<u64>>(s, "serial", table)? {
            None => Found::Unfit("a table with a metatable".into()),
            Some(1..) if self.document.is_partial => {
                Found::Value(Value::Object(self.add_object(s, table, true)?))
            }
            Some(_) => Found::Nothing,
        })
    }

    fn foreign(&mut self, s: &mut Scope<'_>, value: Local<'_>) -> Result<Found> {
        if let Some(position) = s.raw_get(self.positions, value)? {
            return Ok(Found::Value(Value::Foreign(position)));
        }
        let Some(class) = s.class_name(value)? else {
            return Ok(Found::Unfit("a userdata of no class".into()));
        };
        if !s.is_alive(value)? {
            return Ok(Found::Nothing);
        }
        let foreign = match self.names.describe(s, value) {
            Ok(Some(foreign)) => foreign,
            Ok(None) => {
                let what =
                    format!("a {class}, which is no value class and has no id from the host");
                return Ok(Found::Unfit(what.into()));
            }
            Err(error) if matches!(error.kind(), ErrorKind::Conversion | ErrorKind::Host) => {
                return Ok(Found::Unfit(
                    format!("a {class} that cannot be saved ({error})").into(),
                ));
            }
            Err(error) => return Err(error),
        };
        let bytes = if let Content::Bytes(bytes) = &foreign.content { bytes.len() } else { 0 };
        self.meter.take(s, size_of::<Foreign>() + foreign.class.len() + bytes, 20 + bytes / 64)?;
        let position = self.document.foreign.len();
        self.document.foreign.push(foreign);
        s.raw_set(self.positions, value, position)?;
        Ok(Found::Value(Value::Foreign(position)))
    }

    fn fault(&mut self, holder: Value, key: Option<Value>, problem: &str) {
        self.fault_count += 1;
        if self.faults.len() < MOST_FAULTS {
            let path = path::describe(&self.document, &self.holders, &self.serials, holder, key);
            self.faults.push(format!("{path} {problem}"));
        }
    }

    fn check_faults(&mut self) -> Result<()> {
        if self.faults.is_empty() {
            return Ok(());
        }
        self.faults.sort_unstable();
        if self.fault_count > MOST_FAULTS {
            self.faults.push(format!("and {} more", self.fault_count - MOST_FAULTS));
        }
        Err(Error::new(ErrorKind::Conversion, self.faults.join("; ")))
    }
}
