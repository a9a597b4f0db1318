//! The variables that hold tables of `storage`, and the constants that have been put into it.

use super::Game;

/// A game that has had a frame, if it is to, and has then been played.
fn played(script: &str, has_frames: bool, play: &str) -> Game {
    let mut game = Game::new(script);
    if has_frames {
        game.step();
    }
    game.run(play);
    game
}

#[test]
fn what_held_a_table_of_storage_holds_it_again() {
    for alias in [
        "local quests = storage.quests function get() return quests end",
        "local held = storage.quests function get() return held end",
        "held = storage.quests function get() return held end",
        "local held = storage.quests storage.quests = nil storage.quests = held function get() return held end",
        "local M = { data = storage.quests } function M.get() return M.data end get = M.get",
        "local function keep(key) local t = storage[key] return function() return t end end
         storage.other = { 1 } other, get = keep('other'), keep('quests')",
        "local held = storage.quests Hooks:Add('Get', 1, function() return held end)
         function get() return Hooks:Ask('Get') end",
        "quests = storage.quests Hooks:Add('Get', quests, function(it) return it end)
         function get() return Hooks:Ask('Get') end",
        "runProcess(function(held) while waitSignal('get') do got = held end end, storage.quests)
         function get() signal('get') local it = got got = nil return it end",
        "local held = storage.quests.done function get() assert(held == storage.quests.done) return storage.quests end",
    ] {
        for has_frames in [false, true] {
            // The first contents differ from run to run, as a seed or a newer script makes them.
            let script = |seed| {
                let text = format!("storage.quests = {{ seed = seed, done = {{}} }} {alias}");
                // With no frame nothing shows that it is played, so the text has to be the same.
                let edit = if has_frames { format!("-- {seed}") } else { String::new() };
                format!("seed = {seed} loadstring([[{text} {edit}]])()")
            };
            let mut first = played(&script(1), has_frames, "get().done.cave = true");
            let save = first.save().unwrap();
            first.run("get().done.later, get().more = true, 1");
            for mut game in [first, Game::new(&script(2)), played(&script(3), true, "")] {
                game.restore(&save).unwrap();
                assert!(has_frames || game.save().unwrap() == save, "{alias}");
                game.run(
                    "local q = get() assert(q == storage.quests and q.seed == 1 and not q.more)",
                );
                game.run("assert(get().done.cave and not get().done.later) get().done.well = true");
                game.save_and_restore();
                game.run("assert(storage.quests.done.well and get() == storage.quests)");
                assert_eq!(game.failures.take(), [""; 0], "{alias}");
            }
        }
    }
}

#[test]
fn start_and_attributes_have_the_same_table_as_the_variable() {
    let script = "Hero = {} Hero.__index = Hero function Hero:hit() self.hp = self.hp - 1 end
        Party = { hero = setmetatable({ hp = 3 }, Hero) } storage.player = Party.hero
        function Bag:Start() note(Party.hero.hp) end CreateScriptObject('Bag').friend = Party.hero";
    let save = played(script, true, "Party.hero:hit()").save().unwrap();
    let mut game = Game::new(script);
    game.restore(&save).unwrap();
    game.run("Party.hero:hit() assert(storage.player.hp == 1 and all[1].friend == Party.hero)");
    assert_eq!(game.log(), "3, 2");
}

#[test]
fn a_variable_that_the_game_which_saved_did_not_have_follows_if_it_was_taken_from_storage() {
    let save = played("storage.quests = {}", true, "storage.quests.cave = 1").save();
    let mut game =
        Game::new("storage.quests = {} local held = storage.quests function get() return held end");
    game.restore(&save.unwrap()).unwrap();
    game.run("assert(get() == storage.quests and get().cave)");
}

const WEAPONS: &str = "
    Burn = { turns = 2 }
    Weapons = { sword = { damage = 1, stats = { 1 }, effects = { Burn } }, axe = { damage = 5, stats = { 5 } } }
    local AXE = Weapons.axe
    function equip(it) weapon, storage.weapon = it, it end
    function check(sword) assert(Weapons.sword.damage == sword and Weapons.sword.stats[1] == 1
      and Weapons.sword.effects[1] == Burn and AXE == Weapons.axe and AXE.damage == 5 and AXE.stats[1] == 5) end
    equip(Weapons.sword)";

#[test]
fn a_constant_in_storage_comes_back_as_itself_and_no_other_is_changed() {
    let choices = ["", "equip(Weapons.axe)", "equip({ damage = 9, stats = { 9 } })"];
    for has_frames in [false, true] {
        for (saved, expected) in choices.iter().zip(["sword 1", "axe 5", "other 9"]) {
            for live in choices {
                let mut game = played(WEAPONS, has_frames, live);
                game.restore(&played(WEAPONS, has_frames, saved).save().unwrap()).unwrap();
                game.run(
                    "check(1) assert(weapon == storage.weapon)
                     note((weapon == Weapons.sword and 'sword ' or weapon == Weapons.axe and 'axe '
                       or 'other ') .. weapon.damage)",
                );
                assert_eq!(game.log(), expected, "{saved}, {live}");
                assert_eq!(game.failures.take(), [""; 0]);
            }
        }
    }
}

