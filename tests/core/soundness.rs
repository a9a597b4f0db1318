//! Hostile scripts, and hostile safe Rust, at the boundary between the two.

use crate::{assert_fails, kind};
use lua_safe::convert::{Coerced, Serde};
use lua_safe::{Budget, Error, ErrorKind, FromLua, Function, Local, Lua, Result, Scope, Variadic};
use std::collections::HashMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::sync::atomic::{AtomicU32, Ordering};

#[test]
fn a_finalizer_that_panics_under_the_compiler_does_not_stop_the_next_call() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("explode", || -> () { panic!("in a finalizer") })?;
    s.run("proxy = newproxy(true)  getmetatable(proxy).__gc = explode  newproxy()")?;
    s.set_global("proxy", false)?;
    let compiling = catch_unwind(AssertUnwindSafe(|| {
        (0..100_000).try_for_each(|_| s.scope().compile("return 1").map(drop))
    }));
    assert_eq!(compiling.unwrap_err().downcast_ref(), Some(&"in a finalizer"));
    assert_eq!(s.eval::<i32>("return 2")?, 2);
    Ok(())
}

#[test]
fn a_payload_whose_drop_panics_is_harmless_while_the_host_unwinds() {
    struct Payload;
    impl Drop for Payload {
        fn drop(&mut self) {
            panic!("in the payload's drop");
        }
    }
    let outcome = catch_unwind(|| -> Result<()> {
        let mut lua = Lua::new()?;
        lua.scope().register("explode", || -> () { panic_any(Payload) })?;
        lua.scope().run("kept = newproxy(true)  getmetatable(kept).__gc = explode")?;
        panic!("in the host");
    });
    assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"in the host"));
}

/// A host's own error, which keeps its cause and does not show it.
#[derive(Debug)]
struct HandlerFailed(Error);

impl fmt::Display for HandlerFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the handler failed")
    }
}

impl std::error::Error for HandlerFailed {}

fn register_dispatch(s: &mut Scope<'_>) -> Result<()> {
    s.register("dispatch", |s: &mut Scope, handler: Local<Function>| {
        s.run_function(handler, ()).map_err(|cause| Error::external(HandlerFailed(cause)))
    })
}

#[test]
fn a_script_cannot_wrap_host_errors_in_each_other_without_end() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    register_dispatch(&mut s)?;
    let wrap = s.compile(
        "local last = 'first'
         local function rethrow() error(last, 0) end
         for i = 1, ... do last = select(2, pcall(dispatch, rethrow)) end
         rethrow()",
    )?;
    let mut causes = |rounds: u32| {
        let error = s.run_function(wrap, rounds).unwrap_err();
        assert_eq!(error.to_string(), "the handler failed");
        std::iter::successors(Some(&error), |error| Some(&error.downcast_ref::<HandlerFailed>()?.0))
            .skip(1)
            .count()
    };
    assert_eq!(causes(10), 10);
    assert!(causes(1000) <= 64);
    assert_eq!(causes(1), 1);
    Ok(())
}

#[test]
fn an_error_that_a_host_error_wraps_counts_against_the_cap() -> Result<()> {
    let mut lua = Lua::builder().memory_limit(4 << 20).build()?;
    let mut s = lua.scope();
    register_dispatch(&mut s)?;
    let held: u32 = s.eval(
        "local text, held = ('x'):rep(2 ^ 20), {}
         local function throw() error(text, 0) end
         for i = 1, 50 do
             local _, message = pcall(loadstring('dispatch(...)', '=place ' .. i), throw)
             if message == 'not enough memory' then break end
             held[i] = message
         end
         return #held",
    )?;
    assert!((1..4).contains(&held), "the host holds {held} MiB");
    Ok(())
}

