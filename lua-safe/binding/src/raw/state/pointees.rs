//! What the `Rc`s and `Arc`s in objects lead to, and which of that counts as the scripts' memory.
//! `object/pointers.rs` keeps these records.

use crate::raw::error::failures::AddressHasher;
use crate::raw::owned::shares::Shares;
use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasherDefault;
use std::mem;
use std::rc::Rc;

pub(in crate::raw) type ByAddress<T> = HashMap<usize, T, BuildHasherDefault<AddressHasher>>;

/// A visit to an object or a pointee is as much work as one to this many items.
const VISIT: usize = 16;
/// A change of this many bytes in what is counted pays for the visit to one item.
const BYTES_PER_CREDIT: usize = 4;
/// So many of the host's pointees are remembered, of at least this size.
const MOST_ASSETS: usize = 256;
const LEAST_ASSET: usize = 4096;

/// The pointers in an object or a pointee, when it was last visited.
#[derive(Clone, Default)]
pub(in crate::raw) struct Listing {
    pub(in crate::raw) pointers: Option<Rc<[usize]>>,
    /// The work of that visit.
    pub(in crate::raw) items: usize,
}

impl Listing {
    pub(in crate::raw) fn new(pointers: &[usize], items: usize) -> Listing {
        Listing { pointers: (!pointers.is_empty()).then(|| pointers.into()), items: items + VISIT }
    }

    pub(in crate::raw) fn pointers(&self) -> &[usize] {
        self.pointers.as_deref().unwrap_or_default()
    }
}

/// An object that has pointers.
#[derive(Clone)]
pub(in crate::raw) struct Holder {
    pub(in crate::raw) head: *mut (),
    pub(in crate::raw) listing: Listing,
    /// Those of the objects that have moved into it since.
    pub(in crate::raw) adopted: Vec<Listing>,
    /// See `Walk::pointers`.
    pub(in crate::raw) digest: u64,
    /// Whether one of them leads to something that is not known to be the host's.
    pub(in crate::raw) is_watched: bool,
    /// Who has last written to it.
    pub(in crate::raw) writer: u32,
}

impl Holder {
    pub(in crate::raw) fn new(head: *mut (), listing: Listing, writer: u32) -> Holder {
        Holder { head, listing, adopted: Vec::new(), digest: 0, is_watched: false, writer }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::raw) enum Whose {
    /// It has other references than those of one object, and no sweep has come since.
    #[default]
    Unknown,
    Scripts,
    Hosts,
}

#[derive(Clone, Default)]
pub(in crate::raw) struct Pointee {
    /// How often it is in a listing.
    listed: usize,
    pub(in crate::raw) whose: Whose,
    /// Not known before its first visit.
    pub(in crate::raw) has_cells: Option<bool>,
    pub(in crate::raw) listing: Listing,
    bytes: usize,
    pub(in crate::raw) shallow: usize,
    shares: Shares,
    /// Who has last written to an object that holds it.
    pub(in crate::raw) writer: u32,
}

/// The references that snapshots hold. They make no pointee the host's.
#[derive(Default)]
pub(in crate::raw) struct Copies {
    /// How many the clones of objects have to each pointee.
    pub(in crate::raw) counts: ByAddress<usize>,
    /// For a pointee that has pointers, how many snapshots keep it alive, and its last listing.
    pub(in crate::raw) inner: ByAddress<(usize, Listing)>,
}

/// By the addresses of their userdata and of their values.
#[derive(Clone, Default)]
pub(in crate::raw) struct Pointees {
    pub(in crate::raw) holders: ByAddress<Holder>,
    pub(in crate::raw) values: ByAddress<Pointee>,
    /// The items of all listings.
    pub(in crate::raw) work: usize,
    /// How many of those the writes since the last sweep have paid for.
    pub(in crate::raw) credit: usize,
    /// Whether a pointee has been seen to hold bytes that a shared borrow can change.
    pub(in crate::raw) has_cells: bool,
    /// The latest large pointees that were the host's. A new object with one of them needs no sweep.
    pub(in crate::raw) assets: VecDeque<usize>,
    /// What the core has yet to count, and to give back.
    pub(in crate::raw) charges: Shares,
    pub(in crate::raw) refunds: Shares,
}

impl Pointees {
    #[inline]
    pub(in crate::raw) fn pay(&mut self, items: usize) {
        self.credit = self.credit.saturating_add(items);
    }

