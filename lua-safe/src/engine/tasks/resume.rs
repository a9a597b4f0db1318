//! Resumes a task's coroutine with what it has waited for.

use super::schedule::Input;
use super::signal::Values;
use super::task::Watcher;
use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::{Budget, Local, Owned, Result, Resumed, Scope, Thread, Variadic};

#[inline]
pub(super) fn resume<'s, R: FromLuaMulti<'s>>(
    s: &mut Scope<'s>,
    thread: &Owned<Thread>,
    input: Input,
    turn: Option<Budget>,
) -> Result<Resumed<R>> {
    #[inline]
    fn with<'s, R: FromLuaMulti<'s>>(
        s: &mut Scope<'s>,
        thread: &Owned<Thread>,
        values: impl ToLuaMulti,
        turn: Option<Budget>,
    ) -> Result<Resumed<R>> {
        match turn {
            Some(turn) => s.resume_for(turn, thread, values),
            None => s.resume(thread, values),
        }
    }
    let (lead, values) = match input {
        Input::Nothing | Input::Values(Values::None) => return with(s, thread, (), turn),
        Input::TimedOut => return with(s, thread, false, turn),
        Input::Signal(Values::None) => return with(s, thread, true, turn),
        Input::Signal(Values::Number(value)) => return with(s, thread, (true, value), turn),
        Input::Values(Values::Number(value)) => return with(s, thread, value, turn),
        Input::Values(values) => (None, values),
        Input::Signal(values) => (Some(true), values),
    };
    match (lead, values.only(s)?) {
        (Some(lead), Some(value)) => return with(s, thread, (lead, value), turn),
        (None, Some(value)) => return with(s, thread, value, turn),
        (_, None) => {}
    }
    let values = values.unpack(s)?;
    match lead {
        Some(lead) => with(s, thread, (lead, values), turn),
        None => with(s, thread, values, turn),
    }
}

/// The same, and shows the watcher what the task returns.
pub(super) fn resume_watched(
    s: &mut Scope<'_>,
    thread: &Owned<Thread>,
    input: Input,
    turn: Option<Budget>,
    watcher: &Watcher,
) -> Result<Resumed<()>> {
    Ok(match resume::<Variadic<Local>>(s, thread, input, turn)? {
        Resumed::Returned(values) => {
            watcher(s, Ok(&values));
            Resumed::Returned(())
        }
        Resumed::Suspended(_) => Resumed::Suspended(()),
        Resumed::Preempted => Resumed::Preempted,
        Resumed::Blocked => Resumed::Blocked,
        _ => Resumed::Yielded(()),
    })
}
