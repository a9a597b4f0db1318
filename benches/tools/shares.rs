//! Two functions take turns. Each is timed alone with no profiler, which gives its true share.

use crate::{limited, processor_time};
use lua_safe::profiler::Profiler;
use lua_safe::{Chunk, Function, Local, Result, Scope};
use std::time::{Duration, Instant};

/// What the first function does. The second only adds, for about as long.
const PROGRAMS: [(&str, &str); 8] = [
    ("a loop of 100 µs", "for i = 1, 2e4 do x = x * 0.5 + i end"),
    ("powers for 5 µs", "for i = 1, 100 do x = i ^ 1.5 end"),
    ("tables for 5 µs", "for i = 1, 100 do x = { i, i } end"),
    ("formatting for 2 µs", "for i = 1, 10 do x = ('%d: %s'):format(i, 'a') end"),
    ("one long string", "x = text:upper()"),
    ("callbacks of 1 µs", "for i = 1, 5 do work(1) end"),
    ("a callback of 200 µs", "work(200)"),
    ("a coroutine", "for i = 1, 50 do resume() end"),
];

const FUNCTIONS: &str = "
    local x, text = 0, ('ab'):rep(5e4)
    local resume = coroutine.wrap(function() while true do coroutine.yield() end end)
    local function first() BODY end
    local function second(n) local y = 0 for i = 1, n do y = y + i end end
    return function(rounds, has_first, n)
      for i = 1, rounds do
        if has_first then first() end
        second(n)
      end
    end";

/// The least of a few runs.
fn time(s: &mut Scope<'_>, run: Local<'_, Function>, arguments: (u32, bool, u32)) -> Result<f64> {
    (0..3).try_fold(f64::INFINITY, |best, _| {
        let start = processor_time();
        s.call::<()>(run, arguments)?;
        Ok(best.min(processor_time() - start))
    })
}

pub fn measure() -> Result<()> {
    for (name, body) in PROGRAMS {
        let mut lua = limited()?;
        let s = &mut *lua.scope();
        s.register("work", |microseconds: u64| {
            let start = Instant::now();
            while start.elapsed() < Duration::from_micros(microseconds) {}
        })?;
        let run = s.eval(Chunk::new(FUNCTIONS.replace("BODY", body)).name("shares.lua"))?;
        let once = time(s, run, (50, true, 0))? / 50.0;
        let additions = (once / time(s, run, (1, false, 1_000_000))? * 1e6) as u32;
        let rounds = (0.02 / once) as u32;
        let (first, second) = (time(s, run, (rounds, true, 0))?, time(s, run, (rounds, false, additions))?);

        let profiler = Profiler::start(s)?;
        s.call::<()>(run, (15 * rounds, true, additions))?;
        let profile = profiler.profile();
        let found = profile.functions().into_iter().find(|it| it.name.starts_with("first"));
        let share = found.map_or(0.0, |it| it.time.div_duration_f64(profile.total()));
        println!("{} {name}", (share - first / (first + second)).abs() * 100.0);
    }
    Ok(())
}
