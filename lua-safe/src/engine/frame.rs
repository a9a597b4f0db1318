//! The phases of a frame.

use super::Engine;
use crate::{Error, ErrorKind, Result, Scope};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A frame that is this much of a step short of it still counts as the step. Without that, rounding
/// would now and then give none in one frame and two in the next.
const TOLERANCE: f64 = 1e-6;

#[derive(Debug, Default)]
pub(super) struct Frames {
    fixed: Mutex<FixedSteps>,
    is_in_phase: AtomicBool,
}

#[derive(Debug)]
struct FixedSteps {
    seconds: f64,
    most_per_frame: u32,
    built_up: f64,
}

impl Default for FixedSteps {
    fn default() -> FixedSteps {
        FixedSteps { seconds: 1.0 / 60.0, most_per_frame: 8, built_up: 0.0 }
    }
}

fn check_time(dt: f64) -> Result<()> {
    match dt.is_finite() && dt >= 0.0 {
        true => Ok(()),
        false => Err(Error::new(
            ErrorKind::Misuse,
            format!("expected a time step of 0 or more seconds, got {dt}"),
        )),
    }
}

/// # A frame
///
/// | Phase | Call |
/// |---|---|
/// | 1 | [`Tasks::wake`](super::Tasks::wake) |
/// | 2 | [`update`](Self::update) |
/// | 3 | as often as [`take_fixed_steps`](Self::take_fixed_steps) says: [`fixed_update`](Self::fixed_update), physics, [`fixed_post_update`](Self::fixed_post_update) |
/// | 4 | [`post_update`](Self::post_update) |
///
/// A handler's error goes to the sink. What these return is a time limit, an interrupt, or a lack of
/// memory in the engine itself, and the next call goes on as usual.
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
        mut physics: impl FnMut(&mut Scope<'_>, f64) -> Result<()>,
    ) -> Result<()> {
        check_time(dt)?;
        self.check_not_in_phase()?;
        self.dispatcher().enter(s, |s| {
            self.tasks().wake(s, dt)?;
            self.update(s, dt)?;
            for _ in 0..self.take_fixed_steps(dt)? {
                self.fixed_update(s)?;
                physics(&mut s.scope(), self.fixed_step())?;
                self.fixed_post_update(s)?;
            }
            self.post_update(s, dt)
        })
    }

    /// `DelayedStart` on the objects that have not had it, then `Update`: on objects, as the event,
    /// and as the hook.
    pub fn update(&self, s: &mut Scope<'_>, dt: f64) -> Result<()> {
        self.phase(s, "update", dt)
    }

    /// `FixedUpdate` on objects, then the event, then the hook.
    pub fn fixed_update(&self, s: &mut Scope<'_>) -> Result<()> {
        self.phase(s, "fixed_update", self.fixed_step())
    }

    /// `FixedPostUpdate` on objects, then the event, then the hook.
    pub fn fixed_post_update(&self, s: &mut Scope<'_>) -> Result<()> {
        self.phase(s, "fixed_post_update", self.fixed_step())
    }

    /// `PostUpdate`: on objects, as the event, and as the hook.
    pub fn post_update(&self, s: &mut Scope<'_>, dt: f64) -> Result<()> {
        self.phase(s, "post_update", dt)
    }

    /// Adds a frame's time to what has built up, and takes the whole fixed steps out of it. Those
    /// beyond the cap are dropped, so that a slow frame does not make the next one slower.
    pub fn take_fixed_steps(&self, dt: f64) -> Result<u32> {
        check_time(dt)?;
        let mut fixed = self.fixed();
        let time = fixed.built_up + dt;
        let steps = (time / fixed.seconds + TOLERANCE).floor();
        fixed.built_up = (time - steps * fixed.seconds).clamp(0.0, fixed.seconds);
        Ok((steps as u32).min(fixed.most_per_frame))
    }

    /// The length of a fixed step, in seconds.
    pub fn fixed_step(&self) -> f64 {
        self.fixed().seconds
    }

    /// Sets the length of a fixed step, and how many a frame has at most. The defaults are 1/60 s
    /// and 8.
    pub fn set_fixed_step(&self, seconds: f64, most_per_frame: u32) -> Result<()> {
        if !(seconds.is_finite() && seconds > 0.0) {
            let message = format!("expected a fixed step of more than 0 seconds, got {seconds}");
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        let mut fixed = self.fixed();
        (fixed.seconds, fixed.most_per_frame) = (seconds, most_per_frame);
        Ok(())
    }

    fn fixed(&self) -> MutexGuard<'_, FixedSteps> {
        self.0.frames.fixed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn check_not_in_phase(&self) -> Result<()> {
        match self.0.frames.is_in_phase.load(Ordering::Relaxed) {
            true => {
                Err(Error::new(ErrorKind::Misuse, "a phase of the frame cannot run inside another"))
            }
            false => Ok(()),
        }
    }

    fn phase(&self, s: &mut Scope<'_>, name: &str, dt: f64) -> Result<()> {
        struct End<'a>(&'a AtomicBool);
        impl Drop for End<'_> {
            fn drop(&mut self) {
                self.0.store(false, Ordering::Relaxed);
            }
        }
        check_time(dt)?;
        self.check_not_in_phase()?;
        self.0.frames.is_in_phase.store(true, Ordering::Relaxed);
        let _end = End(&self.0.frames.is_in_phase);
        self.dispatcher().call(&mut s.scope(), ("frame", name), dt)
    }
}
