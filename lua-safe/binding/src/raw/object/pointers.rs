//! Counting what is behind the `Rc`s and `Arc`s in objects.
//!
//! A pointee is the scripts' once one survey has found all references to it, in objects, in other such
//! pointees, or in snapshots. It then counts once, for as long as an object leads to it. Any other
//! is the host's, and so is all behind it.
//!
//! A write surveys the pointers of its own object. Once the writes have paid for it, a *sweep* surveys
//! those of all objects. That finds what several share, and what has grown further in.

use super::borrow::borrow_any;
use super::form::Mark;
use super::instance::Instance;
use super::walk::{BYTES_PER_ITEM, FEW_ITEMS, Reach, Sightings, Walk};
use crate::raw::ffi;
use crate::raw::frame::{Frame, state_of};
use crate::raw::state::pointees::{ByAddress, Holder, Listing, Pointees};
use lua_sys::lua_State;
use std::mem;
use std::rc::Rc;

/// The counts in front of a pointee, and our own records of it.
const POINTEE_SIZE: usize = 192;

/// Brings the core's counters up to date, and does nothing else. The thread must be alive.
#[inline]
pub(in crate::raw) unsafe fn settle(l: *mut lua_State) {
    // SAFETY: as the caller says. The bytes are those of values that exist or have existed, and no
    // payer gets back more than it has been charged.
    unsafe {
        let Pointees { charges, refunds, .. } = &mut *state_of(l).pointees.borrow_mut();
        charges.take_all(|payer, bytes| ffi::lsafe_count(l, payer, bytes));
        refunds.take_all(|payer, bytes| ffi::lsafe_release(l, payer, bytes));
    }
}

/// The references that the clones in one snapshot hold. They make no pointee the host's.
#[cfg(feature = "snapshot")]
pub(in crate::raw) struct CopiedPointers(Vec<usize>, Rc<std::cell::RefCell<ByAddress<usize>>>);

#[cfg(feature = "snapshot")]
impl CopiedPointers {
    pub(super) fn new(state: &crate::raw::state::State, visit: impl FnOnce(&mut Walk)) -> Self {
        let mut walk = Walk::new(Reach::Deep);
        walk.sightings = Some(Box::default());
        visit(&mut walk);
        let met = walk.sightings.map(|sightings| sightings.met).unwrap_or_default();
        let mut copies = state.copied_pointers.borrow_mut();
        met.iter().for_each(|address| *copies.entry(*address).or_default() += 1);
        CopiedPointers(met, Rc::clone(&state.copied_pointers))
    }
}

#[cfg(feature = "snapshot")]
impl Drop for CopiedPointers {
    fn drop(&mut self) {
        let mut copies = self.1.borrow_mut();
        for address in &self.0 {
            match copies.get_mut(address) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(copies.remove(address)),
            }
        }
    }
}

struct Survey<'a> {
    /// How many references to each pointee snapshots hold.
    copies: &'a ByAddress<usize>,
    table: &'a mut Pointees,
    sightings: Option<Box<Sightings>>,
    /// How many references to each pointee it has found, or `None` once it has measured that.
    found: ByAddress<Option<usize>>,
    /// The pointees to look at, and for each whether it may have been written to.
    queue: Vec<(usize, bool)>,
    is_sweep: bool,
    writer: u32,
    items: usize,
}

