//! Enforces the budget. The core counts down *fuel*, which this module grants one slice at a time.
//!
//! The clock is read only when a slice runs out or the acting owner changes, so a short call of the
//! game's never reads it.

#[cfg(any(feature = "observe", feature = "snapshot"))]
pub(in crate::raw) mod aside;
#[cfg(feature = "tools")]
mod held;

use super::budget::Budget;
use super::clock::Clock;
use super::ledger::{Ledger, Usage};
use crate::raw::error::ErrorKind;
use crate::raw::inspect::Lasting;
use crate::raw::types::Owner;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;
use web_time::Instant;

const FIRST_SLICE: i64 = 512;
const SMALLEST_SLICE: i64 = 32;
const LARGEST_SLICE: i64 = 16_384;
/// A slice that takes longer than this has slow callbacks in it, so the next one is smaller.
const SLOW_SLICE: Duration = Duration::from_millis(1);

/// An owner is blamed for the end of the whole budget if its call has lasted for one in this many
/// parts of it.
const BLAMED_PARTS: u32 = 10;

/// In [`Meter::signals`]: the running call is to fail.
pub(crate) const INTERRUPT: u8 = 1;

/// Why the running call is being stopped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub(crate) kind: ErrorKind,
    pub(crate) culprit: Owner,
    /// Whether it is only the culprit's own budget that is used up.
    pub(crate) is_of_owner: bool,
    /// Whether a function of the culprit's has been switched off for the one that called it.
    pub(crate) is_switched_off: bool,
}

/// Why the host enters the core.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Entry {
    /// To run or compile a script. All of that is under the budget.
    #[default]
    Script,
    /// For an operation of the host, such as a table access. The budget stops only the metamethods
    /// and finalizers that it triggers.
    HostOperation,
}

/// Whether the host is converting a script's value outside any call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    No,
    /// Its budget starts when it first enters the core.
    NotEntered,
    Entered,
}

pub(crate) enum Verdict {
    GoOn,
    Preempt,
    Stop,
}

/// A budget that is being used up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    budget: Budget,
    /// The work that had been done when it began.
    from: i64,
    /// When the clock was first read.
    started: Option<Instant>,
}

impl Allowance {
    /// The units of work that may still be granted, or `None` if it is used up.
    fn left(&mut self, done: i64, clock: &Clock, now: &mut Option<Instant>) -> Option<i64> {
        match self.budget {
            Budget::Work(units) => {
                let left = i64::try_from(units)
                    .unwrap_or(i64::MAX)
                    .saturating_sub(done.saturating_sub(self.from));
                (left >= 0).then_some(left)
            }
            Budget::Time(time) => {
                let now = *now.get_or_insert_with(|| clock.now());
                (now - *self.started.get_or_insert(now) < time).then_some(i64::MAX)
            }
        }
    }
}

/// What limits the work that is done aside from the host's call.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Aside {
    allowance: Option<Allowance>,
    refuses_scripts: bool,
}

#[derive(Debug)]
pub(crate) struct Meter {
    budget: Cell<Option<Budget>>,
    first_slice: Cell<i64>,
    /// All the fuel that this call has been given. Subtracting the remaining fuel gives the work
    /// done.
    granted: Cell<i64>,
    /// The part of the slice that the profiler has not given to the core yet.
    held_back: Cell<i64>,
    /// Whether the call has asked for fuel yet. Until then `call` and `pace` are stale.
    has_polled: Cell<bool>,
    entry: Cell<Entry>,
    /// Whether several entries are sharing one budget.
    pub(crate) is_grouped: Cell<bool>,
    pub(crate) reading: Cell<Reading>,
    call: Cell<Option<Allowance>>,
    /// The time slice of the coroutine that is being resumed, after which it is preempted.
    turn: Cell<Option<Allowance>>,
    /// The size of the last slice, and when it was granted.
    pace: Cell<(i64, Option<Instant>)>,
    stop: Cell<Option<Stop>>,
    /// The work of the calls before this one.
    earlier: Cell<i64>,
    pub(crate) ledger: Ledger,
    pub(crate) clock: Clock,
    /// What other threads ask for. While any bit is set, each check of the fuel polls.
    pub(crate) signals: Arc<AtomicU8>,
    /// Set during an observer's event, whose work and time no budget above hears of.
    aside: Cell<Option<Aside>>,
}

