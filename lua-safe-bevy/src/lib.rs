//! Script a [Bevy](https://bevy.org) game in Lua 5.1, with [`lua_safe`].
//!
//! Add the [`LuaPlugin`], and put a [`Script`] on an entity. Scripts reach every component and
//! resource that is `Reflect`, and mods only what you [grant](Access). The manual is `docs/bevy.md`.
//!
//! ```
//! use bevy_app::App;
//! use bevy_asset::Assets;
//! use bevy_transform::components::Transform;
//! use lua_safe_bevy::{LuaPlugin, LuaScript, Script};
//!
//! let mut app = App::new();
//! app.add_plugins(LuaPlugin::default());
//!
//! // In a game this is the file `assets/riser.lua`.
//! let text = "Riser = ScriptObject()
//!             function Riser:Update() self.node.Transform.translation.y = 3 end";
//! let mut assets = app.world_mut().resource_mut::<Assets<LuaScript>>();
//! let _file = assets.add(LuaScript::new("riser.lua", text));
//!
//! let entity = app.world_mut().spawn((Transform::default(), Script::new("riser.lua"))).id();
//! app.update();
//! assert_eq!(app.world().get::<Transform>(entity).unwrap().translation.y, 3.0);
//! ```

// A module imports only those before it in this list: access, log, assets, script, ecs, journal,
// bridge, values, objects, api, stored, definitions, scripts, systems, plugin, and the tools.

mod access;
mod api;
mod assets;
mod bridge;
#[cfg(feature = "debugger")]
mod debugger;
mod definitions;
mod ecs;
mod journal;
mod log;
mod objects;
mod plugin;
#[cfg(feature = "profiler")]
mod profiler;
mod script;
mod scripts;
mod stored;
mod systems;
mod values;

pub use access::Access;
pub use api::messages::AddScriptMessage;
pub use assets::LuaScript;
#[cfg(feature = "debugger")]
pub use debugger::ScriptDebugger;
pub use log::ScriptError;
pub use lua_safe;
pub use plugin::LuaPlugin;
#[cfg(feature = "profiler")]
pub use profiler::ScriptProfiler;
pub use script::{Script, SpawnedByMod};
pub use scripts::Scripts;
pub use systems::ScriptSystems;
pub use values::entity::LuaEntity;
pub use values::reflected::Reflected;

/// What most games name.
pub mod prelude {
    pub use crate::{
        Access, AddScriptMessage, LuaPlugin, Script, ScriptError, ScriptSystems, Scripts,
    };
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/bevy.md")]
mod manual {}
