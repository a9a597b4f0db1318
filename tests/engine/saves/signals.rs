//! The signals that a restore's `Stop` raises, and the tasks that outlast it.

use super::Game;

const BAG: &str = "
    function Bag:Start() bag = self end
    function Bag:Stop() signal('died', self) signal(self) end
    function respawn() note('died') waitFrames(1) CreateScriptObject('Bag') end";

fn task(body: &str) -> String {
    format!("runProcess(function() {body} end)")
}

/// Restores thrice, and lets the tasks go on.
fn go_round(game: &mut Game) {
    for _ in 0..3 {
        game.save_and_restore();
        (0..3).for_each(|_| game.step());
    }
}

#[test]
fn a_task_that_waits_for_a_death_sleeps_through_a_restore_and_wakes_for_the_real_one() {
    for body in [
        "while true do waitSignal('died') respawn() end",
        "while waitSignal('died') do note('died') coroutine.yield() CreateScriptObject('Bag') end",
        "waitSignal('died') respawn()",
        "for _ = 1, 1 do waitSignal('died') end respawn()",
        "for _ in pairs({ 1 }) do waitSignal('died') end respawn()",
        "repeat local _, who = waitSignal('died') until who == bag respawn()",
        "local left = 1 while left > 0 do waitSignal('died') left = left - 1 end respawn()",
        "while true do local _, who = waitSignal('died') if who == bag then respawn() else n = 1 end end",
        "while true do waitSignal('died') pcall(respawn) end",
        "while true do waitSignal('died') _G['re' .. 'spawn']() end",
        "Hooks:Add('Died', 1, respawn) while true do waitSignal('died') Hooks:Call('Died') end",
        "local it = { again = respawn } while true do waitSignal('died') it:again() end",
        "local function loop() waitSignal('died') respawn() return loop() end loop()",
        "coroutine.wrap(function() waitSignal('died') end)() respawn()",
        "for _ in function() return waitSignal('died') end do respawn() end",
        "while true do waitSignal(bag) respawn() end",
        "while true do waitSignal(bag, 1000) note('died') CreateScriptObject('Bag') end",
    ] {
        let script = format!("{BAG} CreateScriptObject('Bag') {}", task(body));
        let (mut game, mut other) = (Game::new(&script), Game::new(&script));
        other.restore(&game.save().unwrap()).unwrap();
        for game in [&mut game, &mut other] {
            go_round(game);
            assert_eq!((game.count(), game.log().as_str()), (1, ""), "{body}");
            game.run("bag:Destroy()");
            (0..3).for_each(|_| game.step());
            assert_eq!((game.count(), game.log().as_str()), (1, "died"), "{body}");
        }
    }
}

#[test]
fn the_host_hears_nothing_of_a_task_that_would_surely_go_on() {
    for body in [
        "waitSignal('died') show()",
        "while true do waitSignal('died') show() respawn() end",
        "repeat local _, who = waitSignal('died') until who == bag show()",
    ] {
        let mut game = Game::new(BAG);
        game.lua.scope().register("show", || -> () { panic!("shown") }).unwrap();
        game.run(&format!("CreateScriptObject('Bag') {}", task(body)));
        go_round(&mut game);
    }
}

#[test]
fn a_task_that_counts_or_lists_stays_right() {
    let bag = "alive, list = 0, {}
        function Bag:Start() alive, list[self] = alive + 1, true end
        function Bag:Stop() signal('died', self) end
        function forget(who) alive, list[who] = alive - 1, nil end
        CreateScriptObject('Bag') CreateScriptObject('Bag')";
    for body in [
        "while true do forget(select(2, waitSignal('died'))) end",
        "while true do local ok, who = waitSignal('died') if not ok then break end forget(who) end",
        "while not is_over do forget(select(2, waitSignal('died'))) end",
        "for _ = 1, math.huge do forget(select(2, waitSignal('died'))) end",
        "while true do forget(select(2, waitSignal('died'))) waitFrames(1) end",
        "while alive > 0 do forget(select(2, waitSignal('died'))) end note('won')",
        "while true do forget(select(2, waitSignal('died')))
           if alive == 0 then note('won') waitFrames(1) CreateScriptObject('Bag') end end",
    ] {
        let mut game = Game::new(&format!("{bag} {}", task(body)));
        let two = game.save().unwrap();
        game.run("CreateScriptObject('Bag')");
        let three = game.save().unwrap();
        for (save, count) in [(&three, 3), (&two, 2), (&two, 2), (&three, 3)] {
            game.restore(save).unwrap();
            (0..2).for_each(|_| game.step());
            game.run("for _, it in ipairs(all) do assert(list[it]) end note(alive)");
            game.run("local n = 0 for _ in pairs(list) do n = n + 1 end note(n)");
            assert_eq!((game.count(), game.log()), (count, format!("{count}, {count}")), "{body}");
        }
    }
}

