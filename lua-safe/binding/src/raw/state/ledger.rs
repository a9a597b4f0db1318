//! Each owner's name, budget, time and work. The core says when the acting owner changes, and what
//! has been used since the last change is then booked to the former one.

use super::budget::Budget;
use crate::raw::inspect::Lasting;
use crate::raw::types::Owner;
use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::ffi::CString;
use std::time::Duration;
use web_time::Instant;

/// The work in a stamp counts in steps of this many units, so that 32 bits last for minutes.
const WORK_STEP: i64 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub(crate) work: u64,
    pub(crate) time: Duration,
}

impl Usage {
    fn add(&mut self, work: i64, time: Duration) {
        self.work = self.work.saturating_add(work.max(0) as u64);
        self.time = self.time.saturating_add(time);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Account {
    /// That of its [`Owner`].
    pub(in crate::raw) era: u32,
    /// The core points to it.
    pub(in crate::raw) name: Option<CString>,
    pub(in crate::raw) is_closed: bool,
    pub(super) budget: Option<Budget>,
    total: Usage,
    /// The host's call that the fields below are about.
    call: u64,
    used: Usage,
    /// Whether it has been found to pass its budget.
    pub(super) is_over: bool,
    /// Whether it has called a function of a library that then ran away.
    has_spent_library: bool,
}

impl Account {
    /// The units of work that it may still be granted, or `None` if its budget is used up.
    pub(super) fn left(&self) -> Option<i64> {
        match self.budget {
            _ if self.is_over => None,
            None => Some(i64::MAX),
            Some(Budget::Time(time)) => (self.used.time < time).then_some(i64::MAX),
            Some(Budget::Work(units)) => {
                units.checked_sub(self.used.work).map(|left| left.try_into().unwrap_or(i64::MAX))
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Ledger {
    pub(in crate::raw) accounts: RefCell<Vec<Account>>,
    /// That of the owners that are made now.
    pub(in crate::raw) era: Cell<u32>,
    pub(super) acting: Cell<Owner>,
    /// Counts the host's calls in which anything was booked.
    pub(super) call: Cell<u64>,
    /// Up to where work and time are booked. No time is, before a call first reads the clock.
    booked_work: Cell<i64>,
    booked_time: Cell<Option<Instant>>,
    epoch: OnceCell<Instant>,
}

impl Default for Ledger {
    fn default() -> Ledger {
        Ledger {
            accounts: RefCell::new(vec![Account::default()]),
            era: Cell::new(0),
            acting: Cell::default(),
            call: Cell::new(0),
            booked_work: Cell::new(0),
            booked_time: Cell::new(None),
            epoch: OnceCell::new(),
        }
    }
}

impl Ledger {
    #[inline]
    pub(crate) fn acting(&self) -> Owner {
        self.acting.get()
    }

    pub(crate) fn knows(&self, owner: Owner) -> bool {
        self.accounts.borrow().get(owner.index as usize).is_some_and(|it| it.era == owner.era)
    }

    /// Whether the owner is known, and has used up its budget in this call.
    #[inline]
    pub(in crate::raw) fn is_over(&self, owner: Owner) -> bool {
        let is_over =
            |it: &Account| it.is_over && it.call == self.call.get() && it.era == owner.era;
        self.accounts.borrow().get(owner.index as usize).is_some_and(is_over)
    }

    /// The owner that has, or would get, the core's id `index`.
    #[inline]
    pub(crate) fn owner(&self, index: u32) -> Owner {
        let era = self.accounts.borrow().get(index as usize).map(|account| account.era);
        Owner { index, era: era.unwrap_or(self.era.get()) }
    }

    /// Opens the account if it is new, so the owner must be one that the core has.
    #[inline]
    pub(in crate::raw) fn account(&self, owner: Owner) -> RefMut<'_, Account> {
        RefMut::map(self.accounts.borrow_mut(), |accounts| {
            let index = owner.index() as usize;
            if index >= accounts.len() {
                accounts.resize(index + 1, Account { era: self.era.get(), ..Account::default() });
            }
            let account = &mut accounts[index];
            if account.call != self.call.get() {
                (account.call, account.used) = (self.call.get(), Usage::default());
                (account.is_over, account.has_spent_library) = (false, false);
            }
            account
        })
    }

    /// A new call of the host began at the reading `work` of the meter.
    pub(super) fn begin_call(&self, work: i64) {
        self.booked_time.set(None);
        self.book(work, None);
        self.call.set(self.call.get() + 1);
    }

    /// Books what has been used up to these readings to the owner that is acting.
    #[inline]
    pub(super) fn book(&self, work: i64, now: Option<Instant>) {
        let work = work.wrapping_sub(self.booked_work.replace(work));
        let time = self.booked_time.replace(now).zip(now).map(|(since, now)| now - since);
        let mut account = self.account(self.acting.get());
        account.total.add(work, time.unwrap_or_default());
        account.used.add(work, time.unwrap_or_default());
    }

    /// All that an owner has used, with what is not booked yet.
    pub(super) fn total(&self, owner: Owner, work: i64, now: Option<Instant>) -> Usage {
        let mut total = self.account(owner).total;
        if owner == self.acting.get() {
            let time = self.booked_time.get().zip(now).map(|(since, now)| now - since);
            total.add(work.wrapping_sub(self.booked_work.get()), time.unwrap_or_default());
        }
        total
    }

    /// The last readings as the core stores them: microseconds in the high half, work in the low.
    #[inline]
    pub(super) fn stamp(&self) -> u64 {
        let time = self.booked_time.get().map(|now| now - *self.epoch.get_or_init(|| now));
        let time = time.unwrap_or_default();
        let micros = (time.as_secs() as u32).wrapping_mul(1_000_000);
        u64::from(micros.wrapping_add(time.subsec_micros())) << 32
            | u64::from((self.booked_work.get() / WORK_STEP) as u32)
    }

    /// The question of who has lasted for one of `parts` equal parts of a budget.
    pub(super) fn lasting(&self, budget: Budget, parts: u32) -> Lasting {
        let (shift, whole) = match budget {
            Budget::Time(time) => (32, time.as_micros()),
            Budget::Work(units) => (0, u128::from(units) / WORK_STEP as u128),
        };
        let least = (whole / u128::from(parts)).min(u128::from(u32::MAX / 2)) as u32;
        Lasting { shift, now: (self.stamp() >> shift) as u32, least }
    }

    /// The acting owner has used up its budget in one call by `caller`. If that is a later mod, and so
    /// one that uses it, it gets its budget back for its other users. The second time, the caller is
    /// over its own, so that it cannot go on like this.
    pub(super) fn refund_library(&self, caller: Owner) {
        let (library, mut account) = (self.acting.get(), self.account(caller));
        if caller.index() < library.index() || account.is_over {
            return;
        }
        let is_second_time = std::mem::replace(&mut account.has_spent_library, true);
        account.is_over = is_second_time;
        drop(account);
        let mut account = self.account(library);
        (account.used, account.is_over) = (Usage::default(), false);
    }

    /// The acting owner has used up its budget. If that is because another mod keeps calling it,
    /// it gets its budget back, and that mod is over its own. Gives whether it was so.
    pub(super) fn pass_blame(&self, find: &impl Fn(Lasting) -> u32) -> bool {
        let (acting, budget, is_over) = {
            let account = self.account(self.acting.get());
            (self.acting.get(), account.budget, account.is_over)
        };
        let Some(budget) = budget.filter(|_| !is_over) else { return false };
        let caller = self.owner(find(self.lasting(budget, 2)));
        let mut account = self.account(caller);
        if caller == acting || caller == Owner::GAME || account.budget.is_none() || account.is_over
        {
            return false;
        }
        account.is_over = true;
        drop(account);
        self.account(acting).used = Usage::default();
        true
    }
}
