//! Attributes, saves and replication.

mod aliases;
mod attributes;
mod classes;
mod creators;
mod damage;
mod extras;
mod fixture;
mod generated;
mod giving_back;
mod left_hooks;
mod leftovers;
mod limits;
mod mods;
mod order;
mod probes;
mod replication;
mod restoring;
mod same_hooks;
mod signals;
mod storage;
mod values;

use crate::support::Failures;
use lua_safe::engine::Engine;
use lua_safe::{Chunk, Class, Local, Lua, Owned, Result, Table, UserData};
use std::sync::Arc;

/// The host has the nodes 1 to 3, which scripts find in `nodes`.
struct Node(u64);

impl UserData for Node {
    const NAME: &str = "Node";

    fn declare(class: &mut Class<Self>) {
        class.getter("id", |node: &Node| node.0);
    }
}

const PRELUDE: &str = "
    Bag = ScriptObject()
    log = {}
    function note(text) log[#log + 1] = tostring(text) end";

struct Game {
    lua: Lua,
    engine: Engine,
    failures: Failures,
}

impl Game {
    fn new(classes: &str) -> Game {
        Game::on(Lua::new().unwrap(), classes)
    }

    fn on(mut lua: Lua, classes: &str) -> Game {
        let failures = Failures::default();
        let engine = Engine::new(&mut lua.scope(), failures.sink()).unwrap();
        let nodes: Vec<_> = (1..=3).map(|id| Arc::new(Node(id))).collect();
        lua.scope().set_global("nodes", nodes.clone()).unwrap();
        engine.saves().add_host_class(
            "Node",
            |_, node: Arc<Node>| Ok(node.0),
            move |_, id| Ok(nodes.iter().find(|node| node.0 == id).cloned()),
        );
        let mut game = Game { lua, engine, failures };
        game.run(PRELUDE);
        game.run(classes);
        game
    }

    /// Runs code, which finds the script objects in `all`.
    #[track_caller]
    fn run(&mut self, code: &str) {
        let s = &mut *self.lua.scope();
        let all = self.engine.objects().list(s).unwrap();
        s.set_global("all", all.into_iter().map(|info| info.object).collect::<Vec<_>>()).unwrap();
        s.run(code).unwrap();
    }

    /// Makes a mod that can `note` things, and runs its code.
    #[track_caller]
    fn add_mod(&mut self, name: &str, code: &str) -> Owned<Table> {
        let s = &mut *self.lua.scope();
        let (environment, note) =
            (s.create_environment().unwrap(), s.global::<Local>("note").unwrap());
        self.engine.install(s, environment).unwrap();
        s.set(environment, "note", note).unwrap();
        self.engine.saves().add_environment(s, name, environment).unwrap();
        s.run(Chunk::new(code).name(name).environment(environment)).unwrap();
        self.engine.saves().finish_environment(s, environment).unwrap();
        s.keep(environment).unwrap()
    }

    #[track_caller]
    fn run_in(&mut self, environment: &Owned<Table>, code: &str) {
        self.run("");
        let s = &mut *self.lua.scope();
        let all: Local = s.global("all").unwrap();
        s.set(environment, "all", all).unwrap();
        s.run(Chunk::new(code).environment(environment)).unwrap();
    }

    fn count(&mut self) -> usize {
        self.engine.objects().list(&mut self.lua.scope()).unwrap().len()
    }

    /// Saves and restores, and checks that the same save comes of that.
    #[track_caller]
    fn save_and_restore(&mut self) {
        let save = self.save().unwrap();
        self.restore(&save).unwrap();
        assert!(self.save().unwrap() == save, "the restored game saves other bytes");
    }

    /// What `note` was given since the last time.
    fn log(&mut self) -> String {
        let s = &mut *self.lua.scope();
        let log: Vec<String> = s.global("log").unwrap();
        let empty: Local<Table> = s.create_table().unwrap();
        s.set_global("log", empty).unwrap();
        log.join(", ")
    }

    fn step(&mut self) {
        self.engine.step(&mut self.lua.scope(), 1.0 / 60.0).unwrap();
        assert_eq!(self.failures.take(), [""; 0]);
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        let saved = self.engine.saves().save_and_list_tasks(&mut self.lua.scope(), b"");
        saved.map(|(save, _)| save)
    }

    fn restore(&mut self, save: &[u8]) -> Result<()> {
        self.engine.saves().restore(&mut self.lua.scope(), save)
    }

    fn write_update(&mut self) -> Vec<u8> {
        self.engine.saves().write_update(&mut self.lua.scope(), b"").unwrap()
    }

    fn read_update(&mut self, update: &[u8]) -> Result<()> {
        self.engine.saves().read_update(&mut self.lua.scope(), update)
    }
}

fn saved(classes: &str, setup: &str) -> Vec<u8> {
    let mut game = Game::new(classes);
    game.run(setup);
    game.save().unwrap()
}

fn restored(classes: &str, setup: &str) -> Game {
    let mut game = Game::new(classes);
    game.restore(&saved(classes, setup)).unwrap();
    game
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("it did not fail").to_string();
    assert!(message.contains(expected), "{message}");
}

/// Gives data the right length and checksum again.
fn reseal(mut data: Vec<u8>) -> Vec<u8> {
    let (length, end) = (data.len() as u64, data.len() - 4);
    data[6..14].copy_from_slice(&length.to_le_bytes());
    let checksum = crc32fast::hash(&data[..end]);
    data[end..].copy_from_slice(&checksum.to_le_bytes());
    data
}
