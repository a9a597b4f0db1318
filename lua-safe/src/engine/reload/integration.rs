//! Connects the reloader to the parts below it: resources, tasks, and the host's own functions.

use super::files::{KnownFile, User, checksum};
use super::journal::{Journal, JournalPage, set_journal};
use super::program::Program;
use super::reloader::{Reloader, describe};
use crate::engine::handlers::Dispatcher;
use crate::engine::resources::{FileTracker, Loaded, Origin, Place, Resources};
use crate::engine::sink::ErrorSink;
use crate::engine::tasks::{Call, CallTracker, Tasks};
use crate::engine::util::lock;
use crate::{Function, Local, Owned, Result, Scope, Table, Type, Variadic};

impl Reloader {
    /// A reloader that also keeps what top levels register, create and start in an engine.
    pub(in crate::engine) fn for_engine(
        s: &mut Scope<'_>,
        sink: &ErrorSink,
        dispatcher: &Dispatcher,
        tasks: &Tasks,
        resources: &Resources,
    ) -> Result<Reloader> {
        let engine = Some((dispatcher.clone(), tasks.clone()));
        let reloader = Reloader::with_engine(s, sink.clone(), engine)?;
        tasks.set_tracker(TaskCalls);
        resources.set_reloader(&reloader);
        Ok(reloader)
    }

    /// For a callback that makes something, such as `spawn`, so that a reload does not make it again.
    ///
    /// If a file's top level has called the callback, and has made the same call of this `kind` in
    /// an earlier run, this gives what `make` gave then. Otherwise it runs `make`. Calls are told
    /// apart by the text of their line, and then by their order.
    ///
    /// ```
    /// # use lua_safe::{Lua, Scope, engine::{ErrorSink, Reloader}};
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// # let reloader = Reloader::new(&mut s, ErrorSink::default())?;
    /// s.register("spawn", move |s: &mut Scope, name: &str| {
    ///     let unit = reloader.once(s, name, |s| Ok(s.create_table()?.any()))?;
    ///     s.reply(unit)
    /// })?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn once<'s>(
        &self,
        s: &mut Scope<'s>,
        kind: &str,
        make: impl FnOnce(&mut Scope<'s>) -> Result<Local<'s>>,
    ) -> Result<Local<'s>> {
        call_once(s, ("once", kind), make)
    }
}

impl Reloader {
    /// Sets the state's one [`Journal`]. Call it before any file runs.
    pub fn set_journal(&self, s: &Scope<'_>, journal: impl Journal) -> Result<()> {
        self.check_state(s)?;
        set_journal(s, journal);
        Ok(())
    }

    /// `false` if no top level is running, so that [`page`](Self::page) would give nothing. It takes
    /// a few instructions.
    #[inline]
    pub fn may_be_recording(s: &Scope<'_>) -> bool {
        s.may_be_recorded()
    }

    /// The page of the top level that has called the callback, if one has. A new one is due whenever
    /// another file or a call that is made once has come between, and is the object that `make` gives.
    ///
    /// Its class has to be [in snapshots](crate::Class::in_snapshots), and for those as bytes needs a codec.
    pub fn page<'s>(
        s: &mut Scope<'s>,
        make: impl FnOnce(&mut Scope<'s>) -> Result<Local<'s>>,
    ) -> Result<Option<JournalPage<'s>>> {
        let Some(program) = Program::find(s) else { return Ok(None) };
        let (group, is_in_reload, object): (Option<u32>, bool, Option<Local>) =
            program.call(s, ("timeline", "page"), ())?;
        let Some(group) = group else { return Ok(None) };
        let object = match object {
            Some(object) => object,
            None => {
                let object = make(s)?;
                program.call::<()>(s, ("timeline", "open_page"), object)?;
                object
            }
        };
        Ok(Some(JournalPage { object, group, is_in_reload }))
    }

    /// As [`once`](Self::once), for a call whose arguments and whose removal the [`Journal`] sees to.
    /// Neither is reported, and the object that it has made is never taken for another.
    pub fn once_in_journal<'s>(
        s: &mut Scope<'s>,
        kind: &str,
        make: impl FnOnce(&mut Scope<'s>) -> Result<Local<'s>>,
    ) -> Result<Local<'s>> {
        call_once(s, ("journal", kind), make)
    }
}

