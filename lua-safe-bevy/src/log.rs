//! Where the scripts' errors and printed lines go.

use crate::lock;
use bevy_ecs::message::Message;
use lua_safe::ErrorKind;
use lua_safe::engine::{ErrorSink, Failure};
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use tracing::subscriber::NoSubscriber;

/// A message for each error of a script that has gone to the log, for a game that shows them.
#[derive(Clone, Debug, Message)]
#[non_exhaustive]
pub struct ScriptError {
    /// One line: what was going on, the file and the line, and the error.
    pub text: String,
    /// What kind of error it is.
    pub kind: ErrorKind,
    /// The file that has failed.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// The mod to blame, unless that is the game.
    pub mod_name: Option<String>,
}

/// Without Bevy's `LogPlugin`, as after `MinimalPlugins`, nobody would see what is logged.
fn has_no_log() -> bool {
    tracing::dispatcher::get_default(|it| it.is::<NoSubscriber>())
}

pub(crate) fn error(text: impl Display) {
    tracing::error!(target: "lua", "{text}");
    if has_no_log() {
        _ = writeln!(io::stderr(), "ERROR lua: {text}");
    }
}

pub(crate) fn warn(text: impl Display) {
    tracing::warn!(target: "lua", "{text}");
    if has_no_log() {
        _ = writeln!(io::stderr(), " WARN lua: {text}");
    }
}

pub(crate) fn info(text: impl Display) {
    tracing::info!(target: "lua", "{text}");
    if has_no_log() {
        _ = writeln!(io::stderr(), " INFO lua: {text}");
    }
}

#[derive(Clone, Default)]
pub(crate) struct Log {
    /// Those that have yet to be written as messages.
    errors: Arc<Mutex<Vec<ScriptError>>>,
    #[cfg(feature = "debugger")]
    pub(crate) debugger: Arc<std::sync::OnceLock<lua_safe::debugger::Debugger>>,
}

impl Log {
    pub(crate) fn sink(&self) -> ErrorSink {
        let log = self.clone();
        ErrorSink::new(move |failure| log.error(failure))
    }

    fn error(&self, failure: &Failure) {
        error(format_args!("{failure:#}"));
        #[cfg(feature = "debugger")]
        self.debugger.get().inspect(|it| it.print_error(&format!("{failure:#}\n")));
        let error = failure.error();
        lock(&self.errors).push(ScriptError {
            text: failure.to_string(),
            kind: error.kind(),
            file: error.file().map(Into::into),
            line: error.line(),
            mod_name: failure.mod_name().map(Into::into),
        });
    }

    pub(crate) fn print(&self, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        info(&line);
        #[cfg(feature = "debugger")]
        self.debugger.get().inspect(|it| it.print(&format!("{line}\n")));
    }

    /// How many of the errors that have not been taken are time limits.
    pub(crate) fn time_limits(&self) -> usize {
        lock(&self.errors).iter().filter(|error| error.kind == ErrorKind::TimeLimit).count()
    }

    pub(crate) fn take_errors(&self) -> Vec<ScriptError> {
        std::mem::take(&mut lock(&self.errors))
    }
}
