//! The list of sources, and the record of which lists each environment has been given.

use super::name;
use super::search::{Loaded, Origin, Place, Search};
use super::source::Source;
use crate::convert::FromLuaMulti;
use crate::engine::util::{lock, weak_table};
use crate::{Function, Handle, Local, Owned, Result, Scope, Table};
use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// An ordered list of [`Source`]s, in which the host and `require` find files by name. Clones share
/// the list.
///
/// A name is a relative path, with `/` or `\` between its parts, and none leads out of a source.
/// The first source that has a name wins. What comes from disk has its real path as its chunk name.
///
/// ```
/// use lua_safe::Lua;
/// use lua_safe::engine::{Embedded, Resources};
///
/// let resources = Resources::new();
/// resources.add(
///     Embedded::new()
///         .file("main.lua", "speed = require('ai.tuning').speed")?
///         .file("ai/tuning.lua", "return { speed = 3 }")?,
/// );
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let globals = s.globals()?;
/// resources.install(&mut s, globals)?;
/// resources.run(&mut s, "main.lua")?;
/// assert_eq!(s.global::<i32>("speed")?, 3);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Resources {
    pub(super) search: Search,
    tracker: Arc<Mutex<Option<Arc<dyn FileTracker>>>>,
}

/// Is told of each file that is run or required. The reloader implements this.
pub(in crate::engine) trait FileTracker: Send + Sync + 'static {
    /// Compiles `file` into a function that runs it in `environment`. `module` is the name by which it
    /// is being required, if it is.
    fn track<'s>(
        &self,
        s: &mut Scope<'s>,
        environment: Local<'_, Table>,
        file: &Loaded,
        module: Option<&str>,
    ) -> Result<Local<'s, Function>>;

    /// Says that `require` or `GetFile` has looked for this file in vain.
    fn miss(&self, file: Origin);

    /// Whether a top level is running, whose inputs are wanted.
    fn is_recording(&self, s: &mut Scope<'_>) -> Result<bool>;

    /// Says what the `GetFile` of `environment` has found for that top level.
    fn track_data(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        origin: &Origin,
        file: Option<&Loaded>,
    ) -> Result<()>;
}

impl Resources {
    /// An empty list.
    pub fn new() -> Resources {
        Resources::default()
    }

    /// Adds a source after those that are there.
    pub fn add(&self, source: impl Source) {
        self.search.settings().sources.push(Arc::new(source));
    }

    pub(in crate::engine) fn add_sources_of(&self, other: &Resources) {
        let sources = other.search.settings().sources.clone();
        self.search.settings().sources.extend(sources);
    }

    /// Lets a file on disk win over a packaged or embedded one, whatever the order of their sources.
    /// It is off by default.
    pub fn set_raw_files_first(&self, first: bool) {
        self.search.settings().raw_files_first = first;
    }

    /// Sets the size of the largest resource that is read. The default is 64 MiB. A larger one, or
    /// one that does not fit under the state's memory limit, is refused before it is unpacked.
    pub fn set_size_limit(&self, bytes: usize) {
        self.search.settings().size_limit = bytes;
    }

    pub(in crate::engine) fn set_tracker(&self, tracker: impl FileTracker) {
        *lock(&self.tracker) = Some(Arc::new(tracker));
    }

    /// Whether the two are clones of one list.
    pub(super) fn is_same_list(&self, other: &Resources) -> bool {
        Arc::ptr_eq(&self.tracker, &other.tracker)
    }

    pub(super) fn tracker(&self) -> Option<Arc<dyn FileTracker>> {
        lock(&self.tracker).clone()
    }

    /// This list's tracker, or else that of the first list that the environment was given.
    pub(super) fn tracker_in(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
    ) -> Result<Option<Arc<dyn FileTracker>>> {
        if let Some(own) = self.tracker() {
            return Ok(Some(own));
        }
        Ok(Installed::find(s, environment)?.and_then(|it| it.lists().all.first()?.tracker()))
    }

