//! Scripts that wait.

mod agenda;
mod clock;
mod describe;
mod dispatch;
mod handle;
mod list;
mod mods;
mod owner;
mod schedule;
mod script;
mod signal;

pub use handle::{Task, TaskStatus};
pub use list::{TaskInfo, Waiting};

use super::reload::{WeakReloader, weak_table};
use super::{ErrorSink, Failure};
use crate::convert::ToLuaMulti;
use crate::limits::Reservation;
use crate::{Budget, Error, ErrorKind, Function, Handle, Local, Owned, Result, Scope};
use crate::{Table, Thread, ToLua};
use schedule::{Input, Owner, Record, Schedule, TASK_BYTES, Wait};
use signal::{Key, Queued, Values};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// How many tasks can be in the middle of starting each other.
const MAX_NESTING: u32 = 10_000;
/// The units of work that making a task is charged.
const START_COST: usize = 256;

/// The object and the mod that a new task is of. With no environment, it is of that of its function.
type Belonging<'a> = (Option<Arc<Owner>>, Option<Local<'a, Table>>);

/// The scheduler of one state. Clones share it.
///
/// A *task* is a script's function that can wait for time, frames or a signal, from anywhere in Lua
/// code, while the game goes on. The host calls [`wake`](Self::wake) once a frame, and raises a
/// [`signal`](Self::signal) when something that scripts wait for has happened. A task that fails is
/// reported to the sink, and the others go on.
///
/// ```
/// use lua_safe::Lua;
/// use lua_safe::engine::{ErrorSink, TaskStatus, Tasks};
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let tasks = Tasks::new(&mut s, ErrorSink::default())?;
/// let globals = s.globals()?;
/// tasks.install(&mut s, globals)?;
/// s.run("function intro() waitSeconds(0.5); _, visitor = waitSignal('knock') end")?;
///
/// let intro = tasks.start_global(&mut s, "intro", ())?.expect("the script defines it");
/// for _ in 0..30 {
///     tasks.wake(&mut s, 1.0 / 60.0)?;
/// }
/// tasks.signal(&mut s, "knock", "the cook")?;
/// assert_eq!(intro.status(), TaskStatus::Done);
/// assert_eq!(s.global::<&str>("visitor")?, "the cook");
/// # Ok::<(), lua_safe::Error>(())
/// ```
///
/// # Limits
///
/// A call that runs tasks has one budget for them all. If a time limit, an interrupt or a panic
/// ends it, the task that was running has failed, and the error names it. Those that had yet to run
/// go on in the next frame.
#[derive(Clone)]
pub struct Tasks(Arc<Shared>);

struct Shared {
    schedule: Mutex<Schedule>,
    sink: ErrorSink,
    /// The mods that have been uninstalled, as weak keys. Another state's scope refuses it.
    closed: Owned<Table>,
    reloader: OnceLock<WeakReloader>,
    cut_short: AtomicU64,
    /// The last task that was stopped as it ran away, until the engine has looked at its handlers.
    runaway: Mutex<Option<(Owned<Thread>, Failure)>>,
}

impl Tasks {
    /// A scheduler with no tasks. Scripts get its functions from [`install`](Self::install).
    pub fn new(s: &mut Scope<'_>, sink: ErrorSink) -> Result<Tasks> {
        Ok(Tasks(Arc::new(Shared {
            schedule: Mutex::default(),
            sink,
            closed: weak_table(s, "k")?,
            reloader: OnceLock::new(),
            cut_short: AtomicU64::new(0),
            runaway: Mutex::default(),
        })))
    }

    /// How many tasks a time limit or an interrupt has ended.
    pub(super) fn count_cut_short(&self) -> u64 {
        self.0.cut_short.load(Ordering::Relaxed)
    }

    fn lock_runaway(&self) -> MutexGuard<'_, Option<(Owned<Thread>, Failure)>> {
        self.0.runaway.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn has_runaway(&self) -> bool {
        self.count_cut_short() > 0 && self.lock_runaway().is_some()
    }

