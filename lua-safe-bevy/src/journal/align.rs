//! Which items of two versions of a list are the same item.

use crate::ecs::fingerprint::{Fingerprint, hash_of};
use crate::ecs::shapes::text;
use bevy_ecs::entity::Entity;
use bevy_platform::collections::HashMap;
use bevy_reflect::list::List;
use bevy_reflect::{PartialReflect, ReflectRef};

/// What tells what an item is while its numbers change: the strings among a struct's fields, or all
/// of a string or an entity.
pub(super) fn label(item: &dyn PartialReflect) -> Option<u64> {
    let ReflectRef::Struct(it) = item.reflect_ref() else {
        return text(item).map(hash_of).or_else(|| item.try_downcast_ref::<Entity>().map(hash_of));
    };
    let texts = Vec::from_iter((0..it.field_len()).filter_map(|index| text(it.field_at(index)?)));
    (!texts.is_empty()).then(|| hash_of(texts))
}

/// For each item of `from`, its index in `to`. Equal items are paired first, then those with one
/// [`label`], then those that follow the same pair: any with `pairs_the_rest`, else those with no label.
pub(super) fn align(from: &dyn List, to: &dyn List, pairs_the_rest: bool) -> Vec<Option<usize>> {
    let (mut found, mut is_taken) = (vec![None; from.len()], vec![false; to.len()]);
    let whole = |item: &dyn PartialReflect| Some(hash_of(Fingerprint::of(item)));
    for mark in [whole, label] {
        let (ours, theirs) =
            (Vec::from_iter(from.iter().map(mark)), Vec::from_iter(to.iter().map(mark)));
        let mut free: HashMap<Option<u64>, Vec<usize>> = HashMap::new();
        for at in 0..ours.len().min(theirs.len()) {
            if found[at].is_none() && !is_taken[at] && ours[at].is_some() && ours[at] == theirs[at]
            {
                (found[at], is_taken[at]) = (Some(at), true);
            }
        }
        for at in (0..theirs.len()).rev().filter(|at| !is_taken[*at] && theirs[*at].is_some()) {
            free.entry(theirs[at]).or_default().push(at);
        }
        for (found, mark) in found.iter_mut().zip(ours).filter(|(found, _)| found.is_none()) {
            *found = free.get_mut(&mark).and_then(Vec::pop).inspect(|at| is_taken[*at] = true);
        }
    }
    let mut next = 0;
    for (found, item) in found.iter_mut().zip(from.iter()) {
        let fits = |other| pairs_the_rest || label(item).or(label(other)).is_none();
        if found.is_none() && to.get(next).is_some_and(fits) && !is_taken[next] {
            (*found, is_taken[next]) = (Some(next), true);
        }
        next = found.map_or(next, |at| at + 1);
    }
    found
}
