//! Getting, setting, inserting and removing whole components and resources.

use crate::access::{Grant, Use};
use crate::bridge::{Bridge, acting_mod, change, check_room, count, kind_named};
use crate::ecs::growth::Holding;
use crate::ecs::kinds::{Kind, KindId, Mutability, stale};
use crate::ecs::place::Place;
use crate::ecs::shapes::{BYTES_PER_VALUE, assign, can_be_nil};
use crate::objects::end_removed;
use crate::script::{Script, SpawnedByMod};
use crate::values::build::{Builder, Built, cannot_make};
use crate::values::read;
use crate::values::related::Related;
use bevy_ecs::prelude::*;
use lua_safe::{Error, Local, Nil, Result, Scope, Table, Type};
use std::any::TypeId;

/// What a change of an entity's components costs of the budget.
const COST_OF_MOVING: usize = 200;

/// A component that has been made and checked, and is yet to be inserted.
pub(super) struct New {
    id: KindId,
    kind: Kind,
    value: Built,
    size: usize,
}

/// The type of this name, if the running code may use it so.
pub(super) fn usable(
    s: &mut Scope<'_>,
    name: &str,
    is_resource: bool,
    wanted: Use,
) -> Result<(KindId, Kind)> {
    let id = kind_named(s, name)?;
    let bridge = s.host::<Bridge>()?;
    let kind = &bridge.kinds[id];
    kind.expect(is_resource)?;
    bridge.grants.check(s.acting_owner(), wanted, kind.info)?;
    Ok((id, kind.clone()))
}

/// An entity's component, or with no entity a resource. One that is not there is `nil`.
#[inline]
pub(super) fn get<'s>(s: &mut Scope<'s>, entity: Option<Entity>, name: &str) -> Result<Local<'s>> {
    let id = kind_named(s, name)?;
    get_known(s, entity, id)
}

#[inline]
pub(super) fn get_known<'s>(
    s: &mut Scope<'s>,
    entity: Option<Entity>,
    id: KindId,
) -> Result<Local<'s>> {
    let (world, bridge, owner) = (s.host::<World>()?, s.host::<Bridge>()?, s.acting_owner());
    let kind = &bridge.kinds[id];
    kind.expect(entity.is_none())?;
    bridge.grants.check(owner, Use::Read, kind.info)?;
    let Some(value) = kind.get(&world, entity)? else { return s.create(Nil) };
    if kind.mutability == Mutability::KeptByBevy
        && let Some(related) = Related::of(value.as_partial_reflect())
    {
        s.charge(related.0.len() / 8)?;
        return s.create_object(related);
    }
    let may_write = bridge.grants.allows(owner, Use::Write, kind.info);
    let place = Place { entity, kind: id, steps: Default::default(), may_write };
    read::live(s, &bridge.registry, value.as_partial_reflect(), place)
}

/// Changes it in place if that can be done, and inserts it otherwise.
pub(super) fn set<'s>(
    s: &mut Scope<'s>,
    entity: Option<Entity>,
    name: &str,
    value: Local<'s>,
) -> Result<()> {
    let (id, kind) = usable(s, name, entity.is_none(), Use::Write)?;
    let is_there = kind.get(&*s.host::<World>()?, entity)?.is_some();
    if s.type_of(value)? == Type::Nil && !can_be_nil(kind.info) {
        let refuse = || Error::host("scripts cannot remove a resource, since systems rely on it");
        return remove(s, entity.ok_or_else(refuse)?, &[name]);
    }
    let new = New::build(s, (id, kind), value)?;
    if !is_there || new.kind.mutability != Mutability::Mutable {
        return insert(s, entity, vec![new]);
    }
    let grows = new.size > 2 * BYTES_PER_VALUE;
    if grows {
        check_room(s, new.size)?;
    }
    let place = Place { entity, kind: id, steps: Default::default(), may_write: true };
    change(s, &place, |target| assign(target, new.value))?;
    if grows { count(s, Holding::Value(entity, id), new.size) } else { Ok(()) }
}

impl New {
    fn build<'s>(s: &mut Scope<'s>, (id, kind): (KindId, Kind), value: Local<'s>) -> Result<New> {
        kind.check_replaceable()?;
        let registry = s.host::<Bridge>()?.registry.clone();
        let registry = registry.read();
        let mut builder = Builder::new(&registry);
        let mut value = if kind.info.is::<Script>() && s.type_of(value)? == Type::String {
            let file: String = s.read(value)?;
            builder.size += file.len();
            Box::new(Script::new(file))
        } else {
            builder.build(s, value, Some(kind.info))?
        };
        if let Some((script, grant)) = value.try_downcast_mut::<Script>().zip(acting_mod(s)?)
            && *script.mod_name.get_or_insert_with(|| grant.name.clone()) != grant.name
        {
            return Err(grant.refuse("start a script of another mod"));
        }
        Ok(New { id, kind, value, size: builder.size })
    }

    /// From a table with the names of components as its keys. A component comes before those that
    /// require it, so that their observers do not see a default in its place.
    pub(super) fn all(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<Vec<New>> {
        let (mut entries, mut all) = (s.entries(table), Vec::new());
        loop {
            let s = &mut *s.scope();
            let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else { break };
            let name = s.read(key).map_err(|error| error.context("bad name of a component"))?;
            let kind = usable(s, name, false, Use::Write)?;
            all.push(New::build(s, kind, value).map_err(|error| error.at_field(name))?);
        }
        all.sort_by_key(|new| (new.kind.required_count, new.kind.info.type_path()));
        Ok(all)
    }

    fn check(&self, world: &World, entity: Option<Entity>) -> Result<()> {
        if self.kind.reflect.is_none() {
            let (name, what) = (self.kind.name(), ["Component", "Resource"]);
            let what = what[usize::from(self.kind.is_resource)];
            return Err(Error::host(format!("to be inserted, {name} needs #[reflect({what})]")));
        }
        if self.value.is_dynamic() {
            return Err(cannot_make(self.kind.info));
        }
        let mut above = self.value.try_downcast_ref::<ChildOf>().map(ChildOf::parent);
        while let Some(parent) = above {
            if Some(parent) == entity {
                return Err(Error::host(
                    "an entity cannot be a child of itself or of its children",
                ));
            }
            above = world.get_entity(parent).map_err(|_| stale(parent))?.get().map(ChildOf::parent);
        }
        Ok(())
    }
}

