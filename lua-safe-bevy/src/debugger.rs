//! The debugger, with the feature `debugger`.

use crate::LuaPlugin;
use crate::objects::Objects;
use bevy_ecs::prelude::*;
use lua_safe::debugger::Debugger;

/// The debugger that [`LuaPlugin::debugger`] has started.
#[derive(Clone, Debug, Resource)]
pub struct ScriptDebugger(pub Debugger);

impl LuaPlugin {
    /// Lets an editor attach at this port of 127.0.0.1. It also gets what scripts print, and their
    /// errors. If the port is taken, that is logged and the game runs without.
    pub fn debugger(self, port: u16) -> LuaPlugin {
        self.setup(move |s| {
            match Debugger::listen(s, port) {
                Ok(debugger) => {
                    s.host::<Objects>()?.log.debugger.get_or_init(|| debugger.clone());
                    s.host_mut::<World>()?.insert_resource(ScriptDebugger(debugger));
                }
                Err(error) => crate::log::error(format_args!("the debugger is off: {error}")),
            }
            Ok(())
        })
    }
}
