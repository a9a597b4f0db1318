//! Which mod owns each task.

use super::scheduler::Tasks;
use super::task::TaskStatus;
use crate::{Error, ErrorKind, Function, Handle, Owner, Result, Scope, Table};

/// # Mods
impl Tasks {
    /// Cancels the tasks of a mod: those whose function is the mod's, and those that it has started
    /// with a function of the game's.
    pub fn cancel_in(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
    ) -> Result<()> {
        self.check_state(s)?;
        let Some(owner) = s.owner_of_environment(environment)? else { return Ok(()) };
        let ids = self.with(|schedule| schedule.acting_for(owner));
        ids.into_iter().try_for_each(|id| self.forget(s, id, TaskStatus::Cancelled))
    }
}

/// Whose a new task is: its function's mod's, or else the caller's. Fails if that mod has been
/// uninstalled.
pub(super) fn mod_of_task(
    s: &mut Scope<'_>,
    function: impl Handle<Kind = Function>,
    caller: Owner,
) -> Result<Owner> {
    let owner = Some(s.owner_of(function)?).filter(|it| *it != Owner::GAME).unwrap_or(caller);
    if s.is_owner_closed(owner) {
        let name = s.owner_name(owner).map_or("a mod".to_owned(), |name| format!("mod '{name}'"));
        let message = format!("cannot start a task of {name}, which has been uninstalled");
        return Err(Error::new(ErrorKind::Runtime, message));
    }
    Ok(owner)
}
