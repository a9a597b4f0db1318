//! Variants and maps to bytes. `docs/engine-values.md` has the format.

use super::buffer::{VectorBuffer, fault, one_nan_f32, one_nan_f64};
use super::common::{UNITS_PER_VARIANT, type_name};
use super::content::{Form, items, payload};
use super::map::sorted_keys;
use super::unbox;
use super::walk::{Level, Walk, too_deep, walk};
use crate::convert::MAX_DEPTH;
use crate::limits::Reservation;
use crate::{Local, Result, Scope, Table};
use std::collections::HashMap;
use std::ops::Range;

/// The byte that a variant starts with.
pub(super) mod tag {
    pub const NONE: u8 = 0;
    pub const BOOL: u8 = 1;
    pub const INT: u8 = 2;
    pub const HASH: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const DOUBLE: u8 = 5;
    pub const STRING: u8 = 6;
    pub const BUFFER: u8 = 7;
    pub const STRING_VECTOR: u8 = 8;
    pub const VARIANT_VECTOR: u8 = 9;
    pub const VARIANT_MAP: u8 = 10;
    pub const VALUE: u8 = 11;
}

/// How many bytes one write may spend on parts that it has written already.
const MOST_REPEATED: usize = 16 << 20;
/// A shorter string is not remembered: writing it again takes less than holding it does.
const SHORTEST_REMEMBERED: usize = 64;

/// Where a part has been written, and how many levels of containers it has.
type Written = (Range<usize>, usize);

/// A container that is being written.
struct Open {
    start: usize,
    /// The most levels of any item so far.
    levels: usize,
    /// Those of a map. A vector has none.
    keys: Vec<u32>,
}

/// One write, which goes to a buffer of its own so that a failure leaves the target as it was.
#[derive(Default)]
pub(super) struct Encoder {
    out: VectorBuffer,
    held: Reservation,
    /// By address, and `None` for a part that is being written.
    parts: HashMap<usize, Option<Written>>,
    repeated: usize,
    open: Vec<Open>,
}

impl Encoder {
    /// Writes a variant to `target`.
    pub(super) fn write_variant(
        mut self,
        s: &mut Scope<'_>,
        variant: Local<'_>,
        target: &mut VectorBuffer,
    ) -> Result<()> {
        let level = self.variant(s, variant)?;
        self.finish(s, level, target)
    }

    /// Writes a map to `target`.
    pub(super) fn write_map(
        mut self,
        s: &mut Scope<'_>,
        map: Local<'_>,
        target: &mut VectorBuffer,
    ) -> Result<()> {
        let level = self.map(s, map)?;
        self.finish(s, level, target)
    }

    fn finish(
        mut self,
        s: &mut Scope<'_>,
        level: Option<Level<'_>>,
        target: &mut VectorBuffer,
    ) -> Result<()> {
        walk(s, &mut self, level)?;
        target.put(s, self.out.as_bytes())?;
        self.held.resize(s, 0)
    }

    fn put(&mut self, s: &mut Scope<'_>, bytes: &[u8]) -> Result<()> {
        self.out.make_room(s, bytes.len(), &mut self.held)?;
        self.out.write_bytes(bytes)
    }

    fn count(&mut self, s: &mut Scope<'_>, count: usize) -> Result<()> {
        let count = u32::try_from(count)
            .map_err(|_| fault(format_args!("cannot write {count} items: at most 2^32 - 1 fit")))?;
        self.put(s, &count.to_le_bytes())
    }

