//! Loads the Lua side, enters it, and puts it in order after a call that was cut short.

use super::host::{self, Culprit};
use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::engine::{ErrorSink, Failure, Resources, Tasks};
use crate::{Chunk, Error, ErrorKind, Function, Local, Owned, Result, Scope, Table};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Each may use those before it.
const MODULES: &[(&str, &str)] = &[
    ("lists", include_str!("lists.lua")),
    ("calls", include_str!("calls.lua")),
    ("bindings", include_str!("bindings.lua")),
    ("hooks", include_str!("hooks.lua")),
    ("events", include_str!("events.lua")),
    ("phases", include_str!("phases.lua")),
    ("blanks", include_str!("blanks.lua")),
    ("objects", include_str!("objects.lua")),
    ("mods", include_str!("mods.lua")),
    ("staging", include_str!("staging.lua")),
    ("saves", include_str!("../save/records.lua")),
    ("frame", include_str!("frame.lua")),
];

/// What hooks, events and script objects share.
#[derive(Clone)]
pub(in crate::engine) struct Dispatcher(Arc<Shared>);

struct Shared {
    modules: Owned<Table>,
    sink: ErrorSink,
    tasks: Tasks,
    progress: Mutex<Progress>,
}

#[derive(Default)]
pub(super) struct Progress {
    is_entered: bool,
    /// Whether a call has ended early, and the Lua side has not been told yet.
    was_cut: bool,
    /// The error of that call, if it was the time limit.
    overrun: Option<Error>,
    /// How many tasks a limit had ended when the last call was cut short.
    tasks_cut: u64,
    /// What ran away last, until the host takes it.
    runaway: Option<Failure>,
    /// How many levels of changes the host is staging.
    pub(super) staged: usize,
    /// Whether the Lua side has more levels than that, which have yet to be undone.
    pub(super) owes_undo: bool,
}

impl Dispatcher {
    pub(in crate::engine) fn new(
        s: &mut Scope<'_>,
        sink: &ErrorSink,
        tasks: &Tasks,
        resources: &Resources,
    ) -> Result<Dispatcher> {
        let s = &mut *s.scope();
        let (host, modules) = (host::functions(s, sink, tasks, resources)?, s.create_table()?);
        for &(name, source) in MODULES {
            let chunk = Chunk::new(source).name(format!("[engine {name}]")).without_lines();
            let chunk = s.compile(chunk)?;
            let module: Local<Table> = s.call(chunk, (host, modules))?;
            s.raw_set(modules, name, module)?;
        }
        let owner: Local<Function> = s.get_path(modules, "frame.owner")?;
        tasks.set_owner_source(s, owner)?;
        let (modules, sink) = (s.keep(modules)?, sink.clone());
        Ok(Dispatcher(Arc::new(Shared {
            modules,
            sink,
            tasks: tasks.clone(),
            progress: Mutex::default(),
        })))
    }

    pub(super) fn progress(&self) -> MutexGuard<'_, Progress> {
        self.0.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(in crate::engine) fn take_runaway(&self) -> Option<Failure> {
        self.progress().runaway.take()
    }

    /// Calls the function `module.name` as a call of the host's.
    pub(in crate::engine) fn call<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        function: (&str, &str),
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.enter(s, |s| self.call_plainly(s, function, arguments))
    }

    /// Leaves two slots in the scope.
    pub(super) fn call_plainly<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        (module, name): (&str, &str),
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        let module: Local<Table> = s.raw_get(&self.0.modules, module)?;
        let function: Local<Function> = s.raw_get(module, name)?;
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
                progress.was_cut |= std::thread::panicking();
            }
        }

        let was_entered = std::mem::replace(&mut self.progress().is_entered, true);
        let _leave = Leave(self, was_entered);
        let is_outermost = !was_entered && !s.is_in_callback();
        let result = self.catch_up(s, is_outermost).and_then(|()| s.as_one_call(work));
        let Err(error) = result else { return result };

        let mut progress = self.progress();
        progress.was_cut = true;
        if error.kind() == ErrorKind::TimeLimit {
            progress.overrun = Some(error.clone());
        }
        drop(progress);
        // Inside the host's own `as_one_call` there is no time left, and the next call recovers.
        Err(match is_outermost.then(|| self.recover(s)) {
            Some(Ok(Some((culprit, _)))) => error.context(culprit.as_runaway()),
            _ => error,
        })
    }

    /// Does what an earlier call had no time or memory left for.
    fn catch_up(&self, s: &mut Scope<'_>, is_outermost: bool) -> Result<()> {
        let progress = self.progress();
        let (was_cut, owes_undo) = (progress.was_cut, progress.owes_undo);
        drop(progress);
        if (was_cut || self.0.tasks.has_runaway())
            && is_outermost
            && let Some((culprit, error)) = self.recover(s)?
        {
            let fate = if culprit.is_off { "switched off" } else { "ran away" };
            self.0.sink.report(culprit.failure(s, error.context(fate)));
        }
        if owes_undo { self.undo(s) } else { Ok(()) }
    }

    fn recover(&self, s: &mut Scope<'_>) -> Result<Option<(Culprit, Error)>> {
        let s = &mut *s.scope();
        let (tasks_cut, progress) = (self.0.tasks.count_cut_short(), self.progress());
        let cause = (progress.overrun.is_some(), tasks_cut != progress.tasks_cut);
        drop(progress);
        let (thread, task) = self.0.tasks.runaway().unzip();
        let described = self.call_plainly(s, ("frame", "recover"), (cause, thread))?;
        self.0.tasks.forget_runaway();
        let mut progress = self.progress();
        (progress.was_cut, progress.tasks_cut) = (false, tasks_cut);
        let error =
            progress.overrun.take().or_else(|| task.as_ref().map(|task| task.error().clone()));
        drop(progress);
        let culprit = Culprit::new(s, described)?;
        let found = culprit.zip(error);
        let runaway = found.clone().map(|(culprit, error)| culprit.failure(s, error)).or(task);
        if runaway.is_some() {
            self.progress().runaway = runaway;
        }
        Ok(found)
    }
}

impl fmt::Debug for Dispatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatcher").finish_non_exhaustive()
    }
}
