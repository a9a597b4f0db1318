//! The limits, as the host sets and sees them. `tests/scripts/limits/` has the hostile scripts.

use crate::{assert_fails, kind};
use lua_safe::limits::Reservation;
use lua_safe::{Budget, Chunk, ErrorKind, Function, Local, Lua, Result, Scope};
use std::time::Duration;

const WORK: Budget = Budget::Work(200_000);

#[test]
fn a_budget_of_work_stops_at_the_same_place_each_time_and_says_where() -> Result<()> {
    let mut lua = Lua::builder().budget(WORK).build()?;
    let mut s = lua.scope();
    let spin = s.compile(
        Chunk::new("n = 0\nlocal function spin()\n while true do n = n + 1 end\nend\npcall(spin)")
            .name("a.lua"),
    )?;
    let error = s.run_function(spin, ()).unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string().as_str()),
        (ErrorKind::TimeLimit, "a.lua:3: time limit exceeded")
    );
    assert!(error.traceback().unwrap().contains("a.lua:5: in main chunk"));
    let rounds: u32 = s.global("n")?;
    assert_eq!(kind(s.run_function(spin, ())), ErrorKind::TimeLimit);
    assert!(s.global::<u32>("n")? == rounds && (10_000..200_000).contains(&rounds));
    Ok(())
}

/// Each of these would end by itself, after five times the budget's work or more.
#[test]
fn work_that_is_charged_in_batches_still_counts_in_full() -> Result<()> {
    let mut lua = Lua::builder().budget(WORK).build()?;
    let mut s = lua.scope();
    s.run("long = ('a'):rep(10000)")?;
    for script in [
        "for i = 1, 1e6 do end",
        "for i = 1, 5e5 do local copy = i end",
        "for i = 5e5, 1, -1 do local copy = i end",
        "local i = 0 repeat i = i + 1 until i > 1e6",
        "for i = 1, 100 do long:match(long) end",
        "local pattern = long .. '%' for i = 1, 100 do pcall(string.match, long, pattern) end",
        "long:match(('a'):rep(200) .. 'b')",
        "long:match('^.-' .. ('a'):rep(200) .. 'b')",
        "for i = 1, 1000 do long:find('%b()') end",
        "local function pass(n, ...) if n > 0 then return pass(n - 1, ...) end end
         pass(1000, long:byte(1, 1000))",
        "local list = {} for i = 1, 1000 do list[i] = i end
         for i = 1, 100 do table.sort(list, rawequal) end",
    ] {
        let ended = s.run(script).map_err(|error| error.kind());
        assert_eq!(ended, Err(ErrorKind::TimeLimit), "{script}");
    }
    Ok(())
}

#[test]
fn a_budget_of_time_stops_an_endless_loop() -> Result<()> {
    let mut lua = Lua::builder().budget(Budget::Time(Duration::from_millis(1))).build()?;
    assert_eq!(kind(lua.scope().run("while true do end")), ErrorKind::TimeLimit);
    lua.scope().set_budget(Budget::Time(Duration::MAX));
    lua.scope().run("for i = 1, 1e6 do end")
}

#[test]
fn a_callback_cannot_swallow_the_end_of_the_budget() -> Result<()> {
    let mut lua = Lua::builder().budget(WORK).build()?;
    let mut s = lua.scope();
    s.register("swallow", |s: &mut Scope, f: Local<Function>| s.run_function(f, ()).is_ok())?;
    assert_eq!(
        kind(s.run("swallow(function() while true do end end) went_on = true")),
        ErrorKind::TimeLimit
    );
    assert_eq!(s.global::<Option<bool>>("went_on")?, None);
    Ok(())
}

#[test]
fn the_budget_reaches_what_the_hosts_own_work_sets_off_and_not_that_work() -> Result<()> {
    let mut lua = Lua::builder().budget(WORK).build()?;
    let mut s = lua.scope();
    s.run("local function spin() while true do end end trap = setmetatable({}, { __index = spin, __tostring = spin })")?;
    let trap: Local = s.global("trap")?;
    assert_eq!(kind(s.get::<Local>(trap, "x")), ErrorKind::TimeLimit);
    assert_eq!(kind(s.run("error(trap)")), ErrorKind::TimeLimit);
    s.set_global("big", vec![vec!["x".repeat(100); 100]; 2000])?;
    assert_eq!(s.global::<Vec<Vec<String>>>("big")?.len(), 2000);
    s.collect_garbage()
}

#[test]
fn an_interrupt_from_another_thread_stops_one_call() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (interrupter, (started, has_started)) = (s.interrupter(), std::sync::mpsc::channel());
    s.register("started", move || started.send(()).is_ok())?;
    let watchdog = std::thread::spawn(move || has_started.recv().map(|()| interrupter.interrupt()));
    assert_eq!(
        kind(s.run("started() while true do pcall(function() while true do end end) end")),
        ErrorKind::Interrupted
    );
    watchdog.join().unwrap().unwrap();
    s.run("for i = 1, 1e6 do end")?;

    s.interrupter().interrupt();
    assert_eq!(kind(s.run("local x = 1")), ErrorKind::Interrupted);
    s.interrupter().interrupt();
    s.interrupter().clear();
    s.run("for i = 1, 1e6 do end")
}

