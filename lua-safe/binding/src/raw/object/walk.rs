//! A visit to the parts of a Rust value, which measures it or takes its fingerprint.

use crate::raw::state::pointees::ByAddress;
use crate::raw::types::{Peek, Scalar};
use std::fmt;
use std::rc::Rc;

/// A value with at most this many items to visit is measured in full after every write.
pub(super) const FEW_ITEMS: usize = 32;
/// A write to a larger one pays for a visit to one item for this many bytes that it may have stored
/// or freed.
pub(super) const BYTES_PER_ITEM: usize = 4;

/// A fingerprint covers this many items of a value's collections, in all.
const PRINTED_ITEMS: usize = 32;
/// And this many bytes at each end of a string.
const PRINTED_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reach {
    /// Counts all heap bytes.
    Deep,
    /// Looks into no collection. It takes constant time, and tells that a value has changed much.
    Shallow,
    /// Takes a fingerprint in bounded time. A clone has the same one.
    Print,
}

/// What a shared pointer leads to. It holds one more reference.
pub(super) struct Sighting {
    /// How many there were before that one.
    pub(super) references: usize,
    pub(super) visit: Rc<dyn Fn(&mut Walk)>,
}

/// The shared pointers that some walks have met.
#[derive(Default)]
pub(super) struct Sightings {
    pub(super) all: ByAddress<Sighting>,
    /// The address of each one in the last walk.
    pub(super) met: Vec<usize>,
}

impl fmt::Debug for Sightings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.met.fmt(f)
    }
}

/// The state of a visit.
#[derive(Debug)]
pub struct Walk {
    pub(crate) reach: Reach,
    pub(crate) bytes: usize,
    /// How many items it has visited.
    pub(crate) items: usize,
    pub(crate) print: u64,
    depth: usize,
    /// How many collections lie within each other, at most.
    pub(crate) deepest: usize,
    /// Whether it has met bytes that can change through a shared reference.
    pub(crate) has_cells: bool,
    /// Whether one of those was in use, and is missing from the count.
    pub(crate) is_blocked: bool,
    is_by_length: bool,
    /// A digest of the shared pointers that it has met, or 0. It does not look behind them.
    pub(crate) pointers: u64,
    pub(super) sightings: Option<Box<Sightings>>,
}

#[inline]
fn mixed(digest: u64, bits: u64) -> u64 {
    let product = u128::from(digest ^ bits ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

impl Walk {
    #[inline]
    pub(crate) fn new(reach: Reach) -> Walk {
        Walk {
            reach,
            bytes: 0,
            items: 0,
            print: 0,
            depth: 0,
            deepest: 0,
            has_cells: false,
            is_blocked: false,
            is_by_length: false,
            pointers: 0,
            sightings: None,
        }
    }

    /// Whether a fingerprint has covered every item.
    pub(crate) fn is_complete(&self) -> bool {
        self.items < PRINTED_ITEMS
    }

    #[inline]
    pub(crate) fn add_bytes(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes);
    }

    #[inline]
    pub(crate) fn text(&mut self, capacity: usize, bytes: &[u8]) {
        self.add_bytes(if self.is_by_length { bytes.len() } else { capacity });
        self.mix_peek(Peek::Bytes(bytes));
    }

    /// Runs `visit` without counting spare capacity.
    #[inline]
    pub(crate) fn by_length(&mut self, visit: impl FnOnce(&mut Walk)) {
        let before = std::mem::replace(&mut self.is_by_length, true);
        visit(self);
        self.is_by_length = before;
    }

    /// An `Rc` or an `Arc`. `hold` gives the visit to what it leads to, with a clone of it.
    #[inline]
    pub(crate) fn pointer(
        &mut self,
        address: usize,
        hold: impl FnOnce() -> (usize, Rc<dyn Fn(&mut Walk)>),
    ) {
        self.pointers = mixed(self.pointers, address as u64) | 1;
        if let Some(sightings) = &mut self.sightings {
            sightings.met.push(address);
            sightings.all.entry(address).or_insert_with(|| {
                let (references, visit) = hold();
                Sighting { references, visit }
            });
        }
    }

    /// Adds to the fingerprint.
    #[inline]
    pub fn mix(&mut self, bits: u64) {
        self.print = mixed(self.print, bits);
    }

    #[inline]
    pub(crate) fn mix_peek(&mut self, value: Peek<'_>) {
        match value {
            _ if self.reach != Reach::Print => {}
            Peek::Scalar(Scalar::Number(number)) => self.mix(number.to_bits()),
            Peek::Scalar(Scalar::Boolean(flag)) => self.mix(1 + u64::from(flag)),
            Peek::Scalar(Scalar::Nil) | Peek::Other => self.mix(0),
            Peek::Bytes(bytes) => {
                let (start, rest) = bytes.split_at(bytes.len().min(PRINTED_BYTES));
                let end = &rest[rest.len().saturating_sub(PRINTED_BYTES)..];
                self.mix(bytes.len() as u64);
                start.iter().chain(end).for_each(|byte| self.mix((*byte).into()));
            }
        }
    }

    /// A collection that has room for `capacity` items of `size` bytes. `hold_heap` says whether
    /// they can have heap bytes of their own.
    #[inline]
    pub(crate) fn collection<I: ExactSizeIterator>(
        &mut self,
        (capacity, size): (usize, usize),
        hold_heap: bool,
        items: I,
        mut visit: impl FnMut(I::Item, &mut Walk),
    ) {
        let capacity = if self.is_by_length { items.len() } else { capacity };
        self.add_bytes(capacity.saturating_mul(size));
        match self.reach {
            Reach::Shallow => self.add_bytes(items.len().saturating_mul(size)),
            Reach::Deep if !hold_heap => {}
            Reach::Deep => {
                // An emptied hash table takes as long to visit as its capacity.
                self.items += items.len().max(capacity / 16);
                self.depth += 1;
                self.deepest = self.deepest.max(self.depth);
                items.for_each(|item| visit(item, self));
                self.depth -= 1;
            }
            Reach::Print => {
                self.mix(items.len() as u64);
                for item in items {
                    if !self.is_complete() {
                        break;
                    }
                    self.items += 1;
                    visit(item, self);
                }
            }
        }
    }
}
