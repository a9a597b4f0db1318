//! Errors that cross between Rust and Lua, in either direction.

use super::error::failures::Failures;
use super::error::location::Location;
use super::error::trace::Trace;
use super::error::{Error, ErrorKind, Result, trace};
use super::frame::Frame;
use super::inspect::Calls;
use super::owned::Value;
use super::state::State;
use super::types::{Number, Owner, Peek, Place, Scalar, Status, Type};
use super::view::Scope;
use std::cell::Cell;
use std::cmp::Reverse;

/// Finalizer errors beyond this many are dropped until the host takes them.
const MAX_FINALIZER_ERRORS: usize = 64;
const MAX_FINALIZER_MESSAGE: usize = 4096;
/// The units of work that a traceback is charged.
const TRACE_COST: usize = 2000;

impl Error {
    /// Marks the message as final, and takes a missing location or traceback from `trace`.
    fn finish(&mut self, trace: Option<Trace>) {
        let details = &mut *self.0;
        details.is_final = true;
        if let Some(trace) = trace {
            details.location = details.location.take().or_else(|| trace.location(&details.message));
            details.traceback.get_or_insert(trace.text);
        }
    }

    /// Names the owner, unless the error has passed through the host before, or has a culprit.
    fn thrown_by(mut self, owner: Owner) -> Error {
        self.0.owner.get_or_insert(owner);
        self
    }

    /// As `finish`, for an error whose message does not yet say where the script was.
    fn placed(mut self, trace: Option<Trace>) -> Error {
        if let Some(location) = trace.as_ref().and_then(|trace| trace.location(b"")) {
            self = self.located(location);
        }
        self.finish(trace);
        self
    }
}

fn kind_of(status: Status) -> ErrorKind {
    match status {
        Status::Runtime => ErrorKind::Runtime,
        Status::Syntax => ErrorKind::Syntax,
        Status::Memory => ErrorKind::Memory,
    }
}

fn plain_description(frame: &Frame<'_>, value: Place) -> Vec<u8> {
    match frame.peek(value) {
        Peek::Bytes(message) => message.to_vec(),
        Peek::Scalar(Scalar::Number(number)) if number.is_nan() => b"nan".into(),
        Peek::Scalar(Scalar::Number(number)) => Number(number).to_string().into(),
        _ => format!("(error object is a {} value)", frame.type_of(value)).into(),
    }
}

/// The error for the abort that is unwinding.
fn abort_error(state: &State) -> Error {
    let stop = state.meter.stop_reason();
    let mut error = match stop.map(|stop| stop.kind) {
        Some(ErrorKind::TimeLimit) if stop.is_some_and(|stop| stop.is_switched_off) => {
            let message = "time limit exceeded, and the function is switched off for its caller";
            Error::new(ErrorKind::TimeLimit, message)
        }
        Some(ErrorKind::TimeLimit) => Error::new(ErrorKind::TimeLimit, "time limit exceeded"),
        _ => Error::new(ErrorKind::Interrupted, "interrupted"),
    };
    error.0.owner = stop.map(|stop| stop.culprit);
    error.0.is_owner_limit = stop.is_some_and(|stop| stop.is_of_owner);
    error.placed(state.failures.trace.borrow().clone())
}

fn forget_abort(state: &State) {
    state.failures.is_abort_traced.set(false);
    state.failures.trace.take();
    state.meter.forget_stop();
}

/// The owner whose own budget is the reason for the abort, if nothing more is.
fn overrunning(state: &State) -> Option<Owner> {
    let stop = state.meter.stop_reason().filter(|stop| stop.is_of_owner && !state.has_panic());
    stop.map(|stop| stop.culprit)
}

/// An abort has reached a `pcall` of `catcher`, or else a script's call as an owner. Gives whether
/// it ends there.
pub(super) fn keep_overrun(state: &State, catcher: Option<Owner>) -> bool {
    let Some(culprit) = overrunning(state).filter(|it| Some(*it) != catcher) else { return false };
    let (error, failures) = (abort_error(state), &state.failures);
    if catcher.is_some() {
        let mut caught = failures.caught_overruns.borrow_mut();
        if let Err(place) = caught.binary_search_by_key(&Reverse(culprit), |it| Reverse(it.0)) {
            caught.insert(place, (culprit, error));
        }
    } else {
        failures.overrun.replace(Some(error));
    }
    forget_abort(state);
    true
}

/// Ends an abort for an owner's own budget, if one is unwinding, and gives its error.
pub(crate) fn end_overrun(frame: &mut Frame<'_>) -> Option<Error> {
    let state = frame.state();
    overrunning(state).filter(|_| frame.is_aborting())?;
    let error = abort_error(state);
    frame.set_aborting(false);
    forget_abort(state);
    Some(error)
}

