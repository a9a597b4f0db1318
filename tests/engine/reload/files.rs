//! Reloading as files are really saved: by rename, by halves, with mistakes, and in mods.

use crate::support::GameFolder;
use lua_safe::engine::Embedded;
use lua_safe::{Chunk, Owned, Table};
use std::panic::{AssertUnwindSafe, catch_unwind};

const AI: &str = "local M, calls = {}, 0
function M.think() calls = calls + 1 return 'wander', calls end
return M";

fn game_with_module() -> GameFolder {
    let main = "ai = require 'npc.ai'  local think = ai.think  function tick() return think() end";
    let mut game = GameFolder::started(&[("main.lua", main), ("npc/ai.lua", AI)]);
    game.check("tick()");
    game
}

const HUNTS: &str = "local plan, calls = tick()
assert(plan == 'hunt' and calls == 2 and ai.think() == 'hunt' and ai == require 'npc/ai')";

#[test]
fn whoever_required_a_module_sees_its_new_functions() {
    let mut game = game_with_module();
    assert_eq!(game.reload(), (0, vec![]));
    game.edit("npc/ai.lua", "wander", "hunt");
    game.check(HUNTS);
}

#[test]
fn modules_that_return_a_function_or_call_module_are_reloaded() {
    let mut game = GameFolder::started(&[
        ("main.lua", "roll = require 'roll'  require 'old'"),
        ("roll.lua", "return function() return 1 end"),
        ("old.lua", "module(..., package.seeall)  count = 0  function up() count = count + 1 end"),
    ]);
    game.check("old.up()");
    game.edit("roll.lua", "1", "6");
    game.edit("old.lua", "+ 1", "+ 10");
    game.check("old.up() assert(roll() == 6 and require 'roll'() == 6 and old.count == 11)");
}

#[test]
fn a_long_data_file_is_reloaded() {
    let rows = (1..=4_000).map(|id| format!("Items[{id}] = {{ price = {id}.5 }}\n"));
    let text = format!("Items = {{}}\n{}function last() return 'old' end", String::from_iter(rows));
    let mut game = GameFolder::started(&[("main.lua", &text)]);
    game.check("held = Items[3000]  Items[7].price = 0");
    game.write("main.lua", text.replace("3000.5", "1").replace("old", "new"));
    assert_eq!(game.reload(), (1, vec![]));
    game.check("assert(held.price == 1 and Items[7].price == 0 and last() == 'new')");
}

#[test]
fn a_save_by_rename_is_picked_up_and_the_gap_in_it_is_no_error() {
    let mut game = game_with_module();
    std::fs::rename(game.path("npc/ai.lua"), game.path("npc/ai.lua~")).unwrap();
    assert_eq!(game.reload(), (0, vec![]));
    game.write("npc/.ai.tmp", AI.replace("wander", "hunt"));
    std::fs::rename(game.path("npc/.ai.tmp"), game.path("npc/ai.lua")).unwrap();
    assert_eq!(game.reload(), (1, vec![]));
    game.check(HUNTS);
}

#[test]
fn a_module_that_is_cut_off_anywhere_changes_nothing() {
    let mut game = game_with_module();
    let text = AI.replace("wander", "hunt");
    for end in 0..text.len() {
        game.write("npc/ai.lua", &text[..end]);
        assert_eq!(game.reload().0, 0, "cut off after {:?}", &text[..end]);
    }
    game.write("npc/ai.lua", text);
    assert_eq!(game.reload(), (1, vec![]));
    game.check(HUNTS);
}

#[test]
fn half_a_file_that_compiles_does_not_lose_the_variables_of_the_other_half() {
    let text = "function up() end\nscore = 0\nlocal n = 0\nfunction up() n = n + 1 return n end";
    let mut game = GameFolder::started(&[("main.lua", text)]);
    game.check("score = 5 up()");
    for text in [text.lines().next().unwrap(), text] {
        game.write("main.lua", text);
        assert_eq!(game.reload(), (1, vec![]));
    }
    game.check("assert(score == 5 and up() == 2)");
}

#[test]
fn a_syntax_error_is_reported_once_and_the_fix_is_picked_up() {
    let mut game = game_with_module();
    let report = game.save_broken("npc/ai.lua", &AI.replace("calls + 1", "calls + + 1"));
    assert!(report.contains("in the reload of ") && report.contains("ai.lua:2:"), "{report}");
    assert_eq!(game.reload(), (0, vec![]));
    game.write("npc/ai.lua", AI.replace("wander", "hunt"));
    assert_eq!(game.reload(), (1, vec![]));
    game.check(HUNTS);
}

#[test]
fn text_that_fails_while_it_runs_leaves_none_of_its_definitions() {
    let mut game = game_with_module();
    game.check("think, old_tick = ai.think, tick");
    for (end, reason) in [
        ("error('late')", "late"),
        ("while true do end", "time limit"),
        ("local t = {} for i = 1, 1e9 do t[i] = ('x'):rep(1e5) .. i end", "not enough memory"),
    ] {
        let text = format!(
            "ai = require 'npc.ai' ai.think() function tick() end  function ai.think() end  added, old_tick = 1, nil
             setmetatable(ai, {{}})  string.shout = print  {end}"
        );
        let report = game.save_broken("main.lua", &text);
        assert!(report.contains(reason), "{report}");
        game.check(
            "assert(ai.think == think and tick == old_tick and added == nil and string.shout == nil)
             assert(getmetatable(ai) == nil)",
        );
    }
    game.check("assert(select(2, tick()) == 2)");
    assert_eq!(game.lua.scope().memory_limit(), Some(16 << 20));
}

