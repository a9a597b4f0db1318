//! Prints errors to standard error, and works out the exit status from them.

use crate::hints::hint;
use crate::options::{Level, Options};
use crate::output::Output;
use crate::process::CtrlC;
use crate::sources::Sources;
use lua_safe::engine::Failure;
use lua_safe::{Error, ErrorKind, Result};
use std::io::Write;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const SCRIPT_FAILED: u8 = 1;
const TIME_LIMIT: u8 = 3;
const MEMORY_LIMIT: u8 = 4;

#[derive(Clone, Debug)]
pub struct Report {
    output: Output,
    status: Arc<AtomicU8>,
    sources: Arc<Mutex<Sources>>,
    level: Level,
    has_engine: bool,
}

fn limit_status(error: &Error) -> Option<u8> {
    match error.kind() {
        ErrorKind::TimeLimit => Some(TIME_LIMIT),
        ErrorKind::Memory => Some(MEMORY_LIMIT),
        _ => None,
    }
}

impl Report {
    pub fn new(output: &Output, options: &Options) -> Report {
        Report {
            output: output.clone(),
            status: Arc::default(),
            sources: Arc::default(),
            level: options.level(),
            has_engine: options.has_engine(),
        }
    }

    /// The first limit that is hit decides the status, over any other failure.
    fn raise_status(&self, status: u8) {
        if self.status.load(Ordering::Relaxed) <= SCRIPT_FAILED {
            self.status.fetch_max(status, Ordering::Relaxed);
        }
    }

    pub fn sources(&self) -> MutexGuard<'_, Sources> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows an error, and leaves the status as it is.
    pub fn show(&self, heading: &str, error: &Error) {
        self.write(&[heading.as_bytes(), &error.message_bytes()].concat(), error, self.level);
    }

    /// Writes `message`, and then the source line, the traceback and a hint, where there are any.
    fn write(&self, message: &[u8], error: &Error, level: Level) {
        let position = error.file().zip(error.line());
        let line =
            position.and_then(|(file, number)| Some((number, self.sources().line(file, number)?)));
        let hint = hint(
            &error.to_string(),
            line.as_ref().map(|(_, text)| text.as_str()),
            level,
            self.has_engine,
        );
        let details = [
            line.map(|(number, text)| format!("{number:>5} | {text}\n")),
            error.traceback().map(|traceback| format!("{traceback}\n")),
            hint.map(|hint| format!("hint: {hint}\n")),
        ];
        let details: String = details.into_iter().flatten().collect();
        // A failure to write the output shows up again in `finish`.
        let _ = self.output.flush();
        let _ = std::io::stderr()
            .write_all(&[b"lua-safe: ", message, b"\n", details.as_bytes()].concat());
    }

    pub fn outcome(&self, result: Result<()>) {
        if let Err(error) = result {
            self.show("", &error);
            self.raise_status(limit_status(&error).unwrap_or(SCRIPT_FAILED));
        }
    }

    pub fn interrupted(&self) {
        self.status.store(CtrlC::STATUS, Ordering::Relaxed);
    }

    pub fn failure(&self, failure: &Failure) {
        // No flag gives a mod more libraries, so none is suggested.
        let level = if failure.mod_name().is_some() { Level::Everything } else { self.level };
        self.write(failure.to_string().as_bytes(), failure.error(), level);
        self.raise_status(limit_status(failure.error()).unwrap_or(SCRIPT_FAILED));
    }

    /// A finalizer's error is only a warning, unless it is a limit.
    pub fn finalizers(&self, errors: impl IntoIterator<Item = Error>) {
        for error in errors {
            self.show("in a finalizer: ", &error);
            self.raise_status(limit_status(&error).unwrap_or(0));
        }
    }

    /// Gives the exit status.
    pub fn finish(self) -> u8 {
        let flushed = self.output.flush();
        self.outcome(flushed.map_err(|cause| Error::host(format!("cannot print: {cause}"))));
        self.status.load(Ordering::Relaxed)
    }
}
