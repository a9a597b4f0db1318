//! The scheduler in a snapshot as bytes: its clock, its tasks and its queued signals.

use super::clock::Clock;
use super::handle::ScriptHandle;
use super::schedule::{Id, Input, Record, Wait};
use super::scheduler::Tasks;
use super::signal::{Name, Queued, Values};
use super::start::{NewTask, owner, reserve};
use super::task::{Task, TaskStatus};
use crate::engine::sink::ErrorSink;
use crate::engine::util::{lock, numbered};
use crate::engine::values::{VectorBuffer, add_codecs, damaged};
use crate::object::{Object, UserData};
use crate::persist::{Export, Import, Part, SavedMod};
use crate::{Error, ErrorKind, Handle, Local, Owned, Owner, Result, Scope, Table, Thread};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// Leaves room for any number of further frames and tasks.
const LARGEST_COUNT: u64 = 1 << 62;
const STATUSES: [TaskStatus; 4] =
    [TaskStatus::Waiting, TaskStatus::Done, TaskStatus::Failed, TaskStatus::Cancelled];

struct TasksPart {
    tasks: Tasks,
    /// While a snapshot is read: the tasks to which scripts have handles.
    handled: Mutex<HashMap<Id, Task>>,
}

impl Tasks {
    /// A scheduler with no tasks. Scripts get its functions from [`install`](Self::install).
    pub fn new(s: &mut Scope<'_>, sink: ErrorSink) -> Result<Tasks> {
        let tasks = Tasks::without_snapshot_part(s, sink)?;
        tasks.add_snapshot_part(s).map(|()| tasks)
    }

    /// Has the state's snapshots include this scheduler.
    pub(in crate::engine) fn add_snapshot_part(&self, s: &mut Scope<'_>) -> Result<()> {
        let part = TasksPart { tasks: self.clone(), handled: Mutex::default() };
        s.add_snapshot_part(&numbered(s, "tasks"), Arc::new(part));
        add_codecs(s)
    }
}

/// Writes the values of one task, or of the queue. `place` is where their paths begin.
struct Writer<'a, 's> {
    s: &'a mut Scope<'s>,
    out: &'a mut Export,
    place: String,
}

impl Writer<'_, '_> {
    fn value(&mut self, data: &mut VectorBuffer, what: &str, value: impl Handle) -> Result<()> {
        data.write(&self.out.value(self.s, &format!("{what}{}", self.place), value)?)
    }

    fn values(&mut self, data: &mut VectorBuffer, values: &Values) -> Result<()> {
        let s = &mut *self.s.scope();
        let (values, place) = (values.unpack(s)?, format!("a value for {}", self.place));
        data.write_list(values.iter(), |data, value| {
            data.write(&self.out.value(s, &place, *value)?)
        })
    }

    fn signals<'q>(
        &mut self,
        data: &mut VectorBuffer,
        signals: impl IntoIterator<Item = &'q Queued>,
    ) -> Result<()> {
        data.write_list(signals, |data, signal| {
            self.value(data, "a signal of ", &signal.name.value)?;
            self.values(data, &signal.values)
        })
    }

    fn task(&mut self, data: &mut VectorBuffer, record: &Record) -> Result<()> {
        data.write(&record.task.id())?;
        data.write_string(&*record.name)?;
        self.value(data, "", &record.thread)?;
        let is_of_mod = record.acts_for != Owner::GAME && !self.s.is_owner_closed(record.acts_for);
        let environment = if is_of_mod { self.s.environment_of(record.acts_for)? } else { None };
        data.write_option(environment, |data, it| self.value(data, "the globals of ", it))?;
        data.write_option(record.owner.as_deref(), |data, owner| {
            self.value(data, "the object of ", &owner.object)?;
            data.write_option(owner.name.as_deref(), VectorBuffer::write_string)
        })?;
        match &record.wait {
            Wait::Nothing => data.write(&0_u8).and(data.write(&false)),
            Wait::Time(due) => {
                data.write(&0_u8).and(data.write_option(*due, VectorBuffer::write_wide))
            }
            Wait::Signal(name, due) => {
                data.write(&1_u8)?;
                self.value(data, "the signal of ", &name.value)?;
                data.write_option(*due, VectorBuffer::write_wide)
            }
            Wait::Frame(frame) => data.write(&2_u8).and(data.write(frame)),
            Wait::Turn(frame) => data.write(&3_u8).and(data.write(frame)),
            Wait::Module => data.write(&4_u8),
        }?;
        match &record.input {
            Input::Nothing => data.write(&0_u8),
            Input::Values(values) => data.write(&1_u8).and(self.values(data, values)),
            Input::Signal(values) => data.write(&2_u8).and(self.values(data, values)),
            Input::TimedOut => data.write(&3_u8),
        }?;
        self.signals(data, &record.raised)
    }
}

