//! Getting, setting, inserting and removing whole components and resources.

use crate::access::{Grant, Use};
use crate::bridge::{
    self, Bridge, TopLevel, acting_mod, check_room, count, is_there, kind_named, value_of,
};
use crate::ecs::displaced::Root;
use crate::ecs::edit::Edit;
use crate::ecs::growth::Holding;
use crate::ecs::kinds::{Kind, KindId, Mutability, stale};
use crate::ecs::place::Place;
use crate::ecs::shapes::{BYTES_PER_VALUE, can_be_nil};
use crate::journal::{Change, Held, Subject};
use crate::objects::end_removed;
use crate::script::{Script, SpawnedByMod};
use crate::values::build::{Builder, Built, cannot_make};
use crate::values::entity::LuaEntity;
use crate::values::read;
use crate::values::related::Related;
use crate::values::swap::keep_displaced;
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use bevy_reflect::std_traits::ReflectDefault;
use lua_safe::engine::Reloader;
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
    source: Option<Root>,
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
    if Reloader::may_be_recording(s)
        && kind.info.is::<Children>()
        && let Some((top, parent)) = TopLevel::of(s)?.zip(entity)
    {
        drop((world, bridge));
        let all = children(s, &top, parent)?;
        return if all.is_empty() { s.create(Nil) } else { s.create_object(Related(all)) };
    }
    let held = &mut None;
    let Some(value) = value_of(s, (&world, &bridge), (entity, id), held)? else {
        return s.create(Nil);
    };
    if kind.mutability == Mutability::KeptByBevy
        && let Some(related) = Related::of(value)
    {
        s.charge(related.0.len() / 8)?;
        return s.create_object(related);
    }
    let may_write = bridge.grants.allows(owner, Use::Write, kind.info);
    let place = Place { entity, kind: id, steps: Default::default(), may_write };
    read::live(s, &bridge, value, place)
}

/// The parent of an entity, as the running code has it.
pub(super) fn parent_of(s: &mut Scope<'_>, entity: Entity) -> Result<Option<Entity>> {
    let (world, bridge, held) = (s.host::<World>()?, s.host::<Bridge>()?, &mut None);
    let Some(kind) = bridge.kinds.of_type(TypeId::of::<ChildOf>()) else {
        return Ok(world.get_entity(entity).map_err(|_| stale(entity))?.get().map(ChildOf::parent));
    };
    let found = value_of(s, (&world, &bridge), (Some(entity), kind), held)?;
    Ok(found.and_then(|it| it.try_downcast_ref()).map(ChildOf::parent))
}

/// As a top level has them.
#[cold]
pub(super) fn children(s: &mut Scope<'_>, top: &TopLevel, parent: Entity) -> Result<Vec<Entity>> {
    top.check_alive(s, parent)?;
    let live = s.host::<World>()?.get::<Children>(parent).map(|it| it.to_vec());
    let kind = s.host::<Bridge>()?.kinds.of_type(TypeId::of::<ChildOf>());
    // Another file may come to name it. This fails in a query, which has the world borrowed.
    let kind = kind.or_else(|| kind_named(s, ChildOf::type_path()).ok());
    let fits =
        |s: &mut Scope<'_>, it| Ok(top.is_alive(s, it)? && parent_of(s, it)? == Some(parent));
    let about = (Subject::Listing(Some(parent), 0), kind.as_slice());
    let all = top.listing(s, about, live.unwrap_or_default(), fits)?;
    // So that the file runs again if another comes to despawn one.
    all.iter().try_for_each(|child| top.is_alive(s, *child).map(drop))?;
    s.charge(all.len() / 8).map(|()| all)
}

/// Changes it in place if that can be done, and inserts it otherwise.
pub(super) fn set<'s>(
    s: &mut Scope<'s>,
    entity: Option<Entity>,
    name: &str,
    value: Local<'s>,
) -> Result<()> {
    let (id, kind) = usable(s, name, entity.is_none(), Use::Write)?;
    let is_there = is_there(s, entity, id)?;
    if s.type_of(value)? == Type::Nil && !can_be_nil(kind.info) {
        let refuse = || Error::host("scripts cannot remove a resource, since systems rely on it");
        return remove(s, entity.ok_or_else(refuse)?, &[name]);
    }
    let new = New::build(s, entity, (id, kind), value)?;
    if !is_there || new.kind.mutability != Mutability::Mutable {
        return insert(s, entity, vec![new]);
    }
    let grows = new.size > 2 * BYTES_PER_VALUE;
    if grows {
        check_room(s, new.size)?;
    }
    let (place, edit) = (Place::whole(entity, id), Edit::Replace(new.value));
    keep_displaced(s, &place, Some(&edit), new.source)?;
    bridge::store(s, &place, edit)?;
    if grows { count(s, Holding::Value(entity, id), new.size) } else { Ok(()) }
}

