//! Where the errors of handlers and tasks go.

use crate::engine::util::{digest, lock};
use crate::{Error, Owned, Scope, Table};
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

/// How many different messages from one line are passed on before only counts are.
const MESSAGES_PER_PLACE: usize = 5;
/// Scripts can fail in any number of places, so to bound the memory, all places beyond this many
/// count as one.
const MAX_PLACES: usize = 1024;
const FIRST_REMINDER: u64 = 100;

/// An error that did not stop the frame, with what was going on.
///
/// `{}` shows one line, and `{:#}` adds the traceback.
#[derive(Clone, Debug)]
pub struct Failure {
    error: Error,
    event: String,
    object: Option<String>,
    /// The environment, and its address.
    environment: Option<(Owned<Table>, usize)>,
    count: u64,
}

impl Failure {
    /// `event` says what was going on, in words that follow "in": `"hook 'Hit'"`, `"Update"`.
    pub fn new(event: impl Into<String>, error: Error) -> Failure {
        Failure { error, event: event.into(), object: None, environment: None, count: 1 }
    }

    /// Names the object that the failed code belongs to, such as `"Rotator #3"`.
    #[must_use]
    pub fn with_object(mut self, object: impl Into<String>) -> Failure {
        self.object = Some(object.into());
        self
    }

    pub(super) fn in_environment(
        mut self,
        s: &Scope<'_>,
        environment: Option<Owned<Table>>,
    ) -> Failure {
        self.environment =
            environment.and_then(|it| s.address(&it).ok().map(|address| (it, address)));
        self
    }

    /// The error, with its file, line and traceback.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// What was going on.
    pub fn event(&self) -> &str {
        &self.event
    }

    /// The object that the failed code belongs to.
    pub fn object(&self) -> Option<&str> {
        self.object.as_deref()
    }

    /// The globals, or the environment of the mod, that the failed handler, object, task or file
    /// belongs to.
    pub fn environment(&self) -> Option<&Owned<Table>> {
        self.environment.as_ref().map(|(environment, _)| environment)
    }

    /// How often this line has failed in this event so far.
    pub fn count(&self) -> u64 {
        self.count
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {}", self.event)?;
        if let Some(object) = &self.object {
            write!(f, " of {object}")?;
        }
        if self.count >= FIRST_REMINDER {
            write!(f, " ({} times so far)", self.count)?;
        }
        f.write_str(": ")?;
        fmt::Display::fmt(&self.error, f)
    }
}

/// Takes the errors that do not stop a frame. Clones share one destination, which by default is
/// `log::error!`.
///
/// A line that keeps failing in one event and mod does not flood it. Each of its first five different
/// messages is passed on once, and after that its 100th failure, its 1,000th, and so on.
///
/// ```
/// use lua_safe::engine::{ErrorSink, Failure};
///
/// let (sender, failures) = std::sync::mpsc::channel();
/// let sink = ErrorSink::new(move |failure| drop(sender.send(failure.to_string())));
/// for _ in 0..60 {
///     sink.report(Failure::new("Update", "no target".into()).with_object("Turret #1"));
/// }
/// assert_eq!(failures.try_iter().collect::<Vec<_>>(), ["in Update of Turret #1: no target"]);
/// ```
#[derive(Clone)]
pub struct ErrorSink(Arc<Shared>);

struct Shared {
    destination: Box<dyn Fn(&Failure) + Send + Sync>,
    places: Mutex<HashMap<u64, Place>>,
}

#[derive(Default)]
struct Place {
    count: u64,
    messages: Vec<u64>,
}

impl ErrorSink {
    /// A sink that calls `destination`.
    pub fn new(destination: impl Fn(&Failure) + Send + Sync + 'static) -> ErrorSink {
        ErrorSink(Arc::new(Shared { destination: Box::new(destination), places: Mutex::default() }))
    }

    /// Passes a failure on, unless the same line has failed too often: see [`ErrorSink`].
    pub fn report(&self, mut failure: Failure) {
        let error = &failure.error;
        // An error with no line, such as a lack of memory, is told apart by its class or context.
        let owner = failure.object.as_deref().filter(|_| error.line().is_none());
        let owner = owner.map(|owner| owner.rsplit_once(" #").map_or(owner, |(class, _)| class));
        let environment = failure.environment.as_ref().map(|(_, address)| address);
        let mut key = digest((&failure.event, error.file(), error.line(), owner, environment));
        let message = digest(error.message_bytes());

        let mut places = lock(&self.0.places);
        if places.len() >= MAX_PLACES && !places.contains_key(&key) {
            key = 0;
        }
        let place = places.entry(key).or_default();
        place.count += 1;
        failure.count = place.count;
        let is_new =
            place.messages.len() < MESSAGES_PER_PLACE && !place.messages.contains(&message);
        if is_new {
            place.messages.push(message);
        }
        drop(places);

        let count = failure.count;
        if is_new || (count >= FIRST_REMINDER && count == 10_u64.pow(count.ilog10())) {
            (self.0.destination)(&failure);
        }
    }

    /// Forgets what has failed so far, so that the next failure of each line is passed on. A reload
    /// does this.
    pub fn reset(&self) {
        lock(&self.0.places).clear();
    }
}

impl Default for ErrorSink {
    fn default() -> ErrorSink {
        ErrorSink::new(|failure| log::error!(target: "lua_safe::engine", "{failure:#}"))
    }
}

impl fmt::Debug for ErrorSink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ErrorSink").finish_non_exhaustive()
    }
}
