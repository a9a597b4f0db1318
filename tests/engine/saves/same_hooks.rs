//! Whatever the old objects' `Stop` does to hooks, a restore leaves those that the game which saved had.

use super::Game;

const COMMON: &str = "
    nodes, Player, Intro, Game = nil, ScriptObject(), ScriptObject(), { input = {} }
    function walk() note('walk') end function drive() note('drive') end function over() note('over') end
    function Player:Start() player = self end function Intro:Start() intro = self end
    function Bag:Start() bag = self if enter then enter(self) end end";

pub(super) fn start(script: &str) -> Game {
    Game::new(&format!("{COMMON} {script}"))
}

/// What the hooks say in their order, and what has been reported.
pub(super) fn heard(game: &mut Game) -> (String, Vec<String>) {
    game.run("log = {} Hooks:Call('Ping') SendEvent('Ping') if probe then probe() end");
    (game.log(), game.failures.take())
}

/// Saves before and after each step. A game that has played any number of them restores each save twice.
#[track_caller]
pub(super) fn holds(script: &str, steps: &[&str]) {
    let played = |count: usize| {
        let mut game = start(script);
        steps[..count].iter().for_each(|step| game.run(step));
        game
    };
    for saved_at in 0..=steps.len() {
        let mut saver = played(saved_at);
        let (save, expected) = (saver.save().unwrap(), heard(&mut saver));
        for restored_at in 0..=steps.len() {
            let mut game = played(restored_at);
            for _ in 0..2 {
                game.restore(&save).unwrap();
                assert_eq!(game.save().unwrap(), save);
                assert_eq!(heard(&mut game), expected, "{restored_at} to {saved_at}: {script}");
            }
        }
    }
}

const DRIVE: [&str; 2] = ["CreateScriptObject('Bag')", "bag:Destroy()"];

#[test]
fn what_a_stop_replaces_or_removes_is_put_back_in_its_turn() {
    for stop in [
        "Hooks:Add('Ping', 'screen', over) SubscribeToEvent('Ping', 'over')",
        "Hooks:Remove('Ping', 'screen') Hooks:Add('Ping', 'over', over) UnsubscribeFromAllEvents()",
        "Hooks:Remove('Ping', Game.input) Hooks:Remove('Ping', 'screen') Hooks:Add('Ping', 'screen', over)",
    ] {
        let script = format!(
            "Hooks:Add('Ping', 'screen', function() note(player and 'hud') end) Hooks:Add('Ping', Game.input, walk)
             SubscribeToEvent('Ping', 'drive') function Player:Stop() {stop} end CreateScriptObject('Player')"
        );
        holds(&script, &[]);
    }
}

#[test]
fn a_hook_that_still_works_on_the_old_object_is_not_put_back() {
    for setup in [
        "function Player:wave() Hooks:Add('Ping', 1, function() note(self and 'old') end) end
         CreateScriptObject('Player'):wave()",
        "function Player:Stop() Hooks:Remove('Ping', self._wave) end
         CreateScriptObject('Player')._wave = {} Hooks:Add('Update', 1, function() Hooks:Add('Ping', player._wave, walk) end)",
    ] {
        let mut game =
            start(&format!("function Player:Stop() Hooks:Remove('Ping', 1) end {setup}"));
        game.step();
        game.save_and_restore();
        assert_eq!(heard(&mut game), (String::new(), vec![]), "{setup}");
    }
}

/// `play` runs in the second frame, where it is no opening code. Gives what each of two restores leads to.
fn restored_after(script: &str, play: &str) -> [(String, Vec<String>); 2] {
    let mut game = start(&format!("{script} CreateScriptObject('Player')"));
    game.step();
    game.run(&format!("Hooks:Add('Update', 1, function() Hooks:Remove('Update', 1) {play} end)"));
    game.step();
    [(); 2].map(|()| {
        game.save_and_restore();
        heard(&mut game)
    })
}

