//! A mod's code and data come from the snapshot. Its grants, limits and files come from the host.

use super::{Game, write_mod};
use lua_safe::engine::ModStatus;
use lua_safe::{Budget, ErrorKind, Nil, Result};
use tempfile::TempDir;

const BANK: &str = "local gold = 0
    Hooks:Add('Update', 1, function() gold = gold + 1 end)
    Vault = ScriptObject() function Vault:Stop() print('vault shuts') end CreateScriptObject('Vault')
    return { gold = function() return gold end }";
const SHOP: &str = "runProcess(function()
      waitFrames(2) print(season(), mods.bank.gold())
      waitFrames(1) print(select(2, pcall(require, 'prices')), bonus)
    end)";

/// A game after one frame, and its folder of mods.
fn played() -> (Game, TempDir) {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    write_mod(folder.path(), "bank", "", BANK);
    write_mod(folder.path(), "shop", "bank = '1'", SHOP);
    write_mod(folder.path(), "broken", "", "print('broken runs') error('no', 0)");
    write_mod(folder.path(), "off", "", "print('off runs')");
    std::fs::write(folder.path().join("shop/prices.lua"), "return 'cheap'").unwrap();
    game.engine.mods().scan(&mut game.lua.scope(), &folder).unwrap();
    game.engine.mods().disable(&mut game.lua.scope(), "off").unwrap();
    game.load_mods(folder.path());
    game.play(1);
    (game, folder)
}

fn statuses(game: &Game) -> String {
    let all = game.engine.mods().list();
    all.iter().map(|it| format!("{} {}", it.name(), it.status())).collect::<Vec<_>>().join(", ")
}

const STATUSES: &str = "bank running, broken left out: no, off disabled, shop running";

#[test]
fn mods_go_on_without_their_files() -> Result<()> {
    let mut game = played().0.moved();
    assert_eq!((statuses(&game).as_str(), game.play(1).as_str()), (STATUSES, "winter 1"));
    assert!(game.play(1).starts_with("module 'prices' not found"));
    let shop = game.engine.mods().get("shop").unwrap();
    assert_eq!(
        (shop.version().unwrap().as_str(), shop.dependencies()),
        ("1.0.0", vec!["bank".into()])
    );

    game.engine.mods().disable(&mut game.lua.scope(), "bank")?;
    assert!(game.play(0).starts_with("vault shuts") && !shop.is_running());
    Ok(())
}

#[test]
fn changed_files_serve_only_what_is_yet_to_be_loaded() -> Result<()> {
    let (mut first, folder) = played();
    let snapshot = first.write();
    write_mod(
        folder.path(),
        "bank",
        "",
        "print('new bank') return { gold = function() return 99 end }",
    );
    write_mod(folder.path(), "new", "", "print('new runs')");
    for scans_first in [true, false] {
        let mut game = Game::new();
        let mods = game.engine.mods();
        if scans_first {
            mods.scan(&mut game.lua.scope(), &folder)?;
        }
        game.read(&snapshot)?;
        if !scans_first {
            mods.scan(&mut game.lua.scope(), &folder)?;
        }
        assert_eq!(game.play(2), "winter 1 | cheap nil");
        let status = |name| mods.get(name).unwrap().status();
        assert_eq!((status("new"), status("off")), (ModStatus::Found, ModStatus::Disabled));
        assert_eq!(mods.reload(&mut game.lua.scope(), "bank")?, ModStatus::Running);
        assert_eq!(game.play(2), "vault shuts | new bank | winter 99");
    }
    Ok(())
}

#[test]
fn loading_ends_the_mods_that_run_without_running_their_code() -> Result<()> {
    let (mut game, _folder) = played();
    let (snapshot, shop) = (game.write(), game.engine.mods().get("shop").unwrap());
    game.play(1);
    game.read(&snapshot)?;
    assert_eq!(
        (statuses(&game).as_str(), game.play(2).as_str()),
        (STATUSES, "winter 1 | cheap nil")
    );
    assert!(shop.is_running());

    game.read(&Game::new().write())?;
    assert_eq!((shop.status(), game.play(3).as_str()), (ModStatus::Found, ""));
    Ok(())
}

