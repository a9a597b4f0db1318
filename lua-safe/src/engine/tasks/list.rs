//! Telling the host what its tasks are doing.

use super::schedule::{Id, Schedule, Wait};
use super::scheduler::Tasks;
use super::task::Task;
use crate::debug::Location;
use crate::engine::util::truncated;
use crate::{Local, Owned, Owner, Result, Scope, Table, Thread, Type};
use std::fmt;

/// What a task is waiting for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Waiting {
    /// It is running.
    Nothing,
    /// A signal.
    #[non_exhaustive]
    Signal {
        /// The signal's name. A table or an object shows as its type.
        name: String,
        /// The seconds until the wait times out.
        timeout: Option<f64>,
    },
    /// So many more seconds, which may be infinite.
    Seconds(f64),
    /// So many more frames.
    Frames(u64),
    /// Its turn in the next frame.
    Turn,
    /// A module that another task is in the middle of loading.
    Module,
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Waiting::Nothing => f.write_str("nothing"),
            Waiting::Signal { name, timeout: None } => write!(f, "the signal '{name}'"),
            Waiting::Signal { name, timeout: Some(seconds) } => {
                write!(f, "the signal '{name}', or {seconds:.3} s")
            }
            Waiting::Seconds(seconds) => write!(f, "{seconds:.3} s"),
            Waiting::Frames(1) => f.write_str("the next frame"),
            Waiting::Frames(frames) => write!(f, "{frames} frames"),
            Waiting::Turn => f.write_str("its turn"),
            Waiting::Module => f.write_str("a module that another task is loading"),
        }
    }
}

/// One line of [`Tasks::list`]. It displays as
/// `task open_door waits for the signal 'arrived' at room.lua:12`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskInfo {
    /// The task itself.
    pub task: Task,
    /// The name that it was started by, or else where its function begins, as `<room.lua:10>`.
    pub name: String,
    /// The globals, or the environment of the mod that owns it.
    pub environment: Option<Owned<Table>>,
    /// The game, or the mod that owns it.
    pub owner: Owner,
    /// What it is waiting for.
    pub waiting: Waiting,
    /// The file and the line at which it stands.
    pub location: Option<Location>,
}

impl fmt::Display for TaskInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.waiting {
            Waiting::Nothing => write!(f, "task {} is running", self.name)?,
            waiting => write!(f, "task {} waits for {waiting}", self.name)?,
        }
        self.location.iter().try_for_each(|location| write!(f, " at {location}"))
    }
}

/// A `TaskInfo` without its environment, location and signal name, and the Lua values that those are read from.
fn draft(schedule: &Schedule, id: Id) -> Option<(TaskInfo, Owned<Thread>, Option<Owned>)> {
    let (record, clock) = (schedule.records.get(&id)?, &schedule.clock);
    let mut signal = None;
    let waiting = match &record.wait {
        Wait::Nothing => Waiting::Nothing,
        Wait::Time(due) => Waiting::Seconds(clock.seconds_until(*due)),
        Wait::Signal(name, due) => {
            signal = Some(name.value.clone());
            Waiting::Signal { name: String::new(), timeout: due.map(|_| clock.seconds_until(*due)) }
        }
        Wait::Frame(frame) => Waiting::Frames(frame.saturating_sub(clock.frame).max(1)),
        Wait::Turn(_) => Waiting::Turn,
        Wait::Module => Waiting::Module,
    };
    let (task, name) = (record.task.clone(), record.name.to_string());
    Some((
        TaskInfo { task, name, environment: None, owner: record.acts_for, waiting, location: None },
        record.thread.clone(),
        signal,
    ))
}

/// Runs no script, and copies no more of a long name than one would read.
fn describe(s: &mut Scope<'_>, name: &Owned) -> Result<String> {
    let mut s = s.scope();
    let name: Local = s.read(name)?;
    Ok(match s.type_of(name)? {
        Type::String => {
            let bytes: &[u8] = s.read(name)?;
            truncated(bytes, 256)
        }
        Type::Number => s.read::<f64>(name)?.to_string(),
        Type::Boolean => s.read::<bool>(name)?.to_string(),
        other => format!("<{other}>"),
    })
}

impl Tasks {
    /// The tasks that have not ended, oldest first.
    pub fn list(&self, s: &mut Scope<'_>) -> Result<Vec<TaskInfo>> {
        self.list_of(s, self.with(|schedule| schedule.ids()))
    }

    /// The same for those of these tasks that have not ended.
    pub(in crate::engine) fn list_of(
        &self,
        s: &mut Scope<'_>,
        ids: Vec<Id>,
    ) -> Result<Vec<TaskInfo>> {
        let drafts: Vec<_> =
            self.with(|schedule| ids.into_iter().filter_map(|id| draft(schedule, id)).collect());
        let complete = |(mut info, thread, signal): (TaskInfo, Owned<Thread>, Option<Owned>)| {
            let s = &mut *s.scope();
            info.environment = s.environment_of(info.owner)?.map(|it| s.keep(it)).transpose()?;
            info.location = s.thread_location(&thread)?;
            if let (Waiting::Signal { name, .. }, Some(signal)) = (&mut info.waiting, signal) {
                *name = describe(s, &signal)?;
            }
            Ok(info)
        };
        drafts.into_iter().map(complete).collect()
    }

    /// The task with this [id](Task::id), unless it has ended. Reading a snapshot cancels all tasks,
    /// so this is how the host gets handles to the saved ones.
    pub fn get(&self, id: u64) -> Option<Task> {
        self.with(|schedule| Some(schedule.records.get(&id)?.task.clone()))
    }

    /// How many tasks have not ended.
    pub fn count(&self) -> usize {
        self.with(|schedule| schedule.records.len())
    }

    /// Whether frames alone will wake no task: none waits for a time, a frame or its turn, and no
    /// signal is queued. If the host has no signal to come either, those that are left are stuck.
    pub fn is_idle(&self) -> bool {
        self.with(|schedule| !schedule.has_timers() && schedule.queued.is_empty())
    }
}
