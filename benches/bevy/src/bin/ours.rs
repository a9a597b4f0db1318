//! `ours look-up|keep`

use bevy_asset::Assets;
use lua_safe_bevy::{LuaPlugin, LuaScript, Script};

fn main() {
    let text = match std::env::args().nth(1).as_deref() {
        Some("look-up") => include_str!("../../scripts/ours_look_up.lua"),
        Some("keep") => include_str!("../../scripts/ours_keep.lua"),
        _ => panic!("expected look-up or keep"),
    };
    let mut app = bevy_benchmark::app();
    app.add_plugins(LuaPlugin::default());
    let mut assets = app.world_mut().resource_mut::<Assets<LuaScript>>();
    let script = Script::from(assets.add(LuaScript::new("mover.lua", text)));
    bevy_benchmark::measure(app, script, 40);
}
