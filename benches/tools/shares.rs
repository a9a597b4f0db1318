//! Two functions take turns. A state with no profiler reads the clock between them, which gives the true share.
//! It takes turns with the state that is sampled, so both meet the same noise.

use crate::{limited, padding};
use lua_safe::profiler::Profiler;
use lua_safe::{Chunk, Function, Local, Result, Scope};
use std::time::{Duration, Instant};

/// What the first function does. The second only adds, for about as long.
const PROGRAMS: [(&str, &str); 8] = [
    ("a loop of 100 µs", "for i = 1, 2e4 do x = x * 0.5 + i end"),
    ("powers for 5 µs", "for i = 1, 100 do x = i ^ 1.5 end"),
    ("tables for 5 µs", "for i = 1, 100 do x = { i, i } end"),
    ("formatting for 0.5 µs", "for i = 1, 10 do x = ('%d: %s'):format(i, 'a') end"),
    ("one long string", "x = text:upper()"),
    ("callbacks of 1 µs", "for i = 1, 5 do work(1) end"),
    ("a callback of 200 µs", "work(200)"),
    ("a coroutine", "for i = 1, 50 do resume() end"),
];

/// The true share itself differs by some points between two states, so the error is a mean over pairs of them.
const PAIRS: usize = 8;
const TURNS: u32 = 125;

const FUNCTIONS: &str = "
    local x, text = 0, ('ab'):rep(5e4)
    local resume = coroutine.wrap(function() while true do coroutine.yield() end end)
    local function first() BODY end
    local function second(n) local y = 0 for i = 1, n do y = y + i end end
    return function(rounds, n, lap)
      for i = 1, rounds do
        first()
        if lap then lap() end
        second(n)
        if lap then lap() end
      end
    end";

/// The mean seconds of the two functions, without the turns in which another process has run.
fn times(
    s: &mut Scope<'_>,
    run: Local<'_, Function>,
    rounds: u32,
    additions: u32,
) -> Result<[f64; 2]> {
    let (sender, laps) = std::sync::mpsc::sync_channel(2 * rounds as usize);
    let lap = s.create_function(move || sender.send(Instant::now()).is_ok())?;
    s.call::<()>(run, (rounds, additions, lap))?;
    let laps: Vec<_> = laps.try_iter().collect();
    Ok([1, 0].map(|skipped| {
        let turns = laps[skipped..].chunks_exact(2).map(|pair| (pair[1] - pair[0]).as_secs_f64());
        let usual: Vec<_> = turns.filter(|time| *time < 1e-3).collect();
        usual.iter().sum::<f64>() / usual.len() as f64
    }))
}

fn load<'s>(s: &mut Scope<'s>, body: &str) -> Result<Local<'s, Function>> {
    s.register("work", |microseconds: u64| {
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(microseconds) {}
    })?;
    s.eval(Chunk::new(FUNCTIONS.replace("BODY", body)).name("shares.lua"))
}

/// The profiler's share for the first function, less the true one.
fn error(body: &str, pair: usize) -> Result<f64> {
    let (mut plain, mut sampled) = (limited()?, limited()?);
    let (plain, sampled) = (&mut *plain.scope(), &mut *sampled.scope());
    let _padding = padding(pair);
    let (timed_run, sampled_run) = (load(plain, body)?, load(sampled, body)?);
    let [first, second] = times(plain, timed_run, 50, 10_000)?;
    let (rounds, additions) = ((0.002 / first) as u32 + 2, (first / second * 1e4) as u32);

    let (profiler, mut sums) = (Profiler::start(sampled)?, [0.0; 2]);
    for _ in 0..TURNS {
        let [first, second] = times(&mut plain.scope(), timed_run, rounds, additions)?;
        sums = [sums[0] + first, sums[1] + second];
        sampled.call::<()>(sampled_run, (4 * rounds, additions))?;
    }
    let profile = profiler.profile();
    let found = profile.functions().into_iter().find(|it| it.name.starts_with("first"));
    let share = found.map_or(0.0, |it| it.time.div_duration_f64(profile.total()));
    Ok(share - sums[0] / (sums[0] + sums[1]))
}

pub fn measure() -> Result<()> {
    for (name, body) in PROGRAMS {
        let sum = (0..PAIRS).map(|pair| error(body, pair)).sum::<Result<f64>>()?;
        println!("{} {name}", (sum / PAIRS as f64).abs() * 100.0);
    }
    Ok(())
}