#[test]
fn the_budget_works_beside_a_debuggers_hook() -> Result<()> {
    // SAFETY: the script is ours.
    let mut lua = unsafe { Lua::builder().everything() }.budget(WORK).build()?;
    let mut s = lua.scope();
    assert_eq!(
        kind(s.run(
            "lines = 0 debug.sethook(function() lines = lines + 1 end, 'l') while true do end"
        )),
        ErrorKind::TimeLimit
    );
    assert!(s.global::<u32>("lines")? > 100);
    Ok(())
}

#[test]
fn the_memory_limit_can_change_at_run_time() -> Result<()> {
    let mut lua = Lua::builder().memory_limit(1 << 20).build()?;
    let mut s = lua.scope();
    let grow = s.compile("big = ('x'):rep(2^21)")?;
    assert_eq!(kind(s.run_function(grow, ())), ErrorKind::Memory);
    assert_eq!(kind(s.create(vec![0.0; 100_000])), ErrorKind::Memory);
    s.set_memory_limit(None);
    s.run_function(grow, ())?;
    s.set_memory_limit(1 << 20);
    assert_eq!((s.memory_limit(), kind(s.create_table())), (Some(1 << 20), ErrorKind::Memory));
    s.set_global("big", false)?;
    s.create_table()?;
    assert!(s.memory_used() < 1 << 20);
    Ok(())
}

#[test]
fn what_the_binding_holds_for_a_script_counts_and_is_given_back() -> Result<()> {
    let mut lua = Lua::builder().memory_limit(4 << 20).build()?;
    let mut s = lua.scope();
    s.register("closure", |s: &mut Scope| {
        let ballast = [7_u8; 10_000];
        let function = s.create_function(move |at: usize| ballast[at])?;
        s.reply(function)
    })?;
    s.register("fail", |n: u32| Err::<(), _>(format!("{n:1000}").into()))?;
    s.collect_garbage()?;
    let before = s.memory_used();
    for (make, most) in [("closure()", 420), ("select(2, pcall(fail, i))", 2100)] {
        s.run(format!("for i = 1, 20000 do local _ = {make} end"))?;
        let hoard = format!(
            "local kept = {{}} for i = 1, 1e9 do kept[i], count = {make}, i; assert(kept[i] ~= 'not enough memory', kept[i]) end"
        );
        assert_fails(s.run(hoard), &["not enough memory"]);
        assert!((most / 2..most).contains(&s.global::<u32>("count")?));
    }
    s.collect_garbage()?;
    assert!(s.memory_used() < before + 50_000);
    Ok(())
}

#[test]
fn a_reservation_counts_until_it_is_dropped() -> Result<()> {
    let mut lua = Lua::builder().memory_limit(1 << 20).build()?;
    let mut s = lua.scope();
    let (mut first, mut second) = (Reservation::default(), Reservation::default());
    first.resize(&mut s, 700_000)?;
    assert_eq!((kind(second.resize(&mut s, 700_000)), second.bytes()), (ErrorKind::Memory, 0));
    assert_eq!(kind(second.resize(&mut s, usize::MAX)), ErrorKind::Memory);
    assert_eq!(kind(first.resize(&mut Lua::new()?.scope(), 1)), ErrorKind::Misuse);
    drop(first);
    second.resize(&mut s, 700_000)
}

#[test]
fn recursion_through_callbacks_with_large_frames_fits_the_thread() {
    let recurse = |stack: usize, limit: Option<usize>| {
        let work = move || {
            let mut lua = Lua::new()?;
            let mut s = lua.scope();
            limit.inspect(|limit| s.set_native_stack_limit(*limit));
            s.register("heavy", |s: &mut Scope, f: Local<Function>| {
                let frame = [1_u8; 30_000];
                let result = s.run_function(f, ());
                std::hint::black_box(&frame);
                result
            })?;
            s.run("local function down() heavy(down) end down()")
        };
        std::thread::Builder::new().stack_size(stack).spawn(work).unwrap().join().unwrap()
    };
    assert_fails(recurse(1 << 20, None), &["C stack overflow"]);
    assert_fails(recurse(256 << 10, Some(200 << 10)), &["C stack overflow"]);
}

#[test]
fn the_host_can_hold_the_collector_and_step_it() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.set_collector_running(false);
    s.run("collectgarbage('restart') for i = 1, 1e5 do local _ = {} end")?;
    assert!(s.memory_used() > (5 << 20) / 8 * size_of::<usize>());
    let steps =
        (1..).find(|_| s.collect_garbage_for(Duration::ZERO).unwrap() && s.memory_used() < 1 << 20);
    assert!(steps > Some(5));
    assert_eq!((s.set_collector_pause(150)?, s.set_collector_pause(200)?), (200, 150));
    Ok(())
}
