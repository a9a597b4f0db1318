//! The game's thread while it is stopped: it answers the requests that look at the state.

use super::evaluate::{Evaluation, with_room};
use super::session::Shared;
use super::steps::{Direction, Step};
use super::threads;
use super::values::{IN_FULL, IN_LIST, as_table, describe};
use super::variables::Variables;
use super::wire::{Client, Request};
use crate::debug::{CallFrame, CallKind};
use crate::literals::is_name;
use crate::{Budget, Error, Function, Local, Nil, Result, Scope, Table, Thread};
use dapts::{
    EvaluateArguments, EvaluateArgumentsContext as Context, NextArguments, ScopesArguments,
};
use dapts::{SetExpressionArguments, Source, StackTraceArguments, StoppedEvent, Variable};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// How many entries are looked at to find the name of a function that the host has called.
const NAME_SEARCH: usize = 20_000;
/// How many of an evaluation's values are shown before they are opened.
const LONGEST_RESULT: usize = 100;

/// The error at which the game has stopped.
pub(super) struct Thrown {
    pub(super) message: String,
    pub(super) is_caught: bool,
}

/// What the client has been shown since the game stopped.
pub(super) struct Inspector<'a> {
    shared: &'a Shared,
    client: Arc<Client>,
    budget: Budget,
    thrown: Option<Thrown>,
    /// The numbers of frames and variables start here, so that one from an earlier stop is an error.
    first_id: Option<u32>,
    frames: Vec<Rc<CallFrame>>,
    variables: Variables,
    sources: HashMap<Vec<u8>, Source>,
    names: HashMap<usize, Option<String>>,
    is_resumed: bool,
}

/// Tells the client, and answers it until it lets the game go on or leaves.
pub(super) fn stop(
    shared: &Shared,
    s: &mut Scope<'_>,
    event: StoppedEvent,
    thrown: Option<Thrown>,
) {
    let launcher = shared.lock().debugging().and_then(|session| session.launcher.clone());
    launcher.inspect(|launcher| launcher.flush());
    let thread_id = threads::running(&mut s.scope()).ok().map(|running| running[0].0);
    let mut state = shared.lock();
    let budget = state.budget;
    let Some(session) = state.debugging() else { return };
    (session.is_stopped, session.step) = (true, None);
    let client = session.client.clone();
    let first_id = session.last_id % (1 << 30) + 1;
    client.event("stopped", StoppedEvent { thread_id, all_threads_stopped: Some(true), ..event });
    drop(state);

    let mut inspector = Inspector::new(shared, client.clone(), budget, Some(first_id));
    inspector.thrown = thrown;
    while !inspector.is_resumed {
        let mut state = shared
            .wait_for(Duration::MAX, |it| it.job.is_some() || it.session_of(&client).is_none());
        if state.session_of(&client).is_none() {
            break;
        }
        drop(state);
        inspector.take_job(s);
    }
}

/// Lets the client's thread go on, also if the host's code panics during a request.
struct Busy<'a>(&'a Shared, Arc<Client>);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.change(|state| {
            state.is_busy = false;
            if std::thread::panicking() && state.session_of(&self.1).is_some() {
                state.session = None;
                self.0.mark_stale(state);
                self.1.hang_up();
            }
        });
    }
}

impl<'a> Inspector<'a> {
    /// Without `first_id` the game is not stopped, and no frame or variable gets a number.
    pub(super) fn new(
        shared: &'a Shared,
        client: Arc<Client>,
        budget: Budget,
        first_id: Option<u32>,
    ) -> Self {
        let (frames, sources, names) = Default::default();
        let variables = Variables::new(budget, first_id);
        Inspector {
            shared,
            client,
            budget,
            thrown: None,
            first_id,
            frames,
            variables,
            sources,
            names,
            is_resumed: false,
        }
    }

    /// Answers the request that the client's thread has handed over, if there is one.
    pub(super) fn take_job(&mut self, s: &mut Scope<'_>) {
        let job = self.shared.change(|state| {
            state.session_of(&self.client)?;
            state.job.take().inspect(|_| state.is_busy = true)
        });
        let Some(request) = job else { return };
        let _busy = Busy(self.shared, self.client.clone());
        let answer = with_room(&mut s.scope(), |s| self.answer(s, &request));
        if matches!(&*request.command, "evaluate" | "setExpression" | "setVariable") {
            let launcher =
                self.shared.lock().debugging().and_then(|session| session.launcher.clone());
            launcher.inspect(|launcher| launcher.flush());
        }
        self.client.respond(&request, answer);
    }

