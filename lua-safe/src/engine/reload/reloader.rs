//! The type [`Reloader`]: the files that it knows, and reloading those that have changed.

use super::once;
use super::recording::Recording;
use super::script::{Script, Variables, loaded_modules};
use super::update::Update;
use crate::engine::handlers::Dispatcher;
use crate::engine::resources::Loaded;
use crate::engine::sink::{ErrorSink, Failure};
use crate::engine::tasks::Tasks;
use crate::engine::util::{digest, for_each_entry, lock, weak_table};
use crate::{
    Chunk, ErrorKind, Function, Handle, Local, Nil, Owned, Result, Scope, Stateful, Table, Type,
    Value,
};
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// Runs changed files again, and keeps the game's state. It serves one state, and knows the files
/// that have been run or required through [`Resources`](crate::engine::Resources) since it was
/// [set](crate::engine::Resources::set_reloader).
///
/// A file's top-level variables, local or global, keep their current values unless the new text
/// starts them at a different one. Its tables stay the same tables, field by field under the same
/// rule, and whatever held one of its functions gets the new version.
///
/// ```
/// use lua_safe::Lua;
/// use lua_safe::engine::{ErrorSink, Reloader, Resources};
///
/// let file = std::env::temp_dir().join(format!("reload-{}.lua", std::process::id()));
/// let text = "local score, speed = 0, 1  function step() score = score + speed  return score end";
/// std::fs::write(&file, text)?;
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let (resources, reloader) = (Resources::new(), Reloader::new(&mut s, ErrorSink::default())?);
/// resources.set_reloader(&reloader);
/// resources.run_raw_file(&mut s, &file)?;
/// assert_eq!(s.call_global::<i32>("step", ())?, 1);
///
/// std::fs::write(&file, text.replace("0, 1", "0, 10"))?;
/// assert_eq!(reloader.reload_changed(&mut s)?.len(), 1);
/// assert_eq!(s.call_global::<i32>("step", ())?, 11);
/// # std::fs::remove_file(file)?;
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone)]
pub struct Reloader(pub(super) Arc<Shared>);

pub(super) struct Shared {
    sink: ErrorSink,
    /// In the order in which their runs ended, so a module comes before the file that requires it.
    scripts: Mutex<Vec<Script>>,
    /// Counts the changes to `scripts`.
    pub(super) revision: AtomicU64,
    /// Held for the length of a reload.
    busy: Mutex<()>,
    /// The function of `track.lua`.
    track: Owned<Function>,
    claimed: Owned<Table>,
    /// The parts that hold what a top level makes, if this belongs to an engine.
    engine: Option<(Dispatcher, Tasks)>,
}

impl Reloader {
    /// A reloader for a host that has resources alone. Errors of new text go to `sink`. With hooks,
    /// events, script objects or tasks, use [`Engine::enable_reload`](crate::engine::Engine::enable_reload).
    pub fn new(s: &mut Scope<'_>, sink: ErrorSink) -> Result<Reloader> {
        Reloader::with_engine(s, sink, None)
    }

    pub(super) fn with_engine(
        s: &mut Scope<'_>,
        sink: ErrorSink,
        engine: Option<(Dispatcher, Tasks)>,
    ) -> Result<Reloader> {
        let track = Chunk::new(include_str!("track.lua")).name("[engine reload]").without_lines();
        Ok(Reloader(Arc::new(Shared {
            engine,
            sink,
            scripts: Mutex::default(),
            revision: AtomicU64::new(0),
            busy: Mutex::default(),
            track: s.eval(track)?,
            claimed: weak_table(s, "k")?,
        })))
    }

    /// Reads every known file again, reloads those that have changed, and gives their chunk names.
    /// Call it between frames, not from a callback.
    ///
    /// If new text fails to compile or to run, the error goes to the sink and nothing changes. A file
    /// that is missing or empty is taken to be in the middle of a save, and is left alone. Of the
    /// scripts' errors only an interrupt is returned.
    pub fn reload_changed(&self, s: &mut Scope<'_>) -> Result<Vec<String>> {
        let _busy = match self.0.busy.try_lock() {
            Ok(busy) => busy,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return Ok(Vec::new()),
        };
        s.type_of(&self.0.claimed)?;
        let scripts = self.scripts().clone();
        let mut files = Vec::new();
        for script in scripts {
            let read = script.origin.find(s).ok().map(|found| script.origin.read(s, found));
            match read {
                Some(Ok(file)) if !file.contents.bytes.trim_ascii().is_empty() => {
                    let is_changed = digest(&file.contents.bytes) != script.digest;
                    if is_changed || script.has_failed {
                        files.push((script, file, is_changed));
                    }
                }
                Some(Err(error)) => self.0.sink.report(failure(s, &script, error)),
                _ => {}
            }
        }
        // What has failed before may have done so for a module that is now fixed.
        if !files.iter().any(|(.., is_changed)| *is_changed) {
            return Ok(Vec::new());
        }
        self.0.sink.reset();
        files.sort_by_key(|(script, ..)| script.module.is_none() || script.variables.is_some());
        let mut reloaded = Vec::new();
        for (script, file, _) in files {
            match self.reload(s, script.clone(), &file) {
                Ok(true) => reloaded.push(file.label),
                Ok(false) => {}
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                Err(error) => self.0.sink.report(failure(s, &script, error)),
            }
        }
        Ok(reloaded)
    }

