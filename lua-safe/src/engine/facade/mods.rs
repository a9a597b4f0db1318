//! The methods of [`Engine`] that deal with mods.

use super::engine::Engine;
use crate::engine::mods;
use crate::engine::sink::Failure;
use crate::{Handle, Result, Scope, Table};

impl Engine {
    /// After a call of the engine has failed with a time limit, gives the handler or task that ran
    /// away. Its environment is the mod to [uninstall](Self::uninstall).
    pub fn take_runaway(&self) -> Option<Failure> {
        self.dispatcher().take_runaway()
    }

    /// Ends a mod. Its hooks and subscriptions go, its script objects get `Stop` and are destroyed,
    /// and its tasks are cancelled. Saves and the reloader forget it. Once the host has dropped the
    /// environment too, the collector frees what the mod held.
    ///
    /// What the mod has given to others remains: a function in their tables, a subscription that it
    /// made for their object, and a handler that is waiting in their task.
    ///
    /// The mod may have used up the memory, so the memory limit is a quarter higher during this
    /// call. If a time limit ends the call, call it again to finish. It fails for the globals: use
    /// [`shut_down`](Self::shut_down) for those.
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