#[test]
fn a_hook_that_was_set_in_play_is_put_back_if_no_new_object_sets_it() {
    let on_and_off = |context: &str| {
        format!(
            "local keys = {{}} Game.ui = {{ hud = {{}} }} function on() Hooks:Add('Ping', {context}, walk) end
             function off() Hooks:Remove('Ping', {context}) end function Player:Stop() off() end"
        )
    };
    for (script, play) in [
        (on_and_off("keys"), "on()"),
        (on_and_off("Game.ui.hud"), "on()"),
        (on_and_off("Game"), "Game.target = player on()"),
        (on_and_off("1") + " function Player:DelayedStart() on() end", ""),
        (on_and_off("1") + " function Player:wake() on() end", "player:wake()"),
        (
            on_and_off("1")
                + " package.preload.keys = on function Player:Start() require 'keys' end",
            "",
        ),
        (on_and_off("1") + " function Player:Start() on() end", ""),
        (
            on_and_off("storage.key")
                + " storage.key = {} function Player:ApplyAttributes() on() end",
            "on()",
        ),
    ] {
        for heard in restored_after(&script, play) {
            assert_eq!(heard, ("walk".into(), vec![]), "{script}");
        }
    }
}

#[test]
fn closures_of_one_function_are_told_apart() {
    for (show, first, second) in [
        ("note(it)", "'play'", "'over'"),
        ("it()", "walk", "over"),
        ("note(it)", "false", "true"),
        ("note(it[1])", "{ 'play' }", "{ 'over' }"),
    ] {
        let script = format!(
            "local function show(it) Hooks:Add('Ping', 1, function() {show} end) end
             show({first}) function Player:Stop() show({second}) end CreateScriptObject('Player')"
        );
        holds(&script, &["player:Destroy()"]);
    }
    holds(
        "local function show(it) Hooks:Add('Ping', 1, function() note(it) end) end
         function Intro:Stop() show('play') end function Player:Stop() show('over') end
         CreateScriptObject('Intro') CreateScriptObject('Player')",
        &["intro:Destroy()", "player:Destroy()"],
    );
    for entering in ["function enter() show('drive') end", "function Bag:enter() show('drive') end"]
    {
        holds(
            &format!(
                "function show(it) Hooks:Add('Ping', 1, function() note(it) end) end show('walk')
                 function Bag:Stop() show('walk') end {entering} Bag.ApplyAttributes = Bag.enter"
            ),
            &["CreateScriptObject('Bag') if bag.enter then bag:enter() end", DRIVE[1]],
        );
    }
}

#[test]
fn what_a_handler_holds_is_no_part_of_a_save() {
    let mut game = start("local last = '' Hooks:Add('Ping', 1, function() last = last .. 'x' end)");
    let before = game.save().unwrap();
    game.run("Hooks:Call('Ping')");
    assert_eq!(game.save().unwrap(), before);
}

#[test]
fn what_a_stop_has_taken_in_play_comes_back_with_an_earlier_save() {
    let hook = "Hooks:Add('Ping', 'first', drive) Hooks:Add('Ping', 'input', walk) Hooks:Add('Ping', 'last', drive)";
    for (begin, stop) in [
        (hook, "Hooks:Add('Ping', 'input', over)"),
        (hook, "Hooks:Remove('Ping', 'input') Hooks:Add('Ping', 'over', over)"),
        ("Hooks:Add('Ping', Game.input, walk)", "Hooks:Remove('Ping', Game.input)"),
        ("local keys = {} Hooks:Add('Ping', keys, walk)", "Hooks:Remove('Ping', keys)"),
        ("Hooks:Add('Ping', false, walk)", "Hooks:Remove('Ping', false)"),
        ("SubscribeToEvent('Ping', 'walk')", "SubscribeToEvent('Ping', 'over')"),
        ("SubscribeToEvent('Ping', walk)", "UnsubscribeFromAllEvents()"),
        (
            "Keys = Hooks.new() Keys:Add('Key', 1, walk) function probe() Keys:Call('Key') end",
            "Keys:Remove('Key', 1)",
        ),
    ] {
        let script =
            format!("{begin} function Player:Stop() {stop} end CreateScriptObject('Player')");
        let mut game = start(&script);
        let (alive, living) = (game.save().unwrap(), heard(&mut game));
        game.run("player:Destroy()");
        let (dead, dying) = (game.save().unwrap(), heard(&mut game));
        let (snapshot, mut resumed) = (game.lua.scope().write_snapshot(b""), Game::new(""));
        resumed.lua.scope().read_snapshot(&snapshot.unwrap()).unwrap();
        for mut game in [game, resumed] {
            for (save, expected) in [(&dead, &dying), (&alive, &living)].repeat(2) {
                game.restore(save).unwrap();
                assert_eq!(&heard(&mut game), expected, "{script}");
            }
        }
    }
}

#[test]
fn a_hook_that_start_sets_again_on_a_new_table_is_not_doubled() {
    holds(
        "local token function enable() if not token then token = {} Hooks:Add('Ping', token, walk) end end
         function enter() enable() end function Bag:Stop() Hooks:Remove('Ping', token) token = nil end
         enable() CreateScriptObject('Bag')",
        &[DRIVE[1]],
    );
}

