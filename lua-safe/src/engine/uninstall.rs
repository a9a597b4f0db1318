//! The end of a mod.

use super::{Engine, Failure};
use crate::{Error, ErrorKind, Handle, Local, Result, Scope, Table};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl Engine {
    /// The handler or task that has last run away, once a call of the engine's has failed for it. It
    /// says which mod to [uninstall](Self::uninstall).
    pub fn take_runaway(&self) -> Option<Failure> {
        self.dispatcher().take_runaway()
    }

    /// Ends a mod. Its hooks and subscriptions go, its script objects get `Stop` and are destroyed,
    /// and its tasks are cancelled. Saves and the reloader forget it. Once the host has dropped the
    /// environment too, the collector frees what the mod held.
    ///
    /// What it has handed to others stays theirs: a function in their tables, a subscription that it
    /// made for their object, and a handler that is waiting in their task.
    ///
    /// The mod may have filled the state, so meanwhile the memory limit is a quarter higher. If a
    /// time limit ends this, calling it again goes on with the rest. It fails for the globals, which
    /// [`shut_down`](Self::shut_down) is for.
    pub fn uninstall(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
    ) -> Result<()> {
        let limit = s.memory_limit();
        s.set_memory_limit(limit.map(|limit| limit.saturating_add(limit / 4)));
        let outcome = catch_unwind(AssertUnwindSafe(|| self.end_mod(&mut s.scope(), environment)));
        s.set_memory_limit(limit);
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn end_mod(&self, s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        let (environment, globals): (Local<Table>, _) = (s.read(environment)?, s.globals()?);
        if s.raw_equal(environment, globals)? {
            let message = "the globals are no mod, and cannot be uninstalled";
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        self.dispatcher().call::<()>(s, ("mods", "uninstall"), environment)?;
        self.tasks().set_closed(s, environment, true)?;
        self.tasks().cancel_in(s, environment)?;
        self.take_runaway();
        self.sink().reset();
        self.saves().remove_environment(s, environment);
        self.0.reloader.get().map_or(Ok(()), |reloader| reloader.forget(s, environment))
    }
}
