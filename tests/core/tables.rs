//! Globals, tables, paths and environments.

use crate::{assert_fails, height, message};
use lua_safe::{Chunk, Function, Local, Lua, Nil, Result, Table};

#[test]
fn access_honours_metamethods_and_raw_access_does_not() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let proxy: Local<Table> = s.eval(
        "log = {}
         local t = { 1, 2, gone = 1 }; t.gone, t[2] = nil
         return setmetatable(t, { __index = function() return 7 end, __newindex = log })",
    )?;
    assert_eq!((s.get(proxy, "gone")?, s.get(proxy, 2)?, s.get(proxy, 1)?), (7, 7, 1));
    assert_eq!(s.raw_get::<Option<i32>>(proxy, "gone")?, None);
    s.set(proxy, "gone", 3)?;
    s.set(proxy, 2, 4)?;
    s.raw_set(proxy, "raw", 5)?;
    s.run("assert(log.gone == 3 and log[2] == 4 and log.raw == nil)")?;
    assert!(s.metatable(proxy)?.is_some());
    s.set_metatable(proxy, Nil)?;
    assert_eq!((s.get::<Option<i32>>(proxy, "gone")?, s.get(proxy, "raw")?), (None, 5));
    Ok(())
}

#[test]
fn a_metamethod_that_the_host_puts_back_is_seen() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run("meta = { __index = {} }; t = setmetatable({}, meta); meta.__index = nil; assert(t.x == nil)")?;
    let (meta, fallback): (Local<Table>, Local<Table>) = s.eval("return meta, { x = 1 }")?;
    s.set(meta, "__index", fallback)?;
    s.run("assert(t.x == 1)")
}

#[test]
fn what_the_host_stores_in_a_marked_table_survives() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let table: Local<Table> = s.eval("return { field = 0, 0 }")?;
    for round in 0..3000 {
        s.set(table, "field", [round])?;
        s.set(table, 1, format!("item {round}"))?;
        s.collect_garbage_for(std::time::Duration::ZERO)?;
        s.run("local _ = { {}, {} }")?;
        assert_eq!((s.get(table, "field")?, s.get(table, 1)?), ([round], format!("item {round}")));
    }
    Ok(())
}

#[test]
fn bad_keys_and_values_that_cannot_be_indexed_are_errors() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (table, number) = (s.create_table()?, s.create(1)?);
    assert_fails(s.raw_set(table, Nil, 1), &["nil"]);
    assert_fails(s.set(table, f64::NAN, 1), &["NaN"]);
    assert_fails(s.get::<i32>(number, "x"), &["attempt to index a number value"]);
    assert_fails(s.set_metatable(table, 1), &["expected a table, got number"]);
    assert_eq!(height(s.raw_state()), 2);
    Ok(())
}

#[test]
fn names_keep_their_bytes() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let long = "k".repeat(500);
    s.set_global(b"a\0b\xFF", 1)?;
    s.set_global(&long, 2)?;
    s.run("assert(_G['a\\0b\\255'] == 1 and a == nil and _G[('k'):rep(500)] == 2)")?;
    assert_eq!((s.global(b"a\0b\xFF")?, s.global(&long)?), (1, 2));
    Ok(())
}

#[test]
fn globals_follow_setfenv_of_the_thread() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run("x = 1; setfenv(0, { x = 2 })")?;
    assert_eq!(s.global::<i32>("x")?, 2);
    Ok(())
}

#[test]
fn iteration_allows_removal_and_reads_number_keys_unchanged() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let table: Local<Table> = s.eval("return { 'a', 'b', [2.5] = 'c', [100] = 'd' }")?;
    let (mut entries, mut seen) = (s.entries(table), Vec::new());
    while let Some((lua_safe::convert::Coerced::<String>(key), value)) =
        s.next::<_, String>(&mut entries)?
    {
        s.set(table, key.parse::<f64>().unwrap(), Nil)?;
        s.collect_garbage()?;
        seen.push(key + &value);
    }
    seen.sort();
    assert_eq!((seen.join(" "), s.len(table)?), ("100d 1a 2.5c 2b".to_owned(), 0));
    Ok(())
}

#[test]
fn paths_make_what_is_missing_and_never_overwrite() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let globals = s.globals()?;
    let (made, again) = (s.ensure_table(globals, "game.ai")?, s.ensure_table(globals, "game.ai")?);
    assert!(s.raw_equal(made, again)?);
    s.register("game.ai.think", |n: i32| n + 1)?;
    s.set_path(globals, "game.level", 3)?;
    assert_eq!(s.call_global::<i32>("game.ai.think", 1)?, 2);
    assert_eq!(
        message(s.ensure_table(globals, "game.level.x")),
        "at game.level: expected a table, got number"
    );
    assert_eq!(
        message(s.get_path::<i32>(globals, "game.level.x")),
        "at game.level: expected a table, got number"
    );
    assert_eq!(
        message(s.run_global("game.nothing", ())),
        "attempt to call global 'game.nothing' (a nil value)"
    );
    assert_fails(s.set_path(globals, "a..b", 1), &["empty name"]);
    Ok(())
}

#[test]
fn methods_get_their_object_first() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let counter: Local<Table> =
        s.eval("return { n = 1, add = function(self, n) return self.n + n end }")?;
    assert_eq!(s.call_method::<i32>(counter, "add", 2)?, 3);
    assert_fails(s.run_method(counter, "sub", 2), &["method 'sub'"]);
    Ok(())
}

