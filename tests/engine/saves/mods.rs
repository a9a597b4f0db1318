//! Mods that the host loads itself. `loader/storage.rs` has those of a folder.

use super::{Game, assert_fails};
use lua_safe::{Local, Owned, Table};

fn class(owner: &str) -> String {
    format!(
        "Point = {{}} Point.__index = Point function Point:whose() return '{owner}' end
         local Hidden = {{}} Hidden.__index = Hidden Hidden.whose = Point.whose NameClass('Hidden', Hidden)
         storage.point, storage.hidden = setmetatable({{}}, Point), setmetatable({{}}, Hidden)
         function check() note(storage.point:whose() .. ' ' .. storage.hidden:whose()) end"
    )
}

/// Gives a mod one of the game's globals, or gives the game one of a mod's.
fn give(game: &mut Game, name: &str, from: &Owned<Table>, to: &Owned<Table>) {
    let s = &mut *game.lua.scope();
    let value: Local = s.get(from, name).unwrap();
    s.set(to, name, value).unwrap();
}

fn globals(game: &mut Game) -> Owned<Table> {
    game.lua.scope().global("_G").unwrap()
}

#[test]
fn the_same_name_means_each_owners_own_class() {
    let mut game = Game::new(&class("game"));
    let mods = ["a", "b"].map(|name| game.add_mod(name, &class(name)));
    game.save_and_restore();
    game.run("check()");
    mods.iter().for_each(|it| game.run_in(it, "check()"));
    assert_eq!(game.log(), "game game, a a, b b");

    let save = game.save().unwrap();
    game.run_in(&mods[0], "Point = nil");
    assert_fails(game.restore(&save), "no class 'Point'");
}

#[test]
fn a_mods_data_names_only_the_classes_that_the_mod_holds() {
    let mut game =
        Game::new("Key = { __index = {} } function key() return setmetatable({}, Key) end");
    let (globals, thief) = (globals(&mut game), game.add_mod("thief", ""));
    give(&mut game, "key", &globals, &thief);
    game.run_in(&thief, "storage.keys = { key() }");
    assert_fails(
        game.save(),
        "storage.keys[1] of mod 'thief' needs a class that only the game holds",
    );

    // What the game's data has too is the game's, and the mod is not shown its class.
    give(&mut game, "storage", &thief, &globals);
    game.save_and_restore();
    game.run_in(&thief, "assert(getmetatable(storage.keys[1]) == false)");

    game.run("storage = {}");
    give(&mut game, "Key", &globals, &thief);
    game.save_and_restore();
    game.run_in(&thief, "assert(getmetatable(storage.keys[1]) == Key)");
}

#[test]
fn an_edited_save_gives_a_mod_no_class_of_another() {
    let mut game = Game::new("");
    game.add_mod("bbbb", "Key = {} Key.__index = Key");
    let thief =
        game.add_mod("aaaa", "Key = {} Key.__index = Key storage.key = setmetatable({}, Key)");
    let mut save = game.save().unwrap();
    let at = save.windows(4).position(|bytes| bytes == b"aaaa").unwrap();
    save[at..at + 4].copy_from_slice(b"bbbb");
    game.restore(&super::reseal(save)).unwrap();
    game.run_in(&thief, "assert(storage.key == nil)");
    assert!(game.failures.take()[0].contains("names the class 'Key', which is not that mod's"));
}

#[test]
fn a_mod_cannot_get_into_the_private_tables_of_the_games_functions() {
    let guard = "local trusted = setmetatable({}, { __mode = 'k' })
                 function is_trusted(it, new) trusted[it] = new or trusted[it] return trusted[it] end";
    let mut game = Game::new(guard);
    let own = format!("{guard} Pass = {{ check = is_trusted }} Pass.__index = Pass");
    let (globals, thief) = (globals(&mut game), game.add_mod("thief", &own));
    game.run_in(&thief, "storage.pass = setmetatable({}, Pass) storage.pass:check(true)");
    let save = game.save().unwrap();
    give(&mut game, "is_trusted", &globals, &thief);
    game.run_in(&thief, "Pass.check = is_trusted");
    game.restore(&save).unwrap();
    game.run_in(&thief, "assert(storage.pass:check() == nil)");
}

#[test]
fn an_object_and_its_memory_stay_its_owners() {
    let mut game = Game::new("function spawn() return CreateScriptObject('Bag') end");
    let (globals, hoard) = (globals(&mut game), game.add_mod("hoard", ""));
    give(&mut game, "spawn", &globals, &hoard);
    game.run_in(&hoard, "spawn().text, storage.text = ('a'):rep(3e5), ('b'):rep(3e5)");
    let save = game.save().unwrap();

    let mut game = Game::new("");
    let hoard = game.add_mod("hoard", "");
    let owner = game.lua.scope().owner_of_environment(&hoard).unwrap().unwrap();
    game.lua.scope().set_memory_limit_of(owner, 400_000).unwrap();
    assert_fails(game.restore(&save), "not enough memory");
    game.lua.scope().set_memory_limit_of(owner, 900_000).unwrap();
    (0..2).for_each(|_| game.restore(&save).unwrap());
    game.run("collectgarbage()");
    assert!((600_000..900_000).contains(&game.lua.scope().memory_of(owner)));
    assert_eq!(game.lua.scope().memory_limit_of(owner), Some(900_000));
    game.engine.uninstall(&mut game.lua.scope(), &hoard).unwrap();
    assert_eq!(game.count(), 0);
}

#[test]
fn the_storage_of_a_mod_that_is_gone_passes_through_other_saves() {
    let script = "Point = {} Point.__index = Point function Point:x() return self[1] end";
    let mut first = Game::new("CreateScriptObject('Bag') CreateScriptObject('Bag')");
    let maps = first.add_mod("maps", script);
    first.run_in(
        &maps,
        "storage.at, storage.bags, storage.last = setmetatable({ 7 }, Point), all, all[2]",
    );

    let mut without = Game::new("");
    without.restore(&first.save().unwrap()).unwrap();
    without.run("all[1]:Destroy() all[2].name = 'second'");
    without.save_and_restore();
    let mut with = Game::new("");
    let maps_from_the_start = with.add_mod("maps", script);
    with.restore(&without.save().unwrap()).unwrap();
    let maps_later = without.add_mod("maps", script);

    let check = "assert(storage.at:x() == 7 and #storage.bags == 2 and storage.bags[1].name == nil)
                 assert(storage.bags[2] == all[1] and storage.last == all[1] and all[1].name == 'second')";
    with.run_in(&maps_from_the_start, check);
    without.run_in(&maps_later, check);
}

#[test]
fn storage_with_no_name_to_save_it_under_is_refused() {
    let mut game = Game::new("");
    let nameless = {
        let s = &mut *game.lua.scope();
        let environment = s.create_environment().unwrap();
        game.engine.install(s, environment).unwrap();
        s.keep(environment).unwrap()
    };
    game.save().unwrap();
    game.run_in(&nameless, "storage.score = 1");
    assert_fails(
        game.save(),
        "`storage` is in use in an environment that `add_environment` has not named",
    );
}
