//! The protocol's messages as bytes: a header with the length, and then JSON.

use crate::{Error, Result};
use dapts::{OutputEvent, OutputEventCategory};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub(super) const LARGEST_MESSAGE: u64 = 16 << 20;
/// Of a longer line, only the end can be a header.
const LONGEST_HEADER: u64 = 1024;

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Request {
    seq: u64,
    pub(super) command: String,
    pub(super) arguments: Value,
    /// Our own header `Secret`, by which a relay admits its client.
    pub(super) secret: Option<String>,
}

impl Request {
    pub(super) fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        let bad = |cause| Error::host(format!("bad arguments to '{}': {cause}", self.command));
        T::deserialize(&self.arguments).map_err(bad)
    }
}

pub(super) enum Incoming {
    Request(Request),
    /// With as much of the request as could be read, and what is wrong.
    Bad(Request, String),
    End,
}

pub(super) struct Reader {
    input: BufReader<Box<dyn Read + Send>>,
    pub(super) largest_message: u64,
    /// Whether it is looking for the next header after an error. That cannot be within JSON, whose
    /// strings have no line ends.
    is_lost: bool,
    unread: Option<Vec<u8>>,
}

impl Reader {
    pub(super) fn new(input: impl Read + Send + 'static, largest_message: u64) -> Reader {
        Reader {
            input: BufReader::new(Box::new(input)),
            largest_message,
            is_lost: false,
            unread: None,
        }
    }

    /// Reads a line or a piece of one. The end of the piece before stays, if it had no line end.
    fn read_line(&mut self, line: &mut Vec<u8>) -> Option<()> {
        if let Some(unread) = self.unread.take() {
            *line = unread;
            return Some(());
        }
        let kept = if line.ends_with(b"\n") { 0 } else { line.len().min(64) };
        line.drain(..line.len() - kept);
        let count = self.input.by_ref().take(LONGEST_HEADER).read_until(b'\n', line).ok()?;
        (count > 0).then_some(())
    }

    fn lose(&mut self, why: impl Into<String>) -> Incoming {
        self.is_lost = true;
        Incoming::Bad(Request::default(), why.into())
    }

    pub(super) fn next(&mut self) -> Incoming {
        const LENGTH: &str = "content-length:";
        const NO_LENGTH: &str = "expected the header Content-Length";
        let (mut line, mut length, mut secret, mut has_header) = (Vec::new(), None, None, false);
        while self.read_line(&mut line).is_some() {
            let text = String::from_utf8_lossy(&line);
            let (is_blank, found) =
                (text.trim().is_empty(), text.to_ascii_lowercase().rfind(LENGTH));
            let field = text.split_once(':').filter(|(name, _)| {
                name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
            });
            let is_junk =
                !line.ends_with(b"\n") || (field.is_none() && !is_blank) || found > Some(0);
            if !self.is_lost && (is_junk || (is_blank && has_header && length.is_none())) {
                // The next message may start within this line.
                self.unread = Some(line);
                return self.lose(NO_LENGTH);
            }
            match (found, length, field) {
                _ if !line.ends_with(b"\n") => {}
                (Some(at), ..) => match text[at + LENGTH.len()..].trim().parse::<u64>() {
                    Ok(size) if size <= self.largest_message => length = Some(size),
                    _ => {
                        let most = self.largest_message;
                        return self.lose(format!("expected a Content-Length of at most {most}"));
                    }
                },
                (_, Some(size), _) if is_blank => return self.read_body(size, secret),
                (.., Some(("Secret", value))) => secret = Some(value.trim().to_owned()),
                _ => {}
            }
            has_header |= !is_blank;
        }
        Incoming::End
    }

    fn read_body(&mut self, size: u64, secret: Option<String>) -> Incoming {
        let mut body = Vec::new();
        if self.input.by_ref().take(size).read_to_end(&mut body).ok() != Some(size as usize) {
            return Incoming::End;
        }
        let mut message: Value = match serde_json::from_slice(&body) {
            Ok(message) => message,
            Err(cause) => return self.lose(format!("the message is not valid JSON: {cause}")),
        };
        self.is_lost = false;
        let arguments = message.get_mut("arguments").map(Value::take);
        let arguments = arguments.filter(|it| !it.is_null()).unwrap_or(json!({}));
        let (seq, command) = (message["seq"].as_u64(), message["command"].as_str());
        let is_request = seq.is_some() && command.is_some() && message["type"] == "request";
        let command = command.unwrap_or_default().chars().take(100).collect();
        let request = Request { seq: seq.unwrap_or(0), command, arguments, secret };
        match is_request {
            true => Incoming::Request(request),
            false => Incoming::Bad(request, "expected a request with 'seq' and 'command'".into()),
        }
    }
}

