//! The contents of a save or an update, as plain Rust data.

use crate::{Error, ErrorKind, Result};
use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

/// Names of classes, files and environments are no longer than this.
pub(in super::super) const LONGEST_NAME: usize = 1024;

/// Is told of memory before it is taken, and of work, and may refuse either.
pub(in super::super) trait Allowance {
    fn take(&mut self, bytes: usize, work: usize) -> Result<()>;
}

/// All but booleans and numbers are positions in a list of the [`Document`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in super::super) enum Value {
    Boolean(bool),
    Number(f64),
    String(usize),
    Table(usize),
    Object(usize),
    Foreign(usize),
}

pub(in super::super) type Entry = (Value, Value);

/// An object of a Rust class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in super::super) struct Foreign<'d> {
    pub class: Cow<'d, str>,
    pub content: Content<'d>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in super::super) enum Content<'d> {
    Bytes(Cow<'d, [u8]>),
    HostId(u64),
}

/// A script object. Its names are positions in the strings.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in super::super) struct Object<'d> {
    /// The sender's number for it in an update, and 0 in a save.
    pub id: u64,
    pub class: usize,
    pub file: Option<usize>,
    pub environment: Option<usize>,
    pub node: Option<Value>,
    pub had_delayed_start: bool,
    /// It is here because something refers to it, and has neither attributes nor data.
    pub is_only_mentioned: bool,
    pub attributes: Range<usize>,
    /// What `Save` or `WriteNetworkUpdate` wrote, unless that is nothing.
    pub data: Option<Cow<'d, [u8]>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(in super::super) struct Document<'d> {
    /// Whether there may be objects that it does not list.
    pub is_partial: bool,
    pub strings: Vec<Cow<'d, [u8]>>,
    pub foreign: Vec<Foreign<'d>>,
    pub objects: Vec<Object<'d>>,
    pub tables: Vec<Range<usize>>,
    /// Those of all tables and objects, which hold ranges of it.
    pub entries: Vec<Entry>,
    pub host_data: &'d [u8],
}

impl Document<'_> {
    /// A string that is used as a name, which `read` has checked.
    pub fn name(&self, string: usize) -> &str {
        str::from_utf8(&self.strings[string]).unwrap_or_default()
    }
}

/// How many of these entries, from the first, have the keys 1, 2, 3 and so on.
pub(in super::super) fn array_length(entries: &[Entry]) -> usize {
    let is_next = |(i, (key, _)): &(usize, &Entry)| *key == Value::Number((i + 1) as f64);
    entries.iter().enumerate().take_while(is_next).count()
}

pub(in super::super) fn damaged(how: impl Display) -> Error {
    Error::new(ErrorKind::Conversion, format!("the data is damaged: {how}"))
}

pub(super) fn newer(what: impl Display) -> Error {
    Error::new(ErrorKind::Conversion, format!("the data is from a newer release: {what}"))
}
