//! The memory limit, and the host's share in it.

use crate::raw::Mailbox;
use crate::{Error, Result, Scope};
use std::sync::Arc;

/// Bytes that the host holds for scripts, counted against their state's memory limit until this is
/// dropped.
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
    mailbox: Option<Arc<Mailbox>>,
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
        if let Some(less) = self.bytes.checked_sub(bytes) {
            s.frame.release(less);
            // What was dropped with these bytes goes now too, not at the end of the host's call.
            s.frame.collect_mail();
        } else if s.frame.reserve(bytes - self.bytes).is_err() {
            // The collection may have let go of values that hold reservations.
            s.frame.run_deferred();
            s.frame.reserve(bytes - self.bytes)?;
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(mailbox) = self.mailbox.as_ref().filter(|_| self.bytes > 0) {
            mailbox.post(|mail| mail.bytes += self.bytes);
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
}
