//! The Rust functions that the Lua modules of this folder call.

use super::classes::kind_of_table;
use crate::convert::Rest;
use crate::engine::handlers::Dispatcher;
use crate::engine::objects::{copy_attributes, replace_attributes};
use crate::engine::tasks::Tasks;
use crate::{Error, Function, Local, Owner, Reply, Result, Scope, Table, Variadic};

pub(super) fn add(s: &mut Scope<'_>, dispatcher: &Dispatcher, tasks: &Tasks) -> Result<()> {
    let copy = |s: &mut Scope, object: Local<Table>| {
        let copy = copy_attributes(s, object)?;
        s.reply(copy)
    };
    dispatcher.add_host_function(s, "copy_attributes", copy)?;
    dispatcher.add_host_function(s, "replace_attributes", replace_attributes)?;
    dispatcher.add_host_function(s, "kind_of_table", kind_of_table)?;
    dispatcher.add_host_function(s, "place_of", place_of)?;
    dispatcher.add_host_function(s, "top_levels", |s: &mut Scope| s.running_chunks())?;
    let scheduler = tasks.clone();
    dispatcher.add_host_function(s, "frame_count", move || scheduler.clock().1)?;
    let hashes = |s: &mut Scope, function: Local<Function>| s.function_hashes(function);
    dispatcher.add_host_function(s, "hashes_of", hashes)?;
    let flag = |s: &mut Scope, set: Local<Table>, than: Local<Table>| s.flag_newer(set, than);
    dispatcher.add_host_function(s, "flag_newer", flag)?;
    dispatcher.add_host_function(s, "upvalues_of", upvalues_of)?;

    let watch = |s: &mut Scope, table: Local<Table>, is_on: bool| s.watch_stores(table, is_on);
    dispatcher.add_host_function(s, "watch_stores", watch)?;
    let log = |s: &mut Scope, log: Local<Table>, copies: bool| s.log_stores(log, copies);
    dispatcher.add_host_function(s, "log_stores", log)?;
    dispatcher.add_host_function(s, "attempt", attempt)?;
    let aside = |s: &mut Scope, work: Local<Function>, arguments: Variadic<Local>| {
        s.outside_budgets(None, |s| s.call::<()>(work, arguments))
    };
    dispatcher.add_host_function(s, "aside", aside)?;
    add_for_signals(s, dispatcher, tasks)?;
    add_for_tasks(s, dispatcher, tasks)
}

fn add_for_signals(s: &mut Scope<'_>, dispatcher: &Dispatcher, tasks: &Tasks) -> Result<()> {
    let s = &mut *s.scope();
    let core = s.recording_library()?;
    for name in ["instructions", "waiting_calls"] {
        let function: Local = s.raw_get(core, name)?;
        s.raw_set(dispatcher.host(), name, function)?;
    }
    dispatcher.add_host_function(s, "variables_of", variables_of)?;

    let scheduler = tasks.clone();
    let gate = move |s: &mut Scope, gate: Option<Local<Function>>| scheduler.set_gate(s, gate);
    dispatcher.add_host_function(s, "set_signal_gate", gate)?;

    let scheduler = tasks.clone();
    let waiting = move |s: &mut Scope, name: Option<Local>| scheduler.waiting_for(s, name);
    dispatcher.add_host_function(s, "tasks_waiting_for", waiting)?;

    let scheduler = tasks.clone();
    let wait = move |s: &mut Scope, id: u64| match scheduler.signal_wait(id) {
        Some(wait) => s.reply(wait),
        None => s.reply(()),
    };
    dispatcher.add_host_function(s, "signal_wait", wait)?;

    let scheduler = tasks.clone();
    let signal = move |s: &mut Scope, id: u64, name: Local, values: Rest| {
        scheduler.signal_one(s, id, name, &values)
    };
    dispatcher.add_host_function(s, "signal_task", signal)?;

    let scheduler = tasks.clone();
    let hurry = move |s: &mut Scope, id: u64| scheduler.hurry(s, id);
    dispatcher.add_host_function(s, "hurry_task", hurry)?;

    let scheduler = tasks.clone();
    let shift =
        move |s: &mut Scope, id: u64, old: Local, new: Local| scheduler.move_wait(s, id, old, new);
    dispatcher.add_host_function(s, "move_wait", shift)
}

/// Calls a function, and undoes all that it has done unless it gives `true`.
fn attempt(s: &mut Scope<'_>, work: Local<'_, Function>) -> Result<()> {
    let mut is_refused = false;
    let outcome = s.atomically(|s| {
        is_refused = !s.call::<bool>(work, ())?;
        if is_refused { Err(Error::host("refused")) } else { Ok(()) }
    });
    if is_refused { Ok(()) } else { outcome }
}

fn add_for_tasks(s: &mut Scope<'_>, dispatcher: &Dispatcher, tasks: &Tasks) -> Result<()> {
    let scheduler = tasks.clone();
    dispatcher.add_host_function(s, "last_task", move || scheduler.last_id())?;

    let scheduler = tasks.clone();
    let between = move |s: &mut Scope, after: u64, last: u64| scheduler.cancel_ids(s, after, last);
    dispatcher.add_host_function(s, "cancel_tasks_between", between)?;

    let scheduler = tasks.clone();
    let describe = move |s: &mut Scope, id: u64| -> Result<Option<String>> {
        Ok(scheduler.list_of(s, vec![id])?.first().map(ToString::to_string))
    };
    dispatcher.add_host_function(s, "describe_task", describe)?;

    let scheduler = tasks.clone();
    let threads = move |only: Option<Owner>| scheduler.threads(only);
    dispatcher.add_host_function(s, "task_threads", threads)?;

    let tasks = tasks.clone();
    let replaced =
        move |s: &mut Scope, owner: Local, last_old: u64| tasks.cancel_replaced(s, owner, last_old);
    dispatcher.add_host_function(s, "cancel_replaced_tasks", replaced)
}

/// A table of a function's upvalues, by their names.
fn upvalues_of(s: &mut Scope<'_>, function: Local<'_, Function>) -> Result<Reply> {
    let table = s.create_table()?;
    for upvalue in s.upvalues(function)? {
        s.raw_set(table, upvalue.name, upvalue.value)?;
    }
    s.reply(table)
}

/// A function's globals, and a table of its upvalues by their positions from 0.
fn variables_of(s: &mut Scope<'_>, function: Local<'_, Function>) -> Result<Reply> {
    let (globals, table) = (s.environment(function)?, s.create_table()?);
    for (index, upvalue) in s.upvalues(function)?.into_iter().enumerate() {
        s.raw_set(table, index, upvalue.value)?;
    }
    s.reply((globals, table))
}

/// Whose a function is, and where it is defined, unless it has no lines.
fn place_of(s: &mut Scope<'_>, function: Local<'_, Function>) -> Result<Option<String>> {
    let owner = s.owner_of(function)?.index();
    let place = s.defined_at(function)?.filter(|place| !place.file.starts_with("[engine "));
    Ok(place.map(|place| format!("{owner} {place}")))
}
