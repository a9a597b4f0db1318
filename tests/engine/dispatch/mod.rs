//! The frame, hooks, events and script objects.

mod batches;
mod crossings;
mod errors;
mod frames;
mod host;
mod limits;
mod mod_files;
mod model;
mod mods;
mod runaways;
mod unloading;

use crate::failures::Failures;
use lua_safe::engine::Engine;
use lua_safe::{Chunk, Lua, Result, Scope};

const FRAME: f64 = 1.0 / 60.0;

/// Runs `test` in a state with the engine, after `script`, which is `game.lua` and can `say` things.
fn with_engine(script: &str, test: impl FnOnce(&mut Scope<'_>, &Engine, &Failures) -> Result<()>) {
    let failures = Failures::default();
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    let engine = Engine::new(s, failures.sink()).unwrap();
    s.run("said = {} function say(text) said[#said + 1] = text end").unwrap();
    s.run(Chunk::new(script).name("game.lua")).unwrap();
    test(s, &engine, &failures).unwrap();
    assert_eq!(failures.take(), [""; 0]);
}

/// What scripts have said since the last time.
fn said(s: &mut Scope<'_>) -> String {
    s.eval("local text = table.concat(said, ' ') said = {} return text").unwrap()
}