    /// The real paths of the known files that are on disk, for a watcher of the host's own.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> =
            self.scripts().iter().filter_map(|file| file.path.clone()).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// Lets go of the files that have run in a mod's environment, when the mod is unloaded.
    /// [`Engine::uninstall`](crate::engine::Engine::uninstall) does so itself.
    pub fn forget(&self, s: &Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        s.type_of(environment).and(s.type_of(&self.0.claimed))?;
        self.scripts().retain(|file| !s.raw_equal(&file.environment, environment).unwrap_or(false));
        self.0.revision.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    fn scripts(&self) -> MutexGuard<'_, Vec<Script>> {
        lock(&self.0.scripts)
    }

    /// Puts `script` in the place of its earlier self, or else, or if it `goes_last`, at the end.
    fn remember(&self, s: &mut Scope<'_>, script: Script, goes_last: bool) -> Result<()> {
        // Its mod may have been uninstalled while it ran.
        if s.owner_of_environment(&script.environment)?.is_some_and(|it| s.is_owner_closed(it)) {
            return Ok(());
        }
        let count = self.scripts().len();
        s.charge(count)?;
        let mut scripts = self.scripts();
        match scripts.iter().position(|known| known.is(s, &script).unwrap_or(false)) {
            Some(position) if !goes_last => scripts[position] = script,
            known => {
                known.map(|position| scripts.remove(position));
                scripts.push(script);
            }
        }
        self.0.revision.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Several mods may have the file. The one that is running has begun last.
    pub(super) fn running_calls(&self, label: &str) -> Option<once::Calls> {
        let scripts = self.scripts();
        let unfinished = scripts.iter().filter(|file| file.has_failed && file.running_as == label);
        unfinished.max_by_key(|file| file.begun).map(|file| file.calls.clone())
    }

    fn begin_recording(&self, s: &mut Scope<'_>) -> Result<Option<Recording>> {
        Recording::begin(s, |label| self.running_calls(label))
    }

    /// Runs `work`, and records its writes as a one-time side effect.
    pub(super) fn as_side_effect<'s, R>(
        &self,
        s: &mut Scope<'s>,
        work: impl FnOnce(&mut Scope<'s>) -> Result<R>,
    ) -> Result<R> {
        let recording = self.begin_recording(s)?;
        let result = work(s)?;
        recording.map_or(Ok(()), |recording| recording.end(s)).map(|()| result)
    }

    /// Begins a recording for Lua code, and gives the function that ends it.
    pub(super) fn recording_for_script<'s>(
        &self,
        s: &mut Scope<'s>,
    ) -> Result<Option<Local<'s, Function>>> {
        let Some(recording) = self.begin_recording(s)? else { return Ok(None) };
        let mut recording = Some(recording);
        let end = Stateful(move |s: &mut Scope| {
            recording.take().map_or(Ok(()), |recording| recording.end(s))
        });
        s.create_function(end).map(Some)
    }

    /// Compiles a file into a function that runs it and has it remembered. It is watched from now
    /// on, so that a fix is picked up if it fails.
    pub(super) fn track<'s>(
        &self,
        s: &mut Scope<'s>,
        environment: Local<'_, Table>,
        file: &Loaded,
        module: Option<&str>,
    ) -> Result<Local<'s, Function>> {
        s.type_of(&self.0.claimed)?;
        let script = Script {
            origin: file.origin.clone(),
            environment: s.keep(environment)?,
            module: module.map(str::to_owned),
            label: file.label.clone(),
            running_as: file.label.clone(),
            begun: self.0.revision.load(Ordering::Relaxed),
            calls: once::Calls::default(),
            path: file.path.clone(),
            digest: digest(&file.contents.bytes),
            has_failed: true,
            variables: None,
            _counted: Script::reserve(s)?,
        };
        let chunk = match compile(s, &script, file) {
            Ok(chunk) => chunk,
            Err(error) => {
                let known =
                    self.scripts().iter().any(|known| known.is(s, &script).unwrap_or(false));
                if !known {
                    self.remember(s, script, true)?;
                }
                return Err(error);
            }
        };
        let reloader = self.clone();
        let note = s.create_function(
            move |s: &mut Scope,
                  chunk: Owned<Function>,
                  environment: Owned<Table>,
                  has_ended: bool,
                  result: Value| {
                let mut script =
                    Script { environment, _counted: Script::reserve(s)?, ..script.clone() };
                if has_ended {
                    let claimed = &reloader.0.claimed;
                    let variables = Variables::of_first_run(s, &script, &chunk, result, claimed)?;
                    (script.variables, script.has_failed) = (Some(Arc::new(variables)), false);
                }
                let end = if has_ended { None } else { reloader.recording_for_script(s)? };
                reloader.remember(s, script, true)?;
                s.reply(end)
            },
        )?;
        let main: Local<Function> = s.call(&self.0.track, (&chunk, note))?;
        s.set_environment(main, environment)?;
        Ok(main)
    }

    /// Says whether the new text has taken effect.
    fn reload(&self, s: &mut Scope<'_>, mut script: Script, file: &Loaded) -> Result<bool> {
        // An earlier file of this round may have required it anew.
        let latest =
            self.scripts().iter().find(|known| known.is(s, &script).unwrap_or(false)).cloned();
        let text = digest(&file.contents.bytes);
        match latest {
            Some(latest) if latest.has_failed || latest.digest != text => script = latest,
            _ => return Ok(false),
        }
        (script.digest, script.has_failed, script.path) = (text, true, file.path.clone());
        script.running_as = file.label.clone();
        script.begun = self.0.revision.load(Ordering::Relaxed);
        script.calls.begin_run();
        self.remember(s, script.clone(), false)?;
        let chunk = compile(s, &script, file)?;
        if let Some((loaded, key)) = script.module_slot(s)?
            && (script.variables.is_none() || matches!(key.get(s, &loaded)?, Value::Nil))
        {
            return forget_failed_require(s, &script).map(|()| false);
        }
        let variables = match &script.variables {
            Some(variables) => Arc::clone(variables),
            None => Arc::new(Variables::none(s, &script)?),
        };
        let (claimed, engine) = (&self.0.claimed, self.0.engine.as_ref());
        let update = Update { script: &script, variables: &variables, chunk, claimed, engine };
        let (variables, objects) = update.apply(s)?;
        script.variables = Some(Arc::new(variables));
        (script.label, script.has_failed) = (file.label.clone(), false);
        self.remember(s, script, false)?;
        if let Some(((dispatcher, _), objects)) = engine.zip(objects) {
            dispatcher.announce_reload(s, objects)?;
        }
        Ok(true)
    }
}

