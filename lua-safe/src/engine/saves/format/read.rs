//! From bytes, which may be anything, to a document in which every position is valid.

use super::codes::{LARGEST_INTEGER, flag, tag};
use super::cursor::Cursor;
use super::document::{
    Alias, Allowance, Class, Clocks, Content, Creator, Document, Entry, Foreign, LONGEST_NAME,
    Object, Owner, ScriptClass, Table, TableKind, Value, damaged, newer,
};
use super::envelope::{self, Purpose};
use crate::Result;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

/// No game gets this far, and the count of frames must have room to go on.
const LAST_FRAME: u64 = 1 << 62;

struct Reader<'d, 'a, A> {
    document: Document<'d>,
    objects: usize,
    tables: usize,
    allowance: &'a mut A,
}

pub(in super::super) fn read<'d>(
    purpose: Purpose,
    data: &'d [u8],
    allowance: &mut impl Allowance,
) -> Result<Document<'d>> {
    allowance.take(0, data.len() / 16)?;
    let (version, sections) = envelope::open(purpose, data)?;
    let [mut counts, mut strings, mut foreign, mut objects, mut tables, host, later @ ..] =
        sections;
    let [classes, owners, clocks, mut kinds] = later;
    let flags = known_flags(&mut counts, flag::PARTIAL | flag::LACKS_CREATORS)?;
    // Each count is held against the least that one such record takes.
    let string_count = strings.room_for(counts.integer()?, 1)?;
    let foreign_count = foreign.room_for(counts.integer()?, 3)?;
    let object_count = objects.room_for(counts.integer()?, 5)?;
    let table_count = tables.room_for(counts.integer()?, 2)?;

    let document = Document {
        is_partial: flags & flag::PARTIAL != 0,
        lacks_creators: version == 1 || flags & flag::LACKS_CREATORS != 0,
        strings: list(string_count, allowance)?,
        foreign: list(foreign_count, allowance)?,
        classes: read_all(classes, allowance, read_class)?,
        objects: list(object_count, allowance)?,
        tables: list(table_count, allowance)?,
        entries: Vec::new(),
        owners: read_all(owners, allowance, |from, it| read_owner(from, table_count, it))?,
        clocks: read_clocks(clocks)?,
        host_data: host.rest(),
    };
    let mut reader = Reader { document, objects: object_count, tables: table_count, allowance };
    for _ in 0..string_count {
        reader.document.strings.push(Cow::Borrowed(strings.run()?.rest()));
    }
    for _ in 0..foreign_count {
        reader.document.foreign.push(read_foreign(&mut foreign)?);
    }
    for _ in 0..object_count {
        let object = reader.object(&mut objects)?;
        reader.document.objects.push(object);
    }
    for _ in 0..table_count {
        let entries = reader.entries(&mut tables)?;
        reader.document.tables.push(Table { entries, kind: TableKind::Plain });
    }
    while !kinds.rest().is_empty() {
        let table = position(&mut kinds, "table", table_count)?;
        reader.document.tables[table].kind = reader.table_kind(&mut kinds)?;
    }
    [counts, strings, foreign, objects, tables].into_iter().try_for_each(Cursor::finish)?;
    check_objects(purpose, &reader.document)?;
    check_tables(&reader.document)?;
    Ok(reader.document)
}

fn list<T>(count: usize, allowance: &mut impl Allowance) -> Result<Vec<T>> {
    allowance.take(count.saturating_mul(size_of::<T>()), count)?;
    Ok(Vec::with_capacity(count))
}

/// Reads records up to the end of a section.
fn read_all<'d, T, A: Allowance>(
    mut from: Cursor<'d>,
    allowance: &mut A,
    read: impl Fn(&mut Cursor<'d>, &mut A) -> Result<T>,
) -> Result<Vec<T>> {
    allowance.take(from.rest().len(), 0)?;
    let mut all = Vec::new();
    while !from.rest().is_empty() {
        allowance.take(2 * size_of::<T>(), 8)?;
        all.push(read(&mut from, allowance)?);
    }
    Ok(all)
}

