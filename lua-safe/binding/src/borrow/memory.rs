//! Counting an object's heap bytes: right after a write, or later if they cannot be measured then.

use crate::raw::{Instance, Mark, Place};
use crate::{Result, Scope};

impl Scope<'_> {
    /// Comes before a measured object may grow. Fails while the state is past its cap.
    pub(super) fn before_growth(&mut self) -> Result<()> {
        self.measure_stale()?;
        let registry = &self.frame.state().classes.registry;
        if registry.is_over_limit.get() {
            self.check_memory()?;
        }
        // A conversion counts what it copies, but a borrowed string may be stored too.
        let count = if self.frame.is_outermost() { 0 } else { self.frame.arguments() };
        for text in (0..count).filter_map(|index| self.frame.bytes(Place::Slot(index))) {
            registry.passed.update(|passed| passed.saturating_add(text.len()));
        }
        Ok(())
    }

    pub(super) fn after_growth(&mut self, root: Instance<'_>) -> Result<()> {
        let before = self.frame.memory_used();
        let passed = self.frame.state().classes.registry.passed.take();
        let is_final = self.frame.measure(root, passed)?;
        let has_grown = self.frame.memory_used() > before;
        if !is_final {
            self.measure_later(root)?;
        }
        if has_grown {
            self.check_memory()?;
        }
        Ok(())
    }

    pub(crate) fn measure_later(&mut self, root: Instance<'_>) -> Result<()> {
        if !root.is(Mark::Stale) {
            let registry = &self.frame.state().classes.registry;
            let stale = self.registry_table(&registry.stale, Some("k"))?;
            self.set_membership(stale, root, true)?;
            root.mark(Mark::Stale, true);
            registry.has_stale.set(true);
        }
        Ok(())
    }

    /// Measures the objects that the host has borrowed since the last time, unless it still does.
    #[inline]
    pub(crate) fn measure_stale(&mut self) -> Result<()> {
        let registry = &self.frame.state().classes.registry;
        let Some(stale) = registry.stale.get().filter(|_| registry.has_stale.get()) else {
            return Ok(());
        };
        registry.is_over_limit.set(true);
        let (mut is_any_left, passed) = (false, registry.passed.take());
        self.for_each_key(&registry.stale, |s, root, _| {
            if s.frame.measure(root, passed)? {
                s.set_membership(stale, root, false)?;
                root.mark(Mark::Stale, false);
            } else {
                is_any_left = true;
            }
            Ok(())
        })?;
        registry.has_stale.set(is_any_left);
        Ok(())
    }

    /// Fails if the state or the acting owner is past its limit even after a full collection.
    #[inline]
    pub(crate) fn check_memory(&mut self) -> Result<()> {
        let is_over_limit = &self.frame.state().classes.registry.is_over_limit;
        self.frame.run_deferred();
        if self.frame.is_over_limit() {
            is_over_limit.set(true);
            self.frame.reserve(1)?;
            self.frame.release(1);
        }
        is_over_limit.set(false);
        Ok(())
    }
}
