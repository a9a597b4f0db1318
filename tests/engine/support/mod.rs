//! What the tests of several parts share.

mod failures;
mod game_folder;

pub use failures::Failures;
pub use game_folder::GameFolder;

use lua_safe::engine::{DrawCommand, Engine};
use lua_safe::{Chunk, FromLua, Lua, Result, Scope};

pub const FRAME: f64 = 1.0 / 60.0;

/// Runs `test` in a state with the engine, after `script`, which is `game.lua` and can `say` things.
pub fn with_engine(
    script: &str,
    test: impl FnOnce(&mut Scope<'_>, &Engine, &Failures) -> Result<()>,
) {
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
pub fn said(s: &mut Scope<'_>) -> String {
    s.eval("local text = table.concat(said, ' ') said = {} return text").unwrap()
}

#[derive(Debug, FromLua, PartialEq)]
pub struct Label {
    pub text: String,
}

impl DrawCommand for Label {
    fn heap_size(&self) -> usize {
        self.text.capacity()
    }
}
