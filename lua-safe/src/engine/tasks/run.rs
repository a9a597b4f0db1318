//! Running tasks.
//!
//! A *dispatch* is one run of the scheduler's loop. A task that signals or starts another does not
//! call it: it suspends itself, and the dispatch runs the other task and then resumes the first. So
//! a chain of any length takes no native stack, and a limit that stops one task of the chain does
//! not harm the others. A dispatch nests only under a native call, where a task cannot be
//! suspended.
//!
//! Locking the schedule is much of what a resume costs. So a dispatch enters its first task as it
//! begins, and ends as it leaves its last.

use super::clock::{self, Stopwatch};
use super::resume::{resume, resume_watched};
use super::schedule::{Id, Input, MOST_SPARE, Record, Request, Running, Schedule, Wait, Waiter};
use super::scheduler::Tasks;
use super::signal::{Key, Queued, Values};
use super::task::{Task, TaskStatus, Watcher};
use crate::engine::sink::Failure;
use crate::engine::util::lock;
use crate::{Budget, Error, ErrorKind, Owned, Owner, Result, Resumed, Scope, Thread};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{iter, mem};

/// The units of work that the scheduler's part in one resume is charged.
const RESUME_COST: usize = 64;
/// A host that answers each action of a task with an immediate signal would keep a looping task
/// running for ever. After this many such signals in a row, the next one waits for a frame.
const MAX_ROUNDS: usize = 100;
/// No task is woken in this last share of the budget, where it would be stopped for what others
/// have used.
const RESERVE: f64 = 1.0 / 16.0;
/// A task that has used this share of the budget without waiting is blamed when the budget runs
/// out.
const RUNAWAY: f64 = 0.5;

/// A task that has become the running one.
struct Entered {
    id: Id,
    thread: Owned<Thread>,
    input: Input,
    turn: Option<Budget>,
    /// The task, if it has a watcher.
    watched: Option<Task>,
}

pub(super) struct Dispatch<'a> {
    tasks: &'a Tasks,
    /// The tasks to run, the next one last.
    stack: Vec<Id>,
    /// The task that is being resumed.
    current: Option<Id>,
    /// How many tasks were running when this began.
    depth: usize,
    is_outermost: bool,
    turn: Option<Budget>,
    has_run_a_task: bool,
    /// Whether it has nothing to do once the stack is empty.
    ends_with_stack: bool,
    has_ended: bool,
}

impl Tasks {
    /// Runs `work` and all that follows from it under one budget.
    pub(super) fn dispatch(
        &self,
        s: &mut Scope<'_>,
        work: impl FnOnce(&mut Dispatch<'_>, &mut Scope<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut dispatch = self.with(|schedule| {
            let stack = mem::take(&mut schedule.spare_stack);
            Dispatch::begin(self, schedule, stack)
        });
        dispatch.complete(s, work)
    }

    /// Runs a task that is in no list, and those that it starts or wakes.
    pub(super) fn run(&self, s: &mut Scope<'_>, id: Id) -> Result<()> {
        self.run_listed(s, |_, stack| {
            stack.push(id);
            true
        })
    }

    /// Runs the tasks that wait for a signal, and those that they start or wake. If there are none, a
    /// script's signal does nothing, while the host's still does what is pending.
    #[inline]
    pub(super) fn run_waiters(&self, s: &mut Scope<'_>, key: Key, values: &Values) -> Result<()> {
        let is_hosts = !s.is_in_callback();
        self.run_listed(s, |schedule, stack| {
            schedule.deliver(key, values, stack);
            is_hosts || !stack.is_empty()
        })
    }

    /// A dispatch of the tasks that `list` puts on the stack, unless that gives `false`.
    #[inline(always)]
    pub(super) fn run_listed(
        &self,
        s: &mut Scope<'_>,
        list: impl FnOnce(&mut Schedule, &mut Vec<Id>) -> bool,
    ) -> Result<()> {
        let mut schedule = lock(&self.0.schedule);
        let mut stack = mem::take(&mut schedule.spare_stack);
        if !list(&mut schedule, &mut stack) {
            schedule.spare_stack = stack;
            return Ok(());
        }
        let mut dispatch = Dispatch::begin(self, &mut schedule, stack);
        dispatch.ends_with_stack = true;
        let mut first = None;
        if s.is_in_callback()
            && s.charge_quietly(RESUME_COST as u32)
            && let Some(id) = dispatch.stack.pop()
        {
            first = dispatch.enter(s, &mut schedule, id);
        }
        drop(schedule);
        dispatch.complete(s, |dispatch, s| {
            if let Some(first) = first.take() {
                dispatch.run_entered(s, first)?;
            }
            if dispatch.stack.is_empty() { Ok(()) } else { dispatch.run_stack(s) }
        })
    }

    /// Ends a task. If its coroutine is running, that ends when it next suspends.
    pub(super) fn end(&self, s: &mut Scope<'_>, id: Id, status: TaskStatus) -> Option<Box<Record>> {
        let (record, is_running) = self.with(|schedule| {
            let record = schedule.remove(id, status);
            let running = schedule.running.iter_mut().find(|running| running.id == id);
            let is_running = running.is_some();
            if let Some((running, record)) = running.zip(record.as_ref()) {
                running.orphan = Some(record.thread.clone());
            }
            (record, is_running)
        });
        if !is_running {
            discard(s, &record.as_ref()?.thread);
        }
        record
    }

    /// Ends a task, and gives its memory back at once rather than after the host's call.
    pub(super) fn forget(&self, s: &mut Scope<'_>, id: Id, status: TaskStatus) -> Result<()> {
        let held = self.end(s, id, status).map(|record| record.held);
        held.map_or(Ok(()), |mut held| held.resize(s, 0))
    }

    fn report(&self, s: &mut Scope<'_>, record: &Record, error: Error) {
        self.0.sink.report(record.failure(s, error));
    }
}