    fn answer(&mut self, s: &mut Scope<'_>, request: &Request) -> Result<Value> {
        Ok(match &*request.command {
            "threads" => json!({ "threads": threads::list(s)? }),
            "stackTrace" => self.stack_trace(s, &request.arguments()?)?,
            "scopes" => {
                let frame = self.frame(request.arguments::<ScopesArguments>()?.frame_id)?;
                json!({ "scopes": self.variables.scopes(s, &frame)? })
            }
            "variables" => {
                json!({ "variables": self.variables.children(s, &request.arguments()?)? })
            }
            "setVariable" => body("value", self.variables.assign(s, &request.arguments()?)?),
            "evaluate" => body("result", self.evaluate(s, &request.arguments()?)?),
            "setExpression" => body("value", self.set_expression(s, &request.arguments()?)?),
            "exceptionInfo" => {
                let thrown = self
                    .thrown
                    .as_ref()
                    .ok_or_else(|| Error::host("this stop is not at an error"))?;
                let mode = if thrown.is_caught { "always" } else { "unhandled" };
                json!({ "exceptionId": "error", "description": thrown.message, "breakMode": mode })
            }
            "continue" => self.resume(None, json!({ "allThreadsContinued": true })),
            command => {
                let direction = match command {
                    "stepIn" => Direction::In,
                    "stepOut" => Direction::Out,
                    _ => Direction::Over,
                };
                let step =
                    Step::new(s, request.arguments::<NextArguments>()?.thread_id, direction)?;
                self.resume(Some(step), json!({}))
            }
        })
    }

    fn resume(&mut self, step: Option<Step>, body: Value) -> Value {
        self.is_resumed = true;
        let mut state = self.shared.lock();
        state.is_stale = true;
        if let Some(session) = state.session_of(&self.client) {
            (session.is_stopped, session.step) = (false, step);
            session.last_id =
                self.first_id.unwrap_or(0) + self.variables.count().max(self.frames.len() as u32);
        }
        body
    }

    fn frame(&self, id: u64) -> Result<Rc<CallFrame>> {
        let index =
            self.first_id.and_then(|first| usize::try_from(id.checked_sub(first.into())?).ok());
        let frame = index.and_then(|index| self.frames.get(index));
        frame.cloned().ok_or_else(|| Error::host(format!("there is no frame {id} in this stop")))
    }

    /// Only the calls of scripts are shown: not those of the host, of libraries or of the engine.
    fn stack_trace(&mut self, s: &mut Scope<'_>, arguments: &StackTraceArguments) -> Result<Value> {
        let mut calls: Vec<(Local<Thread>, u32)> = Vec::new();
        for coroutine in threads::coroutines(s, arguments.thread_id)? {
            calls.extend(s.positions(coroutine)?.iter().map(|(level, _)| (coroutine, *level)));
        }
        let number = |number: u64| usize::try_from(number).unwrap_or(usize::MAX);
        let count = arguments.levels.filter(|levels| *levels > 0).map_or(usize::MAX, number);
        let (mut frames, mut chunks) = (Vec::new(), HashMap::new());
        for (index, &(coroutine, level)) in
            calls.iter().enumerate().skip(arguments.start_frame.map_or(0, number)).take(count)
        {
            let s = &mut *s.scope();
            let Some(frame) = s.thread_frame_at(coroutine, level)? else { continue };
            let Some(function) = s.function_of(&frame)? else { continue };
            let source = match chunks.get(&s.address(function)?) {
                Some(source) => Source::clone(source),
                None => self.source(s, function)?,
            };
            chunks.insert(s.address(function)?, source.clone());
            // What the engine calls a script's function means nothing to the script.
            let is_from_script = calls.get(index + 1).is_some_and(|caller| caller.1 == level + 1);
            let name = match frame.name().filter(|name| is_from_script && *name != "?") {
                _ if frame.kind() == CallKind::Chunk => "main chunk".to_owned(),
                Some(name) => name.to_owned(),
                None => self.name(s, function, &source)?,
            };
            frames.push(json!({
                "id": self.first_id.unwrap_or(0) as usize + self.frames.len(),
                "name": name,
                "source": source,
                "line": self.client.line(frame.line().unwrap_or(1)),
                "column": self.client.dialect().first_column,
            }));
            self.frames.push(Rc::new(frame));
        }
        Ok(json!({ "stackFrames": frames, "totalFrames": calls.len() }))
    }

