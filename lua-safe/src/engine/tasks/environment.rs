//! Which mod owns each task.

use super::schedule::Record;
use super::scheduler::Tasks;
use super::task::TaskStatus;
use crate::{Error, ErrorKind, Handle, Local, Owned, Result, Scope, Table};

/// # Mods
impl Tasks {
    /// Cancels the tasks of a mod: those that its `runProcess` has started, and its functions that
    /// the host or an object has started.
    pub fn cancel_in(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
    ) -> Result<()> {
        self.check_state(s).and(s.type_of(environment))?;
        let is_of_mod = |record: &Record| {
            record
                .environment
                .as_ref()
                .is_some_and(|it| matches!(s.raw_equal(it, environment), Ok(true)))
        };
        let ids: Vec<_> = self.with(|schedule| {
            schedule.last_environment = None;
            schedule.ids().into_iter().filter(|id| is_of_mod(&schedule.records[id])).collect()
        });
        ids.into_iter().try_for_each(|id| self.forget(s, id, TaskStatus::Cancelled))
    }

    /// Marks a mod as uninstalled, or as installed again. An uninstalled mod cannot start tasks.
    pub(in crate::engine) fn set_closed(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        is_closed: bool,
    ) -> Result<()> {
        s.raw_set(&self.0.closed, environment, is_closed.then_some(true))
    }

    pub(in crate::engine) fn is_closed(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
    ) -> Result<bool> {
        Ok(s.raw_get::<Option<bool>>(&self.0.closed, environment)?.is_some())
    }

    /// Keeps a new task's environment. Consecutive tasks mostly have the same one, so they share
    /// one handle.
    pub(super) fn keep_environment(
        &self,
        s: &mut Scope<'_>,
        table: Local<'_, Table>,
    ) -> Result<Owned<Table>> {
        if self.is_closed(s, table)? {
            return Err(Error::new(
                ErrorKind::Runtime,
                "cannot start a task of a mod that has been uninstalled",
            ));
        }
        match self.with(|schedule| schedule.last_environment.clone()) {
            Some(last) if s.raw_equal(&last, table)? => Ok(last),
            _ => s.keep(table).inspect(|kept| {
                self.with(|schedule| schedule.last_environment = Some(kept.clone()))
            }),
        }
    }
}
