//! How much memory and time each mod may use, and has used.

use super::handle::Mod;
use super::state::Mods;
use crate::{Budget, Result, Scope};
use std::time::Duration;

/// # Limits
impl Mods {
    /// Sets how many bytes each mod may hold, also those that are running. The default is 256 MiB.
    pub fn set_memory_limit(
        &self,
        s: &mut Scope<'_>,
        bytes: impl Into<Option<usize>>,
    ) -> Result<()> {
        self.state().memory_limit = bytes.into();
        self.all().iter().try_for_each(|it| self.apply_limits(s, it))
    }

    /// Sets how much each mod may do in one call of the host's, such as a frame. The default is one
    /// second. If the state has a [budget](Scope::set_budget), make that the larger one: it ends
    /// the call for all.
    pub fn set_budget(&self, s: &mut Scope<'_>, budget: impl Into<Option<Budget>>) -> Result<()> {
        self.state().budget = budget.into();
        self.all().iter().try_for_each(|it| self.apply_limits(s, it))
    }

    pub(super) fn apply_limits(&self, s: &mut Scope<'_>, it: &Mod) -> Result<()> {
        let Some(owner) = it.owner() else { return Ok(()) };
        let (own, state) = (it.choices(), self.state());
        let memory_limit = own.memory_limit.unwrap_or(state.memory_limit);
        let budget = own.budget.unwrap_or(state.budget);
        drop(state);
        s.set_memory_limit_of(owner, memory_limit)?;
        s.set_budget_of(owner, budget)
    }
}

/// # Limits
impl Mod {
    /// Gives this mod a memory limit in place of [that of all mods](Mods::set_memory_limit), now and
    /// after a reload.
    pub fn set_memory_limit(
        &self,
        s: &mut Scope<'_>,
        bytes: impl Into<Option<usize>>,
    ) -> Result<()> {
        let bytes = bytes.into();
        self.record().choices.memory_limit = Some(bytes);
        self.owner().map_or(Ok(()), |owner| s.set_memory_limit_of(owner, bytes))
    }

    /// Gives this mod a budget in place of [that of all mods](Mods::set_budget), now and after a
    /// reload.
    pub fn set_budget(&self, s: &mut Scope<'_>, budget: impl Into<Option<Budget>>) -> Result<()> {
        let budget = budget.into();
        self.record().choices.budget = Some(budget);
        self.owner().map_or(Ok(()), |owner| s.set_budget_of(owner, budget))
    }

    /// The bytes that it holds now, garbage included, or 0 if it is not running.
    pub fn memory_used(&self, s: &Scope<'_>) -> usize {
        self.owner().map_or(0, |owner| s.memory_of(owner))
    }

    /// The time that it has used since it was started, or 0 if it is not running.
    pub fn time_used(&self, s: &Scope<'_>) -> Duration {
        self.owner().map_or(Duration::ZERO, |owner| s.time_of(owner))
    }
}
