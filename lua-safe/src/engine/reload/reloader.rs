//! The type [`Reloader`]: finding the files that have changed, and reloading them.

use super::files::{KnownFile, KnownFiles, NO_CHECKSUM, User, checksum};
use super::journal::journal_of;
use super::program::{self, EngineParts, Program, as_own_work, records};
use super::report::ReloadReport;
use super::snapshot;
use crate::engine::resources::{Loaded, Origin, Place, Resources};
use crate::engine::sink::{ErrorSink, Failure};
use crate::engine::util::{digest, lock};
use crate::{Error, ErrorKind, Function, Handle, Local, Owned, Owner, Result, Scope, Table, Type};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, TryLockError};

/// Runs changed files again, and keeps the game's state. It serves one state, and knows the files
/// that have been run or required through [`Resources`] since it was
/// [set](Resources::set_reloader), and those that their top levels have read with `GetFile`.
///
/// If nothing has been played, a reload gives what a fresh start with the new text gives. If
/// something has, that is kept, and each edit takes effect or is in the [report](Self::report).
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
    pub(super) files: Arc<Mutex<KnownFiles>>,
    /// The digests of the texts that have failed to reload. It is locked for the length of a reload.
    failed: Mutex<HashSet<u64>>,
    report: Mutex<ReloadReport>,
    /// See [`Reloader::unfinished`].
    unfinished: Mutex<Vec<String>>,
    /// The parts that hold what a top level makes, if this belongs to an engine.
    engine: Option<EngineParts>,
}

/// A file whose text is not the one that has run, or that has not run to its end.
struct Edit {
    environment: Owned<Table>,
    /// The name that the records have for it.
    name: String,
    label: String,
    content: Content,
    is_changed: bool,
    has_failed: bool,
}

enum Content {
    Script(Loaded),
    /// The checksum of a file that a top level has read with `GetFile`.
    Data(i64),
}

