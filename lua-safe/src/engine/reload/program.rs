//! Loads the reloader's Lua modules, once for each state, and calls them.

use super::files::{KnownFiles, checksum_of_bytes};
use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::engine::handlers::Dispatcher;
use crate::engine::tasks::Tasks;
use crate::engine::util::lock;
use crate::engine::values::{VariantMap, VectorBuffer, value_classes};
use crate::object::Object;
use crate::{
    Budget, Chunk, ErrorKind, Function, Local, Nil, Owned, Owner, Reply, Result, Scope, Table,
    Variadic,
};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

const MODULES: [(&str, &str); 7] = [
    ("records", include_str!("record/records.lua")),
    ("records_snapshot", include_str!("record/records_snapshot.lua")),
    ("loops", include_str!("record/loops.lua")),
    ("timeline", include_str!("record/timeline.lua")),
    ("inputs", include_str!("record/inputs.lua")),
    ("history", include_str!("replay/history.lua")),
    ("reload", include_str!("reload.lua")),
];

/// Most of the code is needed only once a file has changed, and takes no memory until then.
const LATE_MODULES: [(&str, &str); 16] = [
    ("view", include_str!("replay/view.lua")),
    ("align", include_str!("replay/align.lua")),
    ("pairing", include_str!("replay/pairing.lua")),
    ("calls", include_str!("replay/calls.lua")),
    ("replay", include_str!("replay/replay.lua")),
    ("homes", include_str!("merge/homes.lua")),
    ("members", include_str!("merge/members.lua")),
    ("counts", include_str!("merge/counts.lua")),
    ("queues", include_str!("merge/queues.lua")),
    ("sequences", include_str!("merge/sequences.lua")),
    ("methods", include_str!("filing/methods.lua")),
    ("settings", include_str!("filing/settings.lua")),
    ("flow", include_str!("filing/flow.lua")),
    ("filing", include_str!("filing/filing.lua")),
    ("code", include_str!("merge/code.lua")),
    ("merge", include_str!("merge/merge.lua")),
];

/// About twice the memory that a byte of their text takes once it is compiled.
const ROOM_PER_BYTE: usize = 8;

const ENGINE_MODULES: [(&str, &str); 3] = [
    ("copies", include_str!("parts/copies.lua")),
    ("channels", include_str!("parts/channels.lua")),
    ("creations", include_str!("parts/creations.lua")),
];

/// The handle of an upvalue is a closure of this. A snapshot holds it as it holds a script's.
const CELL: &str = "local value return function() return value end";

/// The reloader's own work runs no script, so the budget of a frame is not for it. It gets this many
/// units, and this many more for each byte in use, which only records from a forged snapshot can
/// use up.
const OWN_WORK: (u64, u64) = (1 << 26, 1 << 8);

/// The parts that hold what a top level makes.
pub(super) type EngineParts = (Dispatcher, Tasks);

/// The Lua side of the reloader.
#[derive(Clone)]
pub(super) struct Program {
    core: Owned<Table>,
    modules: Owned<Table>,
}

/// What goes back with a snapshot. One from before reloading was turned on has none of it.
#[derive(Clone, Default)]
pub(super) struct Loaded {
    program: Option<Program>,
    has_engine: bool,
    /// Each environment in which files have run, with its `Files` (`records.lua`).
    pub(super) environments: Vec<(Owned<Table>, Owned<Table>)>,
}

impl Program {
    /// The state's, if it has been loaded.
    pub(super) fn find(s: &Scope<'_>) -> Option<Program> {
        lock(&s.rollback_singleton::<Loaded>()).program.clone()
    }

