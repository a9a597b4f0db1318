//! Uninstalls a mod: removes what it has in each of the other parts. `uninstall.lua` does so for
//! its hooks, subscriptions and script objects.

use crate::engine::handlers::Dispatcher;
use crate::engine::reload::Reloader;
use crate::engine::saves::Saves;
use crate::engine::sink::ErrorSink;
use crate::engine::tasks::Tasks;
use crate::{Error, ErrorKind, Handle, Local, Owner, Result, Scope, Table};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

pub(super) fn load(s: &mut Scope<'_>, dispatcher: &Dispatcher) -> Result<()> {
    dispatcher.load(s, "uninstall", include_str!("uninstall.lua"))
}

/// The parts of the engine that hold something of a mod.
pub(super) struct Parts<'a> {
    pub(super) dispatcher: &'a Dispatcher,
    pub(super) tasks: &'a Tasks,
    pub(super) sink: &'a ErrorSink,
    pub(super) saves: &'a Saves,
    pub(super) reloader: &'a OnceLock<Reloader>,
}

impl Parts<'_> {
    pub(super) fn uninstall(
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
        let environment: Local<Table> = s.read(environment)?;
        let Some(owner) = s.owner_of_environment(environment)? else { return Ok(()) };
        if owner == Owner::GAME {
            let message = "the globals are no mod, and cannot be uninstalled";
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        // The mod itself may have asked for this, and it may have no time or memory left.
        let call =
            |s: &mut Scope<'_>, name| self.dispatcher.call::<()>(s, ("uninstall", name), owner);
        match s.acting_owner() {
            Owner::GAME => call(s, "run")?,
            _ => s.acting_for(Owner::GAME, |s| call(s, "run"))?,
        }
        self.tasks.cancel_in(s, environment)?;
        self.saves.remove_environment(s, environment)?;
        s.close_owner(owner)?;
        call(s, "forget")?;
        self.tasks.take_blamed();
        self.sink.reset();
        self.reloader.get().map_or(Ok(()), |reloader| reloader.forget(s, environment))
    }
}
