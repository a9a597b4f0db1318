//! From a document to bytes.

use super::codes::{LARGEST_INTEGER, flag, section, tag};
use super::cursor::Output;
use super::document::{
    Allowance, Class, Content, Document, Entry, Object, Owner, ScriptClass, TableKind, Value,
    array_length,
};
use super::envelope::{self, OVERHEAD, Purpose};
use crate::Result;

/// The one NaN that is written, since processors differ in the ones that they make.
const NAN: u64 = 0x7ff8 << 48;

pub(in super::super) fn write(
    purpose: Purpose,
    document: &Document<'_>,
    allowance: &mut impl Allowance,
) -> Result<Vec<u8>> {
    let mut total = 0_usize;
    let sections: Vec<(u8, usize)> = (section::COUNTS..=section::TABLE_KINDS)
        .map(|number| {
            let mut length = 0;
            write_section(&mut length, number, document);
            (number, length)
        })
        .filter(|(_, length)| *length > 0)
        .collect();
    for (number, length) in &sections {
        total.byte(*number);
        Output::count(&mut total, *length);
        total += length;
    }
    allowance.take(total + OVERHEAD, document.entries.len() + total / 16)?;
    Ok(envelope::seal(purpose, total, |out| {
        for (number, length) in sections {
            out.byte(number);
            out.count(length);
            write_section(out, number, document);
        }
    }))
}

fn write_section(out: &mut impl Output, number: u8, document: &Document<'_>) {
    let Document { strings, foreign, classes, objects, tables, entries, owners, .. } = document;
    match number {
        section::COUNTS => {
            out.integer(flags([
                (flag::PARTIAL, document.is_partial),
                (flag::LACKS_CREATORS, document.lacks_creators),
            ]));
            for count in [strings.len(), foreign.len(), objects.len(), tables.len()] {
                out.count(count);
            }
        }
        section::STRINGS => strings.iter().for_each(|string| out.run(string)),
        section::FOREIGN => {
            for value in foreign {
                out.run(value.class.as_bytes());
                match &value.content {
                    Content::Bytes(bytes) => {
                        out.byte(tag::BYTES);
                        out.run(bytes);
                    }
                    Content::HostId(id) => {
                        out.byte(tag::HOST_ID);
                        out.integer(*id);
                    }
                    Content::Outside(member) => {
                        out.byte(tag::OUTSIDE);
                        out.integer(*member);
                    }
                }
            }
        }
        section::OBJECTS => objects.iter().for_each(|object| write_object(out, object, entries)),
        section::TABLES => {
            tables.iter().for_each(|table| write_entries(out, &entries[table.entries.clone()]));
        }
        section::TABLE_KINDS => {
            let others = tables.iter().enumerate().filter(|(_, it)| it.kind != TableKind::Plain);
            for (position, table) in others {
                out.count(position);
                write_table_kind(out, &table.kind, entries);
            }
        }
        section::HOST => out.bytes(document.host_data),
        section::CLASSES => classes.iter().for_each(|class| write_class(out, class)),
        section::OWNERS => owners.iter().for_each(|owner| write_owner(out, owner)),
        section::CLOCKS => {
            if let Some(clocks) = document.clocks {
                out.bytes(&clocks.attoseconds.to_le_bytes());
                out.integer(clocks.frame);
                out.bytes(&clocks.built_up.to_le_bytes());
            }
        }
        _ => {}
    }
}

fn flags(all: impl IntoIterator<Item = (u64, bool)>) -> u64 {
    all.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum()
}

fn script_class_flags(class: ScriptClass) -> u64 {
    flags([(flag::FILE, class.file.is_some()), (flag::ENVIRONMENT, class.environment.is_some())])
}

fn write_script_class(out: &mut impl Output, mut class: ScriptClass) {
    class.names_mut().for_each(|name| out.count(*name));
}

