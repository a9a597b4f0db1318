//! The game's thread while it runs: it hears of lines and errors, and decides whether to stop.

use super::breakpoints::Point;
use super::evaluate::{Evaluation, with_room};
use super::listener::Listener;
use super::session::Shared;
use super::steps::Progress;
use super::stop::{Inspector, Thrown, stop};
use super::threads;
use super::values::{IN_FULL, IN_LIST, describe};
use super::wire::lock;
use crate::convert::Truthy;
use crate::debug::observe::{Code, Errors, Event, Lines, Observer, Position};
use crate::{Budget, Local, Result, Scope, Type};
use dapts::{OutputEventCategory, StoppedEvent, StoppedEventReason};
use std::sync::{Arc, Mutex};

/// The state owns this, so the debugger ends with the state.
pub(super) struct Watcher {
    pub(super) shared: Arc<Shared>,
    pub(super) listener: Mutex<Option<Listener>>,
}

impl Observer for Watcher {
    fn lines(&self, code: Code<'_>) -> Lines {
        match self.shared.lock().debugging() {
            None => Lines::None,
            Some(session) => match session.breakpoints.lines(code, &session.client) {
                _ if session.step.as_ref().is_some_and(|step| step.needs(code)) => Lines::All,
                lines => lines,
            },
        }
    }

    fn errors(&self) -> Errors {
        self.shared.lock().debugging().map_or(Errors::None, |session| session.errors)
    }

