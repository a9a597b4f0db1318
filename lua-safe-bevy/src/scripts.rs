//! The resource that holds the Lua state, and the host's ways into it.

use crate::api::messages::Listeners;
use crate::bridge::Bridge;
use crate::objects::{self, Objects};
use crate::stored::Renamed;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use lua_safe::engine::Engine;
use lua_safe::snapshot::Snapshot;
use lua_safe::{Error, ErrorKind, Lua, Owned, Result, Scope, Table};
use std::fmt;
use std::sync::{Arc, Mutex, TryLockError};

/// The game's one Lua state. Its functions take the whole world, so call them from an exclusive
/// system or a command. They fail without a [`LuaPlugin`](crate::LuaPlugin), and while a script runs.
#[derive(Resource)]
pub struct Scripts(Arc<Mutex<State>>);

pub(crate) struct State {
    pub(crate) lua: Lua,
    pub(crate) bridge: Bridge,
    pub(crate) objects: Objects,
    pub(crate) listeners: Listeners,
}

fn with_state<R>(
    world: &mut World,
    work: impl FnOnce(&mut World, &mut State) -> Result<R>,
) -> Result<R> {
    let misuse = |message| Error::new(ErrorKind::Misuse, message);
    let scripts = world.get_resource::<Scripts>().ok_or_else(|| misuse("LuaPlugin is missing"))?;
    let shared = scripts.0.clone();
    let mut state = match shared.try_lock() {
        Ok(state) => state,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return Err(misuse("a script is running already")),
    };
    state.bridge.displaced.begin_phase();
    let outcome = work(world, &mut state);
    state.bridge.journal.get_mut().found.clear();
    let errors = state.objects.log.take_errors();
    if !errors.is_empty() {
        world.write_message_batch(errors);
    }
    outcome
}

impl Scripts {
    pub(crate) fn new(state: State) -> Scripts {
        Scripts(Arc::new(Mutex::new(state)))
    }

    /// Runs `work` with the state, and with the world lent to it. [`Engine::of`] gives the engine,
    /// and `s.host_mut::<World>()` the world.
    ///
    /// ```
    /// # use lua_safe_bevy::{LuaPlugin, Scripts};
    /// # let mut app = bevy_app::App::new();
    /// # let world = app.add_plugins(LuaPlugin::default()).world_mut();
    /// let name: String = Scripts::scope(world, |s| s.eval("return world:spawn{ Name = 'Bo' }.Name"))?;
    /// assert_eq!(name, "Bo");
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn scope<R>(
        world: &mut World,
        work: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    ) -> Result<R> {
        with_state(world, |world, State { lua, bridge, objects, listeners }| {
            // The innermost loan is found first.
            lua.scope().lend(listeners, |s| {
                s.lend(objects, |s| s.lend(bridge, |s| s.lend(world, |s| work(s))))
            })
        })
    }

    /// The object of an entity's [`Script`](crate::Script), which is started now if it has yet to be.
    /// `s` is that of [`scope`](Self::scope), or of a callback.
    pub fn object(s: &mut Scope<'_>, entity: Entity) -> Result<Option<Owned<Table>>> {
        objects::script_of(s, entity, |_| true)
    }

    /// Takes a [snapshot](lua_safe::snapshot) of all that scripts hold. The world is not in it.
    pub fn snapshot(world: &mut World) -> Result<Snapshot> {
        with_state(world, |_, state| state.lua.snapshot())
    }

    /// Brings a snapshot back. Then the objects of entities that are gone end, and scripts that
    /// the snapshot lacks start, so restore the world too before the next frame.
    pub fn restore(world: &mut World, snapshot: &Snapshot) -> Result<()> {
        with_state(world, |_, state| {
            state.lua.restore(snapshot)?;
            if state.objects.has_reloaded {
                state.objects.files.set_news();
            }
            Ok(())
        })?;
        Scripts::scope(world, after_snapshot)
    }

    /// A snapshot [as bytes](lua_safe::persist), with tasks in the middle of their waits.
    pub fn write_snapshot(world: &mut World, host_data: &[u8]) -> Result<Vec<u8>> {
        Scripts::scope(world, |s| end_what_is_gone(s).and_then(|()| s.write_snapshot(host_data)))
    }

    /// Goes on from such bytes. Rebuild the world first. If its entities have new ids, `entities`
    /// says which each old one has become.
    pub fn read_snapshot(
        world: &mut World,
        bytes: &[u8],
        entities: Option<&EntityHashMap<Entity>>,
    ) -> Result<()> {
        Scripts::scope(world, |s| {
            objects::update_files(s)?;
            s.lend(&mut Renamed(entities.cloned()), |s| s.read_snapshot(bytes))?;
            s.host::<Objects>()?.files.set_news();
            after_snapshot(s)
        })
    }

    /// A [save](lua_safe::engine::Saves) of the objects' attributes and of `storage`, which a game
    /// with newer scripts can load.
    pub fn save(world: &mut World, host_data: &[u8]) -> Result<Vec<u8>> {
        Scripts::scope(world, |s| {
            end_what_is_gone(s)?;
            Engine::of(s)?.saves().save(s, host_data)
        })
    }

    /// Loads such a save, as [`read_snapshot`](Self::read_snapshot) does a snapshot.
    pub fn load(
        world: &mut World,
        bytes: &[u8],
        entities: Option<&EntityHashMap<Entity>>,
    ) -> Result<()> {
        Scripts::scope(world, |s| {
            objects::update_files(s)?;
            s.lend(&mut Renamed(entities.cloned()), |s| Engine::of(s)?.saves().restore(s, bytes))?;
            objects::compare_again(s, |_| true)
        })
    }
}

fn end_what_is_gone(s: &mut Scope<'_>) -> Result<()> {
    objects::end_removed(s).and_then(|()| objects::end_despawned(s))
}

fn after_snapshot(s: &mut Scope<'_>) -> Result<()> {
    objects::take_changed_mods(s)?;
    objects::compare_again(s, |_| false)
}

impl fmt::Debug for Scripts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scripts").finish_non_exhaustive()
    }
}
