//! Describes the path from a script object or a storage to a field that cannot be saved.

use super::format::{Document, Entry, Value};
use crate::{Error, ErrorKind, Result};
use std::collections::BTreeMap;

/// A longer path shows this many steps at each end.
const STEPS_AT_EACH_END: usize = 12;
const LONGEST_KEY: usize = 60;

/// An error lists this many fields, and counts the rest.
const MOST_FAULTS: usize = 10;

/// What cannot be saved.
#[derive(Default)]
pub(super) struct Faults {
    messages: Vec<String>,
    count: usize,
}

impl Faults {
    pub(super) fn add(&mut self, message: impl FnOnce() -> String) {
        self.count += 1;
        if self.count <= MOST_FAULTS {
            self.messages.push(message());
        }
    }

    pub(super) fn check(&mut self) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        self.messages.sort_unstable();
        if self.count > MOST_FAULTS {
            self.messages.push(format!("and {} more", self.count - MOST_FAULTS));
        }
        Err(Error::new(ErrorKind::Conversion, self.messages.join("; ")))
    }
}

/// How each table and object of a document was first reached.
#[derive(Default)]
pub(super) struct Paths {
    /// For each table, its holder and its key there.
    pub(super) holders: Vec<Entry>,
    /// The number of each object.
    pub(super) serials: Vec<u64>,
    /// Whose each table is that is a storage.
    pub(super) storages: BTreeMap<usize, String>,
}

/// Such as `loot[2].on_use of Chest #3`.
pub(super) fn describe(
    document: &Document<'_>,
    Paths { holders, serials, storages }: &Paths,
    mut holder: Value,
    key: Option<Value>,
) -> String {
    let (mut keys, mut storage) = (Vec::from_iter(key), None);
    while let Value::Table(table) = holder {
        storage = storages.get(&table);
        if storage.is_some() {
            break;
        }
        let (outer, key) = holders[table];
        keys.push(key);
        holder = outer;
    }
    let hidden = STEPS_AT_EACH_END..keys.len().saturating_sub(STEPS_AT_EACH_END);
    let mut path = String::new();
    for (depth, key) in keys.iter().rev().enumerate() {
        if !hidden.contains(&depth) {
            path += &step(document, serials, *key);
        } else if depth == hidden.start {
            path += &format!(" ({} more steps) ", hidden.len());
        }
    }
    if let Some(owner) = storage {
        return format!("storage{path} of {owner}");
    }
    match path.strip_prefix('.').unwrap_or(&path) {
        "" => name(document, serials, holder),
        path => format!("{path} of {}", name(document, serials, holder)),
    }
}

fn name(document: &Document<'_>, serials: &[u64], value: Value) -> String {
    match value {
        Value::Boolean(truth) => truth.to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(at) => {
            let key = &document.strings[at];
            let more = if key.len() > LONGEST_KEY { "..." } else { "" };
            format!("{:?}{more}", String::from_utf8_lossy(&key[..key.len().min(LONGEST_KEY)]))
        }
        Value::Table(_) => "a table".into(),
        Value::Class(_) => "a class".into(),
        Value::Object(at) => {
            format!("{} #{}", document.name(document.objects[at].class.name), serials[at])
        }
        Value::Foreign(at) => format!("a {}", document.foreign[at].class),
    }
}

fn step(document: &Document<'_>, serials: &[u64], key: Value) -> String {
    if let Value::String(at) = key
        && let text = &document.strings[at]
        && text.len() <= LONGEST_KEY
        && text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    {
        return format!(".{}", document.name(at));
    }
    format!("[{}]", name(document, serials, key))
}