    /// The state's, loaded if need be.
    pub(super) fn of(s: &mut Scope<'_>, engine: Option<&EngineParts>) -> Result<Program> {
        let state = s.rollback_singleton::<Loaded>();
        let has_engine = lock(&state).has_engine;
        if let Some(program) = Program::find(s).filter(|_| has_engine || engine.is_none()) {
            return Ok(program);
        }
        let load = |s: &mut Scope<'_>| {
            let program = Program::find(s).map_or_else(|| Program::load(s), Ok)?;
            engine.map_or(Ok(()), |engine| program.load_for_engine(s, engine))?;
            let mut state = lock(&state);
            (state.program, state.has_engine) = (Some(program.clone()), engine.is_some());
            Ok(program)
        };
        // The core can be opened only once.
        s.atomically(|s| as_own_work(s, load))
    }

    fn load(s: &mut Scope<'_>) -> Result<Program> {
        let s = &mut *s.scope();
        let (core, modules) = (s.recording_library()?, s.create_table()?);
        let compile = |s: &mut Scope, text: &[u8], label: &str, environment: Local<Table>| {
            let chunk = s.compile(Chunk::new(text).name(label).environment(environment))?;
            s.reply(chunk)
        };
        let environment_of = |s: &mut Scope, owner: Owner| {
            let environment = s.environment_of(owner)?;
            s.reply(environment)
        };
        let is_map = |s: &mut Scope, value: Local| VariantMap::is(s, value);
        let is_value = |s: &mut Scope, value: Local| value_classes::is_value(s, value);
        let functions = [
            ("model_cell", s.eval(Chunk::new(CELL).name("[variable]"))?),
            ("aside", s.create_function(aside)?),
            ("compile", s.create_function(compile)?),
            ("files_in", s.create_function(files_in)?),
            ("environment_of", s.create_function(environment_of)?),
            ("checksum_if_read", s.create_function(checksum_if_read)?),
            ("is_map", s.create_function(is_map)?),
            ("is_value", s.create_function(is_value)?),
        ];
        functions.into_iter().try_for_each(|(name, function)| s.raw_set(core, name, function))?;
        let journal = super::journal::library(s)?;
        s.raw_set(core, "journal", journal)?;
        let program = Program { core: s.keep(core)?, modules: s.keep(modules)? };
        program.core.set_outside_game();
        program.modules.set_outside_game();
        MODULES.iter().try_for_each(|module| program.run_module(s, *module, None))?;
        Ok(program)
    }

    fn load_for_engine(&self, s: &mut Scope<'_>, engine: &EngineParts) -> Result<()> {
        let (s, (dispatcher, tasks)) = (&mut *s.scope(), engine.clone());
        let scheduler = tasks.clone();
        let cancel = s.create_function(move |s: &mut Scope, handle: Local| {
            scheduler.of_handle(s, handle).map_or(Ok(()), |(task, _)| scheduler.cancel(s, &task))
        })?;
        let thread_of = s.create_function(move |s: &mut Scope, handle: Local| {
            tasks.of_handle(s, handle).map(|(_, thread)| thread)
        })?;
        s.raw_set(&self.core, "cancel_task", cancel)?;
        s.raw_set(&self.core, "thread_of_task", thread_of)?;
        let engine = Some(dispatcher.modules());
        ENGINE_MODULES.iter().try_for_each(|module| self.run_module(s, *module, engine))
    }

    /// Runs `reload` with the late modules, and undoes all if that fails.
    pub(super) fn reloading<R>(
        &self,
        s: &mut Scope<'_>,
        reload: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    ) -> Result<R> {
        let limit = s.memory_limit();
        let work = |s: &mut Scope<'_>| {
            let may_stay = as_own_work(s, |s| self.load_late_modules(s))?;
            let outcome = reload(s)?;
            if !may_stay {
                LATE_MODULES
                    .iter()
                    .try_for_each(|(name, _)| s.raw_set(&self.modules, *name, Nil))?;
            }
            Ok(outcome)
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| s.atomically(work)));
        s.set_memory_limit(limit);
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Gives whether they fit under the limit. If not, it is raised by just what they take, so that
    /// a state that is nearly full can still reload.
    fn load_late_modules(&self, s: &mut Scope<'_>) -> Result<bool> {
        if s.raw_get::<Option<Local>>(&self.modules, LATE_MODULES[0].0)?.is_some() {
            return Ok(true);
        }
        let load = |s: &mut Scope<'_>| {
            LATE_MODULES.iter().try_for_each(|module| self.run_module(s, *module, None))
        };
        let room = ROOM_PER_BYTE * LATE_MODULES.iter().map(|(_, text)| text.len()).sum::<usize>();
        let Some(limit) = s.memory_limit().filter(|limit| s.memory_used() + room > *limit) else {
            return load(s).map(|()| true);
        };
        s.collect_garbage()?;
        let before = s.memory_used();
        s.set_memory_limit(limit.saturating_add(room));
        load(s)?;
        s.collect_garbage()?;
        s.set_memory_limit(limit.saturating_add(s.memory_used().saturating_sub(before)));
        Ok(false)
    }

    fn run_module(
        &self,
        s: &mut Scope<'_>,
        (name, source): (&str, &str),
        engine: Option<&Owned<Table>>,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let chunk =
            s.compile(Chunk::new(source).name(format!("[engine {name}]")).without_lines())?;
        s.make_private(chunk)?;
        let module: Local<Table> = s.call(chunk, (&self.core, &self.modules, engine))?;
        s.raw_set(&self.modules, name, module)
    }

    /// Calls the function `module.name`. Leaves two slots in the scope.
    pub(super) fn call<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        (module, name): (&str, &str),
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        let module: Local<Table> = s.raw_get(&self.modules, module)?;
        let function: Local<Function> = s.raw_get(module, name)?;
        s.call(function, arguments)
    }
}

