//! How the host wakes, signals and cancels tasks.

use super::clock::Clock;
use super::scheduler::Tasks;
use super::signal::{Key, Queued, Values};
use super::task::{Task, TaskStatus};
use crate::convert::ToLuaMulti;
use crate::{Budget, Error, ErrorKind, Result, Scope, ToLua};

/// # Waking and cancelling
impl Tasks {
    /// Phase 1 of a frame: delivers the queued signals, then moves game time on by `seconds` and
    /// wakes the tasks whose time has come. Tasks that sleep on cost nothing.
    pub fn wake(&self, s: &mut Scope<'_>, seconds: f64) -> Result<()> {
        self.check_state(s)?;
        self.dispatch(s, |dispatch, s| dispatch.frame(s, seconds))
    }

    /// Wakes the tasks that are waiting for `name`, oldest first, and gives them `values`.
    ///
    /// From inside a callback this runs no script, and only queues the signal: until the running
    /// task has reached its next wait, or outside a task until the next [`wake`](Self::wake).
    pub fn signal(
        &self,
        s: &mut Scope<'_>,
        name: impl ToLua,
        values: impl ToLuaMulti,
    ) -> Result<()> {
        self.check_state(s)?;
        let s = &mut *s.scope();
        let (name, values) = (s.create(name)?, s.create_all(values)?);
        if !s.is_in_callback() {
            let (key, values) = (Key::of(s, name)?, Values::keep(s, &values)?);
            return self.run_waiters(s, key, &values);
        }
        let signal = Queued::new(s, name, &values)?;
        self.with(|schedule| match schedule.current() {
            Some(record) => record.raised.push(signal),
            None => schedule.release(vec![signal]),
        });
        Ok(())
    }

    /// Ends a task where it waits, and runs no script. One that is running goes on up to its next
    /// wait. One that has ended stays as it is.
    pub fn cancel(&self, s: &mut Scope<'_>, task: &Task) -> Result<()> {
        self.check_state(s)?;
        let is_known = self.with(|schedule| {
            schedule.records.get(&task.id()).is_some_and(|record| record.task == *task)
        });
        match task.status() {
            _ if is_known => self.forget(s, task.id(), TaskStatus::Cancelled),
            TaskStatus::Running | TaskStatus::Waiting => {
                Err(Error::new(ErrorKind::Misuse, "this task belongs to another scheduler"))
            }
            TaskStatus::Undone => {
                let message = "this task is from after the snapshot that the state was restored to";
                Err(Error::new(ErrorKind::Misuse, message))
            }
            _ => Ok(()),
        }
    }

    /// Cancels every task, and drops the queued signals.
    pub fn cancel_all(&self, s: &mut Scope<'_>) -> Result<()> {
        self.check_state(s)?;
        let ids = self.with(|schedule| schedule.ids());
        ids.into_iter().try_for_each(|id| self.forget(s, id, TaskStatus::Cancelled))?;
        self.with(|schedule| (schedule.queued, schedule.released) = Default::default());
        Ok(())
    }

    /// The tasks that start from now on have higher ids than this.
    pub(in crate::engine) fn last_id(&self) -> u64 {
        self.with(|schedule| schedule.serial)
    }

    /// Cancels the tasks whose ids come after the first, up to the second.
    pub(in crate::engine) fn cancel_ids(
        &self,
        s: &mut Scope<'_>,
        after: u64,
        last: u64,
    ) -> Result<()> {
        let ids: Vec<_> = self.with(|schedule| {
            (after + 1..=last).filter(|id| schedule.records.contains_key(id)).collect()
        });
        ids.into_iter().try_for_each(|id| self.forget(s, id, TaskStatus::Cancelled))
    }

    /// Game time in attoseconds, and the number of the frame.
    pub(in crate::engine) fn clock(&self) -> (u128, u64) {
        self.with(|schedule| (schedule.clock.elapsed, schedule.clock.frame))
    }

    /// Sets both. The tasks that are waiting have as long to go as before.
    pub(in crate::engine) fn set_clock(&self, elapsed: u128, frame: u64) {
        self.with(|schedule| schedule.set_clock(Clock { elapsed, frame }));
    }

    /// Suspends a task that has run for `turn` without a wait, and continues it in the next frame.
    /// What it starts or wakes meanwhile counts towards its turn. By default there are no turns.
    ///
    /// Under a native call, such as `table.sort`, a task cannot be suspended, and only the state's
    /// [budget](Scope::set_budget) stops it.
    pub fn set_turn(&self, turn: impl Into<Option<Budget>>) {
        let turn = turn.into();
        self.with(|schedule| schedule.turn = turn);
    }
}