pub(super) fn may_despawn(grant: &Grant, entity: EntityRef<'_>) -> bool {
    entity.get::<SpawnedByMod>().is_some_and(|by| by.0 == grant.name)
        || grant.may_despawn(|marker| entity.contains_type_id(marker))
}

fn check_script(grant: &Grant, entity: EntityRef<'_>, kind: &Kind) -> Result<()> {
    let script = entity.get::<Script>().filter(|_| kind.info.is::<Script>());
    if script.is_some_and(|it| it.mod_name.as_ref() != Some(&grant.name) && !grant.is_all()) {
        return Err(grant.refuse("replace or remove a script that is not its own"));
    }
    Ok(())
}

/// Refuses what would let a mod despawn an entity that it otherwise may not.
fn check_insertion(world: &World, grant: &Grant, entity: EntityRef<'_>, kind: &Kind) -> Result<()> {
    check_script(grant, entity, kind)?;
    let required = world.components().get_info(kind.id).into_iter();
    let required = required.flat_map(|info| info.required_components().iter_ids());
    let mut added: Vec<TypeId> =
        required.filter_map(|id| world.components().get_info(id)?.type_id()).collect();
    added.push(kind.info.type_id());
    let makes_mortal = kind.is_linked
        || kind.info.is::<SpawnedByMod>()
        || grant.may_despawn(|marker| added.contains(&marker));
    if makes_mortal && !may_despawn(grant, entity) {
        let name = kind.name();
        return Err(grant.refuse(format_args!("give {name} to an entity that it may not despawn")));
    }
    Ok(())
}

/// Inserts components, or with no entity a resource. Either all are refused or none is.
pub(super) fn insert(s: &mut Scope<'_>, entity: Option<Entity>, all: Vec<New>) -> Result<()> {
    {
        let (world, grant) = (s.host::<World>()?, acting_mod(s)?);
        let found = entity.map(|it| world.get_entity(it).map_err(|_| stale(it))).transpose()?;
        for new in &all {
            new.check(&world, entity)?;
            if let Some((grant, found)) = grant.as_deref().zip(found) {
                check_insertion(&world, grant, found, &new.kind)?;
            }
        }
    }
    reserve(s, &all)?;
    store(s, entity, all)
}

pub(super) fn spawn(s: &mut Scope<'_>, all: Vec<New>) -> Result<Entity> {
    all.iter().try_for_each(|new| new.check(&*s.host::<World>()?, None))?;
    reserve(s, &all)?;
    let entity = match acting_mod(s)? {
        Some(grant) => s.host_mut::<World>()?.spawn(SpawnedByMod(grant.name.clone())).id(),
        None => s.host_mut::<World>()?.spawn_empty().id(),
    };
    count(s, Holding::Entity(entity), 0)?;
    store(s, Some(entity), all).map(|()| entity)
}

fn reserve(s: &mut Scope<'_>, all: &[New]) -> Result<()> {
    s.charge(COST_OF_MOVING * (1 + all.len()))?;
    check_room(s, all.iter().map(|new| new.size).sum())
}

fn store(s: &mut Scope<'_>, entity: Option<Entity>, all: Vec<New>) -> Result<()> {
    let registry = s.host::<Bridge>()?.registry.clone();
    for New { id, kind, value, size } in all {
        let mut world = s.host_mut::<World>()?;
        let holder = kind.holder(&world, entity).unwrap_or_else(|| world.spawn_empty().id());
        // An observer may have despawned it.
        let Some((mut holder, reflect)) = world.get_entity_mut(holder).ok().zip(kind.reflect)
        else {
            break;
        };
        reflect.insert(&mut holder, &*value, &registry.read());
        world.flush();
        count(s, Holding::Value(entity, id), size)?;
    }
    end_removed(s)
}

pub(super) fn remove(s: &mut Scope<'_>, entity: Entity, names: &[&str]) -> Result<()> {
    let mut ids = Vec::new();
    for name in names {
        let (_, kind) = usable(s, name, false, Use::Write)?;
        kind.check_replaceable()?;
        let world = s.host::<World>()?;
        let found = world.get_entity(entity).map_err(|_| stale(entity))?;
        acting_mod(s)?.map_or(Ok(()), |grant| check_script(&grant, found, &kind))?;
        ids.push(kind.id);
    }
    s.charge(COST_OF_MOVING * ids.len())?;
    for id in ids {
        let mut world = s.host_mut::<World>()?;
        if let Ok(mut found) = world.get_entity_mut(entity) {
            found.remove_by_id(id);
        }
        world.flush();
    }
    end_removed(s)
}
