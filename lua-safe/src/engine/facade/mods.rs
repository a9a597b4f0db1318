//! The methods of [`Engine`] that deal with mods.

use super::engine::Engine;
use crate::engine::mods;
use crate::engine::sink::Failure;
use crate::{Handle, Result, Scope, Table};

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
        let parts = mods::Parts {
            dispatcher: self.dispatcher(),
            tasks: self.tasks(),
            sink: self.sink(),
            saves: self.saves(),
            reloader: &self.0.reloader,
        };
        parts.uninstall(s, environment)
    }
}