#[test]
fn what_a_stop_takes_of_a_later_level_can_be_collected() {
    let mut game = start("function Bag:Stop() Hooks:Remove('Ping', 1) end");
    game.step();
    game.run(
        "maps = setmetatable({}, { __mode = 'v' }) local map = {} maps[1] = map
         Hooks:Add('Ping', 1, function() note(map) end) CreateScriptObject('Bag'):Destroy()",
    );
    game.run("collectgarbage() assert(maps[1] == nil)");
}

#[test]
fn handlers_that_differ_only_in_their_tables_are_a_reported_doubt() {
    let script = "local playing, over = { name = 'play' }, { name = 'over' }
        function set(mode) Hooks:Remove('Ping', at) at = mode Hooks:Add('Ping', mode, function() note(mode.name) end) end
        function play() set(playing) end function Player:Stop() set(over) end";
    let [(first, failures), (second, _)] = restored_after(script, "play()");
    assert_eq!((&*first, &*second, failures.len()), ("play", "play", 1));
    assert!(failures[0].contains("cannot tell which"), "{failures:?}");
}

#[test]
fn a_hook_that_may_work_on_the_old_object_is_ended_and_reported() {
    for held in ["player", "{ who = player }"] {
        let play =
            format!("local it = {held} Hooks:Add('Ping', 1, function() note(it and 'old') end)");
        let [(log, failures), _] =
            restored_after("function Player:Stop() Hooks:Remove('Ping', 1) end", &play);
        assert_eq!((log.as_str(), failures.len()), ("", 1));
        assert!(failures[0].contains("leads to the old object"), "{failures:?}");
    }
}

#[test]
fn an_effect_that_has_run_out_is_not_given_back() {
    holds(
        "function shake() Hooks:Add('Tick', 'shake', function() note('shake') Hooks:Remove('Tick', 'shake') end) end
         function probe() Hooks:Call('Tick') end
         function Player:Stop() shake() end CreateScriptObject('Player')",
        &["shake() probe()"],
    );
}

#[test]
fn what_a_stop_has_left_in_play_ends_if_the_save_lacks_it() {
    for context in ["'over'", "Game", "{}"] {
        let script = format!(
            "function Player:Stop() Hooks:Add('Ping', {context}, over) end CreateScriptObject('Player')"
        );
        let mut game = start(&script);
        let alive = game.save().unwrap();
        game.run("player:Destroy()");
        game.save_and_restore();
        assert_eq!(heard(&mut game), ("over".into(), vec![]), "{context}");
        game.restore(&alive).unwrap();
        assert_eq!(heard(&mut game), (String::new(), vec![]), "{context}");
    }
}

#[test]
fn another_handler_does_not_take_a_listed_ones_place() {
    for (modes, first, second) in [
        ("", "Hooks:Add('Ping', 'input', walk)", "Hooks:Add('Ping', 'input', over)"),
        (
            "local a, b = walk, over",
            "Hooks:Add('Ping', 1, function() a() end)",
            "Hooks:Add('Ping', 1, function() b() end)",
        ),
        ("local a, b = {}, {}", "Hooks:Add('Ping', a, walk)", "Hooks:Add('Ping', b, over)"),
        (
            "onFoot, gameOver = { tick = walk }, { tick = over }
             function set(mode) if at then Hooks:Remove('Ping', at) end at = mode Hooks:Add('Ping', mode, mode.tick) end",
            "set(onFoot)",
            "set(gameOver)",
        ),
    ] {
        let script = format!(
            "{modes} function Intro:Stop() {first} end function Player:Stop() {second} end
             CreateScriptObject('Intro') CreateScriptObject('Player')"
        );
        holds(&script, &["intro:Destroy()"]);
    }
}

#[test]
fn a_vehicle_gives_walking_back_however_it_has_taken_it() {
    for context in ["'input'", "Game.input", "keys"] {
        let add = |handler| format!("Hooks:Add('Ping', {context}, {handler})");
        let remove = format!("Hooks:Remove('Ping', {context})");
        for enter in [&remove, &add("drive")] {
            for leave in [add("walk"), format!("{remove} {}", add("walk"))] {
                let script = format!(
                    "local keys = {{}} {} function enter() {enter} end function Bag:Stop() {leave} end",
                    add("walk")
                );
                holds(&script, &DRIVE);
            }
        }
    }
}

