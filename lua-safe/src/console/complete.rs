//! Completion of globals and fields. It reads tables raw, so it runs no script.

use crate::literals::is_name;
use crate::{Local, Result, Scope, Table, Type};

/// How many `__index` tables are followed, since they may form a ring.
const LONGEST_CHAIN: usize = 16;

/// What the last name of a text could become.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// The byte at which that name starts.
    pub start: usize,
    /// What could take its place, in order.
    pub names: Vec<String>,
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn complete<'s>(
    s: &mut Scope<'s>,
    globals: Local<'s, Table>,
    text: &str,
) -> Result<Completion> {
    let before = text.trim_end_matches(|c| is_name_part(c) || c == '.' || c == ':');
    let path = text[before.len()..].rsplit("..").next().unwrap_or_default();
    let mut names: Vec<&str> = path.split(['.', ':']).collect();
    let start = names.pop().unwrap_or_default();

    let mut value = globals.any();
    for name in names {
        let found = tables(s, value)?
            .into_iter()
            .find_map(|table| s.raw_get::<Option<Local>>(table, name).ok()?);
        let Some(found) = found else {
            return Ok(Completion { start: text.len() - start.len(), names: Vec::new() });
        };
        value = found;
    }
    let mut candidates = Vec::new();
    for table in tables(s, value)? {
        let mut entries = s.entries(table);
        loop {
            let mut s = s.scope();
            let Some((key, _)) = s.next::<Local, Local>(&mut entries)? else { break };
            candidates.extend(
                s.read::<String>(key)
                    .ok()
                    .filter(|key| is_name(key.as_bytes()) && key.starts_with(start)),
            );
        }
    }
    candidates.sort();
    candidates.dedup();
    Ok(Completion { start: text.len() - start.len(), names: candidates })
}

/// The tables in which indexing `value` looks.
fn tables<'s>(s: &mut Scope<'s>, mut value: Local<'s>) -> Result<Vec<Local<'s, Table>>> {
    let mut tables = Vec::new();
    for _ in 0..LONGEST_CHAIN {
        if s.type_of(value)? == Type::Table {
            tables.push(s.read(value)?);
        }
        let Ok(Some(metatable)) = s.metatable(value) else { break };
        value = s.raw_get(metatable, "__index")?;
    }
    Ok(tables)
}
