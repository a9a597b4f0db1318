//! Makes a document independent of the order in which Lua happened to list its entries.
//!
//! Entries are sorted by key, and strings, tables, classes and foreign values are numbered as a
//! walk from the objects and the storages meets them. What it does not meet is dropped.
//! Tables as keys have no order of their own, so they are sorted by a digest of what they hold
//! and of what holds them.

use super::document::{Allowance, Content, Document, Entry, TableKind, Value};
use crate::Result;
use std::cmp::Ordering;
use std::mem;

/// How many steps away a difference between two keys may be, and still tell them apart.
const ROUNDS: usize = 16;
const UNSEEN: usize = usize::MAX;

/// New positions for the members of a list, in the order in which they are asked for.
struct Numbering {
    new: Vec<usize>,
    old: Vec<usize>,
}

impl Numbering {
    fn new(count: usize) -> Numbering {
        Numbering { new: vec![UNSEEN; count], old: Vec::with_capacity(count) }
    }

    fn renumber(&mut self, position: &mut usize) {
        if self.new[*position] == UNSEEN {
            self.new[*position] = self.old.len();
            self.old.push(*position);
        }
        *position = self.new[*position];
    }

    fn arrange<T>(&self, list: &mut Vec<T>) {
        let mut members: Vec<Option<T>> = list.drain(..).map(Some).collect();
        list.extend(self.old.iter().filter_map(|old| members[*old].take()));
    }
}

struct Walk {
    strings: Numbering,
    foreign: Numbering,
    classes: Numbering,
    tables: Numbering,
    digests: Digests,
}

pub(in super::super) fn put_in_order(
    document: &mut Document<'_>,
    allowance: &mut impl Allowance,
) -> Result<()> {
    let members = document.strings.len() + document.foreign.len() + document.tables.len();
    allowance.take(members * 6 * size_of::<u64>(), members)?;
    let mut walk = Walk {
        strings: Numbering::new(document.strings.len()),
        foreign: Numbering::new(document.foreign.len()),
        classes: Numbering::new(document.classes.len()),
        tables: Numbering::new(document.tables.len()),
        digests: Digests::of(document, allowance)?,
    };
    let mut entries = mem::take(&mut document.entries);
    for position in 0..document.objects.len() {
        let object = &mut document.objects[position];
        let method = object.creator.as_mut().map(|creator| &mut creator.method);
        let names = object.class.names_mut().chain(&mut object.owner).chain(method);
        names.for_each(|name| walk.strings.renumber(name));
        object.node.iter_mut().for_each(|node| walk.renumber(node));
        let range = object.attributes.clone();
        walk.visit(&mut entries[range], document, allowance)?;
    }
    for owner in &mut document.owners {
        owner.storage.iter_mut().for_each(|table| walk.tables.renumber(table));
    }
    let mut visited = 0;
    while let Some(&table) = walk.tables.old.get(visited) {
        match &mut document.tables[table].kind {
            TableKind::Instance { metatable, private } => {
                walk.renumber(metatable);
                walk.visit(&mut entries[private.clone()], document, allowance)?;
            }
            TableKind::Destroyed(Some(class)) => {
                class.names_mut().for_each(|name| walk.strings.renumber(name));
            }
            _ => {}
        }
        walk.visit(&mut entries[document.tables[table].entries.clone()], document, allowance)?;
        visited += 1;
    }
    document.entries = entries;
    walk.strings.arrange(&mut document.strings);
    walk.foreign.arrange(&mut document.foreign);
    walk.classes.arrange(&mut document.classes);
    walk.tables.arrange(&mut document.tables);
    Ok(())
}

impl Walk {
    fn visit(
        &mut self,
        entries: &mut [Entry],
        document: &Document<'_>,
        allowance: &mut impl Allowance,
    ) -> Result<()> {
        let key_bytes = entries.iter().map(|(key, _)| match key {
            Value::String(key) => document.strings[*key].len(),
            _ => 0,
        });
        let passes = (entries.len() + 1).ilog2() as usize;
        let work = key_bytes.fold(0, usize::saturating_add) / 64 + entries.len();
        allowance.take(0, work.saturating_mul(passes))?;
        entries.sort_unstable_by(|a, b| self.compare(a.0, b.0, document));
        for (key, value) in entries {
            self.renumber(key);
            self.renumber(value);
        }
        Ok(())
    }

    fn renumber(&mut self, value: &mut Value) {
        match value {
            Value::String(position) => self.strings.renumber(position),
            Value::Foreign(position) => self.foreign.renumber(position),
            Value::Table(position) => self.tables.renumber(position),
            Value::Class(position) => self.classes.renumber(position),
            _ => {}
        }
    }

