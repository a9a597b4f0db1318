//! What scripts have overwritten in this phase, for the sake of a swap.
//!
//! `a.Health, b.Health = b.Health, a.Health` reads two references and then stores twice. The second
//! store has to get what its reference stood for before the first.

use super::fingerprint::{Fingerprint, step_number};
use super::kinds::KindId;
use super::place::Place;
use bevy_ecs::entity::Entity;
use bevy_platform::collections::HashMap;
use bevy_reflect::PartialReflect;
use lua_safe::limits::Reservation;
use lua_safe::{Error, Result};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// When a reference was read. It moves on with each overwriting and each phase.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) struct Moment(u64);

/// A component, or with no entity a resource.
pub(crate) type Root = (Option<Entity>, KindId);

pub(crate) struct Overwritten {
    /// `None` if it could not be kept.
    pub(crate) was: Option<Arc<dyn PartialReflect>>,
    /// `None` if it has been removed.
    pub(crate) became: Option<Fingerprint>,
    /// Where the new value came from, if from a reference.
    pub(crate) source: Option<Root>,
    pub(crate) _counted: Reservation,
}

/// The last overwriting of a place.
struct Record {
    value: Overwritten,
    at: Moment,
    /// Of the one before it in this phase.
    earlier: Option<Moment>,
}

type PlaceKey = (Option<Entity>, KindId, Vec<u64>);

#[derive(Default)]
pub(crate) struct Displaced {
    now: Cell<Moment>,
    phase_start: Moment,
    records: RefCell<HashMap<PlaceKey, Record>>,
}

impl Displaced {
    #[inline]
    pub(crate) fn now(&self) -> Moment {
        self.now.get()
    }

    pub(crate) fn begin_phase(&mut self) {
        self.phase_start = Moment(self.now().0 + 1);
        self.now.set(self.phase_start);
        self.records.get_mut().clear();
    }

    /// `path` leads from the component of `place` to what is overwritten.
    pub(crate) fn add(&self, place: &Place, path: Vec<u64>, value: Overwritten) {
        let (key, mut records) = ((place.entity, place.kind, path), self.records.borrow_mut());
        let (at, earlier) = (self.now(), records.get(&key).map(|it| it.at));
        records.insert(key, Record { value, at, earlier });
        self.now.set(Moment(at.0 + 1));
    }

    /// If a reference to `place` that was read at `read` is to be stored as the value of that time,
    /// gives what lay around it then, and how many of its steps lead to that.
    ///
    /// One from an earlier phase has been kept to show the present, unless its place has got its
    /// value from `target`, or its component has been removed.
    pub(crate) fn find(
        &self,
        place: &Place,
        read: Moment,
        target: Option<Root>,
        is_still: impl FnOnce(usize, &Option<Fingerprint>) -> Result<bool>,
    ) -> Result<Option<(Arc<dyn PartialReflect>, usize)>> {
        let (records, is_kept) = (self.records.borrow(), read < self.phase_start);
        if records.is_empty() {
            return Ok(None);
        }
        let path: Vec<u64> = place.steps.iter().map(step_number).collect();
        let around = (0..=path.len()).filter_map(|depth| {
            let record = records.get(&(place.entity, place.kind, path[..depth].to_vec()))?;
            let is_swap = target.is_some() && record.value.source == target;
            let is_swap = is_swap || (depth == 0 && record.value.became.is_none());
            (record.at >= read && (is_swap || !is_kept)).then_some((record, depth))
        });
        let Some((record, depth)) = around.min_by_key(|(record, _)| record.at.0) else {
            return Ok(None);
        };
        let is_only = record.earlier.is_none_or(|earlier| earlier < read);
        let (was, became) = (record.value.was.clone(), record.value.became.clone());
        drop(records);
        match was {
            Some(was) if is_only && is_still(depth, &became)? => Ok(Some((was, depth))),
            _ if is_kept => Ok(None),
            _ => Err(Error::host(
                "what this refers to has been overwritten since it was read; read it again for \
                 the new value, or keep the old one with world:copy",
            )),
        }
    }
}
