//! The scheduler, installed alone.

mod host;
mod limits;
mod modules;
pub mod transparency;

use crate::support::Failures;
use lua_safe::engine::Tasks;
use lua_safe::{Builder, Chunk, Lua, Result};

const FRAME: f64 = 1.0 / 60.0;

struct Game {
    lua: Lua,
    tasks: Tasks,
    failures: Failures,
}

impl Game {
    fn new() -> Game {
        Game::with(Lua::builder())
    }

    /// Scripts get `note(text)`, which `notes` reads back.
    fn with(builder: Builder) -> Game {
        let (mut lua, failures) = (builder.build().unwrap(), Failures::default());
        let mut s = lua.scope();
        let tasks = Tasks::new(&mut s, failures.sink()).unwrap();
        let globals = s.globals().unwrap();
        tasks.install(&mut s, globals).unwrap();
        s.run("notes = {} function note(text) notes[#notes + 1] = tostring(text) end").unwrap();
        drop(s);
        Game { lua, tasks, failures }
    }

    fn try_run(&mut self, source: &str) -> Result<()> {
        self.lua.scope().run(Chunk::new(source).name("room.lua"))
    }

    #[track_caller]
    fn run(&mut self, source: &str) {
        self.try_run(source).unwrap();
    }

    fn frame(&mut self) -> Result<()> {
        self.tasks.wake(&mut self.lua.scope(), FRAME)
    }

    #[track_caller]
    fn signal(&mut self, name: &str) {
        self.tasks.signal(&mut self.lua.scope(), name, ()).unwrap();
    }

    /// What has been noted since the last time.
    fn notes(&mut self) -> String {
        self.lua
            .scope()
            .eval("local all = notes; notes = {}; return table.concat(all, ' ')")
            .unwrap()
    }

    fn listing(&mut self) -> Vec<String> {
        self.tasks.list(&mut self.lua.scope()).unwrap().iter().map(ToString::to_string).collect()
    }

    fn live_bytes(&mut self) -> usize {
        self.run("collectgarbage() collectgarbage()");
        self.lua.scope().memory_used()
    }
}