fn compile(s: &mut Scope<'_>, script: &Script, file: &Loaded) -> Result<Owned<Function>> {
    let mut s = s.scope();
    let chunk = file.chunk().environment(&script.environment).noting_locals();
    let function = s.compile(chunk)?;
    s.keep(function)
}

fn failure(s: &mut Scope<'_>, script: &Script, error: crate::Error) -> Failure {
    let owner = s.owner_of_environment(&script.environment).ok().flatten();
    Failure::new(format!("the reload of {}", script.label), error)
        .of_owner(s, owner.unwrap_or(crate::Owner::GAME))
}

/// `require` marks a module that has failed, and would refuse to try again. A mod's mark is among
/// the host's, under the name and a suffix.
fn forget_failed_require(s: &mut Scope<'_>, script: &Script) -> Result<()> {
    let mut s = s.scope();
    let globals = s.globals().and_then(|globals| s.keep(globals))?;
    let (Some(loaded), Some(name)) = (loaded_modules(&mut s, &globals)?, &script.module) else {
        return Ok(());
    };
    let loaded: Local<Table> = s.read(&loaded)?;
    for_each_entry(&mut s, loaded, |s, key, value| {
        if s.type_of(value)? == Type::LightUserData
            && let Value::String(text) = s.read(key)?
            && text
                .strip_prefix(name.as_bytes())
                .is_some_and(|rest| matches!(rest, [] | [b' ', b'(', ..]))
        {
            s.raw_set(loaded, key, Nil)?;
        }
        Ok(())
    })
}

impl fmt::Debug for Reloader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files: Vec<_> = self.scripts().iter().map(|script| script.label.clone()).collect();
        f.debug_struct("Reloader").field("files", &files).finish_non_exhaustive()
    }
}
