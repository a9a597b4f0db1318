//! The one error type.

#[cfg(feature = "anyhow")]
mod anyhow;
pub(super) mod failures;
mod from;
pub(super) mod location;
pub(super) mod step;
pub(super) mod trace;
pub(super) mod wrapping;

use super::owned::Value;
use super::types::{Owner, Peek};
use location::Location;
use std::borrow::Cow;
use std::fmt::{self, Display};
use std::sync::Arc;
use step::Step;

/// The result of whatever can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, broadly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A script failed, or called `error`.
    Runtime,
    /// Source text does not compile.
    Syntax,
    /// A value is not of the type, the range or the shape that was asked for.
    Conversion,
    /// A file or a stream failed.
    Io,
    /// The memory limit was reached, or the system has no more.
    Memory,
    /// The budget is used up. Scripts cannot catch this.
    TimeLimit,
    /// An [`Interrupter`](crate::limits::Interrupter) stopped the call. Scripts cannot catch this.
    Interrupted,
    /// A value, an object or a callback is in use by a call that is still running.
    Borrow,
    /// The API was used in a way that cannot work, as with a handle of another state.
    Misuse,
    /// The host's own code failed: see [`Error::host`] and [`Error::external`].
    Host,
}

/// An error of a script, of the host or of this crate.
///
/// To a script, an error of the host is an ordinary string. If that string comes back unchanged,
/// the host gets the same `Error` again, with its kind and its source.
///
/// `{}` shows the message, and `{:#}` and `{:?}` add the traceback.
///
/// ```
/// use lua_safe::{Chunk, ErrorKind, Lua};
///
/// let mut lua = Lua::new()?;
/// let error = lua.scope().run(Chunk::new("\nerror('no key')").name("door.lua")).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Runtime);
/// assert_eq!((error.file(), error.line()), (Some("door.lua"), Some(2)));
/// assert_eq!(error.to_string(), "door.lua:2: no key");
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Error(pub(in crate::raw) Box<Details>);

#[derive(Clone)]
pub(in crate::raw) struct Details {
    pub(in crate::raw) kind: ErrorKind,
    pub(in crate::raw) message: Vec<u8>,
    /// The path to the value that caused the error, such as `.loot[3].count`, until it is put into
    /// the message.
    pub(in crate::raw) path: String,
    /// The argument at fault, from 1, until it is put into the message.
    pub(in crate::raw) argument: Option<u32>,
    /// Whether the message is as scripts see it, so that nothing may be added to it.
    pub(in crate::raw) is_final: bool,
    pub(in crate::raw) location: Option<Location>,
    pub(in crate::raw) traceback: Option<String>,
    pub(in crate::raw) owner: Option<Owner>,
    pub(in crate::raw) is_owner_limit: bool,
    pub(in crate::raw) thrown: Option<Value>,
    pub(in crate::raw) source: Option<Source>,
    pub(in crate::raw) load: HeldErrors,
    pub(in crate::raw) alive_token: Option<AliveToken>,
}

/// An error of the host's own type.
#[derive(Clone)]
pub(in crate::raw) struct Source {
    error: Arc<dyn std::error::Error + Send + Sync>,
    /// Whether the message has its causes too.
    message_has_causes: bool,
}