    /// Leaves the items of a container for later.
    fn variant<'s>(&mut self, s: &mut Scope<'s>, variant: Local<'_>) -> Result<Option<Level<'s>>> {
        s.charge(UNITS_PER_VARIANT)?;
        let mut plain = |s: &mut Scope<'_>, tag: u8, bytes: &[u8]| {
            self.put(s, &[tag])?;
            self.put(s, bytes)
        };
        let outcome = match Form::of(s, variant)? {
            Form::None => plain(s, tag::NONE, &[]),
            Form::Bool(value) => plain(s, tag::BOOL, &[value.into()]),
            Form::Int(value) => plain(s, tag::INT, &value.to_le_bytes()),
            Form::Hash(value) => plain(s, tag::HASH, &value.to_le_bytes()),
            Form::Float(value) => plain(s, tag::FLOAT, &one_nan_f32(value).to_le_bytes()),
            Form::Double(value) => plain(s, tag::DOUBLE, &one_nan_f64(value).to_le_bytes()),
            form @ (Form::String | Form::Buffer) => {
                let tag = if let Form::String = form { tag::STRING } else { tag::BUFFER };
                self.put(s, &[tag])?;
                let bytes = unbox::bytes(s, variant)?;
                self.string(s, bytes)
            }
            Form::StringVector => {
                self.put(s, &[tag::STRING_VECTOR])?;
                let (strings, count) = items(s, variant)?;
                self.once(s, s.address(strings)?, |this, s| this.strings(s, strings, count))
            }
            Form::VariantVector => {
                self.put(s, &[tag::VARIANT_VECTOR])?;
                let (variants, count) = items(s, variant)?;
                if self.repeat(s, s.address(variants)?)? {
                    return Ok(None);
                }
                return self.enter(s, variants, count, Vec::new());
            }
            Form::VariantMap => {
                self.put(s, &[tag::VARIANT_MAP])?;
                let map = payload(s, variant)?;
                return self.map(s, map);
            }
            Form::Value(class) => {
                self.put(s, &[tag::VALUE])?;
                let value = payload(s, variant)?;
                self.once(s, s.address(value)?, |this, s| {
                    let mut bytes = VectorBuffer::new();
                    (class.write)(s, value, &mut bytes)?;
                    this.block(s, class.name.as_bytes())?;
                    this.block(s, bytes.as_bytes())
                })
            }
            form @ (Form::Ptr | Form::VoidPtr) => {
                let object = payload(s, variant)?;
                Err(fault(format_args!(
                    "cannot write a {} to a {}: only its own state knows that object",
                    form.type_name(),
                    type_name(s, object)?
                )))
            }
        };
        outcome.map(|()| None)
    }

    fn map<'s>(&mut self, s: &mut Scope<'s>, map: Local<'_>) -> Result<Option<Level<'s>>> {
        let entries = s.attachments(map)?;
        if self.repeat(s, s.address(entries)?)? {
            return Ok(None);
        }
        let keys = sorted_keys(s, entries)?;
        self.enter(s, entries, keys.len(), keys)
    }

    fn enter<'s>(
        &mut self,
        s: &mut Scope<'s>,
        table: Local<'s, Table>,
        count: usize,
        keys: Vec<u32>,
    ) -> Result<Option<Level<'s>>> {
        self.parts.insert(s.address(table)?, None);
        self.open.push(Open { start: self.out.position(), levels: 0, keys });
        self.count(s, count)?;
        Ok(Some(Level { from: table, to: table, count }))
    }

    /// The innermost container has got an item with so many levels.
    fn add_levels(&mut self, levels: usize) -> Result<()> {
        if let Some(open) = self.open.last_mut() {
            open.levels = open.levels.max(levels);
        }
        if self.open.len() + levels > MAX_DEPTH { Err(too_deep()) } else { Ok(()) }
    }

    fn strings(&mut self, s: &mut Scope<'_>, all: Local<Table>, count: usize) -> Result<()> {
        self.count(s, count)?;
        (1..=count).try_for_each(|index| {
            let s = &mut *s.scope();
            s.charge(8)?;
            let string = s.raw_get(all, index)?;
            self.string(s, string)
        })
    }

    fn block(&mut self, s: &mut Scope<'_>, bytes: &[u8]) -> Result<()> {
        self.count(s, bytes.len())?;
        self.put(s, bytes)
    }

    /// `bytes` must be those of a Lua string, which lie at an address of their own.
    fn string(&mut self, s: &mut Scope<'_>, bytes: &[u8]) -> Result<()> {
        if bytes.len() < SHORTEST_REMEMBERED {
            return self.block(s, bytes);
        }
        self.once(s, bytes.as_ptr().addr(), |this, s| this.block(s, bytes))
    }

    /// Runs `write` the first time that a part is met, and copies its bytes from then on.
    fn once(
        &mut self,
        s: &mut Scope<'_>,
        address: usize,
        write: impl FnOnce(&mut Self, &mut Scope<'_>) -> Result<()>,
    ) -> Result<()> {
        if !self.repeat(s, address)? {
            let start = self.out.position();
            write(self, s)?;
            self.parts.insert(address, Some((start..self.out.position(), 0)));
        }
        Ok(())
    }

    /// Copies the bytes of a part, if it has been written before.
    fn repeat(&mut self, s: &mut Scope<'_>, address: usize) -> Result<bool> {
        let Some(part) = self.parts.get(&address).cloned() else { return Ok(false) };
        let Some((bytes, levels)) = part else {
            return Err(fault(format_args!(
                "cannot write a cyclic VariantMap: it contains itself"
            )));
        };
        self.add_levels(levels)?;
        self.repeated += bytes.len();
        if self.repeated > MOST_REPEATED {
            return Err(fault(format_args!(
                "cannot write a value whose shared parts repeat for more than {} MiB: it is too large",
                MOST_REPEATED >> 20
            )));
        }
        self.out.make_room(s, bytes.len(), &mut self.held)?;
        self.out.repeat(bytes);
        Ok(true)
    }
}

impl Walk for Encoder {
    fn visit<'s>(
        &mut self,
        s: &mut Scope<'s>,
        level: Level<'_>,
        index: usize,
    ) -> Result<Option<Level<'s>>> {
        let variant = match self.open.last().and_then(|open| open.keys.get(index - 1).copied()) {
            Some(key) => {
                self.put(s, &key.to_le_bytes())?;
                s.raw_get(level.from, key)?
            }
            None => s.raw_get(level.from, index)?,
        };
        self.variant(s, variant)
    }

    fn leave(&mut self, s: &mut Scope<'_>, level: Level<'_>) -> Result<()> {
        let Open { start, levels, .. } = self.open.pop().expect("each level has been entered");
        self.parts.insert(s.address(level.from)?, Some((start..self.out.position(), levels + 1)));
        self.add_levels(levels + 1)
    }
}
