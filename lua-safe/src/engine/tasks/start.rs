//! Creating and starting tasks.

use super::environment::mod_of_task;
use super::schedule::{Input, OwningObject, Record, Schedule, TASK_BYTES, Wait};
use super::scheduler::Tasks;
use super::signal::Values;
use super::task::Task;
use crate::convert::ToLuaMulti;
use crate::engine::util::{keep_unnamed, truncated};
use crate::limits::Reservation;
use crate::{
    Error, ErrorKind, Function, Handle, Local, Owned, Owner, Result, Scope, Table, Thread,
};
use std::sync::Arc;

/// How many tasks can be in the middle of starting each other.
const MAX_NESTING: u32 = 10_000;
/// The units of work that making a task is charged.
const START_COST: usize = 256;

/// The object that owns a new task, and the mod that starts it, unless that is the acting one.
pub(super) type Ownership = (Option<Arc<OwningObject>>, Option<Owner>);

/// An owner's name comes from a script, so it is cut to this many bytes.
const MAX_NAME: usize = 100;

pub(super) fn owner(
    s: &mut Scope<'_>,
    object: Local<'_>,
    name: Option<&[u8]>,
) -> Result<Arc<OwningObject>> {
    let name = name.map(|name| truncated(name, MAX_NAME).into());
    match s.address(object)? {
        0 => Err(Error::mismatch("an object to own the task", s.type_of(object)?)),
        address => Ok(Arc::new(OwningObject { address, name, object: keep_unnamed(s, object)? })),
    }
}

/// Counts a task's Rust memory against the acting owner.
pub(super) fn reserve(
    s: &mut Scope<'_>,
    name: &str,
    owner: Option<&OwningObject>,
) -> Result<Reservation> {
    let owner_bytes = owner.map_or(0, |owner| {
        2 * size_of::<OwningObject>() + owner.name.as_deref().map_or(0, str::len)
    });
    let mut held = Reservation::default();
    held.resize(s, TASK_BYTES + name.len() + owner_bytes).map(|()| held)
}

/// Who may say whose a new task is: the owner source, and else the running task.
struct Candidates(Option<Owned<Function>>, Option<Arc<OwningObject>>);

impl Candidates {
    #[inline]
    fn of(schedule: &mut Schedule) -> Candidates {
        Candidates(
            schedule.owner_source.clone(),
            schedule.current().and_then(|it| it.owner.clone()),
        )
    }

    #[inline]
    fn choose(
        self,
        s: &mut Scope<'_>,
        question: impl ToLuaMulti,
    ) -> Result<Option<Arc<OwningObject>>> {
        if let Some(source) = &self.0 {
            let mut s = s.scope();
            let answer: (Option<Local>, Option<&[u8]>) = s.call(source, question)?;
            if let (Some(object), name) = answer {
                return owner(&mut s, object, name).map(Some);
            }
        }
        Ok(self.1)
    }
}

/// How deep a new task is among those that are starting each other, and its name if that is known.
type Origin = (u32, Option<Arc<str>>);

/// The origin of a task that is named after the place of `function`, if it has one.
#[inline]
fn origin(
    s: &Scope<'_>,
    schedule: &mut Schedule,
    function: Option<impl Handle<Kind = Function>>,
) -> Origin {
    let nesting = schedule.current().map_or(0, |it| it.nesting + 1);
    (nesting, schedule.last_name(|last| function.is_some_and(|it| s.is_defined_at(it, last))))
}

/// A task that is not in the schedule yet.
pub(super) struct NewTask {
    pub(super) thread: Owned<Thread>,
    pub(super) name: Arc<str>,
    pub(super) owner: Option<Arc<OwningObject>>,
    pub(super) acts_for: Owner,
    pub(super) input: Input,
    pub(super) nesting: u32,
    pub(super) held: Reservation,
}

impl NewTask {
    #[inline(always)]
    pub(super) fn add_to(self, schedule: &mut Schedule, task: Task) {
        let NewTask { thread, name, owner, acts_for, input, nesting, held } = self;
        schedule.add(Record {
            task,
            thread,
            spare_thread: None,
            name,
            owner,
            acts_for,
            wait: Wait::Nothing,
            order: 0,
            input,
            raised: Vec::new(),
            nesting,
            stopwatch: None,
            held,
        });
    }
}

