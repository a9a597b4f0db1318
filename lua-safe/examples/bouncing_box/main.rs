//! A script moves a box, and the host shows where it is: `bouncing_box [SCRIPT]`.

use lua_safe::{Budget, Chunk, Lua, Result, Scope};
use std::f64::consts::TAU;
use std::hash::{BuildHasher, RandomState};
use std::process::ExitCode;
use std::time::Duration;

fn main() -> ExitCode {
    let script = match std::env::args_os().nth(1) {
        Some(path) => Chunk::file(path),
        None => Chunk::new(include_str!("box.lua")).name("box.lua"),
    };
    match play(script) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn play(script: Chunk) -> Result<()> {
    let budget = Budget::Time(Duration::from_secs(1));
    let mut lua = Lua::builder().memory_limit(64 << 20).budget(budget).build()?;
    let mut s = lua.scope();

    s.set_global("BoxX", 1.0)?;
    s.set_global("BoxY", 0.0)?;
    s.set_global("MIN_WIDTH", -1.0)?;
    s.set_global("MAX_WIDTH", 1.0)?;
    s.set_global("MIN_HEIGHT", -1.5)?;
    s.set_global("MAX_HEIGHT", 1.5)?;
    s.register("randvelocity", |speed: f64| {
        let angle = TAU * RandomState::new().hash_one(()) as f64 / u64::MAX as f64;
        (speed * angle.cos(), speed * angle.sin())
    })?;
    s.run(script)?;

    show(&mut s);
    for _ in 0..10 {
        if let Err(error) = s.run_global("update", ()) {
            eprintln!("{error:#}");
        }
        show(&mut s);
    }
    Ok(())
}

/// A script that has put something else in the globals is told so, and the game goes on.
fn show(s: &mut Scope) {
    match (s.global::<f64>("BoxX"), s.global::<f64>("BoxY")) {
        (Ok(x), Ok(y)) => println!("x = {x:.3}  y = {y:.3}"),
        (Err(error), _) | (_, Err(error)) => eprintln!("{error}"),
    }
}