fn write_object(out: &mut impl Output, object: &Object<'_>, entries: &[Entry]) {
    let own = flags([
        (flag::NODE, object.node.is_some()),
        (flag::DATA, object.data.is_some()),
        (flag::HAD_DELAYED_START, object.had_delayed_start),
        (flag::ONLY_MENTIONED, object.is_only_mentioned),
        (flag::OWNER, object.owner.is_some()),
        (flag::CREATOR, object.creator.is_some()),
    ]);
    out.integer(own | script_class_flags(object.class));
    out.integer(object.id);
    write_script_class(out, object.class);
    if let Some(owner) = object.owner {
        out.count(owner);
    }
    if let Some(creator) = object.creator {
        out.count(creator.object);
        out.count(creator.method);
        out.integer(creator.number);
        out.integer(creator.number_on_node);
    }
    if let Some(node) = object.node {
        write_value(out, node);
    }
    if let Some(data) = &object.data {
        out.run(data);
    }
    write_entries(out, &entries[object.attributes.clone()]);
}

fn write_table_kind(out: &mut impl Output, kind: &TableKind, entries: &[Entry]) {
    match kind {
        TableKind::Plain => {}
        TableKind::Instance { metatable, private } => {
            out.byte(tag::INSTANCE);
            write_value(out, *metatable);
            write_entries(out, &entries[private.clone()]);
        }
        TableKind::Destroyed(None) => out.byte(tag::DESTROYED),
        TableKind::Destroyed(Some(class)) => {
            out.byte(tag::DESTROYED_OF_CLASS);
            out.integer(script_class_flags(*class));
            write_script_class(out, *class);
        }
    }
}

fn write_class(out: &mut impl Output, class: &Class) {
    let has_name = class.environment.is_some();
    out.integer(flags([(flag::NAME, has_name), (flag::INDEXES_ITSELF, class.indexes_itself)]));
    class.environment.iter().for_each(|name| out.run(name.as_bytes()));
    out.integer(class.digest);
    write_runs(out, &class.paths);
}

fn write_runs(out: &mut impl Output, runs: &[Vec<u8>]) {
    out.count(runs.len());
    runs.iter().for_each(|run| out.run(run));
}

fn write_owner(out: &mut impl Output, owner: &Owner) {
    out.integer(flags([
        (flag::NAME, owner.name.is_some()),
        (flag::VERSION, owner.version.is_some()),
        (flag::STORAGE, owner.storage.is_some()),
        (flag::RANDOM, owner.random.is_some()),
        (flag::WAS_OFF, owner.was_off),
        (flag::FREE_HOOKS, !owner.free_hooks.is_empty()),
        (flag::WAITS, !owner.waits.is_empty()),
        (flag::ALIASES, !owner.aliases.is_empty()),
    ]));
    owner.name.iter().chain(&owner.version).for_each(|text| out.run(text.as_bytes()));
    owner.storage.iter().for_each(|table| out.count(*table));
    owner.random.iter().flatten().for_each(|word| out.bytes(&word.to_le_bytes()));
    for runs in [&owner.free_hooks, &owner.waits] {
        if !runs.is_empty() {
            write_runs(out, runs);
        }
    }
    if !owner.aliases.is_empty() {
        out.count(owner.aliases.len());
    }
    owner.aliases.iter().flat_map(|alias| alias.to_bytes()).for_each(|byte| out.byte(byte));
}

fn write_entries(out: &mut impl Output, entries: &[Entry]) {
    let (items, pairs) = entries.split_at(array_length(entries));
    out.count(items.len());
    out.count(pairs.len());
    for (_, item) in items {
        write_value(out, *item);
    }
    for (key, value) in pairs {
        write_value(out, *key);
        write_value(out, *value);
    }
}

fn write_value(out: &mut impl Output, value: Value) {
    let (tag, integer) = match value {
        Value::Boolean(truth) => return out.byte(if truth { tag::TRUE } else { tag::FALSE }),
        Value::Number(n) if n.fract() == 0.0 && n.abs() <= LARGEST_INTEGER as f64 => {
            let tag = if n.is_sign_negative() { tag::NEGATIVE_INTEGER } else { tag::INTEGER };
            (tag, n.abs() as u64)
        }
        Value::Number(n) => {
            out.byte(tag::DOUBLE);
            return out.bytes(&if n.is_nan() { NAN } else { n.to_bits() }.to_le_bytes());
        }
        Value::String(position) => (tag::STRING, position as u64),
        Value::Table(position) => (tag::TABLE, position as u64),
        Value::Object(position) => (tag::OBJECT, position as u64),
        Value::Foreign(position) => (tag::FOREIGN, position as u64),
        Value::Class(position) => (tag::CLASS, position as u64),
    };
    out.byte(tag);
    out.integer(integer);
}
