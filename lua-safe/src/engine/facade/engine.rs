//! The handle that holds all parts together.

use crate::engine::events::Events;
use crate::engine::frame::Frames;
use crate::engine::handlers::{Dispatcher, objects};
use crate::engine::hooks::Hooks;
use crate::engine::mods::ModList;
use crate::engine::objects::ScriptObjects;
use crate::engine::reload::Reloader;
use crate::engine::resources::Resources;
use crate::engine::saves::Saves;
use crate::engine::sink::ErrorSink;
use crate::engine::tasks::Tasks;
use crate::engine::util::{lock, mod_environment, numbered};
use crate::engine::values::value_classes;
use crate::engine::{draw, snapshots, uninstall};
use crate::{Error, ErrorKind, Handle, Result, Scope, Table, ToLua};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// All parts of the engine layer, for one state: see the [module](crate::engine). Clones share them, so a
/// callback can hold one.
#[derive(Clone)]
pub struct Engine(pub(super) Arc<Parts>);

pub(super) struct Parts {
    sink: ErrorSink,
    tasks: Tasks,
    resources: Resources,
    hooks: Hooks,
    events: Events,
    objects: ScriptObjects,
    saves: Saves,
    pub(super) reloader: OnceLock<Reloader>,
    pub(super) frames: Arc<Frames>,
    pub(super) mods: ModList,
}

#[derive(Default)]
struct Newest(Mutex<Option<Engine>>);

impl Newest {
    fn lock(&self) -> MutexGuard<'_, Option<Engine>> {
        lock(&self.0)
    }
}

impl Engine {
    /// Makes the engine, and installs all of it among the globals. Do so before any script runs: it
    /// takes the library functions that it needs now, and scripts may replace them afterwards.
    pub fn new(s: &mut Scope<'_>, sink: ErrorSink) -> Result<Engine> {
        let s = &mut *s.scope();
        let (engine, globals) = (Engine::without_globals(s, sink)?, s.globals()?);
        engine.install(s, globals)?;
        Ok(engine)
    }

    /// Makes the engine, and gives scripts nothing yet. Each part has an `install` of its own.
    pub fn without_globals(s: &mut Scope<'_>, sink: ErrorSink) -> Result<Engine> {
        let (tasks, resources) = (Tasks::without_snapshot_part(s, sink.clone())?, Resources::new());
        let name = numbered(s, "engine");
        // Each part loads its Lua modules, which can use those that were loaded before.
        let dispatcher = &Dispatcher::new(s, &sink, &tasks, &name)?;
        let hooks = Hooks::new(s, dispatcher)?;
        draw::load(s, dispatcher)?;
        let events = Events::new(s, dispatcher)?;
        let objects = ScriptObjects::new(s, dispatcher, &tasks, &resources)?;
        let frames = Arc::new(Frames::new(s, dispatcher, &tasks)?);
        Saves::add_host_functions(s, dispatcher, &tasks)?;
        let saves = Saves::new(s, &objects, &tasks, &frames, &sink)?;
        saves.add_own_host_function(s)?;
        uninstall::load(s, dispatcher)?;
        snapshots::load(s, dispatcher)?;
        let (reloader, mods) = (OnceLock::new(), ModList::new(s)?);
        let parts =
            Parts { sink, tasks, resources, hooks, events, objects, saves, reloader, frames, mods };
        let engine = Engine(Arc::new(parts));
        engine.add_snapshot_parts(s, &name)?;
        *s.singleton::<Newest>().lock() = Some(engine.clone());
        Ok(engine)
    }

    /// The tasks come last, since ending the former game's objects cancels the tasks of their nodes.
    fn add_snapshot_parts(&self, s: &mut Scope<'_>, name: &str) -> Result<()> {
        let parts = snapshots::Parts {
            dispatcher: self.dispatcher().clone(),
            sink: self.sink().clone(),
            frames: Arc::clone(&self.0.frames),
            saves: self.saves().clone(),
            mods: self.mods(),
            grants: Mutex::default(),
        };
        s.add_snapshot_part(name, Arc::new(parts));
        self.tasks().add_snapshot_part(s)
    }

