//! What each mod may do with the world.

use bevy_ecs::component::Component;
use bevy_platform::collections::{HashMap, HashSet};
use bevy_reflect::TypeInfo;
use lua_safe::{Error, Owner, Result};
use std::any::TypeId;
use std::sync::Arc;

/// The components, resources and messages that a mod may use. A new one allows nothing.
///
/// ```
/// # use bevy_transform::components::Transform;
/// # use bevy_time::Time;
/// let access = lua_safe_bevy::Access::new().read::<Time>().write::<Transform>().spawn();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Access {
    is_all: bool,
    readable: HashSet<TypeId>,
    writable: HashSet<TypeId>,
    despawnable: HashSet<TypeId>,
    may_spawn: bool,
}

impl Access {
    /// Nothing.
    pub fn new() -> Access {
        Access::default()
    }

    /// Every type, and spawning and despawning any entity.
    pub fn all() -> Access {
        Access { is_all: true, ..Access::default() }
    }

    /// Adds reading and querying a component or a resource, or listening to a message.
    pub fn read<T: 'static>(mut self) -> Access {
        self.readable.insert(TypeId::of::<T>());
        self
    }

    /// Adds that, and changing, inserting and removing it, or sending the message.
    pub fn write<T: 'static>(mut self) -> Access {
        self.writable.insert(TypeId::of::<T>());
        self.read::<T>()
    }

    /// Adds spawning entities of the components that it may write, and despawning those.
    pub fn spawn(self) -> Access {
        Access { may_spawn: true, ..self }
    }

    /// Adds despawning any entity that has this component.
    pub fn despawn<T: Component>(mut self) -> Access {
        self.despawnable.insert(TypeId::of::<T>());
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Read,
    Write,
}

/// What the host has given one run of a mod.
pub(crate) struct Grant {
    pub(crate) name: String,
    access: Access,
}

impl Grant {
    pub(crate) fn allows(&self, wanted: Use, type_id: TypeId) -> bool {
        let types = if wanted == Use::Read { &self.access.readable } else { &self.access.writable };
        self.access.is_all || types.contains(&type_id)
    }

    pub(crate) fn is_all(&self) -> bool {
        self.access.is_all
    }

    pub(crate) fn may_spawn(&self) -> bool {
        self.access.is_all || self.access.may_spawn
    }

    /// Whether it may despawn an entity for a component that the entity `has`.
    pub(crate) fn may_despawn(&self, has: impl Fn(TypeId) -> bool) -> bool {
        self.access.is_all || self.access.despawnable.iter().any(|marker| has(*marker))
    }

    #[cold]
    pub(crate) fn refuse(&self, action: impl std::fmt::Display) -> Error {
        Error::host(format!("the mod '{}' may not {action}", self.name))
    }
}

/// The grant of each owner. Owners are never reused, so this need not go back with a snapshot.
pub(crate) struct Grants {
    by_owner: HashMap<Owner, Arc<Grant>>,
    /// Of the latest run of each mod.
    by_name: HashMap<String, Arc<Grant>>,
    /// For an environment that the host has made itself.
    nothing: Arc<Grant>,
}

impl Default for Grants {
    fn default() -> Grants {
        let nothing = Arc::new(Grant { name: "(unnamed)".into(), access: Access::new() });
        Grants { by_owner: HashMap::new(), by_name: HashMap::new(), nothing }
    }
}

impl Grants {
    pub(crate) fn give(&mut self, owner: Owner, name: String, access: Access) {
        let grant = Arc::new(Grant { name: name.clone(), access });
        self.by_owner.insert(owner, grant.clone());
        self.by_name.insert(name, grant);
    }

    /// A mod that has not run here may do nothing.
    pub(crate) fn named(&self, name: &str) -> Arc<Grant> {
        self.by_name.get(name).unwrap_or(&self.nothing).clone()
    }

    /// `None` for the game, which may do anything.
    #[inline]
    pub(crate) fn of(&self, owner: Owner) -> Option<&Arc<Grant>> {
        (owner != Owner::GAME).then(|| self.by_owner.get(&owner).unwrap_or(&self.nothing))
    }

    #[inline]
    pub(crate) fn allows(&self, owner: Owner, wanted: Use, info: &TypeInfo) -> bool {
        self.of(owner).is_none_or(|grant| grant.allows(wanted, info.type_id()))
    }

    #[inline]
    pub(crate) fn check(&self, owner: Owner, wanted: Use, info: &TypeInfo) -> Result<()> {
        match self.of(owner) {
            Some(grant) if !grant.allows(wanted, info.type_id()) => {
                let verb = if wanted == Use::Read { "read" } else { "write" };
                Err(grant.refuse(format_args!("{verb} {}", info.type_path_table().short_path())))
            }
            _ => Ok(()),
        }
    }
}
