//! The client's thread: it answers the requests that need no Lua, and hands the others over.

use super::breakpoints;
use super::session::{Launch, Launcher, Session, Shared};
use super::sources::path_from;
use super::steps::Step;
use super::threads::main_thread;
use super::wire::{Client, Incoming, Reader, Request};
use crate::debug::observe::Errors;
use crate::{Error, Result};
use dapts::{SetBreakpointsArguments, SetExceptionBreakpointsArguments, Source, SourceArguments};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;

/// How long a request waits for a running game to come to a script.
const THREADS_PATIENCE: Duration = Duration::from_millis(250);
const EVALUATE_PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Server {
    shared: Arc<Shared>,
    client: Arc<Client>,
    launcher: Option<Arc<dyn Launcher>>,
}

impl Server {
    pub(super) fn new(
        shared: Arc<Shared>,
        client: Arc<Client>,
        launcher: Option<Arc<dyn Launcher>>,
    ) -> Server {
        Server { shared, client, launcher }
    }

    /// Serves the client until it leaves. `first` has been read already.
    pub(super) fn run(self, mut reader: Reader, first: Option<Request>) {
        if let Err(error) = self.begin() {
            return self.client.respond(&first.unwrap_or_default(), Err(error));
        }
        if self.client.is_initialized() {
            self.client.event("initialized", json!({}));
        }
        let mut first = first.map(Incoming::Request);
        loop {
            match first.take().unwrap_or_else(|| reader.next()) {
                Incoming::Request(request) if request.command == "disconnect" => {
                    return self.end(Some(&request));
                }
                Incoming::Request(request)
                    if request.command == "terminate" && self.launcher.is_some() =>
                {
                    return self.end(Some(&request));
                }
                Incoming::Request(request) => self.serve(request),
                Incoming::Bad(request, why) => self.client.refuse(&request, why),
                Incoming::End => return self.end(None),
            }
        }
    }

    fn begin(&self) -> Result<()> {
        // A client that restarts may come again before its former connection has been seen to end.
        let mut state = self.shared.wait_for(THREADS_PATIENCE, |state| state.session.is_none());
        match state.session {
            _ if state.is_closed => Err(Error::host("the game has closed its debugger")),
            Some(_) => Err(Error::host("another debugger is attached to this game")),
            None => {
                state.session = Some(Session::new(self.client.clone(), self.launcher.clone()));
                Ok(())
            }
        }
    }

    /// A game goes on, and a launched script ends where it is.
    fn end(&self, request: Option<&Request>) {
        let respond = || request.inspect(|it| self.client.respond(it, Ok(json!({}))));
        if let Some(launcher) = &self.launcher {
            self.shared.lock().session.as_mut().map(Session::terminate);
            respond();
            launcher.end();
        }
        self.shared.change(|state| {
            if state.session_of(&self.client).is_some() {
                state.session = None;
                self.shared.mark_stale(state);
            }
        });
        respond();
    }

    fn serve(&self, request: Request) {
        let state =
            self.shared.lock().session_of(&self.client).map(|it| (it.is_stopped, it.has_target));
        let Some((is_stopped, has_target)) = state else {
            return self.client.refuse(&request, "the game has closed its debugger");
        };
        let wait = |patience| {
            if is_stopped {
                Duration::MAX
            } else if has_target {
                patience
            } else {
                Duration::ZERO
            }
        };
        let outcome = match &*request.command {
            "initialize" => {
                let is_first = !self.client.is_initialized();
                self.client.initialize(&request);
                if is_first {
                    self.client.event("initialized", json!({}));
                }
                return;
            }
            "launch" | "attach" if has_target => Err(Error::host("this session has begun already")),
            "launch" => self.launch(&request),
            "attach" if self.launcher.is_some() => Err(Error::host(
                "this command launches scripts; to attach to a game, start it with --attach PORT",
            )),
            "attach" => self.answer(&request, |session| {
                session.has_target = true;
                Ok(json!({}))
            }),
            "configurationDone" => self.answer(&request, |session| {
                session.is_configured = true;
                Ok(json!({}))
            }),
            "setBreakpoints" => self.set_breakpoints(&request),
            "setExceptionBreakpoints" => {
                self.answer(&request, |session| set_errors(session, &request))
            }
            "pause" => self.answer(&request, |session| {
                if !session.is_stopped {
                    session.step = Some(Step::pause());
                }
                Ok(json!({}))
            }),
            "source" => self.source(&request),
            "threads" => {
                let Some(request) = self.shared.hand_over(request, wait(THREADS_PATIENCE)) else {
                    return;
                };
                return self.client.respond(&request, Ok(json!({ "threads": [main_thread()] })));
            }
            "evaluate" | "setExpression" => {
                let Some(request) = self.shared.hand_over(request, wait(EVALUATE_PATIENCE)) else {
                    return;
                };
                return self.client.refuse(&request, "no script is running");
            }
            "stackTrace" | "scopes" | "variables" | "setVariable" | "exceptionInfo"
            | "continue" | "next" | "stepIn" | "stepOut"
                if is_stopped =>
            {
                let Some(request) = self.shared.hand_over(request, Duration::MAX) else { return };
                return self.client.refuse(&request, "the game has closed its debugger");
            }
            "continue" => self.answer(&request, |session| {
                session.step = None;
                Ok(json!({ "allThreadsContinued": true }))
            }),
            "stackTrace" | "scopes" | "variables" | "setVariable" | "exceptionInfo" | "next"
            | "stepIn" | "stepOut" => Err(Error::host("notStopped")),
            other => Err(Error::host(format!("the request '{other}' is not supported"))),
        };
        outcome.unwrap_or_else(|error| self.client.respond(&request, Err(error)));
    }

