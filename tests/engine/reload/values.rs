//! Which values a reload keeps, and which it takes from the new text.

use crate::support::GameFolder;

fn game(main: &str) -> GameFolder {
    GameFolder::started(&[("main.lua", main)])
}

#[test]
fn a_score_survives_and_an_edited_speed_takes_effect() {
    for keyword in ["local", ""] {
        let mut game = game(&format!(
            "{keyword} score, speed, target = 0, 1, nil
             function step() score, target = score + speed, 'orc' return score end
             function aim() return target end"
        ));
        game.check("step() assert(step() == 2)");
        game.edit("main.lua", "0, 1,", "0, 10,");
        game.check("assert(aim() == 'orc' and step() == 12)");
        game.edit("main.lua", "0, 10,", "500, 10,");
        game.check("assert(step() == 510)");
    }
}

#[test]
fn a_start_that_is_edited_to_the_current_value_counts_as_the_start_from_then_on() {
    let mut game = game("lives = 3");
    game.check("lives = 2");
    game.edit("main.lua", "3", "2");
    game.check("lives = 1");
    game.edit("main.lua", "2", "2 ");
    game.check("assert(lives == 1)");
    game.edit("main.lua", "2", "3");
    game.check("assert(lives == 3)");
}

#[test]
fn old_and_new_closures_share_the_surviving_locals() {
    let mut game = game(
        "local n = 0
         function counter() return function() n = n + 1 return n end end
         function get() return n end",
    );
    game.check("old = counter() old()");
    game.edit("main.lua", "n + 1", "n + 10");
    game.check("assert(old() == 11 and counter()() == 21 and old() == 31 and get() == 31)");
    game.edit("main.lua", "n + 10", "n + 100");
    game.check("assert(counter()() == 131 and old() == 231)");
}

#[test]
fn locals_of_one_name_in_separate_blocks_stay_apart() {
    let mut game = game(
        "do local n = 0 function a() n = n + 1 return n end end
         do local n = 0 function b() n = n + 5 return n end end
         local hidden = 0
         ;(function() function c() hidden = hidden + 1 return hidden end end)() collectgarbage()",
    );
    game.check("a() b() c()");
    game.edit("main.lua", "n + 5", "n + 50");
    game.check("assert(a() == 2 and b() == 55 and c() == 2)");
}

#[test]
fn a_table_stays_the_same_table_and_is_merged_field_by_field() {
    let mut game =
        game("Config = { hp = 10, speed = 1, debug = true, view = { zoom = 1, x = 0 } }");
    game.check("held, view = Config, Config.view  held.hp, held.name, view.x = 4, 'Ann', 9");
    game.edit(
        "main.lua",
        "speed = 1, debug = true, view = { zoom = 1",
        "speed = 2, view = { zoom = 3",
    );
    game.check(
        "assert(held == Config and view == Config.view and held.hp == 4 and held.name == 'Ann')
         assert(held.speed == 2 and held.debug == nil and view.zoom == 3 and view.x == 9)",
    );
}

#[test]
fn a_list_that_the_game_has_changed_gets_what_its_text_adds() {
    let mut game = game("enemies, queue, bag = {}, { 'a', 'b' }, {} -- 1");
    game.check("enemies[1] = 'orc' table.remove(queue, 1) held, bag = queue, { 'key' }");
    game.edit("main.lua", "-- 1", "-- 2");
    game.check("assert(enemies[1] == 'orc' and table.concat(queue) == 'b' and bag[1] == 'key')");
    game.edit("main.lua", "'b' }, {}", "'b', 'c' }, { 'map' }");
    game.check("assert(held == queue and table.concat(queue) == 'bc')");
    game.check("assert(table.concat(bag, ' ') == 'map key')");
}

#[test]
fn instances_of_a_plain_class_keep_their_fields_and_get_the_new_methods() {
    let mut game = game(
        "local Orc = {} Orc.__index = Orc
         function Orc:hit() self.hp = self.hp - 1 end
         function Orc:flee() end
         function spawn() return setmetatable({ hp = 10 }, Orc) end
         boss = spawn()",
    );
    game.check("orc = spawn() orc:hit() boss:hit()");
    game.edit(
        "main.lua",
        "1 end\n         function Orc:flee() end",
        "5 end  extra = setmetatable({}, Orc)",
    );
    game.check(
        "orc:hit() boss:hit() assert(orc.hp == 4 and boss.hp == 4 and orc.flee == nil)
         assert(getmetatable(spawn()) == getmetatable(orc) and getmetatable(extra) == getmetatable(orc))",
    );
}

#[test]
fn a_table_that_only_a_local_names_keeps_its_fields() {
    let mut game = GameFolder::new(&[(
        "main.lua",
        "local Hud = { frames = 0 }
         function Hud:draw() self.frames = self.frames + 1 end
         show(Hud)",
    )]);
    game.check("shown = {} function show(widget) shown[widget] = true end");
    game.resources.run(&mut game.lua.scope(), "main.lua").unwrap();
    game.check("next(shown):draw()");
    game.edit("main.lua", "+ 1", "+ 10");
    game.check(
        "local hud = next(shown) hud:draw() assert(hud.frames == 11 and not next(shown, hud))",
    );
}

