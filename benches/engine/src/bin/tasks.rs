//! Shows that sleeping tasks cost nothing per frame, and what one takes in memory.
//!
//! Exits 1 if a frame is more than 15% slower with 100,000 sleepers than with 100.

use lua_safe::engine::{ErrorSink, Tasks};
use lua_safe::{Budget, Lua, Result};
use std::process::ExitCode;
use std::time::{Duration, Instant};

const FEW: u32 = 100;
const MANY: u32 = 100_000;
const FRAMES: u32 = 200;
const ROUNDS: u32 = 300;
const NOISE: f64 = 1.15;

const SCRIPT: &str = "
    local waits = {
      function(i) waitSeconds(1e6 + i) end,
      function(i) waitFrames(1e9 + i) end,
      function(i) waitSignal(i) end,
      function(i) waitSignal('never', 1e6 + i) end,
    }
    function put_to_sleep(count)
      for i = 1, count do runProcess(waits[i % 4 + 1], i) end
    end
    wakes = 0
    function keep_busy(count)
      for _ = 1, count do
        runProcess(function() while true do waitFrames(1); wakes = wakes + 1 end end)
      end
    end";

struct Game {
    lua: Lua,
    tasks: Tasks,
    /// The nanoseconds of the quickest frame so far.
    best: f64,
}

impl Game {
    fn new(sleepers: u32, busy: u32) -> Result<Game> {
        let mut lua = Lua::builder().memory_limit(1 << 30).build()?;
        let mut s = lua.scope();
        let tasks = Tasks::new(&mut s, ErrorSink::new(|failure| panic!("{failure:#}")))?;
        let globals = s.globals()?;
        tasks.install(&mut s, globals)?;
        s.run(SCRIPT)?;
        s.run_global("put_to_sleep", sleepers)?;
        s.run_global("keep_busy", busy)?;
        s.collect_garbage()?;
        s.set_budget(Budget::Time(Duration::from_secs(10)));
        drop(s);
        Ok(Game { lua, tasks, best: f64::INFINITY })
    }

    fn sample(&mut self) -> Result<()> {
        let mut s = self.lua.scope();
        let start = Instant::now();
        (0..FRAMES).try_for_each(|_| self.tasks.wake(&mut s, 1.0 / 60.0))?;
        self.best = self.best.min(start.elapsed().as_nanos() as f64 / f64::from(FRAMES));
        Ok(())
    }

    fn check(&mut self, sleepers: u32, busy: u32) -> Result<()> {
        assert_eq!(self.tasks.count(), (sleepers + busy) as usize);
        assert_eq!(self.lua.scope().global::<u32>("wakes")?, busy * FRAMES * ROUNDS);
        Ok(())
    }
}

/// The process's resident bytes, where the system tells them as Linux does.
fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<usize>().ok()? * 1024)
}

fn print_memory() -> Result<()> {
    let (empty, before) = (Game::new(0, 0)?.lua.scope().memory_used(), resident_bytes());
    let mut game = Game::new(MANY, 0)?;
    let counted = (game.lua.scope().memory_used() - empty) / MANY as usize;
    print!("a sleeping task: {counted} bytes against the memory limit");
    match resident_bytes().zip(before) {
        Some((after, before)) => println!(", {} resident", (after - before) / MANY as usize),
        None => println!(),
    }
    Ok(())
}

fn main() -> Result<ExitCode> {
    print_memory()?;
    println!("tasks that wake   ns a frame: {FEW} asleep   {MANY} asleep   ratio");
    let mut is_flat = true;
    for busy in [0, 10, 100] {
        let (mut few, mut many) = (Game::new(FEW, busy)?, Game::new(MANY, busy)?);
        (0..ROUNDS).try_for_each(|_| few.sample().and_then(|()| many.sample()))?;
        few.check(FEW, busy)?;
        many.check(MANY, busy)?;
        let ratio = many.best / few.best;
        println!("{busy:>15} {:>24.0} {:>15.0} {ratio:>7.2}", few.best, many.best);
        is_flat &= ratio <= NOISE;
    }
    Ok(if is_flat { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
