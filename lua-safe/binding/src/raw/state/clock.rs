//! The clock of the time budgets, which stands still while the collector does excused work.

use std::cell::Cell;
use std::time::Duration;
use web_time::Instant;

#[derive(Debug, Default)]
pub(crate) struct Clock {
    /// Until the first reading nothing is being timed, so a pause need not be either.
    is_used: Cell<bool>,
    paused_at: Cell<Option<Instant>>,
    excused: Cell<Duration>,
    /// The part of that which has gone to observers' events.
    #[cfg(any(feature = "observe", feature = "snapshot"))]
    aside: Cell<Duration>,
}

impl Clock {
    #[inline]
    pub(crate) fn now(&self) -> Instant {
        self.is_used.set(true);
        Instant::now() - self.excused.get()
    }

    /// The time since an earlier reading.
    #[inline]
    pub(crate) fn seconds_since(&self, reading: Instant) -> f64 {
        (Instant::now() - reading).saturating_sub(self.excused.get()).as_secs_f64()
    }

    /// Takes back the time that has passed since an earlier reading.
    #[cfg(any(feature = "observe", feature = "snapshot"))]
    pub(crate) fn set_back_to(&self, reading: Instant) {
        let time = self.now() - reading;
        self.excused.set(self.excused.get() + time);
        self.aside.set(self.aside.get() + time);
    }

    /// All the time that has been taken back.
    #[cfg(feature = "tools")]
    pub(crate) fn time_aside(&self) -> Duration {
        self.aside.get()
    }

    #[cfg(feature = "tools")]
    pub(crate) fn time_pauses(&self) {
        self.is_used.set(true);
    }

    pub(crate) fn pause(&self) {
        self.paused_at.set(self.is_used.get().then(Instant::now));
    }

    /// Unless the pause is excused, its time counts after all. Gives its start and end, if it was timed.
    pub(crate) fn resume(&self, is_excused: bool) -> Option<[Instant; 2]> {
        let (start, end) = (self.paused_at.take()?, Instant::now());
        if is_excused {
            self.excused.set(self.excused.get() + (end - start));
        }
        Some([start, end])
    }
}
