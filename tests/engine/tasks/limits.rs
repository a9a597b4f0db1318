//! Tasks under limits, turns and panics.

use super::Game;
use lua_safe::{Budget, ErrorKind, Lua, Scope};
use std::panic::{AssertUnwindSafe, catch_unwind};

fn limited() -> Game {
    Game::with(Lua::builder().budget(Budget::Work(200_000)).memory_limit(8 << 20))
}

/// The second of three tasks that wake together does `harm`.
fn three_tasks(game: &mut Game, harm: &str) {
    game.run(&format!(
        "runProcess(function() waitFrames(1) note('first') end)
         culprit = runProcess(function() waitFrames(1) {harm} end)
         runProcess(function() waitFrames(1) note('third') end)"
    ));
}

#[track_caller]
fn assert_only_the_culprit_is_lost(game: &mut Game) {
    assert_eq!(game.notes(), "first");
    game.frame().unwrap();
    game.run("note(culprit:status())");
    assert_eq!(game.notes(), "third failed");
}

#[test]
fn a_task_that_never_waits_is_stopped_and_named() {
    for harm in [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "coroutine.wrap(function() while true do end end)()",
        "while true do signal('nobody') end",
        "while true do runProcess(type, 1) end",
        "while true do runProcess(waitSeconds, 1):cancel() end",
    ] {
        let mut game = limited();
        three_tasks(&mut game, harm);
        let error = game.frame().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimeLimit, "{harm}");
        assert!(error.to_string().starts_with("in task <room.lua:2>: "), "{harm}: {error}");
        assert_only_the_culprit_is_lost(&mut game);
    }
}

#[test]
fn an_interrupt_names_the_task_and_loses_no_other() {
    let mut game = Game::new();
    game.lua.scope().register("stop", |s: &mut Scope| s.interrupter().interrupt()).unwrap();
    three_tasks(&mut game, "stop() while true do end");
    let error = game.frame().unwrap_err();
    assert_eq!(error.to_string(), "in task <room.lua:2>: room.lua:2: interrupted");
    assert_only_the_culprit_is_lost(&mut game);
}

#[test]
fn a_panic_names_the_task_and_loses_no_other() {
    for harm in ["pcall(boom)", "table.sort({ 1, 2 }, function() runProcess(boom) end)"] {
        let mut game = Game::new();
        game.lua.scope().register("boom", || -> () { panic!("a bug of the host") }).unwrap();
        three_tasks(&mut game, harm);
        assert!(catch_unwind(AssertUnwindSafe(|| game.frame())).is_err());
        assert_eq!(game.failures.take().last().unwrap(), "in task <room.lua:2>: the host panicked");
        assert_only_the_culprit_is_lost(&mut game);
    }
}

#[test]
fn the_signaller_and_the_other_listeners_outlive_a_listener_that_runs_away() {
    let mut game = limited();
    game.run(
        "runProcess(function() waitSignal('go') while true do end end)
         runProcess(function() note(select(2, waitSignal('go'))) end)
         runProcess(function() waitFrames(1) signal('go', 'listener') note('signaller') end)",
    );
    assert!(game.frame().unwrap_err().to_string().starts_with("in task <room.lua:1>"));
    game.frame().unwrap();
    assert_eq!(game.notes(), "listener signaller");
}

#[test]
fn a_runaway_under_a_scripts_own_call_is_named_in_the_sink() {
    let mut game = limited();
    let error = game.try_run("pcall(runProcess, function() while true do end end)").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimeLimit);
    assert!(game.failures.take()[0].starts_with("in task <room.lua:1>: room.lua:1: time limit"));
    assert_eq!(game.tasks.count(), 0);
}

#[test]
fn more_small_tasks_than_fit_in_one_budget_all_run_in_the_end_and_in_order() {
    let mut game = Game::new();
    game.run("done = 0 for i = 1, 1000 do runProcess(function() waitFrames(1) for _ = 1, 500 do end assert(done == i - 1) done = i end) end");
    game.lua.scope().set_budget(Budget::Work(100_000));
    let cut_short = (0..100).take_while(|_| game.frame().is_err()).count();
    assert!(cut_short > 1);
    assert_eq!(game.lua.scope().global::<u32>("done").unwrap(), 1000);
    assert_eq!(game.failures.take(), [""; 0]);
}

