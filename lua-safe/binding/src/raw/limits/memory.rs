//! The memory limits, and the bytes that the host counts against them.
//!
//! A *payer* is the id of the owner who is charged. Bytes go back to the payer who was charged
//! with them, so whoever reserves them for longer than a moment has to remember who that was.

use crate::raw::boundary::check_not_aborting;
use crate::raw::error::{Error, ErrorKind, Result};
use crate::raw::ffi;
use crate::raw::frame::{Frame, state_of};
use crate::raw::layout::Header;
use crate::raw::state::meter::Entry;
use crate::raw::types::Owner;
use lua_sys::lua_State;

impl Frame<'_> {
    /// Who is charged for what is allocated now.
    #[inline]
    pub(crate) fn payer(&self) -> u32 {
        // SAFETY: it only reads.
        unsafe { ffi::lsafe_payer_of(self.l, std::ptr::null_mut()) }
    }

    /// Charges the acting owner with `size` bytes. May collect, but runs no script.
    #[inline]
    pub(crate) fn reserve(&mut self, size: usize) -> Result<()> {
        self.reserve_for(self.payer(), size)
    }

    /// Undoes `reserve`, while the same owner is acting.
    #[inline]
    pub(crate) fn release(&mut self, size: usize) {
        self.release_for(self.payer(), size);
    }

    #[inline]
    pub(crate) fn reserve_for(&mut self, payer: u32, size: usize) -> Result<()> {
        self.check_countable(size)?;
        self.enter(Entry::HostOperation);
        // SAFETY: never raises, and every value that a frame can reach is anchored.
        if unsafe { ffi::lsafe_reserve(self.l, payer, size) } == 0 {
            return Err(self.allocation_failure());
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn release_for(&mut self, payer: u32, size: usize) {
        // SAFETY: it only changes counters, and releases no more than the payer has reserved.
        unsafe { ffi::lsafe_release(self.l, payer, size) }
    }

    /// Keeps the core's counters from wrapping around.
    #[inline]
    fn check_countable(&self, size: usize) -> Result<()> {
        if self.memory_used().saturating_add(size) > isize::MAX as usize {
            self.forget_refusal();
            return Err(Error::out_of_memory());
        }
        Ok(())
    }

    /// Who was charged for a live string, C closure or userdata, and so is for what goes with it.
    pub(in crate::raw) unsafe fn payer_of(&self, object: *mut Header) -> u32 {
        // SAFETY: as the caller says.
        unsafe { ffi::lsafe_payer_of(self.l, object) }
    }

    /// Counts `more` heap bytes of a live userdata, past any limit. They are the acting owner's if
    /// it has `written` them, and else those of whoever made the object.
    pub(in crate::raw) unsafe fn count_in(
        &mut self,
        object: *mut Header,
        more: usize,
        written: bool,
    ) -> Result<()> {
        self.check_countable(more)?;
        // SAFETY: as the caller says.
        let maker = unsafe { self.payer_of(object) };
        let payer = if written { self.payer() } else { maker };
        if payer != maker {
            self.state().guests.borrow_mut().entry(object.addr()).or_default().add(payer, more);
        }
        // SAFETY: it only changes counters.
        unsafe { ffi::lsafe_count(self.l, payer, more) };
        Ok(())
    }

    /// Gives back `less` of the bytes that are counted for a live userdata.
    pub(in crate::raw) unsafe fn release_in(&mut self, object: *mut Header, less: usize) {
        // SAFETY: as the caller says.
        unsafe { self.release_for(self.payer_of(object), refund_guests(self.l, object, less)) }
    }

    /// The core gives up on an allocation without collecting when the budget has run out.
    #[cold]
    pub(in crate::raw) fn allocation_failure(&mut self) -> Error {
        check_not_aborting(self).err().unwrap_or_else(|| self.memory_error())
    }

    /// The error for the allocation that was last refused.
    #[cold]
    pub(crate) fn memory_error(&self) -> Error {
        let mut index = 0;
        // SAFETY: it only reads.
        let limit = unsafe { ffi::lsafe_last_refusal(self.l, &mut index) };
        let ledger = &self.state().meter.ledger;
        let owner = ledger.owner(index);
        let who = match self.owner_name(owner) {
            _ if owner == Owner::GAME => "the game".to_owned(),
            Some(name) => format!("mod '{name}'"),
            None => "a mod".to_owned(),
        };
        let cause = match limit {
            ffi::OWN_LIMIT => match self.memory_limit_of(owner) {
                usize::MAX => format!("{who} has reached its limit"),
                bytes => format!("{who} has reached its limit of {bytes} bytes"),
            },
            // With no mod in the state, there is nobody to tell apart.
            ffi::SHARED_LIMIT if !ledger.knows(ledger.owner(1)) => {
                return Error::out_of_memory().with_owner(owner);
            }
            ffi::SHARED_LIMIT => format!("the state is full, and {who} has grown most"),
            _ => return Error::out_of_memory(),
        };
        Error::new(ErrorKind::Memory, format!("not enough memory: {cause}")).with_owner(owner)
    }

    /// So that a later error, which a script may have made up, is not blamed on the same owner.
    pub(crate) fn forget_refusal(&self) {
        // SAFETY: it only writes a field.
        unsafe { ffi::lsafe_forget_refusal(self.l) }
    }

    /// Whether the state or the acting owner holds more than its limit, garbage included.
    #[inline]
    pub(crate) fn is_over_limit(&self) -> bool {
        // SAFETY: it only reads counters.
        unsafe { ffi::lsafe_is_over_limit(self.l) != 0 }
    }

    #[inline]
    pub(crate) fn memory_used(&self) -> usize {
        // SAFETY: it only reads a counter.
        unsafe { ffi::lsafe_memory_used(self.l) }
    }

    pub(crate) fn memory_of(&self, owner: Owner) -> usize {
        // SAFETY: the owner exists.
        self.check_owner(owner)
            .map_or(0, |()| unsafe { ffi::lsafe_memory_of(self.l, owner.index()) })
    }

    pub(crate) fn memory_limit_of(&self, owner: Owner) -> usize {
        // SAFETY: the owner exists.
        let limit = |()| unsafe { ffi::lsafe_memory_limit_of(self.l, owner.index()) };
        self.check_owner(owner).map_or(usize::MAX, limit)
    }

    pub(crate) fn set_memory_limit_of(&mut self, owner: Owner, limit: usize) -> Result<()> {
        self.check_owner(owner)?;
        // SAFETY: the owner exists, and the core takes any limit.
        unsafe { ffi::lsafe_set_memory_limit_of(self.l, owner.index(), limit) };
        Ok(())
    }

    pub(crate) fn memory_limit(&self) -> usize {
        // SAFETY: a frame's thread is alive.
        unsafe { (*crate::raw::slots::shared(self.l)).memory_limit }
    }

    pub(crate) fn set_memory_limit(&mut self, limit: usize) {
        // SAFETY: the core takes any limit.
        unsafe { ffi::lsafe_set_memory_limit(self.l, limit) }
    }
}

/// Takes up to `bytes` off what other owners than its maker have added to a userdata of the live
/// thread's state. Gives the rest, which is the maker's.
#[inline]
pub(in crate::raw) unsafe fn refund_guests(
    l: *mut lua_State,
    object: *mut Header,
    bytes: usize,
) -> usize {
    // SAFETY: as the caller says. The core only reads and changes counters.
    unsafe {
        let mut guests = state_of(l).guests.borrow_mut();
        let Some(shares) = guests.get_mut(&object.addr()) else { return bytes };
        let acting = ffi::lsafe_payer_of(l, std::ptr::null_mut());
        let rest = shares.take(acting, bytes, |payer, part| ffi::lsafe_release(l, payer, part));
        if shares.is_empty() {
            guests.remove(&object.addr());
        }
        rest
    }
}