fn known_flags(from: &mut Cursor<'_>, known: u64) -> Result<u64> {
    let flags = from.integer()?;
    match flags & !known {
        0 => Ok(flags),
        unknown => Err(newer(format_args!("it has the flags {unknown:#x}"))),
    }
}

fn check_name<'d>(name: &'d [u8], from: &Cursor<'_>) -> Result<&'d str> {
    if name.len() > LONGEST_NAME {
        return Err(from.damaged(format_args!("a name has {} bytes", name.len())));
    }
    str::from_utf8(name).map_err(|_| from.damaged("a name is not UTF-8"))
}

fn read_foreign<'d>(from: &mut Cursor<'d>) -> Result<Foreign<'d>> {
    let class = Cow::Borrowed(check_name(from.run()?.rest(), from)?);
    let content = match from.byte()? {
        tag::BYTES => Content::Bytes(Cow::Borrowed(from.run()?.rest())),
        tag::HOST_ID => Content::HostId(from.integer()?),
        tag::OUTSIDE => Content::Outside(from.integer()?),
        other => return Err(newer(format_args!("it has a {class} of kind {other}"))),
    };
    Ok(Foreign { class, content })
}

fn read_text(from: &mut Cursor<'_>, is_there: bool) -> Result<Option<String>> {
    is_there.then(|| check_name(from.run()?.rest(), from).map(str::to_owned)).transpose()
}

fn read_runs(from: &mut Cursor<'_>, allowance: &mut impl Allowance) -> Result<Vec<Vec<u8>>> {
    let count = from.count(1)?;
    let mut runs = list(count, allowance)?;
    for _ in 0..count {
        runs.push(from.run()?.rest().to_vec());
    }
    Ok(runs)
}

fn read_class(from: &mut Cursor<'_>, allowance: &mut impl Allowance) -> Result<Class> {
    let flags = known_flags(from, flag::NAME | flag::INDEXES_ITSELF)?;
    let (has_name, indexes_itself) = (flags & flag::NAME != 0, flags & flag::INDEXES_ITSELF != 0);
    let (environment, digest) = (read_text(from, has_name)?, from.integer()?);
    let paths = read_runs(from, allowance)?;
    match paths.len() {
        0 => Err(from.damaged("a class has no name")),
        _ => Ok(Class { environment, paths, digest, indexes_itself }),
    }
}

fn read_owner(
    from: &mut Cursor<'_>,
    tables: usize,
    allowance: &mut impl Allowance,
) -> Result<Owner> {
    let flags = known_flags(from, flag::OF_OWNERS)?;
    let has = |flag: u64| flags & flag != 0;
    let mut owner = Owner {
        name: read_text(from, has(flag::NAME))?,
        version: read_text(from, has(flag::VERSION))?,
        storage: has(flag::STORAGE).then(|| position(from, "table", tables)).transpose()?,
        random: has(flag::RANDOM).then_some([0; 5]),
        was_off: has(flag::WAS_OFF),
        ..Owner::default()
    };
    for word in owner.random.iter_mut().flatten() {
        *word = u64::from_le_bytes(from.array()?);
    }
    if has(flag::FREE_HOOKS) {
        owner.free_hooks = read_runs(from, allowance)?;
    }
    if has(flag::WAITS) {
        owner.waits = read_runs(from, allowance)?;
    }
    let count = if has(flag::ALIASES) { from.count(Alias::SIZE)? } else { 0 };
    owner.aliases = list(count, allowance)?;
    for _ in 0..count {
        owner.aliases.push(Alias::from_bytes(&from.array()?)?);
    }
    Ok(owner)
}

