//! Lets a restore decide which tasks hear a script's signal, and when.

use super::schedule::{Id, Input, Wait};
use super::scheduler::Tasks;
use super::signal::{Key, Name, Values};
use crate::engine::util::keep_unnamed;
use crate::{Function, Local, Owned, Result, Scope, Thread, Variadic};
use std::sync::atomic::Ordering;

/// A task that waits for a signal: its coroutine, the signal's name, and the object that owns it.
pub(in crate::engine) type SignalWait = (Owned<Thread>, Owned, Option<Owned>);

impl Tasks {
    /// The gate is called before each signal that a script raises, with its name and its values.
    pub(in crate::engine) fn set_gate(
        &self,
        s: &mut Scope<'_>,
        gate: Option<Local<'_, Function>>,
    ) -> Result<()> {
        let gate = gate.map(|gate| keep_unnamed(s, gate)).transpose()?;
        self.0.is_gated.store(gate.is_some(), Ordering::Relaxed);
        self.with(|schedule| schedule.gate = gate);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn pass_gate(
        &self,
        s: &mut Scope<'_>,
        name: Local<'_>,
        values: &[Local<'_>],
    ) -> Result<()> {
        if self.0.is_gated.load(Ordering::Relaxed) {
            self.call_gate(s, name, values)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn call_gate(&self, s: &mut Scope<'_>, name: Local<'_>, values: &[Local<'_>]) -> Result<()> {
        let gate = self.with(|schedule| schedule.gate.clone());
        gate.map_or(Ok(()), |gate| s.call(&gate, (name, Variadic(values.to_vec()))))
    }

    /// The tasks that wait for this signal, in the order in which it wakes them, or with no name
    /// those that wait for any.
    pub(in crate::engine) fn waiting_for(
        &self,
        s: &mut Scope<'_>,
        name: Option<Local<'_>>,
    ) -> Result<Vec<Id>> {
        let key = name.map(|name| Key::of(s, name)).transpose()?;
        Ok(self.with(|schedule| {
            let waits = |id: &Id| matches!(schedule.records[id].wait, Wait::Signal(..));
            let any = || schedule.ids().into_iter().filter(waits).collect();
            key.map_or_else(any, |key| schedule.waiting_for(key))
        }))
    }

    pub(in crate::engine) fn signal_wait(&self, id: Id) -> Option<SignalWait> {
        self.with(|schedule| {
            let record = schedule.records.get(&id)?;
            let Wait::Signal(name, _) = &record.wait else { return None };
            let owner = record.owner.as_ref().map(|it| it.object.clone());
            Some((record.thread.clone(), name.value.clone(), owner))
        })
    }

    /// Gives a signal to one task, if that waits for it.
    pub(in crate::engine) fn signal_one(
        &self,
        s: &mut Scope<'_>,
        id: Id,
        name: Local<'_>,
        values: &[Local<'_>],
    ) -> Result<()> {
        let (key, values) = (Key::of(s, name)?, Values::keep(s, values)?);
        self.run_listed(s, |schedule, stack| {
            let ended = schedule.waiter_for(id, key).filter(|waiter| schedule.end_wait(*waiter));
            let Some(record) = ended.and(schedule.records.get_mut(&id)) else { return false };
            record.input = Input::Signal(values);
            stack.push(id);
            true
        })
    }

    /// Ends a task's wait now, if that is for a time or for frames.
    pub(in crate::engine) fn hurry(&self, s: &mut Scope<'_>, id: Id) -> Result<()> {
        self.run_listed(s, |schedule, stack| {
            let pausing = schedule
                .records
                .get(&id)
                .filter(|it| matches!(it.wait, Wait::Time(Some(_)) | Wait::Frame(_)));
            let has_ended =
                pausing.map(|it| it.order).is_some_and(|order| schedule.end_wait((order, id)));
            stack.extend(has_ended.then_some(id));
            has_ended
        })
    }

    /// Has a task that waits for the signal `old` wait for `new`.
    pub(in crate::engine) fn move_wait(
        &self,
        s: &mut Scope<'_>,
        id: Id,
        old: Local<'_>,
        new: Local<'_>,
    ) -> Result<()> {
        let (key, new) = (Key::of(s, old)?, Name::keep(s, new)?);
        self.with(|schedule| schedule.waiter_for(id, key).map(|it| schedule.rename_wait(it, new)));
        Ok(())
    }
}