    pub(super) fn runaway(&self) -> Option<(Owned<Thread>, Failure)> {
        self.lock_runaway().clone()
    }

    pub(super) fn forget_runaway(&self) {
        self.lock_runaway().take();
    }

    /// Phase 1 of a frame: delivers the queued signals, then moves game time on by `seconds` and
    /// wakes the tasks whose time has come. Tasks that sleep on cost nothing.
    pub fn wake(&self, s: &mut Scope<'_>, seconds: f64) -> Result<()> {
        self.check_state(s)?;
        self.dispatch(s, |dispatch, s| dispatch.frame(s, seconds))
    }

    /// Wakes the tasks that are waiting for `name`, oldest first, and gives them `values`.
    ///
    /// From inside a callback this runs no script, and only queues the signal: until the running
    /// task has reached its next wait, or outside a task until the next [`wake`](Self::wake).
    pub fn signal(
        &self,
        s: &mut Scope<'_>,
        name: impl ToLua,
        values: impl ToLuaMulti,
    ) -> Result<()> {
        self.check_state(s)?;
        let s = &mut *s.scope();
        let (name, values) = (s.create(name)?, s.create_all(values)?);
        if !s.is_in_callback() {
            let (key, values) = (Key::of(s, name)?, Values::keep(s, &values)?);
            return self.dispatch(s, |dispatch, s| dispatch.signal(s, key, &values));
        }
        let signal = Queued::new(s, name, &values)?;
        self.with(|schedule| match schedule.current() {
            Some(record) => record.raised.push(signal),
            None => schedule.release(vec![signal]),
        });
        Ok(())
    }

    /// Starts a task, and runs it to its first wait. Its own error goes to the sink.
    pub fn start(
        &self,
        s: &mut Scope<'_>,
        function: impl Handle<Kind = Function>,
        arguments: impl ToLuaMulti,
    ) -> Result<Task> {
        let owner = self.current_owner(s, false)?;
        self.launch(s, function, arguments, None, (owner, None))
    }

