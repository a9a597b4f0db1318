//! Catches the errors of handlers, and reports them with the name of the handler.

use crate::convert::Truthy;
use crate::engine::sink::{ErrorSink, Failure};
use crate::engine::util::{lock, truncated};
use crate::{Error, ErrorKind, Local, Owned, Result, Scope, Table, Type};
use std::sync::{Arc, Mutex};

/// Names in a report come from scripts, so they are cut to this many bytes.
const MAX_NAME: usize = 100;

/// A string or a number as text. It runs no script.
fn label(s: &mut Scope<'_>, value: Local<'_>) -> Result<Option<String>> {
    Ok(match s.type_of(value)? {
        Type::String => Some(truncated(s.read(value)?, MAX_NAME)),
        Type::Number => Some(s.read::<f64>(value)?.to_string()),
        _ => None,
    })
}

/// What `describe` in `calls.lua` returns: the kind of handler (such as `hook`), its name, its
/// owner's name and serial number, its environment, and whether it can be switched off.
pub(super) type Described<'a> =
    (Option<&'a [u8]>, Local<'a>, Local<'a>, Option<u64>, Option<Local<'a, Table>>, Truthy);

/// A handler that has failed.
#[derive(Clone)]
pub(super) struct FailedHandler {
    event: String,
    object: Option<String>,
    environment: Option<Owned<Table>>,
    /// Whether it has been switched off for running away.
    pub(super) is_off: bool,
}

impl FailedHandler {
    pub(super) fn new(
        s: &mut Scope<'_>,
        described: Described<'_>,
    ) -> Result<Option<FailedHandler>> {
        let (word, name, owner, serial, environment, Truthy(is_off)) = described;
        let Some(word) = word.map(|word| truncated(word, MAX_NAME)) else { return Ok(None) };
        let environment = environment.and_then(|environment| s.keep(environment).ok());
        let event = label(s, name)?.map_or(word.clone(), |name| format!("{word} '{name}'"));
        let object = label(s, owner)?.map(|owner| match serial {
            Some(serial) => format!("{owner} #{serial}"),
            None => format!("'{owner}'"),
        });
        Ok(Some(FailedHandler { event, object, environment, is_off }))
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
        let outcome = if self.is_off { ", and is switched off" } else { "" };
        format!("{}{object} ran away{outcome}", self.event)
    }
}

/// The last error that a handler raised, with its traceback.
#[derive(Clone, Default)]
struct Caught(Arc<Mutex<Option<Error>>>);

impl Caught {
    fn replace(&self, error: Option<Error>) -> Option<Error> {
        std::mem::replace(&mut lock(&self.0), error)
    }

    /// The error that belongs to the Lua value `thrown`. Some errors, such as running out of
    /// memory, skip the message handler, and so have not been recorded.
    fn take(&self, s: &mut Scope<'_>, thrown: Local<'_>) -> Error {
        match (self.replace(None), s.read::<&[u8]>(thrown)) {
            (_, Ok(text @ b"not enough memory")) => Error::new(ErrorKind::Memory, text),
            (Some(error), _) => error,
            (None, text) => Error::new(ErrorKind::Runtime, text.unwrap_or(b"unknown error")),
        }
    }
}

/// Adds `protected`, `report` and `rethrow` to the table `host`.
pub(super) fn add_host_functions(
    s: &mut Scope<'_>,
    host: Local<'_, Table>,
    sink: &ErrorSink,
) -> Result<()> {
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
            if let Some(handler) = FailedHandler::new(s, described)? {
                sink.report(handler.failure(s, error));
            }
            Ok(())
        },
    )?;
    s.raw_set(host, "report", report)?;

    let rethrow = move |s: &mut Scope, thrown: Local| Err::<(), _>(caught.take(s, thrown));
    let rethrow = s.create_function(rethrow)?;
    s.raw_set(host, "rethrow", rethrow)
}
