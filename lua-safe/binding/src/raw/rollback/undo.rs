//! The three ways to restore an image, each of which sees to it that nothing newer is in use.

use super::image::{Obstacle, Ticket};
use super::natives::Purpose;
use crate::raw::error::{Error, Result};
use crate::raw::frame::Frame;
use crate::raw::owned::Value;
use crate::raw::view::Scope;
use crate::raw::vm::Vm;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl Frame<'_> {
    /// Runs `work` in a nested frame, and restores the state afterwards unless `is_kept` says no.
    fn then_restoring<R>(
        &mut self,
        work: impl FnOnce(&mut Frame<'_>) -> Result<R>,
        is_kept: fn(&Result<R>) -> bool,
        purpose: Purpose,
    ) -> Result<R> {
        let (ticket, _) = self.take_image(false)?;
        let cancelled = &self.state().cancelled;
        let outer = cancelled.0.replace(Some(Vec::new()));
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut self.open().view().frame)));
        let futures = cancelled.0.replace(outer);
        if outcome.as_ref().is_ok_and(is_kept) {
            futures.into_iter().flatten().for_each(|future| cancelled.abandon(future));
        } else {
            // SAFETY: the nested frame has ended, and nothing that borrows from it has got out.
            unsafe { self.restore_image(&ticket, purpose) }
        }
        drop(ticket);
        self.collect_mail();
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        self.run_deferred();
        result.map_err(Error::without_lost_value)
    }

    pub(crate) fn atomically<R>(
        &mut self,
        work: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    ) -> Result<R> {
        let result = self.then_restoring(|frame| work(frame.view()), Result::is_ok, Purpose::Undo);
        result.inspect_err(|_| self.follow_pointers_after_undo())
    }

    /// Runs `work`, and then undoes all that it has done, whatever its result.
    pub(crate) fn without_trace<R>(
        &mut self,
        work: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    ) -> Result<R> {
        self.then_restoring(|frame| work(frame.view()), |_| false, Purpose::Undo)
    }
}

impl Error {
    /// Forgets a thrown value that a restore has undone, so that the message stands for it.
    fn without_lost_value(mut self) -> Error {
        self.0.thrown.take_if(|value| match value {
            Value::Table(kept) => !kept.claim.is_current(),
            Value::Function(kept) => !kept.claim.is_current(),
            Value::UserData(kept) => !kept.claim.is_current(),
            Value::Thread(kept) => !kept.claim.is_current(),
            _ => false,
        });
        self
    }
}

impl Vm {
    /// Takes an image that [`restore`](Self::restore) accepts. `check` gets what it could not copy.
    pub(crate) fn snapshot(
        &mut self,
        check: impl FnOnce(&mut Scope<'_>, Vec<Obstacle>) -> Result<()>,
    ) -> Result<Ticket> {
        let mut guard = self.open();
        let (ticket, obstacles) = guard.view().frame.take_image(true)?;
        check(guard.view(), obstacles).map(|()| ticket)
    }

    pub(crate) fn restore(&mut self, ticket: &Ticket) -> Result<()> {
        let mut guard = self.open();
        guard.view().frame.check_ticket(ticket)?;
        // SAFETY: with `&mut self` no call is under way and nothing borrows from the state. So it
        // was when the image was taken, since only `snapshot` gives tickets out.
        unsafe { guard.view().frame.restore_image(ticket, Purpose::Rewind) };
        Ok(())
    }

    /// Runs `look` on the state of an image, and then returns to the present.
    pub(crate) fn visit<R>(
        &mut self,
        ticket: &Ticket,
        look: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    ) -> Result<R> {
        let mut guard = self.open();
        let frame = &mut guard.view().frame;
        frame.check_ticket(ticket)?;
        let visit = |frame: &mut Frame<'_>| {
            // SAFETY: as in `restore`.
            unsafe { frame.restore_image(ticket, Purpose::Visit) };
            // Forgotten guards may have left another number of slots on that stack.
            look(frame.open().view())
        };
        frame.then_restoring(visit, |_| false, Purpose::Return)
    }
}
