//! One snapshot's part of the state's [`Copies`], for as long as it has its clones.

use super::walk::{Reach, Walk};
use crate::raw::state::State;
use crate::raw::state::pointees::Copies;
use std::cell::RefCell;
use std::rc::Rc;

pub(in crate::raw) struct CopiedPointers {
    outer: Vec<usize>,
    inner: Vec<usize>,
    all: Rc<RefCell<Copies>>,
}

impl CopiedPointers {
    /// `visit` goes through the clones.
    pub(super) fn new(state: &State, visit: impl FnOnce(&mut Walk)) -> Self {
        let mut walk = Walk::new(Reach::Deep);
        walk.sightings = Some(Box::default());
        visit(&mut walk);
        let outer = walk.sightings.map(|sightings| sightings.met).unwrap_or_default();
        let (mut all, mut inner) = (state.copied_pointers.borrow_mut(), Vec::new());
        outer.iter().for_each(|address| *all.counts.entry(*address).or_default() += 1);
        for (address, value) in &state.pointees.borrow().values {
            if value.listing.pointers.is_some() {
                let known = all.inner.entry(*address).or_default();
                *known = (known.0 + 1, value.listing.clone());
                inner.push(*address);
            }
        }
        CopiedPointers { outer, inner, all: Rc::clone(&state.copied_pointers) }
    }
}

impl Drop for CopiedPointers {
    fn drop(&mut self) {
        let Copies { counts, inner } = &mut *self.all.borrow_mut();
        for address in &self.outer {
            match counts.get_mut(address) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(counts.remove(address)),
            }
        }
        for address in &self.inner {
            match inner.get_mut(address) {
                Some((count @ 2.., _)) => *count -= 1,
                _ => drop(inner.remove(address)),
            }
        }
    }
}
