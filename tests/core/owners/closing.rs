//! A closed owner's code never runs again, and its memory can be collected.

use super::{Mod, prepare};
use crate::assert_fails;
use lua_safe::{Lua, Result, Scope};

#[test]
fn every_way_of_calling_its_function_is_an_error_that_names_it() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let door = Mod::new(s, "door", "function api.f() api.ran = true end")?;
    s.close_owner(door.owner)?;
    for call in [
        "api.f()",
        "return api.f()",
        "assert(pcall(api.f))",
        "assert(as_owner(1, api.f))",
        "coroutine.wrap(api.f)()",
        "setmetatable({}, { __call = api.f })()",
        "return setmetatable({}, { __index = api.f }).x",
        "table.sort({ 1, 2 }, api.f)",
        "for _ in api.f do end",
        "setfenv(api.f, _G)()",
    ] {
        assert_fails(s.run(call), &["mod 'door'", "uninstalled"]);
        assert_fails(s.acting_for(door.owner, |s| s.run(call)), &["mod 'door'"]);
    }
    let function: lua_safe::Local<lua_safe::Function> = s.eval("return api.f")?;
    assert_fails(s.call::<()>(function, ()), &["mod 'door'"]);
    s.run("assert(not api.ran)")
}

#[test]
fn its_frames_in_the_games_coroutine_do_not_go_on() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let source = "function api.f() while true do pcall(api.wait) api.count = api.count + 1 end end";
    let door = Mod::new(s, "door", source)?;
    s.run(
        "api.count = 0
         function api.wait() coroutine.yield() finished = api.count end
         co = coroutine.wrap(function() return pcall(api.f) end)  co()  co()",
    )?;
    s.close_owner(door.owner)?;
    s.run(
        "local ok, message = co()
         assert(not ok and message:find('door') and api.count == 1 and finished == 1)",
    )
}

#[test]
fn a_function_that_someone_holds_keeps_none_of_its_memory() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let before = s.memory_used();
    let source =
        "big = ('x'):rep(2e6)  local more = ('y'):rep(2e6)  function api.f() return more end";
    let owner = Mod::new(&mut s.scope(), "door", source)?.owner;
    let collect = |s: &mut Scope| (0..2).try_for_each(|_| s.collect_garbage());
    collect(s)?;
    assert!(s.memory_used() > before + 4_000_000);
    s.close_owner(owner)?;
    collect(s)?;
    assert!(s.memory_used() < before + 200_000, "{} bytes stay", s.memory_used() - before);
    s.run("assert(next(getfenv(api.f)) == nil)")
}
