//! Owners, as the core records them. The core takes only ids that it has given, and the ledger
//! knows no others.

use super::boundary::end_overrun;
use super::error::{Error, Result};
use super::ffi::{self, Operands};
use super::frame::Frame;
use super::state::meter::Entry;
use super::types::{Owner, Place};
use super::view::Scope;
use std::ffi::{CString, c_int};

impl Frame<'_> {
    pub(crate) fn check_owner(&self, owner: Owner) -> Result<()> {
        match self.state().meter.ledger.knows(owner) {
            true => Ok(()),
            false => Err(Error::misuse(
                "the owner is of another state, or from after the snapshot that this one was restored to",
            )),
        }
    }

    pub(crate) fn create_owner(&mut self, environment: Place) -> Result<Owner> {
        self.push_copy(environment)?;
        self.assert_table(1);
        let mut operands = Operands::numbers(0, 0);
        // SAFETY: it takes a table.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_owner, &mut operands, (1, 4)) }?;
        let owner = self.state().meter.ledger.owner(operands.second as u32);
        self.state().meter.ledger.account(owner);
        Ok(owner)
    }

    /// Of a function, or of a table as an environment.
    #[inline]
    pub(crate) fn owner_of(&self, value: Place) -> Option<Owner> {
        // SAFETY: it takes any value, and never raises.
        let index = unsafe { ffi::lsafe_owner_of_value(self.l, &self.value(value)) };
        index.try_into().ok().map(|index| self.state().meter.ledger.owner(index))
    }

    /// `[-0, +1, m]`
    pub(crate) fn push_environment_of(&mut self, owner: Owner) -> Result<()> {
        self.check_owner(owner)?;
        self.ensure(1)?;
        // SAFETY: the owner exists, and there is room.
        unsafe { ffi::lsafe_push_environment_of(self.l, owner.index()) };
        Ok(())
    }

    /// `[-0, +1, m]` That of a function, or else of the running code.
    pub(crate) fn push_plain_environment(&mut self, function: Option<Place>) -> Result<()> {
        self.ensure(2)?;
        if let Some(function) = function {
            self.push_copy(function)?;
        }
        // SAFETY: it takes any value, and there is room.
        unsafe { ffi::lsafe_push_plain_environment(self.l, function.is_some().into()) };
        if function.is_some() {
            self.remove(self.top() - 2);
        }
        Ok(())
    }

    pub(crate) fn name_owner(&mut self, owner: Owner, name: &str) -> Result<()> {
        self.check_owner(owner)?;
        let name =
            CString::new(name).map_err(|_| Error::misuse("a name cannot have a zero byte"))?;
        let mut account = self.state().meter.ledger.account(owner);
        // SAFETY: the owner exists. Its account keeps the bytes in place, and outlives the core.
        unsafe { ffi::lsafe_name_owner(self.l, owner.index(), account.name.insert(name).as_ptr()) };
        Ok(())
    }

    pub(crate) fn owner_name(&self, owner: Owner) -> Option<String> {
        self.check_owner(owner).ok()?;
        let account = self.state().meter.ledger.account(owner);
        account.name.as_ref().map(|name| name.to_string_lossy().into_owned())
    }

    pub(crate) fn close_owner(&mut self, owner: Owner) -> Result<()> {
        self.check_owner(owner)?;
        if owner == Owner::GAME {
            return Err(Error::misuse("only a mod can be closed, and not the game"));
        }
        self.state().meter.ledger.account(owner).is_closed = true;
        // SAFETY: the owner is a mod, and a frame's thread is the running one.
        unsafe { ffi::lsafe_close_owner(self.l, owner.index()) };
        Ok(())
    }

    pub(crate) fn is_owner_closed(&self, owner: Owner) -> bool {
        self.check_owner(owner).is_ok() && self.state().meter.ledger.account(owner).is_closed
    }

    /// Of those who act in the running calls, down to a call as an owner, the one made last.
    pub(crate) fn newest_acting(&self) -> Owner {
        // SAFETY: it only reads the frames of the running thread.
        self.state().meter.ledger.owner(unsafe { ffi::lsafe_newest_acting(self.l) })
    }

    pub(crate) fn is_games_literal(&mut self, value: Place) -> Result<bool> {
        self.push_copy(value)?;
        // SAFETY: it takes any value, and only reads frames.
        let is_literal = unsafe { ffi::lsafe_is_games_literal(self.l) } != 0;
        self.pop(1);
        Ok(is_literal)
    }

    pub(crate) fn take_overrun(&self) -> Option<Error> {
        self.state().failures.overrun.take()
    }

    pub(crate) fn make_private(&mut self, value: Place) -> Result<()> {
        self.push_copy(value)?;
        // SAFETY: it takes any value, and neither raises nor allocates.
        unsafe { ffi::lsafe_make_private(self.l) };
        self.pop(1);
        Ok(())
    }

    pub(crate) fn flag_newer(&mut self, set: Place, than: Place) -> Result<()> {
        self.push_copy(set)?;
        self.assert_table(1);
        self.push_copy(than)?;
        self.assert_table(1);
        // SAFETY: it takes two tables, and neither raises nor allocates.
        unsafe { ffi::lsafe_flag_newer(self.l) };
        self.pop(2);
        Ok(())
    }

    pub(crate) fn function_hashes(&self, function: Place) -> (u32, u32) {
        let mut name = 0;
        // SAFETY: it takes any value, and only reads.
        let code = unsafe { ffi::lsafe_function_hashes(&self.value(function), &mut name) };
        (code, name)
    }

    pub(crate) fn mark_receiver(&mut self, table: Place) -> Result<()> {
        self.push_copy(table)?;
        self.assert_table(1);
        // SAFETY: it takes a table, and only sets a flag.
        unsafe { ffi::lsafe_mark_receiver(self.l) };
        self.pop(1);
        Ok(())
    }

    /// `[-0, +(0|2), m]` Pushes a function and a table, and gives what to skip for the next two.
    pub(crate) fn push_receiver(&mut self, skipped: c_int) -> Result<Option<c_int>> {
        self.ensure(2)?;
        // SAFETY: it only reads frames, and there is room.
        let next = unsafe { ffi::lsafe_find_receiver(self.l, skipped) };
        Ok((next > 0).then_some(next))
    }

    pub(crate) fn running_chunks(&mut self) -> usize {
        // SAFETY: it only reads frames, and lowers the fuel.
        unsafe { ffi::lsafe_running_chunks(self.l) as usize }
    }

    /// The owner must exist. `plain` is the slot of the plain environment, if there is one.
    unsafe fn set_acting(&mut self, owner: Owner, plain: Option<u32>) {
        let index = plain.map_or(0, |slot| slot as c_int + 1);
        // SAFETY: as the caller says. The core takes any value from a slot of the frame.
        unsafe { ffi::lsafe_set_acting(self.l, owner.index(), index) }
    }
}

impl Scope<'_> {
    /// Runs `work` for `owner`. An abort for an owner's own budget ends with it.
    pub(crate) fn switched_to<R>(
        &mut self,
        owner: Owner,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        /// Switches back on a panic too.
        struct Restore<'a, 's>(&'a mut Scope<'s>, Owner, Option<u32>);
        impl Drop for Restore<'_, '_> {
            fn drop(&mut self) {
                // SAFETY: that owner was acting, and the slot is pinned.
                unsafe { self.0.frame.set_acting(self.1, self.2) }
            }
        }
        self.frame.check_owner(owner)?;
        self.frame.push_plain_environment(None)?;
        let slot = self.frame.top() - 1;
        let plain = self.frame.scalar(Place::Slot(slot)).is_none().then_some(slot);
        match plain {
            Some(slot) => self.frame.pin(slot),
            None => self.frame.pop(1),
        }
        let former = self.frame.state().meter.ledger.acting();
        let restore = Restore(self, former, plain);
        // SAFETY: the owner exists.
        unsafe { restore.0.frame.set_acting(owner, None) };
        let result = work(restore.0);
        match end_overrun(&mut restore.0.frame) {
            Some(overrun) => result.and(Err(overrun)),
            None => result,
        }
    }
}
