//! The profiler, with the feature `profiler`.

use crate::LuaPlugin;
use bevy_ecs::prelude::*;
use lua_safe::profiler::Profiler;

/// The profiler that [`LuaPlugin::profiler`] has started. Any system can read it.
#[derive(Clone, Debug, Resource)]
pub struct ScriptProfiler(pub Profiler);

impl LuaPlugin {
    /// Samples the scripts' time from the start, into the resource [`ScriptProfiler`].
    pub fn profiler(self) -> LuaPlugin {
        self.setup(|s| {
            let profiler = Profiler::start(s)?;
            s.host_mut::<World>()?.insert_resource(ScriptProfiler(profiler));
            Ok(())
        })
    }
}