impl Default for Meter {
    fn default() -> Meter {
        Meter {
            budget: Cell::new(None),
            first_slice: Cell::new(LARGEST_SLICE),
            granted: Cell::new(0),
            held_back: Cell::new(0),
            has_polled: Cell::new(false),
            entry: Cell::default(),
            is_grouped: Cell::new(false),
            reading: Cell::new(Reading::No),
            call: Cell::new(None),
            turn: Cell::new(None),
            pace: Cell::new((0, None)),
            stop: Cell::new(None),
            earlier: Cell::new(0),
            ledger: Ledger::default(),
            clock: Clock::default(),
            signals: Arc::default(),
            aside: Cell::new(None),
        }
    }
}

fn first_slice(budget: Option<Budget>) -> i64 {
    match budget {
        Some(Budget::Work(units)) => units.min(LARGEST_SLICE as u64) as i64,
        Some(Budget::Time(_)) => FIRST_SLICE,
        None => LARGEST_SLICE,
    }
}

impl Meter {
    #[inline]
    pub(crate) fn budget(&self) -> Option<Budget> {
        self.budget.get()
    }

    /// Takes effect with the next call.
    pub(crate) fn set_budget(&self, budget: Option<Budget>) {
        self.begin_polling();
        self.budget.set(budget);
        self.choose_first_slice();
    }

    fn choose_first_slice(&self) {
        let of_game = self.budget_of(Owner::GAME);
        self.first_slice.set(first_slice(self.budget.get()).min(first_slice(of_game)));
    }

    pub(crate) fn budget_of(&self, owner: Owner) -> Option<Budget> {
        self.ledger.account(owner).budget
    }

    pub(crate) fn set_budget_of(&self, owner: Owner, budget: Option<Budget>) {
        self.begin_polling();
        self.ledger.account(owner).budget = budget;
        self.choose_first_slice();
    }

    /// Whether the owner has been stopped in the last call, or is about to be.
    #[inline]
    pub(crate) fn is_over(&self, owner: Owner) -> bool {
        self.has_polled.get() && self.ledger.is_over(owner)
    }

    /// Whether only the budget of the whole call limits the owner.
    #[inline]
    pub(crate) fn is_unlimited(&self, owner: Owner) -> bool {
        let account = self.ledger.account(owner);
        account.budget.is_none() && !(self.has_polled.get() && account.is_over)
    }

    pub(crate) fn counts_work(&self) -> bool {
        matches!(self.budget.get(), Some(Budget::Work(_)))
    }

    pub(crate) fn usage_of(&self, owner: Owner, fuel: i64, is_running: bool) -> Usage {
        let now = (is_running && self.has_polled.get()).then(|| self.clock.now());
        self.ledger.total(owner, self.all_work(fuel), now)
    }

    /// The work of all calls so far. Only differences mean anything.
    #[inline(always)]
    fn all_work(&self, fuel: i64) -> i64 {
        self.earlier.get().wrapping_add(self.granted.get()).wrapping_sub(fuel)
    }

    /// Gives fuel without end, for the host's own work outside any call.
    pub(crate) fn grant_freely(&self, fuel: i64) -> i64 {
        const PLENTY: i64 = i64::MAX / 2;
        self.earlier.set(self.earlier.get().wrapping_add(PLENTY).wrapping_sub(fuel));
        PLENTY
    }

    /// The code starts to act for another owner. Gives the fuel to go on with, and a stamp.
    pub(crate) fn switch(&self, owner: Owner, fuel: i64) -> (i64, u64) {
        if self.aside.get().is_some() {
            self.ledger.acting.set(owner);
            return (fuel, self.ledger.stamp());
        }
        self.begin_polling();
        self.ledger.book(self.all_work(fuel), Some(self.clock.now()));
        self.ledger.acting.set(owner);
        let account = self.ledger.account(owner);
        let most = account.left().map_or(-1, |left| left.min(first_slice(account.budget)));
        let kept = if account.budget.is_some() { self.at_most(fuel, most) } else { fuel };
        self.granted.set(self.granted.get().saturating_sub(fuel - kept));
        (kept, self.ledger.stamp())
    }

