//! What callbacks need beside the world. Both are lent for the length of each call from the host.
//!
//! Neither may be borrowed while a script runs, since that may need them too.

mod top_level;

pub(crate) use top_level::TopLevel;

use crate::access::{Grant, Grants, Use};
use crate::ecs::displaced::Displaced;
use crate::ecs::edit::Edit;
use crate::ecs::growth::{Growth, Holding};
use crate::ecs::kinds::{KindId, Kinds};
use crate::ecs::place::Place;
use crate::journal::{Held, JournalState};
use bevy_ecs::prelude::*;
use bevy_reflect::{PartialReflect, TypeRegistryArc};
use lua_safe::engine::Reloader;
use lua_safe::{Error, Result, Scope};
use std::cell::RefCell;
use std::sync::Arc;

pub(crate) struct Bridge {
    pub(crate) registry: TypeRegistryArc,
    pub(crate) kinds: Kinds,
    pub(crate) grants: Grants,
    pub(crate) growth: Growth,
    pub(crate) journal: RefCell<JournalState>,
    pub(crate) displaced: Displaced,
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

/// A component or a resource as the running code has it. `held` is for keeping that alive.
#[inline]
pub(crate) fn value_of<'v>(
    s: &mut Scope<'_>,
    (world, bridge): (&'v World, &Bridge),
    (entity, kind): (Option<Entity>, KindId),
    held: &'v mut Option<Held>,
) -> Result<Option<&'v dyn PartialReflect>> {
    if Reloader::may_be_recording(s) && read_for_top_level(s, (entity, kind), held)? {
        return Ok(held.as_ref().and_then(Held::value));
    }
    Ok(bridge.kinds[kind].get(world, entity)?.map(|it| it.as_partial_reflect()))
}

/// Says whether `held` is to be used in place of the world's value.
#[cold]
fn read_for_top_level(
    s: &mut Scope<'_>,
    (entity, kind): (Option<Entity>, KindId),
    held: &mut Option<Held>,
) -> Result<bool> {
    *held = TopLevel::of(s)?.map(|top| top.read(s, entity, kind)).transpose()?;
    Ok(matches!(held, Some(Held::Absent | Held::Value(_))))
}

/// Whether the running code finds a component or a resource.
pub(crate) fn is_there(s: &mut Scope<'_>, entity: Option<Entity>, kind: KindId) -> Result<bool> {
    let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
    Ok(value_of(s, (&world, &bridge), (entity, kind), &mut None)?.is_some())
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
    let held = &mut None;
    let whole = value_of(s, (&world, &bridge), (place.entity, place.kind), held)?;
    read(s, &bridge, place.follow(whole.ok_or_else(|| kind.absent(place.entity))?)?)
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

/// Makes an edit that has been planned for the value at a place.
#[inline]
pub(crate) fn store(s: &mut Scope<'_>, place: &Place, edit: Edit) -> Result<()> {
    if let Some(top) = TopLevel::of(s)? {
        let bridge = s.host::<Bridge>()?;
        check_write(s, &bridge, place).and_then(|()| bridge.kinds[place.kind].check_mutable())?;
        top.add_edit(s, place, &edit)?;
        if top.is_in_reload {
            return Ok(());
        }
    }
    change(s, place, |whole| edit.apply(whole))
}

/// Lets `write` change the value at a place. Bevy sees a change only if that succeeds. What a top
/// level may call has to use [`store`].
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