#[test]
fn with_turns_a_long_task_is_continued_frame_after_frame() {
    let mut game = limited();
    game.tasks.set_turn(Budget::Work(20_000));
    game.run(
        "local slow = setmetatable({}, { __index = function(_, n) local sum = 0 for i = 1, n do sum = sum + i end return sum end })
         runProcess(function() note(select(2, pcall(coroutine.wrap(function() return slow[300000] end)))) end)
         runProcess(function() while true do runProcess(type, 1) end end)
         frames = 0
         runProcess(function() while true do waitFrames(1) frames = frames + 1 end end)",
    );
    assert_eq!(game.listing()[0], "task <room.lua:2> waits for its turn at room.lua:1");
    (0..200).for_each(|_| game.frame().unwrap());
    game.run("note(frames)");
    assert_eq!(game.notes(), "45000150000 200");
    assert_eq!(game.failures.take(), [""; 0]);
}

#[test]
fn a_turn_that_ends_does_not_let_go_of_the_hosts_signal() {
    let mut game = limited();
    let tasks = game.tasks.clone();
    game.lua.scope().register("walk", move |s: &mut Scope| tasks.signal(s, "arrived", ())).unwrap();
    game.tasks.set_turn(Budget::Work(5_000));
    game.run(
        "runProcess(function() walk() for _ = 1, 20000 do end note(waitSignal('arrived')) end)",
    );
    assert_eq!(game.notes(), "");
    (0..50).for_each(|_| game.frame().unwrap());
    assert_eq!(game.notes(), "true");
}

#[test]
fn with_turns_a_task_that_cannot_be_suspended_is_still_stopped() {
    let mut game = limited();
    game.tasks.set_turn(Budget::Work(5_000));
    three_tasks(&mut game, "table.sort({ 1, 2 }, function() while true do end end)");
    assert_eq!(game.frame().unwrap_err().kind(), ErrorKind::TimeLimit);
    assert_only_the_culprit_is_lost(&mut game);
}

#[test]
fn tasks_and_queued_signals_count_against_the_memory_limit() {
    for flood in ["runProcess(waitSignal, 'never')", "raise()"] {
        let mut game = Game::with(Lua::builder().memory_limit(2 << 20));
        let tasks = game.tasks.clone();
        game.lua.scope().register("raise", move |s: &mut Scope| tasks.signal(s, 1, ())).unwrap();
        let before = game.live_bytes();
        let error = game.try_run(&format!("for _ = 1, 1e5 do {flood} end")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Memory);
        game.tasks.cancel_all(&mut game.lua.scope()).unwrap();
        assert!(game.live_bytes() < before + (512 << 10));
        game.run("runProcess(note, 'works')");
        assert_eq!(game.notes(), "works");
    }
}

#[test]
fn a_task_that_runs_out_of_memory_fails_alone() {
    let mut game = Game::with(Lua::builder().memory_limit(2 << 20));
    three_tasks(&mut game, "local all = {} while true do all[#all + 1] = {} end");
    game.frame().unwrap();
    assert_eq!(game.notes(), "first third");
    assert!(game.failures.take()[0].contains("not enough memory"));
}

#[test]
fn waits_that_were_cancelled_or_answered_leave_nothing_behind() {
    let mut game = Game::with(Lua::builder().memory_limit(1 << 20));
    let churn = "runProcess(function() while waitSignal('tick', 1e6) do end end)
        for i = 1, 10000 do
          signal('tick', i, {})
          runProcess(waitSeconds, 1e6):cancel()
          runProcess(waitSignal, 'name' .. i, 1e6):cancel()
        end";
    game.run(churn);
    assert_eq!(game.tasks.count(), 1);
    game.run("wakeUpWaitingThreads(1e6)");
    assert!(game.tasks.is_idle() && game.tasks.count() == 0);
    assert_eq!(game.failures.take(), [""; 0]);
}

#[test]
fn sleeping_tasks_add_no_work_to_a_frame() {
    let work_with = |sleepers: u32| {
        let mut game = Game::new();
        game.run(&format!("for i = 1, {sleepers} do runProcess(waitSeconds, 100 + i) end"));
        game.run("runProcess(function() while true do waitFrames(1) end end) collectgarbage()");
        game.lua.scope().as_one_call(|s| game.tasks.wake(s, 0.1).map(|()| s.work_done())).unwrap()
    };
    assert!(work_with(1) > 0);
    assert_eq!(work_with(1), work_with(2000));
}
