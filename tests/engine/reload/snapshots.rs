//! The records for reloading in snapshots, in memory and as bytes.

use crate::support::GameFolder;
use lua_safe::Lua;

const MAIN: &str = "local class, score, bonus = require 'class', 0, 100
    Orc = class()  Orc.speed = 1  list = { { hp = 1 } }  luck = math.random(1000)
    function add() score = score + 1 return score end
    function counter() return function() return 1 end end";
const CLASS: &str = "return function() local c = {} c.__index = c return c end";
const PLAY: &str = "add() orc, held, made, luck = setmetatable({}, Orc), add, counter(), 0
    table.insert(list, 1, 'played')";
const STATE: &str = "return table.concat({ orc.speed, held(), made(), list[2].hp, luck }, ' ')";

fn played() -> GameFolder {
    let mut game = GameFolder::started(&[("main.lua", MAIN), ("class.lua", CLASS)]);
    game.check(PLAY);
    game
}

fn patched() -> String {
    MAIN.replace("= 1", "= 2").replace("+ 1", "+ bonus").replace("return 1", "return bonus")
}

fn state(game: &mut GameFolder) -> String {
    game.lua.scope().eval(STATE).unwrap()
}

#[test]
fn a_restore_takes_a_reload_back_and_it_can_be_made_again() {
    let mut game = played();
    let snapshot = game.lua.snapshot().unwrap();
    game.write("main.lua", patched());
    for _ in 0..2 {
        assert_eq!(game.reload(), (1, vec![]));
        assert_eq!(state(&mut game), "2 101 100 2 0");
        game.lua.restore(&snapshot).unwrap();
        assert_eq!(state(&mut game), "1 2 1 1 0");
        game.lua.restore(&snapshot).unwrap();
    }
}

#[test]
fn an_old_save_is_brought_up_to_patched_files_in_another_state() {
    let bytes = played().lua.scope().write_snapshot(b"").unwrap();
    let mut game = GameFolder::new(&[("main.lua", &patched()), ("class.lua", CLASS)]);
    game.lua.scope().read_snapshot(&bytes).unwrap();
    assert_eq!(game.reload(), (1, vec![]));
    assert_eq!(game.reloader.report().notes, []);
    assert_eq!(state(&mut game), "2 101 100 2 0");
    game.lua.scope().write_snapshot(b"").unwrap();
}

#[test]
fn a_snapshot_is_read_where_only_one_side_can_reload() {
    let mut shipped = Lua::new().unwrap();
    shipped.scope().run("gold = 5").unwrap();
    let mut game = played();
    let bytes = shipped.scope().write_snapshot(b"").unwrap();
    game.lua.scope().read_snapshot(&bytes).unwrap();
    game.write("main.lua", patched());
    assert_eq!(game.reload(), (0, vec![]));
    game.check("assert(gold == 5 and Orc == nil)");

    let mut game = GameFolder::new(&[("main.lua", "gold = 6")]);
    game.lua = Lua::new().unwrap();
    let s = &mut *game.lua.scope();
    game.resources.set_reloader(&lua_safe::engine::Reloader::new(s, game.failures.sink()).unwrap());
    game.resources.run(s, "main.lua").unwrap();
    shipped.scope().read_snapshot(&s.write_snapshot(b"").unwrap()).unwrap();
    shipped.scope().run("assert(gold == 6)").unwrap();
}