#[test]
fn what_a_mod_is_granted_comes_from_the_loading_host() -> Result<()> {
    let snapshot = played().0.write();
    let mut game = Game::new();
    game.engine.mods().set_api(|s, _, globals| {
        s.register_in(globals, "season", || "summer")?;
        s.set(globals, "bonus", 5)
    });
    game.read(&snapshot)?;
    let output = game.play(2);
    assert!(output.starts_with("summer 1") && output.ends_with(" 5"), "{output}");

    for taken in ["season", "SendEvent", "CreateScriptObject", "os", "waitFrames"] {
        let (mut game, _folder) = played();
        game.engine.mods().set_api(move |s, _, globals| {
            s.register_in(globals, "season", || "summer")?;
            s.set(globals, taken, Nil)
        });
        let error = game.read(&snapshot).unwrap_err();
        assert!(error.to_string().contains(taken), "{taken}: {error}");
        assert_eq!((statuses(&game).as_str(), game.play(1).as_str()), (STATUSES, "winter 1"));
    }
    Ok(())
}

#[test]
fn a_mods_limits_come_from_the_loading_host() -> Result<()> {
    let (mut first, folder) = (Game::new(), tempfile::tempdir().unwrap());
    let init =
        "hoard = ('x'):rep(2e6) Hooks:Add('Update', 1, function() for _ = 1, 1e5 do end end)";
    write_mod(folder.path(), "hog", "", init);
    first.load_mods(folder.path());
    let snapshot = first.write();

    let mut game = Game::new();
    let mods = game.engine.mods();
    mods.set_memory_limit(&mut game.lua.scope(), 1 << 20)?;
    assert_eq!(game.read(&snapshot).unwrap_err().kind(), ErrorKind::Memory);
    assert!(mods.list().is_empty());

    mods.set_memory_limit(&mut game.lua.scope(), 4 << 20)?;
    mods.set_budget(&mut game.lua.scope(), Budget::Work(10_000))?;
    game.read(&snapshot)?;
    assert!(mods.get("hog").unwrap().memory_used(&game.lua.scope()) > 2_000_000);
    let output = game.play(1);
    assert!(output.contains("(mod 'hog')") && output.contains("time limit"), "{output}");
    Ok(())
}

#[test]
fn what_is_left_of_a_mod_that_has_stopped_stays_stopped() -> Result<()> {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    let init = "Imp = ScriptObject() return { Imp = Imp, poke = function() end, hooks = Hooks, make = CreateScriptObject }";
    write_mod(folder.path(), "imp", "", init);
    game.load_mods(folder.path());
    game.lua.scope().set_global("imp", game.engine.mods().get("imp").unwrap().exports())?;
    game.engine.mods().disable(&mut game.lua.scope(), "imp")?;
    let probe = "print(pcall(imp.poke))
        imp.hooks:Add('Update', 1, print) Hooks:Call('Update', 'shared')
        local made = CreateScriptObject('imp.Imp') print(pcall(made.runProcess, made, print))";
    let mut moved = game.moved();
    game.run(probe);
    moved.run(probe);
    let expected = game.play(0);
    assert!(
        expected.contains("mod 'imp'") && expected.contains("has been destroyed"),
        "{expected}"
    );
    assert_eq!(moved.play(0), expected);
    moved.run("assert(not pcall(imp.make, 'Imp'))");
    Ok(())
}

