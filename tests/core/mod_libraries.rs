//! Each mod has the sandbox's libraries to itself.

use crate::assert_fails;
use lua_safe::convert::FromSlot;
use lua_safe::{Chunk, Local, Lua, Result, Scope, Table};

fn eval<'s, T: FromSlot<'s>>(s: &mut Scope<'s>, env: Local<Table>, code: &str) -> Result<T> {
    let function = s.compile(Chunk::new(code).name("mine.lua").environment(env))?;
    s.call(function, ())
}

fn run(s: &mut Scope, env: Local<Table>, code: &str) -> Result<()> {
    s.run(Chunk::new(code).name("mine.lua").environment(env))
}

/// Hands the global `name` of one environment to another.
fn give(s: &mut Scope, from: Local<Table>, name: &str, to: Local<Table>) -> Result<()> {
    let value: Local = s.get(from, name)?;
    s.set(to, name, value)
}

#[test]
fn a_mod_has_the_sandboxs_names_and_messages() -> Result<()> {
    // Lists every name, and what each function says to arguments that are mostly wrong.
    let script = "
        local lines, left_out = {}, { newproxy = 1, print = 1, write = 1, clock = 1, time = 1, date = 1, gcinfo = 1,
          random = 1, randomseed = 1, yield = 1, collectgarbage = 1, traceback = 1 }
        local function arguments()
          return { {}, { {} }, { true }, { 'x' }, { -1 }, { 50, {} }, { 'x', {} }, { {}, 'x' }, { type, {} }, { 'a b', 2, {} } }
        end
        local function try(f, list)
          local result = f(unpack(list))
          return type(result)
        end
        local env = _G
        local libraries = {}
        for name, library in pairs(package.loaded) do libraries[name] = library end
        for library_name, library in pairs(libraries) do
          local members = {}
          for name, value in pairs(library) do members[name] = value end
          members.newproxy = nil
          for name, value in pairs(members) do
            lines[#lines + 1] = library_name .. '.' .. name .. ' ' .. (type(value) == 'string' and table.concat({ value:byte(1, -1) }, ' ') or type(value))
            for case, list in ipairs(type(value) == 'function' and not left_out[name] and name ~= 'module' and arguments() or {}) do
              lines[#lines + 1] = library_name .. '.' .. name .. case .. ' ' .. tostring(select(2, pcall(try, value, list))):gsub('^table: .*', '')
            end
          end
        end
        for _, code in ipairs { 'module()', 'module(\"string.rep.x\")', 'collectgarbage(\"x\")', 'collectgarbage({})',
            'collectgarbage(\"setpause\", {})', 'math.random(0)', 'math.randomseed()', 'io.write({})', 'return (\"x\"):nope()',
            'package.preload.a = function() require \"a\" end require \"a\"', 'package.loaders = 1 require \"b\"' } do
          lines[#lines + 1] = code .. ' ' .. select(2, pcall(assert(loadstring(code, '=case'))))
        end
        assert(env == getfenv(1))
        table.sort(lines)
        return lines";
    let mut outcomes = Vec::new();
    for is_mod in [false, true] {
        let mut lua = Lua::new()?;
        let s = &mut *lua.scope();
        let env = if is_mod { s.create_environment()? } else { s.globals()? };
        outcomes.push(eval::<Vec<String>>(s, env, script)?);
    }
    for (in_globals, in_mod) in outcomes[0].iter().zip(&outcomes[1]) {
        assert_eq!(in_globals, in_mod);
    }
    assert_eq!(outcomes[0].len(), outcomes[1].len());
    assert!(outcomes[1].iter().filter(|line| line.contains("mine.lua:8: bad arg")).count() > 400);
    assert!(outcomes[1].iter().any(|line| line.starts_with("package.config ")));
    Ok(())
}

#[test]
fn a_wrong_argument_is_reported_at_the_mods_line() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let env = s.create_environment()?;
    for name in ["pairs", "rawset", "setfenv", "loadstring", "load", "require", "module"] {
        let error = run(s, env, &format!("\n{name}(nil)")).unwrap_err().to_string();
        assert!(error.starts_with("mine.lua:2: bad argument #"), "{error}");
        assert!(error.contains(&format!("to '{name}'")), "{error}");
    }
    Ok(())
}

#[test]
fn what_one_adds_to_a_library_no_other_sees() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    s.run("function string.of_game() return 'game' end")?;
    let (game, one, other) = (s.globals()?, s.create_environment()?, s.create_environment()?);
    run(
        s,
        one,
        "for _, library in pairs(package.loaded) do library.added = true end
         function string.twice(text) return text .. text end
         assert(('a'):twice() == 'aa' and ('a').twice == string.twice and getmetatable('').__index == string)
         assert(loadstring('return (...):twice()')('b') == 'bb')
         assert(setfenv(function() return ('c'):twice() end, {})() == 'cc')
         assert(coroutine.wrap(function() return ('d'):twice() end)() == 'dd')
         getmetatable('').__mod = string.format
         assert('%d' % 4 == '4' and string.of_game == nil and ('').of_game == nil)",
    )?;
    for env in [game, other] {
        run(
            s,
            env,
            "for name, library in pairs(package.loaded) do assert(library.added == nil, name) end
             assert(('').twice == nil and not pcall(function() return '%d' % 4 end))",
        )?;
    }
    s.run("assert(('').of_game)")
}

#[test]
fn string_methods_are_those_of_the_running_functions_owner() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let (game, one, other) = (s.globals()?, s.create_environment()?, s.create_environment()?);
    s.run(
        "function shout(text) return text:upper() .. text['upper'](text) .. tostring(text) end
         function apply(f, ...) return (f(...)) end",
    )?;
    run(
        s,
        one,
        "function string.upper() return 'one' end
         getmetatable('').__tostring = string.upper
         function of_one(text) return text:upper() .. tostring(text) end",
    )?;
    give(s, game, "shout", one)?;
    give(s, game, "apply", one)?;
    give(s, one, "of_one", other)?;
    give(s, one, "of_one", game)?;
    run(s, one, "assert(shout('a') == 'AAa' and apply(getmetatable, '').__index == string)")?;
    for env in [game, other] {
        run(s, env, "assert(of_one('a') == 'oneone' and ('a'):upper() == 'A')")?;
    }
    // A library function that indexes a string does so as its caller would.
    s.run("string.secret = 'of the game'")?;
    run(s, other, "assert(('secret'):gsub('.+', setmetatable({}, { __index = '' })) == 'secret')")?;
    run(
        s,
        other,
        "setmetatable(package.loaded, { __index = '' }) assert(not pcall(require, 'secret'))",
    )
}

