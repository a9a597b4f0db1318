//! The type [`Saves`], and what both writing and restoring need of it.

use super::host_names::HostNames;
use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::engine::objects::ScriptObjects;
use crate::engine::sink::ErrorSink;
use crate::engine::util::lock;
use crate::{Error, ErrorKind, Local, Result, Scope, Table};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

/// Saves, restores and replicates the script objects of an [`Engine`](crate::engine::Engine).
///
/// A save has each object's class, node and [attributes](ScriptObjects#attributes), and what its
/// `Save` method wrote. It does not have globals, upvalues or waiting tasks. The same objects give
/// the same bytes, and every later release reads them.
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
/// Each call counts as one against the budget, and what it needs meanwhile counts against the
/// memory cap. Data that is truncated, damaged, newer, or about something that this state does not
/// have gives [`ErrorKind::Conversion`], before any method has run.
#[derive(Clone)]
pub struct Saves {
    pub(super) objects: ScriptObjects,
    pub(super) sink: ErrorSink,
    names: Arc<Mutex<HostNames>>,
}

impl Saves {
    pub(in crate::engine) fn new(
        s: &mut Scope<'_>,
        objects: &ScriptObjects,
        sink: &ErrorSink,
    ) -> Result<Saves> {
        objects.0.load(s, "saves", include_str!("saves.lua"))?;
        let names = Arc::default();
        s.add_to_snapshots(&names)?;
        Ok(Saves { objects: objects.clone(), sink: sink.clone(), names })
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, HostNames> {
        lock(&self.names)
    }

    /// A copy, so that no lock is held while the host's functions run.
    pub(super) fn names(&self) -> HostNames {
        self.lock().clone()
    }

    /// Calls a function of `saves.lua`.
    pub(super) fn call<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        function: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.objects.0.call(s, ("saves", function), arguments)
    }

    /// Calls a method, if the object is alive and has it.
    pub(super) fn call_method(
        &self,
        s: &mut Scope<'_>,
        object: Local<'_, Table>,
        method: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<()> {
        let called = self.call(s, "call", (object, method, arguments));
        called.map_err(|error| self.blame(s, object, method, error))
    }

    pub(super) fn blame(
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
        match self.call::<(u64, String)>(s, "describe", object) {
            Ok((serial, class)) => error.context(format_args!("in {method} of {class} #{serial}")),
            Err(_) => error.context(format_args!("in {method}")),
        }
    }
}

impl fmt::Debug for Saves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saves").finish_non_exhaustive()
    }
}
