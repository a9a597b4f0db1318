//! How the scheduler takes part in snapshots in memory.

use super::schedule::Schedule;
use super::scheduler::Shared;
use super::task::{Task, TaskStatus, WeakTask};
use crate::engine::sink::Failure;
use crate::engine::util::lock;
use crate::snapshot::Rollback;
use crate::{Owned, Result, Thread};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub(super) struct Saved {
    schedule: Schedule,
    /// A status is in the task's handles, which are not copied.
    statuses: Vec<(WeakTask, TaskStatus)>,
    aborted: u64,
    runaway: Option<(Owned<Thread>, Failure)>,
}

impl Schedule {
    /// Every task that someone can ask for its status.
    fn known_tasks(&self) -> impl Iterator<Item = Task> {
        let waiting = self.records.values().map(|record| record.task.clone());
        waiting.chain(self.ended.iter().filter_map(WeakTask::upgrade))
    }

    /// A clone that shares no handle with this one, and so keeps no object of the game alive.
    fn copy(&self) -> Schedule {
        let (mut copy, mut owners) = (self.clone(), HashMap::new());
        for owner in copy.records.values_mut().filter_map(|record| record.owner.as_mut()) {
            let copy = || Arc::new((**owner).clone());
            // Most objects have one task, and then only the two schedules share this.
            *owner =
                match Arc::strong_count(owner) == 2 && !owners.contains_key(&Arc::as_ptr(owner)) {
                    true => copy(),
                    false => Arc::clone(owners.entry(Arc::as_ptr(owner)).or_insert_with(copy)),
                };
        }
        copy
    }
}

impl Clone for Saved {
    fn clone(&self) -> Saved {
        let (statuses, runaway) = (self.statuses.clone(), self.runaway.clone());
        Saved { schedule: self.schedule.copy(), statuses, aborted: self.aborted, runaway }
    }
}

impl Rollback for Shared {
    type Saved = Saved;

    fn save(&self) -> Result<Saved> {
        let schedule = lock(&self.schedule);
        let copy = schedule.copy();
        let ended = schedule.ended.iter().filter_map(WeakTask::upgrade);
        let noted = |task: &Task| (task.downgrade(), task.status());
        let waiting = copy.records.values().map(|record| noted(&record.task));
        Ok(Saved {
            statuses: waiting.chain(ended.map(|task| noted(&task))).collect(),
            schedule: copy,
            aborted: self.aborted.load(Ordering::Relaxed),
            runaway: lock(&self.runaway).clone(),
        })
    }

    /// The length of a turn is a limit, and so stays as the host has set it.
    fn restore(&self, saved: Saved) {
        let mut schedule = lock(&self.schedule);
        schedule.known_tasks().for_each(|task| task.set_status(TaskStatus::Undone));
        for (task, status) in &saved.statuses {
            task.upgrade().inspect(|task| task.set_status(*status));
        }
        let present = std::mem::replace(&mut *schedule, saved.schedule);
        schedule.turn = present.turn;
        self.aborted.store(saved.aborted, Ordering::Relaxed);
        *lock(&self.runaway) = saved.runaway;
    }
}