#[test]
fn a_variable_that_picks_one_of_the_files_tables_or_functions_keeps_its_pick() {
    let mut game = game(
        "modes = { easy = { hp = 9 }, hard = { hp = 1 }, wild = { hp = 5 } }
         function idle() return 'idle' end  function chase() return 'chase' end
         function flee() return 'flee' end
         mode, state = modes.easy, idle",
    );
    game.edit("main.lua", "modes.easy, idle", "modes.wild, flee");
    game.check(
        "assert(mode == modes.wild and modes.easy.hp == 9 and mode.hp == 5 and state == flee)",
    );
    game.check("assert(idle() == 'idle') mode, state = modes.hard, chase");
    game.edit("main.lua", "return 'chase'", "modes.hard.seen = true return 'run'");
    game.check("assert(mode == modes.hard and state() == 'run' and mode.seen)");
}

#[test]
fn the_idiom_that_reuses_a_table_keeps_its_fields_too() {
    let mut game = game("Game = Game or {}  Game.score = 0  Game.speed = 1  _G.coins = 0");
    game.check("Game.score, coins = 7, 3");
    game.edit("main.lua", "speed = 1", "speed = 2");
    game.check("assert(Game.score == 7 and Game.speed == 2 and coins == 3)");
}

#[test]
fn a_class_in_anothers_namespace_is_updated_in_place() {
    let mut game = GameFolder::started(&[
        ("main.lua", "Game = { Units = {} } require 'orc'"),
        (
            "orc.lua",
            "Game.kills = 0  Game.Units.Orc = {}  function Game.Units.Orc.cry() return 1 end",
        ),
    ]);
    game.check("held = Game.Units.Orc  Game.kills = 4");
    for version in 1..4 {
        game.edit("orc.lua", &format!("return {version}"), &format!("return {}", version + 1));
        game.check(&format!("assert(held == Game.Units.Orc and held.cry() == {version} + 1)"));
    }
    game.check("assert(Game.kills == 4)");
}

#[test]
fn a_function_that_wraps_another_does_not_wrap_twice() {
    let wrap =
        |mark| format!("local inner = title  function title() return inner() .. '{mark}' end");
    let mut game = GameFolder::started(&[
        ("main.lua", "function title() return 'a' end  require 'second'  require 'third'"),
        ("second.lua", &wrap("b")),
        ("third.lua", &wrap("c")),
    ]);
    for (file, from, to, title) in [
        ("second.lua", "'b'", "'B'", "aBc"),
        ("third.lua", "'c'", "'C'", "aBC"),
        ("main.lua", "'a'", "'A'", "ABC"),
        ("second.lua", "'B'", "'2'", "A2C"),
    ] {
        game.edit(file, from, to);
        game.check(&format!("assert(title() == '{title}', title())"));
    }
}

#[test]
fn a_userdata_counts_as_different_if_it_is_made_differently() {
    let mut game = GameFolder::new(&[("main.lua", "spawn, handle = point(1), newproxy() -- 1")]);
    game.check(
        "function point(x)
           local p = newproxy(true)
           getmetatable(p).__tostring = function() return 'point ' .. x end
           return p
         end",
    );
    game.resources.run(&mut game.lua.scope(), "main.lua").unwrap();
    game.check("spawn, held = point(5), handle");
    game.edit("main.lua", "-- 1", "-- 2");
    game.check("assert(tostring(spawn) == 'point 5' and handle == held)");
    game.edit("main.lua", "point(1)", "point(2)");
    game.check("assert(tostring(spawn) == 'point 2')");
}

#[test]
fn deep_and_cyclic_tables_are_merged_without_recursion() {
    let mut game = game(
        "chain = { n = 1 }  local last = chain
         for i = 1, 5000 do last.next = { first = chain } last = last.next end",
    );
    game.check("chain.next.next.mark = true");
    game.edit("main.lua", "n = 1", "n = 2");
    game.check("assert(chain.n == 2 and chain.next.next.mark and chain.next.first == chain)");
}

#[test]
fn reloading_again_and_again_leaves_memory_where_it_was() {
    let text = |n| format!("local t = {{ 1, 2, a = {{}} }}  function get() return t, {n} end");
    let mut game = game(&text(0));
    let mut used = Vec::new();
    for n in 1..=40 {
        game.write("main.lua", text(n));
        assert_eq!(game.reload(), (1, vec![]));
        game.check("collectgarbage() collectgarbage()");
        used.push(game.lua.scope().memory_used());
    }
    assert!(used[39] <= used[9] + 1024, "{used:?}");
}

#[test]
fn what_a_required_module_added_to_the_files_tables_stays() {
    let unit = |name| format!("Units.{name} = {{}} table.insert(Order, '{name}')");
    let mut game = GameFolder::started(&[
        ("main.lua", "Units, Order = { man = {} }, {}  require 'orc' -- more"),
        ("orc.lua", &unit("orc")),
        ("elf.lua", &unit("elf")),
    ]);
    game.edit("main.lua", "-- more", "require 'elf'");
    game.edit("main.lua", "man = {}", "imp = {}");
    game.check("assert(Units.orc and Units.elf and Units.imp and not Units.man)");
    game.check("assert(table.concat(Order, ' ') == 'orc elf')");
}
