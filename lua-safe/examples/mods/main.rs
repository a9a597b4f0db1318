//! A small town with four mods. `market` needs `economy`, and uses `weather` if that is there.
//! `gremlin` misbehaves, and is disabled for it while the others go on.

use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::{Budget, Lua, Result};
use std::sync::mpsc;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mods/mods");
/// A mod is disabled at this many reports.
const PATIENCE: usize = 3;

fn main() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let (sender, failures) = mpsc::channel();
    let engine = Engine::new(s, ErrorSink::new(move |failure| drop(sender.send(failure.clone()))))?;

    let mods = engine.mods();
    mods.set_memory_limit(s, 4 << 20)?;
    mods.set_budget(s, Budget::Work(5_000_000))?;
    mods.set_api(|s, it, globals| {
        let name = it.name();
        s.register_in(globals, "announce", move |news: &str| println!("  [{name}] {news}"))
    });
    mods.load(s, FOLDER)?;

    let mut blamed = Vec::new();
    for day in 1..=5 {
        println!("day {day}");
        if day == 5 {
            println!("  the player disables weather");
            mods.disable(s, "weather")?;
        }
        engine.hooks().call(s, "Morning", day)?;
        engine.step(s, 1.0)?;
        for failure in failures.try_iter() {
            println!("  report: {failure}");
            let Some(name) = failure.mod_name() else { continue };
            blamed.push(name.to_owned());
            if blamed.iter().filter(|it| *it == name).count() == PATIENCE {
                mods.disable(s, name)?;
            }
        }
    }

    for it in mods.list() {
        println!("{} {}: {}", it.name(), it.version().unwrap_or_default(), it.status());
    }
    engine.shut_down(s)
}
