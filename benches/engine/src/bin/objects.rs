//! Shows that script objects cost the same each, however many there are.
//!
//! Exits 1 if a frame takes more than 1.5 times a bare Lua loop over the same objects, if a frame or an
//! operation costs more than 1.25 times as much for each object as at a smaller size, or if a million
//! objects leave more than 64 KiB behind.

use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::{Budget, Lua, Result, Scope};
use std::process::ExitCode;
use std::time::{Duration, Instant};

const SIZES: [u32; 3] = [1_000, 10_000, 100_000];
const ROUNDS: u32 = 40;
const FRAMES: u32 = 8;
/// How many times a round does each operation, beside the objects that are there. The engine
/// makes the tables of up to this many objects at once, so no round can leave that work out.
const BATCH: u32 = 256;
const OPERATIONS: [&str; 4] = ["create", "subscribe", "unsubscribe", "destroy"];
const FRAME_TARGET: f64 = 1.5;
/// The smallest size fits in the processor's own caches and the largest does not, so the same
/// instructions take somewhat longer. One more miss of all caches for each object exceeds this in a frame.
const GROWTH_TARGET: f64 = 1.25;
const MEMORY_TARGET: usize = 64 << 10;

const SCRIPT: &str = "
    Mover = ScriptObject()
    function Mover:Start() self.x = 0 end
    function Mover:Update(dt) self.x = self.x + dt end
    function Mover:OnPing() end

    local crowd, batch = {}, {}
    function populate(count)
      for i = 1, count do
        crowd[i] = CreateScriptObject('Mover')
        crowd[i]:SubscribeToEvent('Ping', Mover.OnPing)
      end
    end
    function bare_loop(dt)
      local objects = crowd
      for i = 1, #objects do objects[i]:Update(dt) end
    end
    local plain, meta = {}, { __index = Mover }
    function populate_plain(count) for i = 1, count do plain[i] = setmetatable({ x = 0 }, meta) end end
    function plain_loop(dt)
      local objects = plain
      for i = 1, #objects do objects[i]:Update(dt) end
    end
    function is_at(x) return crowd[1].x == x and crowd[#crowd].x == x end
    function clear()
      for i = 1, #crowd do crowd[i]:Destroy() end
      crowd = {}
    end

    function create(count) for i = 1, count do batch[i] = CreateScriptObject('Mover') end end
    function touch(count) for i = 1, count do batch[i]:HasSubscribedToEvent('Ping') end end
    function subscribe(count) for i = 1, count do batch[i]:SubscribeToEvent('Ping', Mover.OnPing) end end
    function unsubscribe(count) for i = 1, count do batch[i]:UnsubscribeFromEvent('Ping') end end
    function destroy(count) for i = 1, count do batch[i]:Destroy() end end";

/// A power of two, so that sums are exact.
const DT: f64 = 1.0 / 64.0;

struct Game {
    lua: Lua,
    engine: Engine,
    size: u32,
    /// The best nanoseconds so far, for each object: a frame, the bare loop, and each operation.
    best: [f64; 6],
    /// The same for a bare loop over plain tables.
    best_plain: f64,
}

fn time(count: u32, work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e9 / f64::from(count))
}

impl Game {
    fn new(size: u32) -> Result<Game> {
        let budget = Budget::Time(Duration::from_secs(120));
        let mut lua = Lua::builder().memory_limit(2_000 << 20).budget(budget).build()?;
        let mut s = lua.scope();
        let engine = Engine::new(&mut s, ErrorSink::new(|failure| panic!("{failure:#}")))?;
        s.run(SCRIPT)?;
        s.run_global("populate", size)?;
        s.run_global("populate_plain", size)?;
        drop(s);
        Ok(Game { lua, engine, size, best: [f64::INFINITY; 6], best_plain: f64::INFINITY })
    }

    /// The two take turns frame by frame, so that both find the caches in the same state.
    fn time_frames(&mut self) -> Result<()> {
        let s = &mut *self.lua.scope();
        for _ in 0..FRAMES {
            self.best[0] = self.best[0].min(time(self.size, || self.engine.step(s, DT))?);
            self.best[1] = self.best[1].min(time(self.size, || s.call_global("bare_loop", DT))?);
        }
        for _ in 0..FRAMES {
            self.best_plain =
                self.best_plain.min(time(self.size, || s.call_global("plain_loop", DT))?);
        }
        Ok(())
    }

