//! What snapshots cost, against a `memcpy` of as many bytes as the heap has.

use crate::{failure, limited};
use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::{Chunk, Function, Lua, Owned, Result};
use std::hint::black_box;
use std::time::Instant;

const FRAME: f64 = 1.0 / 60.0;
const ROLLBACKS: usize = 8;
/// Each figure is the best of so many rounds that they copy about this many bytes.
const BYTES_IN_ALL: usize = 600_000_000;

/// A state with the engine, which holds `bytes` of the `kind` of world in `heaps.lua`.
fn world(kind: &str, bytes: usize) -> Result<(Lua, Engine)> {
    let mut lua = limited()?;
    let mut s = lua.scope();
    let engine = Engine::new(&mut s, ErrorSink::new(|failure| panic!("{failure:#}")))?;
    let kinds: Owned<lua_safe::Table> =
        s.eval(Chunk::new(include_str!("heaps.lua")).name("heaps.lua"))?;
    let add: Owned<Function> = s.get(&kinds, kind)?;
    while s.memory_used() < bytes {
        while s.memory_used() < bytes + bytes / 50 {
            s.run_function(&add, ())?;
        }
        engine.step(&mut s, FRAME)?;
        s.collect_garbage()?;
    }
    drop(s);
    Ok((lua, engine))
}

fn keep_best<R>(best: &mut f64, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = black_box(work());
    *best = best.min(start.elapsed().as_secs_f64());
    result
}

/// The seconds for a `memcpy`, for taking and for restoring, and the size over that of the heap.
pub fn measure(kind: &str, megabytes: &str) -> Result<Vec<f64>> {
    let (mut lua, _engine) = world(kind, megabytes.parse::<usize>().map_err(failure)? * 1_000_000)?;
    let heap = lua.scope().memory_used();
    let (from, mut to) = (vec![1_u8; heap], vec![2_u8; heap]);
    let [mut copy, mut take, mut restore] = [f64::INFINITY; 3];
    let mut snapshot = lua.snapshot()?;
    for _ in 0..BYTES_IN_ALL / heap {
        keep_best(&mut copy, || black_box(&mut to).copy_from_slice(black_box(&from)));
        // The time includes freeing the last one, as a game that keeps a few does in each frame.
        drop(snapshot);
        snapshot = keep_best(&mut take, || lua.snapshot())?;
        keep_best(&mut restore, || lua.restore(&snapshot))?;
    }
    Ok(vec![copy, take, restore, snapshot.size() as f64 / heap as f64])
}

/// The seconds for eight times a restore, a frame and a snapshot of a 2 MB game, and for its frames.
pub fn rollbacks() -> Result<Vec<f64>> {
    let (mut lua, engine) = world("game", 2_000_000)?;
    let (mut all, mut frames) = (f64::INFINITY, f64::INFINITY);
    let mut snapshot = lua.snapshot()?;
    for _ in 0..60 {
        keep_best(&mut all, || {
            (0..ROLLBACKS).try_for_each(|_| -> Result<()> {
                lua.restore(&snapshot)?;
                engine.step(&mut lua.scope(), FRAME)?;
                snapshot = lua.snapshot()?;
                Ok(())
            })
        })?;
        keep_best(&mut frames, || {
            (0..ROLLBACKS).try_for_each(|_| engine.step(&mut lua.scope(), FRAME))
        })?;
    }
    Ok(vec![all, frames])
}

/// The seconds for reading a network update of ten objects into a game of that size.
pub fn update(megabytes: &str) -> Result<Vec<f64>> {
    let (mut sender, engine) = world("game", 0)?;
    sender.scope().run("for _ = 1, 10 do CreateScriptObject('Unit') end")?;
    let update = engine.saves().write_update(&mut sender.scope(), b"")?;
    let bytes = megabytes.parse::<usize>().map_err(failure)? * 1_000_000;
    let ((mut lua, engine), mut best) = (world("game", bytes)?, f64::INFINITY);
    let heap = lua.scope().memory_used();
    for _ in 0..BYTES_IN_ALL / heap {
        keep_best(&mut best, || engine.saves().read_update(&mut lua.scope(), &update))?;
    }
    Ok(vec![best])
}

/// For 100 MB, the seconds for writing, for reading into a new state, and for the checksum. Then
/// the size over that of the heap.
pub fn persist(kind: &str) -> Result<Vec<f64>> {
    let (mut lua, _engine) = world(kind, 100_000_000)?;
    let [mut write, mut read, mut checksum] = [f64::INFINITY; 3];
    let mut bytes = Vec::new();
    for _ in 0..2 {
        bytes = keep_best(&mut write, || lua.scope().write_snapshot(b""))?;
        keep_best(&mut checksum, || lua.scope().checksum())?;
        let (mut other, _engine) = world(kind, 0)?;
        keep_best(&mut read, || other.scope().read_snapshot(&bytes))?;
    }
    Ok(vec![write, read, checksum, bytes.len() as f64 / lua.scope().memory_used() as f64])
}
