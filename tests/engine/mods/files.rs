//! A mod with files of its own, and what the host does in it by name.

use super::add_mod;
use crate::support::GameFolder;
use crate::support::{said, with_engine};
use lua_safe::engine::{Embedded, Folder, Resources, ScriptFunction};
use lua_safe::{Chunk, Result, ToLua};

#[test]
fn a_mods_own_files_come_before_the_games() {
    with_engine("", |s, engine, _| {
        let base =
            Embedded::new().file("config.lua", "return 'base'")?.file("lib.lua", "return 'lib'")?;
        engine.resources().add(base.file("chest.lua", "error('the wrong chest')")?);
        let (own, environment) = (Resources::new(), add_mod(s, engine, "a")?);
        let chest = "Chest = ScriptObject() function Chest:Start() say('chest') end";
        own.add(Embedded::new().file("config.lua", "return 'own'")?.file("chest.lua", chest)?);
        own.install(s, &environment)?;
        engine.install(s, &environment)?;
        let script = "
            say(require 'config') say(require 'lib')
            say(GetFile('config.lua').size) say(GetFile('lib.lua').size)
            CreateScriptObject('chest.lua', 'Chest')";
        s.run(Chunk::new(script).environment(&environment))?;
        s.run("say(require 'config')")?;
        assert_eq!(said(s), "own lib 12 12 chest base");
        Ok(())
    });
}

#[test]
fn a_mods_own_files_reload_with_the_engines() -> Result<()> {
    let (mut game, engine) = GameFolder::with_engine(&[("mod/init.lua", "speed = 1")]);
    let own = Resources::new();
    own.add(Folder::new(game.path("mod"))?);
    let environment = add_mod(&mut game.lua.scope(), &engine, "a")?;
    own.install(&mut game.lua.scope(), &environment)?;
    own.run_in(&mut game.lua.scope(), &environment, "init.lua")?;
    let (mut other, other_engine) = GameFolder::with_engine(&[]);
    let theirs = add_mod(&mut other.lua.scope(), &other_engine, "b")?;
    own.install(&mut other.lua.scope(), &theirs)?;
    own.run_in(&mut game.lua.scope(), &environment, "init.lua")?;
    game.write("mod/init.lua", "speed = 2");
    assert_eq!(game.reload(), (1, vec![]));
    assert_eq!(game.lua.scope().get::<u8>(&environment, "speed")?, 2);
    Ok(())
}

#[test]
fn the_host_finds_a_mods_functions_and_the_mod_cannot_move_the_clock() {
    with_engine("", |s, engine, _| {
        let environment = add_mod(s, engine, "a")?;
        let script = "assert(not wakeUpWaitingThreads) function greet(whom) say(name .. whom) end";
        s.run(Chunk::new(script).environment(&environment))?;
        assert!(engine.tasks().start_global(s, "greet", "0")?.is_none());
        assert!(engine.tasks().start_global_in(s, &environment, "greet", "1")?.is_some());
        ScriptFunction::get_in(s, &environment, "greet")?.run(s, "2")?;
        assert_eq!(said(s), "a1 a2");
        Ok(())
    });
}

#[test]
fn event_data_can_be_made_of_a_struct_or_a_table() {
    #[derive(ToLua)]
    struct Alarm {
        level: u8,
    }
    let script = "SubscribeToEvent('Alarm', function(_, data) say(data.level:GetInt()) end)";
    with_engine(script, |s, engine, _| {
        engine.events().send(s, "Alarm", Alarm { level: 3 })?;
        s.run("SendEvent('Alarm', VariantMap { level = 4 })")?;
        assert_eq!(said(s), "3 4");
        assert!(s.run("VariantMap { handler = print }").is_err());
        Ok(())
    });
}