#[test]
fn empty_constants_stay_apart() {
    let script = "Modes = { easy = {}, hard = {} } storage.mode = Modes.easy";
    let mut game = Game::new(script);
    game.restore(&played(script, true, "storage.mode = Modes.hard").save().unwrap()).unwrap();
    game.run("assert(storage.mode == Modes.hard and Modes.easy ~= Modes.hard)");
}

#[test]
fn a_variable_goes_to_the_table_that_it_had_in_the_game_that_saved() {
    let script = "storage.rooms = { { id = 1 }, { id = 2 } } room = storage.rooms[1]";
    let mut game = Game::new(script);
    game.restore(&played(script, true, "room = storage.rooms[2]").save().unwrap()).unwrap();
    game.run("assert(room == storage.rooms[2] and room.id == 2 and storage.rooms[1].id == 1)");
}

#[test]
fn an_older_save_does_not_undo_an_edit_to_a_constant() {
    let script = |damage| {
        format!("Weapons = {{ sword = {{ damage = {damage} }} }} storage.weapon = Weapons.sword")
    };
    for has_frames in [false, true] {
        let mut game = Game::new(&script(2));
        game.restore(&played(&script(1), has_frames, "").save().unwrap()).unwrap();
        game.run("assert(Weapons.sword.damage == 2 and storage.weapon.damage == 1)");
        assert_eq!(game.failures.take(), [""; 0]);
    }
}

#[test]
fn a_variable_that_may_be_such_a_constant_is_reported_unless_the_scripts_decide() {
    let script = |size| format!("tiles = {{ size = {size} }} storage.map = tiles");
    let save = played(&script(1), true, "").save().unwrap();
    for (decision, size) in [("", 2), ("tiles = storage.map", 1), ("storage.map = tiles", 2)] {
        let mut game =
            Game::new(&format!("{} function OnStorageLoaded() {decision} end", script(2)));
        game.restore(&save).unwrap();
        game.run(&format!("assert(tiles.size == {size})"));
        let failures = game.failures.take();
        assert_eq!(failures.len(), usize::from(decision.is_empty()), "{failures:?}");
        assert!(failures.iter().all(|it| it.contains("'tiles' held a table of storage")));
    }
}

#[test]
fn a_local_follows_a_table_that_differs_from_run_to_run_and_is_never_changed() {
    let game = |seed: u32| {
        let mut game = Game::new(&format!("seed = {seed}"));
        game.run(
            "storage.map = { seed } local tiles = storage.map function first() return tiles[1] end",
        );
        game.step();
        game
    };
    let mut later = game(2);
    later.restore(&game(1).save().unwrap()).unwrap();
    later.run("assert(first() == 1)");
    later.step();
}

#[test]
fn a_table_within_a_constant_is_not_filled_for_a_variable_that_holds_it() {
    let script = "Levels = { { spawn = { 1 } }, { spawn = { 50 } } }
        function enter(n) storage.level = Levels[n] spawn = storage.level.spawn end enter(1)";
    let mut game = Game::new(script);
    game.restore(&played(script, true, "enter(2)").save().unwrap()).unwrap();
    game.run("assert(Levels[1].spawn[1] == 1 and storage.level == Levels[2] and spawn == Levels[2].spawn)");
}

#[test]
fn a_local_of_a_call_is_not_taken_for_one_of_another_call() {
    for wait in [
        "runProcess(function() local it = storage[name] waitSignal('go') it.done = true end)",
        "local it = storage[name] Hooks:Add('Go', 1, function() it.done = true end)",
    ] {
        let script = format!(
            "storage.wolf, storage.dragon = {{ 1 }}, {{ 2 }} function begin(name) {wait} end"
        );
        let mut game = played(&script, true, "begin('wolf')");
        game.restore(&played(&script, true, "begin('dragon')").save().unwrap()).unwrap();
        game.run("signal('go') Hooks:Call('Go') assert(not storage.dragon.done)");
    }

    let mut game = Game::new(
        "local function stack(items) return function() return items end end
         storage.bag = {} bag, toasts = stack(storage.bag), stack({})",
    );
    game.save_and_restore();
    game.run("assert(bag() == storage.bag and toasts() ~= storage.bag)");
}

#[test]
fn a_copy_of_a_constant_stays_a_copy() {
    let script = "DEFAULT = { volume = 5 } storage.options = DEFAULT";
    let mut game = Game::new(script);
    game.restore(&played(script, true, "storage.options = { volume = 5 }").save().unwrap())
        .unwrap();
    game.run("assert(storage.options ~= DEFAULT)");
}

