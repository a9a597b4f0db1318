//! The order of loading, `mods.NAME`, and what is left out.

use super::{Game, manifest, optional};
use lua_safe::Result;

#[test]
fn mods_load_after_their_dependencies_and_then_by_name() {
    let mut game = Game::new();
    game.add_all(&[("a", "y = '1'"), ("b", &optional("z")), ("c", &optional("none"))]);
    game.add_all(&[("x", ""), ("y", "x = '1'"), ("z", "")]);
    game.load();
    assert_eq!((game.said(), game.blamed()), ("c x y a z b".into(), "".into()));
}

#[test]
fn a_mod_gets_the_exports_of_its_own_dependencies_only() -> Result<()> {
    let mut game = Game::new();
    game.add("base", "", "return { twice = function(n) return 2 * n end }");
    game.add("my-lib", "base = '1'", "secret = 1 return mods.base.twice(21)");
    game.add("quiet", "", "");
    let init = "assert(mods.quiet == true and not (mods.base or mods.none or secret))
                say(tostring(mods['my-lib']))";
    game.add("user", &format!("my-lib = '1'\n{}{}", optional("quiet"), optional("none")), init);
    game.load();
    assert_eq!((game.said(), game.blamed()), ("42".into(), "".into()));
    let exports = game.mods.get("my-lib").unwrap().exports().unwrap();
    assert_eq!(game.lua.scope().read::<u8>(&exports)?, 42);
    game.lua.scope().run("assert(not mods and not secret)")
}

#[test]
fn a_missing_or_wrong_dependency_leaves_out_those_that_need_it() {
    let mut game = Game::new();
    game.add_all(&[("base", ""), ("lost", "none = '0.3'\nbase = '<1'"), ("new", "base = '1.2'")]);
    game.add_all(&[("picky", "base = { version = '2', optional = true }")]);
    game.add_all(&[("next", "new = '1'"), ("last", "next = '1'"), ("easy", &optional("new"))]);
    game.load();
    assert_eq!(
        (game.said(), game.blamed()),
        ("base easy".into(), "lost new next last picky".into())
    );
    game.assert_left_out("lost", "it needs 'none' 0.3, which is missing");
    game.assert_left_out("lost", "it needs 'base' <1, but found version 1.0.0");
    game.assert_left_out("new", "it needs 'base' 1.2, but found version 1.0.0");
    game.assert_left_out("last", "it needs 'next' 1, which is left out");
    game.assert_left_out("picky", "it works only with 'base' 2, but found version 1.0.0");
}

#[test]
fn a_cycle_leaves_out_its_members_unless_a_link_of_it_is_optional() {
    let mut game = Game::new();
    game.add_all(&[("a", "b = '1'"), ("b", "c = '1'"), ("c", "b = '1'"), ("d", &optional("b"))]);
    game.add_all(&[("me", "me = '1'"), ("o", &optional("q")), ("p", "q = '1'")]);
    game.add("q", &optional("p"), "assert(not mods.p) say 'q'");
    game.load();
    assert_eq!((game.said(), game.blamed()), ("d q o p".into(), "b a c me".into()));
    game.assert_left_out("a", "it needs 'b' 1, which is left out");
    game.assert_left_out("c", "cycle: b -> c -> b");
    game.assert_left_out("me", "cycle: me -> me");
}

#[test]
fn a_name_that_is_used_twice_leaves_out_both_until_one_is_removed() {
    let mut game = Game::new();
    game.add_all(&[("a", ""), ("fine", ""), ("user", "a = '1'")]);
    game.write("copy/mod.toml", manifest("a", "").replace("1.0.0", "1.1.0"));
    game.write("copy/init.lua", "say 'copy'");
    game.load();
    assert_eq!(game.said(), "fine");
    game.assert_left_out("a", "a (1.0.0) and ");
    game.assert_left_out("a", "copy (1.1.0)");
    game.assert_left_out("user", "which is left out");
    std::fs::remove_dir_all(game.path("a")).unwrap();
    game.load();
    assert_eq!(game.said(), "copy user");
    game.add_all(&[("a", "")]);
    game.load();
    assert_eq!(
        (game.said(), game.mods.get("a").unwrap().version()),
        ("".into(), Some("1.1.0".into()))
    );
}

#[test]
fn a_failed_init_leaves_nothing_behind() -> Result<()> {
    for ending in ["error('no')", "error({ function() return big end })", "require 'broken'"] {
        let mut game = Game::new();
        game.add("base", "", "return {}");
        game.load();
        let before = game.memory_used();
        let init = "big = ('x'):rep(2e6)
            function mods.base.planted() say 'planted' end
            Hooks:Add('Update', 1, function() say 'hook' end)
            SubscribeToEvent('Update', function() say 'event' end)
            runProcess(function() waitSeconds(0) say 'task' end)
            Thing = ScriptObject() function Thing:Update() say 'object' end
            CreateScriptObject('Thing')";
        game.add("bad", "base = '1'", &format!("{init} {ending}"));
        game.write("bad/broken.lua", "end");
        game.add_all(&[("user", "bad = '1'")]);
        game.load();
        game.step();
        assert_eq!((game.said(), game.blamed()), ("".into(), "bad user".into()));
        assert!(game.memory_used() < before + 500_000, "{ending}");
        let s = &mut *game.lua.scope();
        assert_eq!((game.engine.tasks().count(), game.engine.objects().list(s)?.len()), (0, 0));
        s.set_global("base", game.mods.get("base").unwrap().exports())?;
        let error = s.run("base.planted()").unwrap_err();
        assert!(error.to_string().contains("mod 'bad'"), "{error}");
    }
    Ok(())
}
