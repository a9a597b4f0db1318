//! The types of components and resources, as scripts name them.
//!
//! A resource is a component on an entity of its own, so one [`Kind`] serves both.

use super::shapes::{Member, members};
use bevy_ecs::component::{ComponentId, IS_RESOURCE};
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::RelationshipAccessor;
use bevy_platform::collections::HashMap;
use bevy_reflect::{Reflect, TypeInfo, TypeRegistration, TypeRegistry};
use lua_safe::{Error, Result};
use std::any::TypeId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct KindId(u32);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mutability {
    Mutable,
    /// Can only be replaced.
    Immutable,
    /// The far side of a relationship, such as `Children`.
    KeptByBevy,
}

/// All that is looked up only once for a type.
#[derive(Clone)]
pub(crate) struct Kind {
    pub(crate) info: &'static TypeInfo,
    pub(crate) id: ComponentId,
    /// There is none for a type that derives `Reflect` without `#[reflect(Component)]`.
    pub(crate) reflect: Option<ReflectComponent>,
    pub(crate) is_resource: bool,
    pub(crate) mutability: Mutability,
    /// Whether it is a relationship by which an entity is despawned with another.
    pub(crate) is_linked: bool,
    pub(crate) required_count: usize,
}

#[derive(Default)]
pub(crate) struct Kinds {
    all: Vec<Kind>,
    by_name: HashMap<Box<str>, KindId>,
}

#[cold]
pub(crate) fn stale(entity: Entity) -> Error {
    Error::host(format!("the entity {entity} has been despawned"))
}

/// A type by its short name or its full path. `Time` is `Time<()>`.
pub(crate) fn registration<'r>(
    registry: &'r TypeRegistry,
    name: &str,
) -> Result<&'r TypeRegistration> {
    let found = (registry.get_with_short_type_path(name))
        .or_else(|| registry.get_with_type_path(name))
        .or_else(|| registry.get_with_short_type_path(&format!("{name}<()>")));
    found.ok_or_else(|| {
        let names = registry.iter().map(|it| it.type_info().type_path_table());
        let alike = names.filter(|it| it.short_path().eq_ignore_ascii_case(name));
        let mut alike: Vec<_> = alike.map(|it| format!("'{}'", it.path())).collect();
        alike.sort();
        let (alike, name) = (alike.join(" or "), name.chars().take(200).collect::<String>());
        Error::host(match registry.is_ambiguous(&name) {
            true => format!("several types are called '{name}'; write {alike}"),
            false if alike.is_empty() => format!("the game has registered no type '{name}'"),
            false => format!("the game has registered no type '{name}'; did you mean {alike}?"),
        })
    })
}

impl Kinds {
    #[inline]
    pub(crate) fn known(&self, name: &str) -> Option<KindId> {
        self.by_name.get(name).copied()
    }

    /// The kind of a type, if a script has named it.
    pub(crate) fn of_type(&self, type_id: TypeId) -> Option<KindId> {
        self.all.iter().position(|kind| kind.info.type_id() == type_id).map(|at| KindId(at as u32))
    }

    pub(crate) fn add(
        &mut self,
        world: &mut World,
        registry: &TypeRegistry,
        name: &str,
    ) -> Result<KindId> {
        let registration = registration(registry, name)?;
        // Bevy tells of a relationship only once both of its sides are registered.
        let mut all: Vec<_> = registry.iter_with_data::<ReflectComponent>().collect();
        all.retain(|(it, _)| world.components().get_valid_id(it.type_id()).is_none());
        all.sort_by_key(|(it, _)| it.type_info().type_path());
        all.iter().for_each(|(_, reflect)| _ = reflect.register_component(world));
        let kind = Kind::new(world, registration)?;
        let index = self.all.iter().position(|known| known.id == kind.id).unwrap_or_else(|| {
            self.all.push(kind);
            self.all.len() - 1
        });
        self.by_name.insert(name.into(), KindId(index as u32));
        Ok(KindId(index as u32))
    }
}

impl std::ops::Index<KindId> for Kinds {
    type Output = Kind;

    #[inline]
    fn index(&self, id: KindId) -> &Kind {
        &self.all[id.0 as usize]
    }
}

