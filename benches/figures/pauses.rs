//! The seconds that each frame of a world takes, with the collector's time slice if it has one.

use crate::{failure, limited};
use lua_safe::{Chunk, Function, Owned, Result, Variadic};
use std::time::Duration;

/// The thread's own clock, which other processes do not move.
fn processor_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// `world` is a name, and the arguments of its script.
pub fn measure(microseconds: &str, world: &[&str]) -> Result<Vec<f64>> {
    let slice = Duration::from_micros(microseconds.parse().map_err(failure)?);
    let mut lua = limited()?;
    let mut s = lua.scope();
    let text = match world.first() {
        None => include_str!("world.lua"),
        Some(&"weak") => include_str!("weak_world.lua"),
        Some(&"coroutines") => include_str!("coroutine_world.lua"),
        Some(name) => return Err(failure(format!("no world is named {name}"))),
    };
    let build = s.compile(Chunk::new(text).name("world.lua"))?;
    let arguments: Variadic<_> = world.iter().skip(1).copied().collect();
    let (frame, frames): (Owned<Function>, u32) = s.call(build, arguments)?;
    let timed = |_| {
        let start = processor_seconds();
        s.run_function(&frame, ())?;
        if !slice.is_zero() {
            s.collect_garbage_for(slice)?;
        }
        Ok(processor_seconds() - start)
    };
    (0..frames).map(timed).collect()
}