#[test]
fn a_wave_is_not_cleared_by_a_save_that_has_other_enemies() {
    let mut game = Game::new(&format!(
        "alive, Bat = 0, setmetatable(ScriptObject(), {{ __index = Bag }})
         function Bag:Start() alive = alive + 1 end
         function Bag:Stop() alive = alive - 1 if alive == 0 then signal('cleared') end end
         CreateScriptObject('Bag') {}",
        task("while waitSignal('cleared') do waitFrames(1) CreateScriptObject('Bat') end")
    ));
    let first = game.save().unwrap();
    game.run("all[1]:Destroy()");
    game.step();
    game.restore(&first).unwrap();
    (0..2).for_each(|_| game.step());
    game.run("assert(#all == 1 and alive == 1 and getmetatable(all[1]) == Bag)");
}

#[test]
fn an_object_that_the_save_lacks_ends_for_a_task_that_was_not_waiting_then() {
    for name in ["'died'", "bag"] {
        let mut game = Game::new(&format!("{BAG} CreateScriptObject('Bag')"));
        let before = game.save().unwrap();
        game.run(&task(&format!("CreateScriptObject('Bag') waitSignal({name}) note('open')")));
        game.restore(&before).unwrap();
        assert_eq!(game.log(), "open");
    }

    let script =
        format!("{BAG} CreateScriptObject('Bag') {}", task("waitSignal('died') respawn()"));
    let (mut first, mut game) = (Game::new(&script), Game::new(&script));
    first.run("bag:Destroy()");
    game.restore(&first.save().unwrap()).unwrap();
    game.step();
    assert_eq!((game.count(), game.log().as_str()), (1, "died"));
}

#[test]
fn an_object_that_was_never_in_the_game_does_not_die() {
    let watch = "function() while waitSignal('died') do respawn() end end";
    for (in_start, at_top) in
        [("", format!("runProcess({watch})")), ("runProcess(watch)", "".into())]
    {
        let mut game = Game::new(&format!(
            "{BAG} Level = ScriptObject() watch = {watch}
             function Level:Start() CreateScriptObject('Bag') if is_over then {in_start} end end
             CreateScriptObject('Level') bag:Destroy() is_over = true {at_top}"
        ));
        go_round(&mut game);
        assert_eq!((game.count(), game.log().as_str()), (1, ""));
    }
}

#[test]
fn a_task_that_the_restore_starts_again_tidies_up_and_ends() {
    for wait in ["waitSignal(it)", "repeat local _, who = waitSignal('died') until who == it"] {
        for method in ["Start", "ApplyAttributes"] {
            let mut game = Game::new(&format!(
                "{BAG} bars = 0
                 function follow(it) bars = bars + 1 {wait} bars = bars - 1 storage.kills = 1 respawn() end
                 function Bag:{method}() signal('born', self) end
                 {}
                 local bag = CreateScriptObject('Bag') if bag.ApplyAttributes then bag:ApplyAttributes() end",
                task("while true do runProcess(follow, select(2, waitSignal('born'))) end")
            ));
            go_round(&mut game);
            game.run("assert(bars == 1 and not storage.kills, bars)");
            assert_eq!((game.count(), game.engine.tasks().count()), (1, 2), "{wait} {method}");
        }
    }
}