/// Ends any abort that is unwinding, and gives its error. A panic goes on.
#[cfg(any(feature = "observe", feature = "snapshot"))]
pub(super) fn end_abort(frame: &mut Frame<'_>) -> Option<Error> {
    let error = check_not_aborting(frame).err()?;
    frame.set_aborting(false);
    forget_abort(frame.state());
    Some(error)
}

/// Fails if a time limit or an interrupt is unwinding. If a panic is, resumes it.
pub(crate) fn check_not_aborting(frame: &mut Frame<'_>) -> Result<()> {
    if !frame.is_aborting() {
        return Ok(());
    }
    let state = frame.state();
    let error = abort_error(state);
    let has_left_culprit = overrunning(state).is_some_and(|it| it != state.meter.ledger.acting());
    let panic = state.take_panic();
    // Between Lua frames the abort goes on, whatever the callback makes of this error. A panic
    // goes on as a panic, and turns into an abort again at the next callback that it leaves.
    let is_only_panic = panic.is_some() && state.meter.stop_reason().is_none();
    if frame.is_outermost() || is_only_panic || has_left_culprit {
        frame.set_aborting(false);
        forget_abort(state);
    }
    if let Some(panic) = panic {
        std::panic::resume_unwind(panic);
    }
    Err(error)
}

/// `[-1, +0, -]` Turns the error value on top into an `Error`.
#[cold]
pub(crate) fn catch(s: &mut Scope<'_>, status: Status) -> Error {
    let (index, thrower) = (s.frame.top() - 1, s.frame.thrower());
    let caught = s.restoring_top(|s, _| {
        check_not_aborting(&mut s.frame).inspect_err(|_| s.frame.pop(1))?;
        s.frame.spend(TRACE_COST);
        let trace = s.frame.state().failures.trace.take();
        let error = match status {
            Status::Memory => Ok(s.frame.memory_error().placed(trace)),
            _ => from_value(s, index, kind_of(status), trace),
        };
        s.frame.pop(1);
        error.map(|error| error.thrown_by(thrower))
    });
    if s.frame.is_outermost() {
        s.frame.forget_refusal();
        s.frame.run_deferred();
    }
    caught.unwrap_or_else(|error| error)
}

/// In a message handler: the error that its argument, in slot `index`, stands for.
pub(crate) fn intercept(s: &mut Scope<'_>, index: u32) -> Result<Error> {
    s.frame.spend(TRACE_COST);
    let trace = Trace::of(s.frame.calls()).map(Trace::without_innermost);
    let state = s.frame.state();
    state.failures.overrun.take();
    let error = s.restoring_top(|s, _| from_value(s, index, ErrorKind::Runtime, trace))?;
    Ok(error.thrown_by(state.meter.ledger.acting()))
}

fn from_value(
    s: &mut Scope<'_>,
    index: u32,
    kind: ErrorKind,
    trace: Option<Trace>,
) -> Result<Error> {
    let (value, failures) = (Place::Slot(index), &s.frame.state().failures);
    let address = s.frame.address(value);
    let mut error = if let Some(message) = s.frame.bytes(value) {
        // Equal strings are one object, so a later throw of this one may be another owner's.
        let known = failures.raised.borrow_mut().get_mut(&address).map(|(error, _)| {
            let known = error.clone();
            (error.0.owner, error.0.is_owner_limit) = (None, false);
            known
        });
        known.unwrap_or_else(|| Error::new(kind, message))
    } else {
        let first_throw = failures.rethrown.take().filter(|first| first.0 == address);
        let mut error = Error::new(kind, description(s, value)?);
        error.0.thrown = Some(s.frame.keep_value(value)?).inspect(Value::set_outside_game);
        if let Some((_, location, traceback)) = first_throw {
            (error.0.location, error.0.traceback) = (location, traceback);
        }
        error
    };
    s.frame.spend(error.0.message.len() / 16);
    error.finish(trace);
    if !s.frame.is_outermost() {
        failures.caught.note(s.frame.identity().addr(), &mut error);
    }
    Ok(error)
}

