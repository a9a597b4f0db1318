//! `bench-figures NAME [ARGUMENT]` takes one measurement, and prints its numbers on one line.

mod debugger;
mod memory;
mod pauses;
mod snapshots;
mod threads;

use lua_safe::{Budget, Chunk, Error, Lua, Result};
use std::process::ExitCode;
use std::time::Duration;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let numbers = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["pauses", microseconds, ref world @ ..] => pauses::measure(microseconds, world),
        ["peak"] => memory::after_a_peak(),
        ["state"] => memory::per_state(),
        ["kept"] => memory::per_kept_value(),
        ["object"] => memory::per_object(),
        ["snapshots", kind, megabytes] => snapshots::measure(kind, megabytes),
        ["persist", kind] => snapshots::persist(kind),
        ["update", megabytes] => snapshots::update(megabytes),
        ["rollbacks"] => snapshots::rollbacks(),
        ["threads"] => threads::measure(),
        ["script", path] => run_script(path).map(|()| Vec::new()),
        [way @ ("attached" | "detached"), path] => {
            debugger::run(path, way == "attached").map(|()| Vec::new())
        }
        _ => Err(format!("no measurement is named {arguments:?}").into()),
    };
    match numbers {
        Ok(numbers) => {
            println!("{}", numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(" "));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    cause.to_string().into()
}

fn limited() -> Result<Lua> {
    Lua::builder().memory_limit(1 << 30).budget(Budget::Time(Duration::from_secs(3600))).build()
}

fn run_script(path: &str) -> Result<()> {
    let text = std::fs::read_to_string(path).map_err(failure)?;
    limited()?.scope().run(Chunk::new(&text).name(path))
}
