//! `peer look-up|keep|shared`: bevy_mod_scripting, with a Lua state for each entity, or one for all.

use bevy_app::{PluginGroup, Update};
use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_mod_scripting::core::script::ContextPolicy;
use bevy_mod_scripting::prelude::*;

callback_labels!(OnUpdate => "on_update");

fn send_update(mut messages: MessageWriter<ScriptCallbackMessage>) {
    let dt = ScriptValue::Float(bevy_benchmark::STEP);
    messages.write(ScriptCallbackMessage::new_for_all_scripts(OnUpdate, vec![dt]));
}

fn main() {
    let look_up = include_str!("../../scripts/peer_look_up.lua");
    let (text, policy) = match std::env::args().nth(1).as_deref() {
        Some("look-up") => (look_up, ContextPolicy::default()),
        Some("keep") => (include_str!("../../scripts/peer_keep.lua"), ContextPolicy::default()),
        Some("shared") => (look_up, ContextPolicy::shared()),
        _ => panic!("expected look-up, keep or shared"),
    };
    let mut app = bevy_benchmark::app();
    app.add_plugins(BMSPlugin.set(LuaScriptingPlugin::default().set_context_policy(policy)));
    app.add_systems(Update, (send_update, event_handler::<OnUpdate, LuaScriptingPlugin>).chain());
    let mut assets = app.world_mut().resource_mut::<Assets<ScriptAsset>>();
    let handle = assets.add(ScriptAsset::new(text).with_language(Language::Lua));
    bevy_benchmark::measure(app, ScriptComponent::new(vec![handle]), 4);
}
