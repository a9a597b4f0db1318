//! Inspects the call stack to find which mod, script object or file has called the engine.

use crate::debug::{CallFrame, CallKind};
use crate::{Function, Local, Owned, Reply, Result, Scope, Table, Variadic};

/// Finding a call takes time in proportion to its level.
const DEEPEST: u32 = 40;

fn is_engine(frame: &CallFrame) -> bool {
    frame.file().starts_with("[engine ")
}

/// Gives the first answer that `look` has for a call of a script, from the innermost outwards. It
/// ends where the engine has called a handler, since that acts for itself.
fn find_caller<'s, T>(
    s: &mut Scope<'s>,
    mut look: impl FnMut(&mut Scope<'s>, &CallFrame) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let mut is_under_protected = false;
    for level in 0..DEEPEST {
        s.charge(20)?;
        let Some(frame) = s.frame_at(level) else { break };
        if is_under_protected && is_engine(&frame) {
            break;
        }
        is_under_protected = frame.kind() == CallKind::Native && frame.name() == Some("protected");
        if !is_engine(&frame)
            && let Some(found) = look(s, &frame)?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The value that `mods` or `closed` has for the environment of the nearest caller that they know.
pub(super) fn calling_mod(
    s: &mut Scope<'_>,
    mods: Local<'_, Table>,
    closed: Local<'_, Table>,
) -> Result<Reply> {
    let found = find_caller(s, |s, frame| {
        let Some(function) = s.function_of(frame)? else { return Ok(None) };
        let environment = s.environment(function)?;
        Ok(s.raw_get::<Option<Local>>(mods, environment)?.or(s.raw_get(closed, environment)?))
    })?;
    s.reply(found)
}

/// The environment of the nearest caller.
pub(super) fn calling_environment(s: &mut Scope<'_>) -> Result<Reply> {
    let found = find_caller(s, |s, frame| {
        s.function_of(frame)?.map(|function| s.environment(function)).transpose()
    })?;
    s.reply(found)
}

/// Wraps a function that returns a boolean in a native function. A tail call to a native function
/// keeps the caller on the stack, where the functions above can find it.
pub(super) fn keeping_caller(s: &mut Scope<'_>, question: Owned<Function>) -> Result<Reply> {
    let wrapped = s.create_function(move |s: &mut Scope, arguments: Variadic<Local>| {
        s.call::<bool>(&question, arguments)
    })?;
    s.reply(wrapped)
}

/// The record of the nearest script object that is the `self` of a caller.
pub(super) fn calling_object(s: &mut Scope<'_>, records: Local<'_, Table>) -> Result<Reply> {
    let found = find_caller(s, |s, frame| {
        let locals = s.locals(frame)?;
        s.charge(locals.iter().map(|local| 4 + local.name.len() / 8).sum())?;
        let Some(own) = locals.first().filter(|first| first.name == "self") else {
            return Ok(None);
        };
        let Some(record) = s.raw_get::<Option<Local<Table>>>(records, own.value)? else {
            return Ok(None);
        };
        Ok(s.raw_get::<Option<Local>>(record, "class")?.map(|_| record))
    })?;
    s.reply(found)
}

/// The file whose top level is running.
pub(super) fn top_level_file(s: &mut Scope<'_>) -> Result<Option<String>> {
    find_caller(s, |_, frame| {
        let is_file = frame.kind() == CallKind::Chunk && !frame.file().starts_with("[string");
        Ok(is_file.then(|| frame.file().to_owned()))
    })
}
