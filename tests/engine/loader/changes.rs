//! Disabling, enabling and reloading, the host's API, and saves.

use super::{Game, manifest, optional};
use lua_safe::engine::{Engine, ModStatus};
use lua_safe::{Budget, ErrorKind, Nil, Result, Scope};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `needs` needs `base`, and `likes` has it as an optional dependency. Each says when it starts and stops.
fn family() -> Game {
    let mut game = Game::new();
    for (name, dependencies) in
        [("base", ""), ("likes", &*optional("base")), ("needs", "base = '1'"), ("other", "")]
    {
        let init = format!(
            "say('+{name}' .. (mods.base or ''))
             Thing = ScriptObject() function Thing:Stop() say '-{name}' end
             CreateScriptObject('Thing') return 1"
        );
        game.add(name, dependencies, &init);
    }
    game.load();
    assert_eq!(game.said(), "+base +likes1 +needs1 +other");
    game
}

#[test]
fn disabling_stops_dependents_first_and_enabling_brings_them_back() -> Result<()> {
    let mut game = family();
    game.mods.disable(&mut game.lua.scope(), "base")?;
    assert_eq!((game.said(), game.blamed()), ("-needs -likes -base +likes".into(), "needs".into()));
    assert_eq!(game.status("base"), ModStatus::Disabled);
    game.assert_left_out("needs", "it needs 'base' 1, which is disabled");
    assert_eq!(game.mods.reload(&mut game.lua.scope(), "base")?, ModStatus::Disabled);
    game.load();
    assert_eq!(game.said(), "");

    for said in ["+base -likes +likes1 +needs1", ""] {
        assert_eq!(game.mods.enable(&mut game.lua.scope(), "base")?, ModStatus::Running);
        assert_eq!(game.said(), said);
    }
    let error = game.mods.disable(&mut game.lua.scope(), "none").unwrap_err();
    assert_eq!(error.to_string(), "there is no mod 'none'");
    Ok(())
}

#[test]
fn uninstalling_a_loaded_mod_disables_it() -> Result<()> {
    let mut game = family();
    let environment = game.mods.get("base").unwrap().environment().unwrap();
    game.engine.uninstall(&mut game.lua.scope(), &environment)?;
    assert_eq!(game.said(), "-needs -likes -base +likes");
    assert_eq!(game.status("base"), ModStatus::Disabled);
    Ok(())
}

#[test]
fn a_reload_reads_the_files_and_the_manifest_again_and_recovers_from_bad_ones() -> Result<()> {
    let mut game = family();
    let (base, reload) = (game.mods.get("base").unwrap(), |game: &mut Game| {
        game.mods.reload(&mut game.lua.scope(), "base").unwrap()
    });
    game.write("base/init.lua", "return 2");
    assert_eq!(reload(&mut game), ModStatus::Running);
    assert_eq!(game.said(), "-needs -likes -base +likes2 +needs2");
    for (file, text, part) in
        [("base/init.lua", "error('typo')", "typo"), ("base/mod.toml", "name = ", "mod.toml:1:")]
    {
        game.write(file, text);
        assert_eq!(reload(&mut game), base.status());
        game.assert_left_out("base", part);
    }
    assert_eq!(game.said(), "-needs -likes +likes");
    game.add("base", "", "return 3");
    game.write("base/mod.toml", manifest("base", "").replace("1.0.0", "1.1.0"));
    assert_eq!((reload(&mut game), base.version()), (ModStatus::Running, Some("1.1.0".into())));
    assert_eq!(game.said(), "-likes +likes3 +needs3");
    std::fs::remove_dir_all(game.path("base"))?;
    assert_eq!(reload(&mut game), ModStatus::LeftOut("its files are gone".into()));
    game.assert_left_out("needs", "which is missing");
    Ok(())
}

#[test]
fn a_mod_that_is_disabled_after_a_scan_never_runs_also_in_its_next_version() -> Result<()> {
    let (mut game, second) = (Game::new(), Game::new());
    game.add_all(&[("a", "far = '1'"), ("b", ""), ("c", "")]);
    second.add_all(&[("far", "")]);
    game.mods.scan(&mut game.lua.scope(), &game.folder)?;
    game.mods.scan(&mut game.lua.scope(), &second.folder)?;
    for name in ["b", "c"] {
        game.mods.disable(&mut game.lua.scope(), name)?;
    }
    assert_eq!((game.said(), game.status("a")), ("".into(), ModStatus::Found));
    std::fs::rename(game.path("b"), game.path("b-2"))?;
    game.load();
    assert_eq!((game.said(), game.blamed()), ("far a".into(), "".into()));
    assert_eq!(
        game.mods.list().iter().map(|it| it.name()).collect::<Vec<_>>(),
        ["a", "b", "c", "far"]
    );
    Ok(())
}

#[test]
fn a_failed_mod_is_not_run_again_for_a_change_of_another() -> Result<()> {
    let mut game = Game::new();
    game.add("bad", "", "say 'bad' error('no')");
    game.add_all(&[("other", "")]);
    game.load();
    game.mods.reload(&mut game.lua.scope(), "other")?;
    assert_eq!((game.said(), game.blamed()), ("bad other other".into(), "bad".into()));
    Ok(())
}

#[test]
fn reloads_do_not_add_up_in_memory_while_the_host_holds_the_mod() -> Result<()> {
    let mut game = Game::new();
    game.add("a", "", "local big = ('x'):rep(1e6) .. math.random() Hooks:Add('Update', 1, function() return big end) return { big }");
    let before = game.memory_used();
    game.load();
    let held = game.mods.list();
    for _ in 0..20 {
        game.mods.reload(&mut game.lua.scope(), "a")?;
    }
    game.mods.disable(&mut game.lua.scope(), "a")?;
    assert!(game.memory_used() < before + 500_000);
    assert!(held[0].environment().is_none() && held[0].exports().is_none());
    Ok(())
}

