//! The methods of [`Engine`] that deal with mods.

use super::engine::Engine;
use crate::engine::sink::Failure;
use crate::engine::uninstall;
use crate::{Handle, Result, Scope, Table};

impl Engine {
    /// After a call of the engine has failed with a time limit, or a mod has passed its own, gives
    /// the handler or task that ran away. Its environment is that of the code that was spinning, and
    /// so the mod to [uninstall](Self::uninstall).
    pub fn take_runaway(&self) -> Option<Failure> {
        self.tasks().take_blamed()
    }

    /// Ends a mod. Its hooks and subscriptions go, its script objects get `Stop` and are destroyed,
    /// and its tasks are cancelled. The reloader forgets it, and saves keep only its `storage`. Once
    /// the host has dropped the environment too, the collector frees what the mod held.
    ///
    /// Its code never runs again: a call of a function that someone still holds is an error that
    /// names the mod. To run it anew, make a new environment. The cost follows what the mod owns,
    /// and not the size of the game.
    ///
    /// The mod may have used up the memory, so the memory limit is a quarter higher during this
    /// call. If a time limit ends the call, call it again to finish. It fails for the globals: use
    /// [`shut_down`](Self::shut_down) for those. A mod of [`mods`](Self::mods) is
    /// [disabled](crate::engine::Mods::disable), so that its dependents stop too.
    pub fn uninstall(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
    ) -> Result<()> {
        if let Some(owner) = s.owner_of_environment(environment)?
            && let Some(name) = self.mods().running_as(owner)
        {
            return self.mods().disable(s, &name);
        }
        let parts = uninstall::Parts {
            dispatcher: self.dispatcher(),
            tasks: self.tasks(),
            sink: self.sink(),
            saves: self.saves(),
            reloader: &self.0.reloader,
        };
        parts.uninstall(s, environment)
    }
}