impl Record {
    fn failure(&self, s: &mut Scope<'_>, error: Error) -> Failure {
        let failure =
            Failure::new(format!("task {}", self.label()), error).of_owner(s, self.acts_for);
        match self.owner.as_ref().and_then(|owner| owner.name.as_deref()) {
            Some(owner) => failure.with_object(owner),
            None => failure,
        }
    }

    pub(super) fn label(&self) -> String {
        if self.name.starts_with('<') { self.name.to_string() } else { format!("'{}'", self.name) }
    }
}

fn discard(s: &mut Scope<'_>, thread: &Owned<Thread>) {
    // This fails only for a coroutine that is running, and then there is nothing to undo.
    s.cancel_thread(thread).ok();
}

impl<'a> Dispatch<'a> {
    #[inline]
    fn begin(tasks: &'a Tasks, schedule: &mut Schedule, stack: Vec<Id>) -> Self {
        schedule.dispatches += 1;
        Dispatch {
            tasks,
            stack,
            current: None,
            depth: schedule.running.len(),
            is_outermost: schedule.dispatches == 1,
            turn: schedule.turn,
            has_run_a_task: false,
            ends_with_stack: false,
            has_ended: false,
        }
    }

    /// Runs `work` and all that follows from it, and ends the dispatch.
    #[inline]
    fn complete(
        &mut self,
        s: &mut Scope<'_>,
        work: impl FnOnce(&mut Self, &mut Scope<'_>) -> Result<()>,
    ) -> Result<()> {
        let tasks = self.tasks;
        s.as_one_call(|s| {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                work(self, s)?;
                self.ends_with_stack = false;
                if !self.has_ended {
                    tasks.with(|schedule| self.end_if_idle(schedule));
                }
                if self.has_ended { Ok(()) } else { self.finish_pending(s) }
            }));
            if !self.has_ended {
                tasks.with(|schedule| self.end(schedule));
            }
            match outcome {
                Ok(Ok(())) => Ok(()),
                Ok(Err(error)) => Err(self.aborted(s, error)),
                Err(panic) => {
                    if let Some(record) = self.clean_up_abort(s, None) {
                        tasks.report(s, &record, Error::host("the host panicked"));
                    }
                    resume_unwind(panic)
                }
            }
        })
    }

    fn run(&mut self, s: &mut Scope<'_>, id: Id) -> Result<()> {
        self.stack.push(id);
        self.run_stack(s)
    }

    fn signal(&mut self, s: &mut Scope<'_>, key: Key, values: &Values) -> Result<()> {
        self.tasks.with(|schedule| schedule.deliver(key, values, &mut self.stack));
        self.run_stack(s)
    }

    /// Phase 1 of a frame. What begins to wait during it is not woken by it, but by signals.
    pub(super) fn frame(&mut self, s: &mut Scope<'_>, seconds: f64) -> Result<()> {
        let (overdue, signals, due) = self.tasks.with(|schedule| {
            schedule.clock.advance(seconds)?;
            Ok::<_, Error>((schedule.overdue(), schedule.queued.len(), schedule.due()))
        })?;
        // Only a frame that a script asks for is charged here, since a script can ask for any
        // number. The host's own frame must always reach its first task.
        if s.is_in_callback() {
            s.charge(due.len())?;
        }
        self.wake(s, overdue)?;
        self.deliver(s, signals, |schedule| &mut schedule.queued)?;
        self.wake(s, due)
    }

    fn wake(&mut self, s: &mut Scope<'_>, waiters: Vec<Waiter>) -> Result<()> {
        for waiter in waiters {
            if self.tasks.with(|schedule| schedule.end_wait(waiter)) {
                self.run(s, waiter.1)?;
            }
        }
        Ok(())
    }

    /// Delivers the first `count` signals of a list.
    fn deliver(
        &mut self,
        s: &mut Scope<'_>,
        count: usize,
        list: fn(&mut Schedule) -> &mut VecDeque<Queued>,
    ) -> Result<()> {
        for _ in 0..count {
            s.charge(RESUME_COST / 4)?;
            let Some(signal) = self.tasks.with(|schedule| pop(list(schedule))) else { break };
            self.signal(s, signal.name.key, &signal.values)?;
        }
        Ok(())
    }

    /// Retries the tasks that wait for a module, and delivers the signals that were held back
    /// meanwhile.
    fn finish_pending(&mut self, s: &mut Scope<'_>) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            self.retry_blocked(s)?;
            match self.tasks.with(|schedule| schedule.released.len()) {
                count if count > 0 && self.is_outermost => {
                    self.deliver(s, count, |schedule| &mut schedule.released)?;
                }
                _ => break,
            }
        }
        Ok(())
    }

    /// The core does not say when a module has finished, so those who wait for one try again until
    /// none of them gets further.
    fn retry_blocked(&mut self, s: &mut Scope<'_>) -> Result<()> {
        let mut before = usize::MAX;
        loop {
            let blocked = self.tasks.with(|schedule| schedule.blocked());
            if blocked.is_empty() || blocked.len() >= mem::replace(&mut before, blocked.len()) {
                return Ok(());
            }
            self.wake(s, blocked)?;
        }
    }

    #[inline]
    fn run_stack(&mut self, s: &mut Scope<'_>) -> Result<()> {
        while let Some(&id) = self.stack.last() {
            if !s.is_in_callback() {
                self.check_reserve(s)?;
            }
            s.charge(RESUME_COST)?;
            self.stack.pop();
            if let Some(entered) = self.tasks.with(|schedule| self.enter(s, schedule, id)) {
                self.run_entered(s, entered)?;
            }
        }
        Ok(())
    }

    fn check_reserve(&mut self, s: &Scope<'_>) -> Result<()> {
        let Some(budget) = s.budget() else { return Ok(()) };
        let is_first = !mem::replace(&mut self.has_run_a_task, true);
        let turn = self.turn.and_then(|turn| clock::ratio(turn, budget)).unwrap_or(0.0);
        if is_first || s.budget_used() < 1.0 - (RESERVE + turn).min(0.5) {
            return Ok(());
        }
        Err(Error::new(ErrorKind::TimeLimit, "time limit exceeded before every task had run"))
    }

    /// Runs a task until it suspends or ends. Fails only if the whole call has to end.
    fn run_entered(&mut self, s: &mut Scope<'_>, entered: Entered) -> Result<()> {
        let Entered { id, thread, input, turn, watched } = entered;
        self.current = Some(id);
        let watcher = watched.as_ref().and_then(|task| task.watcher().get()).map(|it| &**it);
        let resumed = match watcher {
            None => resume(&mut s.scope(), &thread, input, turn),
            Some(watcher) => resume_watched(&mut s.scope(), &thread, input, turn, watcher),
        };
        match resumed {
            Ok(Resumed::Returned(())) => self.finish(s, id, thread),
            Ok(resumed) => {
                self.current = None;
                let mut thread = Some(thread);
                self.tasks.with(|schedule| {
                    if let Some(record) = self.leave(schedule, id, resumed) {
                        record.spare_thread = thread.take();
                    }
                    self.end_if_done(schedule);
                });
                if let Some(thread) = thread {
                    discard(s, &thread);
                }
                Ok(())
            }
            Err(error) => self.fail(s, id, thread, error, watcher),
        }
    }

    /// Ends the running task, whose function has returned, and gives its memory back at once.
    fn finish(&mut self, s: &mut Scope<'_>, id: Id, thread: Owned<Thread>) -> Result<()> {
        self.current = None;
        let record = self.tasks.with(|schedule| {
            schedule.running.pop();
            let record = schedule.remove(id, TaskStatus::Done);
            self.end_if_done(schedule);
            record
        });
        discard(s, &thread);
        drop(thread);
        let Some(mut record) = record else { return Ok(()) };
        s.drop_kept(record.thread);
        drop(record.owner);
        record.held.resize(s, 0)
    }

    /// Ends the running task and reports its error, unless the whole call has to end.
    #[cold]
    fn fail(
        &mut self,
        s: &mut Scope<'_>,
        id: Id,
        thread: Owned<Thread>,
        error: Error,
        watcher: Option<&Watcher>,
    ) -> Result<()> {
        if ends_call(s, &error) {
            return Err(error);
        }
        self.current = None;
        let record = self.tasks.with(|schedule| {
            schedule.running.pop();
            schedule.remove(id, TaskStatus::Failed)
        });
        discard(s, &thread);
        drop(thread);
        match (record, watcher) {
            (_, Some(watcher)) => watcher(s, Err(error)),
            (Some(record), None) => {
                let failure = record.failure(s, error);
                if failure.error().kind() == ErrorKind::TimeLimit {
                    self.tasks.set_blamed(failure.clone());
                }
                self.tasks.0.sink.report(failure);
            }
            (None, None) => {
                let failure = Failure::new("a cancelled task", error).of_owner(s, Owner::GAME);
                self.tasks.0.sink.report(failure);
            }
        }
        Ok(())
    }

    /// Makes a task the running one, unless it is gone, or its turn or its mod's time is over.
    #[inline(always)]
    fn enter(&self, s: &Scope<'_>, schedule: &mut Schedule, id: Id) -> Option<Entered> {
        let record = schedule.records.get_mut(&id)?;
        let turn = match (self.turn, record.stopwatch) {
            (Some(turn), Some(stopwatch)) => stopwatch.rest_of(s, turn),
            (turn, _) => turn,
        };
        if (self.turn.is_some() && turn.is_none()) || s.is_over_budget(record.acts_for) {
            schedule.carry_over(id);
            return None;
        }
        if record.stopwatch.is_none() {
            record.stopwatch = Some(Stopwatch::start(s, turn));
        }
        record.task.set_status(TaskStatus::Running);
        let address = s.address(&record.thread).unwrap_or(0);
        // Unlike `push`, this builds it in place.
        schedule.running.extend(iter::once_with(|| Running {
            id,
            address,
            orphan: None,
            request: None,
        }));
        let watched = record.task.watcher().get().map(|_| record.task.clone());
        let thread = record.spare_thread.take().unwrap_or_else(|| record.thread.clone());
        let input = mem::take(&mut record.input);
        Some(Entered { id, thread, input, turn, watched })
    }

    /// Does what the running task has asked for as it suspended. Gives its record, if it is still there.
    #[inline]
    fn leave<'r>(
        &mut self,
        schedule: &'r mut Schedule,
        id: Id,
        resumed: Resumed<()>,
    ) -> Option<&'r mut Record> {
        let request = schedule.running.last_mut().and_then(|running| running.request.take());
        schedule.running.truncate(schedule.running.len().saturating_sub(1));
        let next_frame = schedule.clock.frame + 1;
        let (wait, releases) = match (resumed, request) {
            (Resumed::Suspended(()), Some(Request::Wait(wait))) => (wait, true),
            (Resumed::Suspended(()), Some(Request::Start(child, results))) => {
                self.stack.extend([id, child]);
                let record = schedule.records.get_mut(&id)?;
                record.input = Input::Values(results);
                return Some(record);
            }
            (Resumed::Suspended(()), Some(Request::Signal(key, values))) => {
                self.stack.push(id);
                schedule.deliver(key, &values, &mut self.stack);
                return schedule.records.get_mut(&id).map(Box::as_mut);
            }
            (Resumed::Preempted, _) => (Wait::Turn(next_frame), false),
            (Resumed::Blocked, _) => (Wait::Module, false),
            // A plain yield, or a callback that is none of the waits.
            _ => (Wait::Frame(next_frame), true),
        };
        schedule.begin_wait(id, wait, releases)
    }

    #[inline(always)]
    fn end_if_done(&mut self, schedule: &mut Schedule) {
        if self.ends_with_stack && self.stack.is_empty() {
            self.end_if_idle(schedule);
        }
    }

    /// Ends the dispatch unless something is pending.
    #[inline(always)]
    fn end_if_idle(&mut self, schedule: &mut Schedule) {
        if schedule.has_blocked() || !schedule.released.is_empty() {
            return;
        }
        self.end(schedule);
        if self.stack.is_empty() && self.stack.capacity() <= MOST_SPARE {
            schedule.spare_stack = mem::take(&mut self.stack);
        }
    }

    #[inline(always)]
    fn end(&mut self, schedule: &mut Schedule) {
        self.has_ended = true;
        schedule.dispatches -= 1;
        if self.is_outermost {
            schedule.forget_names();
        }
        if schedule.running.len() > self.depth {
            schedule.running.truncate(self.depth);
        }
        if self.is_outermost && !schedule.released.is_empty() {
            schedule.queued.extend(mem::take(&mut schedule.released));
        }
    }

    /// Cleans up after an error that aborts the call, and adds the name of the task at fault to the
    /// error.
    fn aborted(&mut self, s: &mut Scope<'_>, error: Error) -> Error {
        let Some(record) =
            self.clean_up_abort(s, Some(&error).filter(|it| it.kind() == ErrorKind::TimeLimit))
        else {
            return error;
        };
        self.tasks.0.aborted.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        // An error that passes through a script is created anew and loses the name, so report it
        // here too.
        if s.is_in_callback() {
            self.tasks.report(s, &record, error.clone());
        }
        error.context(format_args!("in task {}", record.label()))
    }

    /// Ends the task that was stopped and any that ran away, keeps the others for the next frame,
    /// and gives the one to blame.
    fn clean_up_abort(
        &mut self,
        s: &mut Scope<'_>,
        overrun: Option<&Error>,
    ) -> Option<Box<Record>> {
        let budget = overrun.and(s.budget());
        let runaway = self.tasks.with(|schedule| {
            self.stack.iter().copied().chain(self.current).rfind(|id| {
                let stopwatch = schedule.records.get(id).and_then(|record| record.stopwatch);
                stopwatch.zip(budget).is_some_and(|(it, budget)| it.share_of(s, budget) > RUNAWAY)
            })
        });
        let is_own_fault = runaway == self.current;
        let stopped = self.current.take().and_then(|id| self.tasks.end(s, id, TaskStatus::Failed));
        if is_own_fault && let Some((record, error)) = stopped.as_ref().zip(overrun) {
            let failure = record.failure(s, error.clone());
            *self.tasks.lock_runaway() = Some((record.thread.clone(), failure));
        }
        let runaway = runaway.and_then(|id| self.tasks.end(s, id, TaskStatus::Failed));
        self.tasks
            .with(|schedule| self.stack.drain(..).rev().for_each(|id| schedule.carry_over(id)));
        if let (Some(stopped), Some(runaway)) = (&stopped, &runaway) {
            let message = format!("stopped with task {}, which ran away", runaway.label());
            self.tasks.report(s, stopped, Error::new(ErrorKind::TimeLimit, message));
        }
        runaway.or(stopped)
    }
}

/// Whether a task's error ends the host's call too. A mod that passes its own budget fails alone.
fn ends_call(s: &Scope<'_>, error: &Error) -> bool {
    match error.kind() {
        ErrorKind::TimeLimit => !error.is_owner_limit() || error.owner() == Some(s.acting_owner()),
        kind => kind == ErrorKind::Interrupted,
    }
}

fn pop(list: &mut VecDeque<Queued>) -> Option<Queued> {
    if list.capacity() > 64 + 4 * list.len() {
        list.shrink_to(2 * list.len());
    }
    list.pop_front()
}
