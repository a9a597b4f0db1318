//! The places in one table, function or coroutine that hold others. Nothing here runs a script.

use super::format::{digest_bytes, mix};
use crate::debug::CallFrame;
use crate::engine::util::for_each_entry;
use crate::{Function, Local, Result, Scope, Table, Thread, Type};

/// Where a value is held.
#[derive(Clone, Copy)]
pub(super) enum Place<'p> {
    Field(Local<'p, Table>, Local<'p>),
    Upvalue(Local<'p, Function>, usize, &'p str),
    Local(&'p CallFrame, usize, &'p str),
    Metatable,
    /// As a key, a function's globals, or a function that a coroutine is in.
    Other,
}

/// The words of the last two places.
pub(super) const METATABLE: u64 = 6;
pub(super) const OTHER: u64 = 7;

impl Place<'_> {
    /// A digest of its key or its name.
    pub(super) fn word(&self, s: &mut Scope<'_>) -> Result<u64> {
        match *self {
            Place::Field(_, key) => plain_digest(s, key),
            Place::Upvalue(.., name) | Place::Local(.., name) => Ok(digest_bytes(name.as_bytes())),
            Place::Metatable => Ok(METATABLE),
            Place::Other => Ok(OTHER),
        }
    }

    /// Whether it is a local of a top level that is taken from `storage`.
    pub(super) fn is_fetched(&self, s: &Scope<'_>) -> Result<bool> {
        let Place::Upvalue(function, index @ ..32, _) = *self else { return Ok(false) };
        Ok(s.fetched_upvalues(function)?.is_some_and(|bits| bits >> index & 1 == 1))
    }

    pub(super) fn name(&self, s: &mut Scope<'_>) -> Result<String> {
        match *self {
            Place::Field(_, key) if s.type_of(key)? == Type::String => s.to_string(key),
            Place::Upvalue(.., name) | Place::Local(.., name) => Ok(name.to_owned()),
            _ => Ok("?".to_owned()),
        }
    }

    pub(super) fn set(&self, s: &mut Scope<'_>, value: Local<'_, Table>) -> Result<()> {
        match *self {
            Place::Field(table, key) => s.raw_set(table, key, value),
            Place::Upvalue(function, index, _) => s.set_upvalue(function, index, value),
            Place::Local(frame, position, _) => s.set_local(frame, position, value),
            Place::Metatable | Place::Other => Ok(()),
        }
    }
}

/// A digest of a boolean, a number or a string. All other values have the same.
pub(super) fn plain_digest(s: &mut Scope<'_>, value: Local<'_>) -> Result<u64> {
    Ok(match s.type_of(value)? {
        Type::Boolean => 1 + u64::from(s.read::<bool>(value)?),
        Type::Number => match s.read::<f64>(value)? {
            number if number.is_nan() => 3,
            number => mix(4, number.to_bits()),
        },
        Type::String => digest_bytes(s.read::<&[u8]>(value)?),
        _ => 5,
    })
}

fn can_hold(s: &Scope<'_>, value: Local<'_>) -> Result<bool> {
    Ok(matches!(s.type_of(value)?, Type::Table | Type::Function | Type::Thread))
}

/// Shows `visit` each table, function and coroutine that `holder` has.
pub(super) fn for_each_reference(
    s: &mut Scope<'_>,
    holder: Local<'_>,
    mut visit: impl FnMut(&mut Scope<'_>, Place<'_>, Local<'_>) -> Result<()>,
) -> Result<()> {
    let s = &mut *s.scope();
    let mut show = |s: &mut Scope<'_>, place: Place<'_>, value: Local<'_>| {
        if can_hold(s, value)? { visit(s, place, value) } else { Ok(()) }
    };
    match s.type_of(holder)? {
        Type::Table => {
            let table: Local<Table> = s.read(holder)?;
            for_each_entry(s, table, |s, key, value| {
                show(s, Place::Other, key)?;
                show(s, Place::Field(table, key), value)
            })?;
            s.metatable(table)?.map_or(Ok(()), |it| show(s, Place::Metatable, it.any()))
        }
        Type::Function => {
            let function: Local<Function> = s.read(holder)?;
            for (index, upvalue) in s.upvalues(function)?.iter().enumerate() {
                show(s, Place::Upvalue(function, index, &upvalue.name), upvalue.value)?;
            }
            let globals = s.environment(function)?;
            show(s, Place::Other, globals.any())
        }
        _ => {
            let thread: Local<Thread> = s.read(holder)?;
            for level in 0.. {
                let s = &mut *s.scope();
                let Some(frame) = s.thread_frame_at(thread, level)? else { break };
                let Some(function) = s.function_of(&frame)? else { continue };
                if file_of(s, function)?.is_none() {
                    continue;
                }
                show(s, Place::Other, function.any())?;
                for (position, local) in s.locals(&frame)?.iter().enumerate() {
                    show(s, Place::Local(&frame, position, &local.name), local.value)?;
                }
            }
            Ok(())
        }
    }
}

/// The name of a function's file, if it is a script's. Only an `init.lua` has its folder, since a
/// game may be installed anywhere.
pub(super) fn file_of(s: &Scope<'_>, function: Local<'_, Function>) -> Result<Option<String>> {
    let place = s.defined_at(function)?.filter(|place| !place.file.starts_with("[engine "));
    Ok(place.map(|place| {
        let steps = if place.file.ends_with("init.lua") { 2 } else { 1 };
        Vec::from_iter(place.file.rsplit(['/', '\\']).take(steps)).join("/")
    }))
}
