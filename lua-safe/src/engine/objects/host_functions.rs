//! The Rust functions that the Lua modules of this folder call.

use crate::engine::handlers::Dispatcher;
use crate::engine::resources::Resources;
use crate::engine::tasks::Tasks;
use crate::{Function, Local, Owned, Reply, Result, Scope, Table, Variadic};

pub(super) fn add(
    s: &mut Scope<'_>,
    dispatcher: &Dispatcher,
    tasks: &Tasks,
    resources: &Resources,
) -> Result<()> {
    add_for_tasks(s, dispatcher, tasks)?;
    add_for_class_files(s, dispatcher, resources)?;
    let one = |s: &mut Scope, fields: usize| empty_table(s, fields).and_then(|it| s.reply(it));
    dispatcher.add_host_function(s, "empty_table", one)?;
    dispatcher.add_host_function(s, "empty_tables", empty_tables)
}

fn add_for_tasks(s: &mut Scope<'_>, dispatcher: &Dispatcher, tasks: &Tasks) -> Result<()> {
    let scheduler = tasks.clone();
    let cancel = move |s: &mut Scope, owner: Local| scheduler.cancel_owned(s, owner);
    dispatcher.add_host_function(s, "cancel_tasks", cancel)?;
    dispatcher.add_host_function(s, "find_receiver", find_receiver)?;
    dispatcher.add_host_function(s, "running_methods", running_methods)?;

    let scheduler = tasks.clone();
    let running_task = move || {
        let task = scheduler.running_task_object();
        (task.is_some(), task.flatten())
    };
    dispatcher.add_host_function(s, "running_task", running_task)?;

    let tasks = tasks.clone();
    let start =
        move |s: &mut Scope, owner: Local, body: Local<Function>, arguments: Variadic<Local>| {
            let task = tasks.start_owned(s, owner, body, arguments)?;
            let handle = tasks.script_handle(s, &task)?;
            s.reply(handle)
        };
    dispatcher.add_host_function(s, "start_task", start)
}

/// The first answer of `accept(function, object)`, for the running calls whose first argument is a
/// script object, innermost first.
fn find_receiver(s: &mut Scope<'_>, accept: Local<'_, Function>) -> Result<Reply> {
    let found = s.find_receiver(|s, function, object| {
        s.call::<Option<Owned<Table>>>(accept, (function, object))
    })?;
    s.reply(found)
}

/// The function and the object of each of those calls, innermost first.
fn running_methods(s: &mut Scope<'_>) -> Result<Reply> {
    const MOST_CALLS: usize = 32;
    let mut found: Vec<Local> = Vec::new();
    s.find_receiver(|s, function, object| {
        found.extend([s.read::<Local>(function)?, s.read(object)?]);
        Ok((found.len() == 2 * MOST_CALLS).then_some(()))
    })?;
    s.reply(Variadic(found))
}

fn add_for_class_files(
    s: &mut Scope<'_>,
    dispatcher: &Dispatcher,
    resources: &Resources,
) -> Result<()> {
    let sources = resources.clone();
    // Reading a missing file gives the error that lists where it was looked for.
    let check_file = move |s: &mut Scope, environment: Local<Table>, file: &str| {
        let sources = sources.for_file_of(s, environment, file)?;
        if sources.exists(s, file)? { Ok(()) } else { sources.read(s, file).map(drop) }
    };
    dispatcher.add_host_function(s, "check_file", check_file)?;

    let sources = resources.clone();
    let has_file = move |s: &mut Scope, environment: Local<Table>, file: &str| {
        sources.for_file_of(s, environment, file)?.exists(s, file)
    };
    dispatcher.add_host_function(s, "has_file", has_file)?;

    let sources = resources.clone();
    let run_file = move |s: &mut Scope, environment: Local<Table>, file: &str| {
        let result: Option<Local> =
            sources.for_file_of(s, environment, file)?.eval_in(s, environment, file)?;
        s.reply(result)
    };
    dispatcher.add_host_function(s, "run_file", run_file)
}

/// A new table for a script object.
fn empty_table<'s>(s: &mut Scope<'s>, fields: usize) -> Result<Local<'s, Table>> {
    let table = s.create_table_with_capacity(0, fields)?;
    s.mark_receiver(table).map(|()| table)
}

/// A list of new tables for script objects, with room for `fields` each. The first to be made is its last.
fn empty_tables(s: &mut Scope<'_>, count: usize, fields: usize) -> Result<Reply> {
    s.charge(count * fields)?;
    let list = s.create_table_with_capacity(count, 0)?;
    for index in (1..=count).rev() {
        let s = &mut *s.scope();
        let table = empty_table(s, fields)?;
        s.raw_set(list, index, table)?;
    }
    s.reply(list)
}
