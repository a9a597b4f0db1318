//! The Rust functions that all of the engine's Lua modules can call, as fields of the table `host`.
//! A part adds the functions that only it needs itself.

use super::{errors, owners};
use crate::engine::sink::ErrorSink;
use crate::engine::tasks::Tasks;
use crate::{Local, Reply, Result, Scope, Table, Type};

/// Makes the table `host`.
pub(super) fn create<'s>(
    s: &mut Scope<'s>,
    sink: &ErrorSink,
    tasks: &Tasks,
    engine: &str,
) -> Result<Local<'s, Table>> {
    let host = s.create_table()?;
    errors::add_host_functions(s, host, sink, tasks)?;
    owners::add_host_functions(s, host)?;
    // A keyed object can be checked only while its world is lent. Otherwise it counts as alive.
    let is_alive = |s: &mut Scope, object: Local| s.is_alive(object).unwrap_or(true);
    let engine = engine.to_owned();
    let name = move |s: &mut Scope, environment: Local<Table>, name: &str, function: Local| {
        s.name_value_in(environment, &format!("{engine}.{name}"), function)
    };
    let functions = [
        ("name", s.create_function(name)?),
        ("accelerate", s.create_accelerator()?),
        ("address", s.create_function(|s: &mut Scope, value: Local| s.address(value))?),
        ("hidden", s.create_function(hidden)?),
        ("is_alive", s.create_function(is_alive)?),
        ("make_private", s.create_function(|s: &mut Scope, table: Local| s.make_private(table))?),
    ];
    functions.into_iter().try_for_each(|(name, function)| s.raw_set(host, name, function))?;
    Ok(host)
}

/// What a table's metatable has under `key`, even if scripts cannot get that metatable.
fn hidden(s: &mut Scope<'_>, value: Local<'_>, key: Local<'_>) -> Result<Reply> {
    let metatable = if s.type_of(value)? == Type::Table { s.metatable(value)? } else { None };
    let found = metatable.map(|metatable| s.raw_get::<Local>(metatable, key)).transpose()?;
    s.reply(found)
}
