//! Tasks that belong to an object, and end with it.

use super::scheduler::Tasks;
use super::start::owner;
use super::task::{Task, TaskStatus};
use crate::convert::ToLuaMulti;
use crate::engine::util::keep_unnamed;
use crate::{Function, Handle, Owned, Owner, Result, Scope, Thread};
use std::collections::BTreeSet;

/// # Owners
///
/// A task can belong to a table or an object, and so does every task that it starts.
impl Tasks {
    /// Starts a task that belongs to `object`, and runs it to its first wait.
    pub fn start_owned(
        &self,
        s: &mut Scope<'_>,
        object: impl Handle,
        function: impl Handle<Kind = Function>,
        arguments: impl ToLuaMulti,
    ) -> Result<Task> {
        let mut s = s.scope();
        let object = s.read(object)?;
        let address = s.address(object)?;
        // Prefer the current owner if it is the same object, since that has a name for reports.
        let owner = match self.current_owner(&mut s, (false, object))? {
            Some(current) if current.address == address => current,
            _ => owner(&mut s, object, None)?,
        };
        self.launch(&mut s, function, arguments, None, (Some(owner), None))
    }

    /// Cancels the tasks that belong to `object`, as [`cancel`](Self::cancel) does.
    pub fn cancel_owned(&self, s: &mut Scope<'_>, object: impl Handle) -> Result<()> {
        let address = s.address(object)?;
        let owned = self.with(|schedule| schedule.owned_by(address));
        owned.into_iter().try_for_each(|id| self.forget(s, id, TaskStatus::Cancelled))
    }

    /// Cancels those of an object's tasks up to the id `last_old` that run the same function as one of
    /// its later ones.
    pub(in crate::engine) fn cancel_replaced(
        &self,
        s: &mut Scope<'_>,
        object: impl Handle,
        last_old: u64,
    ) -> Result<()> {
        let address = s.address(object)?;
        let replaced: Vec<_> = self.with(|schedule| {
            let code = |id: &u64| schedule.records.get(id).map(|it| (it.acts_for, &it.name));
            let (old, new): (Vec<_>, Vec<_>) =
                schedule.owned_by(address).into_iter().partition(|id| *id <= last_old);
            let new: BTreeSet<_> = new.iter().map(code).collect();
            old.into_iter().filter(|id| new.contains(&code(id))).collect()
        });
        replaced.into_iter().try_for_each(|id| self.forget(s, id, TaskStatus::Cancelled))
    }

    /// The coroutine of each task, or of each of one mod's, and the object that it belongs to.
    pub(in crate::engine) fn threads(
        &self,
        only: Option<Owner>,
    ) -> (Vec<Owned<Thread>>, Vec<Option<Owned>>) {
        self.with(|schedule| {
            let ids = only.map_or_else(|| schedule.ids(), |owner| schedule.acting_for(owner));
            let records = ids.iter().map(|id| &schedule.records[id]);
            records
                .map(|it| (it.thread.clone(), it.owner.as_ref().map(|it| it.object.clone())))
                .collect()
        })
    }

    /// If a task is running, the object that it belongs to.
    pub(in crate::engine) fn running_task_object(&self) -> Option<Option<Owned>> {
        self.with(|schedule| Some(schedule.current()?.owner.as_ref().map(|it| it.object.clone())))
    }

    /// Sets the function that says whom a new task belongs to. It is told whether a task is starting
    /// it, and the object if [`start_owned`](Self::start_owned) has chosen one. It returns the object
    /// whose code is running and, if it likes, a name for reports. With `nil`, the new task has the
    /// owner of the one that is running.
    ///
    /// It is for a scheduler that stands alone: an [`Engine`](crate::engine::Engine) sets its own.
    pub fn set_owner_source(
        &self,
        s: &mut Scope<'_>,
        source: impl Handle<Kind = Function>,
    ) -> Result<()> {
        let source = keep_unnamed(s, source)?;
        self.with(|schedule| schedule.owner_source = Some(source));
        Ok(())
    }
}