#[test]
fn only_script_functions_have_environments() -> Result<()> {
    let mut lua = Lua::builder().trusted().build()?;
    let mut s = lua.scope();
    let (first, second): (Local<Table>, Local<Table>) = s.eval("return { x = 1 }, { x = 2 }")?;
    let read = s.compile(Chunk::new("return x").environment(first))?;
    assert_eq!(s.call::<i32>(read, ())?, 1);
    s.set_environment(read, second)?;
    let found = s.environment(read)?;
    assert!(s.raw_equal(found, second)? && s.call::<i32>(read, ())? == 2);
    let (write, file): (Local<Function>, Local) = s.eval("return io.write, io.stdout")?;
    assert!(
        s.set_environment(write, first).is_err()
            && s.environment(write).is_err()
            && s.metatable(file).is_err()
    );
    Ok(())
}

#[test]
fn iteration_order_depends_on_the_seed_alone() -> Result<()> {
    let order = |seed, litter: usize| {
        let _moves_addresses: Vec<_> = (0..litter).map(|_| Lua::new()).collect();
        Lua::builder().hash_seed(seed).build()?.scope().eval::<String>(
            "local set, order = {}, {}
             for i = 1, 20 do
               for _, key in ipairs { {}, function() return i end, coroutine.create(function() end), newproxy(), 'k' .. i, i + 0.5 } do
                 set[key] = type(key) .. i
               end
             end
             for _, name in pairs(set) do order[#order + 1] = name end
             return table.concat(order, ' ')",
        )
    };
    assert_eq!(order(0, 0)?, order(0, 5)?);
    assert_ne!(order(0, 0)?, order(1, 0)?);
    Ok(())
}

#[test]
fn each_state_has_its_own_random_numbers() -> Result<()> {
    let (mut first, mut second) = (Lua::new()?, Lua::new()?);
    let draw = |lua: &mut Lua| lua.scope().eval::<f64>("return math.random()");
    let drawn = [draw(&mut first)?, draw(&mut first)?];
    assert_eq!([draw(&mut second)?, draw(&mut second)?], drawn);
    second.scope().seed_random(9);
    assert_ne!(draw(&mut first)?, draw(&mut second)?);
    Ok(())
}

#[test]
fn comparing_honours_metamethods_and_fails_as_lua_does() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (small, large): (Local, Local) = s.eval(
        "local by_size = { __lt = function(a, b) return #a < #b end }
         return setmetatable({ 1 }, by_size), setmetatable({ 1, 2 }, by_size)",
    )?;
    assert!(s.less_than(small, large)? && !s.less_than(large, small)? && s.less_than("a", "b")?);
    assert_fails(s.less_than(1, "2"), &["attempt to compare number with string"]);
    Ok(())
}

#[test]
fn the_collectors_settings_are_those_that_scripts_see() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    assert_eq!((s.set_collector_pause(150)?, s.set_collector_step_multiplier(400)?), (200, 200));
    s.run("assert(collectgarbage('setpause', 1) == 150 and collectgarbage('setstepmul', 1) == 400)")
}

/// Numbers whose hashes agree in all their bits under the default seed, found by running the
/// core's hash function backwards.
fn colliding_numbers() -> impl Iterator<Item = f64> {
    let inverse =
        |odd: u64| (0..5).fold(odd, |x, _| x.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(x))));
    let (a, b) = (inverse(0x9E37_79B9_7F4A_7C15), inverse(0xD6E8_FEB8_6659_FD93));
    let numbers = (1_u64..).map(move |low| {
        let mixed = (51 << 32 | low).wrapping_mul(b);
        f64::from_bits((mixed ^ (mixed >> 32)).wrapping_mul(a))
    });
    numbers.filter(|number| number.is_finite())
}

#[test]
fn keys_computed_to_collide_are_refused_and_the_table_stays_whole() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.set_global("keys", colliding_numbers().take(200).collect::<Vec<_>>())?;
    let filled = s.run("t = {} for i, key in ipairs(keys) do t[key] = i; stored = i end");
    crate::assert_fails(filled, &["too many table keys with the same hash"]);
    assert_eq!(s.global::<u32>("stored")?, 100);
    s.run("for i = 1, stored do assert(t[keys[i]] == i) end t.other = 1")
}

#[test]
fn the_host_finds_and_adds_keys_that_were_picked_by_their_order() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (names, numbers): (Vec<String>, Vec<f64>) = s.eval(
        "local function pick(make)
           local all, picked, count = {}, {}, 0
           for i = 1, 2 ^ 15 do all[make(i)] = true end
           for key in pairs(all) do
             count = count + 1
             if count % 256 == 0 then picked[#picked + 1] = key end
           end
           return picked
         end
         return pick(function(i) return 'key' .. i end), pick(function(i) return -i end)",
    )?;
    let (by_name, by_number) = (s.create_table()?, s.create_table()?);
    for (name, number) in names.iter().zip(&numbers) {
        s.set(by_name, name.as_str(), *number)?;
        s.set(by_number, *number, name.as_str())?;
    }
    assert_eq!(names.len(), 128);
    for (name, number) in names.iter().zip(&numbers) {
        assert_eq!(s.get::<f64>(by_name, name.as_str())?, *number);
        assert_eq!(s.get::<String>(by_number, *number)?, *name);
    }
    Ok(())
}
