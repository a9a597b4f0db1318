//! Suspends the running task from inside a function that it has called.

use super::schedule::{Request, Schedule, Wait};
use super::scheduler::Tasks;
use super::task::Task;
use crate::{Error, ErrorKind, Reply, Result, Scope, Suspend};

impl Tasks {
    /// Whether the running callback was called by a task, with no native call in between.
    #[inline]
    pub(super) fn can_suspend(&self, s: &Scope<'_>) -> bool {
        s.suspendable_address().is_some_and(|reached| self.with(|it| it.is_running(reached)))
    }

    /// Why it was not.
    #[cold]
    fn refusal(&self, s: &mut Scope<'_>) -> Error {
        let refuse = |reason| Error::new(ErrorKind::Runtime, reason);
        if self.depth() == 0 {
            return refuse("it is outside a task; start one with runProcess");
        }
        let in_other = || refuse("it is in a coroutine that a host callback has resumed");
        s.suspendable().err().unwrap_or_else(in_other)
    }

    pub(super) fn suspend(&self, request: Request) -> Suspend<()> {
        self.with(|schedule| schedule.running.last_mut().map(|it| it.request = Some(request)));
        Suspend(())
    }

    /// Asks for the wait that `wait` gives, if it gives one and the running task can be suspended.
    #[inline(always)]
    pub(super) fn try_wait(
        &self,
        s: &Scope<'_>,
        wait: impl FnOnce(&mut Schedule) -> Option<Wait>,
    ) -> bool {
        let Some(reached) = s.suspendable_address() else { return false };
        self.with(|schedule| {
            if schedule.is_running(reached)
                && let Some(wait) = wait(schedule)
                && let Some(running) = schedule.running.last_mut()
            {
                running.request = Some(Request::Wait(wait));
                return true;
            }
            false
        })
    }

    pub(super) fn wait(
        &self,
        s: &mut Scope<'_>,
        call: &str,
        wait: impl FnOnce(&Schedule) -> Wait,
    ) -> Result<Suspend<()>> {
        match self.try_wait(s, |schedule| Some(wait(schedule))) {
            true => Ok(Suspend(())),
            false => Err(self.refusal(s).context(format_args!("{call} cannot wait here"))),
        }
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
