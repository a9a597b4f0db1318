//! The methods of [`Engine`] that run a frame.

use super::engine::Engine;
use crate::{Result, Scope};

/// # A frame
///
/// | Phase | Call |
/// |---|---|
/// | 1 | [`Tasks::wake`](crate::engine::Tasks::wake) |
/// | 2 | [`update`](Self::update) |
/// | 3 | as often as [`take_fixed_steps`](Self::take_fixed_steps) says: [`fixed_update`](Self::fixed_update), physics, [`fixed_post_update`](Self::fixed_post_update) |
/// | 4 | [`post_update`](Self::post_update) |
///
/// A handler's error goes to the sink. These methods fail only for a time limit, an interrupt, or
/// the engine itself running out of memory. The next call then works as usual.
impl Engine {
    /// Runs a whole frame of `dt` seconds, under one budget.
    pub fn step(&self, s: &mut Scope<'_>, dt: f64) -> Result<()> {
        self.step_with(s, dt, |_, _| Ok(()))
    }

    /// Runs a whole frame, with the host's `physics` in each fixed step. That gets the step's
    /// length, and the time that it takes counts against a [`Budget::Time`](crate::Budget::Time).
    pub fn step_with(
        &self,
        s: &mut Scope<'_>,
        dt: f64,
        physics: impl FnMut(&mut Scope<'_>, f64) -> Result<()>,
    ) -> Result<()> {
        self.0.frames.step(s, dt, physics)
    }

    /// `DelayedStart` on the objects that have not had it, then `Update`: on objects, as the event,
    /// and as the hook.
    pub fn update(&self, s: &mut Scope<'_>, dt: f64) -> Result<()> {
        self.0.frames.update(s, dt)
    }

    /// `FixedUpdate` on objects, then the event, then the hook.
    pub fn fixed_update(&self, s: &mut Scope<'_>) -> Result<()> {
        self.0.frames.fixed_update(s)
    }

    /// `FixedPostUpdate` on objects, then the event, then the hook.
    pub fn fixed_post_update(&self, s: &mut Scope<'_>) -> Result<()> {
        self.0.frames.fixed_post_update(s)
    }

    /// `PostUpdate`: on objects, as the event, and as the hook.
    pub fn post_update(&self, s: &mut Scope<'_>, dt: f64) -> Result<()> {
        self.0.frames.post_update(s, dt)
    }

    /// Adds a frame's time to what has built up, and takes the whole fixed steps out of it. Those
    /// beyond the cap are dropped, so that a slow frame does not make the next one slower.
    pub fn take_fixed_steps(&self, dt: f64) -> Result<u32> {
        self.0.frames.take_fixed_steps(dt)
    }

    /// The length of a fixed step, in seconds.
    pub fn fixed_step(&self) -> f64 {
        self.0.frames.fixed_step()
    }

    /// Sets the length of a fixed step, and how many a frame has at most. The defaults are 1/60 s
    /// and 8.
    pub fn set_fixed_step(&self, seconds: f64, most_per_frame: u32) -> Result<()> {
        self.0.frames.set_fixed_step(seconds, most_per_frame)
    }
}