/// Runs `work` under [`OWN_WORK`], if there is a budget at all.
pub(super) fn as_own_work<'s, R>(
    s: &mut Scope<'s>,
    work: impl FnOnce(&mut Scope<'s>) -> Result<R>,
) -> Result<R> {
    struct Lifted<'a, 's>(&'a mut Scope<'s>, Option<Budget>);
    impl Drop for Lifted<'_, '_> {
        fn drop(&mut self) {
            self.0.set_budget(self.1);
        }
    }

    let budget = s.budget();
    s.set_budget(own_budget(s));
    work(Lifted(s, budget).0)
}

fn own_budget(s: &Scope<'_>) -> Option<Budget> {
    s.budget().map(|_| Budget::Work(OWN_WORK.0 + OWN_WORK.1 * s.memory_used() as u64))
}

/// The same in the middle of a script's call.
fn aside(
    s: &mut Scope<'_>,
    work: Local<'_, Function>,
    arguments: Variadic<Local<'_>>,
) -> Result<()> {
    s.outside_budgets(own_budget(s), |s| s.call(work, arguments))
}

/// The records of an environment, which are made if it has none yet.
fn files_in(s: &mut Scope<'_>, environment: Local<'_, Table>) -> Result<Reply> {
    if s.owner_of_environment(environment)?.is_some_and(|owner| s.is_owner_closed(owner)) {
        return s.reply(Nil);
    }
    lock(&s.singleton::<Mutex<KnownFiles>>()).begin(s.address(environment)?);
    let state = s.rollback_singleton::<Loaded>();
    let is_wanted = |known: &Owned<Table>| s.raw_equal(known, environment).unwrap_or(false);
    let found = lock(&state).environments.iter().find(|(known, _)| is_wanted(known)).cloned();
    if let Some((_, files)) = found {
        return s.reply(files);
    }
    let (files, runs, latest) = (s.create_table()?, s.create_table()?, s.create_table()?);
    for (field, value) in [("environment", environment), ("runs", runs), ("latest", latest)] {
        s.raw_set(files, field, value)?;
    }
    let kept = (s.keep(environment)?, s.keep(files)?);
    kept.0.set_outside_game();
    kept.1.set_outside_game();
    lock(&state).environments.push(kept);
    s.reply(files)
}

/// The `Files` of each environment.
pub(super) fn records(s: &Scope<'_>) -> Vec<Owned<Table>> {
    let state = s.rollback_singleton::<Loaded>();
    lock(&state).environments.iter().map(|(_, files)| files.clone()).collect()
}

/// Of the bytes of a value, if it has such a form and comes from a buffer.
fn checksum_if_read<'s>(
    s: &mut Scope<'s>,
    value: Local<'s>,
    source: Local<'s>,
) -> Result<Option<u64>> {
    if s.read::<Local<Object<VectorBuffer>>>(source).is_err() {
        return Ok(None);
    }
    let mut bytes = VectorBuffer::new();
    match bytes.write_variant(s, value) {
        Ok(()) => Ok(Some(checksum_of_bytes(bytes.as_bytes()))),
        Err(error) if error.kind() == ErrorKind::Conversion => Ok(None),
        Err(error) => Err(error),
    }
}