    fn compare(&self, a: Value, b: Value, document: &Document<'_>) -> Ordering {
        let by_digest = || self.digests.of_value(a).cmp(&self.digests.of_value(b));
        rank(a).cmp(&rank(b)).then_with(|| match (a, b) {
            (Value::Number(a), Value::Number(b)) => a.total_cmp(&b),
            (Value::Boolean(a), Value::Boolean(b)) => a.cmp(&b),
            (Value::String(a), Value::String(b)) => document.strings[a].cmp(&document.strings[b]),
            (Value::Object(a), Value::Object(b)) => a.cmp(&b),
            (Value::Foreign(a), Value::Foreign(b)) => {
                self.foreign.new[a].cmp(&self.foreign.new[b]).then_with(by_digest)
            }
            (Value::Table(a), Value::Table(b)) => {
                self.tables.new[a].cmp(&self.tables.new[b]).then_with(by_digest)
            }
            (Value::Class(a), Value::Class(b)) => document.classes[a].cmp(&document.classes[b]),
            _ => Ordering::Equal,
        })
    }
}

/// The keys of an array come first.
fn rank(key: Value) -> u8 {
    match key {
        Value::Number(n) if n >= 1.0 && n.fract() == 0.0 => 0,
        Value::Number(_) => 1,
        Value::Boolean(_) => 2,
        Value::String(_) => 3,
        Value::Object(_) => 4,
        Value::Foreign(_) => 5,
        Value::Class(_) => 6,
        Value::Table(_) => 7,
    }
}

/// All empty unless some key needs them.
#[derive(Clone, Default)]
struct Digests {
    strings: Vec<u64>,
    foreign: Vec<u64>,
    classes: Vec<u64>,
    tables: Vec<u64>,
}

/// Saves hold results of this and of the next, so neither may change.
pub(in super::super) fn mix(a: u64, b: u64) -> u64 {
    let mixed = (a.rotate_left(23) ^ b).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

pub(in super::super) fn digest_bytes(bytes: &[u8]) -> u64 {
    mix(bytes.len() as u64, crc32fast::hash(bytes).into())
}

impl Digests {
    fn of(document: &Document<'_>, allowance: &mut impl Allowance) -> Result<Digests> {
        let has_no_order = |(key, _): &Entry| matches!(key, Value::Table(_) | Value::Foreign(_));
        if !document.entries.iter().any(has_no_order) {
            return Ok(Digests::default());
        }
        let foreign = document.foreign.iter().map(|value| {
            let content = match &value.content {
                Content::Bytes(bytes) => digest_bytes(bytes),
                Content::HostId(id) | Content::Outside(id) => *id,
            };
            mix(digest_bytes(value.class.as_bytes()), content)
        });
        let mut digests = Digests {
            strings: document.strings.iter().map(|string| digest_bytes(string)).collect(),
            foreign: foreign.collect(),
            classes: document.classes.iter().map(|class| digest_bytes(&class.paths[0])).collect(),
            tables: vec![0; document.tables.len()],
        };
        for (number, owner) in (1..).zip(&document.owners) {
            owner.storage.iter().for_each(|table| digests.add(Value::Table(*table), number));
        }
        for _ in 0..ROUNDS {
            allowance.take(0, document.entries.len() + document.tables.len())?;
            let mut next = digests.clone();
            let mut spread = |holder: Value, entries: &[Entry]| {
                for &(key, value) in entries {
                    let [h, k, v] = [holder, key, value].map(|part| digests.of_value(part));
                    let entry = mix(mix(h, k), v);
                    for (role, part) in (0..).zip([holder, key, value]) {
                        next.add(part, mix(entry, role));
                    }
                }
            };
            for (position, object) in document.objects.iter().enumerate() {
                spread(Value::Object(position), &document.entries[object.attributes.clone()]);
            }
            for (position, table) in document.tables.iter().enumerate() {
                let holder = Value::Table(position);
                spread(holder, &document.entries[table.entries.clone()]);
                if let TableKind::Instance { metatable, private } = &table.kind {
                    spread(holder, &[(holder, *metatable)]);
                    spread(holder, &document.entries[private.clone()]);
                }
            }
            digests = next;
        }
        Ok(digests)
    }

    /// A sum is the same in any order.
    fn add(&mut self, to: Value, amount: u64) {
        let digest = match to {
            Value::Table(position) => &mut self.tables[position],
            Value::Foreign(position) => &mut self.foreign[position],
            _ => return,
        };
        *digest = digest.wrapping_add(amount);
    }

    fn of_value(&self, value: Value) -> u64 {
        let content = match value {
            Value::Boolean(truth) => truth.into(),
            Value::Number(n) if n.is_nan() => u64::MAX,
            Value::Number(n) => n.to_bits(),
            Value::Object(position) => position as u64,
            Value::String(position) => self.strings[position],
            Value::Foreign(position) => self.foreign[position],
            Value::Class(position) => self.classes[position],
            Value::Table(position) => self.tables[position],
        };
        mix(rank(value).into(), content)
    }
}