#[test]
fn a_task_of_a_mod_and_one_of_another_old_object_sleep_too() {
    let mut game = Game::new(&format!(
        "{BAG} CreateScriptObject('Bag') Rules = ScriptObject()
         function Rules:Start() {} end CreateScriptObject('Rules')",
        task("waitSignal('died') note('over')")
    ));
    game.add_mod("watch", &task("waitSignal('died') note('seen')"));
    go_round(&mut game);
    assert_eq!(game.log(), "");
    game.run("bag:Destroy()");
    assert_eq!(game.log(), "seen, over");
}

#[test]
fn a_restore_that_fails_leaves_signals_as_they_were() {
    let mut game = Game::new(&format!(
        "{BAG} function Bag:Load() error('no') end CreateScriptObject('Bag') {}",
        task("waitSignal(bag) note('died')")
    ));
    let save = game.save().unwrap();
    game.restore(&save).unwrap_err();
    game.run("bag:Destroy()");
    assert_eq!(game.log(), "died");
}

#[test]
fn a_wait_that_no_reading_of_the_code_shows_is_reported() {
    let mut game = Game::new(&format!(
        "{BAG} CreateScriptObject('Bag') local hidden = setmetatable({{}}, {{ __index = respawn }}) {}",
        task("while true do waitSignal('died') local _ = hidden.field end")
    ));
    let save = game.save().unwrap();
    game.restore(&save).unwrap();
    let failures = game.failures.take();
    assert!(
        failures.len() == 1 && failures[0].contains("waits for the next frame"),
        "{failures:?}"
    );
}

#[test]
fn a_task_hears_stop_before_start_if_it_can() {
    let mut game = Game::new(&format!(
        "function Bag:Start() signal('bar', true) end function Bag:Stop() signal('bar', false) end
         Hooks:Add('Bar', 1, function(_, is_on) note(is_on) end) {} CreateScriptObject('Bag')",
        task("while true do Hooks:Call('Bar', select(2, waitSignal('bar'))) end")
    ));
    game.save_and_restore();
    assert_eq!(game.log(), "true, false, true");
}