#[test]
fn a_variable_that_only_a_new_game_puts_into_storage_is_set() {
    for start in ["local items = {}", "items = {}"] {
        let script = format!(
            "{start} function get() return items end
            function begin() items = {{ 'lamp' }} storage.bag = items end"
        );
        let mut game = Game::new(&script);
        game.restore(&played(&script, true, "begin()").save().unwrap()).unwrap();
        game.run("assert(get() == storage.bag and get()[1] == 'lamp')");
    }
}

#[test]
fn an_edited_constant_that_both_games_have_put_into_storage_in_play_keeps_the_edit() {
    let script = |damage| {
        format!(
            "local SWORD = {{ {damage} }} function equip() storage.weapon = SWORD return SWORD[1] end"
        )
    };
    let mut game = played(&script(9), true, "equip()");
    game.restore(&played(&script(5), true, "equip()").save().unwrap()).unwrap();
    game.run("assert(equip() == 9)");
}

#[test]
fn a_local_that_was_taken_from_storage_follows_it_whatever_has_been_edited() {
    let save = played(
        "storage.player = { hp = 10 } local p = storage.player function get() return p end",
        true,
        "",
    )
    .save();
    for local in ["local p = storage.player", "local _, me = 1, storage.player or {} local p = me"]
    {
        let mut game = Game::new(&format!(
            "storage.player = {{ hp = 20 }} {local} function get() return p end"
        ));
        game.restore(save.as_ref().unwrap()).unwrap();
        game.run("assert(get() == storage.player and get().hp == 10)");
        assert_eq!(game.failures.take(), [""; 0]);
    }

    let script = |damage| {
        format!(
            "local sword = {{ stats = {{ {damage} }} }} local hits = sword.stats
        storage.weapon = sword function get() return hits, sword end"
        )
    };
    let mut game = Game::new(&script(9));
    game.restore(&played(&script(5), true, "").save().unwrap()).unwrap();
    game.run("assert(get()[1] == 9)");
}

#[test]
fn a_default_stays_whatever_its_name_and_wherever_it_is_from() {
    for default in ["local keys = { 1 }", "keys = { 1 }", "local keys = ({ { 1 } })[1]"] {
        let script = format!("{default} storage.keys = keys function get() return keys[1] end");
        let mut game = Game::new(&script);
        game.restore(&played(&script, true, "storage.keys = { 2 }").save().unwrap()).unwrap();
        game.run("assert(get() == 1 and storage.keys[1] == 2)");
        assert_eq!(game.failures.take(), [""; 0]);
    }
}

#[test]
fn an_edit_in_another_file_than_that_of_the_variable_is_kept() {
    let game = |damage: u32, play| {
        let mut game = Game::new(&format!("BALANCE = {damage}"));
        game.run("local sword = { BALANCE } function get() return sword end");
        game.run(play);
        game.step();
        game
    };
    for play in ["storage.weapon = get()", ""] {
        let (mut first, mut later) = (game(1, play), game(2, play));
        first.run("storage.weapon = get()");
        later.restore(&first.save().unwrap()).unwrap();
        later.run("assert(get()[1] == 2 and storage.weapon[1] == 1)");
    }
}

#[test]
fn a_store_into_a_table_that_the_save_lacks_is_reported_by_the_next_save() {
    let mut game = Game::new("storage.quests = { done = {} } held = storage.quests.done");
    game.restore(&Game::new("").save().unwrap()).unwrap();
    game.run("table.insert(held, 1)");
    (0..2).for_each(|_| drop(game.save().unwrap()));
    let failures = game.failures.take();
    let named = "was storage.quests.done before a restore";
    assert!(failures.len() == 1 && failures[0].contains(named), "{failures:?}");
}

#[test]
fn a_mod_has_its_own_aliases_also_when_its_data_returns() {
    let script = "storage.quests = storage.quests or {} local held = storage.quests
                  function get() return held end";
    let mut first = Game::new(script);
    let own = first.add_mod("quests", script);
    first.run("get().whose = 'game'");
    first.run_in(&own, "get().whose = 'mod'");
    let save = first.save().unwrap();
    for is_late in [false, true] {
        let mut game = Game::new(script);
        let early = (!is_late).then(|| game.add_mod("quests", script));
        game.restore(&save).unwrap();
        let own = early.unwrap_or_else(|| game.add_mod("quests", script));
        game.run("assert(get() == storage.quests and get().whose == 'game')");
        game.run_in(&own, "assert(get() == storage.quests and get().whose == 'mod')");
    }
}

#[test]
fn a_restore_that_fails_leaves_the_variables_alone() {
    let script = format!(
        "{WEAPONS} storage.bag = {{}} bag = storage.bag function Bag:Load() error('no') end"
    );
    let save = played(&script, true, "CreateScriptObject('Bag') bag[1] = 1 equip({})").save();
    let mut game = Game::new(&script);
    game.restore(&save.unwrap()).unwrap_err();
    game.run("assert(bag == storage.bag and not bag[1] and weapon == Weapons.sword) check(1)");
}
