//! The seconds that each frame of `world.lua` takes, with the collector's time slice if it has one.

use crate::{failure, limited};
use lua_safe::{Chunk, Function, Owned, Result};
use std::time::Duration;

/// The clock of `os.clock`, which other processes do not move.
fn processor_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

pub fn measure(microseconds: &str) -> Result<Vec<f64>> {
    let slice = Duration::from_micros(microseconds.parse().map_err(failure)?);
    let mut lua = limited()?;
    let mut s = lua.scope();
    let world = Chunk::new(include_str!("world.lua")).name("world.lua");
    let (frame, frames): (Owned<Function>, u32) = s.eval(world)?;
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
