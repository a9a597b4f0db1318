//! Values as text. Nothing here runs a script's code.

use crate::literals::{is_name, quoted};
use crate::{Budget, Function, Local, Result, Scope, Table, Thread, ThreadStatus, Type};

/// How many bytes of a string are shown: in a table's preview, in a list of variables, and when the
/// user has asked for it.
const IN_PREVIEW: usize = 24;
pub(super) const IN_LIST: usize = 1000;
pub(super) const IN_FULL: usize = 1 << 20;
const PREVIEW_ENTRIES: usize = 5;

/// As `print` shows it, with 14 digits.
fn number(number: f64) -> String {
    let scientific = format!("{number:.13e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return scientific.to_lowercase();
    };
    match exponent.parse::<i32>().unwrap_or(0) {
        -4..14 => scientific.parse().unwrap_or(number).to_string(),
        exponent => {
            format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}

/// Reading a collection in a field as a table would give a copy.
pub(super) fn as_table<'s>(
    s: &mut Scope<'s>,
    value: Local<'_>,
) -> Result<Option<Local<'s, Table>>> {
    if s.type_of(value)? == Type::Table { s.read(value).map(Some) } else { Ok(None) }
}

/// The name of an object's class, or else what `type` gives.
pub(super) fn type_name(s: &Scope<'_>, value: Local<'_>) -> Result<String> {
    Ok(s.class_name(value)?.map_or(s.type_of(value)?.to_string(), str::to_owned))
}

/// One line for a value. The host's code that describes an object gets `budget`.
pub(super) fn describe(
    s: &mut Scope<'_>,
    value: Local<'_>,
    most: usize,
    budget: Budget,
) -> Result<String> {
    let s = &mut *s.scope();
    Ok(match s.type_of(value)? {
        Type::Table => {
            let table = s.read(value)?;
            preview(s, table)?
        }
        Type::Function => {
            let function: Local<Function> = s.read(value)?;
            s.defined_at(function)?
                .map_or("function (native)".into(), |at| format!("function at {at}"))
        }
        Type::Thread => {
            let thread: Local<Thread> = s.read(value)?;
            let status = match s.thread_status(thread)? {
                ThreadStatus::Suspended => "suspended",
                ThreadStatus::Running => "running",
                ThreadStatus::Normal => "normal",
                ThreadStatus::Dead => "dead",
            };
            format!("coroutine ({status})")
        }
        Type::UserData if s.class_name(value)?.is_some() => {
            let text = s.without_scripts(budget, |s| s.to_string(value));
            text.map(|text| text.chars().take(most).collect()).or_else(|_| type_name(s, value))?
        }
        _ => brief(s, value, most)?,
    })
}

/// A value without what it holds.
fn brief(s: &mut Scope<'_>, value: Local<'_>, most: usize) -> Result<String> {
    Ok(match s.type_of(value)? {
        Type::Boolean => s.read::<bool>(value)?.to_string(),
        Type::Number => number(s.read(value)?),
        Type::String => quoted(s.read(value)?, most),
        Type::Table => "{...}".into(),
        _ => type_name(s, value)?,
    })
}

/// A key as a table constructor has it: `name`, `[1]` or `["two words"]`.
pub(super) fn key_name(s: &mut Scope<'_>, key: Local<'_>, most: usize) -> Result<String> {
    Ok(match s.type_of(key)? {
        Type::String => match s.read::<&[u8]>(key)? {
            name if name.len() <= most && is_name(name) => {
                String::from_utf8_lossy(name).into_owned()
            }
            other => format!("[{}]", quoted(other, most)),
        },
        // With all its digits, or two keys could look the same.
        Type::Number => {
            format!("[{}]", format!("{:?}", s.read::<f64>(key)?).trim_end_matches(".0"))
        }
        Type::Boolean => format!("[{}]", brief(s, key, most)?),
        _ => format!("[{}: {:#x}]", type_name(s, key)?, s.address(key)?),
    })
}

fn preview(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<String> {
    let (mut entries, mut parts, mut items) = (s.entries(table), Vec::new(), 0);
    while let Some((key, value)) = s.next::<Local, Local>(&mut entries)? {
        let value = brief(s, value, IN_PREVIEW)?;
        if parts.len() == PREVIEW_ENTRIES {
            parts.push("...".to_owned());
            break;
        } else if s.type_of(key)? == Type::Number && s.read::<f64>(key)? == f64::from(items + 1) {
            items += 1;
            parts.push(value);
        } else {
            parts.push(format!("{} = {value}", key_name(s, key, IN_PREVIEW)?));
        }
    }
    Ok(format!("{{{}}}", parts.join(", ")))
}
