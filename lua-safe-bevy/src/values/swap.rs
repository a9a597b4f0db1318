//! Keeps what a script overwrites, and gives it for a reference that was read before.

use super::read::has_parts;
use super::reference::Reference;
use crate::access::Use;
use crate::bridge::{Bridge, is_there, look, value_of};
use crate::ecs::displaced::{Overwritten, Root};
use crate::ecs::edit::Edit;
use crate::ecs::fingerprint::{Fingerprint, key_number, step_number};
use crate::ecs::place::Place;
use crate::ecs::shapes::{self, duplicate};
use bevy_ecs::world::World;
use bevy_reflect::{PartialReflect, ReflectKind};
use lua_safe::limits::Reservation;
use lua_safe::{Result, Scope};

/// Comes before an edit is stored, or with none before a component is removed.
pub(crate) fn keep_displaced(
    s: &mut Scope<'_>,
    place: &Place,
    edit: Option<&Edit>,
    source: Option<Root>,
) -> Result<()> {
    let (world, bridge, held) = (s.host::<World>()?, s.host::<Bridge>()?, &mut None);
    let whole = value_of(s, (&world, &bridge), (place.entity, place.kind), held)?;
    let Some(whole) = whole.map(|it| place.follow(it)).transpose()? else { return Ok(()) };
    let entry = |key| whole.reflect_ref().as_map().ok().and_then(|map| map.get(key));
    let (old, new, last) = match edit {
        None => (Some(whole), None, None),
        Some(Edit::Replace(new)) => (Some(whole), Some(new), None),
        Some(Edit::Assign(step, new)) => (step.take(whole), Some(new), Some(step_number(step))),
        Some(Edit::InsertKey(key, Some(new))) if new.reflect_kind() != ReflectKind::Opaque => {
            (entry(&**key), Some(new), Some(key_number(&**key)))
        }
        Some(Edit::RemoveKey(key)) => (entry(&**key), None, Some(key_number(&**key))),
        _ => return Ok(()),
    };
    let Some(old) = old.filter(|old| has_parts(*old)) else { return Ok(()) };
    let became = new.map(|new| Fingerprint::of(&**new));
    let (size, mut counted) = (shapes::size(old), Reservation::default());
    s.charge(size / 4)?;
    if became.as_ref().is_some_and(|new| !new.has_gaps() && *new == Fingerprint::of(old)) {
        return Ok(());
    }
    let was = counted.resize(s, size).and_then(|()| duplicate(old, &bridge.registry.read()));
    let value = Overwritten { was: was.ok().map(Into::into), became, source, _counted: counted };
    bridge.displaced.add(place, place.steps.iter().map(step_number).chain(last).collect(), value);
    Ok(())
}

/// Shows `read` the value that a reference stands for when it is stored in `target`.
pub(super) fn look_at_source<'s, R>(
    s: &mut Scope<'s>,
    Reference(place, moment): &Reference,
    target: Option<Root>,
    read: impl FnOnce(&mut Scope<'s>, &dyn PartialReflect) -> Result<R>,
) -> Result<R> {
    let bridge = s.host::<Bridge>()?;
    bridge.grants.check(s.acting_owner(), Use::Read, bridge.kinds[place.kind].info)?;
    let displaced = bridge.displaced.find(place, *moment, target, |depth, became| {
        let outer = Place { steps: place.steps[..depth].into(), ..*place };
        let root = Place { steps: Default::default(), ..*place };
        if !is_there(s, place.entity, place.kind)? {
            return Ok(depth == 0 && became.is_none());
        }
        look(s, &root, |_, _, now| Ok(outer.follow(now).ok().map(Fingerprint::of) == *became))
    })?;
    match displaced {
        Some((was, depth)) => {
            read(s, Place { steps: place.steps[depth..].into(), ..*place }.follow(&*was)?)
        }
        None => look(s, place, |s, _, now| read(s, now)),
    }
}