    /// Sets what a pointee counts for, and its listing, which has been added.
    pub(in crate::raw) fn count(&mut self, address: usize, bytes: usize, listing: Listing) {
        let value = self.values.get_mut(&address).expect("it is listed");
        let (before, old) =
            (mem::replace(&mut value.bytes, bytes), mem::replace(&mut value.listing, listing));
        if let Some(more) = bytes.checked_sub(before) {
            value.shares.add(value.writer, more);
            self.charges.add(value.writer, more);
        } else {
            value.shares.take(value.writer, before - bytes, |to, part| self.refunds.add(to, part));
        }
        // So a mistake about whose it is stays small.
        self.pay(bytes.abs_diff(before) / BYTES_PER_CREDIT);
        self.remove(old);
    }

    pub(in crate::raw) fn leave_to_host(&mut self, address: usize) {
        let value = self.values.get_mut(&address).expect("it is listed");
        let is_asset = value.whose == Whose::Unknown && value.shallow >= LEAST_ASSET;
        value.whose = Whose::Hosts;
        if is_asset {
            self.assets.truncate(MOST_ASSETS - 1);
            self.assets.push_front(address);
        }
        self.count(address, 0, Listing::default());
    }

    pub(in crate::raw) fn shrink(&mut self) {
        fn shrink<T>(map: &mut ByAddress<T>) {
            if map.capacity() > 64 + 4 * map.len() {
                map.shrink_to(2 * map.len());
            }
        }
        shrink(&mut self.holders);
        shrink(&mut self.values);
    }

    /// A listing that replaces another comes first, so that what is in both stays.
    pub(in crate::raw) fn add(&mut self, listing: &Listing) {
        self.work += listing.items;
        listing.pointers().iter().for_each(|at| self.values.entry(*at).or_default().listed += 1);
    }

    pub(in crate::raw) fn remove(&mut self, listing: Listing) {
        let (mut next, mut later) = (Some(listing), Vec::new());
        while let Some(listing) = next {
            self.work -= listing.items;
            for address in listing.pointers() {
                let value = self.values.get_mut(address).expect("it is listed");
                value.listed -= 1;
                if value.listed == 0 {
                    value.shares.take_all(|payer, bytes| self.refunds.add(payer, bytes));
                    later.push(mem::take(&mut value.listing));
                    self.values.remove(address);
                }
            }
            next = later.pop();
        }
    }

    pub(in crate::raw) fn remove_holder(&mut self, holder: Holder) {
        holder.adopted.into_iter().chain([holder.listing]).for_each(|listing| self.remove(listing));
    }

    /// What the object at `from` has led to stays counted, until its heir is next visited.
    pub(in crate::raw) fn hand_over(&mut self, from: usize, (address, head): (usize, *mut ())) {
        let Some(Holder { listing, mut adopted, writer, .. }) = self.holders.remove(&from) else {
            return;
        };
        let heir =
            self.holders.entry(address).or_insert(Holder::new(head, Listing::default(), writer));
        adopted.push(listing);
        heir.adopted.append(&mut adopted);
        heir.is_watched = true;
    }

    /// The object at `address` no longer has a value of its own.
    #[inline]
    pub(in crate::raw) fn forget(&mut self, address: usize) {
        if !self.holders.is_empty()
            && let Some(holder) = self.holders.remove(&address)
        {
            self.remove_holder(holder);
            self.shrink();
        }
    }
}