#[test]
fn nothing_is_given_back_into_a_save_that_never_had_it() {
    let vehicle = "function enter() Hooks:Remove('Ping', 1) end function Bag:Stop() Hooks:Add('Ping', 1, walk) end";
    let script = format!(
        "{vehicle} function Player:Start() Hooks:Add('Ping', 1, walk) end function Player:Stop() Hooks:Remove('Ping', 1) end"
    );
    holds(&script, &["CreateScriptObject('Player')", DRIVE[0]]);
    let script = format!(
        "{vehicle} function Intro:Stop() Hooks:Add('Ping', 1, walk) end CreateScriptObject('Intro')"
    );
    holds(&script, &["intro:Destroy()", DRIVE[0]]);
}

#[test]
fn a_set_or_a_table_that_is_made_late_or_is_local_is_known() {
    for script in [
        "function Intro:Stop() Keys = Keys or {} Hooks:Add('Ping', Keys, walk) end",
        "local keys = Hooks.new() function probe() keys:Call('Key') end function Intro:Stop() keys:Add('Key', 1, walk) end",
    ] {
        let script = format!("{script} CreateScriptObject('Intro')");
        let mut saver = start(&script);
        saver.save_and_restore();
        assert_eq!(heard(&mut saver), (String::new(), vec![]), "{script}");
        saver.run("intro:Destroy()");
        let mut later = start(&script);
        later.restore(&saver.save().unwrap()).unwrap();
        assert_eq!(heard(&mut later), ("walk".into(), vec![]), "{script}");
    }
}

#[test]
fn a_hook_that_a_newer_version_has_added_outlasts_an_older_save() {
    let save = start("").save().unwrap();
    for menu in [
        "function enter() Hooks:Remove('Ping', 1) end function Bag:Stop() Hooks:Add('Ping', 1, walk) end",
        "function enter() Hooks:Add('Ping', 1, drive) end function Bag:Stop() Hooks:Add('Ping', 1, walk) end",
        "function Bag:Stop() Hooks:Add('Ping', 1, over) end",
    ] {
        let mut first =
            start(&format!("Hooks:Add('Ping', 1, walk) {menu} CreateScriptObject('Bag')"));
        let (snapshot, mut game) = (first.lua.scope().write_snapshot(b""), Game::new(""));
        game.lua.scope().read_snapshot(&snapshot.unwrap()).unwrap();
        assert_eq!(game.save().unwrap(), first.save().unwrap());
        game.restore(&save).unwrap();
        assert_eq!(heard(&mut game), ("walk".into(), vec![]), "{menu}");
    }
}

#[test]
fn an_edited_handler_is_known_by_its_name_or_else_reported() {
    for (handler, reports) in [("step", 0), ("function() note('TEXT') end", 1)] {
        let script = format!(
            "local function step() note('TEXT') end
             function Intro:Stop() Hooks:Add('Ping', 1, {handler}) end CreateScriptObject('Intro')"
        );
        let mut saver = start(&script);
        saver.run("intro:Destroy()");
        let mut later = start(&script.replace("TEXT", "edited"));
        later.restore(&saver.save().unwrap()).unwrap();
        let (log, failures) = heard(&mut later);
        assert_eq!((log.as_str(), failures.len()), ("edited", reports), "{failures:?}");
        assert!(failures.iter().all(|it| it.contains("Intro #1") && it.contains("edited")));
    }
}

#[test]
fn listing_hooks_does_not_change_the_order_of_pairs() {
    let orders = [false, true].map(|saves| {
        let mut game = start("");
        game.save().unwrap();
        game.run(
            "Keys = Hooks.new() Keys:Add('Key', Game, walk) Hooks:Add('Ping', {}, function() end)",
        );
        if saves {
            game.save().unwrap();
        }
        game.run("note(tostring({}))");
        game.log()
    });
    assert_eq!(orders[0], orders[1]);
}

#[test]
fn a_handler_can_hold_anything() {
    holds(
        "local bytes, long, native, class = '\\255\\0\\200', ('x'):rep(1e5), print, Player.Destroy
         Hooks:Add('Ping', 1, function() note(bytes and long and native and class and 'held') end)
         Hooks:Add('Ping', 2, type) Hooks:Add('Other', 3, Hooks.Call) Hooks:Add('Other', 4, coroutine.wrap(walk))
         function Player:Stop() for at = 1, 4 do Hooks:Remove(at < 3 and 'Ping' or 'Other', at) end end
         CreateScriptObject('Player')",
        &[],
    );
}
