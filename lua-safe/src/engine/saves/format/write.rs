//! From a document to bytes.

use super::codes::{LARGEST_INTEGER, flag, section, tag};
use super::cursor::Output;
use super::document::{Allowance, Content, Document, Entry, Object, Value, array_length};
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
    let sections: Vec<(u8, usize)> = (section::COUNTS..=section::HOST)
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
    let Document { is_partial, strings, foreign, objects, tables, entries, host_data } = document;
    match number {
        section::COUNTS => {
            out.integer(if *is_partial { flag::PARTIAL } else { 0 });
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
                }
            }
        }
        section::OBJECTS => objects.iter().for_each(|object| write_object(out, object, entries)),
        section::TABLES => tables.iter().for_each(|of| write_entries(out, &entries[of.clone()])),
        _ => out.bytes(host_data),
    }
}

fn write_object(out: &mut impl Output, object: &Object<'_>, entries: &[Entry]) {
    let flags = [
        (flag::FILE, object.file.is_some()),
        (flag::ENVIRONMENT, object.environment.is_some()),
        (flag::NODE, object.node.is_some()),
        (flag::DATA, object.data.is_some()),
        (flag::HAD_DELAYED_START, object.had_delayed_start),
        (flag::ONLY_MENTIONED, object.is_only_mentioned),
    ];
    out.integer(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum());
    out.integer(object.id);
    for name in [Some(object.class), object.file, object.environment].into_iter().flatten() {
        out.count(name);
    }
    if let Some(node) = object.node {
        write_value(out, node);
    }
    if let Some(data) = &object.data {
        out.run(data);
    }
    write_entries(out, &entries[object.attributes.clone()]);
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
    };
    out.byte(tag);
    out.integer(integer);
}
