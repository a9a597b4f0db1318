//! Variants and maps to bytes. `docs/engine-values.md` has the format.

use super::buffer::fault;
use super::content::{Form, items, payload};
use super::map::sorted_keys;
use super::{UNITS_PER_VARIANT, VectorBuffer, unbox};
use crate::convert::MAX_DEPTH;
use crate::limits::Reservation;
use crate::{Handle, Local, Result, Scope, Table};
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

/// One write, which goes to a buffer of its own so that a failure leaves the target as it was.
#[derive(Default)]
pub(super) struct Encoder {
    out: VectorBuffer,
    held: Reservation,
    /// By address, and `None` for a part that is being written.
    parts: HashMap<usize, Option<Written>>,
    repeated: usize,
    depth: usize,
}

impl Encoder {
    /// Appends what has been encoded to `target`.
    pub(super) fn finish(mut self, s: &mut Scope<'_>, target: &mut VectorBuffer) -> Result<()> {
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

    /// Writes a variant, and gives how many levels of containers it has.
    pub(super) fn variant(&mut self, s: &mut Scope<'_>, variant: Local<'_>) -> Result<usize> {
        let s = &mut *s.scope();
        s.charge(UNITS_PER_VARIANT)?;
        let mut plain = |s: &mut Scope<'_>, tag: u8, bytes: &[u8]| {
            self.put(s, &[tag])?;
            self.put(s, bytes).map(|()| 0)
        };
        match Form::of(s, variant)? {
            Form::None => plain(s, tag::NONE, &[]),
            Form::Bool(value) => plain(s, tag::BOOL, &[value.into()]),
            Form::Int(value) => plain(s, tag::INT, &value.to_le_bytes()),
            Form::Hash(value) => plain(s, tag::HASH, &value.to_le_bytes()),
            Form::Float(value) => plain(s, tag::FLOAT, &value.to_le_bytes()),
            Form::Double(value) => plain(s, tag::DOUBLE, &value.to_le_bytes()),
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
                self.container(s, variants, |this, s| this.variants(s, variants, count))
            }
            Form::VariantMap => {
                self.put(s, &[tag::VARIANT_MAP])?;
                let map = payload(s, variant)?;
                self.map(s, map)
            }
            Form::Value(class) => {
                self.put(s, &[tag::VALUE])?;
                let value = payload(s, variant)?;
                self.once(s, s.address(value)?, |this, s| {
                    let mut bytes = VectorBuffer::new();
                    (class.write)(s, value, &mut bytes)?;
                    this.counted(s, class.name.as_bytes())?;
                    this.counted(s, bytes.as_bytes())
                })
            }
            form @ (Form::Ptr | Form::VoidPtr) => {
                let object = payload(s, variant)?;
                Err(fault(format_args!(
                    "cannot write a {} to a {}: only its own state knows that object",
                    form.type_name(),
                    super::type_name(s, object)?
                )))
            }
        }
    }

    /// Writes a map, and gives how many levels of containers it has.
    pub(super) fn map(&mut self, s: &mut Scope<'_>, map: impl Handle) -> Result<usize> {
        let entries = s.attachments(map)?;
        self.container(s, entries, |this, s| {
            let keys = sorted_keys(s, entries)?;
            this.count(s, keys.len())?;
            keys.into_iter().try_fold(0, |levels, key| {
                let s = &mut *s.scope();
                this.put(s, &key.to_le_bytes())?;
                let variant = s.raw_get(entries, key)?;
                Ok(this.variant(s, variant)?.max(levels))
            })
        })
    }

    fn variants(&mut self, s: &mut Scope<'_>, all: Local<Table>, count: usize) -> Result<usize> {
        self.count(s, count)?;
        (1..=count).try_fold(0, |levels, index| {
            let s = &mut *s.scope();
            let variant = s.raw_get(all, index)?;
            Ok(self.variant(s, variant)?.max(levels))
        })
    }

    fn strings(&mut self, s: &mut Scope<'_>, all: Local<Table>, count: usize) -> Result<usize> {
        self.count(s, count)?;
        (1..=count).try_fold(0, |_, index| {
            let s = &mut *s.scope();
            s.charge(8)?;
            let string = s.raw_get(all, index)?;
            self.string(s, string)
        })
    }

    fn counted(&mut self, s: &mut Scope<'_>, bytes: &[u8]) -> Result<usize> {
        self.count(s, bytes.len())?;
        self.put(s, bytes).map(|()| 0)
    }

    /// `bytes` must be those of a Lua string, which lie at an address of their own.
    fn string(&mut self, s: &mut Scope<'_>, bytes: &[u8]) -> Result<usize> {
        if bytes.len() < SHORTEST_REMEMBERED {
            return self.counted(s, bytes);
        }
        self.once(s, bytes.as_ptr().addr(), |this, s| this.counted(s, bytes))
    }

    fn container(
        &mut self,
        s: &mut Scope<'_>,
        table: Local<Table>,
        write: impl FnOnce(&mut Self, &mut Scope<'_>) -> Result<usize>,
    ) -> Result<usize> {
        let levels = self.once(s, s.address(table)?, |this, s| {
            this.check_depth(1)?;
            this.depth += 1;
            let levels = s.descend(table, |s, _| write(this, s))?;
            this.depth -= 1;
            Ok(levels + 1)
        })?;
        self.check_depth(levels).map(|()| levels)
    }

    fn check_depth(&self, levels: usize) -> Result<()> {
        if self.depth + levels > MAX_DEPTH {
            return Err(fault(format_args!(
                "cannot write maps and vectors that are nested more than {MAX_DEPTH} deep"
            )));
        }
        Ok(())
    }

    /// Runs `write` the first time that a part is met, and copies its bytes from then on.
    fn once(
        &mut self,
        s: &mut Scope<'_>,
        address: usize,
        write: impl FnOnce(&mut Self, &mut Scope<'_>) -> Result<usize>,
    ) -> Result<usize> {
        match self.parts.get(&address).cloned() {
            Some(None) => {
                Err(fault(format_args!("cannot write a cyclic VariantMap: it contains itself")))
            }
            Some(Some((bytes, levels))) => {
                self.repeated += bytes.len();
                if self.repeated > MOST_REPEATED {
                    return Err(fault(format_args!(
                        "cannot write a value whose shared parts repeat for more than {} MiB: it is too large",
                        MOST_REPEATED >> 20
                    )));
                }
                self.out.make_room(s, bytes.len(), &mut self.held)?;
                self.out.repeat(bytes);
                Ok(levels)
            }
            None => {
                let start = self.out.position();
                self.parts.insert(address, None);
                let levels = write(self, s)?;
                self.parts.insert(address, Some((start..self.out.position(), levels)));
                Ok(levels)
            }
        }
    }
}
