//! [`Mods`], and the list that its clones share.

use super::handle::Mod;
use crate::engine::resources::Resources;
use crate::engine::saves::Saves;
use crate::engine::sink::ErrorSink;
use crate::engine::util::lock;
use crate::{Budget, Error, ErrorKind, Local, Owned, Owner, Result, Scope, Table};
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

const DEFAULT_MEMORY_LIMIT: usize = 256 << 20;
const DEFAULT_BUDGET: Budget = Budget::Time(Duration::from_secs(1));

/// What the loader needs of the engine, which holds it.
pub(in crate::engine) trait Installer: Send + Sync {
    fn install(&self, s: &mut Scope<'_>, environment: &Owned<Table>) -> Result<()>;
    fn uninstall(&self, s: &mut Scope<'_>, environment: &Owned<Table>) -> Result<()>;
    fn sink(&self) -> &ErrorSink;
    fn saves(&self) -> &Saves;
}

pub(super) type Api =
    dyn for<'s> Fn(&mut Scope<'s>, &Mod, Local<'s, Table>) -> Result<()> + Send + Sync;

/// The mods of an engine: see [`Engine::mods`](crate::engine::Engine::mods). Clones share them.
///
/// A mod is a folder or a zip file with a `mod.toml` and an `init.lua`. It has globals, memory and
/// time of its own. One that cannot run is left out with those that need it, and the engine's
/// [`ErrorSink`] is told why.
///
/// ```no_run
/// use lua_safe::Lua;
/// use lua_safe::engine::{Engine, ErrorSink};
///
/// let mut lua = Lua::new()?;
/// let s = &mut *lua.scope();
/// let engine = Engine::new(s, ErrorSink::new(|failure| eprintln!("{failure}")))?;
/// let mods = engine.mods();
/// mods.set_api(|s, _, globals| s.register_in(globals, "season", || "winter"));
/// mods.load(s, "mods")?;
/// for it in mods.list() {
///     println!("{}: {}", it.name(), it.status());
/// }
/// engine.step(s, 1.0 / 60.0)?;
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone)]
pub struct Mods {
    pub(super) engine: Arc<dyn Installer>,
    list: ModList,
}

/// The part of [`Mods`] that the engine holds.
#[derive(Clone)]
pub(in crate::engine) struct ModList(pub(super) Arc<Shared>);

#[derive(Default)]
pub(super) struct Shared(pub(super) Mutex<State>);

pub(super) struct State {
    /// In the order of their paths.
    pub(super) all: Vec<Mod>,
    /// Those that have a run, each after the runs that it was given.
    pub(super) started: Vec<Mod>,
    /// The names and environments of runs that have yet to be uninstalled, in that order.
    pub(super) ending: Vec<(String, Owned<Table>)>,
    /// The files of the mods that the host has added, by their labels.
    pub(super) added: BTreeMap<PathBuf, Resources>,
    pub(super) api: Option<Arc<Api>>,
    pub(super) memory_limit: Option<usize>,
    pub(super) budget: Option<Budget>,
    is_changing: bool,
}

impl Default for State {
    fn default() -> State {
        State {
            all: Vec::new(),
            started: Vec::new(),
            ending: Vec::new(),
            added: BTreeMap::new(),
            api: None,
            memory_limit: Some(DEFAULT_MEMORY_LIMIT),
            budget: Some(DEFAULT_BUDGET),
            is_changing: false,
        }
    }
}

/// Keeps the scripts that run during one change of the list from starting another.
pub(super) struct Change<'a>(&'a Mods);

impl Drop for Change<'_> {
    fn drop(&mut self) {
        self.0.state().is_changing = false;
    }
}

impl Mods {
    pub(in crate::engine) fn new(engine: Arc<dyn Installer>, list: ModList) -> Mods {
        Mods { engine, list }
    }

    /// Never held while a script or the host's code runs.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.list.0.0)
    }

    pub(super) fn all(&self) -> Vec<Mod> {
        self.state().all.clone()
    }

    /// The name of the mod whose run has this owner.
    pub(in crate::engine) fn running_as(&self, owner: Owner) -> Option<String> {
        self.state().started.iter().find(|it| it.owner() == Some(owner)).map(Mod::name)
    }

    pub(super) fn begin_change(&self) -> Result<Change<'_>> {
        if std::mem::replace(&mut self.state().is_changing, true) {
            let message = "mods cannot be changed while one is starting or stopping";
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        Ok(Change(self))
    }
}

impl fmt::Debug for Mods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mods").field(&self.all()).finish()
    }
}