/// Describes an error value that is no string: by its `__tostring` if that works, or by the
/// `message` of a table.
fn description(s: &mut Scope<'_>, value: Place) -> Result<Vec<u8>> {
    let is_describing = &s.frame.state().failures.is_describing;
    s.restoring_top(|s, index| {
        let text = Place::Slot(index);
        let plain = plain_description(&s.frame, value);
        if s.frame.has_metatable(value) && !is_describing.replace(true) {
            struct Reset<'a>(&'a Cell<bool>);
            impl Drop for Reset<'_> {
                fn drop(&mut self) {
                    self.0.set(false);
                }
            }
            let _reset = Reset(is_describing);
            match s.frame.push_copy(value).and_then(|()| s.frame.stringify()) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::TimeLimit | ErrorKind::Interrupted) =>
                {
                    return Err(error);
                }
                Err(_) => return Ok(plain),
                Ok(()) => {}
            }
            // With no `__tostring`, an address would say less than the rest of this does.
            let default = format!("{}: ", s.frame.type_of(value));
            let own = s.frame.bytes(text).filter(|text| {
                !text.strip_prefix(default.as_bytes()).is_some_and(|rest| {
                    rest.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'x')
                })
            });
            if let Some(own) = own {
                return Ok(own.to_vec());
            }
            s.frame.truncate(index);
        }
        if s.frame.type_of(value) == Type::Table
            && s.frame.push_hit(value, Peek::Bytes(b"message"), true)?
        {
            return Ok(s.frame.bytes(text).map_or(plain, <[u8]>::to_vec));
        }
        Ok(plain)
    })
}

/// What the trampoline is to raise.
pub(crate) enum Raised {
    /// The value on top.
    Value,
    Memory,
    Abort,
}

/// `[-0, +1, -]` Turns the error of the callback `name` into something to raise.
#[cold]
pub(crate) fn raise(s: &mut Scope<'_>, name: Option<&str>, error: Error) -> Raised {
    let pushed = !s.frame.is_aborting()
        && error.kind() != ErrorKind::Memory
        && push_error(s, name, error).is_ok();
    match pushed {
        _ if s.frame.is_aborting() => Raised::Abort,
        true => Raised::Value,
        false => Raised::Memory,
    }
}

fn push_error(s: &mut Scope<'_>, name: Option<&str>, mut error: Error) -> Result<()> {
    let failures = &s.frame.state().failures;
    let top = Place::Slot(s.frame.top());
    let was_raised = error.0.traceback.is_some() && error.kind() != ErrorKind::Syntax;
    failures.is_passing_on.set(was_raised);
    // A value of another state cannot be thrown here, so its description is.
    if error.thrown().is_some_and(|value| s.frame.push_owned_value(value).is_ok()) {
        let address = s.frame.address(top);
        let first_throw = (address, error.0.location.take(), error.0.traceback.take());
        failures.rethrown.replace((address != 0).then_some(first_throw));
        return Ok(());
    }
    if !error.0.is_final {
        add_script_context(&mut error, s.frame.calls(), name);
    }
    failures.caught.weigh(s.frame.identity().addr(), &mut error);
    s.frame.run_deferred();
    s.frame.push_bytes(&error.0.message)?;
    let address = s.frame.address(top);
    let size = error.size().saturating_add(size_of::<(usize, Error, usize)>());
    // SAFETY: the string is on the stack. An equal one may have been made by another owner.
    let payer = unsafe { s.frame.payer_of(s.frame.value(top).payload.object) };
    s.frame.reserve_for(payer, size)?;
    s.frame.watch_string(top);
    let replaced = failures.raised.borrow_mut().insert(address, (error, size));
    if let Some((_, size)) = replaced {
        s.frame.release_for(payer, size);
    }
    Ok(())
}

/// Adds the argument and the caller's position, as `luaL_argerror` and `luaL_error` do.
fn add_script_context(error: &mut Error, calls: Calls<'_>, name: Option<&str>) {
    if let Some(number) = error.0.argument.take() {
        let called = calls.at(0).and_then(|mut call| call.name());
        let as_called = called.map(|(name, _)| trace::clipped(name, 200));
        let name = name.or(as_called.as_deref()).unwrap_or("?");
        match number.saturating_sub(called.is_some_and(|(_, as_method)| as_method).into()) {
            0 => error.wrap(format_args!("calling '{name}' on bad self")),
            number => error.wrap(format_args!("bad argument #{number} to '{name}'")),
        }
    }
    if let Some((caller, line)) = calls.at(1).and_then(|call| call.line().map(|line| (call, line)))
    {
        error.0.message =
            [caller.file(), format!(":{line}: ").as_bytes(), &error.message_bytes()].concat();
        error.0.location =
            Some(Location { file: trace::clipped(caller.file(), trace::MAX_FILE), line });
    } else if !error.0.path.is_empty() {
        error.0.message = error.message_bytes().into_owned();
    }
    error.0.path.clear();
    error.0.is_final = true;
}

impl Failures {
    pub(crate) fn note_finalizer(&self, frame: &Frame<'_>, value: Place, status: Status) {
        let trace = self.trace.take();
        if self.finalizers.borrow().len() < MAX_FINALIZER_ERRORS {
            let message = plain_description(frame, value);
            let mut error =
                Error::new(kind_of(status), &message[..message.len().min(MAX_FINALIZER_MESSAGE)]);
            error.finish(trace);
            self.finalizers.borrow_mut().push(error);
        }
    }
}
