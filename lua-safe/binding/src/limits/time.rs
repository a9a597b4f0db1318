//! The budget, and interrupts.

use crate::raw::{Entry, INTERRUPT};
use crate::{Budget, Result, Scope};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use web_time::Instant;

/// Stops a state's running call, from any thread or from a signal handler.
#[derive(Clone, Debug)]
pub struct Interrupter(Arc<AtomicU8>);

impl Interrupter {
    /// Makes the running call fail with [`Interrupted`](crate::ErrorKind::Interrupted). If none is
    /// running, it is the next one that fails.
    pub fn interrupt(&self) {
        self.0.fetch_or(INTERRUPT, Ordering::Relaxed);
    }

    /// Takes back an interrupt that has not yet stopped a call.
    pub fn clear(&self) {
        self.0.fetch_and(!INTERRUPT, Ordering::Relaxed);
    }
}

/// # Time
impl Scope<'_> {
    /// Sets the budget that each call from the host gets, from the next call on. Closing the state
    /// counts as a call.
    pub fn set_budget(&mut self, budget: impl Into<Option<Budget>>) {
        self.frame.state().meter.set_budget(budget.into());
    }

    /// The budget that each call from the host gets.
    #[inline]
    pub fn budget(&self) -> Option<Budget> {
        self.frame.state().meter.budget()
    }

    /// The units of work that the host's current call has done so far, with or without a budget.
    #[doc(hidden)]
    #[inline]
    pub fn work_done(&self) -> u64 {
        self.frame.state().meter.work_done(self.frame.fuel()).try_into().unwrap_or(0)
    }

    /// How much of its budget the host's current call has used, from 0 to about 1. With no budget
    /// it is 0.
    #[doc(hidden)]
    pub fn budget_used(&self) -> f64 {
        self.frame.state().meter.share_used(self.frame.fuel())
    }

    /// Runs `work` under `budget`, or under none, and charges no other for it.
    #[cfg(feature = "snapshot")]
    #[doc(hidden)]
    pub fn outside_budgets<R>(
        &mut self,
        budget: Option<Budget>,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        self.aside(budget, false, work)
    }

    /// The clock of the time budgets, which leaves out the time at breakpoints.
    #[doc(hidden)]
    #[inline]
    pub fn budget_clock(&self) -> Instant {
        self.frame.state().meter.clock.now()
    }

    /// A handle that stops this state's calls.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(Arc::clone(&self.frame.state().meter.signals))
    }

    /// Runs `calls` under one budget, however many calls it makes. In a callback, that is so anyway.
    ///
    /// ```
    /// # use lua_safe::{Budget, Lua};
    /// let mut lua = Lua::builder().budget(Budget::Work(100_000)).build()?;
    /// let mut s = lua.scope();
    /// s.run("function think() for i = 1, 1000 do end end")?;
    /// let frame = s.as_one_call(|s| (0..1000).try_for_each(|_| s.call_global("think", ())));
    /// assert!(frame.is_err());
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline]
    pub fn as_one_call<R>(&mut self, calls: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        struct Group<'a>(&'a Cell<bool>, bool);
        impl Drop for Group<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.set(self.1);
            }
        }
        self.frame.enter(Entry::Script);
        let is_grouped = &self.frame.state().meter.is_grouped;
        let _group = Group(is_grouped, is_grouped.replace(true));
        calls(self)
    }

    /// Counts a callback's own work against the budget, in units of about one simple instruction.
    /// Fails if the budget is used up or the call was interrupted; the callback should then return.
    /// Outside any call it does nothing.
    ///
    /// ```
    /// # use lua_safe::{Budget, Lua, Scope};
    /// let mut lua = Lua::builder().budget(Budget::Work(100_000)).build()?;
    /// let mut s = lua.scope();
    /// s.register("simulate", |s: &mut Scope, steps: u64| (0..steps).try_for_each(|_| s.charge(50)))?;
    /// assert!(s.run("simulate(1e15)").is_err());
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline]
    pub fn charge(&mut self, units: usize) -> Result<()> {
        self.frame.charge(units)
    }

    /// Does what [`charge`](Self::charge) does if that takes no look at the budget, and gives whether it has.
    #[doc(hidden)]
    #[inline]
    pub fn charge_quietly(&mut self, units: u32) -> bool {
        let has_fuel = self.frame.fuel() >= i64::from(units);
        if has_fuel {
            self.frame.spend(units as usize);
        }
        has_fuel
    }
}
