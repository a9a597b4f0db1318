//! A state whose scripts are real files in a folder of their own.

use super::failures::Failures;
use lua_safe::engine::{Engine, Folder, Reloader, Resources};
use lua_safe::{Budget, Lua};
use std::path::PathBuf;

pub struct GameFolder {
    pub lua: Lua,
    pub resources: Resources,
    pub reloader: Reloader,
    pub failures: Failures,
    folder: tempfile::TempDir,
}

impl GameFolder {
    pub fn new(files: &[(&str, &str)]) -> GameFolder {
        let builder = Lua::builder().memory_limit(16 << 20).budget(Budget::Work(20_000_000));
        let (mut lua, folder) = (builder.build().unwrap(), tempfile::tempdir().unwrap());
        let (resources, failures) = (Resources::new(), Failures::default());
        resources.add(Folder::new(&folder).unwrap());
        let mut s = lua.scope();
        let (globals, reloader) = (s.globals().unwrap(), Reloader::new(&mut s, failures.sink()));
        resources.install(&mut s, globals).unwrap();
        drop(s);
        let game = GameFolder { lua, resources, reloader: reloader.unwrap(), failures, folder };
        game.resources.set_reloader(&game.reloader);
        files.iter().for_each(|(name, text)| game.write(name, text));
        game
    }

    /// The same with the whole engine layer.
    pub fn with_engine(files: &[(&str, &str)]) -> (GameFolder, Engine) {
        let mut game = GameFolder::new(files);
        game.lua = Lua::builder().budget(Budget::Work(20_000_000)).build().unwrap();
        let engine = Engine::new(&mut game.lua.scope(), game.failures.sink()).unwrap();
        game.reloader = engine.enable_reload(&mut game.lua.scope()).unwrap();
        game.resources = engine.resources().clone();
        game.resources.add(Folder::new(game.path("")).unwrap());
        (game, engine)
    }

    /// With `main.lua` run.
    pub fn started(files: &[(&str, &str)]) -> GameFolder {
        let mut game = GameFolder::new(files);
        game.resources.run(&mut game.lua.scope(), "main.lua").unwrap();
        game
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    /// The path as messages give it: without the `\\?\` of a canonical one on Windows.
    pub fn shown_path(&self, name: &str) -> String {
        self.path(name).to_str().unwrap().trim_start_matches(r"\\?\").to_owned()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn check(&mut self, code: &str) {
        self.lua.scope().run(code).unwrap();
    }

    /// How many files were reloaded, and what was reported.
    pub fn reload(&mut self) -> (usize, Vec<String>) {
        self.lua.scope().run("collectgarbage()").unwrap();
        (self.reloader.reload_changed(&mut self.lua.scope()).unwrap().len(), self.failures.take())
    }

    /// Replaces `from` by `to` in a file, which must then reload with no error.
    #[track_caller]
    pub fn edit(&mut self, name: &str, from: &str, to: &str) {
        let text = std::fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from), "{name} has no {from:?}");
        self.write(name, text.replace(from, to));
        assert_eq!(self.reload(), (1, vec![]));
    }

    /// Saves text that must fail, and gives the report.
    #[track_caller]
    pub fn save_broken(&mut self, name: &str, text: &str) -> String {
        self.write(name, text);
        let (count, mut reports) = self.reload();
        assert_eq!((count, reports.len()), (0, 1), "{reports:?}");
        reports.remove(0)
    }
}