    /// The list in which code of `environment` finds the file `name`. It is this one if none is installed.
    pub(in crate::engine) fn for_file_of(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        name: &str,
    ) -> Result<Resources> {
        Installed::find(s, environment)?.map_or(Ok(self.clone()), |it| it.list_for(s, name))
    }

    /// The file that code of `environment` would get for `module`, or else for the resource `name`.
    pub(in crate::engine) fn find_for(
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        name: &str,
        module: Option<&str>,
    ) -> Result<Option<Origin>> {
        let stem = module.and_then(|module| name::of_module(module).ok());
        let names = stem.map_or(vec![name.to_owned()], |stem| name::module_files(&stem).into());
        let s = &mut *s.scope();
        let globals = s.globals()?;
        for environment in [environment, globals] {
            let Some(installed) = Installed::find(s, environment)? else { continue };
            let lists = installed.lists().all.clone();
            for (list, name) in lists.iter().rev().flat_map(|it| names.iter().map(move |n| (it, n)))
            {
                if list.exists(s, name)? {
                    return list.search.resource(name).map(Some);
                }
            }
        }
        Ok(None)
    }

    /// The file that the `GetFile` of `environment` would read.
    pub(in crate::engine) fn data_for(
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        name: &str,
    ) -> Result<Option<Origin>> {
        let Some(installed) = Installed::find(s, environment)? else { return Ok(None) };
        installed.list_for(s, name)?.search.resource(name).map(Some)
    }

    /// Runs a resource among the globals.
    pub fn run(&self, s: &mut Scope<'_>, name: &str) -> Result<()> {
        self.eval(s, name)
    }

    /// Runs a resource in a mod's environment.
    pub fn run_in(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
        name: &str,
    ) -> Result<()> {
        self.eval_in(s, environment, name)
    }

    /// Runs a resource among the globals, and converts what it returns.
    pub fn eval<'s, R: FromLuaMulti<'s>>(&self, s: &mut Scope<'s>, name: &str) -> Result<R> {
        let globals = globals(s)?;
        self.eval_in(s, &globals, name)
    }

    /// Runs a resource in a mod's environment, and converts what it returns.
    pub fn eval_in<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        environment: impl Handle<Kind = Table>,
        name: &str,
    ) -> Result<R> {
        self.execute(s, environment, &self.search.resource(name)?)
    }

    /// Runs any file on disk among the globals, whether or not a source has it. Never give this a
    /// path that a script has chosen.
    pub fn run_raw_file(&self, s: &mut Scope<'_>, path: impl AsRef<Path>) -> Result<()> {
        let path = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().to_owned());
        let globals = globals(s)?;
        self.execute(s, &globals, &Origin { search: self.search.clone(), place: Place::Disk(path) })
    }

    /// Whether a source has this name. Fails if it is no valid name.
    pub fn exists(&self, s: &mut Scope<'_>, name: &str) -> Result<bool> {
        Ok(self.search.find(s, &name::checked(name)?)?.is_some())
    }

    /// A resource's bytes. The error for a missing one lists where it was looked for.
    pub fn read(&self, s: &mut Scope<'_>, name: &str) -> Result<Vec<u8>> {
        Ok(self.search.resource(name)?.load(s)?.contents.bytes)
    }

    fn execute<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        environment: impl Handle<Kind = Table>,
        origin: &Origin,
    ) -> Result<R> {
        s.as_one_call(|s| {
            let main = {
                let mut s = s.scope();
                let (environment, file) = (s.read(environment)?, origin.load(&mut s)?);
                let main = self.compile(&mut s, environment, file, None)?;
                s.keep(main)?
            };
            s.call(&main, ())
        })
    }

    /// A function that runs the file, as the module `module` if it is one.
    pub(super) fn compile<'s>(
        &self,
        s: &mut Scope<'s>,
        environment: Local<'_, Table>,
        file: Loaded,
        module: Option<&str>,
    ) -> Result<Local<'s, Function>> {
        match self.tracker_in(s, environment)? {
            Some(tracker) => tracker.track(s, environment, &file, module),
            None => s.compile(file.chunk().environment(environment)),
        }
    }
}