    /// The engine that was made for this state, for a callback that has captured none, such as a
    /// method of a class. Fails if there is none. Of several, it is the newest.
    pub fn of(s: &Scope<'_>) -> Result<Engine> {
        let missing = || Error::new(ErrorKind::Misuse, "this state has no engine");
        s.singleton::<Newest>().lock().clone().ok_or_else(missing)
    }

    /// Gives all parts to `environment`, which is the globals or
    /// [a mod's](Scope::create_environment). Fails if that mod has been uninstalled.
    pub fn install(&self, s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        mod_environment(&mut s.scope(), environment)?;
        value_classes::install(s, environment)?;
        self.tasks().install(s, environment)?;
        self.resources().install(s, environment)?;
        self.hooks().install(s, environment)?;
        self.events().install(s, environment)?;
        self.objects().install(s, environment)?;
        self.saves().install(s, environment)
    }

    /// Calls the hook `ObjectCreated` with each of the host's new objects.
    pub fn objects_created<T: ToLua + Clone>(&self, s: &mut Scope<'_>, new: &[T]) -> Result<()> {
        let s = &mut *s.scope();
        let batch = objects(s, new)?;
        self.dispatcher().call(s, ("hooks", "announce"), ("ObjectCreated", batch))
    }

    /// For each of these objects of the host's, calls the hook `ObjectDestroyed`, and then ends all
    /// that belongs to it: the script objects whose node it is, its hooks and tasks, and the
    /// subscriptions that name it as sender. Call it while scripts can still use the objects.
    ///
    /// If a time limit ends this, do not call it again, since hooks would run twice. The next frame
    /// ends what is left, without the hook.
    pub fn objects_destroyed<T: ToLua + Clone>(&self, s: &mut Scope<'_>, old: &[T]) -> Result<()> {
        let s = &mut *s.scope();
        let batch = objects(s, old)?;
        self.dispatcher().call(s, ("objects", "destroyed"), batch)
    }

    /// Makes the files that run from now on reloadable, and gives the engine's one reloader.
    pub fn enable_reload(&self, s: &mut Scope<'_>) -> Result<Reloader> {
        if let Some(reloader) = self.0.reloader.get() {
            return Ok(reloader.clone());
        }
        let reloader = Reloader::for_engine(
            s,
            self.sink(),
            self.dispatcher(),
            self.tasks(),
            self.resources(),
        )?;
        Ok(self.0.reloader.get_or_init(|| reloader).clone())
    }

    /// Stops and destroys every script object, oldest first, and cancels every task. If a time limit
    /// ends this, calling it again goes on with the rest. Closing the state alone runs no `Stop`.
    pub fn shut_down(&self, s: &mut Scope<'_>) -> Result<()> {
        self.dispatcher().call::<()>(&mut s.scope(), ("objects", "shut_down"), ())?;
        self.tasks().cancel_all(s)
    }

    /// Where errors go that do not stop a frame.
    pub fn sink(&self) -> &ErrorSink {
        &self.0.sink
    }

    /// The scheduler.
    pub fn tasks(&self) -> &Tasks {
        &self.0.tasks
    }

    /// The sources of script files.
    pub fn resources(&self) -> &Resources {
        &self.0.resources
    }

    /// The hooks.
    pub fn hooks(&self) -> &Hooks {
        &self.0.hooks
    }

    /// The events.
    pub fn events(&self) -> &Events {
        &self.0.events
    }

    /// The script objects.
    pub fn objects(&self) -> &ScriptObjects {
        &self.0.objects
    }

    /// Saving, restoring and replicating the script objects.
    pub fn saves(&self) -> &Saves {
        &self.0.saves
    }

    pub(super) fn dispatcher(&self) -> &Dispatcher {
        &self.0.objects.0
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
