//! The type [`Tasks`], and the state that its clones share.

use super::schedule::Schedule;
use super::tracker::CallTracker;
use crate::engine::sink::{ErrorSink, Failure};
use crate::engine::util::lock;
use crate::{Error, ErrorKind, Owned, Result, Scope, Table, Thread};
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};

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
/// go on in the next frame. If a mod passes its own budget, its running task fails, its other tasks
/// wait for the next frame, and the call goes on.
#[derive(Clone)]
pub struct Tasks(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub(super) schedule: Mutex<Schedule>,
    pub(super) sink: ErrorSink,
    /// Using this handle with another state fails, which is how `check_state` detects that.
    globals: Owned<Table>,
    pub(super) tracker: OnceLock<Box<dyn CallTracker>>,
    /// Whether the schedule has a gate, for those who have not locked it.
    pub(super) is_gated: AtomicBool,
    pub(super) aborted: AtomicU64,
    /// The last task that was stopped as it ran away, until the engine has looked at its handlers.
    pub(super) runaway: Mutex<Option<(Owned<Thread>, Failure)>>,
    /// The last handler or task that ran away, until the host takes it.
    blamed: Mutex<Option<Failure>>,
}

/// Where a debugger finds the scheduler of a state.
#[derive(Default)]
pub(super) struct Newest(pub(super) Mutex<Weak<Shared>>);

impl Tasks {
    /// Leaves [`add_snapshot_part`](Self::add_snapshot_part) to the caller.
    pub(in crate::engine) fn without_snapshot_part(
        s: &mut Scope<'_>,
        sink: ErrorSink,
    ) -> Result<Tasks> {
        let s = &mut *s.scope();
        let globals = s.globals()?;
        let shared = Arc::new(Shared {
            schedule: Mutex::default(),
            sink,
            globals: s.keep(globals)?,
            tracker: OnceLock::new(),
            is_gated: AtomicBool::new(false),
            aborted: AtomicU64::new(0),
            runaway: Mutex::default(),
            blamed: Mutex::default(),
        });
        *lock(&s.singleton::<Newest>().0) = Arc::downgrade(&shared);
        s.add_to_snapshots(&shared).map(|()| Tasks(shared))
    }

    /// How many tasks a time limit or an interrupt has ended.
    pub(in crate::engine) fn aborted_count(&self) -> u64 {
        self.0.aborted.load(Ordering::Relaxed)
    }

    pub(super) fn lock_runaway(&self) -> MutexGuard<'_, Option<(Owned<Thread>, Failure)>> {
        lock(&self.0.runaway)
    }

    pub(in crate::engine) fn has_runaway(&self) -> bool {
        self.aborted_count() > 0 && self.lock_runaway().is_some()
    }

    pub(in crate::engine) fn runaway(&self) -> Option<(Owned<Thread>, Failure)> {
        self.lock_runaway().clone()
    }

    pub(in crate::engine) fn forget_runaway(&self) {
        self.lock_runaway().take();
    }

    pub(in crate::engine) fn set_blamed(&self, runaway: Failure) {
        *lock(&self.0.blamed) = Some(runaway);
    }

    pub(in crate::engine) fn take_blamed(&self) -> Option<Failure> {
        lock(&self.0.blamed).take()
    }

    /// How many tasks are running, each under a native call of the one before.
    pub(super) fn depth(&self) -> usize {
        self.with(|schedule| schedule.running.len())
    }

    /// `work` must call neither into Lua nor into the host.
    #[inline(always)]
    pub(super) fn with<R>(&self, work: impl FnOnce(&mut Schedule) -> R) -> R {
        work(&mut lock(&self.0.schedule))
    }

    pub(super) fn check_state(&self, s: &Scope<'_>) -> Result<()> {
        let message =
            "these tasks belong to another state, or are newer than its restored snapshot";
        let foreign = |_| Error::new(ErrorKind::Misuse, message);
        s.type_of(&self.0.globals).map(drop).map_err(foreign)
    }
}

impl fmt::Debug for Tasks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tasks").field("count", &self.count()).finish_non_exhaustive()
    }
}
