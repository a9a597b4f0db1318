//! The same as `snapshot.rs` for a whole engine, whose tables the core's fast paths and its recorder read.
#![no_main]

mod envelope;

use envelope::{input_of, snapshot_of};
use lua_safe::engine::{Embedded, Engine, ErrorSink, Reloader};
use lua_safe::snapshot::Snapshot;
use lua_safe::{Budget, Lua, Result};
use std::cell::RefCell;
use std::path::Path;

const CAP: usize = 4 << 20;

/// Each is the file of one seed. What is read is reloaded to an edited copy of the last.
const GAMES: &[&str] = &[
    "local n = 1 Hooks:Add('Update', n, function() n = n + 1 Hooks:Call('A', n) end)
     Hooks:Add('A', {}, function(_, a) return a end) runProcess(function() Hooks:Ask('B') end)
     Hooks:Add('B', 'b', function() waitFrames(4) end)",
    "O = ScriptObject() function O:Update() self.at = self.at * 1 SendEvent(self, 'E', self.map) end
     function O:Start() self.at, self.map = Vector3(), VariantMap { A = 7 } self:SubscribeToEvent('E', 'O:On') end
     function O:On(_, data) data.A = data.A:GetInt() + 3 end
     CreateScriptObject(CreateScriptObject('O'), 'O')",
    "runProcess(function() while true do signal('s', waitSignal('t', 1)) end end)
     runProcess(function() while true do waitSeconds(0.03) signal('t', {}) end end)",
    "local size, cells = 1, {} function file(x) cells[x / size] = { x } end file(5)
     runProcess(function() waitFrames() file(9) end) storage.cells = cells",
];

struct Host {
    lua: Lua,
    engine: Engine,
    reloader: Reloader,
    start: Snapshot,
}

impl Host {
    fn new(text: &str) -> Result<Host> {
        let mut lua = Lua::builder().memory_limit(CAP).budget(Budget::Work(300_000)).build()?;
        let mut s = lua.scope();
        s.set_print(|_| Ok(()))?;
        let engine = Engine::new(&mut s, ErrorSink::new(|_| ()))?;
        let reloader = engine.enable_reload(&mut s)?;
        engine.resources().add(Embedded::new().file("main.lua", text.to_owned())?);
        s.set_global("before", true)?;
        drop(s);
        Ok(Host { start: lua.snapshot()?, lua, engine, reloader })
    }

    fn run(&mut self, snapshot: &[u8]) -> Result<()> {
        let mut s = self.lua.scope();
        if s.read_snapshot(snapshot).is_err() {
            return s.run("assert(before and ('a'):rep(2) == 'aa')");
        }
        (0..4).for_each(|_| drop(self.engine.step(&mut s, 0.02)));
        drop(self.reloader.reload_changed(&mut s));
        drop((s.checksum(), s.write_snapshot(b""), self.engine.shut_down(&mut s)));
        drop(s);
        self.lua.restore(&self.start)
    }
}

fn write_seeds(folder: &Path) -> Result<()> {
    for (number, text) in GAMES.iter().enumerate() {
        let Host { mut lua, engine, .. } = Host::new(text)?;
        let s = &mut *lua.scope();
        engine.resources().run(s, "main.lua")?;
        (0..2).try_for_each(|_| engine.step(s, 0.02))?;
        let input = input_of(&s.write_snapshot(b"")?);
        std::fs::write(folder.join(format!("seed-{number}")), input).unwrap();
    }
    Ok(())
}

thread_local! {
    static HOST: RefCell<Host> = RefCell::new(Host::new(&GAMES[3].replacen('1', "2", 1)).unwrap());
}

libfuzzer_sys::fuzz_target!(
    init: if let Some(folder) = std::env::var_os("SNAPSHOT_SEEDS") {
        write_seeds(folder.as_ref()).unwrap();
    },
    |input: &[u8]| if let Some(snapshot) = snapshot_of(input) {
        HOST.with_borrow_mut(|host| host.run(&snapshot)).unwrap();
    }
);
