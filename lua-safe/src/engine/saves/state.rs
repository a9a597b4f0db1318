//! The type [`Saves`], and what both writing and restoring need of it.

use super::host_names::HostNames;
use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::engine::frame::Frames;
use crate::engine::objects::ScriptObjects;
use crate::engine::sink::ErrorSink;
use crate::engine::tasks::Tasks;
use crate::engine::util::lock;
use crate::{Error, ErrorKind, Local, Owner, Result, Scope, Table};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard};

const LATE_MODULES: [(&str, &str); 7] = [
    ("after_wait", include_str!("after_wait.lua")),
    ("successors", include_str!("successors.lua")),
    ("held_tasks", include_str!("held_tasks.lua")),
    ("signals", include_str!("signals.lua")),
    ("seats", include_str!("seats.lua")),
    ("parting", include_str!("parting.lua")),
    ("leftovers", include_str!("leftovers.lua")),
];

/// Saves, restores and replicates the script objects of an [`Engine`](crate::engine::Engine).
///
/// A save has each object's class, node and [attributes](ScriptObjects#attributes), and what its
/// `Save` method wrote. It also has each `storage` table, the random numbers and the clocks. It does
/// not have other globals, upvalues or waiting tasks. Every later release reads it.
///
/// ```
/// use lua_safe::engine::{Engine, ErrorSink};
/// use lua_safe::{Lua, Nil};
///
/// let classes = "Chest = ScriptObject()
///                function Chest:Start() self.loot = { 'rope' }; self.at = Vector2(3, 4) end";
/// let mut lua = Lua::new()?;
/// let s = &mut *lua.scope();
/// let engine = Engine::new(s, ErrorSink::default())?;
/// s.run(classes)?;
/// s.run("table.insert(CreateScriptObject('Chest').loot, 'lamp')")?;
/// let save = engine.saves().save(s, b"")?;
///
/// let mut later = Lua::new()?;
/// let s = &mut *later.scope();
/// let engine = Engine::new(s, ErrorSink::default())?;
/// s.run(classes)?;
/// engine.saves().restore(s, &save)?;
/// let chest = &engine.objects().list(s)?[0].object;
/// assert_eq!(s.get::<Vec<String>>(chest, "loot")?, ["rope", "lamp"]);
/// # Ok::<(), lua_safe::Error>(())
/// ```
///
/// The work counts against the budget, and what it needs meanwhile against the memory cap, except
/// for the search for the variables that hold tables of a `storage`. Data that is truncated,
/// damaged, newer, or about something that this state does not have gives [`ErrorKind::Conversion`].
#[derive(Clone)]
pub struct Saves {
    pub(super) objects: ScriptObjects,
    pub(super) tasks: Tasks,
    pub(super) frames: Arc<Frames>,
    pub(super) sink: ErrorSink,
    names: Arc<Mutex<HostNames>>,
}

impl Saves {
    pub(in crate::engine) fn new(
        s: &mut Scope<'_>,
        objects: &ScriptObjects,
        tasks: &Tasks,
        frames: &Arc<Frames>,
        sink: &ErrorSink,
    ) -> Result<Saves> {
        let dispatcher = &objects.0;
        dispatcher.load(s, "environments", include_str!("environments.lua"))?;
        dispatcher.load(s, "class_paths", include_str!("class_paths.lua"))?;
        dispatcher.load(s, "saves", include_str!("saves.lua"))?;
        dispatcher.load(s, "matching", include_str!("matching.lua"))?;
        dispatcher.load(s, "stores", include_str!("stores.lua"))?;
        dispatcher.load(s, "shared_names", include_str!("shared_names.lua"))?;
        dispatcher.load(s, "free_hooks", include_str!("free_hooks.lua"))?;
        dispatcher.load(s, "displaced", include_str!("displaced.lua"))?;
        dispatcher.load(s, "authors", include_str!("authors.lua"))?;
        dispatcher.load(s, "waits", include_str!("waits.lua"))?;
        dispatcher.load(s, "variables", include_str!("variables.lua"))?;
        dispatcher.load(s, "stale_tables", include_str!("stale_tables.lua"))?;
        dispatcher.load(s, "restoring", include_str!("restoring.lua"))?;
        dispatcher.load(s, "saves_snapshot", include_str!("saves_snapshot.lua"))?;
        let names = Arc::default();
        s.add_to_snapshots(&names)?;
        Ok(Saves {
            objects: objects.clone(),
            tasks: tasks.clone(),
            frames: Arc::clone(frames),
            sink: sink.clone(),
            names,
        })
    }

