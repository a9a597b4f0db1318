//! Collections in the fields of objects, which scripts use as tables.
//!
//! The Rust value is the only copy of the data. What a script reads from it is either a plain value,
//! or a *part*: an object that knows its parent and its place there, and finds its value anew at
//! each use. A part of a class is an object of that class. Any other is a *proxy* for a table.
//!
//! A Lua table holds references, and a Rust collection holds values. To hide that:
//!
//! - A parent remembers the part of each place, so two reads give the same Lua value.
//! - A part moves with its item when the list shifts, and takes the value with it when it is
//!   removed or overwritten.
//! - Storing a part clones its value, and gives it one more place. It is read from one of them, and
//!   each write is copied to the others.
//!
//! The host can rearrange a list without notice. So a part has the fingerprint of its item, and
//! does not accept another.
#![allow(missing_docs, reason = "only `Live` is part of the API")]

mod cells;
mod containers;
mod edit;
mod field;
mod heap;
mod link;
mod nested;
mod order;
mod parents;
#[cfg(feature = "snapshot")]
mod persisting;
mod pointers;
pub mod probes;
mod proxy;
mod records;
#[cfg(feature = "serde")]
mod serialized;
mod shape;
mod site;

pub use shape::Live;

/// What the macros' code calls.
pub mod private {
    pub use super::heap::{Heap, Walker};
    pub use super::nested::{keep_room_of_class, walk_class};
    pub use super::probes;
    pub use super::records::{Record, RecordField, record_shape};
    pub use super::shape::{Newtype, Shape, Storable, class_shape, leaf_shape, newtype_shape};
    pub use crate::raw::Walk;
}
