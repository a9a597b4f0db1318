//! One visit to the pointers of some objects, and to what those lead to. See `pointers.rs`.

use super::borrow::borrow_any;
use super::instance::Instance;
use super::walk::{BYTES_PER_ITEM, FEW_ITEMS, Reach, Sightings, Walk};
use crate::raw::state::pointees::{ByAddress, Copies, Holder, Listing, Pointees, Whose};
use std::collections::HashSet;
use std::mem;
use std::rc::Rc;

/// The counts in front of a pointee, and our own records of it.
const POINTEE_SIZE: usize = 192;

/// A pointee that is yet to be looked at.
struct Lead {
    address: usize,
    /// Whether the object of the write holds it.
    is_near: bool,
    writer: u32,
}

#[derive(Clone, Copy, Default)]
struct Finding {
    references: usize,
    is_measured: bool,
}

pub(super) struct Survey<'a> {
    table: &'a mut Pointees,
    copies: &'a Copies,
    /// Who has written to the one object, or nothing in a sweep.
    writer: Option<u32>,
    sightings: Option<Box<Sightings>>,
    found: ByAddress<Finding>,
    leads: Vec<Lead>,
    /// Whether a value was in use, so that references may be missing.
    has_gaps: bool,
    items: usize,
}

impl<'a> Survey<'a> {
    pub(super) fn new(table: &'a mut Pointees, copies: &'a Copies, writer: Option<u32>) -> Self {
        let (found, leads) = Default::default();
        Survey { table, copies, writer, sightings: None, found, leads, has_gaps: false, items: 0 }
    }

