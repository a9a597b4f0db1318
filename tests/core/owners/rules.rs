//! The rules of ownership, one by one.

use super::{Mod, prepare};
use lua_safe::{Chunk, ErrorKind, Function, Local, Lua, Owner, Result, Scope, Table};

#[test]
fn setfenv_on_a_running_function_takes_effect_at_once() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let door = Mod::new(s, "door", "")?;
    s.set_global("door", door.environment)?;
    s.run(
        "local who, plain, assert, setfenv, door, globals, t = who, plain, assert, setfenv, door, _G, {}
         local function enter(table) setfenv(2, table) end
         ;(function() setfenv(1, door) assert(who() == 1) end)()
         ;(function() enter(door) assert(who() == 1) end)()
         ;(function() enter(t) assert(plain() == t) setfenv(1, globals) assert(not plain()) end)()
         assert(who() == 0 and not plain())",
    )
}

#[test]
fn only_the_game_moves_a_function_from_one_mod_to_another() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    s.run("api.setfenv, api.loadstring, api.globals = setfenv, loadstring, _G")?;
    let victim = Mod::new(s, "victim", "api.victim = _G")?;
    let source = "api.f = function() return api.who() end
        assert(api.setfenv(api.f, api.victim)() == 2)
        assert(api.setfenv(api.f, api.globals)() == 2)
        assert(api.loadstring('return who()')() == 2)
        assert(select(2, pcall(api.loadstring, 'return who()'))() == 2)";
    Mod::new(s, "forger", source)?;
    let moved: Local<Function> = s.eval("return setfenv(api.f, api.victim)")?;
    assert_eq!(s.owner_of(moved)?, victim.owner);
    Ok(())
}

#[test]
fn what_the_game_compiles_is_the_games_whoever_asked_first() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    s.run("function api.cached() cache = cache or loadstring('return 7') return cache() end")?;
    let first = Mod::new(s, "first", "api.cached()")?;
    s.close_owner(first.owner)?;
    assert_eq!(s.eval::<i32>("return api.cached()")?, 7);
    Ok(())
}

#[test]
fn a_coroutine_acts_for_its_creator_whoever_resumes_it() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    s.run("function api.loop() while true do coroutine.yield(who()) end end  api.game = coroutine.wrap(api.loop)")?;
    Mod::new(s, "a", "api.a = coroutine.wrap(api.loop)")?;
    let check = "for i = 1, 3 do assert(api.game() == 0 and api.a() == 1 and api.who() == 2) end";
    Mod::new(s, "b", check).map(drop)
}

#[test]
fn an_error_names_whom_its_code_acted_for() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    s.register("through", |s: &mut Scope, f: Local<Function>| s.call::<()>(f, ()))?;
    s.run("function api.fail() error('no') end")?;
    let a = Mod::new(s, "a", "function api.a() return api.fail() end")?;
    assert_eq!(s.run("api.a()").unwrap_err().owner(), Some(a.owner));
    assert_eq!(s.run("through(api.a)").unwrap_err().owner(), Some(a.owner));
    assert_eq!(s.run("api.fail()").unwrap_err().owner(), Some(Owner::GAME));
    assert_eq!(s.acting_owner(), Owner::GAME);
    Ok(())
}

#[test]
fn acting_for_ends_on_an_error_and_on_a_panic() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let a = Mod::new(s, "a", "")?;
    assert_eq!(s.acting_for(a.owner, |s| s.eval::<Owner>("return who()"))?, a.owner);
    assert!(s.acting_for(a.owner, |s| s.run("error()")).is_err());
    let panics = || s.acting_for(a.owner, |_| -> Result<()> { panic!("on purpose") });
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    assert_eq!(s.acting_owner(), Owner::GAME);

    s.register("detour", move |s: &mut Scope, owner: Owner| {
        s.acting_for(owner, |s| s.run("collectgarbage() assert(not plain())"))
    })?;
    s.run(
        "local function inner() detour(1) assert(plain().mark) end
         setfenv(function() return inner() end, { mark = true })()",
    )
}

#[test]
fn an_environment_that_nobody_holds_is_collected() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let kept = Mod::new(s, "kept", "")?;
    let dropped = Mod::new(&mut s.scope(), "dropped", "")?.owner;
    (0..2).try_for_each(|_| s.collect_garbage())?;
    assert!(s.environment_of(dropped)?.is_none());
    let found = s.environment_of(kept.owner)?.unwrap();
    assert_eq!(s.owner_of_environment(found)?, Some(kept.owner));
    assert_eq!(s.create_owner(found)?, kept.owner);
    Ok(())
}

#[test]
fn an_owner_of_another_state_is_refused() -> Result<()> {
    let mut other = Lua::new()?;
    let foreign = {
        let s = &mut *other.scope();
        prepare(s)?;
        Mod::new(s, "a", "")?.owner
    };
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    assert_eq!(crate::kind(s.close_owner(foreign)), ErrorKind::Misuse);
    assert_eq!(crate::kind(s.close_owner(Owner::GAME)), ErrorKind::Misuse);
    assert_eq!(crate::kind(s.acting_for(foreign, |_| Ok(()))), ErrorKind::Misuse);
    crate::assert_fails(s.run("as_owner(1, print)"), &["no such owner"]);
    Ok(())
}

#[test]
fn a_receiver_is_found_whatever_its_name_and_after_tail_calls() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    s.register("receiver", |s: &mut Scope| {
        let found = s.find_receiver(|_, _, table| Ok(Some(table)))?;
        s.reply(found)
    })?;
    let door: Local<Table> = s.eval("door = {} return door")?;
    s.mark_receiver(door)?;
    s.run(Chunk::new(
        "local function helper() return receiver() end
         assert((function(this) return helper() end)(door) == door)
         assert((function(...) return helper() end)(door) == door)
         assert((function(this, ...) return coroutine.wrap(helper)() end)(door, 1) == door)
         assert((function(first, second) return helper() end)({}, door) == nil)
         assert((function(this) return select(2, as_owner(0, helper)) end)(door) == nil)
         function door:count(n) if n == 0 then return helper() end return self:count(n - 1) end
         assert(door:count(100000) == door)",
    ))
}
