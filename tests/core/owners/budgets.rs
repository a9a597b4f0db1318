//! Time and work by owner, and who is blamed when they run out.

use super::{Mod, prepare};
use lua_safe::{Budget, ErrorKind, Function, Local, Lua, Owner, Result, Scope};
use std::time::Duration;

const SMALL: Budget = Budget::Work(200_000);

#[test]
fn work_and_time_are_counted_for_whom_the_code_acts() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    s.register("sleep", || std::thread::sleep(Duration::from_millis(20)))?;
    s.run("function api.work(n) for i = 1, n do end end  api.sleep = sleep")?;
    let a = Mod::new(s, "a", "function api.a() return api.work(1e5) end")?;
    let b = Mod::new(s, "b", "function api.b() api.a() api.sleep() end")?;
    let owners = [Owner::GAME, a.owner, b.owner];
    let before = owners.map(|owner| s.work_of(owner));
    s.run("api.work(1e5) api.work(1e5) api.b()")?;
    let [of_game, of_a, of_b] = [0, 1, 2].map(|at| s.work_of(owners[at]) - before[at]);
    assert!(of_a >= 100_000 && of_b < 1000, "{of_a}, {of_b}");
    assert!(of_game.abs_diff(2 * of_a) < 5000, "{of_game}, {of_a}");
    assert!(s.time_of(b.owner) >= Duration::from_millis(20));
    assert!(s.time_of(Owner::GAME) > Duration::ZERO);
    Ok(())
}

#[test]
fn an_overrun_ends_at_the_nearest_call_as_an_owner() -> Result<()> {
    for budget in [SMALL, Budget::Time(Duration::from_millis(10))] {
        for spin in [
            "while true do end",
            "while true do pcall(function() while true do end end) end",
            "while true do xpcall(function() while true do end end, print) end",
            "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
            "local co = coroutine.wrap(function() coroutine.yield() while true do end end) co() pcall(co)",
            "table.sort({ 1, 2 }, function() while true do end end)",
            "while true do api.swallow(function() while true do end end) end",
            "return api.spin()",
        ] {
            let mut lua = Lua::new()?;
            let s = &mut *lua.scope();
            prepare(s)?;
            s.register("swallow", |s: &mut Scope, f: Local<Function>| s.call::<()>(f, ()).is_ok())?;
            s.run("api.swallow = swallow  function api.spin() while true do end end")?;
            let a = Mod::new(s, "a", &format!("function api.a() {spin} end"))?;
            s.set_budget_of(a.owner, budget)?;
            for _ in 0..2 {
                s.as_one_call(|s| {
                    assert!(!s.is_over_budget(a.owner));
                    s.run("assert(not as_owner(1, api.a)) for i = 1, 1e5 do end")?;
                    assert!(s.is_over_budget(a.owner));
                    Ok(())
                })?;
                let error = s.take_overrun().expect(spin);
                assert_eq!((error.kind(), error.owner()), (ErrorKind::TimeLimit, Some(a.owner)));
                assert!(error.is_owner_limit() && error.line().is_some(), "{error:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn an_overrun_ends_at_a_resume_and_at_a_call_for_another_owner() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let a = Mod::new(s, "a", "function api.a() while true do end end")?;
    s.set_budget_of(a.owner, SMALL)?;
    let owner = a.owner;
    s.register("attempt", move |s: &mut Scope, how: u32, f: Local<Function>| {
        let error = match how {
            1 => s.call::<()>(f, ()),
            2 => s.acting_for(owner, |s| s.call::<()>(f, ())),
            _ => s.create_thread(f).and_then(|thread| s.resume::<()>(thread, ())).map(drop),
        };
        error.is_err_and(|error| error.is_owner_limit() && error.owner() == Some(owner))
    })?;
    (1..=3).try_for_each(|how| {
        s.run(format!("assert(attempt({how}, api.a)) for i = 1, 1e5 do end").as_str())
    })
}

#[test]
fn the_budget_is_for_all_of_an_owners_handlers_in_one_call() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let a = Mod::new(s, "a", "function api.a() for i = 1, 1e4 do end end")?;
    s.set_budget_of(a.owner, SMALL)?;
    let count =
        "local n = 0 for i = 1, 100 do if as_owner(nil, api.a) then n = n + 1 end end return n";
    let finished: u32 = s.eval(count)?;
    assert!((2..20).contains(&finished), "{finished}");
    assert_eq!(s.eval::<u32>(count)?, finished);
    Ok(())
}

#[test]
fn the_whole_budget_and_an_interrupt_go_past_every_call_as_an_owner() -> Result<()> {
    let mut lua = Lua::builder().budget(SMALL).build()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let interrupter = s.interrupter();
    s.register("interrupt", move || interrupter.interrupt())?;
    let a = Mod::new(s, "a", "function api.a(first) first() while true do end end")?;
    for (first, kind) in [("who", ErrorKind::TimeLimit), ("interrupt", ErrorKind::Interrupted)] {
        let error =
            s.run(format!("as_owner(1, api.a, {first}) went_on = true").as_str()).unwrap_err();
        assert_eq!(
            (error.kind(), error.owner(), error.is_owner_limit()),
            (kind, Some(a.owner), false)
        );
    }
    s.run("assert(not went_on and who() == 0)")
}

#[test]
fn the_loop_is_blamed_and_not_what_it_calls_or_what_calls_it() -> Result<()> {
    let library = "function api.run(f) f() end  function api.help() for i = 1, 300 do end end
        api.next = coroutine.wrap(function() while true do api.help() coroutine.yield() end end)";
    for is_shared in [true, false] {
        for spin in
            ["", "api.help()", "api.next()", "api.run(api.help)", "api.as_owner(1, api.help)"]
        {
            let mut lua = Lua::new()?;
            let s = &mut *lua.scope();
            prepare(s)?;
            s.run("api.as_owner = as_owner")?;
            let library = Mod::new(s, "library", library)?;
            let spinner = Mod::new(
                s,
                "spinner",
                &format!("function api.spin() while true do {spin} end end"),
            )?;
            if is_shared {
                s.set_budget(SMALL);
            } else {
                s.set_budget_of(library.owner, SMALL)?;
                s.set_budget_of(spinner.owner, SMALL)?;
            }
            let error = s.run("api.run(api.spin)").unwrap_err();
            assert_eq!(error.owner(), Some(spinner.owner), "{spin}, shared: {is_shared}");
        }
    }
    Ok(())
}

#[test]
fn the_game_can_have_a_budget_that_its_mods_do_not_use_up() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    Mod::new(s, "a", "function api.a() for i = 1, 1e6 do end end")?;
    s.set_budget_of(Owner::GAME, Budget::Work(5000))?;
    (0..10).try_for_each(|_| s.run("api.a()"))?;
    assert_eq!(s.run("for i = 1, 1e4 do end").unwrap_err().owner(), Some(Owner::GAME));
    Ok(())
}