#[test]
fn the_host_chooses_each_mods_api_before_every_run() -> Result<()> {
    let mut game = Game::new();
    game.add("admin", "", "assert(kick() == 7 and GetFile)");
    game.add("banned", "", "");
    game.add("guest", "", "assert(not kick and not GetFile)");
    game.mods.set_api(|s, it, globals| match it.name().as_str() {
        "admin" => s.register_in(globals, "kick", || 7),
        "banned" => Err("the server does not allow it".into()),
        _ => s.set(globals, "GetFile", Nil),
    });
    game.load();
    assert_eq!(game.mods.reload(&mut game.lua.scope(), "admin")?, ModStatus::Running);
    assert_eq!(game.blamed(), "banned");
    game.assert_left_out("banned", "does not allow it");
    Ok(())
}

#[test]
fn a_script_can_have_mods_changed_in_a_frame_but_not_while_one_starts() {
    let mut game = Game::new();
    game.mods.set_api(|s, _, globals| {
        s.register_in(globals, "reload", |s: &mut Scope, name: &str| {
            Engine::of(s)?.mods().reload(s, name).map(drop)
        })
    });
    game.add("a", "", "Hooks:Add('Update', 1, function() reload 'b' end)");
    game.add("b", "", "Hooks:Add('Update', 1, function() end) return {}");
    game.add("c", "", "reload 'b'");
    game.load();
    game.assert_left_out("c", "while one is starting or stopping");
    let first = game.mods.get("b").unwrap().owner();
    game.step();
    assert_ne!(game.mods.get("b").unwrap().owner(), first);
    assert_eq!((game.status("b"), game.blamed()), (ModStatus::Running, "c".into()));
}

#[test]
fn a_load_that_an_interrupt_or_a_panic_has_ended_can_be_repeated() {
    for panics in [false, true] {
        let mut game = Game::new();
        let interrupter = game.lua.scope().interrupter();
        game.mods.set_api(move |s, _, globals| {
            let interrupter = interrupter.clone();
            s.register_in(globals, "stop", move || {
                assert!(!panics, "the host's bug");
                interrupter.interrupt();
            })
        });
        game.add("a", "", "Hooks:Add('Update', 1, error) stop() while true do end");
        let ended =
            catch_unwind(AssertUnwindSafe(|| game.mods.load(&mut game.lua.scope(), &game.folder)));
        assert_eq!(
            ended.ok().map(|it| it.unwrap_err().kind()),
            (!panics).then_some(ErrorKind::Interrupted)
        );
        game.add("a", "", "");
        game.load();
        game.step();
        assert_eq!((game.status("a"), game.blamed()), (ModStatus::Running, "".into()));
    }
}

#[test]
fn a_stop_that_spins_does_not_keep_a_mod_from_being_disabled() -> Result<()> {
    for is_shared in [false, true] {
        let mut game = Game::new();
        let init = "Thing = ScriptObject() function Thing:Stop() while true do end end
                    for _ = 1, 20 do CreateScriptObject('Thing') end";
        game.add("a", "", init);
        game.load();
        let (s, budget) = (&mut *game.lua.scope(), Budget::Work(500_000));
        if is_shared {
            s.set_budget(budget)
        } else {
            game.mods.set_budget(s, budget)?
        }
        game.mods.disable(s, "a")?;
        assert!(game.engine.objects().list(s)?.is_empty());
        assert_eq!(game.failures.try_recv().unwrap().mod_name(), Some("a"));
    }
    Ok(())
}

#[test]
fn saves_know_mods_by_name() -> Result<()> {
    let class = |name| {
        format!(
            "Purse = ScriptObject() function Purse:ApplyAttributes() say('{name}' .. self.coins) end\n"
        )
    };
    let mut game = Game::new();
    game.add("a", "", &(class("a") + "CreateScriptObject('Purse').coins = 1"));
    game.add("b", "", &(class("b") + "CreateScriptObject('Purse').coins = 2"));
    game.load();
    let save = game.engine.saves().save(&mut game.lua.scope(), b"")?;

    let mut game = Game::new();
    game.add("a", "b = '1'", &class("a"));
    game.add("b", "", &class("b"));
    game.load();
    game.mods.reload(&mut game.lua.scope(), "b")?;
    game.engine.saves().restore(&mut game.lua.scope(), &save)?;
    assert_eq!(game.said(), "a1 b2");

    let mut game = Game::new();
    game.add("b", "", &class("b"));
    game.load();
    let error = game.engine.saves().restore(&mut game.lua.scope(), &save).unwrap_err();
    assert!(error.to_string().contains("'a'"), "{error}");
    Ok(())
}

#[test]
fn the_reloader_updates_a_mod_and_its_exports_in_place() -> Result<()> {
    let mut game = Game::new();
    let reloader = game.engine.enable_reload(&mut game.lua.scope())?;
    let init = "local n, M = 0, {} function M.next() n = n + 1 return 'old' .. n end return M";
    game.add("base", "", init);
    game.add("user", "base = '1'", "Hooks:Add('Update', 1, function() say(mods.base.next()) end)");
    game.load();
    game.step();
    game.write("base/init.lua", init.replace("old", "new"));
    assert_eq!(reloader.reload_changed(&mut game.lua.scope())?.len(), 1);
    game.step();
    assert_eq!((game.said(), game.blamed()), ("old1 new2".into(), "".into()));
    Ok(())
}
