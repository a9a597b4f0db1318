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
mod parts;
mod reach;
mod read;
mod write;

pub(super) use document::{
    Alias, Allowance, Change, Class, Clocks, Content, Creator, Document, Entry, Foreign,
    LONGEST_NAME, Object, Owner, ScriptClass, Table, TableKind, Value, array_length, damaged,
};
pub(super) use envelope::{Purpose, check, host_data};
pub(super) use order::{digest_bytes, mix, put_in_order};
pub(super) use parts::{extract, merge};
pub(super) use reach::{GAME, Party, Root, reachable, trespasses};
pub(super) use read::read;
pub(super) use write::write;
