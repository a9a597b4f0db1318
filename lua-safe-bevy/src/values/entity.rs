//! Entities as objects. What scripts can do with one is in `api/entity.rs`.

use crate::lock;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use lua_safe::api::{Api, LuaType};
use lua_safe::{FromLua, Keyed, Local, Resident, Result, Scope, ToLua};
use std::sync::{Arc, Mutex};

/// An entity as a parameter or a result of your own callbacks. It is the same Lua value each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LuaEntity(pub Entity);

/// The class of entities. All that an object of it has is its key.
pub(crate) struct EntityClass;

pub(crate) type EntityKey = Keyed<EntityClass>;

impl Resident for EntityClass {
    type World = World;
    type Key = Entity;

    fn find<'w>(world: &'w World, entity: &Entity) -> Option<&'w EntityClass> {
        world.entities().contains_spawned(*entity).then_some(&EntityClass)
    }

    fn find_mut<'w>(_: &'w mut World, _: &Entity) -> Option<&'w mut EntityClass> {
        None
    }
}

/// The entities that scripts have been given, and so may have hooks, tasks and objects on. It goes
/// back with snapshots.
#[derive(Default)]
pub(crate) struct Given(pub(crate) Arc<Mutex<EntityHashSet>>);

impl ToLua for LuaEntity {
    fn lua_type(api: &mut Api) -> LuaType {
        api.class_type::<EntityClass>()
    }

    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        // The end of one that is stale has been announced already.
        if !s.host::<World>().is_ok_and(|world| !world.entities().contains_spawned(self.0)) {
            lock(&s.singleton::<Given>().0).insert(self.0);
        }
        s.create(Keyed::<EntityClass>(self.0))
    }
}

impl FromLua for LuaEntity {
    fn lua_type(api: &mut Api) -> LuaType {
        api.class_type::<EntityClass>()
    }

    #[inline]
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<LuaEntity> {
        EntityKey::from_lua(value, s).map(|key| LuaEntity(key.0))
    }
}
