//! The protocol's threads: each task is one, and all else is the main one. A thread's calls go
//! through the coroutines that run inside it.

use crate::engine::{Tasks, Waiting};
use crate::{Error, Local, Owner, Result, Scope, Thread};

pub(super) const MAIN: u64 = 1;

pub(super) fn main_thread() -> dapts::Thread {
    dapts::Thread { id: MAIN, name: "main".into() }
}

/// The protocol's numbers have 31 bits.
fn thread_id(task: u64) -> u64 {
    MAIN + 1 + task % (i32::MAX as u64 - MAIN)
}

/// The coroutines that are running, innermost first, each with the thread that it is part of.
pub(super) fn running<'s>(s: &mut Scope<'s>) -> Result<Vec<(u64, Local<'s, Thread>)>> {
    let tasks = Tasks::newest(s).map(|tasks| tasks.running_coroutines()).unwrap_or_default();
    let (mut id, mut found) = (MAIN, Vec::new());
    for coroutine in s.running_threads()?.into_iter().rev() {
        for (task, own) in &tasks {
            if s.raw_equal(own, coroutine)? {
                id = thread_id(*task);
            }
        }
        found.push((id, coroutine));
    }
    found.reverse();
    Ok(found)
}

/// The coroutines of a thread, innermost first.
pub(super) fn coroutines<'s>(s: &mut Scope<'s>, id: u64) -> Result<Vec<Local<'s, Thread>>> {
    let running: Vec<_> = running(s)?.into_iter().filter(|it| it.0 == id).map(|it| it.1).collect();
    if !running.is_empty() {
        return Ok(running);
    }
    let task =
        Tasks::newest(s).and_then(|tasks| tasks.find_coroutine(|task| thread_id(task) == id));
    s.suspended_threads(&task.ok_or_else(|| Error::host(format!("there is no thread {id}")))?.0)
}

/// Whether this is a task that waits, other than for one that it has started or woken.
pub(super) fn is_waiting(s: &Scope<'_>, id: u64) -> bool {
    let task =
        Tasks::newest(s).and_then(|tasks| tasks.find_coroutine(|task| thread_id(task) == id));
    task.is_some_and(|(_, is_waiting)| is_waiting)
}

pub(super) fn list(s: &mut Scope<'_>) -> Result<Vec<dapts::Thread>> {
    let mut threads = vec![main_thread()];
    for info in Tasks::newest(s).map(|tasks| tasks.list(s)).transpose()?.unwrap_or_default() {
        // With the whole path of `<room.lua:10>`, an editor would have no room left for the wait.
        let place = info.name.strip_prefix('<').and_then(|place| place.rsplit(['/', '\\']).next());
        let mut name =
            place.map_or(format!("task {}", info.name), |place| format!("task <{place}"));
        if let Some(owner) = s.owner_name(info.owner).filter(|_| info.owner != Owner::GAME) {
            name += &format!(" of mod '{owner}'");
        }
        if info.waiting != Waiting::Nothing {
            name += &format!(" waits for {}", info.waiting);
        }
        threads.push(dapts::Thread { id: thread_id(info.task.number()), name });
    }
    for (id, _) in running(s)? {
        if threads.iter().all(|thread| thread.id != id) {
            threads.push(dapts::Thread { id, name: "a cancelled task".into() });
        }
    }
    Ok(threads)
}
