//! A game for the tests: its types, and a folder with its assets and mods.

use bevy_app::prelude::*;
use bevy_asset::{Asset, AssetApp, AssetPlugin, Handle};
use bevy_ecs::prelude::*;
use bevy_math::{IVec2, Vec2};
use bevy_reflect::prelude::*;
use bevy_time::TimeUpdateStrategy;
use lua_safe_bevy::lua_safe::{Chunk, Result, engine::Engine};
use lua_safe_bevy::prelude::*;
use lua_safe_bevy::{LuaEntity, ScriptError};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};
use tempfile::TempDir;

#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Item {
    pub name: String,
    pub count: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
pub enum Mood {
    #[default]
    Calm,
    Angry {
        at: Entity,
        level: f32,
    },
    Lost(i32, i32),
}

#[derive(Asset, Reflect)]
pub struct Picture;

#[derive(Clone, Component, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct Bag {
    pub items: Vec<Item>,
    pub named: HashMap<String, Item>,
    pub tiles: HashMap<IVec2, u32>,
    pub pairs: HashMap<(i32, i32), bool>,
    pub tags: HashSet<String>,
    pub held: Option<Item>,
    pub mood: Mood,
    pub both: (Vec<u8>, bool),
    pub three: [f32; 3],
    pub seed: u64,
    pub wait: Duration,
    pub is_alive: bool,
    pub icon: Handle<Picture>,
}

#[derive(Component, Debug, PartialEq, Reflect)]
#[reflect(Component)]
pub struct Velocity(pub Vec2);

#[derive(Component, Debug, PartialEq, Reflect)]
#[reflect(Component)]
pub struct Health {
    pub now: i32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Enemy;

#[derive(Component, Debug, PartialEq, Reflect)]
#[component(immutable)]
#[reflect(Component)]
pub struct Team {
    pub number: u8,
}

/// Lacks `#[reflect(Component)]`.
#[derive(Component, Reflect)]
pub struct Bare {
    pub level: u8,
}

#[derive(Default, Reflect, Resource)]
#[reflect(Resource)]
pub struct Score(pub u32);

#[derive(Debug, Message, PartialEq, Reflect)]
pub struct Damage {
    pub target: Entity,
    pub amount: u32,
}

pub struct Game {
    pub app: App,
    pub folder: TempDir,
}

impl Game {
    pub fn new(files: &[(&str, &str)]) -> Game {
        Game::with(LuaPlugin::default(), false, files)
    }

    /// The paths of `files` start with `assets/` or `mods/`. A frame takes two fixed steps.
    pub fn with(plugin: LuaPlugin, watches: bool, files: &[(&str, &str)]) -> Game {
        let mut game = Game { app: App::new(), folder: TempDir::new().unwrap() };
        let root = game.folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("assets")).unwrap();
        files.iter().for_each(|(name, text)| game.write(name, text));
        let assets = AssetPlugin {
            file_path: root.join("assets").to_str().unwrap().into(),
            watch_for_changes_override: Some(watches),
            ..Default::default()
        };
        game.app
            .add_plugins((TaskPoolPlugin::default(), assets, plugin.mods(root.join("mods"))))
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(2))
            .init_asset::<Picture>()
            .register_asset_reflect::<Picture>()
            .register_type::<(Bag, Velocity, Health, Enemy, Team, Bare, Score)>()
            .init_resource::<Score>()
            .add_script_message::<Damage>();
        game.app.update();
        game
    }

    /// With one mod, `m`.
    pub fn with_mod(access: Access, init: &str) -> Game {
        let plugin = LuaPlugin::default().mod_access(move |_| access.clone());
        Game::with(plugin, false, &[MANIFEST, ("mods/m/init.lua", init)])
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.app.world().get(entity).unwrap()
    }

    /// Spawns an entity that is also a global of the game.
    pub fn spawn(&mut self, name: &str, bundle: impl Bundle) -> Entity {
        let entity = self.world().spawn(bundle).id();
        Scripts::scope(self.world(), |s| s.set_global(name, LuaEntity(entity))).unwrap();
        entity
    }

    pub fn errors(&mut self) -> Vec<ScriptError> {
        self.world().resource_mut::<Messages<ScriptError>>().drain().collect()
    }

    /// Runs frames in which no script fails.
    #[track_caller]
    pub fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.app.update();
            let errors = self.errors();
            assert!(errors.is_empty(), "{errors:#?}");
        }
    }

    /// Runs frames until an expression is true, for what another thread does.
    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        let (start, text) = (Instant::now(), format!("return not not ({condition})"));
        while !Scripts::scope(self.world(), |s| s.eval::<bool>(&text)).unwrap() {
            assert!(start.elapsed().as_secs() < 60, "never came true: {condition}");
            self.app.update();
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    pub fn run(&mut self, text: &str) {
        Scripts::scope(self.world(), |s| s.run(text)).unwrap();
    }

    #[track_caller]
    pub fn refuses(&mut self, text: &str, words: &str) {
        assert_says(Scripts::scope(self.world(), |s| s.run(text)), text, words);
    }

    /// Runs code of the mod `m`, which has what the game has in its global `gift`.
    pub fn in_mod(&mut self, text: &str) -> Result<()> {
        Scripts::scope(self.world(), |s| {
            let environment = Engine::of(s)?.mods().get("m").unwrap().environment().unwrap();
            let gift: lua_safe_bevy::lua_safe::Local = s.global("gift")?;
            s.set(&environment, "gift", gift)?;
            s.run(Chunk::new(text).environment(&environment))
        })
    }

    #[track_caller]
    pub fn mod_is_refused(&mut self, text: &str, words: &str) {
        assert_says(self.in_mod(text), text, words);
    }
}

pub const MANIFEST: (&str, &str) = ("mods/m/mod.toml", "name = 'm'\nversion = '1.0.0'");

#[track_caller]
fn assert_says(outcome: Result<()>, text: &str, words: &str) {
    let Err(error) = outcome else { panic!("this has not failed: {text}") };
    assert!(error.to_string().contains(words), "{text}\n{error}");
}

pub fn item(name: &str, count: u8) -> Item {
    Item { name: name.into(), count }
}
