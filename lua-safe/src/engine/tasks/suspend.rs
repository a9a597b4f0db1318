//! Suspends the running task from inside a function that it has called.

use super::schedule::{Request, Schedule, Wait};
use super::scheduler::Tasks;
use super::task::Task;
use crate::{Error, ErrorKind, Reply, Result, Scope, Suspend};

impl Tasks {
    /// Fails with the reason why the running callback cannot suspend a task.
    fn check_suspendable(&self, s: &mut Scope<'_>) -> Result<()> {
        let refuse = |reason| Err(Error::new(ErrorKind::Runtime, reason));
        let running = |schedule: &mut Schedule| Some(s.address(&schedule.running.last()?.thread));
        let Some(task) = self.with(running).transpose()? else {
            return refuse("it is outside a task; start one with runProcess");
        };
        let thread = s.suspendable()?;
        match s.address(thread)? == task {
            true => Ok(()),
            false => refuse("it is in a coroutine that a host callback has resumed"),
        }
    }

    /// Whether the running callback was called by a task, with no native call in between.
    pub(super) fn can_suspend(&self, s: &mut Scope<'_>) -> bool {
        self.depth() > 0 && self.check_suspendable(s).is_ok()
    }

    pub(super) fn suspend(&self, request: impl FnOnce(&Schedule) -> Request) -> Suspend<()> {
        self.with(|schedule| {
            let request = request(schedule);
            if let Some(running) = schedule.running.last_mut() {
                running.request = Some(request);
            }
        });
        Suspend(())
    }

    pub(super) fn wait(
        &self,
        s: &mut Scope<'_>,
        call: &str,
        wait: impl FnOnce(&Schedule) -> Wait,
    ) -> Result<Suspend<()>> {
        self.check_suspendable(s)
            .map_err(|reason| reason.context(format_args!("{call} cannot wait here")))?;
        Ok(self.suspend(|schedule| Request::Wait(wait(schedule))))
    }

    pub(super) fn cancel_for_script(&self, s: &mut Scope<'_>, task: &Task) -> Result<Reply> {
        self.cancel(s, task)?;
        if self.can_suspend(s) && self.with(|schedule| schedule.current().is_none()) {
            return s.reply(Suspend(()));
        }
        // It may have been loading a module that others are waiting for.
        if self.with(|schedule| schedule.dispatches == 0 && schedule.has_blocked()) {
            self.dispatch(s, |_, _| Ok(()))?;
        }
        s.reply(())
    }
}
