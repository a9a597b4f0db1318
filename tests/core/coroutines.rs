//! Coroutines that the host drives, and callbacks that yield.

use crate::{assert_fails, message};
use lua_safe::{
    Budget, Chunk, Function, Local, Lua, Reply, Result, Resumed, Scope, Suspend, Thread,
    ThreadStatus, Yield,
};

fn thread<'s>(s: &mut Scope<'s>, code: &str) -> Result<Local<'s, Thread>> {
    let body = s.compile(Chunk::new(code).name("co.lua"))?;
    s.create_thread(body)
}

#[test]
fn a_coroutine_goes_through_its_statuses() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("status", |s: &mut Scope, co: Local<Thread>| {
        assert_fails(s.resume::<()>(co, ()), &["cannot resume non-suspended coroutine"]);
        assert!(s.cancel_thread(co).is_err());
        Ok(format!("{:?}", s.thread_status(co)?))
    })?;
    let co = thread(
        &mut s,
        "local me = ... coroutine.yield(status(me)) return coroutine.wrap(function() return status(me) end)()",
    )?;
    assert_eq!(s.thread_status(co)?, ThreadStatus::Suspended);
    assert_eq!(s.resume(co, co)?, Resumed::Yielded("Running"));
    assert_eq!(s.resume(co, ())?, Resumed::Returned("Normal"));
    assert_eq!(s.thread_status(co)?, ThreadStatus::Dead);
    assert_eq!(message(s.resume::<()>(co, ())), "cannot resume dead coroutine");
    Ok(())
}

#[test]
fn a_failed_coroutine_gives_its_own_traceback() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let co =
        thread(&mut s, "local function fall()\n error('ouch') end\n coroutine.yield() fall()")?;
    s.resume::<()>(co, ())?;
    assert_eq!(s.thread_location(co)?.unwrap().to_string(), "co.lua:3");
    let error = s.resume::<()>(co, ()).unwrap_err();
    assert_eq!((error.line(), s.thread_status(co)?), (Some(2), ThreadStatus::Dead));
    assert!(error.traceback().unwrap().contains("co.lua:2: in function 'fall'"));
    Ok(())
}

#[test]
fn a_callback_can_be_the_body_of_a_coroutine_and_yield_again_and_again() -> Result<()> {
    fn countdown(s: &mut Scope, n: u32) -> Result<Reply> {
        match n {
            0 => s.reply("done"),
            _ => s.reply(Yield(n.to_string()).then(move |s: &mut Scope| countdown(s, n - 1))),
        }
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let body: Local<Function> = s.create_function(countdown)?;
    let co = s.create_thread(body)?;
    for n in (1..=1000).rev() {
        assert_eq!(s.resume(co, n)?, Resumed::Yielded(n.to_string()));
    }
    assert_eq!(s.resume(co, ())?, Resumed::Returned("done"));
    Ok(())
}

#[test]
fn a_yield_where_none_is_possible_is_the_stock_error() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("pause", || Yield(()))?;
    s.register("through", |s: &mut Scope, f: Local<Function>| s.run_function(f, ()))?;
    assert_fails(s.run("pause()"), &["attempt to yield across"]);
    assert_fails(
        s.run("coroutine.wrap(function() through(pause) end)()"),
        &["attempt to yield across"],
    );
    Ok(())
}

#[test]
fn a_suspension_passes_through_the_scripts_own_coroutines() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("wait", |s: &mut Scope, n: i32| s.suspendable().map(|_| Suspend(n)))?;
    let co =
        thread(&mut s, "return coroutine.wrap(function() coroutine.yield(wait(1) + 1) end)()")?;
    assert_eq!(s.resume(co, ())?, Resumed::Suspended(1));
    assert_eq!(s.resume(co, 41)?, Resumed::Returned(42));
    assert_fails(s.run("wait(1)"), &["not in a coroutine that the host has resumed"]);
    let sorting = thread(&mut s, "table.sort({ 1, 2 }, function() wait(1) end)")?;
    assert_fails(s.resume::<()>(sorting, ()), &["'sort'"]);
    Ok(())
}

#[test]
fn a_turn_preempts_and_the_coroutine_goes_on_unharmed() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let co = thread(
        &mut s,
        "local n = 0 for i = 1, 1e4 do pcall(function() n = n + #('x'):rep(i) end) end return n",
    )?;
    let mut turns = 0;
    let total = loop {
        match s.resume_for::<f64>(Budget::Work(5_000), co, ())? {
            Resumed::Returned(total) => break total,
            other => assert_eq!(other, Resumed::Preempted),
        }
        turns += 1;
    };
    assert!(turns > 10 && total == 50_005_000.0, "{turns} turns gave {total}");
    Ok(())
}
