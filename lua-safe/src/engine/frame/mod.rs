//! Runs the phases of a frame in order, and counts its fixed steps. `frame.lua` has what each phase
//! does. The public methods, with their documentation, are those of `Engine`.

use crate::engine::handlers::Dispatcher;
use crate::engine::tasks::Tasks;
use crate::engine::util::lock;
use crate::{Error, ErrorKind, Result, Scope};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

/// Time that falls short of a fixed step by at most this fraction still counts as a step. Otherwise
/// rounding would now and then give no step in one frame and two in the next.
const TOLERANCE: f64 = 1e-6;

#[derive(Debug)]
pub(super) struct Frames {
    dispatcher: Dispatcher,
    tasks: Tasks,
    fixed: Arc<Mutex<FixedSteps>>,
    is_in_phase: AtomicBool,
}

#[derive(Clone, Debug)]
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

impl Frames {
    pub(super) fn new(s: &mut Scope<'_>, dispatcher: &Dispatcher, tasks: &Tasks) -> Result<Frames> {
        dispatcher.load(s, "frame", include_str!("frame.lua"))?;
        let fixed = Arc::default();
        s.add_to_snapshots(&fixed)?;
        Ok(Frames {
            dispatcher: dispatcher.clone(),
            tasks: tasks.clone(),
            fixed,
            is_in_phase: AtomicBool::new(false),
        })
    }

    pub(super) fn step(
        &self,
        s: &mut Scope<'_>,
        dt: f64,
        mut physics: impl FnMut(&mut Scope<'_>, f64) -> Result<()>,
    ) -> Result<()> {
        check_time(dt)?;
        self.check_not_in_phase()?;
        let outcome = self.dispatcher.enter(s, |s| {
            self.tasks.wake(s, dt)?;
            self.update(s, dt)?;
            for _ in 0..self.take_fixed_steps(dt)? {
                self.fixed_update(s)?;
                physics(&mut s.scope(), self.fixed_step())?;
                self.fixed_post_update(s)?;
            }
            self.phase(s, "post_update", dt)
        });
        #[cfg(feature = "profiler")]
        crate::profiler::end_frame(s);
        outcome
    }

    pub(super) fn update(&self, s: &mut Scope<'_>, dt: f64) -> Result<()> {
        self.phase(s, "update", dt)
    }

    pub(super) fn fixed_update(&self, s: &mut Scope<'_>) -> Result<()> {
        self.phase(s, "fixed_update", self.fixed_step())
    }

    pub(super) fn fixed_post_update(&self, s: &mut Scope<'_>) -> Result<()> {
        self.phase(s, "fixed_post_update", self.fixed_step())
    }

    pub(super) fn post_update(&self, s: &mut Scope<'_>, dt: f64) -> Result<()> {
        let outcome = self.phase(s, "post_update", dt);
        #[cfg(feature = "profiler")]
        crate::profiler::end_frame(s);
        outcome
    }

    pub(super) fn take_fixed_steps(&self, dt: f64) -> Result<u32> {
        check_time(dt)?;
        let mut fixed = self.fixed();
        let time = fixed.built_up + dt;
        let steps = (time / fixed.seconds + TOLERANCE).floor();
        fixed.built_up = (time - steps * fixed.seconds).clamp(0.0, fixed.seconds);
        Ok((steps as u32).min(fixed.most_per_frame))
    }

    /// The time that has built up towards the next fixed step.
    pub(super) fn built_up(&self) -> f64 {
        self.fixed().built_up
    }

    pub(super) fn set_built_up(&self, seconds: f64) {
        let mut fixed = self.fixed();
        fixed.built_up = seconds.min(fixed.seconds);
    }

    pub(super) fn fixed_step(&self) -> f64 {
        self.fixed().seconds
    }

    pub(super) fn set_fixed_step(&self, seconds: f64, most_per_frame: u32) -> Result<()> {
        if !(seconds.is_finite() && seconds > 0.0) {
            let message = format!("expected a fixed step of more than 0 seconds, got {seconds}");
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        let mut fixed = self.fixed();
        (fixed.seconds, fixed.most_per_frame) = (seconds, most_per_frame);
        Ok(())
    }

    fn fixed(&self) -> MutexGuard<'_, FixedSteps> {
        lock(&self.fixed)
    }

    fn check_not_in_phase(&self) -> Result<()> {
        match self.is_in_phase.load(Ordering::Relaxed) {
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
        self.is_in_phase.store(true, Ordering::Relaxed);
        let _end = End(&self.is_in_phase);
        self.dispatcher.call(&mut s.scope(), ("frame", name), dt)
    }
}
