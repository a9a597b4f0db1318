//! Modules that wait while they load.

use super::Game;
use lua_safe::{Budget, Lua};

fn game_with_a_module_that_waits() -> Game {
    let mut game = Game::with(Lua::builder().budget(Budget::Work(1_000_000)));
    game.run(
        "function package.preload.intro()
           note('loading')
           local _, outcome = waitSignal('go')
           if outcome == 'fail' then error('broken', 0) end
           while outcome == 'hang' do end
           return { name = 'intro' }
         end
         function use(who) note(who .. ':' .. require('intro').name) end
         first, second = runProcess(use, 'first'), runProcess(use, 'second')",
    );
    assert_eq!(game.notes(), "loading");
    game
}

#[test]
fn a_second_task_waits_for_a_module_that_is_waiting() {
    let mut game = game_with_a_module_that_waits();
    game.frame().unwrap();
    let waits = "task <room.lua:8> waits for a module that another task is loading at room.lua:8";
    assert_eq!(game.listing()[1], waits);
    assert!(game.tasks.is_idle());
    game.signal("go");
    assert_eq!(game.notes(), "first:intro second:intro");
}

#[test]
fn cancelling_the_first_task_lets_the_second_load_the_module() {
    let mut game = game_with_a_module_that_waits();
    game.run("first:cancel() signal('go')");
    assert_eq!(game.notes(), "loading second:intro");
}

#[test]
fn cancelling_both_tasks_leaves_the_module_loadable() {
    let mut game = game_with_a_module_that_waits();
    game.tasks.cancel_all(&mut game.lua.scope()).unwrap();
    game.run("runProcess(use, 'third') signal('go')");
    assert_eq!(game.notes(), "loading third:intro");
}

#[test]
fn a_module_that_fails_does_not_leave_the_second_task_waiting() {
    let mut game = game_with_a_module_that_waits();
    game.run("signal('go', 'fail') note(first:status()) note(second:status())");
    assert_eq!(game.notes(), "failed failed");
    assert!(game.failures.take()[1].contains("previous error loading module 'intro'"));
}

#[test]
fn a_module_that_runs_away_can_be_loaded_by_the_second_task() {
    let mut game = game_with_a_module_that_waits();
    assert!(game.try_run("signal('go', 'hang')").is_err());
    game.frame().unwrap();
    game.signal("go");
    assert_eq!(game.notes(), "loading second:intro");
}

#[test]
fn outside_a_task_a_module_that_is_waiting_is_an_error() {
    let mut game = game_with_a_module_that_waits();
    let error = game.try_run("require 'intro'").unwrap_err();
    assert!(error.to_string().contains("module 'intro'"), "{error}");
    game.signal("go");
    assert_eq!(game.notes(), "first:intro second:intro");
}

#[test]
fn two_modules_that_wait_and_require_each_other_fail_rather_than_hang() {
    let mut game = Game::new();
    game.run(
        "function package.preload.a() waitFrames(1) return require 'b' end
         function package.preload.b() waitFrames(1) return require 'a' end
         runProcess(require, 'a') runProcess(require, 'b')",
    );
    game.frame().unwrap();
    assert_eq!((game.tasks.count(), game.failures.take().len()), (0, 2));
}

#[test]
fn a_module_can_signal_and_start_tasks_that_require_it() {
    let mut game = Game::new();
    game.run(
        "function package.preload.quest()
           runProcess(function() note(require 'quest') end)
           signal('started')
           return 'quest'
         end
         runProcess(function() waitSignal('started') note(require 'quest') end)
         runProcess(require, 'quest')",
    );
    assert_eq!(game.notes(), "quest quest");
}

#[test]
fn a_mods_module_can_wait_too() {
    let mut game = Game::new();
    let mut s = game.lua.scope();
    let env = s.create_environment().unwrap();
    game.tasks.install(&mut s, env).unwrap();
    let script = "local loads, got = 0, {}
        function package.preload.intro() loads = loads + 1 waitSignal('go') return loads end
        local function use() local module = require 'intro' got[#got + 1] = module end
        local first = runProcess(use)
        runProcess(use) runProcess(use)
        first:cancel()
        signal('go')
        assert(table.concat(got, ' ') == '2 2', table.concat(got, ' '))";
    s.run(lua_safe::Chunk::new(script).environment(env)).unwrap();
}
