//! What the host and scripts know a task by.

use super::Tasks;
use crate::{Class, Local, Result, Scope, UserData};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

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
}

impl TaskStatus {
    const ALL: [TaskStatus; 5] =
        [Self::Running, Self::Waiting, Self::Done, Self::Failed, Self::Cancelled];

    fn name(self) -> &'static str {
        ["running", "waiting", "done", "failed", "cancelled"][self as usize]
    }
}

impl fmt::Display for TaskStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A task that has been started. Dropping this does not end it.
#[derive(Clone)]
pub struct Task(Arc<Ticket>);

struct Ticket {
    id: u64,
    status: AtomicU8,
}

impl Task {
    pub(super) fn new(id: u64) -> Task {
        Task(Arc::new(Ticket { id, status: AtomicU8::new(TaskStatus::Running as u8) }))
    }

    /// Where the task stands.
    pub fn status(&self) -> TaskStatus {
        TaskStatus::ALL[usize::from(self.0.status.load(Ordering::Relaxed))]
    }

    pub(super) fn id(&self) -> u64 {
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

/// A task as scripts hold it.
pub(super) struct ScriptHandle {
    tasks: Tasks,
    task: Task,
}

impl UserData for ScriptHandle {
    const NAME: &str = "Task";

    fn declare(class: &mut Class<Self>) {
        class
            .doc("A function that runs over several frames, as `runProcess` gives it.")
            .without_standard_methods()
            .method("cancel", |s: &mut Scope, it: &Self| it.tasks.cancel_for_script(s, &it.task))
            .doc("Ends the task where it waits.")
            .method("status", |it: &Self| it.task.status().name())
            .doc("One of `running`, `waiting`, `done`, `failed` and `cancelled`.");
    }
}
crate::object_conversions!(ScriptHandle);

impl Tasks {
    /// The handle that scripts get for a task, with `:cancel()` and `:status()`.
    pub fn script_handle<'s>(&self, s: &mut Scope<'s>, task: &Task) -> Result<Local<'s>> {
        s.create(ScriptHandle { tasks: self.clone(), task: task.clone() })
    }
}
