//! Snapshots of a whole engine as bytes.

mod damage;
mod fixture;
mod generated;
mod host;
mod mods;
mod parts;

use crate::support::{FRAME, Failures};
use lua_safe::engine::{Embedded, Engine};
use lua_safe::{Chunk, Class, Local, Lua, Result, Scope, UserData};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// An object of the host's, which a snapshot knows by its id.
#[derive(Clone)]
struct Node(u64);

impl UserData for Node {
    const NAME: &str = "Node";

    fn declare(class: &mut Class<Self>) {
        class.in_snapshots().method("id", |it: &Self| it.0);
    }
}
lua_safe::object_conversions!(Node);

/// A host, which is set up in the same way for a new game and for a saved one.
struct Game {
    lua: Lua,
    engine: Engine,
    failures: Failures,
    printed: Arc<Mutex<Vec<String>>>,
}

/// A module that waits while it loads.
const SLOW_MODULE: &str = "print('slow loads') waitFrames(3) return { word = 'slow' }";

impl Game {
    fn new() -> Game {
        let (mut lua, failures) = (Lua::new().unwrap(), Failures::default());
        let printed = Arc::<Mutex<Vec<String>>>::default();
        let engine = Game::set_up(&mut lua.scope(), &failures, Arc::clone(&printed)).unwrap();
        Game { lua, engine, failures, printed }
    }

    fn set_up(
        s: &mut Scope<'_>,
        failures: &Failures,
        lines: Arc<Mutex<Vec<String>>>,
    ) -> Result<Engine> {
        s.set_print(move |line| {
            lines.lock().unwrap().push(String::from_utf8_lossy(line).into());
            Ok(())
        })?;
        let engine = Engine::new(s, failures.sink())?;
        engine.resources().add(
            Embedded::new()
                .file("lib/slow.lua", SLOW_MODULE)?
                .file("pet.lua", "print('pet loads') return ScriptObject()")?,
        );
        s.register("new_node", Node)?;
        s.register("queue", |s: &mut Scope, name: Local, value: Local| {
            Engine::of(s)?.tasks().signal(s, name, (value, "queued"))
        })?;
        s.register("hooks_of", |s: &mut Scope, node: Local| {
            let hooks = Engine::of(s)?.hooks().of(s, node)?;
            s.reply(hooks)
        })?;
        engine.saves().add_host_class(
            "Node",
            |_, node: Node| Ok(node.0),
            |_, id| Ok(Some(Node(id))),
        );
        engine.mods().set_api(|s, _, globals| s.register_in(globals, "season", || "winter"));
        Ok(engine)
    }

    fn started(script: &str) -> Game {
        let mut game = Game::new();
        game.run(script);
        game
    }

    #[track_caller]
    fn run(&mut self, script: &str) {
        self.lua.scope().run(Chunk::new(script).name("game.lua")).unwrap();
    }

    fn step(&mut self) {
        self.step_by(FRAME);
    }

    fn step_by(&mut self, seconds: f64) {
        self.engine.step(&mut self.lua.scope(), seconds).unwrap();
    }

    #[track_caller]
    fn write(&mut self) -> Vec<u8> {
        self.lua.scope().write_snapshot(b"").unwrap()
    }

    fn read(&mut self, snapshot: &[u8]) -> Result<()> {
        self.lua.scope().read_snapshot(snapshot)
    }

    /// The same game in a new state, which has no mod's files.
    #[track_caller]
    fn moved(&mut self) -> Game {
        let mut new = Game::new();
        new.read(&self.write()).unwrap();
        new
    }

    fn load_mods(&mut self, folder: &Path) {
        self.engine.mods().load(&mut self.lua.scope(), folder).unwrap();
    }

    /// What has been printed and reported since the last time.
    fn output(&self) -> Vec<String> {
        let mut lines = std::mem::take(&mut *self.printed.lock().unwrap());
        lines.extend(self.failures.take());
        self.engine.sink().reset();
        lines
    }

    fn play(&mut self, frames: usize) -> String {
        (0..frames).for_each(|_| self.step());
        self.output().join(" | ").replace('\t', " ")
    }
}

fn write_mod(folder: &Path, name: &str, dependencies: &str, init: &str) {
    let folder = folder.join(name);
    let manifest = format!("name = '{name}'\nversion = '1.0.0'\n[dependencies]\n{dependencies}");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("mod.toml"), manifest).unwrap();
    std::fs::write(folder.join("init.lua"), init).unwrap();
}
