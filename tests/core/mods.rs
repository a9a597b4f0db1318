//! Mods that share a state.

use crate::assert_fails;
use lua_safe::{Chunk, Local, Lua, ModuleSource, Result, Resumed, Scope, Suspend, Table};

struct OneModule(&'static str, &'static str);

impl ModuleSource for OneModule {
    fn find(&self, name: &str, _: &mut Vec<String>) -> Result<Option<Chunk<'static>>> {
        Ok((name == self.0).then(|| Chunk::new(self.1)))
    }
}

fn run(s: &mut Scope, env: Local<Table>, code: &str) -> Result<()> {
    s.run(Chunk::new(code).name("mod.lua").environment(env))
}

#[test]
fn nothing_that_a_mod_can_reach_belongs_to_the_host_or_another_mod() -> Result<()> {
    let mut lua = Lua::builder().trusted().build()?;
    let mut s = lua.scope();
    s.add_module_source(OneModule("spy", "return getfenv(1), secret"))?;
    s.run("secret = 'host' function host_function(f) return (f()) end")?;
    let (first, second) = (s.create_environment()?, s.create_environment()?);
    run(&mut s, first, "secret = 'first' function exported(f) return (f()) end")?;
    let (of_host, of_first): (Local, Local) =
        (s.global("host_function")?, s.get(first, "exported")?);
    s.set(second, "foreign", [of_host, of_first])?;
    let crawl = "
        local seen = {}
        local function visit(value)
          if (type(value) ~= 'table' and type(value) ~= 'function') or seen[value] then return end
          seen[value] = true
          if type(value) == 'function' then return visit(getfenv(value)) end
          visit(getmetatable(value))
          for key, item in pairs(value) do visit(key) visit(item) end
        end
        visit(_G) visit(getmetatable('')) visit(getfenv(0)) visit(require 'spy') visit(require '_G') visit(require 'string')
        visit(loadstring('return getfenv(1)')()) visit(load(coroutine.wrap(function() coroutine.yield('return _G') end))())
        visit(coroutine.wrap(function() return getfenv(0) end)())
        for _, f in ipairs(foreign) do
          f(function() for level = 0, 6 do visit(select(2, pcall(getfenv, level))) end end)
          assert(not pcall(setfenv, f, {}) and not pcall(f, function() setfenv(2, {}) end))
        end
        assert(not pcall(setfenv, 0, {}) and not pcall(setfenv, '0', {}) and not pcall(setfenv, 0.5, {}) and not pcall(setfenv, require, {}))
        assert(io.open == nil and require('io').open == nil and os.exit == nil and dofile == nil and newproxy == nil)
        return seen";
    let seen: Local<Table> = s.eval(Chunk::new(crawl).environment(second))?;
    let check = s.compile(
        "local seen, first = ...
         local count = 0
         for _ in pairs(seen) do count = count + 1 end
         assert(count > 80, count)
         for _, private in ipairs { _G, first, package, package.loaded, package.preload, package.loaders, string, math, io, getmetatable(io.stdout), getmetatable(''),
             first.string, first.package.loaded, loadstring, load, getfenv, setfenv, require, module, getmetatable } do
           assert(not seen[private])
         end",
    )?;
    s.call(check, (seen, first))
}

#[test]
fn a_mod_can_use_environments_and_modules_of_its_own() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.add_module_source(OneModule("counter", "loads = (loads or 0) + 1 return { n = 0 }"))?;
    let (first, second) = (s.create_environment()?, s.create_environment()?);
    s.add_module_source_in(
        first,
        OneModule(
            "old.style",
            "module(..., package.seeall) function kind() return type(loads) end",
        ),
    )?;
    run(
        &mut s,
        first,
        "require('counter').n = 5 assert(require('counter').n == 5 and loads == 1)",
    )?;
    run(
        &mut s,
        first,
        "assert(require('old.style').kind() == 'number' and old.style._PACKAGE == 'old.' and kind == nil)",
    )?;
    run(&mut s, second, "assert(require('counter').n == 0)")?;
    assert_fails(
        run(&mut s, second, "require 'old.style'"),
        &["mod.lua:1: module 'old.style' not found"],
    );
    run(
        &mut s,
        second,
        "local own, assert, getfenv = { x = 1 }, assert, getfenv
         local function tail() return getfenv() end
         assert(setfenv(loadstring('return x'), own)() == 1 and setfenv(tail, own)() == own)
         setfenv(1, own)
         assert(x == 1 and getfenv(1) == own)",
    )?;
    s.run("assert(loads == nil and old == nil and package.loaded.counter == nil)")
}

#[test]
fn a_mods_module_can_wait_while_it_loads() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let env = s.create_environment()?;
    s.register_in(env, "wait", || Suspend(()))?;
    s.add_module_source_in(env, OneModule("slow", "wait() loads = (loads or 0) + 1 return loads"))?;
    let body = s.compile(Chunk::new("return require 'slow'").environment(env))?;
    let [first, second, third] =
        [s.create_thread(body)?, s.create_thread(body)?, s.create_thread(body)?];
    assert_eq!(s.resume(first, ())?, Resumed::Suspended(()));
    assert_eq!(
        (s.resume::<()>(second, ())?, s.resume::<()>(third, ())?),
        (Resumed::Blocked, Resumed::Blocked)
    );
    s.cancel_thread(first)?;
    assert_eq!(s.resume(second, ())?, Resumed::Suspended(()));
    assert_eq!(
        (s.resume(second, ())?, s.resume(third, ())?),
        (Resumed::Returned(1), Resumed::Returned(1))
    );
    Ok(())
}
