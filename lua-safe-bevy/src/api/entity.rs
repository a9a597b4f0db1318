//! The members of an entity. Any other name is that of a component.

use super::components::{self, New, check_alive, may_despawn, parent_of, usable, with_stops};
use crate::access::Use;
use crate::bridge::{TopLevel, acting_mod, is_there};
use crate::journal::{Change, Subject};
use crate::objects::{end_entities, end_removed, script_of};
use crate::values::entity::{EntityClass, EntityKey};
use bevy_ecs::component::IS_RESOURCE;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use lua_safe::engine::{Engine, Reloader};
use lua_safe::object::Operator;
use lua_safe::{Class, Error, Local, Owned, Reply, Result, Scope, Table, UserData, Variadic};

impl UserData for EntityClass {
    const NAME: &str = "Entity";

    fn declare(class: &mut Class<Self>) {
        class.operator(Operator::Index, index).operator(Operator::NewIndex, new_index);
        class.operator(Operator::ToString, |entity: EntityKey| format!("Entity {}", entity.0));
        class.method("has", has).method("insert", insert).method("remove", remove);
        class.method("despawn", despawn).method("script", script).getter("hooks", hooks);
    }
}

fn index(s: &mut Scope<'_>, entity: EntityKey, name: &str) -> Result<Reply> {
    let value = components::get(s, Some(entity.0), name)?;
    s.reply(value)
}

fn new_index<'s>(s: &mut Scope<'s>, entity: EntityKey, name: &str, value: Local<'s>) -> Result<()> {
    components::set(s, Some(entity.0), name, value)
}

fn has(s: &mut Scope<'_>, entity: EntityKey, name: &str) -> Result<bool> {
    let (kind, _) = usable(s, name, false, Use::Read)?;
    is_there(s, Some(entity.0), kind)
}

fn insert(s: &mut Scope<'_>, entity: EntityKey, table: Local<'_, Table>) -> Result<()> {
    let all = New::all(s, Some(entity.0), table)?;
    components::insert(s, Some(entity.0), all)
}

fn remove(s: &mut Scope<'_>, entity: EntityKey, first: &str, rest: Variadic<String>) -> Result<()> {
    let names: Vec<&str> = [first].into_iter().chain(rest.iter().map(String::as_str)).collect();
    components::remove(s, entity.0, &names)
}

fn despawn(s: &mut Scope<'_>, entity: EntityKey) -> Result<()> {
    check_alive(s, entity.0)?;
    if let Ok(found) = s.host::<World>()?.get_entity(entity.0) {
        if found.contains_id(IS_RESOURCE) {
            return Err(Error::host("this entity holds a resource, and cannot be despawned"));
        }
        if let Some(grant) = acting_mod(s)?.filter(|grant| !may_despawn(grant, found)) {
            return Err(grant.refuse(format_args!("despawn the entity {}", entity.0)));
        }
    }
    let Some(top) = TopLevel::of(s)? else { return despawn_now(s, entity.0) };
    let all = family(entity.0, |parent| components::children(s, &top, parent))?;
    with_stops(s, &top, |s| despawn_now(s, entity.0))?;
    let Some(top) = TopLevel::of(s)? else { return Ok(()) };
    // A `Stop` may have moved some away.
    let mut gone = EntityHashSet::from_iter([entity.0]);
    for &member in &all[1..] {
        let is_gone = match top.is_in_reload {
            true => parent_of(s, member).is_ok_and(|it| it.is_some_and(|it| gone.contains(&it))),
            false => !s.host::<World>()?.entities().contains_spawned(member),
        };
        if is_gone {
            gone.insert(member);
            top.add(s, Subject::Life(member), Change::replacement(false))?;
        }
    }
    top.add(s, Subject::Life(entity.0), Change::removal())
}

/// An entity and all beneath it.
fn family(
    entity: Entity,
    mut children: impl FnMut(Entity) -> Result<Vec<Entity>>,
) -> Result<Vec<Entity>> {
    let (mut all, mut met, mut next) = (vec![entity], EntityHashSet::from_iter([entity]), 0);
    while let Some(&parent) = all.get(next) {
        all.extend(children(parent)?.into_iter().filter(|child| met.insert(*child)));
        next += 1;
    }
    Ok(all)
}

/// The scripts end first, so that their `Stop` can still read the components.
pub(super) fn despawn_now(s: &mut Scope<'_>, entity: Entity) -> Result<()> {
    let family = family(entity, |parent| {
        Ok(s.host::<World>()?.get::<Children>(parent).map(|it| it.to_vec()).unwrap_or_default())
    })?;
    s.charge(200 * family.len())?;
    let ended = end_entities(s, &family);
    // A `Stop` may have despawned it.
    _ = s.host_mut::<World>()?.try_despawn(entity);
    ended.and_then(|()| end_removed(s))
}

/// A mod gets only its own objects, since it could have another's act for it.
fn script(s: &mut Scope<'_>, entity: EntityKey) -> Result<Option<Owned<Table>>> {
    check_alive(s, entity.0)?;
    let grant = acting_mod(s)?.filter(|grant| !grant.is_all());
    let find = |s: &mut Scope<'_>| {
        script_of(s, entity.0, |origin| {
            grant.as_ref().is_none_or(|grant| origin.mod_name.as_ref() == Some(&grant.name))
        })
    };
    if TopLevel::of(s)?.is_none() {
        return find(s);
    }
    // A reload does not start it again, and is not to take that for a line that has been deleted.
    let s = &mut *s.scope();
    let before = Reloader::once_in_journal(s, "script", |s| find(s).and_then(|it| s.create(it)))?;
    find(s)?.map_or_else(|| s.read(before), |now| Ok(Some(now)))
}

fn hooks(s: &mut Scope<'_>, entity: EntityKey) -> Result<Reply> {
    check_alive(s, entity.0)?;
    let hooks = Engine::of(s)?.hooks().of(s, entity)?;
    s.reply(hooks)
}