/// How the client writes positions.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub(super) first_line: u32,
    pub(super) first_column: u32,
    pub(super) has_uris: bool,
}

/// Where messages go. Either thread can send one.
pub(super) struct Client {
    /// With the number of the last message.
    output: Mutex<(Box<dyn Write + Send>, u64)>,
    hang_up: Box<dyn Fn() + Send + Sync>,
    dialect: OnceLock<Dialect>,
}

impl Client {
    /// `hang_up` makes the reader of this client's requests come to its end.
    pub(super) fn new(
        output: impl Write + Send + 'static,
        hang_up: impl Fn() + Send + Sync + 'static,
    ) -> Client {
        let output = Mutex::new((Box::new(output) as _, 0));
        Client { output, hang_up: Box::new(hang_up), dialect: OnceLock::new() }
    }

    pub(super) fn hang_up(&self) {
        (self.hang_up)();
    }

    pub(super) fn is_initialized(&self) -> bool {
        self.dialect.get().is_some()
    }

    pub(super) fn dialect(&self) -> Dialect {
        *self.dialect.get().unwrap_or(&Dialect { first_line: 1, first_column: 1, has_uris: false })
    }

    /// A script's line as the client counts.
    pub(super) fn line(&self, line: u32) -> u32 {
        line.saturating_sub(1 - self.dialect().first_line)
    }

    /// Answers `initialize`.
    pub(super) fn initialize(&self, request: &Request) {
        let first = |name: &str| u32::from(request.arguments[name] != false);
        let dialect = Dialect {
            first_line: first("linesStartAt1"),
            first_column: first("columnsStartAt1"),
            has_uris: request.arguments["pathFormat"] == "uri",
        };
        let answer = self.dialect.set(dialect).map(|()| capabilities());
        self.respond(request, answer.map_err(|_| Error::host("'initialize' has come before")));
    }

    fn send(&self, mut message: Value) {
        let (output, seq) = &mut *lock(&self.output);
        *seq += 1;
        message["seq"] = json!(*seq);
        let text = message.to_string();
        let bytes = format!("Content-Length: {}\r\n\r\n{text}", text.len());
        if output.write_all(bytes.as_bytes()).and_then(|()| output.flush()).is_err() {
            self.hang_up();
        }
    }

    pub(super) fn respond(&self, request: &Request, answer: Result<Value>) {
        let Request { seq, command, .. } = request;
        let mut response = json!({
            "type": "response", "request_seq": seq, "command": command, "success": answer.is_ok(),
        });
        match answer {
            Ok(body) => response["body"] = body,
            Err(error) => {
                (response["message"], response["body"]) = (json!(error.to_string()), json!({}))
            }
        }
        self.send(response);
    }

    pub(super) fn refuse(&self, request: &Request, why: impl Into<Vec<u8>>) {
        self.respond(request, Err(Error::host(why)));
    }

    pub(super) fn event(&self, name: &str, body: impl Serialize) {
        self.send(json!({ "type": "event", "event": name, "body": body }));
    }

    pub(super) fn print(&self, category: OutputEventCategory, output: String) {
        self.event(
            "output",
            OutputEvent { category: Some(category), output, ..Default::default() },
        );
    }
}

fn capabilities() -> Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsConditionalBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsLogPoints": true,
        "supportsEvaluateForHovers": true,
        "supportsClipboardContext": true,
        "supportsSetVariable": true,
        "supportsSetExpression": true,
        "supportsExceptionInfoRequest": true,
        "supportsDelayedStackTraceLoading": true,
        "exceptionBreakpointFilters": [
            {
                "filter": "uncaught", "label": "Uncaught errors", "default": true,
                "description": "Errors that end a script, a task or a handler",
            },
            {
                "filter": "all", "label": "All errors", "default": false,
                "description": "Also those that pcall, xpcall or coroutine.resume catches",
            },
        ],
    })
}