#[test]
fn a_panic_in_new_text_undoes_it_and_the_reloader_goes_on_working() {
    let mut game = GameFolder::started(&[("main.lua", "speed = 1")]);
    game.lua
        .scope()
        .register("crash", || -> u8 { std::panic::resume_unwind(Box::new(7)) })
        .unwrap();
    game.write("main.lua", "speed = 2 crash()");
    assert!(catch_unwind(AssertUnwindSafe(|| game.reload())).is_err());
    game.check("assert(speed == 1)");
    game.edit("main.lua", "crash()", "");
    game.check("assert(speed == 2)");
}

#[test]
fn a_state_that_is_more_than_half_full_can_still_reload() {
    let mut game = GameFolder::started(&[("main.lua", "speed = 1")]);
    game.check("world = {} for i = 1, 30000 do world[i] = i end collectgarbage()");
    let used = game.lua.scope().memory_used();
    game.lua.scope().set_memory_limit(used + used / 4);
    game.edit("main.lua", "1", "2");
    game.check("assert(speed == 2)");
}

#[test]
fn a_file_whose_module_failed_at_the_start_runs_once_that_is_fixed() {
    for broken in ["return {", "error('oops')"] {
        let mut game = GameFolder::new(&[("main.lua", "n = require('m').n"), ("m.lua", broken)]);
        assert!(game.resources.run(&mut game.lua.scope(), "main.lua").is_err());
        game.write("m.lua", "return { n = 3 }");
        assert_eq!(game.reload(), (1, vec![]));
        game.check("assert(n == 3)");
    }
}

#[test]
fn each_mod_reloads_its_own_copy_in_its_own_environment() {
    let main = "local ai = require 'ai'  score = 0  function tick() return ai.think() end";
    let mut game = GameFolder::new(&[("mod.lua", main), ("ai.lua", AI)]);
    let mods: [Owned<Table>; 2] = std::array::from_fn(|_| {
        let mut s = game.lua.scope();
        let environment = s.create_environment().unwrap();
        game.resources.run_in(&mut s, environment, "mod.lua").unwrap();
        s.keep(environment).unwrap()
    });
    let check = |game: &mut GameFolder, index: usize, code: &str| {
        game.lua.scope().run(Chunk::new(code).environment(&mods[index])).unwrap();
    };
    check(&mut game, 0, "score = 8 tick() tick()");
    game.write("ai.lua", format!("leak = true {}", AI.replace("wander", "hunt")));
    game.write("mod.lua", format!("{main} speed = 2"));
    assert_eq!(game.reload(), (4, vec![]));
    check(
        &mut game,
        0,
        "local a, n = tick() assert(a == 'hunt' and n == 3 and score == 8 and leak)",
    );
    check(
        &mut game,
        1,
        "local a, n = tick() assert(a == 'hunt' and n == 1 and score == 0 and speed)",
    );
    game.check("assert(leak == nil and speed == nil and package.loaded.ai == nil)");

    game.reloader.forget(&game.lua.scope(), &mods[1]).unwrap();
    game.edit("ai.lua", "hunt", "rest");
    check(&mut game, 1, "assert(tick() == 'hunt')");
}

#[test]
fn a_data_file_reloads_only_the_mod_whose_list_has_it() {
    let main = "word = GetFile('word.txt'):ReadLine()";
    let files = [("main.lua", main), ("word.txt", "game"), ("own/word.txt", "mod")];
    let mut game = GameFolder::started(&files);
    let own = lua_safe::engine::Resources::new();
    own.add(lua_safe::engine::Folder::new(game.path("own")).unwrap());
    let environment: Owned<Table> = {
        let s = &mut *game.lua.scope();
        let environment = s.create_environment().unwrap();
        game.resources.install(s, environment).unwrap();
        own.install(s, environment).unwrap();
        game.resources.run_in(s, environment, "main.lua").unwrap();
        s.keep(environment).unwrap()
    };
    let words = |game: &mut GameFolder| {
        let s = &mut *game.lua.scope();
        [s.global::<String>("word").unwrap(), s.get(&environment, "word").unwrap()]
    };
    game.write("own/word.txt", "MOD");
    assert_eq!(game.reload(), (1, vec![]));
    assert_eq!(words(&mut game), ["game", "MOD"]);
    game.write("word.txt", "GAME");
    assert_eq!([game.reload(), game.reload()], [(1, vec![]), (0, vec![])]);
    assert_eq!(words(&mut game), ["GAME", "MOD"]);
}

#[test]
fn a_raw_file_that_appears_takes_over_from_the_embedded_one() {
    let mut game = GameFolder::new(&[]);
    game.resources.add(Embedded::new().file("main.lua", "score, speed = 0, 1").unwrap());
    game.resources.run(&mut game.lua.scope(), "main.lua").unwrap();
    game.check("score = 3");
    game.write("main.lua", "score, speed = 0, 2");
    assert_eq!(game.reload(), (1, vec![]));
    game.check("assert(score == 3 and speed == 2)");
    assert_eq!(game.reloader.paths(), [game.path("main.lua")]);
}