impl Error {
    /// An error of any kind, with a message.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<Vec<u8>>) -> Error {
        Error(Box::new(Details {
            kind,
            message: message.into(),
            path: String::new(),
            argument: None,
            is_final: false,
            location: None,
            traceback: None,
            owner: None,
            is_owner_limit: false,
            thrown: None,
            source: None,
            load: HeldErrors::default(),
            alive_token: None,
        }))
    }

    /// An error of the host, with a message. `"text".into()` does the same.
    pub fn host(message: impl Into<Vec<u8>>) -> Error {
        Error::new(ErrorKind::Host, message)
    }

    /// Wraps an error of the host's own type, which [`downcast_ref`](Self::downcast_ref) gives back.
    pub fn external(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        match source.into().downcast::<Error>() {
            Ok(own) => *own,
            Err(source) => {
                let mut error = Error::host(source.to_string());
                error.0.source = Some(Source { error: source.into(), message_has_causes: false });
                error
            }
        }
    }

    /// A failed conversion: "expected `expected`, got `got`".
    #[cold]
    pub fn mismatch(expected: impl Display, got: impl Display) -> Error {
        Error::new(ErrorKind::Conversion, format!("expected {expected}, got {got}"))
    }

    /// Raises a value as it is, as `error(value, 0)` does: typically a table.
    pub fn throw(value: Value) -> Error {
        let message = match &value {
            Value::String(text) => text.clone(),
            _ => b"(error object is not a string)".to_vec(),
        };
        let mut error = Error::new(ErrorKind::Runtime, message);
        error.0.is_final = true;
        error.0.thrown = Some(value);
        error
    }

    #[cold]
    pub(crate) fn misuse(message: impl Into<Vec<u8>>) -> Error {
        Error::new(ErrorKind::Misuse, message)
    }

    #[cold]
    pub(crate) fn out_of_memory() -> Error {
        Error::new(ErrorKind::Memory, "not enough memory")
    }

    pub(crate) fn io(action: &str, cause: std::io::Error) -> Error {
        Error::from(cause).introduced(format_args!("{action}: "))
    }

    /// What went wrong, broadly.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, with bytes that are not UTF-8 as they were. `to_string` replaces those.
    pub fn message_bytes(&self) -> Cow<'_, [u8]> {
        match self.0.path.strip_prefix('.').unwrap_or(&self.0.path) {
            "" => Cow::Borrowed(&self.0.message),
            path => Cow::Owned([b"at ", path.as_bytes(), b": ", &self.0.message].concat()),
        }
    }

    /// The path or the name of the script that failed, in full.
    pub fn file(&self) -> Option<&str> {
        self.0.location.as_ref().map(|location| location.file.as_str())
    }

    /// The line at which the script failed, from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.location.as_ref().map(|location| location.line)
    }

    /// The calls that were going on, as `debug.traceback` shows them.
    pub fn traceback(&self) -> Option<&str> {
        self.0.traceback.as_deref()
    }

    /// Whom the code that failed was acting for, or who is to blame for passing a limit. An error
    /// that no script had a part in has none.
    pub fn owner(&self) -> Option<Owner> {
        self.0.owner
    }

    /// Says who is to blame, whoever is acting.
    #[must_use]
    pub fn with_owner(mut self, owner: Owner) -> Error {
        self.0.owner = Some(owner);
        self
    }

    /// Whether it is only the [budget of its owner](crate::Scope::set_budget_of) that is used up,
    /// so that the host's call can go on for the others.
    pub fn is_owner_limit(&self) -> bool {
        self.0.is_owner_limit
    }

    /// What the script gave to `error`, if that was not a string. Returned from a callback, this
    /// error raises that same value again.
    pub fn thrown(&self) -> Option<&Value> {
        self.0.thrown.as_ref()
    }

    /// The error that [`external`](Self::external) wrapped, or else the first of its causes, that is
    /// an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        let wrapped: &dyn std::error::Error = &*self.0.source.as_ref()?.error;
        std::iter::successors(Some(wrapped), |error| error.source())
            .find_map(|it| it.downcast_ref())
    }

    /// Blames an argument of the running callback, counted from 1. The script then sees
    /// `bad argument #2 to 'name' (message)`.
    #[must_use]
    #[cold]
    pub fn in_argument(mut self, number: u32) -> Error {
        if !self.0.is_final {
            self.0.argument = Some(number);
        }
        self
    }

    /// Says that the value at fault is under the field `name` of the one being converted.
    /// [`Scope::get`](crate::Scope::get) and [`Scope::set`](crate::Scope::set) do so themselves.
    #[must_use]
    #[cold]
    pub fn at_field(self, name: impl AsRef<[u8]>) -> Error {
        self.at(Step(Peek::Bytes(name.as_ref())))
    }

    /// Says that the value at fault is at `index`, counted from 1, of the one being converted.
    #[must_use]
    #[cold]
    pub fn at_index(self, index: usize) -> Error {
        self.at(format_args!("[{index}]"))
    }

    /// Says what was going on: the message becomes "`context`: message". All else stays.
    #[must_use]
    #[cold]
    pub fn context(self, context: impl Display) -> Error {
        self.introduced(format_args!("{context}: "))
    }

    /// The argument that is blamed, until that is put into the message.
    pub(crate) fn argument(&self) -> Option<u32> {
        self.0.argument
    }

    pub(crate) fn without_argument(mut self) -> Error {
        self.0.argument = None;
        self
    }

    /// Puts `text` at the end of the message.
    pub(crate) fn followed_by(mut self, text: impl Display) -> Error {
        if self.is_open_conversion() {
            self.0.message.extend(text.to_string().bytes());
        }
        self
    }

    fn is_open_conversion(&self) -> bool {
        !self.0.is_final
            && matches!(self.0.kind, ErrorKind::Conversion | ErrorKind::Host | ErrorKind::Borrow)
    }

    #[cold]
    pub(crate) fn at(mut self, step: impl Display) -> Error {
        if self.is_open_conversion() {
            self.0.path.insert_str(0, &step.to_string());
        }
        self
    }

    /// Makes the message "`subject` (message)".
    #[cold]
    pub(crate) fn about(mut self, subject: impl Display) -> Error {
        if self.is_open_conversion() {
            self.wrap(subject);
        }
        self
    }

    /// Blames the value `offset` places into a list of arguments or results, or further into it
    /// if a variadic part has already blamed one of its own.
    #[cold]
    pub(crate) fn in_list(self, offset: u32) -> Error {
        let within = self.0.argument.unwrap_or(1);
        if self.is_open_conversion() { self.in_argument(offset + within) } else { self }
    }

    /// Puts what [`in_list`](Self::in_list) found into the message.
    #[cold]
    pub(crate) fn in_results(mut self) -> Error {
        match self.0.argument.take() {
            Some(number) => self.about(format_args!("bad result #{number}")),
            None => self,
        }
    }

    pub(in crate::raw) fn wrap(&mut self, subject: impl Display) {
        self.0.message = [format!("{subject} (").as_bytes(), &self.message_bytes(), b")"].concat();
        self.0.path.clear();
    }

    /// Puts `text` in front of the message.
    pub(crate) fn introduced(mut self, text: impl Display) -> Error {
        self.0.message = [text.to_string().as_bytes(), &self.message_bytes()].concat();
        self.0.path.clear();
        self
    }

    /// Puts a position in front of the message, and ends it.
    pub(crate) fn located(mut self, location: Location) -> Error {
        self = self.introduced(format_args!("{location}: "));
        self.0.location = Some(location);
        self.0.is_final = true;
        self
    }

    /// Takes the position of a syntax error from its message.
    pub(crate) fn in_file(mut self, file: Option<&str>) -> Error {
        self.0.location = trace::leading_location(&self.0.message, file);
        self.0.traceback = None;
        self
    }

    /// Whether dropping this could run a user's code.
    pub(crate) fn holds_foreign_value(&self) -> bool {
        self.0.source.is_some()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.message_bytes()))?;
        match self.traceback() {
            Some(traceback) if f.alternate() => write!(f, "\n{traceback}"),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self:#}", self.kind())
    }
}

impl std::error::Error for Error {
    /// The message already has the wrapped error's own, so this goes on from that error's source.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_ref().filter(|source| !source.message_has_causes)?.error.source()
    }
}

/// An upper estimate of the errors that are wrapped inside an error.
#[derive(Clone, Copy, Default)]
pub(crate) struct HeldErrors {
    pub(in crate::raw) bytes: usize,
    pub(in crate::raw) depth: u32,
}

impl HeldErrors {
    fn max(self, other: HeldErrors) -> HeldErrors {
        HeldErrors { bytes: self.bytes.max(other.bytes), depth: self.depth.max(other.depth) }
    }
}

/// Shared by all the errors that one callback has caught. It is alive while any of them is.
pub(crate) type AliveToken = Arc<()>;
