//! Calls, resumes and look-ups have quick paths. Each must do just what the general one does.

use crate::{assert_fails, kind};
use lua_safe::{
    Budget, Chunk, Error, ErrorKind, Function, Local, Lua, Result, Resumed, Scope, Table, UserData,
    Variadic, Yield,
};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Clone, UserData)]
struct Point {
    x: f64,
}

#[lua_safe::methods]
impl Point {
    fn new(x: f64) -> Result<Point> {
        if x < 0.0 { Err(Error::host("is negative").in_argument(1)) } else { Ok(Point { x }) }
    }

    fn take_from(&mut self, other: Option<&Point>) -> f64 {
        self.x += other.map_or(1.0, |other| other.x);
        self.x
    }

    fn doubled(&self) -> Point {
        Point { x: self.x * 2.0 }
    }
}

/// While a hook is set, every call goes the general way.
#[test]
fn a_call_gives_the_same_with_a_hook_as_without() -> Result<()> {
    let outcomes = |hooked: bool| -> Result<String> {
        let mut lua = Lua::builder().trusted().build()?;
        let mut s = lua.scope();
        s.register_class::<Point>()?;
        s.register("none", || {})?;
        s.register("add", |a: f64, b: Option<u8>| a + f64::from(b.unwrap_or(0)))?;
        s.register("four", |a: bool| (a, 2, None::<f64>, 4))?;
        s.register("five", |a: bool| (a, 2, 3, 4, 5))?;
        s.register("mixed", |text: &str, n: i32| (n, text.to_uppercase(), n))?;
        s.register("size", |text: Option<&str>| text.map(str::len))?;
        s.register("huge", || u64::MAX)?;
        s.register(
            "half",
            |n: u32| if n.is_multiple_of(2) { Ok(n / 2) } else { Err("odd".into()) },
        )?;
        s.register("pause", |n: f64| Yield(n).then(|m: f64| m + 1.0))?;
        if hooked {
            s.set_line_hook(|_, _| Ok(()))?;
        }
        s.eval(Chunk::new(CALLS).name("calls.lua"))
    };
    let quick = outcomes(false)?;
    assert_eq!(quick, outcomes(true)?);
    for part in
        ["true,3\n", "true,true,2,nil,4\n", "true,7,É,7\n", "odd", "is negative", "true,12\n"]
    {
        assert!(quick.contains(part), "{part:?} is not in {quick}");
    }
    Ok(())
}

const CALLS: &str = r##"
    local lines = {}
    local function note(...)
      local values = {}
      for i = 1, select("#", ...) do values[i] = tostring((select(i, ...))) end
      lines[#lines + 1] = table.concat(values, ",") .. "\n"
    end
    local p = Point(1)
    local callable = setmetatable({}, { __call = function(self, a, b) return type(self), a, b end })
    local native = setmetatable({}, { __call = rawequal })
    for _, case in ipairs {
      function() return none() end, function() local a, b = none() return a, b end,
      function() return add(1, 2) end, function() return (add(1)) end, function() return add(1, 2, 3) end,
      function() return add() end, function() return add(1, 256) end, function() return add("1") end,
      function() return four(true) end, function() local a, b = four(false) return a, b end,
      function() return five(true) end, function() return #{ five(true) }, #{ add(1), add(2) } end,
      function() return mixed("é", 7) end, function() return mixed("\255", 7) end,
      function() return size(), size("ab"), size(("é"):rep(40)) end, function() return huge() end,
      function() return half(8) end, function() local n = half(3) return n end,
      function() local co = coroutine.wrap(function() return pause(1) * 2 end) return co(), co(2) end,
      function() for n in half, 4 do return n end end,
      function() return p:take_from(), p:take_from(Point(4)), p:doubled().x end,
      function() return p:doubled().x end, function() p:take_from(p) end, function() p.take_from() end,
      function() Point(-1) end, function() Point:new_local(-1) end, function() Point.new_local(-1) end,
      function() local q = Point(1) q:delete() q:doubled() end,
      function() local a, b, c = callable(1, 2) return a, b, c end, function() return (callable()) end,
      function() return callable(1, 2) end, function() return native(native), native(1) end,
      function() setmetatable({}, { __call = callable })() end,
    } do note(pcall(case)) end
    return table.concat(lines)"##;

#[test]
fn a_callback_runs_once_whatever_becomes_of_its_result() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let calls = Arc::new(AtomicU32::new(0));
    let seen = Arc::clone(&calls);
    s.register("next_name", move |fails: bool| {
        let count = seen.fetch_add(1, Ordering::Relaxed);
        if fails { Err("no name".into()) } else { Ok((count, "name")) }
    })?;
    s.run("next_name(false)  assert(not pcall(function() next_name(true) end))")?;
    assert_eq!(calls.load(Ordering::Relaxed), 2);
    Ok(())
}