impl Survey<'_> {
    fn walk(&mut self, reach: Reach, visit: impl FnOnce(&mut Walk)) -> (Walk, Vec<usize>) {
        let mut walk = Walk::new(reach);
        walk.sightings = Some(self.sightings.take().unwrap_or_default());
        visit(&mut walk);
        self.sightings = walk.sightings.take();
        self.items += 1 + walk.items;
        (walk, self.sightings.as_mut().map(|it| mem::take(&mut it.met)).unwrap_or_default())
    }

    fn add(&mut self, walk: &Walk, pointers: &[usize], is_written: bool) -> Listing {
        for address in pointers {
            self.found.entry(*address).or_insert(Some(0)).iter_mut().for_each(|count| *count += 1);
            self.queue.push((*address, is_written));
        }
        let listing = Listing::new(pointers, walk.items + pointers.len());
        self.table.add(&listing);
        listing
    }

    /// Lists the pointers of an object anew, unless its value is in use.
    fn list(&mut self, object: Instance<'_>, reach: Reach) {
        let Ok((value, _guard)) = borrow_any(object, None, None, false) else { return };
        // SAFETY: the guard borrows the value.
        let (value, tie) = (unsafe { value.as_ref() }, object.tie());
        let (walk, pointers) =
            self.walk(reach, |walk| object.class().visit(value, tie.as_deref(), walk));
        if reach == Reach::Shallow || walk.is_blocked {
            return self.queue.extend(pointers.iter().map(|address| (*address, true)));
        }
        let (head, listing) = (object.head.as_ptr().cast(), self.add(&walk, &pointers, true));
        let holder = Holder { digest: walk.pointers, ..Holder::new(head, listing) };
        if let Some(old) = self.table.holders.insert(object.address(), holder) {
            self.table.remove_holder(old);
        }
        if pointers.is_empty() {
            self.table.forget(object.address());
        }
    }

    fn look_at(&mut self, address: usize, is_written: bool) {
        let sighting = self.sightings.as_ref().and_then(|it| it.all.get(&address));
        let found = self.found.get(&address).copied().unwrap_or(Some(0));
        let (Some(sighting), Some(found), Some(value)) =
            (sighting, found, self.table.values.get_mut(&address))
        else {
            return;
        };
        let visit = Rc::clone(&sighting.visit);
        let copies = self.copies.get(&address).copied().unwrap_or(0);
        let is_new = !value.is_counted && found + copies == sighting.references;
        if is_new || (is_written && !self.is_sweep) {
            value.writer = self.writer;
        }
        let is_due = self.is_sweep || (is_written && value.listing.items <= FEW_ITEMS);
        if is_new || (value.is_counted && is_due) {
            self.measure(address, &*visit);
        } else if value.has_cells.is_none() || (value.is_counted && is_written) {
            self.glance_at(address, &*visit);
        }
    }

    /// Takes constant time, and brings the sweep nearer if the pointee has changed much.
    fn glance_at(&mut self, address: usize, visit: &dyn Fn(&mut Walk)) {
        let mut walk = Walk::new(Reach::Shallow);
        visit(&mut walk);
        let Some(value) = self.table.values.get_mut(&address) else { return };
        value.has_cells = Some(value.has_cells.unwrap_or(false) || walk.has_cells);
        self.table.has_cells |= walk.has_cells;
        if value.is_counted && !walk.is_blocked {
            let change = mem::replace(&mut value.shallow, walk.bytes).abs_diff(walk.bytes);
            self.table.credit = self.table.credit.saturating_add(change / BYTES_PER_ITEM);
        }
    }

    fn measure(&mut self, address: usize, visit: &dyn Fn(&mut Walk)) {
        self.found.insert(address, None);
        let (walk, pointers) = self.walk(Reach::Deep, visit);
        let listing = (!walk.is_blocked).then(|| self.add(&walk, &pointers, false));
        let Pointees { values, charges, refunds, has_cells, .. } = &mut *self.table;
        let value = values.get_mut(&address).expect("it has just been looked at");
        (value.is_counted, value.has_cells) = (true, Some(walk.has_cells));
        *has_cells |= walk.has_cells;
        // What a cell that is in use holds cannot be seen, so it stays as it was.
        let Some(listing) = listing else { return };
        let bytes = walk.bytes.saturating_add(POINTEE_SIZE);
        if let Some(more) = bytes.checked_sub(value.bytes) {
            value.shares.add(value.writer, more);
            charges.add(value.writer, more);
        } else {
            value.shares.take(value.writer, value.bytes - bytes, |to, part| refunds.add(to, part));
        }
        value.bytes = bytes;
        let is_large = listing.items > FEW_ITEMS;
        let old = mem::replace(&mut value.listing, listing);
        self.table.remove(old);
        if is_large {
            self.glance_at(address, visit);
        }
    }

    fn run(&mut self, objects: &[Instance<'_>], reach: Reach) {
        let before = self.table.work;
        objects.iter().for_each(|object| self.list(*object, reach));
        while let Some((address, is_written)) = self.queue.pop() {
            self.look_at(address, is_written);
        }
        let Pointees { holders, values, has_cells, work, credit, .. } = &mut *self.table;
        // Otherwise a sweep would never come while the records grow.
        *credit = credit.saturating_add(2 * work.saturating_sub(before));
        for object in objects.iter().filter(|_| reach == Reach::Deep) {
            let Some(holder) = holders.get_mut(&object.address()) else { continue };
            for value in holder.listing.pointers().iter().map(|address| &values[address]) {
                let may_lead_to_cells = *has_cells && value.listing.pointers.is_some();
                holder.has_counted |= value.is_counted;
                let class = object.class();
                class
                    .has_cells
                    .update(|it| it || value.has_cells == Some(true) || may_lead_to_cells);
            }
        }
    }
}