fn read_clocks(mut from: Cursor<'_>) -> Result<Option<Clocks>> {
    if from.rest().is_empty() {
        return Ok(None);
    }
    let clocks = Clocks {
        attoseconds: u128::from_le_bytes(from.array()?),
        frame: from.integer()?,
        built_up: f64::from_le_bytes(from.array()?),
    };
    if clocks.frame > LAST_FRAME || !(0.0..f64::INFINITY).contains(&clocks.built_up) {
        return Err(from.damaged("a clock is out of range"));
    }
    from.finish().map(|()| Some(clocks))
}

fn check_tables(document: &Document<'_>) -> Result<()> {
    let is_metatable = document.metatables();
    let is_plain = |at: usize| document.tables[at].kind == TableKind::Plain;
    let is_simple = |entry: &Entry| match *entry {
        (Value::String(key), Value::Class(_)) => *document.strings[key] == *b"__index",
        (Value::String(key), Value::String(_)) => *document.strings[key] == *b"__mode",
        _ => false,
    };
    for table in &document.tables {
        let is_sound = match table.kind {
            TableKind::Instance { metatable: Value::Table(at), .. } => {
                let entries = &document.entries[document.tables[at].entries.clone()];
                is_plain(at) && (1..=2).contains(&entries.len()) && entries.iter().all(is_simple)
            }
            TableKind::Instance { metatable, .. } => matches!(metatable, Value::Class(_)),
            _ => true,
        };
        if !is_sound {
            return Err(damaged("a metatable is neither a class nor a simple table"));
        }
    }
    let mut values = document.entries.iter().flat_map(|(key, value)| [*key, *value]);
    if values.any(|value| matches!(value, Value::Table(at) if is_metatable[at])) {
        return Err(damaged("a metatable is used as a value"));
    }
    let mut names = BTreeSet::new();
    for owner in &document.owners {
        if !names.insert(&owner.name)
            || owner.storage.is_some_and(|at| !is_plain(at) || is_metatable[at])
        {
            return Err(damaged("a storage comes twice, or is no plain table"));
        }
    }
    Ok(())
}

fn position(from: &mut Cursor<'_>, what: &str, count: usize) -> Result<usize> {
    let position = from.integer()?;
    usize::try_from(position)
        .ok()
        .filter(|position| *position < count)
        .ok_or_else(|| from.damaged(format_args!("it refers to {what} {position} of {count}")))
}

fn check_objects(purpose: Purpose, document: &Document<'_>) -> Result<()> {
    let objects = &document.objects;
    let has_gaps = objects.iter().any(|object| object.is_only_mentioned);
    if has_gaps && !document.is_partial || purpose == Purpose::Save && document.is_partial {
        return Err(damaged("it leaves objects out"));
    }
    for (position, object) in objects.iter().enumerate() {
        let is_sound = match object.node {
            None => true,
            Some(Value::Foreign(at)) => !matches!(document.foreign[at].content, Content::Bytes(_)),
            Some(Value::Object(at)) => at < position || objects[at].is_only_mentioned,
            Some(other) => document.is_destroyed(other),
        };
        if !is_sound {
            return Err(damaged("a node is neither a host object nor an older script object"));
        }
    }
    let mut ids: Vec<u64> = objects.iter().map(|object| object.id).collect();
    ids.sort_unstable();
    match ids.windows(2).find(|pair| pair[0] == pair[1]) {
        Some([id, _]) if purpose == Purpose::Update => {
            Err(damaged(format_args!("it has object {id} twice")))
        }
        _ => Ok(()),
    }
}