    fn loaded(&self, functions: &[Code<'_>]) {
        if let Some(session) = self.shared.lock().debugging() {
            session.breakpoints.loaded(functions, &session.client);
        }
    }

    fn event(&self, s: &mut Scope<'_>, event: Event<'_>) {
        match event {
            Event::Line { is_rest: true, .. } => {}
            Event::Line { at, .. } => self.pass_line(s, at),
            Event::Error { value, is_caught } => self.pass_error(s, value, is_caught),
            Event::Attention { is_at_rest } => self.attend(s, is_at_rest),
        }
        if std::mem::take(&mut self.shared.lock().is_stale) {
            s.refresh_observers();
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.close();
    }
}

fn because(reason: StoppedEventReason) -> StoppedEvent {
    StoppedEvent { reason, ..StoppedEvent::default() }
}

impl Watcher {
    pub(super) fn close(&self) {
        drop(lock(&self.listener).take());
        self.shared.change(|state| {
            state.is_closed = true;
            // A launched script's client has yet to hear of its status.
            if let Some(mut session) = state.session.take_if(|session| session.launcher.is_none()) {
                session.terminate();
                session.client.hang_up();
            }
            self.shared.mark_stale(state);
        });
    }

    fn attend(&self, s: &mut Scope<'_>, is_at_rest: bool) {
        let mut state = self.shared.lock();
        if let Some(step) = state.debugging().and_then(|session| session.step.as_mut()) {
            match step.widen_if_lost(s) {
                true => state.is_stale = true,
                false if step.is_narrow() => self.shared.attention.request(),
                false => {}
            }
        }
        let (has_job, budget) = (state.job.is_some(), state.budget);
        let Some(session) = &state.session else { return };
        let pause = session.step.as_ref().filter(|step| step.is_pause() && !session.is_off);
        let (client, is_overdue) = (session.client.clone(), pause.map(|step| step.is_overdue()));
        drop(state);
        if is_at_rest && is_overdue == Some(true) {
            return stop(&self.shared, s, because(StoppedEventReason::Pause), None);
        }
        if is_at_rest && has_job {
            Inspector::new(&self.shared, client, budget, None).take_job(s);
        }
        if is_overdue.is_some() || (has_job && !is_at_rest) {
            self.shared.attention.request();
        }
    }

    fn pass_line(&self, s: &mut Scope<'_>, at: Position<'_>) {
        let mut state = self.shared.lock();
        let Some(session) = state.debugging() else { return };
        let points = session.breakpoints.at(at.code.chunk_name(), at.line);
        let progress = session.step.as_mut().map(|step| (step.advance(s, at), step.reason.clone()));
        if matches!(progress, Some((Progress::Narrowed, _))) {
            self.shared.mark_stale(&mut state);
        }
        drop(state);

        let hit: Vec<u64> =
            points.iter().filter(|point| self.stops_at(s, point)).map(|it| it.id).collect();
        let hit_breakpoint_ids = (!hit.is_empty()).then_some(hit);
        let reason = match progress {
            Some((Progress::Done, StoppedEventReason::Entry)) => StoppedEventReason::Entry,
            _ if hit_breakpoint_ids.is_some() => StoppedEventReason::Breakpoint,
            Some((Progress::Done, reason)) => reason,
            _ => return,
        };
        stop(&self.shared, s, StoppedEvent { hit_breakpoint_ids, ..because(reason) }, None);
    }

    /// Tests a breakpoint's condition, counts the hit, and writes its message.
    fn stops_at(&self, s: &mut Scope<'_>, point: &Point) -> bool {
        let (frame, budget) = (s.frame_at(0), self.shared.lock().budget);
        let evaluation = Evaluation { frame: frame.as_ref(), budget, runs_scripts: true };
        if let Some(condition) = &point.asked.condition {
            let holds = with_room(&mut s.scope(), |s| {
                let value = evaluation.value_of(s, condition)?;
                s.read::<Truthy>(value)
            });
            match holds {
                Ok(Truthy(true)) => {}
                Ok(Truthy(false)) => return false,
                Err(error) => {
                    self.log(format!("the condition '{condition}' failed: {error}"));
                    return point.asked.log_message.is_none();
                }
            }
        }
        let counts =
            self.shared.lock().debugging().is_some_and(|it| it.breakpoints.count_hit(point.id));
        if counts && let Some(message) = &point.asked.log_message {
            self.log(fill_in(s, message, evaluation));
            return false;
        }
        counts
    }

    fn log(&self, line: String) {
        let found =
            self.shared.lock().debugging().map(|it| (it.client.clone(), it.launcher.clone()));
        if let Some((client, launcher)) = found {
            launcher.inspect(|launcher| launcher.flush());
            client.print(OutputEventCategory::Console, line + "\n");
        }
    }

    fn pass_error(&self, s: &mut Scope<'_>, value: Local<'_>, is_caught: bool) {
        let needed = if is_caught { Errors::All } else { Errors::Uncaught };
        if self.errors() < needed || !is_in_script(&mut s.scope()).unwrap_or(false) {
            return;
        }
        let budget = self.shared.lock().budget;
        let message = as_text(s, value, budget).unwrap_or_else(|error| error.to_string());
        let event =
            StoppedEvent { text: Some(message.clone()), ..because(StoppedEventReason::Exception) };
        stop(&self.shared, s, event, Some(Thrown { message, is_caught }));
    }
}

/// Whether any script is running. If none is, an error is between the host and itself.
fn is_in_script(s: &mut Scope<'_>) -> Result<bool> {
    let running = threads::running(s)?;
    Ok(running.iter().any(|(_, it)| s.positions(*it).is_ok_and(|calls| !calls.is_empty())))
}

/// A string as it is, and any other value as a list of variables shows it.
fn as_text(s: &mut Scope<'_>, value: Local<'_>, budget: Budget) -> Result<String> {
    if s.type_of(value)? != Type::String {
        return describe(s, value, IN_LIST, budget);
    }
    let bytes: &[u8] = s.read(value)?;
    Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(IN_FULL)]).into_owned())
}

/// Replaces each `{expression}` in a log message by its value.
fn fill_in(s: &mut Scope<'_>, mut message: &str, evaluation: Evaluation<'_>) -> String {
    let mut line = String::new();
    while let Some((before, rest)) = message.split_once('{') {
        let mut depth = 1;
        let is_end = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        };
        let Some((expression, after)) = rest.split_once(is_end) else { break };
        let text = with_room(&mut s.scope(), |s| {
            let value = evaluation.value_of(s, expression)?;
            as_text(s, value, evaluation.budget)
        });
        line.extend([before, &text.unwrap_or_else(|error| format!("<{error}>"))]);
        message = after;
    }
    line + message
}