#[test]
fn string_methods_live_as_long_as_the_environment_or_a_function() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let script = "
        local big, pairs, env = ('x'):rep(1e6), pairs, _G
        function string.size() return #big, env end
        for name in pairs(env) do env[name] = nil end";
    let settle = |s: &mut Scope| (0..3).try_for_each(|_| s.collect_garbage());
    settle(s)?;
    let before = s.memory_used();
    let function = {
        let s = &mut *s.scope();
        let env = s.create_environment()?;
        run(s, env, script)?;
        settle(s)?;
        let function = s.compile(Chunk::new("return (''):size()").environment(env))?;
        let elsewhere = s.create_table()?;
        s.set_environment(function, elsewhere)?;
        s.keep(function)?
    };
    settle(s)?;
    assert_eq!(s.scope().call::<u32>(&function, ())?, 1_000_000);
    drop(function);
    settle(s)?;
    assert!(s.memory_used() < before + 100_000, "{} bytes stay", s.memory_used() - before);
    Ok(())
}

#[test]
fn each_has_its_own_repeatable_random_numbers() -> Result<()> {
    let rolls = |seed: &str, meddling: &str| -> Result<Vec<f64>> {
        let mut lua = Lua::new()?;
        let s = &mut *lua.scope();
        s.run(format!("{seed} function roll() return math.random() end").as_str())?;
        let (game, meddler) = (s.globals()?, s.create_environment()?);
        let (one, other) = (s.create_environment()?, s.create_environment()?);
        give(s, game, "roll", meddler)?;
        run(s, meddler, meddling)?;
        let mut all = vec![eval(s, meddler, "return roll()")?];
        for env in [game, one, other] {
            all.push(eval(s, env, "return math.random()")?);
        }
        Ok(all)
    };
    let plain = rolls("", "")?;
    assert_eq!(plain, rolls("", "math.randomseed(7) math.random()")?);
    assert!(plain.iter().enumerate().all(|(at, roll)| !plain[..at].contains(roll)), "{plain:?}");
    assert!(rolls("math.randomseed(1)", "")?.iter().all(|roll| !plain.contains(roll)));
    Ok(())
}