fn read_value<'s>(s: &mut Scope<'s>, data: &mut VectorBuffer, saved: &Import) -> Result<Local<'s>> {
    saved.value(s, data.read()?)
}

fn read_values(s: &mut Scope<'_>, data: &mut VectorBuffer, saved: &Import) -> Result<Values> {
    let s = &mut *s.scope();
    let values = data.read_list(|data| read_value(s, data, saved))?;
    Values::keep(s, &values)
}

fn read_signals(s: &mut Scope<'_>, data: &mut VectorBuffer, saved: &Import) -> Result<Vec<Queued>> {
    data.read_list(|data| {
        let s = &mut *s.scope();
        let name = read_value(s, data, saved)?;
        let values = data.read_list(|data| read_value(s, data, saved))?;
        Queued::new(s, name, &values)
    })
}

fn read_wait(s: &mut Scope<'_>, data: &mut VectorBuffer, saved: &Import) -> Result<Wait> {
    Ok(match data.read::<u8>()? {
        0 => Wait::Time(data.read_option(VectorBuffer::read_wide)?),
        1 => {
            let name = read_value(s, data, saved)?;
            Wait::Signal(Name::keep(s, name)?, data.read_option(VectorBuffer::read_wide)?)
        }
        2 => Wait::Frame(data.read()?),
        3 => Wait::Turn(data.read()?),
        4 => Wait::Module,
        _ => return Err(damaged("a task waits for something unknown")),
    })
}

impl TasksPart {
    /// Adds a task after those that began to wait before it.
    fn read_task(&self, s: &mut Scope<'_>, data: &mut VectorBuffer, saved: &Import) -> Result<Id> {
        let (id, name) = (data.read::<u64>()?, data.read_text()?);
        let thread = read_value(s, data, saved)?;
        let thread: Owned<Thread> = s.read(thread)?;
        thread.set_outside_game();
        let acts_for = data.read_option(|data| {
            let environment = read_value(s, data, saved)?;
            let environment: Local<Table> = s.read(environment)?;
            s.owner_of_environment(environment)?.ok_or_else(|| damaged("a task's mod is unknown"))
        })?;
        let owner = data.read_option(|data| {
            let object = read_value(s, data, saved)?;
            owner(s, object, data.read_option(VectorBuffer::read_string)?.as_deref())
        })?;
        let wait = read_wait(s, data, saved)?;
        let input = match data.read::<u8>()? {
            0 => Input::Nothing,
            1 => Input::Values(read_values(s, data, saved)?),
            2 => Input::Signal(read_values(s, data, saved)?),
            3 => Input::TimedOut,
            _ => return Err(damaged("a task goes on with something unknown")),
        };
        let (acts_for, raised) = (acts_for.unwrap_or(Owner::GAME), read_signals(s, data, saved)?);
        let held = s.acting_for(acts_for, |s| reserve(s, &name, owner.as_deref()))?;
        s.claim_thread(&thread)?;

        let task = lock(&self.handled).remove(&id).unwrap_or_else(|| Task::new(id));
        let new = NewTask { thread, name: name.into(), owner, acts_for, input, nesting: 0, held };
        self.tasks.with(|schedule| {
            if schedule.records.contains_key(&id) {
                return Err(damaged("two tasks have one number"));
            }
            new.add_to(schedule, task);
            if let Some(record) = schedule.begin_wait(id, wait, false) {
                record.raised = raised;
            }
            Ok(id)
        })
    }
}

