//! What the debugger needs to show tasks as threads.

use super::schedule::Wait;
use super::scheduler::{Newest, Tasks};
use super::task::Task;
use crate::engine::util::lock;
use crate::{Owned, Scope, Thread};

impl Task {
    /// No other task of its scheduler has this number.
    pub(crate) fn number(&self) -> u64 {
        self.id()
    }
}

impl Tasks {
    /// The scheduler that was made last for this state.
    pub(crate) fn newest(s: &Scope<'_>) -> Option<Tasks> {
        lock(&s.singleton::<Newest>().0).upgrade().map(Tasks)
    }

    /// The number and the coroutine of each task that is being resumed.
    pub(crate) fn running_coroutines(&self) -> Vec<(u64, Owned<Thread>)> {
        self.with(|schedule| {
            let threads = schedule.running.iter().filter_map(|it| {
                let own = schedule.records.get(&it.id).map(|record| &record.thread);
                Some((it.id, own.or(it.orphan.as_ref())?.clone()))
            });
            threads.collect()
        })
    }

    /// The coroutine of the task whose number fits, and whether it is in a wait.
    pub(crate) fn find_coroutine(
        &self,
        fits: impl Fn(u64) -> bool,
    ) -> Option<(Owned<Thread>, bool)> {
        self.with(|schedule| {
            let (_, record) = schedule.records.iter().find(|(id, _)| fits(**id))?;
            Some((record.thread.clone(), !matches!(record.wait, Wait::Nothing)))
        })
    }
}
