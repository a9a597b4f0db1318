//! Reloads of mods, which gain no rights by them.

use super::*;

#[test]
fn a_mods_top_level_is_merged_and_gains_no_rights_in_a_reload() {
    let text = "orc = world:spawn { Health = { now = 3 } }\norc.Health.now = 5\n";
    let mut game = Game::with_mod(Access::new().write::<Health>().spawn(), text);
    let reload = |game: &mut Game, text: &str| {
        game.write("mods/m/init.lua", text);
        Scripts::scope(game.world(), |s| Engine::of(s)?.enable_reload(s)?.reload_changed(s))
            .unwrap();
        game.errors()
    };
    game.in_mod("orc.Health.now = 1").unwrap();
    assert!(reload(&mut game, &format!("{text}version = 2")).is_empty());
    game.in_mod("assert(version == 2 and orc.Health.now == 1)").unwrap();
    assert!(reload(&mut game, &format!("{text}world.Score = 2"))[0].text.contains("Score"));
    assert!(reload(&mut game, &text.replace('5', "6")).is_empty());
    game.in_mod("assert(orc.Health.now == 6)").unwrap();
    assert_eq!(game.world().resource::<Score>().0, 0);
}

#[test]
fn a_mods_edit_of_its_script_does_not_run_as_the_game() {
    let text = "orc = world:spawn { Script = 'a.lua' }";
    let mut game = Game::with_mod(Access::new().write::<Script>().spawn(), text);
    game.run("for orc in world:query 'Script' do orc.Script = 'tamed.lua' end");
    game.write("mods/m/init.lua", &text.replace("a.lua", "b.lua"));
    Scripts::scope(game.world(), |s| Engine::of(s)?.enable_reload(s)?.reload_changed(s)).unwrap();
    game.in_mod("assert(orc.Script.file == 'b.lua' and orc.Script.mod_name == 'm')").unwrap();
}

fn reload_mod(game: &mut Game, text: &str) -> Vec<lua_safe_bevy::ScriptError> {
    game.write("mods/m/init.lua", text);
    Scripts::scope(game.world(), |s| Engine::of(s)?.enable_reload(s)?.reload_changed(s)).unwrap();
    game.errors()
}

#[test]
fn bytes_do_not_let_a_mod_undo_a_write_that_it_may_no_longer_make() {
    let (text, access) = ("world.Score = 5", Access::new().write::<Score>());
    let mut game = Game::with_mod(access.clone(), text);
    let bytes = Scripts::write_snapshot(game.world(), &[]).unwrap();
    for (access, score) in [(access, 0), (Access::new().read::<Score>(), 5)] {
        let mut later = Game::with_mod(access, "");
        later.world().insert_resource(Score(5));
        Scripts::read_snapshot(later.world(), &bytes, None).unwrap();
        assert!(reload_mod(&mut later, "version = 2").is_empty());
        later.in_mod("assert(version == 2)").unwrap();
        assert_eq!(later.world().resource::<Score>().0, score);
    }
}

#[test]
fn a_mods_unchanged_line_reloads_after_the_game_has_replaced_the_script() {
    for line in ["orc.Script = 'a.lua'", "orc.Script = nil"] {
        let text = format!("orc = world:spawn {{ Health = {{ now = 1 }} }}\n{line}\n");
        let access = Access::new().write::<Script>().write::<Health>().spawn();
        let plugin = LuaPlugin::default().mod_access(move |_| access.clone());
        let script = ("mods/m/a.lua", "return ScriptObject()");
        let mut game = Game::with(plugin, false, &[MANIFEST, ("mods/m/init.lua", &text), script]);
        game.run("for it in world:query 'Health' do orc, it.Script = it, 'tamed.lua' end");
        let errors = reload_mod(&mut game, &format!("{text}version = 2"));
        assert!(errors.is_empty(), "{errors:#?}");
        game.in_mod("assert(version == 2)").unwrap();
        let errors = reload_mod(&mut game, &format!("{text}orc.Script = 'b.lua'"));
        assert!(errors[0].text.contains("not its own"));
        game.run("assert(orc.Script.file == 'tamed.lua')");
    }
}

#[test]
fn a_mod_cannot_replace_the_games_script_by_deleting_a_line() {
    let mut game = Game::with_mod(Access::new().write::<Script>().read::<Enemy>(), "");
    game.run("orc = world:spawn { Enemy = true }");
    let text = "for it in world:query 'Enemy' do it.Script = 'a.lua' it.Script = 'b.lua' end";
    assert!(reload_mod(&mut game, text).is_empty());
    game.run("assert(orc.Script.file == 'b.lua') orc.Script = 'tamed.lua'");
    assert!(reload_mod(&mut game, &text.replace("it.Script = 'b.lua'", "")).is_empty());
    game.run("assert(orc.Script.file == 'tamed.lua')");
}
