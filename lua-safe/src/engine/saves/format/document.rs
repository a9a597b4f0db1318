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
    Class(usize),
}

impl Value {
    pub fn position(self) -> Option<usize> {
        match self {
            Value::Boolean(_) | Value::Number(_) => None,
            Value::String(at)
            | Value::Table(at)
            | Value::Object(at)
            | Value::Foreign(at)
            | Value::Class(at) => Some(at),
        }
    }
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
    /// In the data that is kept for a mod: a member, from 0, of the list of live objects that is
    /// kept with it.
    Outside(u64),
}

/// A table of the scripts' code, such as a metatable, which is only named.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) struct Class {
    /// Whose names these are, unless they are the game's.
    pub environment: Option<String>,
    /// The ways to it, best first: each is a kind of root and then keys, with zero bytes between.
    pub paths: Vec<Vec<u8>>,
    /// Tells it from other classes that those paths may come to lead to. It is 0 with only one path.
    pub digest: u64,
    /// Whether it is its own `__index`, which many a class becomes only with its first instance.
    pub indexes_itself: bool,
}

/// Where the class of a script object is found. These are positions in the strings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in super::super) struct ScriptClass {
    pub name: usize,
    pub file: Option<usize>,
    pub environment: Option<usize>,
}

impl ScriptClass {
    pub fn names_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        [Some(&mut self.name), self.file.as_mut(), self.environment.as_mut()].into_iter().flatten()
    }
}

/// The call that created a script object: see `objects/creators.lua`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in super::super) struct Creator {
    pub object: usize,
    /// A position in the strings.
    pub method: usize,
    /// Both are 0 for a call that has no numbers.
    pub number: u64,
    pub number_on_node: u64,
}

/// A script object.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in super::super) struct Object<'d> {
    /// The sender's number for it in an update, and 0 in a save.
    pub id: u64,
    pub class: ScriptClass,
    /// The name of the mod that owns it, unless that is the one of its class.
    pub owner: Option<usize>,
    pub creator: Option<Creator>,
    pub node: Option<Value>,
    pub had_delayed_start: bool,
    /// It is here because something refers to it, and has neither attributes nor data.
    pub is_only_mentioned: bool,
    pub attributes: Range<usize>,
    /// What `Save` or `WriteNetworkUpdate` wrote, unless that is nothing.
    pub data: Option<Cow<'d, [u8]>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(in super::super) struct Table {
    pub entries: Range<usize>,
    pub kind: TableKind,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(in super::super) enum TableKind {
    #[default]
    Plain,
    Instance {
        /// A class, or a plain table that has only `__index` and `__mode`.
        metatable: Value,
        /// What its class keeps for it in tables with weak keys, by the names of those.
        private: Range<usize>,
    },
    /// A destroyed object, whose entries are its attributes. It counts as `nil` outside a list.
    Destroyed(Option<ScriptClass>),
}

/// A variable or a field outside the save that holds a table of a storage: see `aliases.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) struct Alias {
    /// These two are digests: of the way to it, and of the way from the storage to its table.
    pub name: u64,
    pub path: u64,
    pub change: Change,
    /// If that is not known, a digest of the files that it is in, or else 0.
    pub text: u32,
}

impl Alias {
    pub const SIZE: usize = 21;

    pub fn to_bytes(self) -> impl Iterator<Item = u8> {
        let words = [self.name, self.path].into_iter().flat_map(u64::to_le_bytes);
        words.chain(self.text.to_le_bytes()).chain([self.change as u8])
    }

    pub fn from_bytes(bytes: &[u8; Alias::SIZE]) -> Result<Alias> {
        let word = |at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]);
        let change = Change::from_byte(bytes[20])?;
        Ok(Alias {
            name: word(0),
            path: word(1),
            change,
            text: u32::from_le_bytes(bytes.as_chunks().0[4]),
        })
    }
}

/// Whether play has changed the table of an alias: see `first_seen.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) enum Change {
    Unknown,
    Unchanged,
    Changed,
}

