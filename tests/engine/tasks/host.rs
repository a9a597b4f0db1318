//! What the host does with tasks.

use super::{FRAME, Game};
use lua_safe::engine::{TaskStatus, Tasks};
use lua_safe::{Chunk, ErrorKind, Function, Local, Lua, Scope, Table};

/// `walkTo` arrives at once.
fn game_with_instant_walks() -> Game {
    let mut game = Game::new();
    let tasks = game.tasks.clone();
    let walk = move |s: &mut Scope, to: &str| tasks.signal(s, "arrived", to);
    game.lua.scope().register("walkTo", walk).unwrap();
    game
}

#[test]
fn the_scheduler_can_go_to_another_thread() {
    let Game { mut lua, tasks, .. } = Game::new();
    lua.scope().run("task = runProcess(waitFrames, 1)").unwrap();
    let stepped = std::thread::spawn(move || {
        tasks.wake(&mut lua.scope(), FRAME).unwrap();
        lua.scope().eval::<String>("return task:status()").unwrap()
    });
    assert_eq!(stepped.join().unwrap(), "done");
}

#[test]
fn a_signal_from_a_callback_is_held_until_the_task_waits() {
    let mut game = game_with_instant_walks();
    game.run(
        "runProcess(function() waitSignal('other'); note('other'); waitFrames(1) end)
         runProcess(function()
           for _, place in ipairs { 'door', 'desk' } do
             walkTo(place)
             signal('other')
             runProcess(waitSeconds, 5)
             note(select(2, waitSignal('arrived')))
           end
         end)",
    );
    assert_eq!(game.notes(), "other door desk");
}

#[test]
fn a_signal_from_a_callback_outside_a_task_comes_with_the_next_frame() {
    let mut game = game_with_instant_walks();
    game.run("walkTo('door'); runProcess(function() note(waitSignal('arrived', 0)) end)");
    assert_eq!(game.notes(), "");
    game.frame().unwrap();
    assert_eq!(game.notes(), "true");
}

#[test]
fn an_endless_patrol_with_instant_answers_leaves_room_for_frames() {
    let mut game = game_with_instant_walks();
    game.run("laps = 0 runProcess(function() while true do walkTo('a') waitSignal('arrived') laps = laps + 1 end end)");
    let first: u32 = game.lua.scope().global("laps").unwrap();
    assert!(!game.tasks.is_idle());
    game.frame().unwrap();
    assert!(first > 0 && game.lua.scope().global::<u32>("laps").unwrap() > first);
}

#[test]
fn the_host_starts_a_function_by_name_and_learns_whether_there_is_one() {
    let mut game = Game::new();
    game.run(
        "Door = { colour = 'red' }
         function Door:open(how) note(self.colour .. ' ' .. how); waitFrames(1) end
         speed = 3
         setmetatable(_G, { __index = function(_, name) error('undeclared ' .. name) end })",
    );
    let mut s = game.lua.scope();
    let task = game.tasks.start_global(&mut s, "Door:open", "wide").unwrap().unwrap();
    assert_eq!(task.status(), TaskStatus::Waiting);
    assert_eq!(game.tasks.start_global(&mut s, "look_door", ()).unwrap(), None);
    assert_eq!(game.tasks.start_global(&mut s, "Door.close", ()).unwrap(), None);
    let error = game.tasks.start_global(&mut s, "speed", ()).unwrap_err();
    assert_eq!(error.to_string(), "at speed: expected a function, got number");
    game.tasks.cancel(&mut s, &task).unwrap();
    assert_eq!(task.status(), TaskStatus::Cancelled);
    drop(s);
    assert_eq!(game.notes(), "red wide");
}

#[test]
fn the_list_says_what_each_task_waits_for_and_where() {
    let mut game = Game::new();
    game.run(
        "function guard()
           pcall(coroutine.wrap(function()
             waitSignal('alarm')
           end))
         end
         runProcess(function() waitSeconds(2) end)
         runProcess(function() waitFrames(3) end)
         runProcess(function() waitSignal(7, 0.5) end)",
    );
    game.tasks.start_global(&mut game.lua.scope(), "guard", ()).unwrap();
    let expected = [
        "task <room.lua:6> waits for 2.000 s at room.lua:6",
        "task <room.lua:7> waits for 3 frames at room.lua:7",
        "task <room.lua:8> waits for the signal '7', or 0.500 s at room.lua:8",
        "task guard waits for the signal 'alarm' at room.lua:3",
    ];
    assert_eq!(game.listing(), expected);
    assert!(!game.tasks.is_idle());
    game.run("for i = 1, 3 do wakeUpWaitingThreads(1) end");
    assert!(game.tasks.is_idle() && game.tasks.count() == 1);
}