impl Kind {
    fn new(world: &mut World, registration: &TypeRegistration) -> Result<Kind> {
        let (info, reflect) = (registration.type_info(), registration.data::<ReflectComponent>());
        let id = match reflect {
            Some(reflect) => Some(reflect.register_component(world)),
            None => world.components().get_valid_id(info.type_id()),
        };
        let found = id.filter(|id| *id != IS_RESOURCE);
        let Some((id, component)) =
            found.and_then(|id| Some((id, world.components().get_info(id)?)))
        else {
            return Err(Error::host(format!(
                "{} is no component or resource, or lacks #[reflect(Component)] or #[reflect(Resource)]",
                info.type_path_table().short_path()
            )));
        };
        let is_entity = |member: &Member| member.info.is_some_and(TypeInfo::is::<Entity>);
        let relationship = component.relationship_accessor();
        Ok(Kind {
            info,
            id,
            reflect: reflect.cloned(),
            is_resource: component.required_components().iter_ids().any(|id| id == IS_RESOURCE),
            mutability: match relationship {
                Some(RelationshipAccessor::RelationshipTarget { .. }) => Mutability::KeptByBevy,
                _ if component.mutable() => Mutability::Mutable,
                _ => Mutability::Immutable,
            },
            is_linked: match relationship {
                Some(RelationshipAccessor::Relationship { linked_spawn, .. }) => *linked_spawn,
                Some(_) => false,
                // It may be a relationship whose other side is not reflected, and not yet in use.
                None => !component.mutable() && members(info).iter().any(is_entity),
            },
            required_count: component.required_components().iter_ids().count(),
        })
    }

    pub(crate) fn name(&self) -> &'static str {
        self.info.type_path_table().short_path()
    }

    /// The entity that holds the value: the one that is given, or else that of the resource.
    #[inline]
    pub(crate) fn holder(&self, world: &World, entity: Option<Entity>) -> Option<Entity> {
        entity.or_else(|| world.resource_entities().get(self.id))
    }

    #[inline]
    pub(crate) fn get<'w>(
        &self,
        world: &'w World,
        entity: Option<Entity>,
    ) -> Result<Option<&'w dyn Reflect>> {
        let Some(entity) = self.holder(world, entity) else { return Ok(None) };
        let found = world.get_entity(entity).map_err(|_| stale(entity))?;
        Ok(match &self.reflect {
            Some(reflect) => reflect.reflect(found),
            None => world.get_reflect(entity, self.info.type_id()).ok(),
        })
    }

    #[inline]
    pub(crate) fn get_mut<'w>(
        &self,
        world: &'w mut World,
        entity: Option<Entity>,
    ) -> Result<Mut<'w, dyn Reflect>> {
        self.check_mutable()?;
        let holder = self.holder(world, entity).ok_or_else(|| self.absent(entity))?;
        let found = match &self.reflect {
            Some(reflect) => {
                let found = world.get_entity_mut(holder).map_err(|_| stale(holder))?;
                reflect.reflect_mut(EntityMut::from(found))
            }
            None if !world.entities().contains_spawned(holder) => return Err(stale(holder)),
            None => world.get_reflect_mut(holder, self.info.type_id()).ok(),
        };
        found.ok_or_else(|| self.absent(entity))
    }

    #[inline]
    pub(crate) fn check_mutable(&self) -> Result<()> {
        if self.mutability == Mutability::Mutable {
            return Ok(());
        }
        self.check_replaceable()?;
        Err(Error::host(format!("{} is immutable; assign a whole new one", self.name())))
    }

    pub(crate) fn check_replaceable(&self) -> Result<()> {
        if self.mutability != Mutability::KeptByBevy {
            return Ok(());
        }
        let name = self.name();
        Err(Error::host(format!("Bevy keeps {name} itself; change the related entities instead")))
    }

    /// Fails for a resource where a component is wanted, and the other way round.
    #[inline]
    pub(crate) fn expect(&self, is_resource: bool) -> Result<()> {
        if self.is_resource == is_resource {
            return Ok(());
        }
        Err(Error::host(match self.is_resource {
            true => format!("{} is a resource: it is in `world`", self.name()),
            false => format!("{} is a component: it is in an entity", self.name()),
        }))
    }

    #[cold]
    pub(crate) fn absent(&self, entity: Option<Entity>) -> Error {
        Error::host(match entity {
            Some(entity) => format!("the entity {entity} no longer has a {}", self.name()),
            None => format!("the world no longer has a {}", self.name()),
        })
    }
}
