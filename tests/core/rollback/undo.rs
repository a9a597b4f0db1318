//! `atomically`, wherever it is called and however its work ends.

use crate::{assert_fails, kind};
use lua_safe::{Budget, ErrorKind, Function, Local, Lua, Owned, Result, Scope};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Gives scripts `try(f)`, which says whether `f` has worked.
fn with_try(lua: &mut Lua) -> Result<()> {
    lua.scope().register("try", |s: &mut Scope, work: Local<Function>| {
        s.atomically(|s| s.call::<()>(work, ())).is_ok()
    })
}

#[test]
fn it_nests_under_calls_and_coroutines_whose_stacks_move() -> Result<()> {
    let mut lua = Lua::new()?;
    with_try(&mut lua)?;
    lua.scope().run(
        "local function deep(n) if n > 0 then return 1 + deep(n - 1) end return 0 end
         local count = 0
         local other = coroutine.wrap(function() for i = 1, 9 do coroutine.yield(i) end end)
         local function work()
             local own = 'before'
             assert(not try(function()
                 own, count = 'after', count + deep(300) + other()
                 assert(try(function() count = -1 end) and count == -1)
                 collectgarbage()
                 error('undo')
             end))
             assert(try(function()
                 count = count + 1
                 assert(not try(function() count = 100 error({}) end))
             end))
             return own
         end
         assert(coroutine.wrap(work)() == 'before')
         assert(('ab'):gsub('.', work) == 'beforebefore')
         getmetatable(newproxy(true)).__gc = work
         collectgarbage()
         assert(count == 4 and other() == 1)",
    )
}

#[test]
fn what_the_outer_scope_holds_stays_valid() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (table, text) = (s.create_table()?, s.eval::<&str>("return ('ab'):rep(400)")?);
    let mut inner = None;
    let failed = s.atomically(|s| {
        s.set(table, "x", 1)?;
        inner = Some(s.eval::<Owned>("return {}")?);
        s.run("error({ message = 'thrown' })")
    });
    let error = failed.unwrap_err();
    assert!(
        error.to_string() == "thrown" && error.thrown().is_none() && error.traceback().is_some()
    );
    assert_eq!((s.get::<Option<i32>>(table, "x")?, text), (None, &*"ab".repeat(400)));
    assert_fails(s.type_of(&inner.unwrap()), &["from after the snapshot"]);
    Ok(())
}

#[test]
fn a_panic_is_undone_and_goes_on() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("explode", || -> bool { panic!("bang") })?;
    assert!(catch_unwind(AssertUnwindSafe(|| s.atomically(|s| s.run("x = 1 explode()")))).is_err());
    s.run("assert(not x)")
}

#[test]
fn a_time_limit_is_undone_and_goes_on_unwinding() -> Result<()> {
    let mut lua = Lua::builder().budget(Budget::Work(20_000)).build()?;
    with_try(&mut lua)?;
    let stopped = lua.scope().run("x = 1 try(function() x = 2 while true do end end) x = 3");
    assert_eq!(kind(stopped), ErrorKind::TimeLimit);
    lua.scope().run("assert(x == 1)")
}

#[test]
fn it_needs_no_memory_under_the_cap() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let fill = s.compile("all = {} for i = 1, 1e9 do all[i] = { i } end")?;
    s.collect_garbage()?;
    let used = s.memory_used();
    for room in [0, 100, 3000, 20_000] {
        s.set_memory_limit(used + room);
        assert_eq!(kind(s.atomically(|s| s.call::<()>(fill, ()))), ErrorKind::Memory);
        assert_eq!(s.memory_used(), used);
    }
    s.run("assert(not all)")
}
