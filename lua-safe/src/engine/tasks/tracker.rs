//! How the reloader keeps a reloaded file from starting its tasks, and sending its signals, again.

use crate::{Local, Owned, Result, Scope};

/// Is asked about each call of `runProcess` and `signal`. The reloader implements this.
pub(in crate::engine) trait CallTracker: Send + Sync {
    /// Comes before a call of this kind, with these arguments.
    fn begin(&self, s: &mut Scope<'_>, kind: &str, arguments: &[Local<'_>]) -> Result<Call>;

    /// Comes after a call that is [`Call::Recorded`], with what it gives unless it has failed.
    fn end(&self, s: &mut Scope<'_>, recording: &Owned, made: Option<&Owned>) -> Result<()>;

    /// The object that the game has, for one that a file has made while it is being reloaded.
    fn kept<'s>(&self, s: &mut Scope<'s>, value: Local<'_>) -> Result<Local<'s>>;
}

/// What is to become of a call.
pub(in crate::engine) enum Call {
    /// No file's top level is making it.
    Plain,
    /// A top level is making it for the first time.
    Recorded(Owned),
    /// An earlier run of the file has made it, and got this.
    Made(Owned),
}
