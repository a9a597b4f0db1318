//! How an object stores its value, its flags, and why a borrow of it can be refused.

use std::ptr::NonNull;

/// Where an object's value is, and so what follows its head.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Form {
    /// The value itself follows. It is small, and has no `Drop`.
    Inline,
    /// A [`Boxed`] follows.
    Boxed,
    /// A [`Hosted`] follows, which shares the value with the host.
    Shared,
    /// A [`Hosted`] follows, which finds the value in a lent world.
    Keyed,
    /// A [`View`] follows.
    View,
    /// A pointer to a `Part` follows.
    Part,
    // Nothing follows these three.
    Deleted,
    Taken,
    Despawned,
}

/// Flags of an object. Memory safety depends on none of them.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Mark {
    /// Refuses to be written.
    ReadOnly = 1,
    /// Is a copy of a property, to which writes go back.
    Linked = 2,
    /// Its heap bytes are measured after each write.
    Measured = 4,
    /// Is held in the table of anchors, so that the collector leaves it alone.
    Anchored = 8,
    /// Has fields or attachments that must last as long as the host's value does.
    HasLuaValues = 16,
    /// Is in the list of those that wait to be measured.
    Stale = 32,
}

/// The environment is the object's own table of notes.
pub(super) const HAS_NOTES: u8 = 64;

/// The environment is, or leads to, the notes of a parent.
pub(super) const HAS_PARENT: u8 = 128;

/// The `count` of an object with neither of these, whose environment is its attachments.
pub(super) const ONLY_ATTACHMENTS: u16 = 1;

/// The count of an object's bytes outside its userdata.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Ledger {
    pub(super) reserved: usize,
    /// The work that writes have to pay before the value is measured in full again.
    pub(super) slack: u32,
    /// The shallow size at the last write, in units of 16 bytes.
    pub(super) shallow: u32,
}

impl Ledger {
    #[inline(always)]
    pub(super) fn new(reserved: usize) -> Ledger {
        Ledger { reserved, slack: 0, shallow: 0 }
    }
}

#[repr(C)]
pub(super) struct Boxed {
    pub(super) ledger: Ledger,
    pub(super) value: NonNull<()>,
}

/// Why an object's value cannot be borrowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Refusal {
    Gone,
    /// The object that it is a part of has ended.
    OwnerGone,
    /// It is a part, and its place has another value now.
    Lost,
    InUse,
    ReadOnly,
    NotOwned,
    /// Its lock is held elsewhere, so trying again may help.
    Locked,
    Poisoned,
    NotInWorld,
    WorldNotLent,
    WorldInUse,
    /// Its world cannot give it together with another object.
    NotTogether,
}
