//! The engine's operations and their twins in plain Lua, as a contestant: see `rows.lua`.

use bench_protocol::{Clock, Row};
use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::{Budget, Lua, Result};
use std::process::ExitCode;
use std::time::Duration;

fn run(name: &str, count: u32, clock: &mut Clock) -> Result<f64> {
    let budget = Budget::Time(Duration::from_secs(600));
    let mut lua = Lua::builder().memory_limit(1 << 30).budget(budget).build()?;
    let s = &mut *lua.scope();
    let _engine = Engine::new(s, ErrorSink::new(|failure| panic!("{failure:#}")))?;
    s.run(include_str!("../rows.lua"))?;
    s.run_global("prepare", name)?;
    clock.time(|| s.call_global("measured", count))
}

macro_rules! rows {
    ($($name:literal)*) => {
        [$(
            ($name, (|count, clock| run($name, count, clock)) as Row<_>),
            (concat!($name, "_twin"), |count, clock| run(concat!($name, "_twin"), count, clock)),
        )*]
    };
}

fn main() -> ExitCode {
    bench_protocol::main(&rows!("vector" "hook" "event" "signal" "process" "object"))
}
