//! Catches the errors of handlers, and reports them with the name of the handler.

use crate::convert::Truthy;
use crate::engine::sink::{ErrorSink, Failure};
use crate::engine::tasks::Tasks;
use crate::engine::util::{lock, truncated};
use crate::{Error, ErrorKind, Local, Owner, Result, Scope, Table, Type};
use std::sync::{Arc, Mutex, MutexGuard};

/// Names in a report come from scripts, so they are cut to this many bytes.
const MAX_NAME: usize = 100;

/// All that Lua says of a memory error.
const NO_MEMORY: &[u8] = b"not enough memory";

/// A string or a number as text. It runs no script.
fn label(s: &mut Scope<'_>, value: Local<'_>) -> Result<Option<String>> {
    Ok(match s.type_of(value)? {
        Type::String => Some(truncated(s.read(value)?, MAX_NAME)),
        Type::Number => Some(s.read::<f64>(value)?.to_string()),
        _ => None,
    })
}

/// What `describe` in `calls.lua` returns: the kind of handler (such as `hook`), its name, its
/// object's name and serial number, its mod, and whether it has been switched off.
pub(super) type Described<'a> =
    (Option<&'a [u8]>, Local<'a>, Local<'a>, Option<u64>, Option<Owner>, Truthy);

/// A handler that has failed.
#[derive(Clone)]
pub(super) struct FailedHandler {
    event: String,
    object: Option<String>,
    owner: Owner,
    /// Whether it has been switched off for running away.
    pub(super) is_off: bool,
}

impl FailedHandler {
    pub(super) fn new(
        s: &mut Scope<'_>,
        described: Described<'_>,
    ) -> Result<Option<FailedHandler>> {
        let (word, name, owner, serial, of_mod, Truthy(is_off)) = described;
        let Some(word) = word.map(|word| truncated(word, MAX_NAME)) else { return Ok(None) };
        let event = label(s, name)?.map_or(word.clone(), |name| format!("{word} '{name}'"));
        let object = label(s, owner)?.map(|owner| match serial {
            Some(serial) => format!("{owner} #{serial}"),
            None => format!("'{owner}'"),
        });
        Ok(Some(FailedHandler { event, object, owner: of_mod.unwrap_or(Owner::GAME), is_off }))
    }

    pub(super) fn failure(self, s: &mut Scope<'_>, error: Error) -> Failure {
        let failure = Failure::new(self.event, error).of_owner(s, self.owner);
        match self.object {
            Some(object) => failure.with_object(object),
            None => failure,
        }
    }
}

/// Why the last handler failed, with the traceback.
#[derive(Clone, Default)]
struct Caught(Arc<Mutex<Cause>>);

#[derive(Default)]
struct Cause {
    error: Option<Error>,
    /// Whether an owner has passed its own budget.
    is_overrun: bool,
}

impl Caught {
    /// An overrun skips the message handler, so it is fetched here.
    fn cause(&self, s: &mut Scope<'_>) -> MutexGuard<'_, Cause> {
        let overrun = s.take_overrun();
        let mut cause = lock(&self.0);
        if overrun.is_some() {
            *cause = Cause { error: overrun, is_overrun: true };
        }
        cause
    }

    /// The error that belongs to the Lua value `thrown`, and whether it is an overrun. Running out
    /// of memory skips the message handler too.
    fn take(&self, s: &mut Scope<'_>, thrown: Local<'_>) -> (Error, bool) {
        let Cause { error, is_overrun } = std::mem::take(&mut *self.cause(s));
        match (error, s.read::<&[u8]>(thrown)) {
            (_, Ok(NO_MEMORY)) => {
                let error = s.memory_error();
                let blamed = error.owner().unwrap_or(s.last_thrower());
                (error.with_owner(blamed), false)
            }
            (Some(error), _) => (error, is_overrun),
            (None, text) => {
                (Error::new(ErrorKind::Runtime, text.unwrap_or(b"unknown error")), false)
            }
        }
    }
}

/// Adds `protected`, `overrun`, `report` and `rethrow` to the table `host`.
pub(super) fn add_host_functions(
    s: &mut Scope<'_>,
    host: Local<'_, Table>,
    sink: &ErrorSink,
    tasks: &Tasks,
) -> Result<()> {
    let caught = Caught::default();
    let last = caught.clone();
    let protected = s.create_pcall_as(move |error| {
        *lock(&last.0) = Cause { error: Some(error), is_overrun: false };
    })?;
    s.raw_set(host, "protected", protected)?;

    // After `protected` has failed: the owner whose own budget has ended it, if any.
    let last = caught.clone();
    let overrun = s.create_function(move |s: &mut Scope| {
        let cause = last.cause(s);
        cause.error.as_ref().filter(|_| cause.is_overrun).and_then(Error::owner)
    })?;
    s.raw_set(host, "overrun", overrun)?;

    let (last, sink, tasks) = (caught.clone(), sink.clone(), tasks.clone());
    let report = s.create_function(
        move |s: &mut Scope,
              thrown: Local,
              word: &[u8],
              name: Local,
              object: Local,
              serial: Option<u64>,
              owner: Option<Owner>,
              is_off: Option<bool>| {
            let ((error, is_overrun), is_off) = (last.take(s, thrown), is_off == Some(true));
            let cost = error.message_bytes().len() / 8;
            let described = (Some(word), name, object, serial, owner, Truthy(is_off));
            if let Some(handler) = FailedHandler::new(s, described)? {
                let failure = handler.failure(s, error);
                if is_overrun {
                    tasks.set_blamed(failure.clone());
                }
                sink.report(if is_off { failure.with_context("switched off") } else { failure });
            }
            s.charge(cost)
        },
    )?;
    s.raw_set(host, "report", report)?;

    let rethrow = move |s: &mut Scope, thrown: Local| {
        // Who is to blame for a lack of memory is left for whoever catches it next.
        Err::<(), _>(match s.read::<&[u8]>(thrown) {
            Ok(NO_MEMORY) => Error::new(ErrorKind::Memory, NO_MEMORY),
            _ => caught.take(s, thrown).0,
        })
    };
    let rethrow = s.create_function(rethrow)?;
    s.raw_set(host, "rethrow", rethrow)
}
