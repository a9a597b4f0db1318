//! The functions that scripts call.

use super::definitions;
use super::schedule::{Request, Schedule, Wait};
use super::scheduler::Tasks;
use super::signal::{Key, Name, Values};
use super::task::{Task, TaskStatus};
use super::tracker::{Call, CallTracker};
use crate::convert::Rest;
use crate::engine::util::{keep_unnamed, mod_environment};
use crate::{
    Error, ErrorKind, Function, Handle, Local, Nil, Owned, Reply, Result, Scope, Suspend, Table,
    Type,
};

fn check_number(number: f64, what: &str, argument: u32) -> Result<f64> {
    match number.is_nan() {
        true => Err(Error::mismatch(what, "NaN").in_argument(argument)),
        false => Ok(number),
    }
}

impl Tasks {
    /// Puts `runProcess`, `waitSignal`, `waitSeconds`, `waitFrames` and `signal` into the globals or a
    /// mod's environment. All the tables that get them share one clock and one set of signals, so only
    /// the globals get `wakeUpWaitingThreads`, which moves that clock.
    pub fn install(&self, s: &mut Scope<'_>, table: impl Handle<Kind = Table>) -> Result<()> {
        let (s, tasks) = (&mut *s.scope(), self.clone());
        let table = mod_environment(s, table)?;
        s.register_in(
            table,
            "runProcess",
            move |s: &mut Scope, function: Local<Function>, arguments: Rest| {
                tasks.run_process(s, function, &arguments)
            },
        )?;
        let tasks = self.clone();
        s.register_in(table, "waitSignal", move |s: &mut Scope, name: Local, rest: Rest| {
            let limit = rest.first().map_or(Ok(None), |limit| s.read(*limit));
            tasks.wait_for_signal(s, name, limit.map_err(|error| error.in_argument(2))?)
        })?;
        let tasks = self.clone();
        s.register_in(table, "waitSeconds", move |s: &mut Scope, seconds: f64| {
            let seconds = check_number(seconds, "a number of seconds", 1)?;
            tasks.wait(s, "waitSeconds", |schedule| Wait::Time(schedule.clock.after(seconds)))
        })?;
        let tasks = self.clone();
        s.register_in(table, "waitFrames", move |s: &mut Scope, frames: Option<f64>| {
            let frames = check_number(frames.unwrap_or(1.0), "a number of frames", 1)?;
            tasks.wait(s, "waitFrames", |schedule| {
                match schedule.clock.frame.saturating_add((frames.ceil() as u64).max(1)) {
                    u64::MAX => Wait::Time(None),
                    frame => Wait::Frame(frame),
                }
            })
        })?;
        let tasks = self.clone();
        s.register_in(table, "signal", move |s: &mut Scope, name: Local, values: Rest| {
            tasks.signal_for_script(s, name, &values)
        })?;
        let (tasks, globals) = (self.clone(), s.globals()?);
        if s.raw_equal(table, globals)? {
            s.register("wakeUpWaitingThreads", move |s: &mut Scope, seconds: f64| {
                tasks.wake(s, seconds).map_err(|error| match error.kind() {
                    ErrorKind::Conversion => error.in_argument(1),
                    _ => error,
                })
            })?;
        }
        s.describe(definitions::functions);
        Ok(())
    }

    /// From now on a top level that is reloaded gets back the tasks that it started before.
    pub(in crate::engine) fn set_tracker(&self, tracker: impl CallTracker + 'static) {
        self.0.tracker.get_or_init(|| Box::new(tracker));
    }

    fn wait_for_signal(
        &self,
        s: &mut Scope<'_>,
        name: Local<'_>,
        limit: Option<f64>,
    ) -> Result<Suspend<()>> {
        let name = match self.0.tracker.get() {
            Some(tracker) if s.type_of(name)? != Type::String => tracker.kept(s, name)?,
            _ => name,
        };
        let key = Key::of(s, name).map_err(|error| error.in_argument(1))?;
        let limit = check_number(limit.unwrap_or(f64::INFINITY), "a number of seconds", 2)?;
        let wait = |schedule: &Schedule, name| {
            Wait::Signal(
                name,
                if limit < f64::INFINITY { schedule.clock.after(limit) } else { None },
            )
        };
        let again = |schedule: &mut Schedule| schedule.take_name(key).map(|it| wait(schedule, it));
        if self.try_wait(s, again) {
            return Ok(Suspend(()));
        }
        let name = Name::keep(s, name).map_err(|error| error.in_argument(1))?;
        self.wait(s, "waitSignal", |schedule| wait(schedule, name))
    }

