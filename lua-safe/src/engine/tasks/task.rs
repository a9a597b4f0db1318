//! The host's handle to a task.

use crate::{Local, Result, Scope};
use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, OnceLock, Weak};

/// Where a task stands. It displays as a script's `task:status()` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TaskStatus {
    /// It runs, or is in the middle of starting or waking another task.
    Running,
    /// It will go on later.
    Waiting,
    /// Its function has returned.
    Done,
    /// It raised an error, or was stopped by a limit.
    Failed,
    /// It was cancelled, or its owner was destroyed.
    Cancelled,
    /// It was started after the snapshot that the state has been restored to.
    Undone,
}

impl TaskStatus {
    const ALL: [TaskStatus; 6] =
        [Self::Running, Self::Waiting, Self::Done, Self::Failed, Self::Cancelled, Self::Undone];

    pub(super) fn name(self) -> &'static str {
        ["running", "waiting", "done", "failed", "cancelled", "undone"][self as usize]
    }
}

impl fmt::Display for TaskStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A task that has been started. Dropping this does not end it.
#[derive(Clone)]
pub struct Task(Arc<TaskState>);

struct TaskState {
    id: u64,
    status: AtomicU8,
    watcher: OnceLock<Box<Watcher>>,
}

/// Is told of a task's results, or of its error in the place of the sink.
pub(super) type Watcher = dyn Fn(&mut Scope<'_>, Result<&[Local<'_>]>) + Send + Sync;

/// A task, for as long as someone has a handle to it.
#[derive(Clone, Debug)]
pub(super) struct WeakTask(Weak<TaskState>);

impl WeakTask {
    pub(super) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub(super) fn upgrade(&self) -> Option<Task> {
        self.0.upgrade().map(Task)
    }
}

impl Task {
    pub(super) fn downgrade(&self) -> WeakTask {
        WeakTask(Arc::downgrade(&self.0))
    }

    pub(super) fn has_other_handles(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(super) fn new(id: u64) -> Task {
        let status = AtomicU8::new(TaskStatus::Running as u8);
        Task(Arc::new(TaskState { id, status, watcher: OnceLock::new() }))
    }

    pub(super) fn watcher(&self) -> &OnceLock<Box<Watcher>> {
        &self.0.watcher
    }

    /// Where the task stands.
    pub fn status(&self) -> TaskStatus {
        TaskStatus::ALL[usize::from(self.0.status.load(Ordering::Relaxed))]
    }

    /// Its number, which no other task of the scheduler has. A snapshot keeps it: see
    /// [`Tasks::get`](crate::engine::Tasks::get).
    pub fn id(&self) -> u64 {
        self.0.id
    }

    pub(super) fn set_status(&self, status: TaskStatus) {
        self.0.status.store(status as u8, Ordering::Relaxed);
    }
}

impl PartialEq for Task {
    fn eq(&self, other: &Task) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Task {}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("id", &self.id()).field("status", &self.status()).finish()
    }
}