impl<'d, A: Allowance> Reader<'d, '_, A> {
    fn object(&mut self, from: &mut Cursor<'d>) -> Result<Object<'d>> {
        let flags = known_flags(from, flag::OF_OBJECTS)?;
        let has = |flag: u64| flags & flag != 0;
        Ok(Object {
            had_delayed_start: has(flag::HAD_DELAYED_START),
            is_only_mentioned: has(flag::ONLY_MENTIONED),
            id: from.integer()?,
            class: self.script_class(from, flags)?,
            owner: has(flag::OWNER).then(|| self.name(from)).transpose()?,
            creator: has(flag::CREATOR).then(|| self.creator(from)).transpose()?,
            node: has(flag::NODE).then(|| self.value(from)).transpose()?,
            data: has(flag::DATA).then(|| from.run()).transpose()?.map(|run| run.rest().into()),
            attributes: self.entries(from)?,
        })
    }

    fn script_class(&self, from: &mut Cursor<'d>, flags: u64) -> Result<ScriptClass> {
        let has = |flag: u64| flags & flag != 0;
        Ok(ScriptClass {
            name: self.name(from)?,
            file: has(flag::FILE).then(|| self.name(from)).transpose()?,
            environment: has(flag::ENVIRONMENT).then(|| self.name(from)).transpose()?,
        })
    }

    fn creator(&self, from: &mut Cursor<'d>) -> Result<Creator> {
        Ok(Creator {
            object: position(from, "object", self.objects)?,
            method: position(from, "string", self.document.strings.len())?,
            number: magnitude(from)? as u64,
            number_on_node: magnitude(from)? as u64,
        })
    }

    fn table_kind(&mut self, from: &mut Cursor<'d>) -> Result<TableKind> {
        Ok(match from.byte()? {
            tag::INSTANCE => {
                TableKind::Instance { metatable: self.value(from)?, private: self.entries(from)? }
            }
            tag::DESTROYED => TableKind::Destroyed(None),
            tag::DESTROYED_OF_CLASS => {
                let flags = known_flags(from, flag::FILE | flag::ENVIRONMENT)?;
                TableKind::Destroyed(Some(self.script_class(from, flags)?))
            }
            other => return Err(newer(format_args!("it has a table of kind {other}"))),
        })
    }

    fn name(&self, from: &mut Cursor<'d>) -> Result<usize> {
        let string = position(from, "string", self.document.strings.len())?;
        check_name(&self.document.strings[string], from).map(|_| string)
    }

    fn entries(&mut self, from: &mut Cursor<'d>) -> Result<Range<usize>> {
        let (items, pairs) = (from.count(1)?, from.count(2)?);
        let count = items + pairs;
        self.allowance.take(count.saturating_mul(size_of::<Entry>()), count)?;
        let start = self.document.entries.len();
        for key in 1..=items {
            let item = self.value(from)?;
            self.document.entries.push((Value::Number(key as f64), item));
        }
        for _ in 0..pairs {
            let entry = (self.value(from)?, self.value(from)?);
            if matches!(entry.0, Value::Number(key) if key.is_nan()) {
                return Err(from.damaged("a key is NaN"));
            }
            self.document.entries.push(entry);
        }
        Ok(start..start + count)
    }

    fn value(&self, from: &mut Cursor<'d>) -> Result<Value> {
        let Document { strings, foreign, classes, .. } = &self.document;
        Ok(match from.byte()? {
            tag::FALSE => Value::Boolean(false),
            tag::TRUE => Value::Boolean(true),
            tag::INTEGER => Value::Number(magnitude(from)?),
            tag::NEGATIVE_INTEGER => Value::Number(-magnitude(from)?),
            tag::DOUBLE => Value::Number(f64::from_le_bytes(from.array()?)),
            tag::STRING => Value::String(position(from, "string", strings.len())?),
            tag::TABLE => Value::Table(position(from, "table", self.tables)?),
            tag::OBJECT => Value::Object(position(from, "object", self.objects)?),
            tag::FOREIGN => Value::Foreign(position(from, "host value", foreign.len())?),
            tag::CLASS => Value::Class(position(from, "class", classes.len())?),
            other => return Err(newer(format_args!("it has a value of kind {other}"))),
        })
    }
}

fn magnitude(from: &mut Cursor<'_>) -> Result<f64> {
    match from.integer()? {
        exact @ 0..=LARGEST_INTEGER => Ok(exact as f64),
        large => Err(from.damaged(format_args!("no number can hold {large}"))),
    }
}
