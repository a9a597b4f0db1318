//! What a state remembers about the errors that pass through it.

use super::Error;
use super::location::Location;
use super::trace::Trace;
use super::wrapping::Caught;
use crate::raw::inspect::Calls;
use crate::raw::types::Owner;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// What a state remembers about errors.
#[derive(Default)]
pub(crate) struct Failures {
    /// Where the error that is unwinding was raised.
    pub(in crate::raw) trace: RefCell<Option<Trace>>,
    /// Whether that is the place at which an abort began, which later throws must not replace.
    pub(in crate::raw) is_abort_traced: Cell<bool>,
    /// The errors that scripts hold as strings, by the string's address, until it is freed.
    pub(in crate::raw) raised:
        RefCell<HashMap<usize, (Error, usize), BuildHasherDefault<AddressHasher>>>,
    /// The object that a callback threw last.
    pub(in crate::raw) rethrown: RefCell<Option<FirstThrow>>,
    /// The last abort that has ended at a script's call as an owner.
    pub(in crate::raw) overrun: RefCell<Option<Error>>,
    /// For each owner, its first overrun that another's `pcall` has caught, until the host takes it.
    /// The lowest owner is last.
    pub(crate) caught_overruns: RefCell<Vec<(Owner, Error)>>,
    /// Whether the error that a callback is raising has been raised in a script before.
    pub(in crate::raw) is_passing_on: Cell<bool>,
    pub(in crate::raw) caught: Caught,
    pub(in crate::raw) finalizers: RefCell<Vec<Error>>,
    /// Whether a `__tostring` is being asked to describe an error value.
    pub(in crate::raw) is_describing: Cell<bool>,
}

/// The address of a thrown object, and the place and the traceback of its first throw.
pub(in crate::raw) type FirstThrow = (usize, Option<Location>, Option<String>);

#[derive(Default)]
pub(in crate::raw) struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.write_usize(usize::from(*byte)));
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = (self.0 ^ address as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

impl Failures {
    /// An error is about to unwind these calls.
    pub(crate) fn note(&self, calls: Calls<'_>, is_aborting: bool) {
        if !(is_aborting && self.is_abort_traced.get()) {
            self.trace.replace(Trace::of(calls));
            self.is_abort_traced.set(is_aborting);
        }
    }

    pub(crate) fn take_finalizer_errors(&self) -> Vec<Error> {
        self.finalizers.take()
    }

    /// Gives the error that a freed string stood for, and the bytes that were reserved for it.
    pub(crate) fn forget(&self, address: usize) -> (Option<Error>, usize) {
        self.raised
            .borrow_mut()
            .remove(&address)
            .map_or((None, 0), |(error, size)| (Some(error), size))
    }
}