    /// Cuts what is left of the slice down to `most`, and gives the fuel that the core keeps.
    fn at_most(&self, fuel: i64, most: i64) -> i64 {
        let kept = fuel.min(most);
        self.held_back.set(self.held_back.get().min(most.saturating_sub(kept)));
        kept
    }

    /// The collector starts to work by itself. Gives a number for the host's call that is going on.
    pub(crate) fn pause(&self) -> u32 {
        self.begin_polling();
        self.clock.pause();
        self.ledger.call.get() as u32
    }

    /// The host enters the core. Gives the fuel to start with, unless a budget is already running.
    #[inline(always)]
    pub(crate) fn enter(&self, entry: Entry, left: i64) -> Option<i64> {
        self.entry.set(entry);
        if self.is_grouped.get() {
            if self.reading.get() != Reading::NotEntered {
                return None;
            }
            self.reading.set(Reading::Entered);
        }
        let fuel =
            if self.signals.load(Ordering::Relaxed) != 0 { 0 } else { self.first_slice.get() };
        self.earlier.set(self.all_work(left));
        self.granted.set(fuel);
        self.has_polled.set(false);
        Some(fuel)
    }

    fn begin_polling(&self) {
        if !self.has_polled.replace(true) {
            self.call.set(self.budget.get().map(|budget| Allowance {
                budget,
                from: 0,
                started: None,
            }));
            self.pace.set((self.first_slice.get(), None));
            self.ledger.begin_call(self.earlier.get());
        }
    }

    #[inline]
    pub(crate) fn work_done(&self, fuel: i64) -> i64 {
        self.granted.get().saturating_sub(fuel)
    }

    #[inline]
    pub(crate) fn share_used(&self, fuel: i64) -> f64 {
        match self.budget.get() {
            None => 0.0,
            Some(Budget::Work(units)) => self.work_done(fuel) as f64 / units.max(1) as f64,
            Some(Budget::Time(time)) => {
                let call = self.call.get().filter(|_| self.has_polled.get());
                let started = call.and_then(|call| call.started);
                started
                    .map_or(0.0, |started| self.clock.seconds_since(started) / time.as_secs_f64())
            }
        }
    }

    /// Starts a turn, or with `None` sets aside the one in force. Gives the former turn, and the
    /// fuel to go on with.
    pub(crate) fn begin_turn(&self, budget: Option<Budget>, fuel: i64) -> (Option<Allowance>, i64) {
        let done = self.work_done(fuel);
        let fuel = self.at_most(fuel, first_slice(budget));
        self.granted.set(done.saturating_add(fuel));
        (
            self.turn.replace(budget.map(|budget| Allowance { budget, from: done, started: None })),
            fuel,
        )
    }

    #[inline(always)]
    pub(crate) fn has_turn(&self) -> bool {
        self.turn.get().is_some()
    }

    pub(crate) fn end_turn(&self, former: Option<Allowance>) {
        self.turn.set(former);
    }