impl New {
    fn build<'s>(
        s: &mut Scope<'s>,
        entity: Option<Entity>,
        (id, kind): (KindId, Kind),
        value: Local<'s>,
    ) -> Result<New> {
        kind.check_replaceable()?;
        let registry = s.host::<Bridge>()?.registry.clone();
        let registry = registry.read();
        let mut builder = Builder::new(&registry);
        builder.target = Some((entity, id));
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
        Ok(New { id, kind, value, size: builder.size, source: builder.source })
    }

    /// From a table with the names of components as its keys. A component comes before those that
    /// require it, so that their observers do not see a default in its place.
    pub(super) fn all(
        s: &mut Scope<'_>,
        entity: Option<Entity>,
        table: Local<'_, Table>,
    ) -> Result<Vec<New>> {
        let (mut entries, mut all) = (s.entries(table), Vec::new());
        loop {
            let s = &mut *s.scope();
            let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else { break };
            let name = s.read(key).map_err(|error| error.context("bad name of a component"))?;
            let kind = usable(s, name, false, Use::Write)?;
            all.push(New::build(s, entity, kind, value).map_err(|error| error.at_field(name))?);
        }
        all.sort_by_key(|new| (new.kind.required_count, new.kind.info.type_path()));
        Ok(all)
    }

    fn check(&self, s: &mut Scope<'_>, entity: Option<Entity>) -> Result<()> {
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
            s.charge(1)?;
            above = parent_of(s, parent)?;
        }
        Ok(())
    }

    /// Lends it out as the edit that it is.
    fn as_edit(&mut self, work: impl FnOnce(&Edit) -> Result<()>) -> Result<()> {
        let edit = Edit::Replace(std::mem::replace(&mut self.value, Box::new(())));
        let outcome = work(&edit);
        if let Edit::Replace(value) = edit {
            self.value = value;
        }
        outcome
    }
}

/// Fails if the running code finds the entity despawned. In a reload the world may have lost it since.
pub(super) fn check_alive(s: &mut Scope<'_>, entity: Entity) -> Result<()> {
    match TopLevel::of(s)? {
        Some(top) => top.check_alive(s, entity),
        None => s.host::<World>()?.get_entity(entity).map(drop).map_err(|_| stale(entity)),
    }
}

