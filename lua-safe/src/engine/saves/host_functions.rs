//! The Rust functions that the Lua modules of this folder call.

use super::classes::kind_of_table;
use crate::engine::handlers::Dispatcher;
use crate::engine::objects::{copy_attributes, replace_attributes};
use crate::engine::tasks::Tasks;
use crate::{Function, Local, Reply, Result, Scope, Table};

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
    add_for_tasks(s, dispatcher, tasks)
}

fn add_for_tasks(s: &mut Scope<'_>, dispatcher: &Dispatcher, tasks: &Tasks) -> Result<()> {
    let scheduler = tasks.clone();
    dispatcher.add_host_function(s, "last_task", move || scheduler.last_id())?;

    let scheduler = tasks.clone();
    let between = move |s: &mut Scope, after: u64, last: u64| scheduler.cancel_ids(s, after, last);
    dispatcher.add_host_function(s, "cancel_tasks_between", between)?;

    let scheduler = tasks.clone();
    let pausing = move |s: &mut Scope, last_id: u64| -> Result<Vec<String>> {
        Ok(scheduler.list_pausing_since(s, last_id)?.iter().map(ToString::to_string).collect())
    };
    dispatcher.add_host_function(s, "tasks_pausing_since", pausing)?;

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

/// Whose a function is, and where it is defined, unless it has no lines.
fn place_of(s: &mut Scope<'_>, function: Local<'_, Function>) -> Result<Option<String>> {
    let owner = s.owner_of(function)?.index();
    let place = s.defined_at(function)?.filter(|place| !place.file.starts_with("[engine "));
    Ok(place.map(|place| format!("{owner} {place}")))
}