    /// Changes the session. The response goes out before any event that follows from the change.
    fn answer(
        &self,
        request: &Request,
        change: impl FnOnce(&mut Session) -> Result<Value>,
    ) -> Result<()> {
        self.shared.change(|state| {
            let gone = || Error::host("the game has closed its debugger");
            let body = change(state.session_of(&self.client).ok_or_else(gone)?)?;
            self.shared.mark_stale(state);
            self.client.respond(request, Ok(body));
            Ok(())
        })
    }

    fn launch(&self, request: &Request) -> Result<()> {
        let launcher =
            self.launcher.as_ref().ok_or_else(|| Error::host("a game takes 'attach'"))?;
        let arguments = &request.arguments;
        let path = |name: &str| match &arguments[name] {
            Value::Null => Ok(None),
            Value::String(text) => Ok((!text.is_empty()).then(|| path_from(text))),
            _ => Err(Error::host(format!("expected a path as '{name}'"))),
        };
        let bad_args = || Error::host("expected a list of strings as 'args'");
        let word = |word: &Value| match word {
            Value::String(text) => Ok(text.clone()),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(bad_args()),
        };
        let args = match &arguments["args"] {
            Value::Null => Vec::new(),
            list => {
                list.as_array().ok_or_else(bad_args)?.iter().map(word).collect::<Result<_>>()?
            }
        };
        let launch = Launch { program: path("program")?, args, cwd: path("cwd")? };
        launcher.prepare(&launch)?;
        self.answer(request, |session| {
            // Relative paths now start from `cwd`.
            session.breakpoints.locate_anew();
            launch.program.iter().for_each(|program| session.sources.learn_spelling(program));
            session.step =
                (arguments["stopOnEntry"] == true).then(Step::entry).or(session.step.take());
            (session.has_target, session.is_off) = (true, arguments["noDebug"] == true);
            session.launch = Some(launch);
            Ok(json!({}))
        })
    }

    fn set_breakpoints(&self, request: &Request) -> Result<()> {
        let arguments: SetBreakpointsArguments = request.arguments()?;
        let found = self
            .shared
            .lock()
            .session_of(&self.client)
            .map(|it| it.sources.find(&arguments.source));
        let (origin, text) =
            found.flatten().ok_or_else(|| Error::host("the source has no path"))?;
        // This compiles, so the game does not have to wait for the lock meanwhile.
        let file = breakpoints::File::new(origin, text.as_deref(), arguments, &self.client)?;
        self.answer(request, |session| {
            file.origin.path().inspect(|path| session.sources.learn_spelling(path));
            Ok(json!({ "breakpoints": session.breakpoints.replace(file, &self.client) }))
        })
    }

    fn source(&self, request: &Request) -> Result<()> {
        let SourceArguments { source, source_reference } = request.arguments()?;
        let source =
            Source { source_reference: Some(source_reference), ..source.unwrap_or_default() };
        let found =
            self.shared.lock().session_of(&self.client).and_then(|it| it.sources.find(&source)?.1);
        let text = found.ok_or_else(|| Error::host("the text of this source is not known"))?;
        let body = json!({ "content": String::from_utf8_lossy(&text), "mimeType": "text/x-lua" });
        self.client.respond(request, Ok(body));
        Ok(())
    }
}

fn set_errors(session: &mut Session, request: &Request) -> Result<Value> {
    let SetExceptionBreakpointsArguments { filters, .. } = request.arguments()?;
    let meaning = |filter: &String| match &**filter {
        "uncaught" => Errors::Uncaught,
        "all" => Errors::All,
        _ => Errors::None,
    };
    session.errors = filters.iter().map(meaning).max().unwrap_or_default();
    let known = filters.iter().map(|filter| json!({ "verified": meaning(filter) != Errors::None }));
    Ok(json!({ "breakpoints": Vec::from_iter(known) }))
}
