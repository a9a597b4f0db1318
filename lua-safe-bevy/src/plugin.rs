//! The plug-in, its options, and the making of the state.

use crate::access::{Access, Grants};
use crate::api::messages::Listeners;
use crate::api::reload::WorldJournal;
use crate::api::world;
use crate::assets::{Files, Loader, LuaScript};
use crate::bridge::Bridge;
use crate::ecs::growth::Growth;
use crate::ecs::kinds::Kinds;
use crate::log::{Log, ScriptError};
use crate::objects::Objects;
use crate::script::{Script, SpawnedByMod, Touched};
use crate::scripts::{Scripts, State};
use crate::systems::{self, ScriptSystems, attempt};
use crate::{definitions, stored};
use bevy_app::TaskPoolPlugin;
use bevy_app::prelude::*;
use bevy_asset::{AssetApp, AssetPlugin, AssetServer};
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use bevy_transform::components::{GlobalTransform, Transform};
use lua_safe::engine::{Engine, Mod};
use lua_safe::{Budget, Error, Lua, Result, Scope, Table};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs};

const IS_WEB: bool = cfg!(target_arch = "wasm32");

type Setup = Arc<dyn Fn(&mut Scope<'_>) -> Result<()> + Send + Sync>;
type ModSetup = Arc<
    dyn for<'s> Fn(&mut Scope<'s>, &Mod, lua_safe::Local<'s, Table>) -> Result<()> + Send + Sync,
>;

/// Runs the [`Script`] components of a game: see the [crate].
///
/// Add it after `DefaultPlugins`. It adds the plug-ins for tasks, time and assets if they are missing.
#[derive(Clone)]
#[must_use]
pub struct LuaPlugin {
    memory_limit: Option<usize>,
    budget: Option<Budget>,
    mod_growth_limit: Option<usize>,
    reloads: bool,
    is_in_background: bool,
    setups: Vec<Setup>,
    mod_folders: Vec<PathBuf>,
    mod_access: Arc<dyn Fn(&Mod) -> Access + Send + Sync>,
    mod_setups: Vec<ModSetup>,
    definitions: Option<PathBuf>,
}

impl Default for LuaPlugin {
    fn default() -> LuaPlugin {
        LuaPlugin {
            memory_limit: Some(1 << 30),
            budget: Some(Budget::Time(Duration::from_secs(2))),
            mod_growth_limit: Some(64 << 20),
            reloads: true,
            is_in_background: IS_WEB,
            setups: Vec::new(),
            mod_folders: Vec::new(),
            mod_access: Arc::new(|_| Access::new()),
            mod_setups: Vec::new(),
            definitions: None,
        }
    }
}

impl LuaPlugin {
    /// Sets the memory of all scripts together. The default is 1 GiB.
    pub fn memory_limit(self, bytes: impl Into<Option<usize>>) -> LuaPlugin {
        LuaPlugin { memory_limit: bytes.into(), ..self }
    }

    /// Sets what all scripts together may use in one phase of a frame. The default is 2 seconds.
    pub fn budget(self, budget: impl Into<Option<Budget>>) -> LuaPlugin {
        LuaPlugin { budget: budget.into(), ..self }
    }

    /// Leaves running scripts as they are when their files change, which saves the memory and the
    /// time that it takes to record what their top levels do.
    pub fn without_reloading(self) -> LuaPlugin {
        LuaPlugin { reloads: false, ..self }
    }

    /// Never blocks for a file, as is always so in the browser. A script then starts once it has
    /// loaded, with the files that it names in a `require "..."`. Any other has to be loaded first.
    pub fn load_in_background(self) -> LuaPlugin {
        LuaPlugin { is_in_background: true, ..self }
    }

    /// Gives the game's scripts your own functions and classes. It runs before any script does.
    /// An error of it is a panic.
    pub fn setup(
        mut self,
        setup: impl Fn(&mut Scope<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> LuaPlugin {
        self.setups.push(Arc::new(setup));
        self
    }

    /// Loads the [mods](lua_safe::engine::Mods) in a folder, if it exists, after `Startup`. A relative
    /// path starts where that of the assets does.
    pub fn mods(mut self, folder: impl Into<PathBuf>) -> LuaPlugin {
        self.mod_folders.push(folder.into());
        self
    }

    /// Chooses what each mod may do with the world, each time that it starts. The default is nothing.
    pub fn mod_access(self, choose: impl Fn(&Mod) -> Access + Send + Sync + 'static) -> LuaPlugin {
        LuaPlugin { mod_access: Arc::new(choose), ..self }
    }

    /// Gives mods your own functions. Use it in place of [`Mods::set_api`](lua_safe::engine::Mods::set_api).
    pub fn mod_setup(
        mut self,
        setup: impl for<'s> Fn(&mut Scope<'s>, &Mod, lua_safe::Local<'s, Table>) -> Result<()>
        + Send
        + Sync
        + 'static,
    ) -> LuaPlugin {
        self.mod_setups.push(Arc::new(setup));
        self
    }

    /// Sets about how many bytes each mod may have in the world: its entities, what it has put into
    /// components and resources, and the frame's messages. The default is 64 MiB.
    pub fn mod_growth_limit(self, bytes: impl Into<Option<usize>>) -> LuaPlugin {
        LuaPlugin { mod_growth_limit: bytes.into(), ..self }
    }

    /// Writes definitions for the script author's editor to this file after `Startup`: the engine,
    /// your own functions, and the type registry. A relative path starts where that of the assets does.
    pub fn definitions(self, file: impl Into<PathBuf>) -> LuaPlugin {
        LuaPlugin { definitions: Some(file.into()), ..self }
    }

    fn state(&self, world: &World) -> Result<State> {
        let builder = Lua::builder().memory_limit(self.memory_limit).budget(self.budget);
        let mut lua =
            if self.definitions.is_some() { builder.record_api() } else { builder }.build()?;
        let (mut s, log) = (lua.scope(), Log::default());
        let printer = log.clone();
        s.set_print(move |line| {
            printer.print(line);
            Ok(())
        })?;
        let engine = Engine::new(&mut s, log.sink())?;
        let reloader = self.reloads.then(|| engine.enable_reload(&mut s)).transpose()?;
        reloader.as_ref().map_or(Ok(()), |it| it.set_journal(&s, WorldJournal))?;
        let files = Files::new(world.resource::<AssetServer>().clone(), self.is_in_background);
        engine.resources().add(files.clone());
        stored::install(&mut s, &engine)?;
        let globals = s.globals()?;
        world::install(&mut s, globals)?;
        self.set_mod_api(&engine);
        let (objects, listeners) =
            (Objects::new(&mut s, files, log, reloader)?, Listeners::new(&mut s)?);
        drop(s);
        let bridge = Bridge {
            registry: world.resource::<AppTypeRegistry>().0.clone(),
            kinds: Kinds::default(),
            grants: Grants::default(),
            growth: Growth::new(self.mod_growth_limit),
            journal: Default::default(),
            displaced: Default::default(),
        };
        Ok(State { lua, bridge, objects, listeners })
    }

    fn set_mod_api(&self, engine: &Engine) {
        let (choose, setups) = (self.mod_access.clone(), self.mod_setups.clone());
        engine.mods().set_api(move |s, it, globals| {
            let owner = s.owner_of_environment(globals)?;
            let owner = owner.ok_or_else(|| Error::host("the mod's environment has no owner"))?;
            s.host_mut::<Bridge>()?.grants.give(owner, it.name(), choose(it));
            world::install(s, globals)?;
            setups.iter().try_for_each(|setup| setup(s, it, globals))
        });
    }

    fn after_startup(&self, world: &mut World) {
        let folders: Vec<_> = self.mod_folders.iter().map(|it| beside_assets(it)).collect();
        attempt(world, "the loading of mods", |s, engine| {
            crate::objects::update_files(s)?;
            let present = || folders.iter().filter(|folder| folder.exists());
            present().try_for_each(|folder| engine.mods().scan(s, folder))?;
            present().try_for_each(|folder| engine.mods().load(s, folder))
        });
        let Some(file) = self.definitions.as_deref().filter(|_| !IS_WEB) else { return };
        attempt(world, "the writing of definitions", |s, _| {
            let (file, text) = (beside_assets(file), definitions::definitions(s)?);
            // An editor reads the file again whenever it is written.
            if fs::read_to_string(&file).is_ok_and(|old| old == text) {
                return Ok(());
            }
            let written = file.parent().map_or(Ok(()), fs::create_dir_all);
            let written = written.and_then(|()| fs::write(&file, text));
            written.map_err(|cause| Error::from(cause).context(file.display()))
        });
    }
}

fn beside_assets(path: &Path) -> PathBuf {
    #[cfg(not(target_arch = "wasm32"))]
    return bevy_asset::io::file::FileAssetReader::get_base_path().join(path);
    #[cfg(target_arch = "wasm32")]
    path.to_owned()
}

fn add_if_missing<P: Plugin + Default>(app: &mut App) {
    if !app.is_plugin_added::<P>() {
        app.add_plugins(P::default());
    }
}

impl Plugin for LuaPlugin {
    fn build(&self, app: &mut App) {
        add_if_missing::<TaskPoolPlugin>(app);
        add_if_missing::<TimePlugin>(app);
        add_if_missing::<AssetPlugin>(app);
        app.init_asset::<LuaScript>()
            .register_asset_loader(Loader { is_in_background: self.is_in_background })
            .add_message::<ScriptError>()
            .init_resource::<Touched>()
            .register_type::<(Script, SpawnedByMod, Name, ChildOf, Children)>()
            .register_type::<(Transform, GlobalTransform)>();
        let world = app.world_mut();
        let made = self.state(world).and_then(|state| {
            world.insert_resource(Scripts::new(state));
            Scripts::scope(world, |s| {
                self.setups.iter().try_for_each(|setup| setup(s))?;
                crate::objects::compare_again(s, |_| false)
            })
        });
        if let Err(error) = made {
            panic!("LuaPlugin could not set up the scripts: {error:#}");
        }
        let plugin = self.clone();
        let after_startup = move |world: &mut World| plugin.after_startup(world);
        app.add_systems(PostStartup, after_startup.in_set(ScriptSystems));
        systems::add(app);
    }
}

impl fmt::Debug for LuaPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("LuaPlugin").field("memory_limit", &self.memory_limit))
            .field("budget", &self.budget)
            .field("mods", &self.mod_folders)
            .finish_non_exhaustive()
    }
}
