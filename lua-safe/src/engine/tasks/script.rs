//! The functions that scripts call.

use super::definitions;
use super::schedule::{Request, Wait};
use super::scheduler::Tasks;
use super::signal::{Key, Name, Values};
use super::task::TaskStatus;
use super::tracker::StartTracker;
use crate::engine::util::{keep_unnamed, mod_environment};
use crate::{
    Error, ErrorKind, Function, Handle, Local, Reply, Result, Scope, Suspend, Table, Variadic,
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
            move |s: &mut Scope, function: Local<Function>, arguments: Variadic<Local>| {
                tasks.run_process(s, function, &arguments)
            },
        )?;
        let tasks = self.clone();
        s.register_in(
            table,
            "waitSignal",
            move |s: &mut Scope, name: Local, limit: Option<f64>| {
                let name = Name::keep(s, name).map_err(|error| error.in_argument(1))?;
                let limit = check_number(limit.unwrap_or(f64::INFINITY), "a number of seconds", 2)?;
                tasks.wait(s, "waitSignal", |schedule| {
                    Wait::Signal(name, schedule.clock.after(limit))
                })
            },
        )?;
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
        s.register_in(
            table,
            "signal",
            move |s: &mut Scope, name: Local, values: Variadic<Local>| {
                tasks.signal_for_script(s, name, &values)
            },
        )?;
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
    pub(in crate::engine) fn set_start_tracker(&self, tracker: impl StartTracker + 'static) {
        self.0.start_tracker.get_or_init(|| Box::new(tracker));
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
        let start = self.0.start_tracker.get().map_or(Ok(None), |it| it.top_level_start(s))?;
        if let Some(handle) = start.as_ref().and_then(|start| start.earlier_handle()) {
            return s.reply(handle);
        }
        let owner = self.current_owner(s, can_suspend)?;
        let task = self.create(s, function, arguments, None, (owner, None))?;
        let handle =
            self.script_handle(s, &task).and_then(|handle| Ok((handle, keep_unnamed(s, handle)?)));
        let (handle, kept) = match handle {
            Ok(both) => both,
            Err(error) => return self.forget(s, task.id(), TaskStatus::Failed).and(Err(error)),
        };
        if let Some(start) = &start {
            start.remember(kept.clone(), &task);
        }
        if can_suspend {
            return s.reply(self.suspend(|_| Request::Start(task.id(), Values::One(kept))));
        }
        drop(kept);
        let run = |s: &mut Scope<'_>| self.dispatch(s, |dispatch, s| dispatch.run(s, task.id()));
        match start {
            Some(start) => start.run(s, &run)?,
            None => run(s)?,
        }
        s.reply(handle)
    }

    fn signal_for_script(
        &self,
        s: &mut Scope<'_>,
        name: Local<'_>,
        values: &[Local<'_>],
    ) -> Result<Reply> {
        let key = Key::of(s, name).map_err(|error| error.in_argument(1))?;
        if self.with(|schedule| schedule.is_awaited(key)) {
            let values = Values::keep(s, values)?;
            if self.can_suspend(s) {
                let name = Name::keep(s, name)?;
                return s.reply(self.suspend(|_| Request::Signal(name, values)));
            }
            self.dispatch(s, |dispatch, s| dispatch.signal(s, key, &values))?;
        }
        s.reply(())
    }
}
