//! Steps and pauses: which lines they need patched, and at which one they end.
//!
//! A step begins with every line patched, since anything may run next. If it has passed many lines,
//! in a long call or while its task waits, it narrows to the functions that it can return to, and the
//! rest runs at full speed. Those may all end without another line. So from then on it looks after
//! each slice of fuel whether they have, and if so it ends at any line.

use super::threads;
use crate::debug::observe::{Code, Position};
use crate::{Owned, Result, Scope, Thread, ThreadStatus};
use dapts::StoppedEventReason;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// If no script has run a line this long after a pause, the game stops between two scripts.
const PAUSE_PATIENCE: Duration = Duration::from_millis(300);
/// A step narrows once it has looked at this many calls. Each line that it passes takes at least one.
const STEP_PATIENCE: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    In,
    Over,
    Out,
}

/// The call in which a step has begun.
struct Start {
    direction: Direction,
    thread_id: u64,
    coroutine: Owned<Thread>,
    depth: u32,
    tail_calls: u32,
    code: usize,
    /// The code of the calls beneath it.
    callers: HashSet<usize>,
    /// How many calls it has looked at.
    work: usize,
}

pub(super) struct Step {
    pub(super) reason: StoppedEventReason,
    began: Instant,
    /// Without one, it ends at any line.
    start: Option<Start>,
}

pub(super) enum Progress {
    Done,
    GoesOn,
    Narrowed,
}

impl Step {
    fn anywhere(reason: StoppedEventReason) -> Step {
        Step { reason, began: Instant::now(), start: None }
    }

    pub(super) fn pause() -> Step {
        Step::anywhere(StoppedEventReason::Pause)
    }

    pub(super) fn entry() -> Step {
        Step::anywhere(StoppedEventReason::Entry)
    }

    /// A step from the innermost call of a thread.
    pub(super) fn new(s: &mut Scope<'_>, thread_id: u64, direction: Direction) -> Result<Step> {
        let s = &mut *s.scope();
        let mut coroutines = threads::coroutines(s, thread_id)?;
        let outer = threads::running(s)?.into_iter().skip_while(|it| it.0 != thread_id);
        coroutines.extend(outer.filter(|it| it.0 != thread_id).map(|it| it.1));
        let mut start: Option<Start> = None;
        for coroutine in coroutines {
            let positions = s.positions(coroutine)?;
            let codes: Vec<_> = positions.iter().map(|(_, at)| at.code.id()).collect();
            let innermost = positions.first().map(|(_, at)| (at.depth, at.tail_calls));
            if let Some(start) = &mut start {
                start.callers.extend(codes);
            } else if let Some((depth, tail_calls)) = innermost {
                start = Some(Start {
                    direction,
                    thread_id,
                    coroutine: s.keep(coroutine)?,
                    depth,
                    tail_calls,
                    code: codes[0],
                    callers: codes[1..].iter().copied().collect(),
                    work: 0,
                });
            }
        }
        start.iter().for_each(|start| start.coroutine.set_outside_game());
        Ok(Step { start, ..Step::anywhere(StoppedEventReason::Step) })
    }

    pub(super) fn is_pause(&self) -> bool {
        self.reason == StoppedEventReason::Pause
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.is_pause() && self.began.elapsed() > PAUSE_PATIENCE
    }

    pub(super) fn needs(&self, code: Code<'_>) -> bool {
        self.start.as_ref().filter(|start| start.is_narrow()).is_none_or(|start| {
            start.callers.contains(&code.id())
                || (start.code == code.id() && start.direction != Direction::Out)
        })
    }

    pub(super) fn is_narrow(&self) -> bool {
        self.start.as_ref().is_some_and(Start::is_narrow)
    }

    /// Lets a narrow step end at any line, if it has nothing left to return to. Says whether it
    /// has changed. This runs no Lua.
    pub(super) fn widen_if_lost(&mut self, s: &Scope<'_>) -> bool {
        let is_lost =
            |start: &mut Start| start.is_narrow() && start.is_lost(s, None).unwrap_or(true);
        self.start.take_if(is_lost).is_some()
    }

    /// The line at `at` is about to run. This runs no Lua.
    pub(super) fn advance(&mut self, s: &Scope<'_>, at: Position<'_>) -> Progress {
        let Some(start) = &mut self.start else { return Progress::Done };
        let was_narrow = start.is_narrow();
        match start.ends_at(s, at) {
            Ok(true) => Progress::Done,
            Ok(false) if start.is_narrow() && !was_narrow => Progress::Narrowed,
            Ok(false) => Progress::GoesOn,
            // A snapshot has been restored, in which the coroutine does not exist.
            Err(_) => Progress::Done,
        }
    }
}

impl Start {
    fn is_narrow(&self) -> bool {
        self.work > STEP_PATIENCE
    }

    /// Whether the call has ended with no script to return to. If it has ended and there is one, this
    /// becomes a step out. `new` is a call that is just beginning in the same coroutine.
    fn is_lost(&mut self, s: &Scope<'_>, new: Option<Position<'_>>) -> Result<bool> {
        if s.thread_status(&self.coroutine)? == ThreadStatus::Dead {
            return Ok(true);
        }
        let positions = s.positions(&self.coroutine)?;
        self.work = self.work.saturating_add(positions.len().max(1));
        // The host calls one method for object after object, each time at the same depth.
        let is_replaced =
            new.is_some_and(|new| (new.depth, new.tail_calls) <= (self.depth, self.tail_calls));
        let is_own = |call: &Position<'_>| {
            call.depth == self.depth
                && (call.code.id() == self.code || call.tail_calls > self.tail_calls)
        };
        if !is_replaced && positions.iter().any(|(_, call)| is_own(call)) {
            return Ok(false);
        }
        self.direction = Direction::Out;
        let is_caller =
            |call: &Position<'_>| call.depth < self.depth && self.callers.contains(&call.code.id());
        Ok(!positions.iter().any(|(_, call)| is_caller(call)))
    }

    fn ends_at(&mut self, s: &Scope<'_>, at: Position<'_>) -> Result<bool> {
        let is_own = at.thread == s.address(&self.coroutine)?;
        let is_first = self.work == 0;
        if self.direction == Direction::In
            && (is_own || (is_first && !threads::is_waiting(s, self.thread_id)))
        {
            return Ok(true);
        }
        // What lies deeper than the call says nothing new, and a recursion can have much of it.
        if self.is_narrow() && is_own && at.depth > self.depth {
            return Ok(false);
        }
        if self.is_lost(s, Some(at).filter(|at| is_own && at.is_new))? {
            return Ok(true);
        }
        Ok(is_own
            && match self.direction {
                Direction::Out => at.depth < self.depth,
                _ => (at.depth, at.tail_calls) <= (self.depth, self.tail_calls),
            })
    }
}
