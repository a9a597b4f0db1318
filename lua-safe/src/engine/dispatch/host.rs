//! What the Lua side asks of Rust.

use super::callers;
use crate::convert::Truthy;
use crate::engine::{ErrorSink, Failure, Resources, Tasks};
use crate::{
    Error, ErrorKind, Function, Local, Owned, Reply, Result, Scope, Table, Type, Variadic,
};
use std::sync::{Arc, Mutex, PoisonError};

/// Scripts choose the names in a report.
const MAX_NAME: usize = 100;

fn clipped(name: &[u8]) -> String {
    String::from_utf8_lossy(&name[..name.len().min(MAX_NAME)]).into_owned()
}

/// A string or a number as text. It runs no script.
fn label(s: &mut Scope<'_>, value: Local<'_>) -> Result<Option<String>> {
    Ok(match s.type_of(value)? {
        Type::String => Some(clipped(s.read(value)?)),
        Type::Number => Some(s.read::<f64>(value)?.to_string()),
        _ => None,
    })
}

/// What `describe` in `calls.lua` gives: a word, a name, whose it is, a serial, an environment, and
/// whether it can be switched off.
type Described<'a> =
    (Option<&'a [u8]>, Local<'a>, Local<'a>, Option<u64>, Option<Local<'a, Table>>, Truthy);

/// A handler that has failed.
#[derive(Clone)]
pub(super) struct Culprit {
    event: String,
    object: Option<String>,
    environment: Option<Owned<Table>>,
    /// Whether running away has switched it off.
    pub(super) is_off: bool,
}

impl Culprit {
    pub(super) fn new(s: &mut Scope<'_>, described: Described<'_>) -> Result<Option<Culprit>> {
        let (word, name, owner, serial, environment, Truthy(is_off)) = described;
        let Some(word) = word.map(clipped) else { return Ok(None) };
        let environment = environment.and_then(|environment| s.keep(environment).ok());
        let event = label(s, name)?.map_or(word.clone(), |name| format!("{word} '{name}'"));
        let object = label(s, owner)?.map(|owner| match serial {
            Some(serial) => format!("{owner} #{serial}"),
            None => format!("'{owner}'"),
        });
        Ok(Some(Culprit { event, object, environment, is_off }))
    }

    pub(super) fn failure(self, s: &Scope<'_>, error: Error) -> Failure {
        let failure = Failure::new(self.event, error).in_environment(s, self.environment);
        match self.object {
            Some(object) => failure.with_object(object),
            None => failure,
        }
    }

    pub(super) fn as_runaway(&self) -> String {
        let object = self.object.as_ref().map(|object| format!(" of {object}")).unwrap_or_default();
        let fate = if self.is_off { ", and is switched off" } else { "" };
        format!("{}{object} ran away{fate}", self.event)
    }
}

/// The last error that a handler raised, with its traceback.
#[derive(Clone, Default)]
struct Caught(Arc<Mutex<Option<Error>>>);

impl Caught {
    fn replace(&self, error: Option<Error>) -> Option<Error> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), error)
    }

    /// The error that `thrown` stands for. Some kinds pass no message handler.
    fn take(&self, s: &mut Scope<'_>, thrown: Local<'_>) -> Error {
        match (self.replace(None), s.read::<&[u8]>(thrown)) {
            (_, Ok(text @ b"not enough memory")) => Error::new(ErrorKind::Memory, text),
            (Some(error), _) => error,
            (None, text) => Error::new(ErrorKind::Runtime, text.unwrap_or(b"unknown error")),
        }
    }
}

