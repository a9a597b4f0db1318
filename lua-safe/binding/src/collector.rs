//! Control of the garbage collector.

use crate::raw::Collect;
use crate::{Error, Result, Scope};
use std::time::Duration;
use web_time::Instant;

/// # The collector
impl Scope<'_> {
    /// Runs a full collection with its finalizers, and drops the callbacks and objects that it
    /// frees. Fails if a finalizer does.
    pub fn collect_garbage(&mut self) -> Result<()> {
        self.sweep_objects()?;
        self.frame.run_deferred();
        self.frame.collect(Collect::All)?;
        self.frame.run_deferred();
        Ok(())
    }

    /// Lets the collector work for about `time`, and says whether it finished a cycle. It takes at
    /// least one small step.
    ///
    /// A game calls this with what is left of each frame. The work is then not done in the middle
    /// of scripts.
    pub fn collect_garbage_for(&mut self, time: Duration) -> Result<bool> {
        let start = Instant::now();
        self.frame.run_deferred();
        self.as_one_call(|s| {
            loop {
                let finished = s.frame.collect(Collect::Step)? != 0;
                if finished || start.elapsed() >= time {
                    return Ok(finished);
                }
            }
        })
    }

    /// Turns automatic collection off or on again, whatever scripts ask for. At the memory limit a collection runs anyway.
    pub fn set_collector_running(&mut self, running: bool) {
        self.frame.hold_collector(!running);
    }

    /// Sets how far memory grows before the next cycle starts, in percent, and gives the former
    /// value. The default of 200 waits until it has doubled.
    pub fn set_collector_pause(&mut self, percent: u32) -> Result<u32> {
        self.frame.collect(Collect::SetPause(percent))
    }

    /// Sets how fast the collector works beside allocation, in percent, and gives the former value.
    /// The default is 200.
    pub fn set_collector_step_multiplier(&mut self, percent: u32) -> Result<u32> {
        self.frame.collect(Collect::SetStepMultiplier(percent))
    }

    /// Takes the errors that finalizers have raised outside an explicit collection, where no
    /// script was there to get them. The first 64 are kept until they are taken.
    pub fn take_finalizer_errors(&mut self) -> Vec<Error> {
        self.frame.state().failures.take_finalizer_errors()
    }
}