impl Change {
    pub fn from_byte(byte: u8) -> Result<Change> {
        let known = [Change::Unknown, Change::Unchanged, Change::Changed].get(usize::from(byte));
        known.copied().ok_or_else(|| newer(format_args!("it has an alias of kind {byte}")))
    }
}

/// What the game or one mod has besides its objects.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in super::super) struct Owner {
    /// The game has none.
    pub name: Option<String>,
    pub version: Option<String>,
    /// The position of a plain table.
    pub storage: Option<usize>,
    pub random: Option<[u64; 5]>,
    /// See `free_hooks.lua`.
    pub free_hooks: Vec<Vec<u8>>,
    /// See `waits.lua`. Only the game has any.
    pub waits: Vec<Vec<u8>>,
    pub aliases: Vec<Alias>,
    /// Whether the mod was off already, so that this was passed on from earlier.
    pub was_off: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in super::super) struct Clocks {
    pub attoseconds: u128,
    pub frame: u64,
    /// The seconds that have built up towards the next fixed step.
    pub built_up: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(in super::super) struct Document<'d> {
    /// Whether there may be objects that it does not list.
    pub is_partial: bool,
    /// Whether its objects are from version 1, which did not record who created them.
    pub lacks_creators: bool,
    pub strings: Vec<Cow<'d, [u8]>>,
    pub foreign: Vec<Foreign<'d>>,
    pub classes: Vec<Class>,
    pub objects: Vec<Object<'d>>,
    pub tables: Vec<Table>,
    /// Those of all tables and objects, which hold ranges of it.
    pub entries: Vec<Entry>,
    pub owners: Vec<Owner>,
    pub clocks: Option<Clocks>,
    pub host_data: &'d [u8],
}

impl Document<'_> {
    /// A string that is used as a name, which `read` has checked.
    pub fn name(&self, string: usize) -> &str {
        str::from_utf8(&self.strings[string]).unwrap_or_default()
    }

    pub fn add_entries(&mut self, entries: impl IntoIterator<Item = Entry>) -> Range<usize> {
        let start = self.entries.len();
        self.entries.extend(entries);
        start..self.entries.len()
    }

    /// The keys and values of an object or a table.
    pub fn contents_of(&self, holder: Value) -> impl Iterator<Item = Value> {
        let (entries, private) = match holder {
            Value::Object(at) => (self.objects[at].attributes.clone(), 0..0),
            Value::Table(at) => match &self.tables[at] {
                Table { entries, kind: TableKind::Instance { private, .. } } => {
                    (entries.clone(), private.clone())
                }
                Table { entries, .. } => (entries.clone(), 0..0),
            },
            _ => (0..0, 0..0),
        };
        let entries = self.entries[entries].iter().chain(&self.entries[private]);
        entries.flat_map(|(key, value)| [*key, *value])
    }

    pub fn metatable_of(&self, holder: Value) -> Option<Value> {
        let Value::Table(at) = holder else { return None };
        let TableKind::Instance { metatable, .. } = self.tables[at].kind else { return None };
        Some(metatable)
    }

    /// Its contents and its metatable.
    pub fn held_by(&self, holder: Value) -> impl Iterator<Item = Value> {
        self.contents_of(holder).chain(self.metatable_of(holder))
    }

    /// For each table, whether it is the metatable of another.
    pub fn metatables(&self) -> Vec<bool> {
        let mut is_metatable = vec![false; self.tables.len()];
        for table in &self.tables {
            if let TableKind::Instance { metatable: Value::Table(at), .. } = table.kind {
                is_metatable[at] = true;
            }
        }
        is_metatable
    }

    /// The class that a metatable is, or that it has as its `__index`.
    pub fn class_behind(&self, metatable: Value) -> Option<usize> {
        let class = |value| if let Value::Class(at) = value { Some(at) } else { None };
        class(metatable).or_else(|| self.contents_of(metatable).find_map(class))
    }

    pub fn is_destroyed(&self, value: Value) -> bool {
        matches!(value, Value::Table(at) if matches!(self.tables[at].kind, TableKind::Destroyed(_)))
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