fn call_once<'s>(
    s: &mut Scope<'s>,
    call: (&str, &str),
    make: impl FnOnce(&mut Scope<'s>) -> Result<Local<'s>>,
) -> Result<Local<'s>> {
    let recording = match begin_call(s, call, &[])? {
        Call::Plain => return make(s),
        Call::Made(made) => return s.read(&made),
        Call::Recorded(recording) => recording,
    };
    let made = make(s);
    let kept = made.as_ref().ok().map(|made| s.keep(*made)).transpose()?;
    let ended = end_call(s, "reload", &recording, kept.as_ref());
    made.and_then(|made| ended.map(|()| made))
}

fn begin_call(s: &mut Scope<'_>, call: (&str, &str), arguments: &[Local<'_>]) -> Result<Call> {
    let Some(program) = Program::find(s) else { return Ok(Call::Plain) };
    let s = &mut *s.scope();
    let arguments = (call.0, call.1, Variadic(arguments.to_vec()));
    Ok(match program.call::<(bool, Local)>(s, ("reload", "begin_call"), arguments)? {
        (true, made) => Call::Made(s.keep(made)?),
        (false, recording) if s.type_of(recording)? == Type::Nil => Call::Plain,
        (false, recording) => Call::Recorded(s.keep(recording)?),
    })
}

fn end_call(s: &mut Scope<'_>, module: &str, call: &Owned, made: Option<&Owned>) -> Result<()> {
    let Some(program) = Program::find(s) else { return Ok(()) };
    program.call(&mut s.scope(), (module, "end_call"), (call, made.is_some(), made))
}

impl Resources {
    /// Tells `reloader` of every file that is run or required from now on. That ties these
    /// resources to its state.
    pub fn set_reloader(&self, reloader: &Reloader) {
        self.set_tracker(reloader.clone());
    }
}

impl FileTracker for Reloader {
    fn track<'s>(
        &self,
        s: &mut Scope<'s>,
        environment: Local<'_, Table>,
        file: &Loaded,
        module: Option<&str>,
    ) -> Result<Local<'s, Function>> {
        let program = self.program(s)?;
        let chunk = s.compile(file.chunk().environment(environment));
        lock(&self.0.files).upcoming = Some(KnownFile::of(file));
        let arguments = (chunk.as_ref().ok().copied(), describe(s, environment, file)?, module);
        let tracked = program.call::<Option<Local<Function>>>(s, ("reload", "track"), arguments);
        chunk.and_then(|chunk| Ok(tracked?.unwrap_or(chunk)))
    }

    fn miss(&self, file: Origin) {
        lock(&self.0.files).miss(file);
    }

    fn is_recording(&self, s: &mut Scope<'_>) -> Result<bool> {
        let Some(program) = Program::find(s) else { return Ok(false) };
        program.call(&mut s.scope(), ("inputs", "are_wanted"), ())
    }

    fn track_data(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        origin: &Origin,
        file: Option<&Loaded>,
    ) -> Result<()> {
        let (program, s) = (self.program(s)?, &mut *s.scope());
        let Place::Resource(name) = &origin.place else { return Ok(()) };
        if let Some(file) = file {
            let key = (User::Environment(s.address(environment)?), origin.place.clone());
            lock(&self.0.files).all.insert(key, KnownFile::of(file));
        }
        program.call(s, ("inputs", "note"), (environment, name, file.map(checksum)))
    }
}

struct TaskCalls;

impl CallTracker for TaskCalls {
    fn begin(&self, s: &mut Scope<'_>, kind: &str, arguments: &[Local<'_>]) -> Result<Call> {
        begin_call(s, (kind, ""), arguments)
    }

    fn end(&self, s: &mut Scope<'_>, recording: &Owned, made: Option<&Owned>) -> Result<()> {
        end_call(s, "creations", recording, made)
    }

    fn kept<'s>(&self, s: &mut Scope<'s>, value: Local<'_>) -> Result<Local<'s>> {
        match Program::find(s) {
            Some(program) => program.call(s, ("reload", "kept"), value),
            None => s.read(value),
        }
    }
}
