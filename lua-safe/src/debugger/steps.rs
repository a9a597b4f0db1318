//! Steps and pauses: which lines they need patched, and at which one they end.
//!
//! A step begins with every line patched, since anything may run next. If that turns out to be a
//! call or another task, it narrows to the functions that it can return to. So what it steps over
//! runs at full speed, and so does the game while a task waits.

use super::threads;
use crate::debug::observe::{Code, Position};
use crate::{Owned, Result, Scope, Thread, ThreadStatus};
use dapts::StoppedEventReason;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// If no script has run a line this long after a pause, the game stops between two scripts.
const PAUSE_PATIENCE: Duration = Duration::from_millis(300);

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
    /// The code of the calls beneath it, and the addresses of the coroutines that they are in.
    callers: HashSet<usize>,
    resumers: Vec<usize>,
    is_narrow: bool,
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
                start.resumers.push(s.address(coroutine)?);
            } else if let Some((depth, tail_calls)) = innermost {
                start = Some(Start {
                    direction,
                    thread_id,
                    coroutine: s.keep(coroutine)?,
                    depth,
                    tail_calls,
                    code: codes[0],
                    callers: codes[1..].iter().copied().collect(),
                    resumers: Vec::new(),
                    is_narrow: false,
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
        self.start.as_ref().filter(|start| start.is_narrow).is_none_or(|start| {
            start.callers.contains(&code.id())
                || (start.code == code.id() && start.direction != Direction::Out)
        })
    }

    /// The line at `at` is about to run. This runs no Lua.
    pub(super) fn advance(&mut self, s: &Scope<'_>, at: Position<'_>) -> Progress {
        let Some(start) = &mut self.start else { return Progress::Done };
        match start.ends_at(s, at) {
            Ok(true) => Progress::Done,
            Ok(false) if start.is_narrow => Progress::GoesOn,
            Ok(false) => {
                start.is_narrow = true;
                Progress::Narrowed
            }
            // A snapshot has been restored, in which the coroutine does not exist.
            Err(_) => Progress::Done,
        }
    }
}

impl Start {
    fn ends_at(&mut self, s: &Scope<'_>, at: Position<'_>) -> Result<bool> {
        let is_own = at.thread == s.address(&self.coroutine)?;
        let is_dead = s.thread_status(&self.coroutine)? == ThreadStatus::Dead;
        if !self.is_narrow {
            let goes_in = self.direction == Direction::In;
            if is_dead || (goes_in && (is_own || !threads::is_waiting(s, self.thread_id))) {
                return Ok(true);
            }
            let positions = s.positions(&self.coroutine)?;
            let is_still_there = positions.iter().any(|(_, call)| {
                call.depth == self.depth
                    && (call.code.id() == self.code || call.tail_calls > self.tail_calls)
            });
            if !is_still_there {
                // With no script to return to, the step ends in whatever the host runs next.
                let is_caller = |call: &Position<'_>| {
                    call.depth < self.depth && self.callers.contains(&call.code.id())
                };
                if !positions.iter().any(|(_, call)| is_caller(call)) {
                    return Ok(true);
                }
                self.direction = Direction::Out;
            }
        }
        Ok(match self.direction {
            _ if !is_own => is_dead && self.resumers.contains(&at.thread),
            Direction::In => true,
            Direction::Over => (at.depth, at.tail_calls) <= (self.depth, self.tail_calls),
            Direction::Out => at.depth < self.depth,
        })
    }
}