impl Part for TasksPart {
    fn export(&self, s: &mut Scope<'_>, out: &mut Export) -> Result<Vec<u8>> {
        let (is_running, clock, serial, mut records, queued) = self.tasks.with(|it| {
            let records: Vec<_> = it.records.values().cloned().collect();
            (it.dispatches > 0, it.clock.clone(), it.serial, records, it.queued.clone())
        });
        if is_running {
            return Err(Error::new(ErrorKind::Misuse, "a task is running"));
        }
        let mut data = VectorBuffer::for_description();
        data.write_wide(clock.elapsed)?;
        data.write(&[clock.frame, serial])?;
        records.sort_by_key(|record| (record.order, record.task.id()));
        data.write_list(&records, |data, record| {
            let place = format!("task {}", record.label());
            Writer { s: &mut s.scope(), out, place }.task(data, record)
        })?;
        Writer { s, out, place: "the queue".into() }.signals(&mut data, &queued)?;
        Ok(data.into_bytes())
    }

    fn write_object(&self, s: &mut Scope<'_>, object: Local<'_>) -> Result<Option<Vec<u8>>> {
        if !s.is_a::<ScriptHandle>(object)? {
            return Ok(None);
        }
        let handle: Local<Object<ScriptHandle>> = s.read(object)?;
        let (handle, mut data) = (s.borrow(handle)?, VectorBuffer::new());
        let status = STATUSES.iter().position(|it| *it == handle.task.status());
        data.write(&handle.task.id())?;
        data.write(&(status.unwrap_or(0) as u8))?;
        Ok(Arc::ptr_eq(&handle.tasks.0, &self.tasks.0).then(|| data.into_bytes()))
    }

    fn prepare(&self, s: &mut Scope<'_>, _: &[u8], _: &[SavedMod]) -> Result<()> {
        lock(&self.handled).clear();
        s.scope().class::<ScriptHandle>()?;
        self.tasks.cancel_all(s)
    }

    fn read_object<'s>(&self, s: &mut Scope<'s>, class: &str, data: &[u8]) -> Result<Local<'s>> {
        let mut data = VectorBuffer::from(data.to_vec());
        let (id, status) = (data.read::<u64>()?, STATUSES.get(usize::from(data.read::<u8>()?)));
        let status = status.filter(|_| class == ScriptHandle::NAME);
        let status = status.ok_or_else(|| damaged("a task's handle is of an unknown kind"))?;
        let task = lock(&self.handled).entry(id).or_insert_with(|| Task::new(id)).clone();
        // One that the snapshot turns out to have begins to wait again.
        task.set_status(if *status == TaskStatus::Waiting {
            TaskStatus::Cancelled
        } else {
            *status
        });
        self.tasks.script_handle(s, &task)
    }

    fn import(&self, s: &mut Scope<'_>, data: &[u8], saved: &mut Import) -> Result<()> {
        // The host's functions may have started some meanwhile.
        self.tasks.cancel_all(s)?;
        self.tasks.forget_runaway();
        self.tasks.take_blamed();
        VectorBuffer::read_description(data, |data| {
            let (elapsed, [frame, serial]) = (data.read_wide()?, data.read::<[u64; 2]>()?);
            if frame.max(serial) > LARGEST_COUNT {
                return Err(damaged("the clock is out of range"));
            }
            self.tasks.with(|it| (it.clock, it.serial) = (Clock { elapsed, frame }, 0));
            let ids = data.read_list(|data| self.read_task(&mut s.scope(), data, saved))?;
            if ids.iter().any(|id| !(1..=serial).contains(id)) {
                return Err(damaged("a task's number is out of range"));
            }
            let queued = read_signals(s, data, saved)?.into();
            self.tasks.with(|it| (it.serial, it.queued) = (serial, queued));
            lock(&self.handled).clear();
            Ok(())
        })
    }
}