    /// Makes a call, unless a file's top level has made it before it was reloaded. `make` gives the
    /// call's result, and what the running task has to ask the scheduler for, if anything.
    fn once(
        &self,
        s: &mut Scope<'_>,
        (kind, first, rest): (&str, Local<'_>, &[Local<'_>]),
        make: impl FnOnce(&mut Scope<'_>) -> Result<(Option<Owned>, Option<Request>)>,
    ) -> Result<Reply> {
        let tracker = self.0.tracker.get();
        let call = match tracker {
            Some(tracker) => tracker.begin(s, kind, &[&[first], rest].concat())?,
            None => Call::Plain,
        };
        let outcome = match (call, tracker) {
            (Call::Made(made), _) => Ok(((s.type_of(&made)? != Type::Nil).then_some(made), None)),
            (Call::Recorded(recording), Some(tracker)) => {
                let (outcome, nothing) = (make(s), s.create(Nil).and_then(|nil| s.keep(nil))?);
                let made = outcome.as_ref().ok().map(|(made, _)| made.as_ref().unwrap_or(&nothing));
                let ended = tracker.end(s, &recording, made);
                outcome.and_then(|outcome| ended.map(|()| outcome))
            }
            _ => make(s),
        };
        match outcome? {
            (_, Some(request)) => s.reply(self.suspend(request)),
            (Some(made), None) => s.reply(made),
            (None, None) => s.reply(()),
        }
    }

    fn run_process(
        &self,
        s: &mut Scope<'_>,
        function: Local<'_, Function>,
        arguments: &[Local<'_>],
    ) -> Result<Reply> {
        let can_suspend = self.can_suspend(s);
        if can_suspend && self.with(|schedule| schedule.current().is_none()) {
            // A task that has been cancelled leaves nothing behind.
            return s.reply(Suspend(()));
        }
        if !can_suspend && self.0.tracker.get().is_none() {
            if s.are_results_dropped() {
                return self.launch_unseen(s, function, arguments).and_then(|()| s.reply(()));
            }
            let (task, handle) = self.create_for_script(s, function, arguments, false)?;
            self.run(s, task.id())?;
            return s.reply(handle);
        }
        self.once(s, ("task", function.any(), arguments), |s| {
            let (task, handle) = self.create_for_script(s, function, arguments, can_suspend)?;
            let handle = match keep_unnamed(s, handle) {
                Ok(handle) => handle,
                Err(error) => return self.forget(s, task.id(), TaskStatus::Failed).and(Err(error)),
            };
            if can_suspend {
                let request = Request::Start(task.id(), Values::One(handle.clone()));
                return Ok((Some(handle), Some(request)));
            }
            self.run(s, task.id())?;
            Ok((Some(handle), None))
        })
    }

    /// Makes a task that has yet to run, and its handle.
    fn create_for_script<'s>(
        &self,
        s: &mut Scope<'s>,
        function: Local<'_, Function>,
        arguments: &[Local<'_>],
        is_started_by_task: bool,
    ) -> Result<(Task, Local<'s>)> {
        let owner = self.current_owner(s, is_started_by_task)?;
        let task = self.create(s, function, arguments, None, (owner, None))?;
        match self.script_handle(s, &task) {
            Ok(handle) => Ok((task, handle)),
            Err(error) => self.forget(s, task.id(), TaskStatus::Failed).and(Err(error)),
        }
    }

    fn signal_for_script(
        &self,
        s: &mut Scope<'_>,
        name: Local<'_>,
        values: &[Local<'_>],
    ) -> Result<Reply> {
        let key = Key::of(s, name).map_err(|error| error.in_argument(1))?;
        self.pass_gate(s, name, values)?;
        if self.0.tracker.get().is_some() {
            let send = |s: &mut Scope<'_>| Ok((None, self.send(s, key, values)?));
            return self.once(s, ("signal", name, values), send);
        }
        match self.send(s, key, values)? {
            Some(request) => s.reply(self.suspend(request)),
            None => s.reply(()),
        }
    }

    /// Runs those who wait for a signal, or gives what the running task has to ask for to have them run.
    #[inline(always)]
    fn send(&self, s: &mut Scope<'_>, key: Key, values: &[Local<'_>]) -> Result<Option<Request>> {
        let is_awaited = || self.with(|schedule| schedule.is_awaited(key));
        let values = match Values::plain(s, values)? {
            Some(values) => values,
            None if is_awaited() => Values::keep(s, values)?,
            None => return Ok(None),
        };
        if self.can_suspend(s) {
            return Ok(is_awaited().then_some(Request::Signal(key, values)));
        }
        self.run_waiters(s, key, &values).map(|()| None)
    }
}