    fn check_frames(&mut self) -> Result<()> {
        let x = f64::from(2 * ROUNDS * FRAMES) * DT;
        assert!(self.lua.scope().call_global::<bool>("is_at", x)?, "an update is missing");
        Ok(())
    }

    fn time_operations(&mut self) -> Result<()> {
        let s = &mut *self.lua.scope();
        for (operation, best) in OPERATIONS.into_iter().zip(&mut self.best[2..]) {
            *best = best.min(time(BATCH, || s.call_global(operation, BATCH))?);
            if operation == "create" {
                // A frame puts them into its arrays, and at the largest size out of the caches.
                self.engine.step(s, DT)?;
                s.run_global("touch", BATCH)?;
            }
        }
        Ok(())
    }
}

fn settled_memory(s: &mut Scope<'_>) -> Result<usize> {
    s.collect_garbage()?;
    s.collect_garbage()?;
    Ok(s.memory_used())
}

/// Gives the bytes of one object with a field and a subscription, and those that a million leave.
fn measure_memory() -> Result<(usize, usize)> {
    const MILLION: usize = 1_000_000;
    let Game { mut lua, engine, .. } = Game::new(0)?;
    let s = &mut *lua.scope();
    engine.step(s, DT)?;
    let before = settled_memory(s)?;
    s.run_global("populate", MILLION)?;
    engine.step(s, DT)?;
    let each = (settled_memory(s)? - before) / MILLION;
    s.run_global("clear", ())?;
    Ok((each, settled_memory(s)?.saturating_sub(before)))
}

fn main() -> Result<ExitCode> {
    let mut games = SIZES.map(Game::new).into_iter().collect::<Result<Vec<_>>>()?;
    (0..ROUNDS).try_for_each(|_| games.iter_mut().try_for_each(Game::time_frames))?;
    games.iter_mut().try_for_each(Game::check_frames)?;
    // Whether the best round falls in a cycle of the collector would depend on the heap's size.
    for game in &mut games {
        let s = &mut *game.lua.scope();
        s.collect_garbage()?;
        s.set_collector_running(false);
    }
    (0..ROUNDS).try_for_each(|_| games.iter_mut().try_for_each(Game::time_operations))?;

    println!(
        "| Objects | Frame, ns each | Bare loop | Ratio | Plain tables | Create | Subscribe | Unsubscribe | Destroy |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut misses = Vec::new();
    for (index, Game { size, best, best_plain, .. }) in games.iter().enumerate() {
        let [frame, bare, create, subscribe, unsubscribe, destroy] = *best;
        let ratio = frame / bare;
        println!(
            "| {size} | {frame:.1} | {bare:.1} | {ratio:.2} | {best_plain:.1} | {create:.0} | {subscribe:.0} | {unsubscribe:.0} | {destroy:.0} |"
        );
        if ratio > FRAME_TARGET {
            misses.push(format!("a frame of {size} takes {ratio:.2} times the bare loop"));
        }
        for (column, name) in [(0, "a frame")].into_iter().chain((2..).zip(OPERATIONS)) {
            for smaller in &games[..index] {
                let (growth, from) = (best[column] / smaller.best[column], smaller.size);
                if growth > GROWTH_TARGET {
                    misses.push(format!("{name} grows {growth:.2} times from {from} to {size}"));
                }
            }
        }
    }
    drop(games);

    let (each, left) = measure_memory()?;
    println!("\nAn object takes {each} bytes. A million, once destroyed, leave {left} bytes.");
    if left > MEMORY_TARGET {
        misses.push(format!("more than {MEMORY_TARGET} bytes are left"));
    }
    if misses.is_empty() {
        println!("All targets are met.");
        return Ok(ExitCode::SUCCESS);
    }
    println!("Missed: {}.", misses.join("; "));
    Ok(ExitCode::FAILURE)
}
