//! `Mods`: folders of mods on disk.

mod changes;
mod dependencies;
mod limits;
mod packages;
mod storage;

use lua_safe::Lua;
use lua_safe::engine::{Engine, ErrorSink, Failure, ModStatus, Mods};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};

/// A state with a folder of mods, which can `say` things.
struct Game {
    lua: Lua,
    engine: Engine,
    mods: Mods,
    failures: mpsc::Receiver<Failure>,
    said: Arc<Mutex<Vec<String>>>,
    folder: tempfile::TempDir,
}

impl Game {
    fn new() -> Game {
        let (mut lua, (sender, failures)) = (Lua::new().unwrap(), mpsc::channel());
        let sink = ErrorSink::new(move |failure| drop(sender.send(failure.clone())));
        let engine = Engine::new(&mut lua.scope(), sink).unwrap();
        let (mods, said) = (engine.mods(), Arc::<Mutex<Vec<String>>>::default());
        let heard = Arc::clone(&said);
        mods.set_api(move |s, _, globals| {
            let heard = Arc::clone(&heard);
            s.register_in(globals, "say", move |text: String| heard.lock().unwrap().push(text))
        });
        Game { lua, engine, mods, failures, said, folder: tempfile::tempdir().unwrap() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// A mod of version 1.0.0, in a folder of its name.
    fn add(&self, name: &str, dependencies: &str, init: &str) {
        self.write(&format!("{name}/mod.toml"), manifest(name, dependencies));
        self.write(&format!("{name}/init.lua"), init);
    }

    /// Mods that say their names as they load.
    fn add_all(&self, mods: &[(&str, &str)]) {
        for (name, dependencies) in mods {
            self.add(name, dependencies, &format!("say '{name}'"));
        }
    }

    fn load(&mut self) {
        self.mods.load(&mut self.lua.scope(), &self.folder).unwrap();
    }

    fn step(&mut self) {
        self.engine.step(&mut self.lua.scope(), 1.0 / 60.0).unwrap();
    }

    /// What has been said since the last time.
    fn said(&self) -> String {
        std::mem::take(&mut *self.said.lock().unwrap()).join(" ")
    }

    /// The mods that have been reported since the last time.
    fn blamed(&self) -> String {
        let name = |failure: Failure| {
            let name = failure.mod_name().unwrap_or_else(|| panic!("no mod: {failure:#}"));
            assert!(failure.to_string().contains(&format!("'{name}'")), "{failure}");
            name.to_owned()
        };
        self.failures.try_iter().map(name).collect::<Vec<_>>().join(" ")
    }

    fn status(&self, name: &str) -> ModStatus {
        self.mods.get(name).unwrap().status()
    }

    #[track_caller]
    fn assert_left_out(&self, name: &str, part: &str) {
        let status = self.status(name);
        assert!(
            matches!(&status, ModStatus::LeftOut(why) if why.contains(part)),
            "{name}: {status}"
        );
    }

    fn memory_used(&mut self) -> usize {
        let mut s = self.lua.scope();
        (0..3).for_each(|_| s.collect_garbage().unwrap());
        s.memory_used()
    }
}

fn manifest(name: &str, dependencies: &str) -> String {
    format!("name = '{name}'\nversion = '1.0.0'\n[dependencies]\n{dependencies}\n")
}

fn optional(name: &str) -> String {
    format!("{name} = {{ version = '1', optional = true }}\n")
}