/// Makes a change that may run the `Stop` of scripts. A reload leaves that to its end, and is not to
/// take what `Stop` has done in the first run for lines that have been deleted.
pub(super) fn with_stops(
    s: &mut Scope<'_>,
    top: &TopLevel,
    change: impl FnOnce(&mut Scope<'_>) -> Result<()>,
) -> Result<()> {
    let make = |s: &mut Scope<'_>| if top.is_in_reload { Ok(()) } else { change(s) };
    let s = &mut *s.scope();
    Reloader::once_in_journal(s, "stop", |s| make(s).and_then(|()| s.create(true))).map(drop)
}

fn is_own(grant: &Grant, entity: EntityRef<'_>) -> bool {
    entity.get::<SpawnedByMod>().is_some_and(|by| by.0 == grant.name)
}

pub(super) fn may_despawn(grant: &Grant, entity: EntityRef<'_>) -> bool {
    is_own(grant, entity) || grant.may_despawn(|marker| entity.contains_type_id(marker))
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

/// In a reload a mod may repeat a change that the entity, as it is now, would refuse. Should the
/// world be about to change by that, [`check_move`] refuses it.
fn refuse_if_new(
    s: &mut Scope<'_>,
    grant: &Grant,
    (subject, change): (Subject, &Change),
    refusal: Error,
) -> Result<()> {
    let is_repeated = TopLevel::of(s)?.is_some_and(|top| top.is_in_reload)
        && s.host::<Bridge>()?.journal.borrow().replay.has_made(grant, subject, change);
    if is_repeated { Ok(()) } else { Err(refusal) }
}

/// Checks an insertion or a removal that the end of a reload makes for a mod. What the mod has
/// spawned follows its text.
pub(super) fn check_move(
    s: &Scope<'_>,
    grant: &Grant,
    (entity, kind): (Entity, KindId),
    is_insertion: bool,
) -> Result<()> {
    let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
    match world.get_entity(entity).ok().filter(|it| !is_own(grant, *it)) {
        Some(found) if is_insertion => check_insertion(&world, grant, found, &bridge.kinds[kind]),
        Some(found) => check_script(grant, found, &bridge.kinds[kind]),
        None => Ok(()),
    }
}

/// Inserts components, or with no entity a resource. Either all are refused or none is.
pub(super) fn insert(s: &mut Scope<'_>, entity: Option<Entity>, mut all: Vec<New>) -> Result<()> {
    entity.map_or(Ok(()), |entity| check_alive(s, entity))?;
    for new in &mut all {
        new.check(s, entity)?;
        let (world, grant) = (s.host::<World>()?, acting_mod(s)?);
        if let Some((grant, found)) = grant.zip(entity.and_then(|it| world.get_entity(it).ok()))
            && let Err(refusal) = check_insertion(&world, &grant, found, &new.kind)
        {
            drop(world);
            let subject = Subject::Value(entity, new.id);
            new.as_edit(|edit| {
                let change = Change::of(&[], edit, &s.host::<Bridge>()?.registry.read());
                refuse_if_new(s, &grant, (subject, &change), refusal)
            })?;
        }
    }
    reserve(s, &all)?;
    for new in &mut all {
        let (place, source) = (Place::whole(entity, new.id), new.source);
        new.as_edit(|edit| keep_displaced(s, &place, Some(edit), source))?;
    }
    let Some(top) = TopLevel::of(s)? else { return store(s, entity, all) };
    for new in &mut all {
        let place = Place::whole(entity, new.id);
        new.as_edit(|edit| top.add_edit(s, &place, edit))?;
        if top.is_in_reload {
            count(s, Holding::Value(entity, new.id), new.size)?;
            entity.map_or(Ok(()), |entity| assume_required(s, &top, entity, &new.kind))?;
        }
    }
    match all.iter().any(|new| new.kind.info.is::<Script>()) {
        true => with_stops(s, &top, |s| store(s, entity, all)),
        false if top.is_in_reload => Ok(()),
        false => store(s, entity, all),
    }
}

/// Lets a reload see the components that will come along with one, with their default values.
fn assume_required(s: &mut Scope<'_>, top: &TopLevel, entity: Entity, kind: &Kind) -> Result<()> {
    let mut lacking = Vec::new();
    {
        let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
        let (registry, all) = (bridge.registry.read(), world.components());
        let required = all.get_info(kind.id).into_iter();
        for id in required.flat_map(|info| info.required_components().iter_ids()) {
            let found = all.get_info(id).and_then(|info| registry.get(info.type_id()?));
            if let Some((it, default)) =
                found.and_then(|it| Some((it, it.data::<ReflectDefault>()?)))
                && !world.get_entity(entity).is_ok_and(|it| it.contains_id(id))
            {
                lacking
                    .push((it.type_info().type_path(), default.default().into_partial_reflect()));
            }
        }
    }
    lacking.into_iter().try_for_each(|(name, value)| {
        let subject = Subject::Value(Some(entity), kind_named(s, name)?);
        top.assume(s, subject, Held::Value(value.into()))
    })
}

/// Inserts a value that a reload has worked out.
pub(super) fn insert_value(
    s: &mut Scope<'_>,
    entity: Option<Entity>,
    id: KindId,
    value: Built,
) -> Result<()> {
    let kind = s.host::<Bridge>()?.kinds[id].clone();
    insert(s, entity, vec![New { id, kind, value, size: 0, source: None }])
}

/// In a reload, a top level gets back the entity that it has spawned before.
pub(super) fn spawn(s: &mut Scope<'_>, mut all: Vec<New>) -> Result<Entity> {
    all.iter().try_for_each(|new| new.check(s, None))?;
    reserve(s, &all)?;
    let Some(is_in_reload) = TopLevel::of(s)?.map(|top| top.is_in_reload) else {
        let entity = spawn_empty(s)?;
        return store(s, Some(entity), all).map(|()| entity);
    };
    let (s, mut is_new) = (&mut *s.scope(), false);
    let made = Reloader::once_in_journal(s, "world:spawn", |s| {
        let entity = spawn_empty(s)?;
        is_new = true;
        if is_in_reload {
            s.host::<Bridge>()?.journal.borrow_mut().replay.spawned.insert(entity);
        }
        s.create(LuaEntity(entity))
    })?;
    let LuaEntity(entity) = s.read(made)?;
    if let Some(top) = TopLevel::of(s)? {
        top.assume(s, Subject::Life(entity), Held::Absent)?;
        top.add(s, Subject::Life(entity), Change::replacement(true))?;
        for new in &mut all {
            let place = Place::whole(Some(entity), new.id);
            new.as_edit(|edit| top.add_edit(s, &place, edit))?;
            if !is_new {
                count(s, Holding::Value(Some(entity), new.id), new.size)?;
                assume_required(s, &top, entity, &new.kind)?;
            }
        }
    }
    // In a reload the parent may be one that the game has despawned.
    let world = s.host::<World>()?;
    let is_gone = |it: &ChildOf| !world.entities().contains_spawned(it.parent());
    all.retain(|new| is_new && !new.value.try_downcast_ref().is_some_and(is_gone));
    drop(world);
    if all.is_empty() { Ok(entity) } else { store(s, Some(entity), all).map(|()| entity) }
}

fn spawn_empty(s: &mut Scope<'_>) -> Result<Entity> {
    let entity = match acting_mod(s)? {
        Some(grant) => s.host_mut::<World>()?.spawn(SpawnedByMod(grant.name.clone())).id(),
        None => s.host_mut::<World>()?.spawn_empty().id(),
    };
    count(s, Holding::Entity(entity), 0).map(|()| entity)
}

fn reserve(s: &mut Scope<'_>, all: &[New]) -> Result<()> {
    s.charge(COST_OF_MOVING * (1 + all.len()))?;
    check_room(s, all.iter().map(|new| new.size).sum())
}

fn store(s: &mut Scope<'_>, entity: Option<Entity>, all: Vec<New>) -> Result<()> {
    let registry = s.host::<Bridge>()?.registry.clone();
    for New { id, kind, value, size, .. } in all {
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
    let (mut ids, mut has_script) = (Vec::new(), false);
    for name in names {
        let (id, kind) = usable(s, name, false, Use::Write)?;
        kind.check_replaceable()?;
        check_alive(s, entity)?;
        if let Some(grant) = acting_mod(s)? {
            let world = s.host::<World>()?;
            let checked = world.get_entity(entity).map(|it| check_script(&grant, it, &kind));
            drop(world);
            if let Ok(Err(refusal)) = checked {
                let subject = Subject::Value(Some(entity), id);
                refuse_if_new(s, &grant, (subject, &Change::removal()), refusal)?;
            }
        }
        has_script |= kind.info.is::<Script>();
        ids.push(id);
    }
    s.charge(COST_OF_MOVING * ids.len())?;
    for id in &ids {
        keep_displaced(s, &Place::whole(Some(entity), *id), None, None)?;
    }
    let Some(top) = TopLevel::of(s)? else { return remove_kinds(s, entity, &ids) };
    for id in &ids {
        top.add(s, Subject::Value(Some(entity), *id), Change::removal())?;
    }
    match has_script {
        true => with_stops(s, &top, |s| remove_kinds(s, entity, &ids)),
        false if top.is_in_reload => Ok(()),
        false => remove_kinds(s, entity, &ids),
    }
}

pub(super) fn remove_kinds(s: &mut Scope<'_>, entity: Entity, kinds: &[KindId]) -> Result<()> {
    for kind in kinds {
        let (mut world, id) = (s.host_mut::<World>()?, s.host::<Bridge>()?.kinds[*kind].id);
        if let Ok(mut found) = world.get_entity_mut(entity) {
            found.remove_by_id(id);
        }
        world.flush();
    }
    end_removed(s)
}