    /// Starts the global function `name`, which may be a path such as `"room.enter"` or
    /// `"Door:open"`. Gives `None` if there is none, so that the host can do its default.
    pub fn start_global(
        &self,
        s: &mut Scope<'_>,
        name: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<Option<Task>> {
        let s = &mut *s.scope();
        let globals = s.globals()?;
        self.start_global_in(s, globals, name, arguments)
    }

    /// Does what [`start_global`](Self::start_global) does, among the globals of a mod.
    pub fn start_global_in(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
        name: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<Option<Task>> {
        let (s, path) = (&mut *s.scope(), name.replace(':', "."));
        let function = match s.get_path::<Option<Local<Function>>>(environment, &path) {
            Ok(Some(function)) => function,
            Ok(None) => return Ok(None),
            // Scripts that guard their globals against typing errors answer so.
            Err(error) if error.kind() == ErrorKind::Runtime => return Ok(None),
            Err(error) => return Err(error),
        };
        let owner = (self.current_owner(s, false)?, Some(s.read(environment)?));
        let task = match name.rsplit_once(':') {
            Some((object, _)) => {
                let object: Local = s.get_path(environment, object)?;
                self.launch(s, function, (object, arguments), Some(name), owner)
            }
            None => self.launch(s, function, arguments, Some(name), owner),
        };
        task.map(Some)
    }

    /// Ends a task where it waits, and runs no script. One that is running goes on up to its next
    /// wait. One that has ended stays as it is.
    pub fn cancel(&self, s: &mut Scope<'_>, task: &Task) -> Result<()> {
        self.check_state(s)?;
        let is_known = self.with(|schedule| {
            schedule.records.get(&task.id()).is_some_and(|record| record.task == *task)
        });
        match task.status() {
            _ if is_known => self.forget(s, task.id(), TaskStatus::Cancelled),
            TaskStatus::Running | TaskStatus::Waiting => {
                Err(Error::new(ErrorKind::Misuse, "this task belongs to another scheduler"))
            }
            _ => Ok(()),
        }
    }

    /// Cancels every task, and drops the queued signals.
    pub fn cancel_all(&self, s: &mut Scope<'_>) -> Result<()> {
        self.check_state(s)?;
        let ids = self.with(|schedule| schedule.ids());
        ids.into_iter().try_for_each(|id| self.forget(s, id, TaskStatus::Cancelled))?;
        self.with(|schedule| (schedule.queued, schedule.released) = Default::default());
        Ok(())
    }

    /// Suspends a task that has run for `turn` without a wait, and continues it in the next frame.
    /// What it starts or wakes meanwhile counts towards its turn. By default there are no turns.
    ///
    /// Under a native call, such as `table.sort`, a task cannot be suspended, and only the state's
    /// [budget](Scope::set_budget) stops it.
    pub fn set_turn(&self, turn: impl Into<Option<Budget>>) {
        let turn = turn.into();
        self.with(|schedule| schedule.turn = turn);
    }

    /// How many tasks are running, each under a native call of the one before.
    pub(super) fn depth(&self) -> usize {
        self.with(|schedule| schedule.running.len())
    }

    /// `work` must call neither into Lua nor into the host.
    fn with<R>(&self, work: impl FnOnce(&mut Schedule) -> R) -> R {
        work(&mut self.0.schedule.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn check_state(&self, s: &Scope<'_>) -> Result<()> {
        let foreign = |_| Error::new(ErrorKind::Misuse, "these tasks belong to another state");
        s.type_of(&self.0.closed).map(drop).map_err(foreign)
    }

    fn launch(
        &self,
        s: &mut Scope<'_>,
        function: impl Handle<Kind = Function>,
        arguments: impl ToLuaMulti,
        name: Option<&str>,
        belonging: Belonging<'_>,
    ) -> Result<Task> {
        self.check_state(s)?;
        let s = &mut *s.scope();
        let arguments = s.create_all(arguments)?;
        let task = self.create(s, function, &arguments, name, belonging)?;
        self.dispatch(s, |dispatch, s| dispatch.run(s, task.id()))?;
        Ok(task)
    }

    /// Makes a task that is in no list. The caller has to run it or end it.
    fn create(
        &self,
        s: &mut Scope<'_>,
        function: impl Handle<Kind = Function>,
        arguments: &[Local<'_>],
        name: Option<&str>,
        (owner, environment): Belonging<'_>,
    ) -> Result<Task> {
        let s = &mut *s.scope();
        s.charge(START_COST)?;
        let nesting = self.with(|schedule| schedule.current().map_or(0, |it| it.nesting + 1));
        if nesting >= MAX_NESTING {
            let message = format!("tasks start each other more than {MAX_NESTING} deep");
            return Err(Error::new(ErrorKind::Runtime, message));
        }
        let location = s.defined_at(function)?;
        let environment = match environment {
            None if location.is_some() => Some(s.environment(function)?),
            given => given,
        };
        let environment = environment.map(|table| self.keep_environment(s, table)).transpose()?;
        let name = match (name, location) {
            (Some(name), _) => name.into(),
            (None, Some(location)) => format!("<{location}>").into_boxed_str(),
            (None, None) => "<native>".into(),
        };
        let owner_bytes = owner
            .as_ref()
            .map_or(0, |owner| 2 * size_of::<Owner>() + owner.name.as_ref().map_or(0, String::len));
        let mut held = Reservation::default();
        held.resize(s, TASK_BYTES + name.len() + owner_bytes)?;
        let thread = s.create_thread(function)?;
        s.claim_thread(thread)?;
        let (thread, input) = (s.keep(thread)?, Input::Values(Values::keep(s, arguments)?));
        Ok(self.with(|schedule| {
            let task = Task::new(schedule.next_serial());
            schedule.add(Record {
                task: task.clone(),
                thread,
                name,
                owner,
                environment,
                wait: Wait::Nothing,
                order: 0,
                input,
                raised: Vec::new(),
                nesting,
                stopwatch: None,
                held,
            });
            task
        }))
    }
}

impl fmt::Debug for Tasks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tasks").field("count", &self.count()).finish_non_exhaustive()
    }
}
