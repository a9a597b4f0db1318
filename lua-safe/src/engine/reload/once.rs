//! What a file's top level makes only once, however often the file is reloaded.

use super::side_effects::SideEffects;
use crate::Owned;
use crate::engine::tasks::Task;
use crate::engine::util::lock;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

/// A call by its kind, and its rank among the top level's calls of that kind.
type Call = (String, usize);

/// The calls of one file.
#[derive(Clone, Default)]
pub(super) struct Calls(Arc<Mutex<CallLog>>);

#[derive(Default)]
struct CallLog {
    made: HashMap<Call, Owned>,
    /// How many calls of each kind the present run has made.
    asked: HashMap<String, usize>,
    /// The tasks that it has started.
    started: Vec<(Call, Task)>,
    side_effects: SideEffects,
}

impl Calls {
    fn log(&self) -> MutexGuard<'_, CallLog> {
        lock(&self.0)
    }

    pub(super) fn side_effects<R>(&self, work: impl FnOnce(&mut SideEffects) -> R) -> R {
        work(&mut self.log().side_effects)
    }

    pub(super) fn begin_run(&self) {
        let mut log = self.log();
        (log.asked, log.started, log.side_effects) = Default::default();
    }

    /// Counts a call of this kind.
    pub(super) fn next_call(self, kind: &str) -> TopLevelCall {
        let mut log = self.log();
        let rank = *log.asked.entry(kind.to_owned()).and_modify(|rank| *rank += 1).or_default();
        drop(log);
        TopLevelCall(self, (kind.to_owned(), rank))
    }

    /// Forgets the tasks of a run that has failed, and gives them.
    pub(super) fn take_started(&self) -> Vec<Task> {
        let mut log = self.log();
        let started = std::mem::take(&mut log.started);
        started.iter().for_each(|(call, _)| drop(log.made.remove(call)));
        started.into_iter().map(|(_, task)| task).collect()
    }
}

/// One call that a top level is making.
pub(super) struct TopLevelCall(Calls, Call);

impl TopLevelCall {
    /// What the same call made in an earlier run.
    pub(super) fn made(&self) -> Option<Owned> {
        self.0.log().made.get(&self.1).cloned()
    }

    pub(super) fn note(&self, made: Owned, task: Option<&Task>) {
        let mut log = self.0.log();
        log.started.extend(task.map(|task| (self.1.clone(), task.clone())));
        log.made.insert(self.1.clone(), made);
    }
}
