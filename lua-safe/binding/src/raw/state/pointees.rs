//! What the `Rc`s and `Arc`s in objects lead to, and which of that counts as the scripts' memory.
//! `object/pointers.rs` keeps these records.

use crate::raw::error::failures::AddressHasher;
use crate::raw::owned::shares::Shares;
use std::collections::HashMap;
use std::hash::BuildHasherDefault;
use std::mem;
use std::rc::Rc;

pub(in crate::raw) type ByAddress<T> = HashMap<usize, T, BuildHasherDefault<AddressHasher>>;

/// A visit to an object or a pointee is as much work as one to this many items.
const VISIT: usize = 8;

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
    /// Whether one of them leads to something that counts.
    pub(in crate::raw) has_counted: bool,
}

impl Holder {
    pub(in crate::raw) fn new(head: *mut (), listing: Listing) -> Holder {
        Holder { head, listing, adopted: Vec::new(), digest: 0, has_counted: false }
    }
}

#[derive(Clone, Default)]
pub(in crate::raw) struct Pointee {
    /// How often it is in a listing.
    listed: usize,
    /// Whether only objects have been seen to hold it. Until then it is the host's.
    pub(in crate::raw) is_counted: bool,
    /// Not known before its first visit.
    pub(in crate::raw) has_cells: Option<bool>,
    pub(in crate::raw) listing: Listing,
    pub(in crate::raw) bytes: usize,
    pub(in crate::raw) shallow: usize,
    pub(in crate::raw) shares: Shares,
    /// Who has last written to an object that holds it.
    pub(in crate::raw) writer: u32,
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
    /// What `Registry::passed` was when the last holder was made.
    pub(in crate::raw) converted: usize,
    /// What the core has yet to count, and to give back.
    pub(in crate::raw) charges: Shares,
    pub(in crate::raw) refunds: Shares,
}

impl Pointees {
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
        let Some(Holder { listing, mut adopted, .. }) = self.holders.remove(&from) else { return };
        let heir = self.holders.entry(address).or_insert(Holder::new(head, Listing::default()));
        adopted.push(listing);
        heir.adopted.append(&mut adopted);
        heir.has_counted = true;
    }

    /// The object at `address` no longer has a value of its own.
    #[inline]
    pub(in crate::raw) fn forget(&mut self, address: usize) {
        if !self.holders.is_empty()
            && let Some(holder) = self.holders.remove(&address)
        {
            self.remove_holder(holder);
        }
    }
}