    /// Loads the modules that only a restore needs, at no script's cost.
    pub(super) fn load_late_modules(&self, s: &mut Scope<'_>) -> Result<()> {
        let dispatcher = &self.objects.0;
        s.outside_budgets(None, |s| {
            for (name, source) in LATE_MODULES {
                if s.raw_get::<Option<Local>>(dispatcher.modules(), name)?.is_none() {
                    dispatcher.load(s, name, source)?;
                }
            }
            Ok(())
        })
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, HostNames> {
        lock(&self.names)
    }

    /// A copy, so that no lock is held while the host's functions run.
    pub(super) fn names(&self) -> HostNames {
        self.lock().clone()
    }

    /// For a snapshot: one of the host's objects by its id, if the host has ids for its class.
    pub(in crate::engine) fn write_id(
        &self,
        s: &mut Scope<'_>,
        object: Local<'_>,
    ) -> Result<Option<Vec<u8>>> {
        self.names().write_id(s, object)
    }

    pub(in crate::engine) fn read_id<'s>(
        &self,
        s: &mut Scope<'s>,
        data: &[u8],
    ) -> Result<Local<'s>> {
        self.names().read_id(s, data)
    }

    /// Calls a function of a Lua module.
    pub(super) fn call<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        function: (&str, &str),
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.objects.0.call(s, function, arguments)
    }

    /// Runs `work` under one budget.
    pub(super) fn enter<'s, R>(
        &self,
        s: &mut Scope<'s>,
        work: impl FnOnce(&mut Scope<'s>) -> Result<R>,
    ) -> Result<R> {
        self.objects.0.enter(s, work)
    }

    /// Half a restore can be neither saved nor replaced.
    pub(super) fn check_not_restoring(&self, s: &mut Scope<'_>) -> Result<()> {
        match self.call(&mut s.scope(), ("restoring", "is_going_on"), ())? {
            true => Err(Error::new(ErrorKind::Misuse, "a restore is going on")),
            false => Ok(()),
        }
    }

    /// Calls a method, if the object is alive and has it.
    pub(super) fn call_method(
        &self,
        s: &mut Scope<'_>,
        object: Local<'_, Table>,
        method: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<()> {
        let called = self.call(s, ("saves", "call"), (object, method, arguments));
        called.map_err(|error| self.blame(s, object, method, error))
    }

    fn blame(
        &self,
        s: &mut Scope<'_>,
        object: Local<'_, Table>,
        method: &str,
        error: Error,
    ) -> Error {
        // After these no script runs, and the dispatcher names what has run away.
        if matches!(error.kind(), ErrorKind::TimeLimit | ErrorKind::Interrupted) {
            return error;
        }
        match self.call::<(u64, String)>(s, ("saves", "describe"), object) {
            Ok((serial, class)) => error.context(format_args!("in {method} of {class} #{serial}")),
            Err(_) => error.context(format_args!("in {method}")),
        }
    }
}

/// Runs `work` for the game or a mod, whose memory it then uses.
pub(super) fn acting_for<'s, R>(
    s: &mut Scope<'s>,
    owner: Owner,
    work: impl FnOnce(&mut Scope<'s>) -> Result<R>,
) -> Result<R> {
    if s.acting_owner() == owner { work(s) } else { s.acting_for(owner, work) }
}

/// Runs `work` with no cap, and with no budget unless a script is running. It is for work that runs
/// no script and whose failure would lose data.
pub(super) fn without_limits<R>(
    s: &mut Scope<'_>,
    work: impl FnOnce(&mut Scope<'_>) -> Result<R>,
) -> Result<R> {
    let (limit, budget, is_outermost) = (s.memory_limit(), s.budget(), !s.is_in_callback());
    s.set_memory_limit(None);
    if is_outermost {
        s.set_budget(None);
    }
    let work = |s: &mut Scope<'_>| acting_for(&mut s.scope(), Owner::GAME, |s| work(s));
    let outcome = catch_unwind(AssertUnwindSafe(|| work(s)));
    s.set_memory_limit(limit);
    if is_outermost {
        s.set_budget(budget);
    }
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// The same in a callback too. It is for looking through all that scripts can reach, which is no part
/// of what is saved.
pub(super) fn aside<R>(
    s: &mut Scope<'_>,
    work: impl FnOnce(&mut Scope<'_>) -> Result<R>,
) -> Result<R> {
    s.outside_budgets(None, |s| without_limits(s, work))
}

impl fmt::Debug for Saves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saves").finish_non_exhaustive()
    }
}
