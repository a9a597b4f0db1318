//! Snapshots in memory: an image of the core's heap, and all that the binding has beside it.
//!
//! The core copies its blocks, and puts them back at the same addresses (`lsafe/image.h`). What those
//! bytes point to in Rust is dealt with here:
//!
//! | What | In a snapshot |
//! |---|---|
//! | a callback's box | counted, so that it lives as long as the snapshot |
//! | an object's value | cloned, or kept by reference: `object/saved.rs` |
//! | handles, owners, classes and typed errors | `records.rs` |
//! | files, and the userdata of native modules | `natives.rs` |
//! | the engine's and the host's own state | a `Part` each |
//!
//! The state owns its images, and a [`Ticket`] only names one. So nothing of a state is touched
//! from another thread, or after it has closed.
//!
//! A restore first makes every clone that it needs, since a user's `Clone` may panic. From there on
//! it cannot fail, and no user's code runs until the state is whole again.

mod image;
mod natives;
mod records;
mod undo;

pub(crate) use image::{Obstacle, Ticket};