/// The table that the modules know as `host`.
pub(super) fn functions<'s>(
    s: &mut Scope<'s>,
    sink: &ErrorSink,
    tasks: &Tasks,
    resources: &Resources,
) -> Result<Local<'s, Table>> {
    let host = s.create_table()?;
    add_errors(s, host, sink)?;
    add_tasks(s, host, tasks)?;
    let reloadable = resources.clone();
    let once = move |s: &mut Scope, kind: &str, made: Local| match reloadable.reloader() {
        Some(reloader) => reloader.once(s, kind, |s| s.read(made)).and_then(|kept| s.reply(kept)),
        None => s.reply(made),
    };
    let sources = resources.clone();
    // Reading a missing one gives the error that lists where it was looked for.
    let check_file = move |s: &mut Scope, environment: Local<Table>, file: &str| {
        let sources = sources.for_file_of(s, environment, file)?;
        if sources.exists(s, file)? { Ok(()) } else { sources.read(s, file).map(drop) }
    };
    let sources = resources.clone();
    let has_file = move |s: &mut Scope, environment: Local<Table>, file: &str| {
        sources.for_file_of(s, environment, file)?.exists(s, file)
    };
    let reloadable = resources.clone();
    let begin_aside = move |s: &mut Scope| {
        let end =
            reloadable.reloader().map_or(Ok(None), |reloader| reloader.aside_for_script(s))?;
        s.reply(end)
    };
    let resources = resources.clone();
    let run_file = move |s: &mut Scope, environment: Local<Table>, file: &str| {
        resources.for_file_of(s, environment, file)?.run_in(s, environment, file)
    };
    let functions = [
        ("check_file", s.create_function(check_file)?),
        ("has_file", s.create_function(has_file)?),
        ("run_file", s.create_function(run_file)?),
        ("begin_aside", s.create_function(begin_aside)?),
        ("once", s.create_function(once)?),
        ("budget_used", s.create_function(|s: &mut Scope| s.budget_used())?),
        ("empty_tables", s.create_function(empty_tables)?),
        ("hidden", s.create_function(hidden)?),
        ("replace_metatable", s.create_function(replace_metatable)?),
        // With its world not lent, a keyed object is taken to be there.
        (
            "is_alive",
            s.create_function(|s: &mut Scope, object: Local| s.is_alive(object).unwrap_or(true))?,
        ),
        ("calling_mod", s.create_function(callers::calling_mod)?),
        ("calling_environment", s.create_function(callers::calling_environment)?),
        ("calling_object", s.create_function(callers::calling_object)?),
        ("keeping_caller", s.create_function(callers::keeping_caller)?),
        ("top_level_file", s.create_function(callers::top_level_file)?),
    ];
    functions.into_iter().try_for_each(|(name, function)| s.raw_set(host, name, function))?;
    super::events::add_host_functions(s, host)?;
    Ok(host)
}

fn add_errors(s: &mut Scope<'_>, host: Local<'_, Table>, sink: &ErrorSink) -> Result<()> {
    let caught = Caught::default();
    let last = caught.clone();
    let protected = s.create_pcall(move |error| drop(last.replace(Some(error))))?;
    s.raw_set(host, "protected", protected)?;

    let (last, sink) = (caught.clone(), sink.clone());
    let report = s.create_function(
        move |s: &mut Scope,
              thrown: Local,
              word: &[u8],
              name: Local,
              owner: Local,
              serial: Option<u64>,
              environment: Option<Local<Table>>| {
            let error = last.take(s, thrown);
            s.charge(error.message_bytes().len() / 8)?;
            let described = (Some(word), name, owner, serial, environment, Truthy(false));
            if let Some(culprit) = Culprit::new(s, described)? {
                sink.report(culprit.failure(s, error));
            }
            Ok(())
        },
    )?;
    s.raw_set(host, "report", report)?;

    let rethrow = move |s: &mut Scope, thrown: Local| Err::<(), _>(caught.take(s, thrown));
    let rethrow = s.create_function(rethrow)?;
    s.raw_set(host, "rethrow", rethrow)
}

fn add_tasks(s: &mut Scope<'_>, host: Local<'_, Table>, tasks: &Tasks) -> Result<()> {
    let scheduler = tasks.clone();
    let cancel =
        s.create_function(move |s: &mut Scope, owner: Local| scheduler.cancel_owned(s, owner))?;
    s.raw_set(host, "cancel_tasks", cancel)?;

    let tasks = tasks.clone();
    let start = s.create_function(
        move |s: &mut Scope, owner: Local, body: Local<Function>, arguments: Variadic<Local>| {
            let task = tasks.start_owned(s, owner, body, arguments)?;
            let handle = tasks.script_handle(s, &task)?;
            s.reply(handle)
        },
    )?;
    s.raw_set(host, "start_task", start)
}

/// A list of new tables with room for `fields` each. The first to be made is its last.
fn empty_tables(s: &mut Scope<'_>, count: usize, fields: usize) -> Result<Reply> {
    s.charge(count * fields)?;
    let list = s.create_table_with_capacity(count, 0)?;
    for index in (1..=count).rev() {
        let s = &mut *s.scope();
        let table = s.create_table_with_capacity(0, fields)?;
        s.raw_set(list, index, table)?;
    }
    s.reply(list)
}

/// What a table's metatable has under `key`, even if scripts cannot get that metatable.
fn hidden(s: &mut Scope<'_>, value: Local<'_>, key: Local<'_>) -> Result<Reply> {
    let metatable = if s.type_of(value)? == Type::Table { s.metatable(value)? } else { None };
    let found = metatable.map(|metatable| s.raw_get::<Local>(metatable, key)).transpose()?;
    s.reply(found)
}

/// Gives a table the metatable `new` if it still has `expected`, and gives the one that it ends up with.
fn replace_metatable(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    expected: Local<'_, Table>,
    new: Local<'_, Table>,
) -> Result<Reply> {
    match s.metatable(table)? {
        Some(current) if !s.raw_equal(current, expected)? => s.reply(current),
        _ => s.set_metatable(table, new).and_then(|()| s.reply(new)),
    }
}
