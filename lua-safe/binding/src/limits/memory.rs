//! The memory limit, and the host's share in it.

use crate::raw::{Mailbox, Shares, is_for_snapshot};
use crate::{Error, Owner, Result, Scope};
use std::sync::Arc;

/// Bytes that the host holds for scripts, counted against their state's memory limit until this is
/// dropped. Each owner is charged with what it has added. A clone counts the same bytes again, even
/// past the limit.
///
/// ```
/// use lua_safe::{ErrorKind, Lua, Scope, Stateful, limits::Reservation};
///
/// let mut lua = Lua::builder().memory_limit(1 << 20).build()?;
/// let mut s = lua.scope();
/// let (mut log, mut held) = (Vec::new(), Reservation::default());
/// s.register("log", Stateful(move |s: &mut Scope, line: String| {
///     held.resize(s, held.bytes() + size_of::<String>() + line.len())?;
///     log.push(line);
///     Ok(())
/// }))?;
/// assert_eq!(s.run("while true do log('again') end").unwrap_err().kind(), ErrorKind::Memory);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Reservation {
    bytes: usize,
    shares: Shares,
    mailbox: Option<Arc<Mailbox>>,
    /// A clone in a snapshot counts for nothing.
    is_dormant: bool,
}

impl Reservation {
    /// How many bytes this stands for.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Changes the count, best before the allocation that it stands for. If the bytes do not fit
    /// after a full collection, this fails and nothing changes. It runs no script.
    pub fn resize(&mut self, s: &mut Scope<'_>, bytes: usize) -> Result<()> {
        let mailbox = &s.frame.state().kept.mailbox;
        if !Arc::ptr_eq(self.mailbox.get_or_insert_with(|| Arc::clone(mailbox)), mailbox) {
            return Err(Error::misuse("this reservation belongs to another state"));
        }
        if std::mem::take(&mut self.is_dormant) {
            (self.bytes, self.shares) = Default::default();
        }
        let payer = s.frame.payer();
        if let Some(less) = self.bytes.checked_sub(bytes) {
            // What was dropped with these bytes goes now too, not at the end of the host's call.
            s.frame.collect_mail();
            self.shares.take(payer, less, |payer, part| s.frame.shrink_reservation(payer, part));
        } else {
            let more = bytes - self.bytes;
            if s.frame.grow_reservation(payer, more).is_err() {
                // The collection may have let go of values that hold reservations.
                s.frame.run_deferred();
                s.frame.grow_reservation(payer, more)?;
            }
            self.shares.add(payer, more);
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Clone for Reservation {
    fn clone(&self) -> Reservation {
        let (shares, mailbox) = (self.shares.clone(), self.mailbox.clone());
        let is_dormant = mailbox.as_deref().is_some_and(is_for_snapshot);
        if let Some(mailbox) = mailbox.as_ref().filter(|_| !is_dormant) {
            let mut added = shares.clone();
            mailbox.post(|mail| added.take_all(|payer, part| mail.added_bytes.add(payer, part)));
        }
        Reservation { bytes: self.bytes, shares, mailbox, is_dormant }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(mailbox) = self.mailbox.as_ref().filter(|_| self.bytes > 0 && !self.is_dormant)
        {
            mailbox.post(|mail| self.shares.take_all(|payer, part| mail.bytes.add(payer, part)));
        }
    }
}

/// # Memory
impl Scope<'_> {
    /// Caps the bytes that the state may hold, with those that the host holds for its scripts.
    /// An allocation fails only if it does not fit after a full collection. The cap can be changed
    /// at any time, also to less than is in use.
    pub fn set_memory_limit(&mut self, bytes: impl Into<Option<usize>>) {
        self.frame.set_memory_limit(bytes.into().unwrap_or(usize::MAX));
    }

    /// The cap on the state's memory.
    pub fn memory_limit(&self) -> Option<usize> {
        Some(self.frame.memory_limit()).filter(|limit| *limit <= isize::MAX as usize)
    }

    /// The bytes that count against the cap now, garbage included.
    pub fn memory_used(&self) -> usize {
        self.frame.memory_used()
    }

    /// The part of [`memory_used`](Self::memory_used) that is charged to the game or to one mod,
    /// garbage included.
    pub fn memory_of(&self, owner: Owner) -> usize {
        self.frame.memory_of(owner)
    }

    /// Limits the bytes of one owner. What is allocated for it fails if it does not fit after a
    /// full collection, and the others go on. Fails if the owner is of another state.
    pub fn set_memory_limit_of(
        &mut self,
        owner: Owner,
        bytes: impl Into<Option<usize>>,
    ) -> Result<()> {
        self.frame.set_memory_limit_of(owner, bytes.into().unwrap_or(usize::MAX))
    }

    /// The limit on an owner's memory.
    pub fn memory_limit_of(&self, owner: Owner) -> Option<usize> {
        Some(self.frame.memory_limit_of(owner)).filter(|limit| *limit <= isize::MAX as usize)
    }

    /// Takes the error for the allocation that has last failed, after a script's `pcall` has caught
    /// the bare `not enough memory`. If a limit was the cause, [`Error::owner`] is who has reached
    /// its own, or has grown most under the state's.
    pub fn memory_error(&mut self) -> Error {
        let error = self.frame.memory_error();
        self.frame.forget_refusal();
        error
    }
}
