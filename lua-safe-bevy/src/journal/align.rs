//! Which items of two versions of a list are the same item.

use crate::ecs::fingerprint::{Fingerprint, hash_of};
use crate::ecs::shapes::text;
use bevy_platform::collections::HashMap;
use bevy_reflect::list::List;
use bevy_reflect::{PartialReflect, ReflectRef};

/// The strings among a struct's fields, which tell what it is while its numbers change.
pub(super) fn label(item: &dyn PartialReflect) -> u64 {
    let ReflectRef::Struct(it) = item.reflect_ref() else { return 0 };
    hash_of(Vec::from_iter((0..it.field_len()).filter_map(|index| text(it.field_at(index)?))))
}

/// For each item of `from`, its index in `to`. Equal items are paired first, then those with one
/// [`label`], and with `pairs_the_rest` any that follow the same pair.
pub(super) fn align(from: &dyn List, to: &dyn List, pairs_the_rest: bool) -> Vec<Option<usize>> {
    let (mut found, mut is_taken) = (vec![None; from.len()], vec![false; to.len()]);
    let whole = |item: &dyn PartialReflect| hash_of(Fingerprint::of(item));
    for mark in [whole, label] {
        let (ours, theirs) =
            (Vec::from_iter(from.iter().map(mark)), Vec::from_iter(to.iter().map(mark)));
        let mut free: HashMap<u64, Vec<usize>> = HashMap::new();
        for at in 0..ours.len().min(theirs.len()) {
            if found[at].is_none() && !is_taken[at] && ours[at] == theirs[at] {
                (found[at], is_taken[at]) = (Some(at), true);
            }
        }
        for at in (0..theirs.len()).rev().filter(|at| !is_taken[*at]) {
            free.entry(theirs[at]).or_default().push(at);
        }
        for (found, mark) in found.iter_mut().zip(ours).filter(|(found, _)| found.is_none()) {
            *found = free.get_mut(&mark).and_then(Vec::pop).inspect(|at| is_taken[*at] = true);
        }
    }
    let mut next = 0;
    for found in found.iter_mut().filter(|_| pairs_the_rest) {
        if found.is_none() && next < to.len() && !is_taken[next] {
            (*found, is_taken[next]) = (Some(next), true);
        }
        next = found.map_or(next, |at| at + 1);
    }
    found
}