    fn source(&mut self, s: &mut Scope<'_>, function: Local<'_, Function>) -> Result<Source> {
        let name = s.chunk_name(function)?;
        if let Some(known) = self.sources.get(&name) {
            return Ok(known.clone());
        }
        let mut state = self.shared.lock();
        let Some(session) = state.session_of(&self.client) else { return Ok(Source::default()) };
        let on_disk =
            session.sources.as_file(&name, session.breakpoints.path_of(&name), &self.client);
        match on_disk {
            Some(source) => Ok(self.sources.entry(name).or_insert(source).clone()),
            // Chunks of one name can differ in their texts.
            None => Ok(session.sources.as_text(&name, s.source_text(function)?, &self.client)),
        }
    }

    /// The name under which its globals have a function, or else where it begins.
    fn name(
        &mut self,
        s: &mut Scope<'_>,
        function: Local<'_, Function>,
        source: &Source,
    ) -> Result<String> {
        let address = s.address(function)?;
        if let Entry::Vacant(unknown) = self.names.entry(address) {
            let globals = s.environment(function)?;
            let mut find = |depth| find_name(s, globals, address, depth, &mut { NAME_SEARCH });
            let found = find(0)?.map_or_else(|| find(1), |name| Ok(Some(name)))?;
            unknown.insert(found);
        }
        let line = s.defined_at(function)?.map_or(0, |at| at.line);
        let unnamed = || format!("function <{}:{line}>", source.name.as_deref().unwrap_or("?"));
        Ok(self.names[&address].clone().unwrap_or_else(unnamed))
    }

    fn evaluate(&mut self, s: &mut Scope<'_>, arguments: &EvaluateArguments) -> Result<Variable> {
        let frame = arguments.frame_id.map(|id| self.frame(id)).transpose()?;
        let runs_scripts = arguments.context != Some(Context::Hover);
        let evaluation = Evaluation { frame: frame.as_deref(), budget: self.budget, runs_scripts };
        self.variables.forget_contents();
        let values = match runs_scripts {
            true => evaluation.run_text(s, &arguments.expression)?,
            false => vec![evaluation.value_of(s, &arguments.expression)?],
        };
        let is_brief = matches!(arguments.context, Some(Context::Watch | Context::Hover));
        let most = if is_brief { IN_LIST } else { IN_FULL };
        if let [value] = values[..] {
            return self.variables.variable(s, String::new(), value, frame.as_ref(), most);
        }
        let list = if values.is_empty() { s.create(Nil)? } else { s.create(values.clone())? };
        let mut variable = self.variables.variable(s, String::new(), list, frame.as_ref(), most)?;
        let shown = values
            .iter()
            .take(LONGEST_RESULT)
            .map(|value| describe(s, *value, IN_LIST, self.budget));
        variable.value = shown.collect::<Result<Vec<_>>>()?.join(", ");
        variable.value += if values.len() > LONGEST_RESULT { ", ..." } else { "" };
        Ok(Variable { ty: None, ..variable })
    }

    fn set_expression(
        &mut self,
        s: &mut Scope<'_>,
        arguments: &SetExpressionArguments,
    ) -> Result<Variable> {
        let SetExpressionArguments { expression, value, frame_id, .. } = arguments;
        let frame = frame_id.map(|id| self.frame(id)).transpose()?;
        let evaluation =
            Evaluation { frame: frame.as_deref(), budget: self.budget, runs_scripts: true };
        self.variables.forget_contents();
        evaluation.run_text(s, &format!("{expression}\n= {value}"))?;
        let value = evaluation.value_of(s, expression)?;
        self.variables.variable(s, String::new(), value, frame.as_ref(), IN_LIST)
    }
}

/// A variable as the body of a response, which has its text under `field`.
fn body(field: &str, variable: Variable) -> Value {
    let mut body = json!(variable);
    body.as_object_mut().map(|fields| (fields.remove("name"), fields.remove("value")));
    body[field] = json!(variable.value);
    body
}

/// The path to a function through `depth` tables from `table`.
fn find_name(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    address: usize,
    depth: u32,
    left: &mut usize,
) -> Result<Option<String>> {
    let mut entries = s.entries(table);
    while *left > 0 {
        *left -= 1;
        let s = &mut *s.scope();
        let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else { break };
        let Some(name) = s.read::<&str>(key).ok().filter(|name| is_name(name.as_bytes())) else {
            // A list has no names, and may be long.
            if depth == 0 && s.len(table)? > 0 { break } else { continue }
        };
        match as_table(s, value)? {
            Some(inner) if depth > 0 => {
                if let Some(rest) = find_name(s, inner, address, depth - 1, left)? {
                    return Ok(Some(format!("{name}.{rest}")));
                }
            }
            _ if depth == 0 && s.address(value)? == address => return Ok(Some(name.to_owned())),
            _ => {}
        }
    }
    Ok(None)
}