#[test]
fn a_task_that_follows_the_life_of_an_object_follows_the_new_one() {
    for method in ["Start", "ApplyAttributes"] {
        let mut game = Game::new(&format!(
            "function Bag:{method}() signal('born', self) end function Bag:Stop() signal('died') end
             {} local bag = CreateScriptObject('Bag') signal('born', bag)",
            task("while true do _, shown = waitSignal('born') waitSignal('died')
                    shown, storage.deaths = nil, 1 CreateScriptObject('Ash') end")
        ));
        game.run("Ash = ScriptObject()");
        go_round(&mut game);
        game.run("assert(#all == 1 and shown == all[1] and not storage.deaths)");
    }
}

#[test]
fn each_task_goes_on_waiting_for_its_own_object_and_in_its_turn() {
    let script = "function Bag:Stop() signal(self) signal('died') end
        for _, name in ipairs({ 'bat', 'rat', 'king' }) do
          runProcess(function() local it = CreateScriptObject('Bag') it.name = name waitSignal(it) note(name) end)
        end";
    let (mut first, mut game) = (Game::new(script), Game::new(script));
    first.run("all[1]:Destroy()");
    game.restore(&first.save().unwrap()).unwrap();
    game.run(&task("waitSignal('died') note('first')"));
    game.run(&task("while true do waitSignal('died') note('listener') end"));
    assert_eq!(game.log(), "bat");
    game.save_and_restore();
    game.log();
    game.run("assert(all[2].name == 'king') all[2]:Destroy()");
    assert_eq!(game.log(), "king, first, listener");
}

#[test]
fn many_tasks_that_wait_for_many_objects_take_no_more_than_their_number() {
    let watch = task("waitSignal('died') note('seen')");
    let mut game = Game::new(&format!(
        "function Bag:Start() {} end function Bag:Stop() signal('died') end
         for _ = 1, 1000 do CreateScriptObject('Bag') {watch} end",
        task("waitSignal('died')")
    ));
    let (save, limit) = (game.save().unwrap(), game.lua.scope().memory_used() + (8 << 20));
    game.lua.scope().set_memory_limit(limit);
    game.lua.scope().set_budget(lua_safe::Budget::Work(3_000_000));
    game.restore(&save).unwrap();
    assert_eq!((game.log().as_str(), game.engine.tasks().count()), ("", 2000));
}

#[test]
fn a_task_that_spawns_until_something_lives_lets_the_save_load() {
    let mut game = Game::new(&format!(
        "alive, waves = 0, 0 function Bag:Start() alive = alive + 1 end
         function Bag:Stop() alive = alive - 1 signal('died') end {}",
        task(
            "while true do waves = waves + 1 CreateScriptObject('Bag')
                while alive > 0 do waitSignal('died') end end"
        )
    ));
    game.lua.scope().set_budget(lua_safe::Budget::Work(1_000_000));
    go_round(&mut game);
    game.run("assert(#all == 1 and alive == 1 and waves == 1)");
}

#[test]
fn a_loop_that_only_keeps_a_variable_hears_of_the_objects_that_the_save_lacks() {
    for body in [
        "while true do waitSignal('changed') waitFrames(1) shown = alive end",
        "while true do while alive == 0 do waitSignal('changed') end shown = 1
           while alive > 0 do waitSignal('changed') end shown = 0 end",
        "for _ = 1, math.huge do waitSignal('changed') shown = alive end",
    ] {
        let mut game = Game::new(&format!(
            "alive = 0 function Bag:Start() alive = alive + 1 signal('changed') end
             function Bag:Stop() alive = alive - 1 signal('changed') end {}",
            task(body)
        ));
        let save = game.save().unwrap();
        game.run("CreateScriptObject('Bag')");
        game.step();
        game.restore(&save).unwrap();
        game.run("assert(shown == 0)");
    }
}

#[test]
fn a_reward_that_the_saved_game_has_had_is_not_given_again() {
    for name in ["'died'", "bag"] {
        let wait =
            task(&format!("waitSignal({name}) waitFrames(2) storage.gold = storage.gold + 1"));
        let script = format!("{BAG} storage.gold = 0 CreateScriptObject('Bag') {wait}");
        let (mut first, mut game) = (Game::new(&script), Game::new(&script));
        first.run("bag:Destroy()");
        (0..3).for_each(|_| first.step());
        game.restore(&first.save().unwrap()).unwrap();
        (0..3).for_each(|_| game.step());
        game.run("assert(storage.gold == 1)");
    }
}

#[test]
fn a_task_is_known_by_its_numbers_and_after_an_edit_and_gets_no_strangers_object() {
    let script = |edit| {
        format!(
            "{BAG} for door = 1, 3 do local it = CreateScriptObject('Bag') {} end",
            task(&format!("waitSignal(it) note(door) {edit}"))
        )
    };
    let (mut first, mut game) = (Game::new(&script("")), Game::new(&script("n = 1")));
    first.run("all[1]:Destroy()");
    game.restore(&first.save().unwrap()).unwrap();
    game.run("all[2]:Destroy()");
    assert_eq!(game.log(), "1, 3");

    let mut game = Game::new(&format!("{BAG} CreateScriptObject('Bag')"));
    let save = game.save().unwrap();
    game.run(&format!(
        "bag:Destroy() {}",
        task("waitSignal(CreateScriptObject('Bag')) storage.won = true")
    ));
    game.restore(&save).unwrap();
    game.run("bag:Destroy() assert(not storage.won)");
}

#[test]
fn a_quest_that_the_game_takes_up_again_after_a_restore_is_there_once() {
    let mut game = Game::new(&format!(
        "{BAG} function OnStorageLoaded() {} end CreateScriptObject('Bag').is_boss = true OnStorageLoaded()",
        task("repeat local _, who = waitSignal('died') until who.is_boss note('done')")
    ));
    let save = game.save().unwrap();
    game.run("CreateScriptObject('Bag').is_boss = true");
    game.restore(&save).unwrap();
    game.log();
    game.run("bag:Destroy()");
    assert_eq!(game.log(), "done");
}
