//! The component that puts a script on an entity.

use crate::assets::{LuaScript, name_of};
use bevy_asset::Handle;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_reflect::prelude::*;

/// Runs a script object on its entity, which the script has as `self.node`.
///
/// The object starts before the next life-cycle methods run. It ends, with its tasks, when this is
/// removed or replaced by a different one, or the entity is despawned.
///
/// ```
/// # use lua_safe_bevy::Script;
/// let guard = Script::new("ai/guard.lua");
/// let boss = Script::new("ai/enemies.lua").with_class("Boss");
/// ```
#[derive(Clone, Component, Debug, Default, PartialEq, Reflect)]
#[component(immutable, on_insert = touch, on_discard = touch)]
#[reflect(Clone, Component, Debug, Default, PartialEq)]
pub struct Script {
    /// Its path among the assets.
    pub file: String,
    /// The name of its class. Without one, it is the class that the file returns, or else the global
    /// that is named after the file: `NightGuard` for `night_guard.lua`.
    pub class: Option<String>,
    /// The mod that it runs in, whose files come before the assets.
    pub mod_name: Option<String>,
    #[reflect(ignore, clone)]
    pub(crate) handle: Option<Handle<LuaScript>>,
}

impl Script {
    /// The script at this path among the assets.
    pub fn new(file: impl Into<String>) -> Script {
        Script { file: file.into(), ..Script::default() }
    }

    /// Names its class, for a file that has several.
    #[must_use]
    pub fn with_class(self, class: impl Into<String>) -> Script {
        Script { class: Some(class.into()), ..self }
    }

    /// Makes it a script of this mod, which it waits for if that is not running.
    #[must_use]
    pub fn in_mod(self, name: impl Into<String>) -> Script {
        Script { mod_name: Some(name.into()), ..self }
    }
}

/// The script starts once the asset has loaded.
impl From<Handle<LuaScript>> for Script {
    fn from(handle: Handle<LuaScript>) -> Script {
        let file = handle.path().map(name_of).unwrap_or_default();
        Script { handle: Some(handle), ..Script::new(file) }
    }
}

/// Marks an entity that a mod has spawned, with the mod's name. It stays when the mod stops.
#[derive(Clone, Component, Debug, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Clone, Component, Debug, PartialEq)]
pub struct SpawnedByMod(pub String);

/// The entities whose [`Script`] may have come, gone or changed.
#[derive(Default, Resource)]
pub(crate) struct Touched(pub(crate) Vec<Entity>);

fn touch(mut world: DeferredWorld<'_>, context: HookContext) {
    if let Some(mut touched) = world.get_resource_mut::<Touched>() {
        touched.0.push(context.entity);
    }
}
