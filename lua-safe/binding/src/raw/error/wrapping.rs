//! Errors inside errors.
//!
//! A callback may wrap an error that it has caught in a type of its own, which the state then holds
//! for the script and cannot see into. A script could have that done over and over, to hide memory
//! from the cap and to build a chain whose `Drop` overflows the stack. So an error of a user's type
//! is assumed to contain the largest error that its callback has caught and that still exists.

use super::{Details, Error, HeldErrors};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// An error that may hold a longer chain of them keeps its text, and loses its foreign value.
const MAX_WRAPPED: u32 = 64;

/// What each callback has caught, by the identity of its frame.
#[derive(Default)]
pub(crate) struct Caught(RefCell<HashMap<usize, (Weak<()>, HeldErrors)>>);

impl Caught {
    /// The callback `frame` gets `error`.
    pub(crate) fn note(&self, frame: usize, error: &mut Error) {
        let mut all = self.0.borrow_mut();
        let (alive_token, load) = all.entry(frame).or_default();
        let (shared, earlier) =
            alive_token.upgrade().map(|shared| (shared, *load)).unwrap_or_default();
        *alive_token = Arc::downgrade(&shared);
        *load = earlier.max(HeldErrors { bytes: error.size(), depth: error.0.load.depth + 1 });
        error.0.alive_token = Some(shared);
    }

    /// The callback `frame` fails with `error`.
    pub(crate) fn weigh(&self, frame: usize, error: &mut Error) {
        let caught = self.0.borrow_mut().remove(&frame);
        let is_passed_on = error.0.alive_token.take().is_some();
        if let Some((alive_token, load)) = caught
            && alive_token.strong_count() > 0
            && error.holds_foreign_value()
            && !is_passed_on
        {
            error.0.load = error.0.load.max(load);
            if error.0.load.depth > MAX_WRAPPED {
                (error.0.source, error.0.load) = (None, HeldErrors::default());
            }
        }
    }
}

impl Error {
    /// The bytes that go with this error, as far as they can be known.
    pub(crate) fn size(&self) -> usize {
        let details = &*self.0;
        let own = size_of::<Details>()
            + details.message.len()
            + details.location.as_ref().map_or(0, |location| location.file.len())
            + details.traceback.as_ref().map_or(0, String::len);
        own.saturating_add(details.load.bytes)
    }
}