impl Frame<'_> {
    /// Counts what the pointers of a new object lead to, even past the cap. `walk` has visited it.
    #[inline]
    pub(super) fn follow_new_pointers(&mut self, object: Instance<'_>, walk: &Walk) {
        if walk.pointers == 0 {
            return;
        }
        self.survey(&[object], Reach::Deep, false);
        // It may share what the script has just passed with another new object.
        let converted = self.state().classes.registry.passed.get();
        let mut table = self.state().pointees.borrow_mut();
        let passed = converted.saturating_sub(mem::replace(&mut table.converted, converted));
        drop(table);
        self.pay_for_sweep(passed.saturating_add(self.bytes_of_arguments()));
    }

    /// The same after a write, for which the script has handed `passed` bytes to Rust.
    #[inline]
    pub(super) fn follow_pointers(&mut self, object: Instance<'_>, walk: &Walk, passed: usize) {
        let table = self.state().pointees.borrow();
        let known = table.holders.get(&object.address()).map(|it| (it.digest, it.has_counted));
        drop(table);
        if (known.is_none() && walk.pointers == 0) || !object.is_script_owned() {
            return;
        }
        let (digest, has_counted) = known.unwrap_or_default();
        if has_counted || (walk.reach == Reach::Deep && walk.pointers != digest) {
            self.survey(&[object], walk.reach, false);
        }
        self.pay_for_sweep(passed);
    }

    fn pay_for_sweep(&mut self, bytes: usize) {
        let mut table = self.state().pointees.borrow_mut();
        table.credit = table.credit.saturating_add(1 + bytes / BYTES_PER_ITEM);
        if table.credit < table.work {
            return;
        }
        // SAFETY: an object is forgotten before its userdata is freed, and a survey runs no collector.
        let at = |holder: &Holder| unsafe { Instance::at(holder.head.cast()) };
        let all: Vec<_> = table.holders.values().map(at).collect();
        drop(table);
        self.survey(&all, Reach::Deep, true);
        self.state().pointees.borrow_mut().credit = 0;
    }

    fn survey(&mut self, objects: &[Instance<'_>], reach: Reach, is_sweep: bool) {
        let state = self.state();
        let (mut table, copies) = (state.pointees.borrow_mut(), state.copied_pointers.borrow());
        let mut survey = Survey {
            copies: &copies,
            table: &mut table,
            sightings: None,
            found: ByAddress::default(),
            queue: Vec::new(),
            is_sweep,
            writer: self.payer(),
            items: 0,
        };
        survey.run(objects, reach);
        let Survey { items, sightings, .. } = survey;
        drop((table, sightings));
        self.spend(items);
        // SAFETY: the thread is alive.
        unsafe { settle(self.l) }
    }

    /// The value of `object` has been replaced by a clone that is within `parent`.
    pub(super) fn hand_over_pointers(&mut self, object: Instance<'_>, parent: Instance<'_>) {
        match parent.chain().last().filter(|top| top.is_script_owned() && top.is(Mark::Measured)) {
            Some(top) => {
                let heir = (top.address(), top.head.as_ptr().cast());
                self.state().pointees.borrow_mut().hand_over(object.address(), heir);
            }
            None => self.forget_pointers(object),
        }
    }

    /// The object no longer has a value of its own.
    pub(super) fn forget_pointers(&mut self, object: Instance<'_>) {
        self.state().pointees.borrow_mut().forget(object.address());
        // SAFETY: the thread is alive.
        unsafe { settle(self.l) }
    }
}
