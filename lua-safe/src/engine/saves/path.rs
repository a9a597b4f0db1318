//! Describes the path from a script object to a field that cannot be saved, for the error message.

use super::format::{Document, Entry, Value};

/// A longer path shows this many steps at each end.
const STEPS_AT_EACH_END: usize = 12;
const LONGEST_KEY: usize = 60;

/// Such as `loot[2].on_use of Chest #3`. `holders` has the holder and the key by which each table
/// was first reached, and `serials` the number of each object.
pub(super) fn describe(
    document: &Document<'_>,
    holders: &[Entry],
    serials: &[u64],
    mut holder: Value,
    key: Option<Value>,
) -> String {
    let mut keys = Vec::from_iter(key);
    while let Value::Table(table) = holder {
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
        Value::Object(at) => {
            format!("{} #{}", document.name(document.objects[at].class), serials[at])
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
