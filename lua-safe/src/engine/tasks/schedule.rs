//! Which tasks there are, and what each waits for. Nothing here touches Lua.
//!
//! Every list is a B-tree whose keys end in the serial number of the wait, and a signal's is found
//! by its hash. So an entry can be removed from the middle, and the memory in use follows the number
//! of tasks.

use super::clock::{Clock, Due, Stopwatch};
use super::signal::{Key, Name, Queued, Values};
use super::signal_waiters::SignalWaiters;
use super::task::{Task, TaskStatus, WeakTask};
use super::wait_queue::WaitQueue;
use crate::debug::Location;
use crate::limits::Reservation;
use crate::{Budget, Function, Owned, Owner, Thread};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasherDefault, Hasher};
use std::mem;
use std::sync::Arc;

/// The Rust memory that one task takes: its record, its shared status, its `Owned` handles, and its
/// entries in B-trees whose nodes are half empty.
pub(super) const TASK_BYTES: usize = size_of::<Record>() + 672;

/// The frame number given to a task that was about to run when a call was aborted, so that it runs
/// first.
const OVERDUE: u64 = 0;

/// A wait of up to this many frames, or a second, counts as short.
const FEW_FRAMES: u64 = 60;

/// A dispatch's list is used again if it has room for no more tasks than this.
pub(super) const MOST_SPARE: usize = 64;

pub(super) type Id = u64;

/// The object that owns a task. The task ends with it.
#[derive(Clone, Debug)]
pub(super) struct OwningObject {
    pub(super) address: usize,
    pub(super) name: Option<Arc<str>>,
    /// Keeps the object alive, so that no other object gets its address.
    pub(super) object: Owned,
}

/// What a task is waiting for, which is also which lists it is in.
#[derive(Clone, Debug)]
pub(super) enum Wait {
    /// It runs, or a dispatch is about to run it.
    Nothing,
    Time(Option<Due>),
    Signal(Name, Option<Due>),
    Frame(u64),
    /// It could go on, but not before this frame.
    Turn(u64),
    Module,
}

/// What a task gets when it goes on.
#[derive(Clone, Debug, Default)]
pub(super) enum Input {
    #[default]
    Nothing,
    Values(Values),
    Signal(Values),
    TimedOut,
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub(super) task: Task,
    pub(super) thread: Owned<Thread>,
    /// A second handle, which each resume borrows, since a clone would cost much of its time.
    pub(super) spare_thread: Option<Owned<Thread>>,
    pub(super) name: Arc<str>,
    pub(super) owner: Option<Arc<OwningObject>>,
    /// The mod that it acts for.
    pub(super) acts_for: Owner,
    pub(super) wait: Wait,
    /// When the wait began, among all waits.
    pub(super) order: u64,
    pub(super) input: Input,
    /// The host's signals that are held back until it waits.
    pub(super) raised: Vec<Queued>,
    /// How many tasks are in the middle of starting it.
    pub(super) nesting: u32,
    /// Runs from when it woke until it next waits.
    pub(super) stopwatch: Option<Stopwatch>,
    pub(super) held: Reservation,
}

/// What a task asks for as it suspends itself.
#[derive(Clone, Debug)]
pub(super) enum Request {
    Wait(Wait),
    /// To go on with these values once the new task has reached its first wait.
    Start(Id, Values),
    /// To go on once those who wait for this signal have run.
    Signal(Key, Values),
}

/// A task whose coroutine is being resumed.
#[derive(Clone, Debug)]
pub(super) struct Running {
    pub(super) id: Id,
    /// That of its coroutine.
    pub(super) address: usize,
    /// The coroutine, once the task has ended and so has no record.
    pub(super) orphan: Option<Owned<Thread>>,
    pub(super) request: Option<Request>,
}