#[test]
fn a_task_that_fails_after_a_wait_is_reported_with_its_traceback_and_the_others_go_on() {
    let mut game = Game::new();
    game.run(
        "local function open() waitSignal('go'); error('locked') end
         bad = runProcess(function()
           open()
         end)
         runProcess(function() waitSignal('go'); note(bad:status()) end)",
    );
    game.signal("go");
    assert_eq!(game.notes(), "failed");
    let expected = "in task <room.lua:2>: room.lua:1: locked\nstack traceback:\n\
        \t[C]: in function 'error'\n\troom.lua:1: in function 'open'\n\
        \troom.lua:3: in function <room.lua:2>";
    assert_eq!(game.failures.take(), [expected]);
}

#[test]
fn a_wait_under_a_host_callback_names_the_wait_and_the_callback() {
    let mut game = Game::new();
    let mut s = game.lua.scope();
    s.register("each", |s: &mut Scope, f: Local<Function>| s.run_function(f, ())).unwrap();
    s.register("drive", |s: &mut Scope, f: Local<Function>| {
        let thread = s.create_thread(f)?;
        s.resume::<()>(thread, ()).map(drop)
    })
    .unwrap();
    drop(s);
    game.run("runProcess(function() each(function() waitFrames(1) end) end)");
    game.run("runProcess(function() drive(function() waitSeconds(1) end) end)");
    let failures = game.failures.take();
    assert!(failures[0].contains("waitFrames cannot wait here: it is under a call of 'each'"));
    assert!(failures[1].contains("waitSeconds cannot wait here: it is in a coroutine that a host"));
    assert_eq!(game.tasks.count(), 0);
}

#[test]
fn tasks_go_with_their_owner_and_so_do_those_that_they_start() {
    let mut game = Game::new();
    game.run(
        "door, lamp = {}, {}
         function source() return running, 'Lamp #2' end
         function swing() runProcess(function() waitSignal('go') note('child') end) waitSignal('go') note('swing') end",
    );
    let mut s = game.lua.scope();
    let (door, swing, source): (Local<Table>, Local<Function>, Local<Function>) =
        s.eval("return door, swing, source").unwrap();
    game.tasks.set_owner_source(&mut s, source).unwrap();
    let task = game.tasks.start_owned(&mut s, door, swing, ()).unwrap();
    s.run("running = lamp; runProcess(swing); runProcess(error, 'dim'); running = nil").unwrap();
    s.run("runProcess(function() waitSignal('go') note('free') end)").unwrap();
    assert_eq!(game.tasks.count(), 5);

    game.tasks.cancel_owned(&mut s, door).unwrap();
    assert_eq!((task.status(), game.tasks.count()), (TaskStatus::Cancelled, 3));
    let lamp: Local = s.global("lamp").unwrap();
    game.tasks.cancel_owned(&mut s, lamp).unwrap();
    drop(s);
    game.signal("go");
    assert_eq!(game.notes(), "free");
    assert!(game.failures.take()[0].starts_with("in task <native> of Lamp #2: dim"));
}

#[test]
fn a_mod_gets_the_functions_in_its_own_environment() {
    let mut game = Game::new();
    let mut s = game.lua.scope();
    let env = s.create_environment().unwrap();
    game.tasks.install(&mut s, env).unwrap();
    let script =
        "pcall, coroutine = nil; task = runProcess(function() _, got = waitSignal('go') end)";
    s.run(Chunk::new(script).environment(env)).unwrap();
    s.run("signal('go', 4)").unwrap();
    assert_eq!(s.get::<i32>(env, "got").unwrap(), 4);
}

#[test]
fn the_scope_of_another_state_and_the_task_of_another_scheduler_are_refused() {
    let mut game = Game::new();
    game.run("function nap() waitFrames(1) end");
    let task = game.tasks.start_global(&mut game.lua.scope(), "nap", ()).unwrap().unwrap();
    let mut other = Lua::new().unwrap();
    let mut s = other.scope();
    assert_eq!(game.tasks.wake(&mut s, FRAME).unwrap_err().kind(), ErrorKind::Misuse);
    let tasks = Tasks::new(&mut s, game.failures.sink()).unwrap();
    assert_eq!(tasks.cancel(&mut s, &task).unwrap_err().kind(), ErrorKind::Misuse);
    game.frame().unwrap();
    assert_eq!(task.status(), TaskStatus::Done);
}
