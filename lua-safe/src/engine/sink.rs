//! Where the errors of handlers and tasks go.

use crate::engine::util::{digest, lock};
use crate::{Error, ErrorKind, Owned, Owner, Result, Scope, Table};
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
    owner: Option<Owner>,
    mod_name: Option<String>,
    environment: Option<Owned<Table>>,
    count: u64,
}

impl Failure {
    /// `event` says what was going on, in words that follow "in": `"hook 'Hit'"`, `"Update"`.
    pub fn new(event: impl Into<String>, error: Error) -> Failure {
        Failure {
            error,
            event: event.into(),
            object: None,
            owner: None,
            mod_name: None,
            environment: None,
            count: 1,
        }
    }

    /// Names the object that the failed code belongs to, such as `"Rotator #3"`.
    #[must_use]
    pub fn with_object(mut self, object: impl Into<String>) -> Failure {
        self.object = Some(object.into());
        self
    }

    /// Decides who is to blame: see [`owner`](Self::owner). It was the handler, task or file of
    /// `owner` that failed.
    pub(super) fn of_owner(mut self, s: &mut Scope<'_>, owner: Owner) -> Failure {
        let is_limit = matches!(self.error.kind(), ErrorKind::Memory | ErrorKind::TimeLimit);
        if is_limit {
            let limit = s.singleton::<LimitFailure>();
            let mut first = lock(&limit.0);
            if first.as_ref().is_none_or(|error| error.kind() != ErrorKind::Memory) {
                *first = Some(self.error.clone().context(format_args!("in {}", self.place())));
            }
        }
        let named = self.error.owner().unwrap_or(owner);
        let owner = if is_limit { named } else { named.max(owner) };
        self.mod_name = s.owner_name(owner).filter(|_| owner != Owner::GAME);
        self.environment = keep_environment(s, owner).ok().flatten();
        self.owner = Some(owner);
        self
    }

    /// Names a mod that has no owner, since it was not loaded.
    pub(super) fn of_mod(mut self, name: &str) -> Failure {
        self.mod_name = Some(name.to_owned());
        self
    }

    /// What was going on, with the object and the mod.
    pub(super) fn place(&self) -> String {
        let object = self.object.as_ref().map(|object| format!(" of {object}")).unwrap_or_default();
        let name =
            self.mod_name.as_ref().map(|name| format!(" (mod '{name}')")).unwrap_or_default();
        format!("{}{object}{name}", self.event)
    }

    pub(super) fn with_context(mut self, context: &str) -> Failure {
        self.error = self.error.context(context);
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

    /// Who is to blame. For a limit, that is whoever was spinning, has passed its own, or has grown.
    ///
    /// Any other error is that of the handler's owner, or of a mod that was started later and whose
    /// function has failed in the handler. Mods start after those that they use. So a mod answers both for
    /// its calls of a library, and for its callbacks in a library's handler.
    pub fn owner(&self) -> Option<Owner> {
        self.owner
    }

    /// The name of the mod to blame, if it [has one](Scope::set_owner_name).
    pub fn mod_name(&self) -> Option<&str> {
        self.mod_name.as_deref()
    }

    /// The environment of the [owner](Self::owner): the globals, or a mod's.
    pub fn environment(&self) -> Option<&Owned<Table>> {
        self.environment.as_ref()
    }

    /// How often this line has failed in this event so far.
    pub fn count(&self) -> u64 {
        self.count
    }
}

/// A failure of a state's handlers or tasks that a limit has caused.
#[derive(Default)]
struct LimitFailure(Mutex<Option<Error>>);

/// The error of a handler or a task that a limit has stopped since the last time, if any. A lack of
/// memory goes before a lack of time.
pub(super) fn take_limit_failure(s: &Scope<'_>) -> Option<Error> {
    lock(&s.singleton::<LimitFailure>().0).take()
}

/// A report of a lack of memory must not fail for the same lack.
fn keep_environment(s: &mut Scope<'_>, owner: Owner) -> Result<Option<Owned<Table>>> {
    let s = &mut *s.scope();
    let Some(environment) = s.environment_of(owner)? else { return Ok(None) };
    let kept = s.keep(environment).or_else(|_| {
        let limit = s.memory_limit();
        s.set_memory_limit(None);
        let kept = s.keep(environment);
        s.set_memory_limit(limit);
        kept
    });
    kept.map(Some)
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {}", self.place())?;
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
        let blamed = (failure.owner, &failure.mod_name);
        let mut key = digest((&failure.event, error.file(), error.line(), owner, blamed));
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
