//! Loads the engine's Lua modules, calls into them, and repairs their state after a call that a
//! time limit, an error or a panic has aborted.

use super::errors::FailedHandler;
use super::host_functions;
use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::engine::sink::{ErrorSink, Failure};
use crate::engine::tasks::Tasks;
use crate::engine::util::{keep_unnamed, lock};
use crate::{
    Budget, Callback, Chunk, Error, ErrorKind, Function, Local, Owned, Owner, Result, Scope, Table,
};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

/// The budget for repairing the lists after an aborted call. That work grows with the number of
/// objects, and if a frame's budget were too small for it, every later frame would fail. It runs no
/// handler, so this only bounds a finalizer.
const RECOVERY_BUDGET: Budget = Budget::Work(1 << 28);

/// The way into the engine's Lua modules. Clones share them.
#[derive(Clone)]
pub(in crate::engine) struct Dispatcher(Arc<Shared>);

struct Shared {
    /// The Rust functions that the Lua modules can call.
    host: Owned<Table>,
    /// The Lua modules, by name.
    modules: Owned<Table>,
    sink: ErrorSink,
    tasks: Tasks,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Clone, Default)]
pub(in crate::engine) struct Progress {
    is_entered: bool,
    /// Whether a call has ended early, and the Lua side has not been told yet.
    was_aborted: bool,
    /// The error of the aborted call, if it was the time limit.
    overrun: Option<Error>,
    /// The scheduler's count of aborted tasks at the last recovery.
    tasks_aborted: u64,
}

impl Dispatcher {
    /// Loads the modules of this folder. Snapshots know the engine's functions by names that begin
    /// with `name`.
    pub(in crate::engine) fn new(
        s: &mut Scope<'_>,
        sink: &ErrorSink,
        tasks: &Tasks,
        name: &str,
    ) -> Result<Dispatcher> {
        let s = &mut *s.scope();
        let (host, modules) = (host_functions::create(s, sink, tasks, name)?, s.create_table()?);
        let dispatcher = Dispatcher(Arc::new(Shared {
            host: keep_unnamed(s, host)?,
            modules: keep_unnamed(s, modules)?,
            sink: sink.clone(),
            tasks: tasks.clone(),
            progress: Arc::default(),
        }));
        s.add_to_snapshots(&dispatcher.0.progress)?;
        dispatcher.load(s, "accelerated", include_str!("accelerated.lua"))?;
        dispatcher.load(s, "lists", include_str!("lists.lua"))?;
        dispatcher.load(s, "calls", include_str!("calls.lua"))?;
        dispatcher.run_module(s, "waitable", include_str!("waitable.lua"), false)?;
        dispatcher.load(s, "jobs", include_str!("jobs.lua"))?;
        dispatcher.load(s, "owners", include_str!("owners.lua"))?;
        dispatcher.load(s, "registry", include_str!("registry.lua"))?;
        dispatcher.load(s, "descriptions", include_str!("descriptions.lua"))?;
        Ok(dispatcher)
    }

    /// Runs a Lua module, and keeps what it returns as `modules[name]`.
    pub(in crate::engine) fn load(
        &self,
        s: &mut Scope<'_>,
        name: &str,
        source: &str,
    ) -> Result<()> {
        self.run_module(s, name, source, true)
    }

    fn run_module(
        &self,
        s: &mut Scope<'_>,
        name: &str,
        source: &str,
        is_private: bool,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let chunk =
            s.compile(Chunk::new(source).name(format!("[engine {name}]")).without_lines())?;
        if is_private {
            s.make_private(chunk)?;
        }
        let module: Local<Table> = s.call(chunk, (&self.0.host, &self.0.modules))?;
        s.raw_set(&self.0.modules, name, module)
    }

    /// The table of all Lua modules, for those of the reloader, which has a table of its own.
    pub(in crate::engine) fn modules(&self) -> &Owned<Table> {
        &self.0.modules
    }

    /// The table that the Lua modules know as `host`.
    pub(in crate::engine) fn host(&self) -> &Owned<Table> {
        &self.0.host
    }

    /// Gives the Lua modules a Rust function, as `host[name]`. Add it before the module that uses it.
    pub(in crate::engine) fn add_host_function<Sig>(
        &self,
        s: &mut Scope<'_>,
        name: &str,
        function: impl Callback<Sig>,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let function = s.create_function(function)?;
        s.raw_set(&self.0.host, name, function)
    }