    /// Gives its work.
    pub(super) fn run(mut self, objects: &[Instance<'_>], reach: Reach) -> usize {
        let before = self.table.work;
        objects.iter().for_each(|object| self.list(*object, reach));
        self.follow_leads();
        if self.writer.is_none() {
            self.add_what_snapshots_keep();
            self.follow_leads();
            self.table.credit = 0;
            self.judge_all();
        } else {
            // Otherwise a sweep would never come while the records grow.
            self.table.pay(2 * self.table.work.saturating_sub(before));
        }
        objects.iter().filter(|_| reach == Reach::Deep).for_each(|object| self.sum_up(*object));
        self.items
    }

    fn follow_leads(&mut self) {
        while let Some(lead) = self.leads.pop() {
            self.look_at(lead);
        }
    }

    /// The references in the pointees that the game has dropped since a snapshot.
    fn add_what_snapshots_keep(&mut self) {
        for (address, (_, listing)) in &self.copies.inner {
            if self.found.contains_key(address) {
                continue;
            }
            for inner in listing.pointers().iter().copied() {
                let Some(finding) = self.found.get_mut(&inner) else { continue };
                finding.references += 1;
                self.leads.push(Lead { address: inner, is_near: false, writer: 0 });
            }
        }
    }

    fn walk(&mut self, reach: Reach, visit: impl FnOnce(&mut Walk)) -> (Walk, Vec<usize>) {
        let mut walk = Walk::new(reach);
        walk.sightings = Some(self.sightings.take().unwrap_or_default());
        visit(&mut walk);
        self.sightings = walk.sightings.take();
        self.items += 1 + walk.items;
        self.has_gaps |= walk.is_blocked;
        (walk, self.sightings.as_mut().map(|it| mem::take(&mut it.met)).unwrap_or_default())
    }

    fn follow(&mut self, pointers: &[usize], is_near: bool, writer: u32) {
        self.leads.extend(pointers.iter().map(|&address| Lead { address, is_near, writer }));
    }

    fn add(&mut self, walk: &Walk, pointers: &[usize]) -> Listing {
        pointers.iter().for_each(|it| self.found.entry(*it).or_default().references += 1);
        let listing = Listing::new(pointers, walk.items + pointers.len());
        self.table.add(&listing);
        listing
    }

    /// Lists the pointers of an object anew, unless its value is in use.
    fn list(&mut self, object: Instance<'_>, reach: Reach) {
        let Ok((value, _guard)) = borrow_any(object, None, None, false) else {
            self.has_gaps = true;
            return;
        };
        // SAFETY: the guard borrows the value.
        let (value, tie) = (unsafe { value.as_ref() }, object.tie());
        let (walk, pointers) =
            self.walk(reach, |walk| object.class().visit(value, tie.as_deref(), walk));
        let known = self.table.holders.get(&object.address());
        let writer = self.writer.or(known.map(|it| it.writer)).unwrap_or_default();
        self.follow(&pointers, self.writer.is_some(), writer);
        if reach == Reach::Shallow || walk.is_blocked {
            return;
        }
        let (head, listing) = (object.head.as_ptr().cast(), self.add(&walk, &pointers));
        let holder = Holder { digest: walk.pointers, ..Holder::new(head, listing, writer) };
        if let Some(old) = self.table.holders.insert(object.address(), holder) {
            self.table.remove_holder(old);
        }
        if pointers.is_empty() {
            self.table.forget(object.address());
        }
    }

    /// Whether it has found every reference to a pointee.
    fn has_all(&self, address: usize) -> bool {
        let found = self.found.get(&address).map_or(0, |it| it.references);
        let sighting = self.sightings.as_ref().and_then(|it| it.all.get(&address));
        let copies = self.copies.counts.get(&address).copied().unwrap_or(0);
        found > 0 && sighting.is_some_and(|it| it.references <= found + copies)
    }

    fn look_at(&mut self, Lead { address, is_near, writer }: Lead) {
        let has_all = self.has_all(address);
        let sighting = self.sightings.as_ref().and_then(|it| it.all.get(&address));
        let Some((sighting, value)) = sighting.zip(self.table.values.get_mut(&address)) else {
            return;
        };
        if self.found.get(&address).is_some_and(|it| it.is_measured) {
            return;
        }
        let (visit, is_counted) = (Rc::clone(&sighting.visit), value.whose == Whose::Scripts);
        if is_near || value.has_cells.is_none() {
            value.writer = writer;
        }
        let is_due = self.writer.is_none() || (is_near && value.listing.items <= FEW_ITEMS);
        if if is_counted { is_due } else { has_all } {
            self.measure(address, &*visit);
        } else if value.has_cells.is_none() || (is_near && value.whose != Whose::Hosts) {
            self.glance_at(address, &*visit);
        }
    }

    /// Takes constant time, and brings the sweep nearer if the pointee has changed much.
    fn glance_at(&mut self, address: usize, visit: &dyn Fn(&mut Walk)) {
        let mut walk = Walk::new(Reach::Shallow);
        visit(&mut walk);
        let Pointees { values, assets, has_cells, .. } = &mut *self.table;
        let Some(value) = values.get_mut(&address) else { return };
        if value.has_cells.is_none() && assets.contains(&address) {
            value.whose = Whose::Hosts;
        }
        value.has_cells = Some(value.has_cells.unwrap_or(false) || walk.has_cells);
        *has_cells |= walk.has_cells;
        if value.whose != Whose::Hosts && !walk.is_blocked {
            let change = mem::replace(&mut value.shallow, walk.bytes).abs_diff(walk.bytes);
            self.table.pay(change / BYTES_PER_ITEM);
        }
    }

    fn measure(&mut self, address: usize, visit: &dyn Fn(&mut Walk)) {
        self.found.entry(address).or_default().is_measured = true;
        let (walk, pointers) = self.walk(Reach::Deep, visit);
        let listing = (!walk.is_blocked).then(|| self.add(&walk, &pointers));
        let value = self.table.values.get_mut(&address).expect("it has just been looked at");
        (value.whose, value.has_cells) = (Whose::Scripts, Some(walk.has_cells));
        self.table.has_cells |= walk.has_cells;
        // What a cell that is in use holds cannot be seen, so it stays as it was.
        let Some(listing) = listing else { return };
        let (is_large, writer) = (listing.items > FEW_ITEMS, value.writer);
        self.follow(&pointers, false, writer);
        self.table.count(address, walk.bytes.saturating_add(POINTEE_SIZE), listing);
        if is_large {
            self.glance_at(address, visit);
        }
    }

    /// Ends a sweep. What has a reference that was not found is the host's, and so is all behind it.
    fn judge_all(&mut self) {
        if self.has_gaps {
            return;
        }
        let mut doubtful = Vec::from_iter(self.table.values.keys().copied());
        let mut judged = HashSet::new();
        while let Some(address) = doubtful.pop() {
            if self.has_all(address) || !judged.insert(address) {
                continue;
            }
            let Some(value) = self.table.values.get(&address) else { continue };
            if self.found.get(&address).is_some_and(|it| it.is_measured) {
                for inner in value.listing.pointers() {
                    self.found.entry(*inner).or_default().references -= 1;
                    doubtful.push(*inner);
                }
            }
            self.table.leave_to_host(address);
        }
        self.table.shrink();
    }

    fn sum_up(&mut self, object: Instance<'_>) {
        let Pointees { holders, values, has_cells, .. } = &mut *self.table;
        let Some(holder) = holders.get_mut(&object.address()) else { return };
        for value in holder.listing.pointers().iter().map(|address| &values[address]) {
            let may_lead_to_cells = *has_cells && value.listing.pointers.is_some();
            holder.is_watched |= value.whose != Whose::Hosts;
            let class = object.class();
            class.has_cells.update(|it| it || value.has_cells == Some(true) || may_lead_to_cells);
        }
    }
}