#[test]
fn a_seed_means_the_same_in_a_mod_and_the_host_restarts_all() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let (game, env) = (s.globals()?, s.create_environment()?);
    let seeded = "math.randomseed(7) return math.random()";
    assert_eq!(eval::<f64>(s, game, seeded)?, eval::<f64>(s, env, seeded)?);
    let mut roll = |seed| {
        s.seed_random(seed);
        eval::<f64>(s, env, "return math.random()")
    };
    assert_eq!(roll(1)?, roll(1)?);
    assert_ne!(roll(1)?, roll(2)?);
    Ok(())
}

#[test]
fn a_mod_sees_only_the_metatables_that_it_holds() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let (game, env) = (s.globals()?, s.create_environment()?);
    s.run(
        "local Secret, Public, Hidden = { __index = { x = 1 } }, {}, {}
         Public.__metatable, Given = Public, {}
         values = {
           secret = setmetatable({}, Secret), public = setmetatable({}, Public), given = setmetatable({}, Given),
           named = setmetatable({}, { __metatable = 'name' }), classed = setmetatable({}, { __metatable = Hidden }),
           file = io.stdout, view = function() return setmetatable({}, { __index = _G }) end,
           enter = function(module) module('taken') end,
         }",
    )?;
    give(s, game, "values", env)?;
    give(s, game, "Given", env)?;
    run(
        s,
        env,
        "assert(values.secret.x == 1 and getmetatable(values.secret) == false)
         assert(getmetatable(values.classed) == false and getmetatable(values.file) == false)
         assert(getmetatable(values.view()) == false and getmetatable(values) == nil)
         assert(getmetatable(values.named) == 'name' and getmetatable(values.given) == Given)
         assert(type(getmetatable(values.public)) == 'table')
         for _ = 1, 3 do
           local own, shown = {}, {}
           assert(getmetatable(setmetatable({}, own)) == own and getmetatable(setmetatable({}, own)) == own)
           assert(getmetatable(setmetatable({}, { __metatable = shown })) == shown)
         end
         local module = {}
         package.seeall(module)
         assert(getmetatable(module).__index == _G)",
    )?;
    assert_fails(run(s, env, "package.seeall(values.secret)"), &["protected metatable"]);
    assert_fails(run(s, env, "values.enter(module)"), &["cannot change environment"]);
    s.run("assert(values.secret.x == 1 and getfenv(values.enter) == _G)")
}

#[test]
fn finalizers_and_the_collector_stay_withheld() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let env = s.create_environment()?;
    run(
        s,
        env,
        "assert(newproxy == nil)
         collectgarbage('setpause', 1e6) collectgarbage('setstepmul', 1) collectgarbage('stop')
         getmetatable(io.stdout).__gc = function() finalized = true end
         io.stderr = nil
         collectgarbage() collectgarbage()
         assert(not finalized)
         for _ = 1, 2e5 do local _ = {} end
         assert(collectgarbage('count') < 4000)",
    )?;
    s.run(
        "assert(collectgarbage('setpause', 200) == 200 and collectgarbage('setstepmul', 200) > 1)",
    )
}

#[test]
fn a_failed_environment_leaves_the_games_libraries_in_place() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    s.run("function string.own() return true end package.loaded.own = true")?;
    let mut failures = 0;
    for room in (0..40_000).step_by(250) {
        let s = &mut *s.scope();
        s.collect_garbage()?;
        s.set_memory_limit(s.memory_used() + room);
        failures += usize::from(s.create_environment().is_err());
        s.set_memory_limit(None);
        s.run("assert((''):own() and require 'own' and getfenv(0) == _G and newproxy)")?;
    }
    assert!((20..160).contains(&failures), "{failures}");
    Ok(())
}
