//! Script files as assets: loading, `require`, errors and reloading.

use crate::game::*;
use bevy_asset::{AssetServer, Assets};
use lua_safe_bevy::prelude::*;
use lua_safe_bevy::{LuaScript, Scripts};
use std::io;
use std::sync::{Arc, Mutex};

const MAIN: &str = "local tuning = require 'ai.tuning'
local Main, count = ScriptObject(), 0
world:spawn { Enemy = true }
function Main:Update() count = count + 1; frames, seen = count, 'old ' .. tuning.speed end
return Main";

const FILES: &[(&str, &str)] = &[
    ("assets/main.lua", MAIN),
    ("assets/ai/tuning/init.lua", "return { speed = require('base').speed }"),
    ("assets/base.lua", "function again() return require 'ai.tuning' end return { speed = 1 }"),
    ("assets/level.txt", "cave"),
];

#[test]
fn a_script_starts_in_the_frame_of_its_spawn_with_what_it_requires() {
    let mut game = Game::new(FILES);
    game.world().spawn(Script::new("main.lua"));
    game.frames(1);
    game.run("assert(seen == 'old 1' and GetFile('level.txt'):ReadLine() == 'cave')");
    game.refuses("require 'nothing'", "no 'nothing.lua' in the assets");
    game.refuses("GetFile '../assets/level.txt'", "leads out");
}

#[test]
fn in_the_background_a_script_waits_for_what_it_requires() {
    let mut game = Game::with(LuaPlugin::default().load_in_background(), false, FILES);
    game.world().spawn(Script::new("main.lua"));
    game.wait_for("seen == 'old 1'");
    assert!(game.errors().is_empty());

    game.write("assets/extra.lua", "return 5");
    game.write("assets/main.lua", &MAIN.replace("tuning.speed", "require 'extra'"));
    game.world().resource::<AssetServer>().reload("main.lua");
    game.wait_for("seen == 'old 5'");
}

#[test]
fn a_handle_is_a_script_and_a_changed_asset_reloads() {
    let mut game = Game::new(FILES);
    let handle = game.world().resource::<AssetServer>().load::<LuaScript>("main.lua");
    game.world().spawn(Script::from(handle.clone()));
    game.wait_for("seen == 'old 1'");
    let new = LuaScript::new("main.lua", MAIN.replace("old", "new"));
    game.world().resource_mut::<Assets<LuaScript>>().insert(&handle, new).unwrap();
    game.frames(1);
    game.run("assert(seen == 'new 1')");
}

#[test]
fn bevys_watcher_reloads_scripts_and_modules_and_keeps_their_state() {
    let tuning = ("assets/ai/tuning.lua", "return { speed = 1 }");
    let mut game = Game::with(LuaPlugin::default(), true, &[FILES[0], tuning]);
    game.world().spawn(Script::new("main.lua"));
    game.frames(3);
    while game.world().resource::<Assets<LuaScript>>().len() < 2 {
        game.frames(1);
    }
    game.run("before = frames");
    game.write("assets/main.lua", &MAIN.replace("old", "new"));
    game.wait_for("seen == 'new 1'");
    game.run("assert(frames > before)");
    game.write(tuning.0, "return { speed = 2 }");
    game.wait_for("seen == 'new 2'");
    assert_eq!(game.world().query::<&Enemy>().iter(game.app.world()).count(), 1);
}

#[test]
fn a_script_that_has_failed_to_start_does_once_its_files_are_mended() {
    let files = [("assets/broken.lua", "Broken = = 1"), FILES[0]];
    let mut game = Game::with(LuaPlugin::default(), true, &files);
    for file in ["broken.lua", "main.lua", "late.lua"] {
        game.world().spawn(Script::new(file));
    }
    game.app.update();
    let errors: Vec<_> = game.errors().into_iter().map(|error| error.text).collect();
    for (error, words) in
        errors.iter().zip(["broken.lua:1:", "main.lua:1:", "'late.lua' not found"])
    {
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(errors.len(), 3);
    let text =
        |name| format!("{name} = ScriptObject() function {name}:Start() {name}.is_up = true end");
    game.write("assets/broken.lua", &text("Broken"));
    game.wait_for("Broken and Broken.is_up");
    game.write("assets/late.lua", &text("Late"));
    game.wait_for("Late and Late.is_up");
    game.write("assets/ai/tuning.lua", "return { speed = 3 }");
    game.wait_for("seen == 'old 3'");
}

#[test]
fn a_script_that_has_failed_for_a_passing_cause_is_tried_on_later_entities() {
    let text = "local bonus = world.Score + 1
                Shot = ScriptObject() function Shot:Start() world.Score = world.Score + bonus end";
    let mut game = Game::new(&[("assets/shot.lua", text)]);
    game.world().remove_resource::<Score>();
    (0..3).for_each(|_| _ = game.world().spawn(Script::new("shot.lua")));
    game.app.update();
    assert_eq!(game.errors().len(), 1);
    game.world().init_resource::<Score>();
    game.world().spawn(Script::new("shot.lua"));
    game.frames(1);
    assert_eq!(game.world().resource::<Score>().0, 1);
}

#[test]
fn a_file_does_not_get_the_global_class_of_another() {
    let orc = "Ai = ScriptObject() function Ai:Start() world.Score = world.Score + 1 end";
    let forgetful = "local Ai = ScriptObject()";
    let mut game = Game::new(&[("assets/orc/ai.lua", orc), ("assets/elf/ai.lua", forgetful)]);
    for file in ["orc/ai.lua", "elf/ai.lua", "orc//ai.lua"] {
        game.world().spawn(Script::new(file));
    }
    game.app.update();
    let [error] = &game.errors()[..] else { panic!("expected one error") };
    assert!(error.text.contains("'orc/ai.lua' and 'elf/ai.lua' would share the global class Ai"));
    assert_eq!(game.world().resource::<Score>().0, 2);
}

#[derive(Clone, Default)]
struct Captured(Arc<Mutex<Vec<u8>>>);

impl io::Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn errors_go_to_the_log_with_file_and_line() {
    let text = "Clumsy = ScriptObject()
                function Clumsy:Update()
                  print('about', 'to')
                  self.node.Health.now = 'none'
                end";
    let log = Captured::default();
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone()).finish();
    tracing::subscriber::set_global_default(subscriber).unwrap();

    let mut game = Game::new(&[("assets/ai/clumsy.lua", text), ("assets/empty.lua", "")]);
    let e = game.spawn("e", (Script::new("ai/clumsy.lua"), Health { now: 1 }));
    game.app.update();
    let [error] = &game.errors()[..] else { panic!("expected one error") };
    assert_eq!((error.file.as_deref(), error.line), (Some("ai/clumsy.lua"), Some(4)));
    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(log.contains("INFO lua: about\tto"), "{log}");
    let manual = include_str!("../../../docs/bevy.md");
    let shown = manual.lines().find(|line| line.starts_with("ERROR lua: in Update of Clumsy #1"));
    assert!(log.contains(shown.unwrap()), "{log}");
    assert!(Scripts::scope(game.world(), |s| Scripts::object(s, e)).unwrap().is_some());

    game.world().spawn(Script::new("empty.lua"));
    game.app.update();
    assert!(game.errors()[0].text.contains("no script object class 'Empty' in 'empty.lua'"));
}
