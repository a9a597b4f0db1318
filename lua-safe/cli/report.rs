//! Errors on standard error, and the exit status that they add up to.

use crate::output::Output;
use lua_safe::engine::Failure;
use lua_safe::{Error, ErrorKind, Result};
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

const SCRIPT_FAILED: u8 = 1;
const TIME_LIMIT: u8 = 3;
const MEMORY_LIMIT: u8 = 4;

#[derive(Clone, Debug)]
pub struct Report {
    output: Output,
    status: Arc<AtomicU8>,
}

fn limit_status(error: &Error) -> Option<u8> {
    match error.kind() {
        ErrorKind::TimeLimit => Some(TIME_LIMIT),
        ErrorKind::Memory => Some(MEMORY_LIMIT),
        _ => None,
    }
}

impl Report {
    pub fn new(output: &Output) -> Report {
        Report { output: output.clone(), status: Arc::default() }
    }

    /// The first limit that is hit decides the status, over any other failure.
    fn raise_status(&self, status: u8) {
        if self.status.load(Ordering::Relaxed) <= SCRIPT_FAILED {
            self.status.fetch_max(status, Ordering::Relaxed);
        }
    }

    fn show(&self, heading: &str, error: &Error) {
        // A failure to write here shows up again in `finish`.
        let _ = self.output.flush();
        let traceback = error.traceback().map(|text| format!("\n{text}")).unwrap_or_default();
        let text = [
            b"lua-safe: ",
            heading.as_bytes(),
            &error.message_bytes(),
            traceback.as_bytes(),
            b"\n",
        ];
        let _ = std::io::stderr().write_all(&text.concat());
    }

    pub fn outcome(&self, result: Result<()>) {
        if let Err(error) = result {
            self.show("", &error);
            self.raise_status(limit_status(&error).unwrap_or(SCRIPT_FAILED));
        }
    }

    pub fn failure(&self, failure: &Failure) {
        let _ = self.output.flush();
        let _ = writeln!(std::io::stderr(), "lua-safe: {failure:#}");
        self.raise_status(limit_status(failure.error()).unwrap_or(SCRIPT_FAILED));
    }

    /// A finalizer's error is only a warning, unless it is a limit.
    pub fn finalizers(&self, errors: impl IntoIterator<Item = Error>) {
        for error in errors {
            self.show("in a finalizer: ", &error);
            self.raise_status(limit_status(&error).unwrap_or(0));
        }
    }

    pub fn finish(self) -> ExitCode {
        let flushed = self.output.flush();
        self.outcome(flushed.map_err(|cause| Error::host(format!("cannot print: {cause}"))));
        ExitCode::from(self.status.load(Ordering::Relaxed))
    }
}