impl Edit {
    fn digest(&self) -> u64 {
        match &self.content {
            Content::Script(file) => digest((&self.label, &file.contents.bytes)),
            Content::Data(checksum) => digest((&self.label, checksum)),
        }
    }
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
        engine: Option<EngineParts>,
    ) -> Result<Reloader> {
        Program::of(s, engine.as_ref())?;
        s.add_snapshot_part(snapshot::PART, Arc::new(snapshot::Records(engine.clone())));
        let (files, failed, report) = (s.singleton(), Mutex::default(), Mutex::default());
        Ok(Reloader(Arc::new(Shared {
            sink,
            files,
            failed,
            report,
            unfinished: Mutex::default(),
            engine,
        })))
    }

    pub(super) fn check_state(&self, s: &Scope<'_>) -> Result<()> {
        match Arc::ptr_eq(&self.0.files, &s.singleton()) {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::Misuse, "this reloader belongs to another state")),
        }
    }

    pub(super) fn program(&self, s: &mut Scope<'_>) -> Result<Program> {
        self.check_state(s)?;
        Program::of(s, self.0.engine.as_ref())
    }

    /// Reads every known file again, reloads those that have changed, and gives their chunk names.
    /// Call it between frames, not from a callback.
    ///
    /// If new text fails to compile or to run, the error goes to the sink and nothing changes. A script
    /// that is missing or empty is taken to be in the middle of a save, and is left alone. Of
    /// the scripts' errors only an interrupt is returned.
    pub fn reload_changed(&self, s: &mut Scope<'_>) -> Result<Vec<String>> {
        let mut failed = match self.0.failed.try_lock() {
            Ok(failed) => failed,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return Ok(Vec::new()),
        };
        self.check_state(s)?;
        *lock(&self.0.report) = ReloadReport::default();
        let (mut edits, has_other_news) = match as_own_work(s, |s| self.find_edits(s)) {
            Ok(found) => found,
            Err(error) => return self.fail(s, None, error).map(|()| Vec::new()),
        };
        let known = std::mem::take(&mut *failed);
        failed.extend(edits.iter().map(Edit::digest).filter(|text| known.contains(text)));
        let note_unfinished = |edits: &[Edit], failed: &HashSet<u64>| {
            let all = edits.iter().filter(|it| it.has_failed && failed.contains(&it.digest()));
            *lock(&self.0.unfinished) = all.map(|edit| edit.name.clone()).collect();
        };
        note_unfinished(&edits, &failed);
        // What has failed before may have done so for another file that is now fixed.
        if !has_other_news && !edits.iter().any(|it| it.is_changed && !known.contains(&it.digest()))
        {
            return Ok(Vec::new());
        }
        self.0.sink.reset();
        edits.sort_by_key(|edit| !edit.is_changed);
        let mut reloaded = Vec::new();
        for (edit, outcome) in edits.iter().zip(self.apply_all(s, &edits)?) {
            match outcome {
                Ok(()) => {
                    failed.remove(&edit.digest());
                    let is_data = matches!(edit.content, Content::Data(_));
                    if edit.is_changed && !(is_data && reloaded.contains(&edit.label)) {
                        reloaded.push(edit.label.clone());
                    }
                }
                Err(error) => {
                    failed.insert(edit.digest());
                    self.fail(s, Some(edit), error)?;
                }
            }
        }
        note_unfinished(&edits, &failed);
        self.report().notes.iter().for_each(|note| log::warn!("{note}"));
        Ok(reloaded)
    }

    /// What the last [`reload_changed`](Self::reload_changed) could not do, such as changing the code
    /// that a task is waiting in. Each note also goes to the `log` crate, as a warning.
    pub fn report(&self) -> ReloadReport {
        lock(&self.0.report).clone()
    }

    /// The names of the files that have failed in their first run, and that the last
    /// [`reload_changed`](Self::reload_changed) has left so. To run one anew would repeat what it has
    /// done up to its error.
    pub fn unfinished(&self) -> Vec<String> {
        lock(&self.0.unfinished).clone()
    }

    /// The real paths of the known files that are on disk, for a watcher of the host's own.
    pub fn paths(&self) -> Vec<PathBuf> {
        let files = lock(&self.0.files);
        let mut paths: Vec<_> = files.all.values().filter_map(|file| file.path.clone()).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// Lets go of the files that have run in a mod's environment, when the mod is unloaded.
    /// [`Engine::uninstall`](crate::engine::Engine::uninstall) does so itself.
    pub fn forget(&self, s: &Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        self.check_state(s)?;
        lock(&self.0.files).forget(s.address(environment)?);
        let state = s.rollback_singleton::<program::Loaded>();
        let stays = |known: &Owned<Table>| !s.raw_equal(known, environment).unwrap_or(false);
        lock(&state).environments.retain(|(known, _)| stays(known));
        Ok(())
    }

    /// Reports an error, unless it is an interrupt, which is given back.
    fn fail(&self, s: &mut Scope<'_>, edit: Option<&Edit>, error: Error) -> Result<()> {
        if error.kind() == ErrorKind::Interrupted {
            return Err(error);
        }
        let event = edit.map_or("a reload".into(), |it| format!("the reload of {}", it.label));
        let owner = edit.and_then(|it| s.owner_of_environment(&it.environment).ok().flatten());
        self.0.sink.report(Failure::new(event, error).of_owner(s, owner.unwrap_or(Owner::GAME)));
        Ok(())
    }

    /// Also says whether a file has changed or appeared that has been asked for, and has not run.
    fn find_edits(&self, s: &mut Scope<'_>) -> Result<(Vec<Edit>, bool)> {
        let (program, s) = (self.program(s)?, &mut *s.scope());
        if program.call(s, ("reload", "is_recording"), ())? {
            return Ok((Vec::new(), false));
        }
        let runs: Local<Table> = program.call(s, ("reload", "list"), (records(s),))?;
        let (mut edits, mut others) = (Vec::<Edit>::new(), lock(&self.0.files).all.clone());
        for index in 1..=s.len(runs)? {
            let s = &mut *s.scope();
            let run: Local<Table> = s.raw_get(runs, index)?;
            let file: Local<Table> = s.raw_get(run, "file")?;
            let environment: Local<Table> = s.raw_get(file, "environment")?;
            let name: String = s.raw_get(file, "name")?;
            let place = match s.raw_get(file, "is_raw")? {
                true => Place::Disk(name.clone().into()),
                false => Place::Resource(name.clone()),
            };
            let key = (User::Environment(s.address(environment)?), place);
            others.remove(&key);
            let module: Option<String> = s.raw_get(run, "module")?;
            let Some(now) = self.read(s, environment, &key, module.as_deref())? else { continue };
            lock(&self.0.files).all.insert(key, KnownFile::of(&now));
            let is_changed = s.raw_get::<&[u8]>(file, "text")? != now.contents.bytes;
            // A module is run again by whoever requires it, and one that is waiting has not failed.
            let has_failed =
                module.is_none() && s.raw_get::<Option<bool>>(run, "has_failed")?.is_some();
            let is_listed = |edit: &Edit| {
                edit.name == name && s.raw_equal(&edit.environment, environment).unwrap_or(false)
            };
            if (is_changed || has_failed) && !edits.iter().any(is_listed) {
                let (environment, label) = (s.keep(environment)?, now.label.clone());
                let content = Content::Script(now);
                edits.push(Edit { environment, name, label, content, is_changed, has_failed });
            }
        }
        edits.extend(self.find_data_edits(s, &mut others)?);
        let mut has_news = false;
        for (key, known) in others {
            let now = known.origin.find(s).and_then(|found| known.origin.read(s, found)).ok();
            let digest = now.map(|now| digest(&now.contents.bytes));
            has_news |= digest != known.digest;
            lock(&self.0.files).all.insert(key, KnownFile { digest, ..known });
        }
        Ok((edits, has_news))
    }

    /// The files that top levels have read, and that have other bytes now or are gone. Takes all
    /// those that it has looked at out of `others`.
    fn find_data_edits(
        &self,
        s: &mut Scope<'_>,
        others: &mut HashMap<(User, Place), KnownFile>,
    ) -> Result<Vec<Edit>> {
        let (program, s) = (self.program(s)?, &mut *s.scope());
        let inputs: Local<Table> = program.call(s, ("inputs", "list"), (records(s),))?;
        let mut edits = Vec::new();
        for index in 1..=s.len(inputs)? {
            let s = &mut *s.scope();
            let input: Local<Table> = s.raw_get(inputs, index)?;
            let environment: Local<Table> = s.raw_get(input, "environment")?;
            let name: String = s.raw_get(input, "name")?;
            let Ok(Some(origin)) = Resources::data_for(s, environment, &name) else { continue };
            let key = (User::Environment(s.address(environment)?), origin.place.clone());
            others.remove(&key);
            let file = match origin.find(s).ok().map(|found| origin.read(s, found)).transpose() {
                Ok(file) => file,
                Err(error) => {
                    self.fail(s, None, error)?;
                    continue;
                }
            };
            let missing = KnownFile { origin, path: None, digest: None };
            lock(&self.0.files).all.insert(key, file.as_ref().map_or(missing, KnownFile::of));
            let checksum = file.as_ref().map_or(NO_CHECKSUM, |file| checksum(file) as i64);
            if s.raw_get::<f64>(input, "checksum")? != checksum as f64 {
                edits.push(Edit {
                    environment: s.keep(environment)?,
                    label: file.map_or_else(|| name.clone(), |file| file.label),
                    name,
                    content: Content::Data(checksum),
                    is_changed: true,
                    has_failed: false,
                });
            }
        }
        Ok(edits)
    }

    /// What a file's name means now, unless that is nothing or empty.
    fn read(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        key: &(User, Place),
        module: Option<&str>,
    ) -> Result<Option<Loaded>> {
        let known: Option<Origin> = lock(&self.0.files).all.get(key).map(|it| it.origin.clone());
        let origin = match &key.1 {
            Place::Resource(name) if module.is_some() || known.is_none() => {
                Resources::find_for(s, environment, name, module).ok().flatten().or(known)
            }
            _ => known,
        };
        let Some((origin, Ok(found))) = origin.as_ref().map(|it| (it, it.find(s))) else {
            return Ok(None);
        };
        match origin.read(s, found) {
            Ok(file) => Ok(Some(file).filter(|file| !file.contents.bytes.trim_ascii().is_empty())),
            Err(error) => self.fail(s, None, error).map(|()| None),
        }
    }

    /// Gives the outcome for each. Files that are saved together may need each other, so they are
    /// tried together first. Then each is tried alone, for as long as that helps.
    fn apply_all(&self, s: &mut Scope<'_>, edits: &[Edit]) -> Result<Vec<Result<()>>> {
        let compiles = |edit: &Edit| match &edit.content {
            Content::Data(_) => Ok(()),
            Content::Script(file) => s.scope().compile(file.chunk()).map(drop),
        };
        let mut outcomes: Vec<_> = edits.iter().map(compiles).collect();
        let mut waiting: Vec<_> = (0..edits.len()).filter(|at| outcomes[*at].is_ok()).collect();
        let mut attempt =
            |chosen: &[usize]| match self.apply(s, chosen.iter().map(|at| &edits[*at])) {
                Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
                outcome => Ok(outcome),
            };
        if waiting.len() > 1 && attempt(&waiting)?.is_ok() {
            return Ok(outcomes);
        }
        let mut left_to_try = waiting.len();
        while left_to_try > 0 {
            let at = waiting.remove(0);
            outcomes[at] = attempt(&[at])?;
            waiting.extend(outcomes[at].is_err().then_some(at));
            left_to_try = if outcomes[at].is_ok() { waiting.len() } else { left_to_try - 1 };
        }
        Ok(outcomes)
    }

    fn apply<'e>(&self, s: &mut Scope<'_>, edits: impl Iterator<Item = &'e Edit>) -> Result<()> {
        let (program, edits) = (self.program(s)?, edits.collect::<Vec<_>>());
        let dispatcher = self.0.engine.as_ref().map(|(dispatcher, _)| dispatcher);
        // What an earlier call has left to repair is no part of this.
        dispatcher.map_or(Ok(()), |dispatcher| dispatcher.enter(s, |_| Ok(())))?;
        let outcome = program.reloading(s, |s| {
            let (list, data) = (s.create_table()?, s.create_table()?);
            for edit in &edits {
                let s = &mut *s.scope();
                let (kind, described) = match &edit.content {
                    Content::Script(file) => (list, describe(s, &edit.environment, file)?),
                    Content::Data(checksum) => {
                        let input = s.create_table()?;
                        s.raw_set(input, "environment", &edit.environment)?;
                        s.raw_set(input, "checksum", *checksum)?;
                        (data, input)
                    }
                };
                s.raw_set(described, "name", &edit.name)?;
                s.raw_set(described, "is_raw", crate::Nil)?;
                s.append(kind, described)?;
            }
            let step: Local<Function> =
                as_own_work(s, |s| program.call(s, ("reload", "begin"), (records(s), list, data)))?;
            loop {
                let s = &mut *s.scope();
                let (next, announce): (Local, Option<Owned<Function>>) =
                    as_own_work(s, |s| s.call(step, ()))?;
                if s.type_of(next)? == Type::Table {
                    let report = s.read(next)?;
                    return Ok((ReloadReport::read(s, report)?, announce));
                }
                s.call::<()>(next, ())?;
            }
        });
        if let Some(Err(error)) = journal_of(s).map(|journal| journal.end(s, outcome.is_ok())) {
            self.fail(s, edits.first().copied(), error)?;
        }
        let (report, announce) = outcome?;
        let mut all = lock(&self.0.report);
        all.ran_again.extend(report.ran_again);
        all.notes.extend(report.notes);
        drop(all);
        let Some((dispatcher, announce)) = dispatcher.zip(announce) else { return Ok(()) };
        let announced = dispatcher.enter(s, |s| s.call(&announce, ()));
        announced.or_else(|error| self.fail(s, edits.first().copied(), error))
    }
}

/// Makes a `File` of `records.lua`.
pub(super) fn describe<'s>(
    s: &mut Scope<'s>,
    environment: impl Handle<Kind = Table>,
    file: &Loaded,
) -> Result<Local<'s, Table>> {
    let (table, environment) = (s.create_table()?, s.read::<Local<Table>>(environment)?);
    match &file.origin.place {
        Place::Resource(name) => s.raw_set(table, "name", name),
        Place::Disk(path) => s.raw_set(table, "name", &*path.to_string_lossy()),
    }?;
    s.raw_set(table, "is_raw", matches!(file.origin.place, Place::Disk(_)))?;
    s.raw_set(table, "label", &file.label)?;
    s.raw_set(table, "text", &file.contents.bytes[..])?;
    s.raw_set(table, "environment", environment).map(|()| table)
}

impl fmt::Debug for Reloader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reloader").field("files", &self.paths()).finish_non_exhaustive()
    }
}
