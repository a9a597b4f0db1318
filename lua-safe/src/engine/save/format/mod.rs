//! The bytes of saves and network updates, as `docs/save-format.md` describes them. Nothing here
//! knows of Lua.
//!
//! A document is flat: values name tables by number. So neither reading, writing nor dropping one
//! recurses, and sharing and cycles need no special case.

mod cursor;
mod envelope;
mod order;
mod read;
mod write;

pub(super) use envelope::{Purpose, host_data};
pub(super) use order::put_in_order;
pub(super) use read::read;
pub(super) use write::write;

use crate::{Error, ErrorKind, Result};
use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

/// Names of classes, files and environments are no longer than this.
pub(super) const LONGEST_NAME: usize = 1024;

/// Is told of memory before it is taken, and of work, and may refuse either.
pub(super) trait Allowance {
    fn take(&mut self, bytes: usize, work: usize) -> Result<()>;
}

/// All but booleans and numbers are positions in a list of the [`Document`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Boolean(bool),
    Number(f64),
    String(usize),
    Table(usize),
    Object(usize),
    Foreign(usize),
}

pub(super) type Entry = (Value, Value);

/// An object of a Rust class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Foreign<'d> {
    pub(super) class: Cow<'d, str>,
    pub(super) content: Content<'d>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Content<'d> {
    Bytes(Cow<'d, [u8]>),
    HostId(u64),
}

/// A script object. Its names are positions in the strings.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Object<'d> {
    /// The sender's number for it in an update, and 0 in a save.
    pub(super) id: u64,
    pub(super) class: usize,
    pub(super) file: Option<usize>,
    pub(super) environment: Option<usize>,
    pub(super) node: Option<Value>,
    pub(super) had_delayed_start: bool,
    /// It is here because something refers to it, and has neither attributes nor data.
    pub(super) is_only_mentioned: bool,
    pub(super) attributes: Range<usize>,
    /// What `Save` or `WriteNetworkUpdate` wrote, unless that is nothing.
    pub(super) data: Option<Cow<'d, [u8]>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Document<'d> {
    /// Whether there may be objects that it does not list.
    pub(super) is_partial: bool,
    pub(super) strings: Vec<Cow<'d, [u8]>>,
    pub(super) foreign: Vec<Foreign<'d>>,
    pub(super) objects: Vec<Object<'d>>,
    pub(super) tables: Vec<Range<usize>>,
    /// Those of all tables and objects, which hold ranges of it.
    pub(super) entries: Vec<Entry>,
    pub(super) host_data: &'d [u8],
}

impl Document<'_> {
    /// A string that is used as a name, which `read` has checked.
    pub(super) fn name(&self, string: usize) -> &str {
        str::from_utf8(&self.strings[string]).unwrap_or_default()
    }
}

/// How many of these entries, from the first, have the keys 1, 2, 3 and so on.
pub(super) fn array_length(entries: &[Entry]) -> usize {
    let is_next = |(i, (key, _)): &(usize, &Entry)| *key == Value::Number((i + 1) as f64);
    entries.iter().enumerate().take_while(is_next).count()
}

pub(super) fn damaged(how: impl Display) -> Error {
    Error::new(ErrorKind::Conversion, format!("the data is damaged: {how}"))
}

fn newer(what: impl Display) -> Error {
    Error::new(ErrorKind::Conversion, format!("the data is from a newer release: {what}"))
}

mod section {
    pub(super) const COUNTS: u8 = 1;
    pub(super) const STRINGS: u8 = 2;
    pub(super) const FOREIGN: u8 = 3;
    pub(super) const OBJECTS: u8 = 4;
    pub(super) const TABLES: u8 = 5;
    pub(super) const HOST: u8 = 6;
    /// A reader skips a section from here up that it does not know.
    pub(super) const FIRST_OPTIONAL: u8 = 128;
}

mod tag {
    pub(super) const FALSE: u8 = 0;
    pub(super) const TRUE: u8 = 1;
    pub(super) const INTEGER: u8 = 2;
    pub(super) const NEGATIVE_INTEGER: u8 = 3;
    pub(super) const DOUBLE: u8 = 4;
    pub(super) const STRING: u8 = 5;
    pub(super) const TABLE: u8 = 6;
    pub(super) const OBJECT: u8 = 7;
    pub(super) const FOREIGN: u8 = 8;

    pub(super) const BYTES: u8 = 0;
    pub(super) const HOST_ID: u8 = 1;
}

mod flag {
    pub(super) const PARTIAL: u64 = 1;

    pub(super) const FILE: u64 = 1;
    pub(super) const ENVIRONMENT: u64 = 2;
    pub(super) const NODE: u64 = 4;
    pub(super) const DATA: u64 = 8;
    pub(super) const HAD_DELAYED_START: u64 = 16;
    pub(super) const ONLY_MENTIONED: u64 = 32;
    pub(super) const OF_OBJECTS: u64 = 63;
}

/// Up to here, a double holds every integer.
const LARGEST_INTEGER: u64 = 1 << 53;
