//! Script files and other resources, from an ordered list of sources.

mod embedded;
mod file;
mod folder;
mod function;
mod installed;
mod name;
#[cfg(feature = "zip")]
mod package;
mod require;
mod search;
mod source;

pub use embedded::Embedded;
pub use folder::Folder;
pub use function::{PendingCall, ScriptFunction};
#[cfg(feature = "zip")]
pub use package::ZipPackage;
pub(super) use search::{Loaded, Origin, Place};
pub use source::{Resource, Source};

use super::Reloader;
use crate::convert::FromLuaMulti;
use crate::{Function, Handle, Local, Owned, Result, Scope, Table};
use installed::Installed;
use search::Search;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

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
    search: Search,
    reloader: Arc<Mutex<Option<Reloader>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// Tells `reloader` of every file that is run or required from now on. That ties these
    /// resources to its state.
    pub fn set_reloader(&self, reloader: &Reloader) {
        *lock(&self.reloader) = Some(reloader.clone());
    }

    pub(super) fn reloader(&self) -> Option<Reloader> {
        lock(&self.reloader).clone()
    }

    /// Its own, or else that of the list which the environment was given first.
    fn reloader_in(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
    ) -> Result<Option<Reloader>> {
        if let Some(own) = self.reloader() {
            return Ok(Some(own));
        }
        Ok(Installed::find(s, environment)?.and_then(|it| it.lists().all.first()?.reloader()))
    }

    /// Gives `environment`, which is the globals or a mod's, `GetFile` and a `require` that looks
    /// in these sources, before `package.path`. A mod's `require` also sees what is installed in the globals.
    ///
    /// If the environment has resources already, as a mod has those of its engine, these come before
    /// them: for `require`, `GetFile` and `CreateScriptObject`. They also share their reloader.
    /// Installing the same list again leaves it where it is.
    pub fn install(&self, s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        let s = &mut *s.scope();
        let environment = s.read(environment)?;
        let installed = Installed::find(s, environment)?;
        let installed = installed.map_or_else(|| Installed::add(s, environment), Ok)?;
        if !installed.lists().all.iter().any(|it| Arc::ptr_eq(&it.reloader, &self.reloader)) {
            require::install(self, s, environment, &installed)?;
            installed.lists().all.push(self.clone());
        }
        file::install(s, environment, installed)
    }

    /// The list in which code of `environment` finds the file `name`. It is this one if none is installed.
    pub(super) fn for_file_of(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        name: &str,
    ) -> Result<Resources> {
        Installed::find(s, environment)?.map_or(Ok(self.clone()), |it| it.list_for(s, name))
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
    fn compile<'s>(
        &self,
        s: &mut Scope<'s>,
        environment: Local<'_, Table>,
        file: Loaded,
        module: Option<&str>,
    ) -> Result<Local<'s, Function>> {
        match self.reloader_in(s, environment)? {
            Some(reloader) => reloader.track(s, environment, &file, module),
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
