//! What callbacks need beside the world. Both are lent for the length of each call from the host.
//!
//! Neither may be borrowed while a script runs, since that may need them too.

use crate::access::{Grant, Grants, Use};
use crate::ecs::growth::{Growth, Holding};
use crate::ecs::kinds::{KindId, Kinds};
use crate::ecs::place::Place;
use bevy_ecs::prelude::*;
use bevy_reflect::{PartialReflect, TypeRegistryArc};
use lua_safe::{Error, Result, Scope};
use std::sync::Arc;

pub(crate) struct Bridge {
    pub(crate) registry: TypeRegistryArc,
    pub(crate) kinds: Kinds,
    pub(crate) grants: Grants,
    pub(crate) growth: Growth,
}

/// The component or resource of this name.
#[inline]
pub(crate) fn kind_named(s: &mut Scope<'_>, name: &str) -> Result<KindId> {
    let known = s.host::<Bridge>()?.kinds.known(name);
    known.map_or_else(|| add_kind(s, name), Ok)
}

#[cold]
fn add_kind(s: &mut Scope<'_>, name: &str) -> Result<KindId> {
    s.charge(1000 + name.len())?;
    let (mut world, mut bridge) = (s.host_mut::<World>()?, s.host_mut::<Bridge>()?);
    let Bridge { kinds, registry, .. } = &mut *bridge;
    kinds.add(&mut world, &registry.read(), name)
}

/// The grant of the mod that the running code acts for, or `None` for the game.
pub(crate) fn acting_mod(s: &Scope<'_>) -> Result<Option<Arc<Grant>>> {
    Ok(s.host::<Bridge>()?.grants.of(s.acting_owner()).cloned())
}

/// Shows `read` the value at a place, if the running code may see it.
#[inline]
pub(crate) fn look<'s, R>(
    s: &mut Scope<'s>,
    place: &Place,
    read: impl FnOnce(&mut Scope<'s>, &Bridge, &dyn PartialReflect) -> Result<R>,
) -> Result<R> {
    let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
    let kind = &bridge.kinds[place.kind];
    bridge.grants.check(s.acting_owner(), Use::Read, kind.info)?;
    let whole = kind.get(&world, place.entity)?.ok_or_else(|| kind.absent(place.entity))?;
    read(s, &bridge, place.follow(whole.as_partial_reflect())?)
}

#[inline]
pub(crate) fn check_write(s: &Scope<'_>, bridge: &Bridge, place: &Place) -> Result<()> {
    let kind = &bridge.kinds[place.kind];
    bridge.grants.check(s.acting_owner(), Use::Write, kind.info)?;
    match place.may_write {
        true => Ok(()),
        false => Err(Error::host(format!("this is from a mod that may only read {}", kind.name()))),
    }
}

/// Lets `write` change the value at a place. Bevy sees a change only if that succeeds.
#[inline]
pub(crate) fn change<R>(
    s: &Scope<'_>,
    place: &Place,
    write: impl FnOnce(&mut dyn PartialReflect) -> Result<R>,
) -> Result<R> {
    let (mut world, bridge) = (s.host_mut::<World>()?, s.host::<Bridge>()?);
    check_write(s, &bridge, place)?;
    let mut whole = bridge.kinds[place.kind].get_mut(&mut world, place.entity)?;
    let done = write(place.follow_mut(whole.bypass_change_detection().as_partial_reflect_mut())?)?;
    whole.set_changed();
    Ok(done)
}

/// Fails if the running code is a mod that has no room in the world for `bytes` more.
pub(crate) fn check_room(s: &mut Scope<'_>, bytes: usize) -> Result<()> {
    let Some(grant) = acting_mod(s)? else { return Ok(()) };
    let (world, mut bridge) = (s.host::<World>()?, s.host_mut::<Bridge>()?);
    let Bridge { growth, kinds, .. } = &mut *bridge;
    growth.check(s, (&world, kinds), &grant.name, bytes)
}

/// Counts what the running code has added, after [`check_room`].
pub(crate) fn count(s: &Scope<'_>, holding: Holding, bytes: usize) -> Result<()> {
    let Some(grant) = acting_mod(s)? else { return Ok(()) };
    s.host_mut::<Bridge>()?.growth.add(&grant.name, holding, bytes);
    Ok(())
}