/// # Starting
impl Tasks {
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
        let owner = (self.current_owner(s, false)?, s.owner_of_environment(environment)?);
        let task = match name.rsplit_once(':') {
            Some((object, _)) => {
                let object: Local = s.get_path(environment, object)?;
                self.launch(s, function, (object, arguments), Some(name), owner)
            }
            None => self.launch(s, function, arguments, Some(name), owner),
        };
        task.map(Some)
    }

    /// Starts a task that belongs to no object, and tells `watcher` how it ends, unless it is
    /// cancelled or the host's whole call is stopped.
    #[cfg(feature = "console")]
    pub(crate) fn start_watched(
        &self,
        s: &mut Scope<'_>,
        function: Local<'_, Function>,
        name: &str,
        watcher: impl Fn(&mut Scope<'_>, Result<&[Local<'_>]>) + Send + Sync + 'static,
    ) -> Result<Task> {
        self.check_state(s)?;
        let task = self.create(s, function, &[], Some(name), (None, None))?;
        task.watcher().get_or_init(|| Box::new(watcher));
        self.run(s, task.id())?;
        Ok(task)
    }

    pub(super) fn launch(
        &self,
        s: &mut Scope<'_>,
        function: impl Handle<Kind = Function>,
        arguments: impl ToLuaMulti,
        name: Option<&str>,
        ownership: Ownership,
    ) -> Result<Task> {
        self.check_state(s)?;
        let s = &mut *s.scope();
        let arguments = s.create_all(arguments)?;
        let task = self.create(s, function, &arguments, name, ownership)?;
        self.run(s, task.id())?;
        Ok(task)
    }

    /// Makes a task that is not waiting for anything yet. The caller has to run it or end it.
    pub(super) fn create(
        &self,
        s: &mut Scope<'_>,
        function: impl Handle<Kind = Function>,
        arguments: &[Local<'_>],
        name: Option<&str>,
        ownership: Ownership,
    ) -> Result<Task> {
        let origin = self.with(|schedule| origin(s, schedule, name.is_none().then_some(function)));
        let new = self.prepare(s, function, arguments, name, ownership, origin)?;
        Ok(self.with(|schedule| {
            let task = Task::new(schedule.next_serial());
            new.add_to(schedule, task.clone());
            task
        }))
    }

    /// Makes a task that nobody gets a handle to, and runs it to its first wait.
    pub(super) fn launch_unseen(
        &self,
        s: &mut Scope<'_>,
        function: Local<'_, Function>,
        arguments: &[Local<'_>],
    ) -> Result<()> {
        let (candidates, origin) =
            self.with(|it| (Candidates::of(it), origin(s, it, Some(function))));
        let ownership = (candidates.choose(s, false)?, None);
        let new = self.prepare(s, function, arguments, None, ownership, origin)?;
        self.run_listed(s, |schedule, stack| {
            let id = schedule.next_serial();
            new.add_to(schedule, Task::new(id));
            stack.push(id);
            true
        })
    }

    #[inline(always)]
    fn prepare(
        &self,
        s: &mut Scope<'_>,
        function: impl Handle<Kind = Function>,
        arguments: &[Local<'_>],
        name: Option<&str>,
        (owner, caller): Ownership,
        (nesting, mut place): Origin,
    ) -> Result<NewTask> {
        let s = &mut *s.scope();
        s.charge(START_COST)?;
        if name.is_none() && place.is_none() {
            place = s.defined_at(function)?.map(|at| self.with(|schedule| schedule.name_at(at)));
        }
        if nesting >= MAX_NESTING {
            let message = format!("tasks start each other more than {MAX_NESTING} deep");
            return Err(Error::new(ErrorKind::Runtime, message));
        }
        let acting = s.acting_owner();
        let acts_for = mod_of_task(s, function, caller.unwrap_or(acting))?;
        let name: Arc<str> = place.unwrap_or_else(|| name.unwrap_or("<native>").into());
        let make = |s: &mut Scope<'_>| {
            let held = reserve(s, &name, owner.as_deref())?;
            let thread = s.create_thread(function)?;
            s.claim_thread(thread)?;
            Ok((held, keep_unnamed(s, thread)?, Input::Values(Values::keep(s, arguments)?)))
        };
        // A coroutine acts for whoever was acting when it was created.
        let (held, thread, input) =
            if acts_for == acting { make(s)? } else { s.acting_for(acts_for, |s| make(s))? };
        Ok(NewTask { thread, name, owner, acts_for, input, nesting, held })
    }

    /// The owner that a task gets if it starts now. The owner source is given `question`.
    pub(super) fn current_owner(
        &self,
        s: &mut Scope<'_>,
        question: impl ToLuaMulti,
    ) -> Result<Option<Arc<OwningObject>>> {
        self.with(Candidates::of).choose(s, question)
    }
}