#[test]
fn a_panic_with_no_frame_passes_every_pcall_and_ends_its_borrows() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class::<Point>()?;
    s.register("burst", |point: &mut Point| assert!(point.x < 0.0, "burst"))?;
    let script = "p = Point(1)  pcall(function() burst(p) end)  went_on = true";
    assert!(catch_unwind(AssertUnwindSafe(|| s.run(script))).is_err());
    s.run("assert(not went_on and p:take_from() == 2)")
}

#[test]
fn objects_made_with_no_frame_are_collected_and_count_against_the_limits() -> Result<()> {
    let mut lua = Lua::builder().memory_limit(1 << 20).build()?;
    let mut s = lua.scope();
    s.register_class::<Point>()?;
    s.run("local p = Point(1)  for i = 1, 1e5 do p = Point(i):doubled() assert(p.x == 2 * i) end")?;
    assert_eq!(
        kind(s.run("local all = {}  for i = 1, 1e6 do all[i] = Point(i) end")),
        ErrorKind::Memory
    );
    s.set_budget(Budget::Work(100_000));
    assert_eq!(kind(s.run("while true do Point(1) end")), ErrorKind::TimeLimit);
    Ok(())
}

#[test]
fn a_failed_call_from_the_host_closes_its_upvalues_and_leaves_the_stack_as_it_was() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let fail: Local<Function> = s.eval(
        "local function deep(n) if n == 0 then error('at the bottom') end deep(n - 1) end
         return function(n) function peek() return n end deep(n) end",
    )?;
    let text: &str = s.eval("return 'pinned'")?;
    for depth in [0, 5_000, 0] {
        assert_fails(s.call::<f64>(fail, depth), &["at the bottom"]);
        assert_eq!(s.call_global::<i32>("peek", ())?, depth);
    }
    assert_eq!(text, "pinned");
    Ok(())
}

#[test]
fn a_resume_gives_a_yield_as_many_values_as_it_wants() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let body: Local<Function> = s.eval(
        "return function()
           local one = coroutine.yield()
           local a, b, c = coroutine.yield(one == nil)
           local count = select('#', coroutine.yield(a + b, c == nil))
           error(coroutine.yield(count) + 1, 0)
         end",
    )?;
    let thread = s.create_thread(body)?;
    assert_eq!(s.resume::<()>(thread, ())?, Resumed::Yielded(()));
    assert_eq!(s.resume::<bool>(thread, ())?, Resumed::Yielded(true));
    assert_eq!(s.resume::<(i32, bool)>(thread, (1, 2))?, Resumed::Yielded((3, true)));
    assert_eq!(s.resume::<i32>(thread, (0..500).collect::<Variadic<_>>())?, Resumed::Yielded(500));
    assert_fails(s.resume::<()>(thread, (41, 0)), &["42"]);
    Ok(())
}

#[test]
fn a_key_is_found_wherever_each_table_has_it_and_never_taken_for_another() -> Result<()> {
    const KEYS: [&[u8]; 8] =
        [b"", b"\0", b"a", b"\0a", b"a\0", b"12345678", b"2345678", b"123456789"];
    let check = |s: &mut Scope, shift: usize| -> Result<()> {
        let tables =
            (0..KEYS.len()).map(|_| s.create_table()).collect::<Result<Vec<Local<Table>>>>()?;
        let value = |table: usize, key: usize| (key <= table).then_some(table * 10 + key);
        for key in (0..KEYS.len()).map(|key| (key + shift) % KEYS.len()) {
            for (number, table) in tables.iter().enumerate() {
                s.set(*table, KEYS[key], value(number, key))?;
            }
        }
        for (key, name) in KEYS.iter().enumerate() {
            for (number, table) in tables.iter().enumerate() {
                assert_eq!(s.get::<Option<usize>>(*table, *name)?, value(number, key));
            }
        }
        Ok(())
    };
    for seed in 0..8 {
        let mut lua = Lua::builder().hash_seed(seed).build()?;
        (0..KEYS.len()).try_for_each(|shift| check(&mut lua.scope(), shift))?;
    }
    Ok(())
}
