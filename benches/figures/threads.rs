//! The seconds that one state takes for some work, and that two on two threads take for as much each.

use crate::limited;
use lua_safe::Result;
use std::sync::Barrier;
use std::thread;
use std::time::Instant;

const ROUNDS: usize = 40;

/// It allocates, collects, makes strings and calls the host: all that could take a shared lock.
const WORK: &str = "
    local recent, sum = {}, 0
    for i = 1, 100000 do
      local item = { name = 'item ' .. i, weight = half(i) }
      recent[i % 1000 + 1], sum = item, sum + item.weight
    end
    assert(sum == 100000 * 100001 / 4)";

pub fn measure() -> Result<Vec<f64>> {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        for (best, threads) in best.iter_mut().zip(1..) {
            *best = best.min(seconds_on(threads)?);
        }
    }
    Ok(best.into())
}

/// From the first thread's start to the last one's end.
fn seconds_on(threads: usize) -> Result<f64> {
    let (origin, ready) = (Instant::now(), Barrier::new(threads));
    let work = || -> Result<[f64; 2]> {
        let lua = limited();
        ready.wait();
        let (mut lua, start) = (lua?, origin.elapsed());
        lua.scope().register("half", |x: f64| x / 2.0)?;
        lua.scope().run(WORK)?;
        Ok([start, origin.elapsed()].map(|time| time.as_secs_f64()))
    };
    thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let (mut first, mut last) = (f64::INFINITY, 0.0_f64);
        for thread in running {
            let [start, end] = thread.join().expect("the work does not panic")?;
            (first, last) = (first.min(start), last.max(end));
        }
        Ok(last - first)
    })
}
