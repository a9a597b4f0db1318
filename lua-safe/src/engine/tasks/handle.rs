//! A script's handle to a task.

use super::scheduler::Tasks;
use super::task::Task;
use crate::{Class, Local, Object, Owned, Result, Scope, Thread, UserData};

/// A task as scripts hold it.
#[derive(Clone)]
pub(super) struct ScriptHandle {
    pub(super) tasks: Tasks,
    pub(super) task: Task,
}

impl UserData for ScriptHandle {
    const NAME: &str = "Task";

    fn declare(class: &mut Class<Self>) {
        class
            .doc("A function that runs over several frames, as `runProcess` gives it.")
            .without_standard_methods()
            .in_snapshots()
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

    /// The task that a value is the [handle](Self::script_handle) of, with its coroutine unless it
    /// has ended.
    pub(in crate::engine) fn of_handle(
        &self,
        s: &mut Scope<'_>,
        handle: Local<'_>,
    ) -> Option<(Task, Owned<Thread>)> {
        let s = &mut *s.scope();
        let handle: Local<Object<ScriptHandle>> = s.read(handle).ok()?;
        let task = s.borrow(handle).ok()?.task.clone();
        let thread = self.with(|schedule| {
            let record = schedule.records.get(&task.id()).filter(|record| record.task == task);
            record.map(|record| record.thread.clone())
        });
        Some((task, thread?))
    }
}