    /// The fuel is below zero. Gives what is to happen, and the new fuel.
    pub(crate) fn poll(
        &self,
        fuel: i64,
        can_preempt: bool,
        in_script: impl Fn() -> bool,
        find: impl Fn(Lasting) -> u32,
        switch_off: impl Fn(Owner, Lasting) -> Option<u32>,
    ) -> (Verdict, i64) {
        if let Some(aside) = self.aside.get() {
            return self.poll_aside(aside, fuel);
        }
        self.begin_polling();
        let done = self.work_done(fuel);
        let mut now = None;
        let mut left_of = |cell: &Cell<Option<Allowance>>| match cell.get() {
            None => Some(i64::MAX),
            Some(mut allowance) => {
                let left = allowance.left(done, &self.clock, &mut now);
                cell.set(Some(allowance));
                left
            }
        };
        let (call, turn) = (left_of(&self.call), left_of(&self.turn));

        let (ledger, acting) = (&self.ledger, self.ledger.acting());
        let clock = now.unwrap_or_else(|| self.clock.now());
        ledger.book(self.all_work(fuel), Some(clock));
        if let Some(Budget::Time(_)) = self.budget_of(acting) {
            now = Some(clock);
        }
        let mut own = ledger.account(acting).left();
        if own.is_none() && ledger.pass_blame(&find) {
            own = ledger.account(acting).left();
        }

        let signals = self.signals.load(Ordering::Relaxed);
        let is_interrupted = signals & INTERRUPT != 0;
        let is_of_all = is_interrupted || call.is_none();
        if (is_of_all || own.is_none()) && (self.entry.get() == Entry::Script || in_script()) {
            let (kind, culprit, passed) = match self.call.get() {
                _ if is_interrupted => {
                    self.signals.fetch_and(!INTERRUPT, Ordering::Relaxed);
                    (ErrorKind::Interrupted, acting, None)
                }
                Some(whole) if is_of_all => {
                    let culprit = find(ledger.lasting(whole.budget, BLAMED_PARTS));
                    (ErrorKind::TimeLimit, ledger.owner(culprit), Some(whole.budget))
                }
                _ => {
                    ledger.account(acting).is_over = true;
                    (ErrorKind::TimeLimit, acting, self.budget_of(acting))
                }
            };
            let caller =
                passed.and_then(|budget| switch_off(culprit, ledger.lasting(budget, BLAMED_PARTS)));
            if let Some(caller) = caller.filter(|_| !is_of_all) {
                ledger.refund_library(ledger.owner(caller));
            }
            let (is_of_owner, is_switched_off) = (!is_of_all, caller.is_some());
            self.stop.set(Some(Stop { kind, culprit, is_of_owner, is_switched_off }));
            return (Verdict::Stop, fuel.min(-1));
        }
        // With no fuel the very next check polls again, by when stopping or preempting may be
        // possible.
        let fuel = match (call, turn, own) {
            (Some(call), Some(turn), Some(own)) if signals == 0 => {
                self.next_slice(now).min(call).min(turn).min(own)
            }
            _ => 0,
        };
        self.granted.set(done.saturating_add(fuel));
        (if turn.is_none() && can_preempt { Verdict::Preempt } else { Verdict::GoOn }, fuel)
    }

    fn poll_aside(&self, aside: Aside, fuel: i64) -> (Verdict, i64) {
        let done = self.work_done(fuel);
        let left =
            aside.allowance.map_or(Some(i64::MAX), |mut it| it.left(done, &self.clock, &mut None));
        let Some(left) = left else {
            let (kind, culprit) = (ErrorKind::TimeLimit, self.ledger.acting());
            self.stop.set(Some(Stop { kind, culprit, is_of_owner: false, is_switched_off: false }));
            return (Verdict::Stop, fuel.min(-1));
        };
        // With less than none, the interpreter asks before a function's first instruction.
        let fuel = if aside.refuses_scripts { -1 } else { left.min(FIRST_SLICE) };
        self.granted.set(done.saturating_add(fuel));
        (Verdict::GoOn, fuel)
    }

    fn next_slice(&self, now: Option<Instant>) -> i64 {
        let (last, since) = self.pace.get();
        let slice = match (now, since) {
            (None, _) => LARGEST_SLICE,
            (Some(_), None) => SMALLEST_SLICE * 4,
            (Some(now), Some(since)) if now - since > SLOW_SLICE => last / 16,
            _ => last * 4,
        };
        let slice = slice.clamp(SMALLEST_SLICE, LARGEST_SLICE);
        self.pace.set((slice, now));
        slice
    }

    /// Why the running call was stopped, if it was.
    pub(crate) fn stop_reason(&self) -> Option<Stop> {
        self.stop.get()
    }

    pub(crate) fn forget_stop(&self) {
        self.stop.set(None);
    }
}
