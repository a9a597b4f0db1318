//! What a reload does with the changes that a top level makes in the world.

mod bytes;
mod mods;
mod opaque;
mod world;

use crate::game::*;
use bevy_asset::{Assets, Handle};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use lua_safe_bevy::lua_safe::engine::Engine;
use lua_safe_bevy::prelude::*;
use lua_safe_bevy::{LuaEntity, LuaScript};
use std::sync::Arc;

/// A game with the global `hero`, which Rust has spawned, and with files that can be edited.
struct Level {
    game: Game,
    hero: Entity,
    files: Vec<(String, String, Handle<LuaScript>)>,
}

impl Level {
    fn new(text: &str) -> Level {
        let mut level = Level::empty();
        level.start("main.lua", text);
        level
    }

    fn empty() -> Level {
        let mut game = Game::new(&[]);
        let hero = game.spawn("hero", (Health { now: 1 }, Transform::default(), Bag::default()));
        game.run(
            "function names(list)
               local all = {}
               for _, it in ipairs(list or hero.Bag.items) do all[#all + 1] = it.name .. it.count end
               return table.concat(all, ' ')
             end
             function count(...) local n = 0 for _ in world:query(...) do n = n + 1 end return n end",
        );
        Level { game, hero, files: Vec::new() }
    }

    fn add(&mut self, name: &str, text: &str) {
        let mut assets = self.game.world().resource_mut::<Assets<LuaScript>>();
        self.files.push((name.into(), text.into(), assets.add(LuaScript::new(name, text))));
        self.game.frames(1);
    }

    fn start(&mut self, name: &str, text: &str) {
        self.add(name, text);
        Scripts::scope(self.game.world(), |s| Engine::of(s)?.resources().run(s, name)).unwrap();
    }

    /// Saves the first file that has `old`.
    #[track_caller]
    fn save(&mut self, old: &str, new: &str) {
        let (name, text, handle) = self.files.iter_mut().find(|it| it.1.contains(old)).unwrap();
        *text = text.replacen(old, new, 1);
        let mut assets = self.game.world().resource_mut::<Assets<LuaScript>>();
        assets.insert(&*handle, LuaScript::new(&**name, &**text)).unwrap();
    }

    #[track_caller]
    fn edit(&mut self, old: &str, new: &str) -> &mut Level {
        self.save(old, new);
        self.game.frames(1);
        self
    }

    /// A reload that changes no line.
    #[track_caller]
    fn touch(&mut self) -> &mut Level {
        self.edit("", "--\n")
    }

    #[track_caller]
    fn play(&mut self, text: &str) -> &mut Level {
        self.game.run(text);
        self
    }

    /// The values of the expressions, with a space between them.
    #[track_caller]
    fn has(&mut self, expressions: &str, expected: &str) -> &mut Level {
        let text = format!(
            "local function show(...)
               local all = {{}}
               for at = 1, select('#', ...) do all[at] = tostring((select(at, ...))) end
               return table.concat(all, ' ')
             end
             return show({expressions})"
        );
        let found: String = Scripts::scope(self.game.world(), |s| s.eval(&text)).unwrap();
        assert_eq!(found, expected, "{expressions}");
        self
    }

    /// Goes on from a snapshot as bytes.
    fn through_bytes(&mut self) -> &mut Level {
        let bytes = Scripts::write_snapshot(self.game.world(), &[]).unwrap();
        Scripts::read_snapshot(self.game.world(), &bytes, None).unwrap();
        self
    }

    /// Has the amounts of all `Damage` from now on added to the global `heard`.
    fn listen(&mut self) -> &mut Level {
        self.play("heard = '' world:listen('Damage', 'ear', function(_, it) heard = heard .. it.amount end)")
    }
}

/// What is logged on this thread meanwhile.
fn log_of(work: impl FnOnce()) -> String {
    // With only one subscriber, `tracing` lets the thread that logs first decide for all.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let file = tempfile::NamedTempFile::new().unwrap();
    let writer = Arc::new(file.reopen().unwrap());
    tracing::subscriber::with_default(tracing_subscriber::fmt().with_writer(writer).finish(), work);
    std::fs::read_to_string(file.path()).unwrap()
}

impl Level {
    /// Gives the log of the reload.
    fn logged_edit(&mut self, old: &str, new: &str) -> String {
        log_of(|| _ = self.edit(old, new))
    }
}
