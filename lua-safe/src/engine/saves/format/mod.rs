//! The bytes of saves and network updates, as `docs/save-format.md` describes them. Nothing here
//! knows of Lua.
//!
//! A document is flat: values name tables by number. So neither reading, writing nor dropping one
//! recurses, and sharing and cycles need no special case.

mod codes;
mod cursor;
mod document;
mod envelope;
mod order;
mod read;
mod write;

pub(super) use document::{
    Allowance, Content, Document, Entry, Foreign, LONGEST_NAME, Object, Value, array_length,
    damaged,
};
pub(super) use envelope::{Purpose, host_data};
pub(super) use order::put_in_order;
pub(super) use read::read;
pub(super) use write::write;
