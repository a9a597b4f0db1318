//! Rust values as Lua userdata.
//!
//! An object is a watched userdata that starts with a `Head`. It has no finalizer: its value is
//! dropped when it is ended on purpose, or after the collector has freed it. So an object that a
//! finalizer resurrects is simply still there.
//!
//! A pointer to the value exists only in a `Claim`, which has a borrow of the head.

pub(super) mod behaviour;
mod borrow;
pub(super) mod boxes;
pub(super) mod claim;
pub(super) mod class;
#[cfg(feature = "snapshot")]
pub(super) mod copied_pointers;
pub(super) mod form;
pub(super) mod guard;
mod held;
pub(super) mod hosted;
pub(super) mod instance;
#[cfg(all(feature = "async", feature = "derive"))]
pub(super) mod lease;
pub(super) mod lifecycle;
pub(super) mod member;
pub(super) mod notes;
pub(super) mod part;
pub(super) mod pointers;
#[cfg(feature = "snapshot")]
pub(super) mod saved;
pub(super) mod storage;
mod survey;
pub(super) mod tie;
pub(super) mod vector;
pub(super) mod walk;
pub(super) mod wrapper;