/// A fast hash for task ids. They are serial numbers, so no script can choose ids that collide.
#[derive(Default)]
pub(super) struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.write_u64(u64::from(*byte)));
    }

    fn write_u64(&mut self, id: u64) {
        self.0 = (self.0 ^ id).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Schedule {
    pub(super) clock: Clock,
    pub(super) turn: Option<Budget>,
    pub(super) owner_source: Option<Owned<Function>>,
    /// See `gate.rs`.
    pub(super) gate: Option<Owned<Function>>,
    pub(super) records: HashMap<Id, Box<Record>, BuildHasherDefault<IdHasher>>,
    /// Innermost last.
    pub(super) running: Vec<Running>,
    /// How many dispatches are going on, one inside another.
    pub(super) dispatches: u32,
    /// Signals for the end of the outermost dispatch.
    pub(super) released: VecDeque<Queued>,
    /// Signals for the next frame.
    pub(super) queued: VecDeque<Queued>,
    /// The last number that a task or a wait has been given.
    pub(super) serial: u64,
    /// The names in the waits that the last signal has ended, until the outermost dispatch ends. Most
    /// tasks wait for it again.
    spare_names: Vec<Name>,
    /// The name of the last task that was named after its function's place.
    last_name: Option<(Location, Arc<str>)>,
    /// The memory of a dispatch's stack, for the next one.
    pub(super) spare_stack: Vec<Id>,
    timers: WaitQueue<Due, Id>,
    frames: WaitQueue<u64, Id>,
    signals: SignalWaiters<Id>,
    blocked: BTreeMap<u64, Id>,
    owned: BTreeSet<(usize, Id)>,
    /// The tasks that are not the game's.
    of_mods: BTreeSet<(Owner, Id)>,
    /// The tasks that have ended while someone had a handle to them, whose status a restore sets.
    pub(super) ended: Vec<WeakTask>,
}

/// A wait, by its order and its task. It is stale once that task has another order.
pub(super) type Waiter = (u64, Id);

impl Schedule {
    pub(super) fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// The name of a task whose function begins at `location`.
    pub(super) fn name_at(&mut self, location: Location) -> Arc<str> {
        let name: Arc<str> = format!("<{location}>").into();
        self.last_name = Some((location, Arc::clone(&name)));
        name
    }

    /// What `name_at` gave last, if `is_there` accepts the location.
    pub(super) fn last_name(&self, is_there: impl FnOnce(&Location) -> bool) -> Option<Arc<str>> {
        self.last_name.as_ref().filter(|(last, _)| is_there(last)).map(|it| Arc::clone(&it.1))
    }

    #[inline]
    pub(super) fn add(&mut self, record: Record) {
        let id = record.task.id();
        self.owned.extend(record.owner.as_ref().map(|owner| (owner.address, id)));
        if record.acts_for != Owner::GAME {
            self.of_mods.insert((record.acts_for, id));
        }
        self.records.insert(id, Box::new(record));
    }

    pub(super) fn remove(&mut self, id: Id, status: TaskStatus) -> Option<Box<Record>> {
        let mut record = self.records.remove(&id)?;
        if !matches!(record.wait, Wait::Nothing) {
            self.unlist(&mem::replace(&mut record.wait, Wait::Nothing), record.order);
        }
        if self.records.capacity() > 64 + 4 * self.records.len() {
            self.records.shrink_to(2 * self.records.len());
        }
        if let Some(owner) = &record.owner {
            self.owned.remove(&(owner.address, id));
        }
        if record.acts_for != Owner::GAME {
            self.of_mods.remove(&(record.acts_for, id));
        }
        self.release(mem::take(&mut record.raised));
        record.task.set_status(status);
        if record.task.has_other_handles() {
            self.note_ended(&record.task);
        }
        Some(record)
    }

    fn note_ended(&mut self, task: &Task) {
        if self.ended.len() == self.ended.capacity() {
            self.ended.retain(WeakTask::is_alive);
            self.ended.shrink_to(2 * self.ended.len() + 16);
            self.ended.reserve(self.ended.len());
        }
        self.ended.push(task.downgrade());
    }

    #[inline]
    pub(super) fn release(&mut self, signals: Vec<Queued>) {
        if signals.is_empty() {
            return;
        }
        let list = if self.dispatches > 0 { &mut self.released } else { &mut self.queued };
        list.extend(signals);
    }

    /// Puts a task that is in no list into those for `wait`, unless it has ended. If it
    /// `releases`, which it does only in a dispatch, the signals held back for it are due.
    #[inline(always)]
    pub(super) fn begin_wait(&mut self, id: Id, wait: Wait, releases: bool) -> Option<&mut Record> {
        let order = self.next_serial();
        let record = self.records.get_mut(&id)?;
        if let Wait::Time(Some(due)) | Wait::Signal(_, Some(due)) = wait {
            self.timers.insert((due, order), id, self.clock.after(1.0).unwrap_or(Due::MAX));
        }
        match &wait {
            Wait::Signal(name, _) => self.signals.insert(name.key, order, id),
            Wait::Frame(frame) | Wait::Turn(frame) => {
                self.frames.insert((*frame, order), id, self.clock.frame + FEW_FRAMES);
            }
            Wait::Module => _ = self.blocked.insert(order, id),
            Wait::Nothing | Wait::Time(_) => {}
        }
        record.wait = wait;
        (record.order, record.nesting, record.stopwatch) = (order, 0, None);
        record.task.set_status(TaskStatus::Waiting);
        if releases && !record.raised.is_empty() {
            self.released.extend(mem::take(&mut record.raised));
        }
        Some(record)
    }

    /// Sets the clock. Each wait keeps what is left of it.
    pub(super) fn set_clock(&mut self, clock: Clock) {
        let old = mem::replace(&mut self.clock, clock);
        let Schedule { clock, records, timers, frames, .. } = self;
        (*timers, *frames) = Default::default();
        for (id, record) in records {
            match &mut record.wait {
                Wait::Time(Some(due)) | Wait::Signal(_, Some(due)) => {
                    *due = due.saturating_add(clock.now()).saturating_sub(old.now());
                    timers.insert((*due, record.order), *id, clock.after(1.0).unwrap_or(Due::MAX));
                }
                Wait::Frame(frame) | Wait::Turn(frame) => {
                    if *frame != OVERDUE {
                        *frame = frame.saturating_add(clock.frame).saturating_sub(old.frame);
                    }
                    frames.insert((*frame, record.order), *id, clock.frame + FEW_FRAMES);
                }
                _ => {}
            }
        }
    }

    /// Takes a wait out of its lists.
    fn unlist(&mut self, wait: &Wait, order: u64) {
        if let Wait::Time(Some(due)) | Wait::Signal(_, Some(due)) = *wait {
            self.timers.remove((due, order));
        }
        match wait {
            Wait::Signal(name, _) => self.signals.remove(name.key, order),
            Wait::Frame(frame) | Wait::Turn(frame) => self.frames.remove((*frame, order)),
            Wait::Module => _ = self.blocked.remove(&order),
            Wait::Nothing | Wait::Time(_) => {}
        }
    }

    /// Ends a wait without a signal. Gives whether it was still going on.
    pub(super) fn end_wait(&mut self, (order, id): Waiter) -> bool {
        let Some(record) = self.records.get_mut(&id).filter(|it| it.order == order) else {
            return false;
        };
        let wait = mem::replace(&mut record.wait, Wait::Nothing);
        record.order = 0;
        if let Wait::Signal(..) = wait {
            record.input = Input::TimedOut;
        }
        self.unlist(&wait, order);
        true
    }

    #[inline]
    pub(super) fn is_awaited(&self, key: Key) -> bool {
        self.signals.has(key)
    }

    pub(super) fn waiting_for(&self, key: Key) -> Vec<Id> {
        self.signals.list(key).copied().collect()
    }

    /// The wait of a task, if that is for this signal.
    pub(super) fn waiter_for(&self, id: Id, key: Key) -> Option<Waiter> {
        let record = self.records.get(&id)?;
        matches!(&record.wait, Wait::Signal(name, _) if name.key == key)
            .then_some((record.order, id))
    }

    /// Makes that a wait for another signal. It keeps its turn and its time-out.
    pub(super) fn rename_wait(&mut self, (order, id): Waiter, new: Name) {
        if let Some(Wait::Signal(name, _)) = self.records.get_mut(&id).map(|it| &mut it.wait) {
            self.signals.remove(name.key, order);
            self.signals.insert_in_turn(new.key, order, id);
            *name = new;
        }
    }

    /// A name that is left over from the last signal, if that is `key`.
    #[inline]
    pub(super) fn take_name(&mut self, key: Key) -> Option<Name> {
        self.spare_names.pop_if(|name| name.key == key)
    }

    #[inline(always)]
    pub(super) fn forget_names(&mut self) {
        if self.spare_names.capacity() > MOST_SPARE {
            self.spare_names = Vec::new();
        } else if !self.spare_names.is_empty() {
            self.spare_names.clear();
        }
    }

    /// Ends every wait for a signal, and puts the tasks on `stack` with the oldest on top.
    #[inline(always)]
    pub(super) fn deliver(&mut self, key: Key, values: &Values, stack: &mut Vec<Id>) {
        let first = stack.len();
        self.signals.take(key, stack);
        if stack.len() > first {
            self.forget_names();
        }
        for id in &stack[first..] {
            let Some(record) = self.records.get_mut(id) else { continue };
            let order = mem::take(&mut record.order);
            record.input = Input::Signal(values.clone());
            if let Wait::Signal(name, due) = mem::replace(&mut record.wait, Wait::Nothing) {
                due.into_iter().for_each(|due| self.timers.remove((due, order)));
                self.spare_names.push(name);
            }
        }
    }

    /// Postpones a task that a dispatch could not run to the next frame. There it runs first if it
    /// has not run since it woke, and otherwise last.
    pub(super) fn carry_over(&mut self, id: Id) {
        let has_run = self.records.get(&id).is_some_and(|record| record.stopwatch.is_some());
        self.begin_wait(
            id,
            Wait::Turn(if has_run { self.clock.frame + 1 } else { OVERDUE }),
            false,
        );
    }

    pub(super) fn overdue(&self) -> Vec<Waiter> {
        let mut overdue = Vec::new();
        self.frames.until(OVERDUE, |(_, order), id| overdue.push((order, id)));
        overdue
    }

    /// The waits that are over, by due time and then by age.
    pub(super) fn due(&self) -> Vec<Waiter> {
        let (now, frame) = (self.clock.now(), self.clock.frame);
        let mut due = Vec::new();
        self.frames.until(frame, |(at, order), id| {
            due.push((if at < frame { 0 } else { now }, order, id))
        });
        self.timers.until(self.clock.horizon(), |(at, order), id| due.push((at, order, id)));
        due.sort();
        due.into_iter().map(|(_, order, id)| (order, id)).collect()
    }

    pub(super) fn blocked(&self) -> Vec<Waiter> {
        self.blocked.iter().map(|(order, id)| (*order, *id)).collect()
    }

    pub(super) fn has_blocked(&self) -> bool {
        !self.blocked.is_empty()
    }

    pub(super) fn has_timers(&self) -> bool {
        !self.timers.is_empty() || !self.frames.is_empty()
    }

    pub(super) fn owned_by(&self, address: usize) -> Vec<Id> {
        self.owned.range((address, 0)..=(address, Id::MAX)).map(|(_, id)| *id).collect()
    }

    pub(super) fn acting_for(&self, owner: Owner) -> Vec<Id> {
        if owner == Owner::GAME {
            return self
                .ids()
                .into_iter()
                .filter(|id| self.records[id].acts_for == owner)
                .collect();
        }
        self.of_mods.range((owner, 0)..=(owner, Id::MAX)).map(|(_, id)| *id).collect()
    }

    /// Oldest first.
    pub(super) fn ids(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = self.records.keys().copied().collect();
        ids.sort_unstable();
        ids
    }

    /// Whether the innermost running task has its coroutine at this address.
    #[inline]
    pub(super) fn is_running(&self, address: usize) -> bool {
        self.running.last().is_some_and(|running| running.address == address)
    }

    /// The innermost running task, unless it has been cancelled.
    pub(super) fn current(&mut self) -> Option<&mut Record> {
        self.records.get_mut(&self.running.last()?.id).map(|record| &mut **record)
    }
}
