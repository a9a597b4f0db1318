//! What has to happen when Rust borrows an object: waiting for its lock, counting its memory, and
//! writing a changed copy of a property back. Callbacks and the `object` module both build on this.

mod copies;
mod memory;
mod reads;
mod refusal;
mod writes;

pub(crate) use copies::Copying;
pub(crate) use reads::{after_read, before_open_read, before_read};
pub(crate) use refusal::{acquire, short_name, wait};
pub(crate) use writes::{after_write, after_write_to, before_open_write, before_write};