fn globals(s: &mut Scope<'_>) -> Result<Owned<Table>> {
    let mut s = s.scope();
    let globals = s.globals()?;
    s.keep(globals)
}

impl fmt::Debug for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sources = self.search.settings().sources.clone();
        let sources: Vec<String> = sources.iter().map(ToString::to_string).collect();
        f.debug_struct("Resources").field("sources", &sources).finish_non_exhaustive()
    }
}

/// The lists of sources that one environment has. Its `GetFile` and its `require` searchers hold
/// this.
#[derive(Default)]
pub(super) struct Installed(Arc<Mutex<Lists>>);

#[derive(Clone, Default)]
pub(super) struct Lists {
    /// The oldest first.
    pub(super) all: Vec<Resources>,
    /// Where in `package.loaders` their searchers begin.
    pub(super) first_searcher: Option<usize>,
}

/// Finds the `Installed` of each environment in a state, without keeping any of them alive.
#[derive(Clone, Default)]
struct Environments {
    /// A table with weak keys, from each environment to its number.
    numbers: Option<Owned<Table>>,
    last_number: u64,
    by_number: HashMap<u64, Weak<Installed>>,
}

impl Installed {
    pub(super) fn lists(&self) -> MutexGuard<'_, Lists> {
        lock(&self.0)
    }

    pub(super) fn find(
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
    ) -> Result<Option<Arc<Self>>> {
        let known = s.rollback_singleton::<Environments>();
        let Some(numbers) = lock(&known).numbers.clone() else { return Ok(None) };
        let number: Option<u64> = s.raw_get(&numbers, environment)?;
        Ok(number.and_then(|number| lock(&known).by_number.get(&number)?.upgrade()))
    }

    /// The environment that has these lists.
    pub(super) fn environment<'s>(&self, s: &mut Scope<'s>) -> Result<Option<Local<'s, Table>>> {
        let known = s.rollback_singleton::<Environments>();
        let Some(numbers) = lock(&known).numbers.clone() else { return Ok(None) };
        let mut entries = s.entries(&numbers);
        while let Some((key, value)) = s.next::<Local, Local>(&mut entries)? {
            let Ok(number) = s.read::<u64>(value) else { continue };
            if lock(&known).by_number.get(&number).is_some_and(|it| ptr::eq(it.as_ptr(), self)) {
                return s.read(key).map(Some);
            }
        }
        Ok(None)
    }

    pub(super) fn add(s: &mut Scope<'_>, environment: Local<'_, Table>) -> Result<Arc<Self>> {
        let (known, installed) = (s.rollback_singleton::<Environments>(), Arc::<Self>::default());
        s.add_to_snapshots(&installed.0)?;
        let numbers = lock(&known).numbers.clone();
        let numbers = numbers.map_or_else(|| weak_table(s, "k"), Ok)?;
        let mut known = lock(&known);
        known.by_number.retain(|_, installed| installed.strong_count() > 0);
        let number = known.last_number + 1;
        known.by_number.insert(number, Arc::downgrade(&installed));
        (known.last_number, known.numbers) = (number, Some(numbers.clone()));
        drop(known);
        s.raw_set(&numbers, environment, number).map(|()| installed)
    }

    /// The newest list that has `name`, or else the newest, whose error says where it has looked.
    pub(super) fn list_for(&self, s: &mut Scope<'_>, name: &str) -> Result<Resources> {
        let mut all = self.lists().all.clone();
        if all.len() > 1 {
            for list in all.iter().rev() {
                if list.exists(s, name)? {
                    return Ok(list.clone());
                }
            }
        }
        Ok(all.pop().unwrap_or_default())
    }
}