#[test]
fn the_metamethods_of_one_conversion_share_a_budget() -> Result<()> {
    #[derive(Debug)]
    struct Loot;
    impl FromLua for Loot {
        fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
            s.descend(value, |s, table| s.get::<u32>(table, "count").map(|_| Loot))
        }
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run(
        "local slow = setmetatable({}, { __index = function() for i = 1, 5000 do end return 1 end })
         few, many, plain = { slow, slow }, {}, {}
         for i = 1, 500 do many[i] = slow end
         for i = 1, 30000 do plain[i] = { count = i } end
         function spread() return unpack(many) end",
    )?;
    s.set_budget(Budget::Work(50_000));
    assert_eq!(kind(s.global::<Vec<Loot>>("many").map(drop)), ErrorKind::TimeLimit);
    assert_eq!(kind(s.call_global::<Variadic<Loot>>("spread", ()).map(drop)), ErrorKind::TimeLimit);
    for _ in 0..20 {
        assert_eq!(s.global::<Vec<Loot>>("few")?.len(), 2);
    }
    // The host's own work is not stopped.
    assert_eq!(s.global::<Vec<Loot>>("plain")?.len(), 30_000);
    Ok(())
}

#[test]
fn an_error_does_not_read_all_of_a_huge_name() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("describe", |s: &mut Scope| {
        let (caller, own) = (s.frame_at(0).unwrap(), s.frame_at(1).unwrap());
        (caller.name().map(str::len), own.file().len())
    })?;
    let lengths: (usize, usize) = s.eval(
        "local name = ('n'):rep(2 ^ 20)
         _G[name] = function() local a, b = describe() return a, b end
         return loadstring('local a, b = ' .. name .. '() return a, b', '@' .. name)()",
    )?;
    assert!(lengths.0.max(lengths.1) < 5000, "{lengths:?}");
    Ok(())
}

#[test]
fn what_a_conversion_only_looks_at_counts_against_its_size() -> Result<()> {
    #[derive(Debug)]
    struct Word;
    impl FromLua for Word {
        fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
            s.read::<&str>(value).map(|_| Word)
        }
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run(
        "local function repeated(value)
             local list = {}
             for i = 1, 1000 do list[i] = value end
             return list
         end
         local array, map = {}, {}
         for i = 1, 2 ^ 16 do array[i], map[-i] = 1, 1 end
         for i = 1, 2 ^ 16 do array[i], map[-i] = nil, nil end
         arrays, maps, numerals = repeated(array), repeated(map), repeated((' '):rep(2 ^ 17) .. 1)",
    )?;
    let too_large = ["too large"];
    assert_fails(s.global::<Vec<Vec<i32>>>("arrays").map(drop), &too_large);
    assert_fails(s.global::<Vec<HashMap<i32, i32>>>("maps").map(drop), &too_large);
    assert_fails(s.global::<Vec<Coerced<i32>>>("numerals").map(drop), &too_large);
    assert_fails(s.global::<Vec<Word>>("numerals").map(drop), &too_large);
    assert_eq!(s.eval::<(Vec<i32>, Coerced<i32>)>("return arrays[1], numerals[1]")?.1.0, 1);
    Ok(())
}

#[test]
fn a_value_that_serde_refuses_is_not_read_again_without_end() -> Result<()> {
    static READS: AtomicU32 = AtomicU32::new(0);
    #[derive(Debug)]
    struct Refusing;
    impl<'de> serde::Deserialize<'de> for Refusing {
        fn deserialize<D: serde::Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
            READS.fetch_add(1, Ordering::Relaxed);
            Untagged::deserialize(reader).map(|_| Refusing)
        }
    }
    #[derive(serde::Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Nothing(()),
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run(
        "local texts = { ('x'):rep(2 ^ 20) }
         for i = 2, 20 do texts[i] = texts[1] end
         doubtful = { a = {}, b = {}, c = {}, d = {}, e = {}, f = {}, texts = texts }",
    )?;
    assert!(s.global::<Serde<Refusing>>("doubtful").is_err());
    let reads = READS.load(Ordering::Relaxed);
    assert!((2..20).contains(&reads), "20 MiB were read {reads} times");
    Ok(())
}