    /// A function of a Lua module. Leaves two slots in the scope.
    pub(in crate::engine) fn function<'s>(
        &self,
        s: &mut Scope<'s>,
        (module, name): (&str, &str),
    ) -> Result<Local<'s, Function>> {
        let module: Local<Table> = s.raw_get(&self.0.modules, module)?;
        s.raw_get(module, name)
    }

    pub(in crate::engine) fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.0.progress)
    }

    /// Calls the function `module.name` of a Lua module, inside [`enter`](Self::enter).
    pub(in crate::engine) fn call<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        function: (&str, &str),
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.enter(s, |s| self.call_directly(s, function, arguments))
    }

    /// Leaves two slots in the scope.
    fn call_directly<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        function: (&str, &str),
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        let function = self.function(s, function)?;
        s.call(function, arguments)
    }

    /// Runs `work` under one budget. If that runs out, the error names the handler that ran away.
    pub(in crate::engine) fn enter<'s, R>(
        &self,
        s: &mut Scope<'s>,
        work: impl FnOnce(&mut Scope<'s>) -> Result<R>,
    ) -> Result<R> {
        struct Leave<'a>(&'a Dispatcher, bool);
        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                let mut progress = self.0.progress();
                progress.is_entered = self.1;
                progress.was_aborted |= std::thread::panicking();
            }
        }

        let was_entered = std::mem::replace(&mut self.progress().is_entered, true);
        let _leave = Leave(self, was_entered);
        let is_outermost = !was_entered && !s.is_in_callback();
        let result = self.catch_up(s, is_outermost).and_then(|()| s.as_one_call(work));
        self.report_caught_overruns(s);
        let Err(error) = result else { return result };

        let mut progress = self.progress();
        progress.was_aborted = true;
        if error.kind() == ErrorKind::TimeLimit {
            progress.overrun = Some(error.clone());
        }
        drop(progress);
        // Inside the host's own `as_one_call` no time is left to recover in, so the next call does
        // it.
        Err(match is_outermost.then(|| self.recover(s)) {
            Some(Ok(Some((failure, is_off)))) => {
                let outcome = if is_off { ", and is switched off" } else { "" };
                error.context(format_args!("{} ran away{outcome}", failure.place()))
            }
            _ => error,
        })
    }

    /// A script that has caught a mod's overrun may well say nothing of it.
    fn report_caught_overruns(&self, s: &mut Scope<'_>) {
        while let Some(error) = s.take_caught_overrun() {
            let failure = Failure::new("a protected call", error).of_owner(s, Owner::GAME);
            self.0.tasks.set_blamed(failure.clone());
            self.0.sink.report(failure);
        }
    }

    /// Does the recovery that an earlier call had no time or memory left for.
    fn catch_up(&self, s: &mut Scope<'_>, is_outermost: bool) -> Result<()> {
        let was_aborted = self.progress().was_aborted;
        if (was_aborted || self.0.tasks.has_runaway())
            && is_outermost
            && let Some((failure, is_off)) = self.recover(s)?
        {
            let outcome = if is_off { "switched off" } else { "ran away" };
            self.0.sink.report(failure.with_context(outcome));
        }
        Ok(())
    }

    /// Gives the handler that ran away, if one did, and whether it has been switched off.
    fn recover(&self, s: &mut Scope<'_>) -> Result<Option<(Failure, bool)>> {
        let s = &mut *s.scope();
        let (thread, task) = self.0.tasks.runaway().unzip();
        let (tasks_aborted, progress) = (self.0.tasks.aborted_count(), self.progress());
        let cause = (progress.overrun.is_some(), tasks_aborted != progress.tasks_aborted);
        let error = progress.overrun.clone().or_else(|| Some(task.as_ref()?.error().clone()));
        drop(progress);

        let (budget, culprit) = (s.budget(), error.as_ref().and_then(Error::owner));
        s.set_budget(budget.and(Some(RECOVERY_BUDGET)));
        let described =
            self.call_directly(s, ("calls", "recover_from_abort"), (cause, culprit, thread));
        s.set_budget(budget);
        let handler = FailedHandler::new(s, described?)?;

        self.0.tasks.forget_runaway();
        let mut progress = self.progress();
        (progress.was_aborted, progress.overrun) = (false, None);
        progress.tasks_aborted = tasks_aborted;
        drop(progress);
        let found = handler.zip(error).map(|(handler, error)| {
            let is_off = handler.is_off;
            (handler.failure(s, error), is_off)
        });
        if let Some(runaway) = found.as_ref().map(|(failure, _)| failure.clone()).or(task) {
            self.0.tasks.set_blamed(runaway);
        }
        Ok(found)
    }
}

impl fmt::Debug for Dispatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatcher").finish_non_exhaustive()
    }
}
