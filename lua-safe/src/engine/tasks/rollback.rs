//! How the scheduler takes part in snapshots in memory.

use super::schedule::{Record, Schedule};
use super::scheduler::Shared;
use super::task::{TaskStatus, WeakTask};
use crate::engine::sink::Failure;
use crate::engine::util::lock;
use crate::snapshot::Rollback;
use crate::{Owned, Result, Thread};
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub(super) struct Saved {
    /// It has no records.
    schedule: Schedule,
    /// In the order of their ids, which is about that of their memory. A status is in the task's
    /// handles, which are not copied.
    records: Vec<(Box<Record>, TaskStatus)>,
    ended: Vec<(WeakTask, TaskStatus)>,
    aborted: u64,
    runaway: Option<(Owned<Thread>, Failure)>,
}

/// Clones that share no handle with these, and so keep no object of the game alive.
fn copy<'a>(
    records: impl Iterator<Item = (&'a Record, TaskStatus)>,
) -> Vec<(Box<Record>, TaskStatus)> {
    let mut owners = HashMap::new();
    let copy_one = |(record, status): (&Record, _)| {
        let mut record = Box::new(record.clone());
        if let Some(owner) = &mut record.owner {
            let copy = || Arc::new((**owner).clone());
            // Most objects have one task, and then only the two records share this.
            *owner =
                match Arc::strong_count(owner) == 2 && !owners.contains_key(&Arc::as_ptr(owner)) {
                    true => copy(),
                    false => Arc::clone(owners.entry(Arc::as_ptr(owner)).or_insert_with(copy)),
                };
        }
        (record, status)
    };
    records.map(copy_one).collect()
}

impl Clone for Saved {
    fn clone(&self) -> Saved {
        Saved {
            schedule: self.schedule.clone(),
            records: copy(self.records.iter().map(|(record, status)| (&**record, *status))),
            ended: self.ended.clone(),
            aborted: self.aborted,
            runaway: self.runaway.clone(),
        }
    }
}

impl Rollback for Shared {
    type Saved = Saved;

    fn save(&self) -> Result<Saved> {
        let mut schedule = lock(&self.schedule);
        let records = mem::take(&mut schedule.records);
        let rest = schedule.clone();
        schedule.records = records;
        let mut records = Vec::from_iter(schedule.records.iter().map(|(id, it)| (*id, &**it)));
        records.sort_unstable_by_key(|(id, _)| *id);
        let ended = schedule.ended.iter().filter_map(WeakTask::upgrade);
        Ok(Saved {
            schedule: rest,
            records: copy(records.into_iter().map(|(_, record)| (record, record.task.status()))),
            ended: ended.map(|task| (task.downgrade(), task.status())).collect(),
            aborted: self.aborted.load(Ordering::Relaxed),
            runaway: lock(&self.runaway).clone(),
        })
    }

    /// The length of a turn is a limit, and so stays as the host has set it.
    fn restore(&self, saved: Saved) {
        let mut schedule = lock(&self.schedule);
        let mut present = mem::replace(&mut *schedule, saved.schedule);
        schedule.turn = present.turn;
        self.is_gated.store(schedule.gate.is_some(), Ordering::Relaxed);
        let mut undone = Vec::from_iter(present.records.drain());
        undone.sort_unstable_by_key(|(id, _)| *id);
        let ended = present.ended.iter().filter_map(WeakTask::upgrade);
        let undone = undone.into_iter().map(|(_, record)| record.task).chain(ended);
        undone.for_each(|task| task.set_status(TaskStatus::Undone));
        for (task, status) in &saved.ended {
            task.upgrade().inspect(|task| task.set_status(*status));
        }
        schedule.records.extend(saved.records.into_iter().map(|(record, status)| {
            record.task.set_status(status);
            (record.task.id(), record)
        }));
        self.aborted.store(saved.aborted, Ordering::Relaxed);
        *lock(&self.runaway) = saved.runaway;
    }
}
