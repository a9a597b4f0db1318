//! A reload under limits: it is all or nothing, and its cost follows the file.

use crate::support::GameFolder;
use lua_safe::Budget;
use lua_safe::engine::Engine;

const MAIN: &str = "Units = { { hp = 111 } }  Set = { [Units[1]] = 111 }  count = 0
    local step = 111
    function Units.heal() return step end
    require 'patch'
    Cat = ScriptObject()
    function Cat:Start() self.lives, count = 111, count + 1 end
    function Cat:Stop() count = count - 1 end
    cat = CreateScriptObject('Cat')
    Hooks:Add('Ask', 'a', function() return 111 end)
    Settings = VariantMap { Volume = 111 }
    runProcess(function() while true do waitFrames(1) ticks = 111 end end)
    -- more";
const MORE: &str = "kitten = CreateScriptObject('Cat')  runProcess(function() waitFrames(1) end)";
const PATCH: &str = "local old = Units.heal  function Units.heal() return old() + 1 end";
const STATE: &str = "return table.concat({ Units[1].hp, #Units, Set[Units[1]], Units.heal(), count,
    cat.lives, Hooks:Ask('Ask'), Settings.Volume:Get() }, ' ')";

fn played() -> (GameFolder, Engine) {
    let (mut game, engine) = GameFolder::with_engine(&[("main.lua", MAIN), ("patch.lua", PATCH)]);
    game.resources.run(&mut game.lua.scope(), "main.lua").unwrap();
    game.check("Units[2] = {} CreateScriptObject('Cat')");
    (game, engine)
}

/// Reloads under ever wider limits until it succeeds, and gives how often it has failed.
fn sweep(set_limit: impl Fn(&mut GameFolder, Option<usize>)) -> usize {
    let (mut game, engine) = played();
    let text = MAIN.replace("111", "222").replace("-- more", MORE);
    for round in 0.. {
        game.write("main.lua", format!("{text} -- {round}"));
        game.check("collectgarbage() collectgarbage()");
        set_limit(&mut game, Some(round));
        let reloaded = game.reloader.reload_changed(&mut game.lua.scope()).unwrap();
        set_limit(&mut game, None);
        let s = &mut *game.lua.scope();
        let (state, failures) = (s.eval::<String>(STATE).unwrap(), game.failures.take());
        let made = (engine.objects().list(s).unwrap().len(), engine.tasks().list(s).unwrap().len());
        if !reloaded.is_empty() {
            assert_eq!((&*state, made, failures), ("222 2 222 223 3 222 222 222", (3, 2), vec![]));
            return round;
        }
        assert_eq!((&*state, made), ("111 2 111 112 2 111 111 111", (2, 1)), "{failures:?}");
        assert!(round < 5000, "{failures:?}");
    }
    unreachable!()
}

#[test]
fn wherever_memory_runs_out_a_reload_is_all_or_nothing() {
    let failed = sweep(|game, round| {
        let mut s = game.lua.scope();
        let used = s.memory_used();
        s.set_memory_limit(round.map(|round| used + 397 * round));
    });
    assert!(failed > 50, "{failed}");
}

#[test]
fn wherever_time_runs_out_a_reload_is_all_or_nothing() {
    let failed = sweep(|game, round| {
        game.lua.scope().set_budget(round.map(|round| Budget::Work(1 + 397 * round as u64)));
    });
    assert!(failed > 20, "{failed}");
}

#[test]
fn a_reload_needs_neither_time_nor_memory_for_the_rest_of_the_world() {
    let world = "world = {} for i = 1, 20000 do world[i] = { x = i } end";
    let main = format!("require 'small' {world}");
    let mut game = GameFolder::started(&[("main.lua", &main), ("small.lua", "speed = 1")]);
    game.check(&format!("{} collectgarbage()", world.replace("world", "played")));
    let used = game.lua.scope().memory_used();
    game.lua.scope().set_memory_limit(used + 30_000);
    game.lua.scope().set_budget(Budget::Work(30_000));
    game.write("small.lua", "speed = 2");
    let reloaded = game.reloader.reload_changed(&mut game.lua.scope()).unwrap();
    assert_eq!((reloaded.len(), game.failures.take()), (1, vec![]));
    assert!(game.reloader.report().ran_again.is_empty());
    game.check("assert(speed == 2)");
}

#[test]
fn no_finalizer_runs_in_the_middle_of_a_reload() {
    let mut game = GameFolder::started(&[("main.lua", "speed = 1")]);
    game.check(
        "speed = 5
         function litter() getmetatable(newproxy(true)).__gc = function() seen = speed end end",
    );
    game.edit("main.lua", "speed = 1", "speed = 1 litter() litter() collectgarbage()");
    game.check("collectgarbage() assert(seen == 5)");
}