#[test]
fn an_environment_that_the_host_makes_itself_is_found_by_its_owners_name() -> Result<()> {
    let set_up = || {
        let mut game = Game::new();
        let mut s = game.lua.scope();
        let globals = s.create_environment()?;
        let owner = s.create_owner(globals)?;
        s.set_owner_name(owner, "console")?;
        game.engine.install(&mut s, globals)?;
        let globals = s.keep(globals)?;
        drop(s);
        Ok::<_, lua_safe::Error>((game, globals))
    };
    let (mut first, globals) = set_up()?;
    let code = "word = 'own' Hooks:Add('Update', 1, function() print(word) end)";
    first.lua.scope().run(lua_safe::Chunk::new(code).environment(&globals))?;
    let snapshot = first.write();
    assert!(Game::new().read(&snapshot).unwrap_err().to_string().contains("console"));

    let (mut game, globals) = set_up()?;
    game.read(&snapshot)?;
    assert_eq!(game.play(1), "own");
    game.engine.uninstall(&mut game.lua.scope(), &globals)?;
    assert_eq!(game.play(1), "");
    Ok(())
}

#[test]
fn reloading_brings_a_saved_mod_up_to_its_patched_files() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let init = "local n = 0 Hooks:Add('Update', 1, function() n = n + 1 print('old', n) end)";
    write_mod(folder.path(), "bell", "", init);
    let mut first = Game::new();
    first.engine.enable_reload(&mut first.lua.scope())?;
    first.load_mods(folder.path());
    assert_eq!(first.play(1), "old 1");
    let snapshot = first.write();

    write_mod(folder.path(), "bell", "", &init.replace("old", "patched"));
    let mut game = Game::new();
    let reloader = game.engine.enable_reload(&mut game.lua.scope())?;
    game.engine.mods().scan(&mut game.lua.scope(), &folder)?;
    game.read(&snapshot)?;
    assert_eq!(game.play(1), "old 2");
    reloader.reload_changed(&mut game.lua.scope())?;
    assert_eq!(game.play(1), "patched 3");
    Ok(())
}

#[test]
fn the_game_can_hold_the_globals_of_a_mod_that_has_stopped() -> Result<()> {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    write_mod(folder.path(), "imp", "", "gold = 7 function poke() end return _G");
    game.load_mods(folder.path());
    game.lua.scope().set_global("imp", game.engine.mods().get("imp").unwrap().exports())?;
    game.engine.mods().disable(&mut game.lua.scope(), "imp")?;
    let probe = "print(imp.gold, imp._G == imp, imp, pcall(imp.poke))
        print(pcall(setfenv(function() return gold end, imp)))";
    let mut moved = game.moved().moved();
    let bytes = moved.write();
    moved.read(&bytes)?;
    game.run(probe);
    moved.run(probe);
    let expected = game.play(0);
    assert!(expected.starts_with("7 true") && expected.contains("mod 'imp'"), "{expected}");
    assert_eq!(moved.play(0), expected);
    Ok(())
}

#[test]
fn a_callback_that_is_switched_off_stays_so() -> Result<()> {
    let library = "local api = {} Hooks:Add('Update', 1, function() api.callback() print('on') end) return api";
    let spinner = "local function spin() while true do end end function mods.library.callback() return spin() end";
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    write_mod(folder.path(), "library", "", library);
    write_mod(folder.path(), "spinner", "library = '1'", spinner);
    game.load_mods(folder.path());
    let run_away = |game: &mut Game| {
        let spinner = game.engine.mods().get("spinner").unwrap();
        game.lua.scope().set_budget_of(spinner.owner().unwrap(), Budget::Work(100_000))?;
        assert!(game.play(1).contains("switched off"));
        Result::<()>::Ok(())
    };
    // After a tail call it takes a second time to find the function.
    run_away(&mut game)?;
    let mut game = game.moved();
    let before = game.lua.snapshot()?;
    run_away(&mut game)?;
    game.lua.restore(&before)?;
    run_away(&mut game)?;
    assert_eq!(game.moved().play(2), "on | on");
    Ok(())
}
