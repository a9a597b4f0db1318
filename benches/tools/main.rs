//! `bench-tools profiler|coverage PROGRAM` prints a program's time with the tool over its time without.
//! `bench-tools shares` prints by how many points the profiler is off, and for which program.

mod costs;
mod shares;

use lua_safe::{Budget, Lua, Result};
use std::time::Duration;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["shares"] => shares::measure(),
        [tool @ ("profiler" | "coverage"), program] => {
            println!("{}", costs::measure(tool, program, if tool == "profiler" { 31 } else { 3 })?);
            Ok(())
        }
        _ => Err(format!("no measurement is named {arguments:?}").into()),
    }
}

fn limited() -> Result<Lua> {
    Lua::builder().memory_limit(1 << 30).budget(Budget::Time(Duration::from_secs(3600))).build()
}

/// Moves what is allocated next. Where a script's blocks lie in their pages changes some times by 3%,
/// and a tool's own memory moves them too. So the rounds go through many offsets.
fn padding(round: usize) -> Vec<u8> {
    std::hint::black_box(vec![0; 8192 + round * 1552 % 4096])
}
